"""From the model options and a data set to a fitted estimator, for `fit` and `cv`."""

import ast
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..estimators.common import class_weighted
from ..estimators.kinds import KINDS
from ..models.data import LabelledData
from ..tables import Dataset
from .console import tell
from .data import (
    class_values,
    fitted_scaler,
    hint_at_scales,
    named_class,
    naming_file_rows,
    read_data,
)

_UNLABELLED = -1
_WORDS = {"true": True, "false": False, "none": None, "inf": np.inf}


def prepare(args: Namespace) -> tuple[Dataset, Any]:
    """The data and the unfitted estimator that the options ask for."""
    kind, estimator = KINDS[args.model], _estimator(args)
    data = read_data(args, allow_unlabelled=kind.semisupervised, weighted=True)
    if kind.semisupervised and not data.unlabelled.any():
        if "-1" in data.classes and len(data.classes) > 2:
            raise ValueError("No label is empty. If -1 means unlabelled, add --unlabelled=-1.")
        tell("No row is unlabelled. Leave such labels empty, or name their mark with --unlabelled.")
    if getattr(estimator, "inside", None) is not None:
        if len(data.classes) > 2:
            raise ValueError("--inside is for two classes. With more, each has its own surface.")
        estimator.inside = named_class(data, str(estimator.inside), "--inside")
    if not args.standardize:
        hint_at_scales(data)
    return data, estimator


def _estimator(args: Namespace) -> Any:
    estimator = KINDS[args.model].estimator_class()
    known = estimator.get_params()
    settings = {"random_state": args.seed} if "random_state" in known else {}
    if args.C:
        settings["C"] = args.C[0]
    for name in ("method", "kernel", "inside", "backend"):
        if getattr(args, name) is not None:
            settings[name] = getattr(args, name)
    for setting in args.set:
        name, equals, text = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {setting!r}.")
        settings[name.replace("-", "_")] = _value(text)
    if args.C and settings["C"] != args.C[0]:
        raise ValueError("C is given by both -C and --set. Use one of them.")
    if unknown := [name for name in settings if name not in known]:
        raise ValueError(
            f"--model {args.model} has no parameter {unknown[0]}. It has {', '.join(known)}."
        )
    return estimator.set_params(**settings)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return _WORDS.get(text.lower(), text)


def train_along(
    estimator: Any, data: Dataset, prices: Sequence[float | None], args: Namespace
) -> Iterator[Any]:
    """A copy of the estimator, after any scaler, fitted at each C in turn. None keeps its own C.

    It is the same copy each time, so that a fit can start from the one before.
    """
    X, model = data.schema.named(data.X), clone(estimator)
    scaler = fitted_scaler(data, data.weights) if args.standardize else None
    X = scaler.transform(X) if scaler else X
    if len(prices) > 1 and "warm_start" in model.get_params():
        model.warm_start = True
    for C in prices:
        model.C = model.C if C is None else C
        try:
            with naming_file_rows(data):
                _fit(model, X, data, KINDS[args.model].semisupervised)
        except (TypeError, AttributeError, IndexError) as error:
            if not args.set:
                raise
            raise ValueError(f"A value of --set {', '.join(args.set)} is unfit: {error}") from error
        yield Pipeline([("standardize", scaler), ("classify", model)]) if scaler else model


def _fit(model: Any, X: Any, data: Dataset, semisupervised: bool) -> None:
    labelled = ~data.unlabelled
    values = class_values(data.labels[labelled], data.classes)
    if not semisupervised:
        model.fit(X, values, data.weights)
        return
    # The fit sees the classes' numbers, since a class called -1 would mean unlabelled.
    codes = np.full(len(labelled), _UNLABELLED)
    weights = np.ones(len(labelled)) if data.weights is None else data.weights.copy()
    classes, codes[labelled] = np.unique(values, return_inverse=True)
    parameters, names = model.get_params(), classes.tolist()
    if getattr(model, "inside", None) is not None:
        model.inside = names.index(model.inside)
    if model.class_weight is not None:
        coded = LabelledData(X[labelled], classes, codes[labelled], weights[labelled])
        weights[labelled] = class_weighted(coded, model.class_weight).weights
        model.class_weight = None
    model.fit(X, codes, weights)
    model.classes_ = classes[model.classes_]
    if hasattr(model, "inside_"):
        model.inside_ = names[model.inside_]
    model.set_params(**parameters)


def predicted_labels(model: Any, X: Any) -> NDArray[np.str_]:
    """The model's predictions, spelled as in the training file."""
    return np.asarray(model.predict(X)).astype(str)
