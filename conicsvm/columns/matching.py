"""Which columns of another table stand for the training file's, in the shell and in Python."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

import pandas as pd

from .cells import folded, tidy
from .schema import Schema


def places_named(names: Sequence[str], wanted: Sequence[str]) -> list[list[int]]:
    """Where each wanted name is. Case, spaces and underscores count only to tell names apart."""

    def words(name: str) -> str:
        return folded(name.replace("_", " "))

    exact, similar = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    taken = set(wanted)
    for place, name in enumerate(map(tidy, names)):
        (exact[name] if name in taken else similar[words(name)]).append(place)
    return [exact[name] or similar[words(name)] for name in wanted]


def by_position[Column](
    schema: Schema,
    columns: Sequence[Column],
    labels_in: Callable[[Column], pd.Series],
    barred: Collection[Column] = (),
) -> dict[tuple[Column, ...], Column | None]:
    """Each way to read unnamed columns: its features, and its label if that is among them.

    `labels_in` reads a column as labels. No feature is one of the `barred` columns.
    """
    matches: dict[tuple[Column, ...], Column | None] = {}
    for positions in _layouts(schema, len(columns)):
        at = dict(zip(positions, columns, strict=True))
        features = tuple(at[feature.position] for feature in schema.features)
        # With the right count, the label may still have moved, or an ID taken its place.
        if (label := at.get(schema.label_position)) is not None:
            is_known = labels_in(label).dropna().isin(schema.classes)
            if len(is_known) and is_known.mean() <= 0.5:
                continue
        if set(barred).isdisjoint(features):
            matches[features] = label
    return matches


def _layouts(schema: Schema, width: int) -> list[tuple[int, ...]]:
    """The positions in the training file that so many columns could have.

    They are the features, with or without the constant columns, or all the columns; and the label
    may be there or not.
    """
    used = {feature.position for feature in schema.features}
    choices = [used, used | set(schema.constant)]
    if schema.n_columns <= width + 1:
        choices.append(set(range(1, schema.n_columns + 1)) - {schema.label_position})
    choices += [choice | {schema.label_position} for choice in choices]
    return list(dict.fromkeys(tuple(sorted(each)) for each in choices if len(each) == width))
