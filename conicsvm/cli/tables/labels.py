"""The label column's cells as classes."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .errors import DataFileError, listing, quoted
from .table import Column, Indices, Mask

Labels = NDArray[np.str_]

_SUMMARY_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


def _identity(label: str) -> int | str:
    whole = re.fullmatch(r"([+-]?(?:0|[1-9]\d{0,17}))(?:[.,]0{1,2}|\.0*)?", label)
    return int(whole[1]) if whole else label


def read_labels(column: Column, classes: Sequence[str] = ()) -> tuple[Labels, Mask]:
    """The labels as written, with "" for none, and which rows have none.

    1, 1.0 and +1 are one class, spelled as in `classes` or else as it first comes.
    """
    spellings = {_identity(name): name for name in classes}
    names = []
    for value in column.texts.values:
        is_missing = value in column.notation.missing_marks and value not in classes
        names.append("" if is_missing else spellings.setdefault(_identity(value), value))
    distinct = np.array(names, dtype=np.str_)
    return distinct[column.texts.codes], (distinct == "")[column.texts.codes]


def review_labels(column: Column, labels: Labels, row_numbers: Indices) -> list[str]:
    """Refuse a row of totals, and return notes on classes that may be typing mistakes."""
    codes = column.texts.codes
    counts: dict[str, int] = {}
    rows = np.empty(len(column.texts.values), dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    for row, count in zip(rows, np.bincount(codes), strict=True):
        counts[str(labels[row])] = counts.get(str(labels[row]), 0) + int(count)
    counts.pop("", None)
    last = str(labels[-1])
    if last.casefold().rstrip(":") in _SUMMARY_WORDS and counts[last] == 1:
        raise DataFileError(
            f"row {row_numbers[-1]}, {column}: {quoted(last)} looks like a summary, not a class. "
            f"Delete the row, or add --missing {quoted(last)} --drop-missing."
        )
    notes = []
    commonest: dict[str, str] = {}
    for name in sorted(counts, key=counts.__getitem__, reverse=True):
        usual = commonest.setdefault(
            unicodedata.normalize("NFKC", name).casefold().strip("."), name
        )
        if 2 * counts[name] < counts[usual]:
            notes.append(
                f"{quoted(name)} (row {row_numbers[(labels == name).argmax()]}) and "
                f"{quoted(usual)} are spelled almost alike, and are taken as different classes."
            )
    if single := [quoted(name) for name, count in counts.items() if count == 1]:
        notes.append(f"Classes with only one row: {listing(single)}.")
    return notes
