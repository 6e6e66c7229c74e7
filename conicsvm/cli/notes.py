"""Telling the user what was done to a file, in a few lines that name its rows and columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ..columns.cells import has_gaps
from ..columns.schema import Feature, Schema
from ..tables import Dataset, PredictionRows
from ..tables.errors import listing, quoted
from .console import counted
from .leaks import leaking_columns

_NAMED = 12  # rows or columns in a sentence
_PASSED_OVER = "Passed over as titles, units or totals: row"


def training_notes(data: Dataset) -> Iterator[str]:
    """What was left out, encoded and filled, and which columns are too good to trust."""
    features, counts, unlabelled = data.schema.features, data.class_counts, data.left_out.isna()
    yield from _listed(_PASSED_OVER, data.passed_over)
    for rows, fault in [(unlabelled, "no label"), (~unlabelled, "a gap or a bad cell")]:
        yield from _listed(f"Left out {counted(rows.sum(), 'row')} with {fault}:", rows.index[rows])
    yield from _listed("No row is left of the classes", map(quoted, counts.index[counts == 0]))
    yield from _listed("Classes with only one row:", map(quoted, counts.index[counts == 1]))
    reasons = defaultdict(list)
    for name, reason in data.set_aside.items():
        reasons[reason].append(quoted(name))
    if groups := [f"{listing(names, _NAMED)} ({reason})" for reason, names in reasons.items()]:
        yield f"Set aside, unless you add --keep COL: {'; '.join(groups)}."
    vocabularies = (f"{quoted(f.name)} ({len(f.words):,})" for f in features if f.words)
    yield from _listed("Encoded as words, by TF-IDF:", vocabularies)
    units = (f"{quoted(each.name)} (in {each.unit})" for each in features if each.unit)
    yield from _listed("Read as numbers:", units)
    sizes = (f"{quoted(f.name)} ({len(f.categories)})" for f in features if f.categories)
    yield from _listed("Encoded as categories:", sizes)
    gaps = _gaps(data.schema, data.inputs)
    for fill, are_numbers in [("the median", True), ("a category of their own", False)]:
        chosen = (text for each, text in gaps.items() if (each.categories is None) == are_numbers)
        yield from _listed(f"Filled gaps with {fill}:", chosen)
    yield from data.notes
    if leaks := [quoted(name) for name in leaking_columns(data)]:
        yield (
            f"The label follows from one column alone: {listing(leaks, _NAMED)}. If that is the "
            "label in another form, or is known only afterwards, leave it out with --drop COL."
        )


def prediction_notes(rows: PredictionRows, schema: Schema) -> Iterator[str]:
    """What was left out and filled."""
    denied, total = rows.chosen.index[~rows.chosen], counted(len(rows.chosen), "row")
    yield from _listed(_PASSED_OVER, rows.passed_over)
    yield from _listed(f"No prediction for {len(denied):,} of {total}:", denied)
    yield from _listed("Filled gaps in", _gaps(schema, rows.inputs).values())
    yield from rows.notes


def _gaps(schema: Schema, inputs: Any) -> dict[Feature, str]:
    """The name and number of gaps of each column that has any."""
    columns = zip(schema.features, inputs.items() if schema.features else (), strict=True)
    counts = {
        feature: cells.isna().sum()
        for feature, (_, cells) in columns
        if has_gaps(cells) and not feature.words
    }
    return {feature: f"{quoted(feature.name)} ({count:,})" for feature, count in counts.items()}


def _listed(start: str, items: Iterable[object]) -> Iterator[str]:
    """A sentence that ends with the items, unless there are none."""
    if found := list(items):
        yield f"{start} {listing(found, _NAMED)}."
