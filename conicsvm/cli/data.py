"""The data of a command: reading them as the options say, and telling what was read."""

import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..multiclass import NotSeparableError
from ..tables import Dataset, ReadOptions, read_training
from ..tables.errors import listing, quoted
from .console import counted, tell, visible
from .notes import training_notes

_UNEVEN_SCALES = 100
_MOST_REPEATS = 100


def read_options(args: Namespace) -> ReadOptions:
    """The options about the data file."""
    names = [field.name for field in fields(ReadOptions)]
    return ReadOptions(**{name: getattr(args, name) for name in names if name in args})


def read_data(args: Namespace, allow_unlabelled: bool = False, weighted: bool = False) -> Dataset:
    """Read the file to train on, and say what was done.

    Unless the caller is `weighted`, and so heeds `weights`, a row is repeated in their place.
    """
    data = read_training(args.data, read_options(args), allow_unlabelled)
    for note in training_notes(data):
        tell(note)
    if data.weights is None or weighted:
        return data
    if (data.weights % 1).any() or data.weights.max() > _MOST_REPEATS:
        raise ValueError(f"This command takes only whole row weights up to {_MOST_REPEATS}.")
    tell("Each row is repeated as often as its weight says.")
    rows = np.repeat(np.arange(len(data.weights)), data.weights.astype(int))
    return replace(data.subset(rows, data.schema), weights=None)


def class_values(labels: NDArray[Any], classes: Sequence[str]) -> NDArray[Any]:
    """Labels as Python code would hold them: integers if nothing is lost by that, or else text."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes):
        return labels.astype(np.int64)
    return labels


def named_class(data: Dataset, name: str, option: str) -> Any:
    """The value of the class that an option names."""
    if name not in data.classes:
        raise ValueError(f"{option} {name}: the classes are {listing(data.classes, 20)}.")
    return class_values(np.array([name]), data.classes).item()


def describe(data: Dataset, source: str) -> dict[str, Any]:
    """What was read, for JSON. The classes are in the order that the models give them."""
    classes, counts = np.unique(
        class_values(data.labels[~data.unlabelled], data.classes), return_counts=True
    )
    return {
        "data": source,
        "n_samples": data.X.shape[0],
        "n_features": data.X.shape[1],
        "label_column": data.schema.label_name,
        "classes": classes.astype(str),
        "class_counts": counts,
        "n_unlabelled": data.unlabelled.sum(),
        "dropped_rows": data.dropped_rows,
        "set_aside": data.set_aside,
        "encoded": [each.name for each in data.schema.features if each.categories],
        "text": [each.name for each in data.schema.features if each.words],
        "filled": [each.name for each in data.schema.features if each.had_gaps],
    }


def summary(data: Dataset, source: str) -> str:
    """What was read, for people."""
    facts = describe(data, source)
    sizes = [f"{c} ({n:,})" for c, n in zip(facts["classes"], facts["class_counts"], strict=True)]
    features = counted(facts["n_features"], "feature")
    if 0 < len(data.schema.features) < facts["n_features"]:
        features += f" from {counted(len(data.schema.features), 'column')}"
    unlabelled = f"; {facts['n_unlabelled']:,} unlabelled" if facts["n_unlabelled"] else ""
    label = f"column {data.schema.label_position}"
    if data.schema.label_name != label:
        label += f" ({quoted(data.schema.label_name)})"
    lines = [
        f"{source}: {counted(facts['n_samples'], 'row')}, {features}, labels in {label}",
        f"{len(sizes)} classes: {listing(sizes, 12)}{unlabelled}",
    ]
    return "\n".join(map(visible, lines))


def scaler_for(X: Any) -> Any:
    """What --standardize fits. Centring would fill in a sparse X."""
    from sklearn.preprocessing import StandardScaler

    return StandardScaler(with_mean=not sparse.issparse(X))


def fitted_scaler(data: Dataset, weights: Any = None) -> Any:
    """That scaler, fitted. It leaves words alone, since it would blow up the rare ones."""
    scaler, words = scaler_for(data.X), _words(data)
    scaler.fit(data.schema.named(data.X), sample_weight=weights)
    scaler.mean_[words], scaler.var_[words], scaler.scale_[words] = 0.0, 1.0, 1.0
    return scaler


def _words(data: Dataset) -> list[int]:
    """The places of the features that are words of free text."""
    of_feature = [bool(each.words) for each in data.schema.features for _ in each.encoded_names]
    return [place for place, is_word in enumerate(of_feature) if is_word]


def hint_at_scales(data: Dataset) -> None:
    """Name the columns whose units would dominate the margins or vanish from them."""
    if sparse.issparse(data.X):
        spread = abs(data.X).max(axis=0).toarray().ravel()
    else:
        spread = np.ptp(data.X, axis=0)
    spread[_words(data)] = 1.0  # words share the unit of their column, whose rows are of length 1
    varying = np.flatnonzero(spread)
    order = varying[np.argsort(spread[varying])]
    if not order.size or spread[order[-1]] < _UNEVEN_SCALES * spread[order[0]]:
        return
    names, middle = (
        data.schema.feature_names,
        np.sqrt(spread[order[0]]) * np.sqrt(spread[order[-1]]),
    )
    wide = [quoted(names[place]) for place in order[::-1] if spread[place] > 3 * middle]
    narrow = [quoted(names[place]) for place in order if spread[place] < middle / 3]
    tell(
        f"Hint: the features' ranges differ up to {spread[order[-1]] / spread[order[0]]:,.0f}-fold"
        ", and margins are in the data's units. --standardize evens them.\n"
        f"  Widest: {listing(wide, 3)}. Narrowest: {listing(narrow, 3)}."
    )


def inseparable(error: NotSeparableError, data: Dataset) -> str:
    """The error in the file's own row numbers."""
    rows = data.row_numbers[error.rows].tolist()
    return (
        f"The classes {listing(error.classes)} are not linearly separable: no linear classifier "
        f"gets all of rows {listing(rows, 12)} right."
    )


@contextmanager
def naming_file_rows(data: Dataset) -> Iterator[None]:
    """Reword a hard margin's failure on all the data for someone who has the file, not X."""
    try:
        yield
    except NotSeparableError as error:
        raise ValueError(f"{inseparable(error, data)} Use a soft margin, such as -C 1.") from error
