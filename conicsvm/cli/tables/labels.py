"""The label column's cells as classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .cells import folded
from .errors import DataFileError, listing, quoted
from .table import Column, Indices, Mask

Labels = NDArray[np.str_]

_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


def _identity(label: str) -> int | str:
    whole = re.fullmatch(r"([+-]?(?:0|[1-9]\d{0,17}))(?:[.,]0{1,2}|\.0*)?", label)
    return int(whole[1]) if whole else label


def read_labels(
    column: Column, classes: Sequence[str] = (), no_label: str | None = None
) -> tuple[Labels, Mask]:
    """The labels as written, with "" for none, and which rows have none.

    1, 1.0 and +1 are one class, spelled as in `classes` or else as it first comes.
    """
    spellings = {_identity(name): name for name in classes}
    if no_label is not None:
        spellings[_identity(no_label)] = ""
    names = []
    for value in column.texts.values:
        is_missing = value in column.notation.missing_marks and value not in classes
        names.append("" if is_missing else spellings.setdefault(_identity(value), value))
    distinct = np.array(names, dtype=np.str_)
    return distinct[column.texts.codes], (distinct == "")[column.texts.codes]


def review_labels(
    column: Column, labels: Labels, row_numbers: Indices, similar: str | None
) -> tuple[Labels, list[str]]:
    """The labels with slips of the keyboard settled as `similar` says, and notes for the user."""
    names = labels[column.texts.examples].tolist()
    counts: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(column.texts.codes).tolist(), strict=True):
        counts[name] += count
    del counts[""]
    last = str(labels[-1])
    if last.casefold().rstrip(":") in _SUMMARY_WORDS and counts[last] == 1:
        raise DataFileError(
            f"row {row_numbers[-1]}, {column}: {quoted(last)} looks like a summary, not a class. "
            f"Delete the row, or add --missing {quoted(last)} --drop-missing."
        )
    commonest: dict[str, str] = {}
    alike = []
    for name, count in counts.most_common():
        usual = commonest.setdefault(folded(unicodedata.normalize("NFKC", name)).strip("."), name)
        if name == usual or similar == "keep":
            continue
        if similar == "merge":
            labels = np.where(labels == name, usual, labels)
            counts[usual] += counts.pop(name)
        elif 2 * count < counts[usual]:
            raise DataFileError(
                f"row {row_numbers[(labels == name).argmax()]}, {column}: {quoted(name)} is "
                f"spelled almost like {quoted(usual)}. Make them one class with --similar-labels "
                "merge, or two with --similar-labels keep."
            )
        else:
            # Letter case can be the very thing to tell apart, and then both forms are common.
            alike.append(f"{quoted(usual)} and {quoted(name)}")
    notes = []
    if alike:
        notes.append(f"Different classes, unless you add --similar-labels merge: {listing(alike)}.")
    if single := [quoted(name) for name, count in counts.items() if count == 1]:
        notes.append(f"Classes with only one row: {listing(single)}.")
    return labels, notes
