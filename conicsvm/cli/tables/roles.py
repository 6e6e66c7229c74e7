"""Which column is the label, and which only identify rows. When in doubt, the user is asked."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from .cells import folded
from .errors import DataFileError, listing, quoted
from .table import Column, Floats, Indices

_SURE_LABEL_NAMES = frozenset({"label", "labels", "target", "class label", "class_label"})
# These may also be a passenger's class or a coordinate.
LABEL_NAMES = _SURE_LABEL_NAMES | {"class", "y"}

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|rowid|idx)($|[\W_])|^unnamed: 0)|[a-z]I[Dd]$")
_POSSIBLE_ID_NAME = re.compile(
    r"(?i)^#?$|(^|[\W_])(index|row|rownames|no|nr|num|number|key|code|serial|sample|case|record"
    r"|obs|patient|subject|participant|customer|user)\W*$"
)
_SAMPLE_ROWS = 10_000


@lru_cache(maxsize=1)
def _sample_rows(n_rows: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE_ROWS), False))


def _sample(column: Column) -> Floats:
    """Filled cells from all over the column, in order, with codes standing in for words."""
    values = column.texts.codes if column.is_text else column.numbers
    rows = _sample_rows(len(values))
    sample = values[rows][~column.missing[rows]].astype(np.float64)
    return sample[np.isfinite(sample)]


def _are_whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _could_be_label(column: Column) -> bool:
    values = _sample(column)
    n_distinct = len(pd.unique(values))
    if column.is_text:
        return 2 <= n_distinct <= max(3, 0.7 * len(values))
    most = max(3, min(len(values) / 2, 2 * np.sqrt(len(values))))
    return 2 <= n_distinct <= most and _are_whole(values)


def guess_label(columns: Sequence[Column], label_is_last: bool) -> Column:
    """The label column, if only one reading is plausible."""
    named = [column for column in columns if folded(column.name) in LABEL_NAMES]
    sure = [column for column in named if folded(column.name) in _SURE_LABEL_NAMES]
    if len(sure) == 1:
        return sure[0]
    last = columns[-1]
    if named == [last] and folded(last.name) == "class":
        return last
    if label_is_last and last.declared_nominal and named in ([], [last]):
        return last
    candidates = [column for column in columns if _could_be_label(column)]
    if named == [last] and last in candidates and "x" not in {folded(c.name) for c in columns}:
        return last
    if len(candidates) == 1:
        # A lone 0/1 column in the middle is more likely a feature of a file with no classes.
        only = candidates[0]
        before, after = columns[: columns.index(only)], columns[columns.index(only) + 1 :]
        at_an_end = all(map(id_evidence, before)) or all(map(id_evidence, after))
        named_elsewhere = any(folded(c.name) == "class" for c in named if c is not only)
        if (at_an_end or only in named) and not named_elsewhere:
            return only
    if not candidates:
        raise DataFileError("no column looks like class labels. Name one with --label COL.")
    # Labels usually sit at one end, so those come first in the message.
    candidates.sort(key=lambda c: (c not in named, not c.is_text, c is not last))
    raise DataFileError(
        f"which column is the label? It could be {listing(candidates, 4)}. "
        "Name it with --label COL."
    )


def refuse_unfit_label(column: Column) -> None:
    """Refuse IDs and measurements, which would make a class of nearly every row."""
    if column.is_empty:
        raise DataFileError(f"the label {column} is empty. Name another with --label COL.")
    marks = column.notation.missing_marks
    n_classes = sum(value not in marks for value in column.texts.values)
    n_rows, n_labelled = len(column.missing), int((~column.missing).sum())
    if (n_classes == n_rows > 3) or (n_classes > 10 and n_classes > 0.7 * n_labelled):
        kind = "IDs or measurements"
    elif n_classes > 20 and not column.is_text and not _are_whole(_sample(column)):
        kind = "measurements"
    else:
        return
    raise DataFileError(
        f"{column} has {n_classes} different values in {n_labelled} rows, so it holds {kind}, "
        "not classes. Name the column of classes with --label COL, and leave this one out with "
        f"--drop {column.position} if it is an ID."
    )


def id_evidence(column: Column) -> str | None:
    """Why the column seems to identify rows instead of describing them, if it does."""
    values = _sample(column)
    if not len(values) or not _are_whole(values):
        return None
    if _ID_NAME.search(column.name):
        return "its name says so"
    n_values, n_distinct = len(values), len(pd.unique(values))
    if n_values < 4 or n_distinct < 0.9 * n_values:
        return None
    if column.is_text:
        return f"nearly every row has its own text, like {quoted(column.cell(column.first_word))}"
    steps = np.diff(values)
    if (steps == 1).all() or (n_values >= 10 and ((steps > 0).all() or (steps < 0).all())):
        return "it counts through the rows"
    if column.name and _POSSIBLE_ID_NAME.search(column.name):
        return "its name and its distinct values say so"
    if n_values < 10:
        return None
    # Measurements packed this closely would repeat by chance; shuffled row numbers never do.
    expected_repeats = n_values**2 / (2 * (np.ptp(values) + 1))
    if n_distinct == n_values and expected_repeats >= 5:
        return "no value repeats"
    is_long = values.min() >= 1000 and np.median(values) >= 100_000
    if column.name:
        suspect = is_long and n_distinct == n_values
    else:
        suspect = is_long or (column.position == 1 and values.min() >= 0)
    return "nearly every row has its own whole number" if suspect else None
