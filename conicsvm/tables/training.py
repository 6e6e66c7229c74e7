"""A file to train on: its features and labels, and what was left out to get them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..columns.cells import PERCENT, as_text, is_text
from ..columns.encoding import encode, fitted
from ..columns.schema import Feature, Schema
from ..conic.arrays import Floats, Indices
from .errors import DataFileError, listing, naming, quoted
from .labels import guess_label, training_labels
from .options import ReadOptions
from .roles import CONSTANT, EMPTY, FREE_TEXT, as_feature, read_column, reason_to_set_aside
from .sources import load
from .table import Column, Table

_MOST_CATEGORIES = 10_000  # in one column; a fit's time grows faster than their number
# X is sparse if it has more entries than this, and over so many times as many as the table holds.
_DENSE_ENTRIES, _DENSE_GROWTH = 10**7, 10


@dataclass(frozen=True)
class Dataset:
    """What was read. Row numbers are the file's own, as an editor or a spreadsheet shows them.

    Attributes:
        inputs: a DataFrame of the schema's columns with their gaps, or a LIBSVM file's matrix.
        labels: each row's label as written, or "" for none.
        groups: a number for each row's value in the column of --groups.
        left_out: the label, or NaN, of each row that is not trained on.
        set_aside: the reason for each column that is no feature.
    """

    inputs: Any
    labels: NDArray[np.str_]
    weights: Floats | None
    groups: Indices | None
    row_numbers: Indices
    schema: Schema
    class_counts: pd.Series
    left_out: pd.Series
    set_aside: dict[str, str]
    passed_over: tuple[int, ...]
    notes: list[str]

    @cached_property
    def X(self) -> Any:
        """Finite float64 features, as an array or a CSR matrix."""
        return encode(self.schema, self.inputs)

    @property
    def unlabelled(self) -> NDArray[np.bool_]:
        """Which rows have no label."""
        return np.asarray(self.labels == "")

    @property
    def dropped_rows(self) -> Indices:
        """The numbers of the rows that are left out."""
        return np.asarray(self.left_out.index)

    @property
    def classes(self) -> tuple[str, ...]:
        """The distinct labels, sorted as text."""
        return self.schema.classes

    def subset(self, rows: Indices, schema: Schema | None = None) -> Self:
        """Some rows, encoded by the schema, or else by their own categories and medians."""
        inputs = self.inputs[rows] if self.schema.indices else self.inputs.iloc[rows]
        arrays = {
            name: getattr(self, name) for name in ("labels", "weights", "groups", "row_numbers")
        }
        taken = {name: array[rows] for name, array in arrays.items() if array is not None}
        return replace(self, inputs=inputs, schema=schema or fitted(self.schema, inputs), **taken)


def read_training(source: str, options: ReadOptions, allow_unlabelled: bool = False) -> Dataset:
    """Read a file or a bundled set, raising `DataFileError` where it is faulty or ambiguous."""
    with naming(source):
        table = load(source, options)
        if isinstance(table, Table):
            label, columns = _label_and_columns(table, options)
            insisted = label in table.find(options.categorical, "--categorical")
            labels, notes = training_labels(table.written(label), options, insisted)
            rows = labels.notna() | allow_unlabelled
            inputs, schema, set_aside = _features(table, label, columns, rows, options, notes)
            rows = table.usable(inputs, rows, options.drop_missing)
        elif options.text or options.groups:
            raise DataFileError("a LIBSVM file has no column for --text or --groups.")
        else:
            labels, notes = training_labels(table.labels, options)
            span, set_aside = table.span(options), {}
            schema = Schema(labels.name.title, 1, (), indices=span)
            inputs, finite = table.features(span, options)
            rows = finite & (labels.notna() | allow_unlabelled)
        kept = slice(None) if rows.all() else rows.to_numpy()
        inputs, text = inputs[kept], labels[kept].cat
        counts = labels[kept].value_counts()
        if len(classes := tuple(sorted(counts.index[counts > 0]))) < 2:
            fault = (
                f"the usable rows have {listing(classes) or 'nothing'} in {labels.name}, and "
                "training needs two classes. Check --label."
            )
            raise DataFileError(" ".join([fault, *notes]))
        schema = replace(
            schema, classes=classes, missing=tuple(options.missing), encoding=options.encoding or ""
        )
        return Dataset(
            inputs,
            np.array([*text.categories, ""])[text.codes.to_numpy()],
            None if table.weights is None else table.weights[kept].to_numpy(np.float64),
            _groups(table, options, rows),
            labels.index[kept].to_numpy(),
            _sized(fitted(schema, inputs), inputs) if schema.features else schema,
            counts,
            labels[~rows],
            set_aside,
            table.passed_over,
            notes,
        )


def _groups(table: Any, options: ReadOptions, rows: pd.Series) -> Indices | None:
    if not options.groups:
        return None
    [column] = table.find([options.groups], "--groups")
    cells = table.written(column)[rows]
    if cells.hasnans:
        raise DataFileError(f"row {cells.isna().idxmax()} has no group in {column}. Fill it in.")
    # Sorted names give the same folds for any order of the rows.
    return np.asarray(pd.factorize(cells.astype(str), sort=True)[0])


Columns = dict[Column, tuple[pd.Series, str]]  # as `read_column` gives them


def _label_and_columns(table: Table, options: ReadOptions) -> tuple[Column, Columns]:
    dropped = table.find(options.drop, "--drop") + table.find([options.groups], "--groups")
    columns = {
        column: read_column(cells, table.decimal, options.marks)
        for column, cells in table.frame.items()
        # A column with neither name nor values is a margin or a trailing separator.
        if column not in dropped and (column.name or cells.count())
    }
    if len(columns) < 2:
        raise DataFileError("a label and a feature make two columns. Check --separator and --drop.")
    given = table.find([options.label], "--label")
    text = table.find(options.text, "--text")
    candidates = {column: cells for column, (cells, _) in columns.items() if column not in text}
    label = given[0] if given else guess_label(candidates)
    if columns.pop(label, None) is None:
        raise DataFileError(
            f"the label {label} is empty, or given to --drop or --groups. Check --label."
        )
    return label, columns


def _features(
    table: Table,
    label: Column,
    columns: Columns,
    rows: pd.Series,
    options: ReadOptions,
    notes: list[str],
) -> tuple[pd.DataFrame, Schema, dict[str, str]]:
    """The columns to train on, their schema, and why others are set aside. Adds to `notes`."""
    categorical = table.find(options.categorical, "--categorical")
    kept = categorical + table.find(options.keep, "--keep")
    text, every_row = table.find(options.text, "--text"), rows.all()
    unfit = {
        column: reason_to_set_aside(cells if every_row else cells[rows])
        for column, (cells, _) in columns.items()
    }
    # Sentences as categories would be no use, so they are read as words if they are used at all.
    is_all_unfit = all(unfit.values()) and not (kept or text or options.one_hot)
    for column, reason in unfit.items():
        if reason == FREE_TEXT and column not in categorical and (column in kept or is_all_unfit):
            text.append(column)
    inputs, features, reasons = table.frame.copy(deep=False), {}, {}
    raw = dict(table.frame.items())
    for column, (cells, unit) in columns.items():
        if column in text:
            inputs[column] = as_text(table.written(column), options.marks)
            features[column] = Feature(column.title, column.position, words=())
            continue
        reason = "" if column in kept else unfit[column]
        if reason in (EMPTY, CONSTANT) or (reason and not (options.one_hot and is_text(cells))):
            reasons[column] = reason
            continue
        if column in categorical:
            cells = as_text(table.written(column), options.marks)
        else:
            cells, note = as_feature(cells, raw[column], table, options)
            notes += [note] if note else []
        if is_text(cells) or is_text(raw[column]) or options.missing or unit:
            inputs[column] = cells  # the others stay in one block, which becomes X without a copy
        features[column] = Feature(
            column.title,
            column.position,
            () if is_text(cells) else None,
            unit,
            fractions=column.shown_as_percent and unit == PERCENT and not is_text(cells),
        )
    if not features:
        aside = listing([f"{column}: {reason}" for column, reason in reasons.items()])
        raise DataFileError(
            f"all columns are set aside ({aside}). Train on one with --keep COL, "
            "or on its words with --text COL."
        )
    titles = pd.Series({column: column.title for column in (label, *features)})
    if namesakes := titles.index[titles.duplicated(keep=False)].tolist():
        raise DataFileError(f"{listing(namesakes)} have the same name. Rename or --drop one.")
    schema = Schema(
        label.title,
        label.position,
        classes=(),
        has_header=table.has_header,
        n_columns=max(c.position for c in table.frame if c.name or table.frame[c].count()),
        features=tuple(features.values()),
        takes_table=True,
        decimal=table.decimal,
        constant=tuple(column.position for column in reasons if reasons[column] == CONSTANT),
    )
    set_aside = {column.title: reason for column, reason in reasons.items()}
    return inputs[list(features)], schema, set_aside


def _sized(schema: Schema, inputs: pd.DataFrame) -> Schema:
    """Refuse too many categories, and choose between a dense and a sparse X."""
    for feature in schema.features:
        if len(feature.categories or ()) > _MOST_CATEGORIES:
            raise DataFileError(
                f"{quoted(feature.name)} has {len(feature.encoded_names):,} categories, and the "
                f"limit is {_MOST_CATEGORIES:,}. Leave it out with --drop {feature.position}."
            )
    n_entries = len(inputs) * len(schema.feature_names)
    n_held = sum(len(getattr(cells.values, "sp_values", cells)) for _, cells in inputs.items())
    has_words = any(feature.words for feature in schema.features)
    return replace(
        schema, sparse=has_words or n_entries > max(_DENSE_ENTRIES, _DENSE_GROWTH * n_held)
    )
