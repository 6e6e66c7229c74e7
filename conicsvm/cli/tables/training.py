"""A file to train on: features, labels, and the schema for reading later files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from ...storage.schema import Feature, IndexRange, Schema
from .encoding import (
    describe_cell,
    encode,
    first_fault,
    non_finite_rows,
    refuse_other_notation,
    select_indices,
)
from .errors import DataFileError, listing, naming, quoted
from .labels import Labels, read_labels, review_labels
from .options import ReadOptions
from .roles import guess_label, id_evidence, refuse_unfit_label
from .sources import Source, load
from .table import Column, Indices, Mask, SparseTable, Table

_HIGHEST_INDEX = 2**24


@dataclass(frozen=True)
class Dataset:
    """What was read. Row numbers are the file's own, as an editor or a spreadsheet shows them.

    Attributes:
        X: finite float64 features, as an array or, for LIBSVM files, a CSR matrix.
        labels: each row's label as written, or "" where `unlabelled` is set.
        row_numbers: where each row of X is in the file.
        dropped_rows: the rows that ``--drop-missing`` left out.
        notes: sentences to show the user, such as a label that may be misspelled.
    """

    X: Any
    labels: Labels
    unlabelled: Mask
    schema: Schema
    row_numbers: Indices
    dropped_rows: Indices
    notes: tuple[str, ...]

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One name for each column of X."""
        return self.schema.feature_names

    @property
    def classes(self) -> tuple[str, ...]:
        """The distinct labels, sorted as text."""
        return self.schema.classes

    def without(self, rows: Indices) -> Self:
        """The data set less some rows of X."""
        kept = np.setdiff1d(np.arange(len(self.labels)), rows)
        per_row = ("X", "labels", "unlabelled", "row_numbers")
        return replace(self, **{name: getattr(self, name)[kept] for name in per_row})


def read_training(
    source: Source, options: ReadOptions | None = None, allow_unlabelled: bool = False
) -> Dataset:
    """Read a file or a bundled set, raising `DataFileError` where it is faulty or ambiguous.

    A missing label counts as a missing cell, unless `allow_unlabelled` is set.
    """
    options = options or ReadOptions()
    with naming(source):
        table = load(source, options)
        if isinstance(table, SparseTable):
            return _from_sparse(table, options, allow_unlabelled)
        return _from_table(table, options, allow_unlabelled)


def _from_table(table: Table, options: ReadOptions, allow_unlabelled: bool) -> Dataset:
    label, columns = _assign_columns(table, options)
    kept = {table.find(reference, "--keep") for reference in options.keep}
    categorical = {table.find(reference, "--categorical") for reference in options.categorical}
    _refuse_ids([column for column in columns if column not in kept | categorical])
    _refuse_unreadable([c for c in columns if c not in categorical], table.row_numbers, options)

    encoded = categorical | {column for column in columns if column.is_text}
    faults = [c.missing if c in encoded else c.not_numbers for c in columns]
    incomplete = reduce(np.logical_or, faults)
    if incomplete.any() and not options.drop_missing:
        fault = first_fault([(column, None) for column in columns], faults, table.row_numbers)
        raise _incomplete(fault, incomplete)
    rows, dataset = _label_rows(label, incomplete, table.row_numbers, options, allow_unlabelled)

    features = tuple(
        Feature(c.title, c.position, _categories(c, rows) if c in encoded else None)
        for c in columns
    )
    schema = replace(
        dataset.schema,
        has_header=table.has_header,
        n_columns=max(c.position for c in table.columns if c.name or not c.is_empty),
        features=features,
    )
    X = encode(columns, features, rows)
    return replace(dataset, X=X, schema=schema, notes=table.notes + dataset.notes)


def _categories(column: Column, rows: Mask) -> tuple[str, ...]:
    return tuple(sorted(column.texts.take(rows).values))


def _assign_columns(table: Table, options: ReadOptions) -> tuple[Column, list[Column]]:
    """The label and the feature columns."""
    dropped = {table.find(reference, "--drop") for reference in options.drop}
    # A column with neither name nor values is a margin or a trailing separator.
    columns = [c for c in table.columns if c not in dropped and (c.name or not c.is_empty)]
    label = None if options.label is None else table.find(options.label, "--label")
    if label in dropped:
        raise DataFileError(f"{label} is given to both --label and --drop.")
    if len(set(columns) - {label}) < (2 if label is None else 1):
        raise DataFileError(
            "training needs a label and at least one more column. Check --separator and --drop."
        )
    label = label or guess_label(columns, table.label_is_last)
    refuse_unfit_label(label)
    columns.remove(label)
    for column in columns:
        namesakes = [other for other in table.named(column.title) if other not in dropped]
        if len(namesakes) > 1:
            raise DataFileError(
                f"{listing(namesakes)} have the same name. Rename them, or leave one out with "
                f"--drop {namesakes[-1].position}."
            )
    return label, columns


def _refuse_ids(columns: Sequence[Column], kind: str = "") -> None:
    for column in columns:
        if evidence := id_evidence(column):
            # A header of numbers would make a bare position ambiguous.
            prefix = "position:" if any(other.name.isdecimal() for other in columns) else ""
            reference = f"{prefix}{column.position}"
            raise DataFileError(
                f"{f'{kind} {column.position}' if kind else column} looks like an ID or a row "
                f"number: {evidence}. Leave it out with --drop {reference}, or train on it with "
                f"--keep {reference}."
            )


