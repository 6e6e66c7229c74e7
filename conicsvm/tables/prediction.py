"""A file to predict on, read the way the model's training file was."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ..columns.cells import has_gaps
from ..columns.encoding import category_codes, read_feature
from ..columns.matching import by_position, places_named
from ..columns.schema import Feature, IndexRange, Schema
from .errors import DataFileError, listing, naming, quoted
from .labels import known_labels
from .libsvm import SparseTable
from .options import ReadOptions
from .sources import load
from .table import Column, Table, first_cell


@dataclass(frozen=True)
class PredictionRows:
    """The rows of a file, in order and by their numbers in it.

    Attributes:
        inputs: the chosen rows, as a DataFrame of the schema's columns or a LIBSVM file's matrix.
        chosen: for every row, whether it gets a prediction. Only ``--drop-missing`` denies one.
        labels: for every row, its label or NaN; None if the file has no such column.
        ids: the columns of ``--id``, as written.
    """

    inputs: Any
    chosen: pd.Series
    labels: pd.Series | None
    notes: list[str]
    ids: dict[str, list[str]] = field(default_factory=dict)
    passed_over: tuple[int, ...] = ()


def read_for_prediction(source: str, schema: Schema, options: ReadOptions) -> PredictionRows:
    """Read the model's columns from a file."""
    schema = replace(schema, missing=tuple(options.missing or schema.missing))
    encoding = options.encoding or schema.encoding or None
    options = replace(options, missing=schema.missing, encoding=encoding, trained_on=schema)
    with naming(source):
        table = load(source, options)
        if isinstance(table, SparseTable):
            return _from_sparse(table, schema, options)
        if schema.indices is not None:
            features = tuple(Feature(name, at) for at, name in enumerate(schema.feature_names, 2))
            schema = replace(
                schema, features=features, n_columns=len(features) + 1, label_position=1
            )
        return _from_table(table, schema, options)


def _from_table(table: Table, schema: Schema, options: ReadOptions) -> PredictionRows:
    by_name = table.has_header and schema.has_header
    columns, label = (_by_name if by_name else _by_position)(table, schema, options)
    label = next(iter(table.find([options.label], "--label")), label)
    notes = ["The model has no column names, so it goes by position."] * (
        table.has_header > by_name
    )
    inputs, chosen, unseen = {}, pd.Series(True, table.frame.index), []
    for column, feature in zip(columns, schema.features, strict=True):
        raw = table.frame[column] if feature.is_numeric else table.written(column)
        cells = read_feature(raw, feature, schema, table.decimal, column.shown_as_percent)
        inputs[column] = cells
        if feature.categories is not None:
            if (new := (category_codes(cells, feature.categories) < 0) & cells.notna()).any():
                unseen.append(f"{first_cell(cells, new)} ({new.sum():,} in that column)")
                chosen &= ~new | (not options.drop_missing)
        elif (
            feature.is_numeric
            and feature.fill is None
            and has_gaps(cells)
            and not options.drop_missing
        ):
            raise DataFileError(
                f"{first_cell(table.written(column), cells.isna())} is a gap, which this model "
                "has no value for. Add --drop-missing to leave such rows' predictions empty."
            )
    notes += [f"Categories that training did not see: {listing(unseen, 4)}."] if unseen else []
    frame = pd.DataFrame(inputs, copy=False)
    chosen = table.usable(frame, chosen, options.drop_missing)
    labels = label and known_labels(table.written(label), schema.classes, options)
    written = {column.title: table.written(column) for column in table.find(options.id, "--id")}
    ids = {name: cells.astype(object).fillna("").tolist() for name, cells in written.items()}
    return PredictionRows(frame[chosen], chosen, labels, notes, ids, table.passed_over)


Match = tuple[list[Column], Column | None]  # the features, and the label


def _by_name(table: Table, schema: Schema, options: ReadOptions) -> Match:
    columns = list(table.frame.columns.drop(table.find(options.drop, "--drop")))
    titles, wanted = [column.title for column in columns], [each.name for each in schema.features]
    *found, labels = places_named(titles, [*wanted, schema.label_name])
    if lacking := [quoted(name) for name, at in zip(wanted, found, strict=True) if len(at) != 1]:
        raise DataFileError(
            f"the model needs the columns {listing(lacking)}, once each, but the file has "
            f"{listing(titles)}. Rename them, or match by position with --skip-rows 1 --no-header."
        )
    label = columns[labels[0]] if len(labels) == 1 and labels not in found else None
    return [columns[place] for [place] in found], label


def _by_position(table: Table, schema: Schema, options: ReadOptions) -> Match:
    def labels_in(column: Column) -> pd.Series:
        return known_labels(table.written(column), schema.classes, options)

    barred = table.find([options.label], "--label") + table.find(options.drop, "--drop")
    marked, whole = barred + table.find(options.id, "--id"), list(table.frame)
    # A trailing separator adds an empty column, but so does a last cell that is missing.
    choices = [whole, whole[:-1]] if table.frame[whole[-1]].count() == 0 else [whole]
    for columns in [[c for c in choice if c not in marked] for choice in choices] + choices:
        if matches := by_position(schema, columns, labels_in, barred):
            break
    if len(matches) != 1:
        raise DataFileError(
            f"which of its {len(whole)} columns are the model's {len(schema.features)}? Mark the "
            "label with --label COL, and other columns that are no features with --drop COL."
        )
    [(features, label)] = matches.items()
    return list(features), label


def _from_sparse(table: SparseTable, schema: Schema, options: ReadOptions) -> PredictionRows:
    positions = sorted([*schema.constant, *(feature.position for feature in schema.features)])
    constant = tuple(positions.index(position) + 1 for position in schema.constant)
    span, written = schema.indices or IndexRange(1, len(positions), constant), table.matrix.indices
    beyond = bool((written > span.last).any())
    if options.id:
        raise DataFileError("a LIBSVM file has no column for --id.")
    if schema.indices is None and (beyond or not all(each.is_numeric for each in schema.features)):
        raise DataFileError(
            "this LIBSVM file does not fit the model. Give a table, as in training."
        )
    if (written < span.first).any():
        raise DataFileError("the indices start at 0 here, but the model's start at 1.")
    X, finite = table.features(span, options)
    X, labels = X[finite.to_numpy()], known_labels(table.labels, schema.classes, options)
    notes = [f"Indices above {span.last} did not occur in training and are ignored."] * beyond
    return PredictionRows(X if schema.indices else pd.DataFrame(X.toarray()), finite, labels, notes)
