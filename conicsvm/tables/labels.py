"""Which column is the label, and which class each of its cells names."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..columns.cells import (
    SPREADSHEET_ERRORS,
    TRUTH_VALUES,
    as_text,
    folded,
    is_number,
    is_text,
    outline,
)
from .errors import DataFileError, listing, quoted
from .options import ReadOptions
from .roles import FEW, are_whole, reason_to_set_aside, sample_of, usual_spellings
from .table import Column, first_cell

_SURE_NAMES = frozenset({"label", "labels", "target", "class label", "class_label"})
LABEL_NAMES = _SURE_NAMES | {"class", "y"}  # these may also be a passenger's class or a coordinate
SUMMARY_WORD = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average):?")


def guess_label(columns: dict[Column, pd.Series]) -> Column:
    """The label column, if only one reading is plausible."""
    names = {column: folded(column.name) for column in columns}
    last, others = list(columns)[-1], set(list(names.values())[:-1])
    if len(sure := [column for column in columns if names[column] in _SURE_NAMES]) == 1:
        return sure[0]
    if "class" not in others and (names[last] == "class" or last.declared == "nominal"):
        return last
    useful = [column for column, cells in columns.items() if not reason_to_set_aside(cells)]
    likely = [column for column in useful if _could_be_label(columns[column])]
    if names[last] == "y" and last in likely and not {"x", *LABEL_NAMES} & others:
        return last
    # A lone 0/1 column in the middle is more likely a feature of a file with no classes.
    ends = useful[:1] + useful[-1:] if "class" not in others else []
    if len(likely) == 1 and (likely[0] in ends or names[likely[0]] in LABEL_NAMES):
        return likely[0]
    likely.sort(key=lambda c: (names[c] not in LABEL_NAMES, not is_text(columns[c]), c != last))
    guess = f"It could be {listing(likely, 4)}" if likely else "None looks like classes"
    raise DataFileError(f"which column is the label? {guess}. Name it with --label COL.")


def _could_be_label(cells: pd.Series) -> bool:
    values = sample_of(cells)
    most = 0.7 * len(values) if is_text(cells) else min(len(values) / 2, 2 * np.sqrt(len(values)))
    return 2 <= len(pd.unique(values)) <= max(3, most) and are_whole(values)


def _identity(label: str) -> int | str:
    """1, 1.0 and +1 are one class, but 01 is another."""
    whole = re.fullmatch(r"([+-]?(?:0|[1-9]\d{0,17}))(?:[.,]0{1,2}|\.0*)?", label)
    return int(whole[1]) if whole else label


def known_labels(written: pd.Series, classes: Sequence[str], options: ReadOptions) -> pd.Series:
    """The labels of a file to predict on, spelled as in the model wherever that is clear."""

    def meaning(word: str) -> int | str:
        return TRUTH_VALUES.get(outline(word), _identity(outline(word)))

    keys = list(map(meaning, classes))
    known = {key: name for key, name in zip(keys, classes, strict=True) if keys.count(key) == 1}
    marks = options.marks - set(classes)
    return as_text(written, marks, lambda word: known.get(meaning(word), word))


def training_labels(
    written: pd.Series, options: ReadOptions, insisted: bool = False
) -> tuple[pd.Series, list[str]]:
    """Each row's class as it is first spelled, or NaN, and notes for the user.

    If the user has `insisted` that they are categories, any numbers are classes.
    """
    text, declared = as_text(written), written.name.declared == "nominal"
    first = {} if options.unlabelled is None else {_identity(options.unlabelled): ""}
    marks = options.missing if declared else options.marks
    labels = as_text(text, marks, lambda word: first.setdefault(_identity(word), word))
    counts = labels.value_counts()
    if counts.empty:
        raise DataFileError(f"the label {labels.name} is empty. Name another with --label COL.")
    fractions = counts.index.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any()
    # Whole numbers that mostly occur once or twice are amounts too, such as prices.
    amounts = counts.median() <= 2 and all(map(is_number, counts.index[:FEW]))
    are_measured = (fractions or amounts) and not (declared or insisted)
    most = min(FEW if are_measured else np.inf, max(10, 0.7 * counts.sum()))
    if len(counts) > most or len(counts) == len(labels) > 3:
        raise DataFileError(
            f"{labels.name} has {len(counts)} different values in {counts.sum()} rows, so it holds "
            "IDs or measurements, not classes. Name the column of classes with --label COL."
            + " If these numbers are classes, add --categorical COL."
            * bool(are_measured)
        )
    if declared:
        return labels, []
    _refuse_non_classes(text, set(counts.index), options)
    notes = _words_taken_for_gaps(text, options)
    usual = {} if options.similar_labels == "keep" else usual_spellings(counts)
    if options.similar_labels == "merge":
        return as_text(labels, (), lambda word: usual.get(word, word)), notes
    for rare, common in usual.items():
        # Letter case can be the very thing to tell apart, but then both forms are common.
        if 2 * counts[rare] < counts[common]:
            raise DataFileError(
                f"{first_cell(labels, labels == rare)} is spelled almost like {quoted(common)}. "
                "Make them one class with --similar-labels merge, or two with keep."
            )
    alike = listing([f"{quoted(common)} and {quoted(rare)}" for rare, common in usual.items()])
    notes += [f"Different classes, without --similar-labels merge: {alike}."] if usual else []
    return labels, notes


def _words_taken_for_gaps(text: pd.Series, options: ReadOptions) -> list[str]:
    """A note on labels such as NA and null, which are gaps only by default, and may be classes."""
    by_default = options.marks - {"?", *options.missing, options.unlabelled}
    return [
        f"The label {quoted(word)} was taken for a gap in {count:,} of the rows. "
        "If it is a class, add --missing '?'."
        for word, count in text.value_counts().items()
        if count and word in by_default
    ]


def _refuse_non_classes(text: pd.Series, classes: set[str], options: ReadOptions) -> None:
    for name in text.cat.categories.difference(list(options.missing), sort=False):
        parts = set(map(str.strip, re.split("[,;|]", name)))
        if name in SPREADSHEET_ERRORS:
            fault = f"is a spreadsheet error, not a class. Correct it, or add --missing '{name}'."
        elif len(parts) > 1 and parts <= classes and options.similar_labels != "keep":
            fault = "is several labels in one. If it is a class, add --similar-labels keep."
        elif SUMMARY_WORD.fullmatch(name) and (text == name).argmax() == len(text) - 1:
            fault = f"looks like a summary, not a class. Delete the row, or add --missing '{name}'."
        elif name == "NA" not in classes and all(re.fullmatch("[A-Z]{2}", c) for c in classes):
            fault = "may be a class (add --missing '?') or mark a gap (add --missing NA)."
        else:
            continue
        raise DataFileError(f"{first_cell(text, text == name)} {fault}")