def _refuse_unreadable(
    columns: Sequence[Column], row_numbers: Indices, options: ReadOptions
) -> None:
    for column in columns:
        if column.is_empty:
            raise DataFileError(f"{column} is empty. Leave it out with --drop {column.position}.")
        if not column.declared_nominal:
            refuse_other_notation(column, row_numbers)
    text = [column for column in columns if column.is_text]
    if text and not options.one_hot:
        first = text[0]
        index = first.first_word
        others = f" The same goes for {listing(text[1:])}." if text[1:] else ""
        raise DataFileError(
            f"{first} holds text or categories, such as {quoted(first.cell(index))} in row "
            f"{row_numbers[index]}.{others} Encode such columns with --one-hot, or leave them "
            f"out, as with --drop {first.position}."
        )


def _incomplete(description: str, rows: Mask, advice: str = "") -> DataFileError:
    return DataFileError(
        f"{description}. Correct it, or leave out incomplete rows ({rows.sum()} of {len(rows)}) "
        f"with --drop-missing.{advice}"
    )


def _label_rows(
    label: Column,
    incomplete: Mask,
    row_numbers: Indices,
    options: ReadOptions,
    allow_unlabelled: bool,
) -> tuple[Mask, Dataset]:
    """The rows to train on, and their data set, still without features."""
    labels, unlabelled = read_labels(label, no_label=options.unlabelled)
    labels, notes = review_labels(label, labels, row_numbers, options.similar_labels)
    if unlabelled.any() and not allow_unlabelled:
        if not options.drop_missing:
            index = int(unlabelled.argmax())
            advice = " Only semisupervised models use rows with no label."
            if label.cell(index) not in ("", "?", *options.missing) and options.unlabelled is None:
                advice += " If this is a class, add --missing '?'."
            raise _incomplete(describe_cell(label, None, index, row_numbers), unlabelled, advice)
        incomplete = incomplete | unlabelled
    rows = ~incomplete
    classes = _classes(label, labels, rows)
    if incomplete.any() and (lost := set(_classes(label, labels, incomplete)) - set(classes)):
        notes.append(f"--drop-missing left no row of class {listing(sorted(lost))}.")
    if len(classes) < 2:
        found = f"only the class {quoted(classes[0])}" if classes else "no labels"
        where = " in the complete rows" if incomplete.any() else ""
        raise DataFileError(
            f"{label} has {found}{where}, and training needs two classes. Check --label."
        )
    schema = Schema(label.title, label.position, classes, missing=tuple(options.missing))
    return rows, Dataset(
        X=None,
        labels=labels[rows] if incomplete.any() else labels,
        unlabelled=unlabelled[rows],
        schema=schema,
        row_numbers=row_numbers[rows],
        dropped_rows=row_numbers[incomplete],
        notes=tuple(notes),
    )


def _classes(label: Column, labels: Labels, rows: Mask) -> tuple[str, ...]:
    # Going by the codes avoids sorting a string for every row.
    used = np.flatnonzero(np.bincount(label.texts.codes[rows]))
    return tuple(sorted(set(labels[label.texts.examples[used]].tolist()) - {""}))


def _from_sparse(table: SparseTable, options: ReadOptions, allow_unlabelled: bool) -> Dataset:
    if options.label not in (None, "1") or options.categorical:
        raise DataFileError(
            "a LIBSVM file has its label first and numbers only. Omit --label and --categorical."
        )
    refuse_unfit_label(table.labels)
    if table.matrix.shape[1] > _HIGHEST_INDEX + 1:
        row = table.row_numbers[table.matrix[:, -1:].tocoo().row[0]]
        raise DataFileError(
            f"row {row} has the index {table.matrix.shape[1] - 1}, and a model keeps a weight for "
            f"every index below it. Number the features from 1 to at most {_HIGHEST_INDEX}."
        )
    first = 0 if (table.matrix.indices == 0).any() else 1
    span = IndexRange(first, table.matrix.shape[1] - 1)
    span = replace(span, dropped=_sparse_indices(options.drop, "--drop", span))
    indices = span.used()
    if not indices:
        raise DataFileError("there are no features to train on.")
    X = select_indices(table.matrix, indices)

    # An ID is written in every row, except perhaps a zero.
    kept = _sparse_indices(options.keep, "--keep", span)
    full = np.flatnonzero(np.bincount(X.indices, minlength=len(indices)) >= X.shape[0] - 1)
    suspects = [
        replace(table.labels, position=indices[place], parsed=values)
        for place, values in zip(full, X[:, full].toarray().T, strict=True)
        if indices[place] not in kept
    ]
    _refuse_ids(suspects, kind="index")

    faults = non_finite_rows(X, indices, table.row_numbers)
    incomplete = np.isin(np.arange(X.shape[0]), list(faults))
    if faults and not options.drop_missing:
        raise _incomplete(faults[min(faults)], incomplete)
    rows, dataset = _label_rows(
        table.labels, incomplete, table.row_numbers, options, allow_unlabelled
    )
    return replace(dataset, X=X[rows], schema=replace(dataset.schema, indices=span))


def _sparse_indices(references: Sequence[str], option: str, span: IndexRange) -> tuple[int, ...]:
    for reference in references:
        if not (reference.isdecimal() and span.first <= int(reference) <= span.last):
            raise DataFileError(
                f"{option} {reference}: for a LIBSVM file, give a feature index from "
                f"{span.first} to {span.last}."
            )
    return tuple(sorted(set(map(int, references))))
