"""Telling the user what was done to a file, in a few lines that name its rows and columns."""

from collections import defaultdict

import pandas as pd

from ..columns.schema import Schema
from .console import counted
from .tables import Dataset, PredictionRows
from .tables.errors import listing, quoted

_NAMED_COLUMNS = 12


def training_notes(data: Dataset) -> list[str]:
    """What was left out, encoded and filled."""
    features, unlabelled = data.schema.features, data.left_out.isna()
    reasons = defaultdict(list)
    for name, reason in data.set_aside.items():
        reasons[reason].append(quoted(name))
    aside = "; ".join(f"{listing(names, _NAMED_COLUMNS)} ({why})" for why, names in reasons.items())
    classes = data.class_counts
    lists = {
        "Passed over as titles, units or totals: row": list(data.passed_over),
        f"Left out {counted(unlabelled.sum(), 'row')} with no label:": unlabelled.index[unlabelled],
        f"Left out {counted((~unlabelled).sum(), 'incomplete row')}:": unlabelled.index[
            ~unlabelled
        ],
        "No row is left of the classes": classes.index[classes == 0],
        "Classes with only one row:": [quoted(name) for name in classes.index[classes == 1]],
        "Set aside, unless you add --keep COL:": [aside] if aside else [],
        "Read as numbers:": [
            f"{quoted(each.name)} (in {each.unit})" for each in features if each.unit
        ],
        "Encoded as categories:": [
            f"{quoted(each.name)} ({len(each.categories)})" for each in features if each.categories
        ],
    }
    return _sentences(lists | _filled(data.schema, data.inputs)) + data.notes


def prediction_notes(rows: PredictionRows, schema: Schema) -> list[str]:
    """What was left out and filled."""
    denied = rows.chosen.index[~rows.chosen]
    lists = {
        "Passed over as titles, units or totals: row": list(rows.passed_over),
        f"No prediction for {len(denied):,} of {counted(len(rows.chosen), 'row')}:": denied,
        "Filled gaps in": [
            name for names in _filled(schema, rows.inputs).values() for name in names
        ],
    }
    return _sentences(lists) + rows.notes


def _filled(schema: Schema, inputs: pd.DataFrame) -> dict[str, list[str]]:
    filled = defaultdict(list)
    for feature, (_, cells) in zip(
        schema.features, inputs.items() if schema.features else (), strict=True
    ):
        if cells.hasnans:
            fill = "the median" if feature.categories is None else "a category of their own"
            filled[f"Filled gaps with {fill}:"].append(
                f"{quoted(feature.name)} ({cells.isna().sum():,})"
            )
    return filled


def _sentences(lists: dict[str, list[str]]) -> list[str]:
    return [
        f"{start} {listing(list(items), _NAMED_COLUMNS)}."
        for start, items in lists.items()
        if len(items)
    ]
