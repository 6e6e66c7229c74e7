"""A file to predict on, read the way the model's training file was."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...storage.schema import Feature, Schema
from .encoding import (
    encode,
    first_fault,
    non_finite_rows,
    refuse_other_notation,
    select_indices,
    unusable_cells,
)
from .errors import DataFileError, naming
from .labels import Labels, read_labels
from .matching import match_columns
from .options import ReadOptions
from .sources import Source, load
from .table import Indices, Mask, SparseTable, Table


@dataclass(frozen=True)
class PredictionRows:
    """The rows of a file in order. Predictions for `X` belong at the places set in `complete`.

    Attributes:
        X: the features of the complete rows only, so that an estimator takes it as it is.
        complete: for every input row, whether it has a usable value for each feature.
        row_numbers: for every input row, where it is in the file.
        labels: for every input row, its label ("" for none); None if the file has no labels.
        problem: the row, column and fault of the first incomplete row, or "".
        notes: other sentences to show the user.
    """

    X: Any
    complete: Mask
    row_numbers: Indices
    labels: Labels | None
    problem: str
    notes: tuple[str, ...]


def read_for_prediction(
    source: Source, schema: Schema, options: ReadOptions | None = None
) -> PredictionRows:
    """Read the model's columns from a file. Incomplete rows are marked, never left out."""
    options = options or ReadOptions()
    options = replace(options, missing=options.missing or schema.missing)
    known_names = [feature.name for feature in schema.features] if schema.has_header else []
    with naming(source):
        table = load(source, options, known_names)
        if isinstance(table, SparseTable):
            return _from_sparse(table, schema)
        return _from_table(table, schema, options)


def _from_table(table: Table, schema: Schema, options: ReadOptions) -> PredictionRows:
    features = schema.features or tuple(
        Feature(name, position) for position, name in enumerate(schema.feature_names, 1)
    )
    columns, label, notes = match_columns(table, schema, len(features), options)
    pairs = list(zip(columns, features, strict=True))
    for column, feature in pairs:
        if feature.categories is None:
            refuse_other_notation(column, table.row_numbers)
    faults = [unusable_cells(column, feature) for column, feature in pairs]
    complete = ~np.logical_or.reduce(faults)
    return PredictionRows(
        X=encode(columns, features, complete),
        complete=complete,
        row_numbers=table.row_numbers,
        labels=None if label is None or label.is_empty else read_labels(label, schema.classes)[0],
        problem=first_fault(pairs, faults, table.row_numbers),
        notes=table.notes + notes,
    )


def _from_sparse(table: SparseTable, schema: Schema) -> PredictionRows:
    written = table.matrix.indices
    if schema.indices is not None:
        indices, first, last = schema.indices.used(), schema.indices.first, schema.indices.last
    else:
        first, last = 1, len(schema.features)
        indices = list(range(first, last + 1))
        if any(feature.categories for feature in schema.features) or (written > last).any():
            raise DataFileError(
                f"this LIBSVM file does not fit the model, which was trained on a table with "
                f"{last} feature columns. Give a table like that one."
            )
    if (written < first).any():
        raise DataFileError("the indices start at 0 here, but the model's start at 1.")
    notes: tuple[str, ...] = ()
    if (written > last).any():
        notes = (f"Indices above {last} did not occur in training and are ignored.",)
    X = select_indices(table.matrix, indices)
    faults = non_finite_rows(X, indices, table.row_numbers)
    complete = ~np.isin(np.arange(X.shape[0]), list(faults))
    return PredictionRows(
        X=X[complete] if schema.indices is not None else X[complete].toarray(),
        complete=complete,
        row_numbers=table.row_numbers,
        labels=None if table.labels.is_empty else read_labels(table.labels, schema.classes)[0],
        problem=next(iter(faults.values()), ""),
        notes=notes,
    )
