"""A table's numbers and categories as the matrix X. Tables here have one column for a feature."""

import math
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .cells import as_numbers, as_text, has_gaps, missing_marks, outline, quantity
from .schema import GAP, Feature, Schema

# The median of this many evenly spaced cells is as good a fill, and spares sorting a long column.
_MEDIAN_CELLS = 20_000
# pandas reads the last three as NaN, and `conicsvm predict` the last two.
_LIKE_A_GAP = (GAP, "None", "NA", "?")


def read_feature(cells: pd.Series, feature: Feature, schema: Schema, decimal: str) -> pd.Series:
    """Raw cells as text or as numbers, whichever the feature holds."""
    marks = missing_marks(schema.missing)
    if feature.categories is None:
        return as_numbers(cells, feature.unit, decimal, marks)
    return as_text(cells, marks - (set(feature.categories) - {GAP}))


def fitted(schema: Schema, table: pd.DataFrame) -> Schema:
    """The schema with the categories and medians of these rows."""
    if schema.indices:
        return schema

    def learn(feature: Feature, cells: pd.Series) -> Feature:
        had_gaps = has_gaps(cells)
        if feature.categories is not None:
            categories = (*sorted(cells.dropna().unique()), *[GAP] * had_gaps)
            return replace(feature, categories=categories, had_gaps=had_gaps)
        values = np.asarray((cells.dropna() if had_gaps else cells).values)
        fill = np.median(values[:: math.ceil(values.size / _MEDIAN_CELLS)]) if values.size else 0
        return replace(feature, fill=float(fill), had_gaps=had_gaps)

    columns = (cells for _, cells in table.items())
    return replace(schema, features=tuple(map(learn, schema.features, columns)))


def category_codes(text: pd.Series, categories: tuple[str, ...]) -> NDArray[np.intp]:
    """Each cell's place among the categories, or -1.

    A cell that is spelled like none of them may still be one that pandas or a spreadsheet has
    rewritten, as 1 for 01 and True for TRUE, or a slip of the keyboard.
    """

    def meaning(word: str) -> float | str:
        value, unit = quantity(word, ".")
        return outline(word) if unit or math.isnan(value) else value

    exact = {category: code for code, category in enumerate(categories)}
    similar = {meaning(category): code for category, code in exact.items()}
    codes = [exact[w] if w in exact else similar.get(meaning(w), -1) for w in text.cat.categories]
    gap = next((exact[word] for word in _LIKE_A_GAP if word in exact), -1)
    return np.asarray(np.take([*codes, gap], text.cat.codes.to_numpy()))


def encode(schema: Schema, table: pd.DataFrame) -> Any:
    """X, with the gaps filled. An unseen category is 0 in all the features of its column."""
    if schema.indices:
        return sparse.csr_array(table)
    if not schema.sparse and all(feature.categories is None for feature in schema.features):
        # The transformer would copy a table of plain numbers three times.
        X, fills = table.to_numpy(np.float64), [each.fill or 0.0 for each in schema.features]
        return np.where(np.isnan(X), fills, X) if np.isnan(X.min(initial=0)) else X
    numbers = pd.SparseDtype(np.float64, 0.0) if schema.sparse else np.float64
    columns = [
        category_codes(cells, each.categories) if each.categories else cells.astype(numbers).array
        for each, (_, cells) in zip(schema.features, table.items(), strict=True)
    ]
    X = _transformer(schema).transform(pd.DataFrame(dict(enumerate(columns)), copy=False))
    return sparse.csr_array(X) if schema.sparse else X


def _transformer(schema: Schema) -> Any:
    """A fitted ColumnTransformer, with a step for each run of like columns to keep their order."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    features, steps = schema.features, []
    for numeric, run in groupby(range(len(features)), lambda p: features[p].categories is None):
        places = list(run)
        codes = [np.arange(len(features[place].categories or ())) for place in places]
        one_hot = OneHotEncoder(categories=codes, handle_unknown="ignore")
        steps.append((f"from {places[0]}", SimpleImputer() if numeric else one_hot, places))
    # An imputer that is fitted on a single row fills with that row's values.
    row = np.array([[feature.fill or 0.0 for feature in features]])
    transformer = ColumnTransformer(steps).set_output(transform="default").fit(row)
    transformer.sparse_output_ = schema.sparse
    return transformer
