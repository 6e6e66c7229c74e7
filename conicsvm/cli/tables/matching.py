"""Which columns of a new file are the model's features."""

import numpy as np

from ...storage.schema import Schema
from .errors import DataFileError, listing, quoted
from .labels import read_labels
from .options import ReadOptions
from .table import Column, Table

Match = tuple[list[Column], Column | None]

_ADVICE = "Mark the label with --label COL and other columns that are no features with --drop COL."


def match_columns(
    table: Table, schema: Schema, n_features: int, options: ReadOptions
) -> tuple[list[Column], Column | None, tuple[str, ...]]:
    """The feature columns in the model's order, the label column if any, and notes."""
    dropped = {table.find(reference, "--drop") for reference in options.drop}
    label = None if options.label is None else table.find(options.label, "--label")
    if table.has_header and schema.has_header:
        namesakes = table.named(schema.label_name)
        columns = _by_name(table, schema, dropped)
        if label is None and len(namesakes) == 1 and namesakes[0] not in columns:
            label = namesakes[0]
        return columns, label, ()
    notes = ("The model has no column names, so columns are matched by position.",)
    return *_by_position(table, schema, n_features, dropped, label), notes * table.has_header


def _by_name(table: Table, schema: Schema, dropped: set[Column]) -> list[Column]:
    trained_names = {feature.name for feature in schema.features}
    columns, absent = [], []
    for feature in schema.features:
        # "a" must not stand in for an absent "A" when the model has both.
        found = [
            column
            for column in table.named(feature.name)
            if column not in dropped
            and (column.title == feature.name or column.title not in trained_names)
        ]
        if len(found) > 1:
            raise DataFileError(
                f"{listing(found)} have the same name. Leave one out with --drop POSITION."
            )
        columns += found
        absent += [] if found else [quoted(feature.name)]
    if absent:
        names = [column.name for column in table.columns if column.name]
        raise DataFileError(
            f"the model needs the columns {listing(absent)}, but the file has {listing(names)}. "
            "Rename them, or match by position with --skip-rows 1 --no-header."
        )
    return columns


def _by_position(
    table: Table, schema: Schema, n_features: int, dropped: set[Column], label: Column | None
) -> Match:
    columns = list(table.columns)
    if dropped or label is not None:
        rest = [column for column in columns if column not in dropped and column is not label]
        for choice in (rest, [column for column in rest if not column.is_empty]):
            if len(choice) == n_features:
                return choice, label
    # A trailing separator adds an empty column, but so does a last cell that is missing.
    while len(columns) > max(schema.n_columns, n_features) and columns[-1].is_empty:
        columns.pop()
    match = _like_training_file(columns, schema) if schema.features else None
    if match is None and len(columns) == n_features:
        match = columns, None
    if match is None or dropped & set(match[0]) or label in match[0]:
        whole = f", or the training file's {schema.n_columns}" if schema.features else ""
        raise DataFileError(
            f"the file's {len(columns)} columns cannot be matched by position: the model needs "
            f"its {n_features} feature columns{whole}. {_ADVICE}"
        )
    return match


def _like_training_file(columns: list[Column], schema: Schema) -> Match | None:
    """Match a file that has the training file's columns, with or without the label."""
    positions = [feature.position for feature in schema.features]

    def without(absent: int) -> list[Column]:
        return [columns[position - 1 - (position > absent)] for position in positions]

    def holds_classes(column: Column) -> bool:
        labels, unlabelled = read_labels(column, schema.classes)
        return bool(2 * np.isin(labels, schema.classes).sum() > (~unlabelled).sum())

    if len(columns) == schema.n_columns:
        features = [columns[position - 1] for position in positions]
        label = columns[schema.label_position - 1]
        # With the right count, the label may still have moved, or an ID taken its place.
        return (features, label) if label.is_empty or holds_classes(label) else None
    if len(columns) != schema.n_columns - 1:
        return None
    # One column is absent. That may be the label, or an ID that training left out.
    features = without(schema.label_position)
    for absent in set(range(1, schema.n_columns + 1)) - {*positions, schema.label_position}:
        label = columns[schema.label_position - 1 - (schema.label_position > absent)]
        if without(absent) != features and holds_classes(label):
            raise DataFileError(f"{label} could be the label or a feature. {_ADVICE}")
    return features, None
