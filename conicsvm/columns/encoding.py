"""A table's numbers, categories and text as the matrix X. Each feature is one of its columns."""

import math
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .cells import (
    PERCENT,
    TRUTH_VALUES,
    as_numbers,
    as_percentages,
    as_text,
    bare_numbers,
    has_gaps,
    is_text,
    missing_marks,
    outline,
    quantity,
)
from .schema import GAP, Feature, Schema
from .words import tf_idf, with_vocabulary

# The median of this many evenly spaced cells is as good a fill, and spares sorting a long column.
_MEDIAN_CELLS = 20_000
# pandas reads the last three as NaN, and `conicsvm predict` the last two.
_LIKE_A_GAP = (GAP, "None", "NA", "?")
# Percentages and fractions differ 100-fold, so beyond this factor the other reading is the nearer.
_OTHER_SCALE = 10


def read_feature(
    cells: pd.Series, feature: Feature, schema: Schema, decimal: str, shown_as_percent: bool = False
) -> pd.Series:
    """Raw cells as text or as numbers, whichever the feature holds.

    Cells that a workbook has `shown_as_percent` are fractions of 1.
    """
    marks = missing_marks(schema.missing)
    if feature.words is not None:
        return as_text(cells, marks)
    if feature.categories is not None:
        return as_text(cells, marks - (set(feature.categories) - {GAP}))
    if feature.unit == PERCENT and shown_as_percent:
        return as_percentages(cells, decimal, marks)
    if feature.unit == PERCENT or shown_as_percent:
        _require_training_scale(bare_numbers(cells, decimal, marks).dropna(), feature)
    if feature.fractions:
        return as_percentages(cells, decimal, marks)
    if is_text(cells) and not feature.unit:
        digits = as_text(cells, marks, lambda word: str(TRUTH_VALUES.get(outline(word), word)))
        cells = digits if set(digits.cat.categories) <= {"0", "1"} else cells
    return as_numbers(cells, feature.unit, decimal, marks)


def _require_training_scale(bare: pd.Series, feature: Feature) -> None:
    """Refuse percentages that look like fractions where training had 0 to 100, or the reverse."""
    given, usual = bare.abs().median(), abs(feature.fill or 0.0)
    if feature.fractions:
        usual /= 100
        is_other_scale = given > max(1, _OTHER_SCALE * usual) and usual > 0
    else:
        is_other_scale = given < min(1, usual / _OTHER_SCALE) and usual > 1 and (bare % 1).any()
    if is_other_scale:
        remedy = "Write them with a % sign, or rescale them" if feature.unit else "Rescale them"
        raise ValueError(
            f"The column {feature.name!r} has numbers near {given:.3g}, where training had "
            f"{usual:.3g}. One looks like percentages and the other like fractions. {remedy}."
        )


def fitted(schema: Schema, table: pd.DataFrame) -> Schema:
    """The schema with the categories, words and medians of these rows."""
    if schema.indices:
        return schema

    def learn(feature: Feature, cells: pd.Series) -> Feature:
        if feature.words is not None:
            return with_vocabulary(feature, cells)
        had_gaps = has_gaps(cells)
        if feature.categories is not None:
            categories = (*sorted(cells.dropna().unique()), *[GAP] * had_gaps)
            return replace(feature, categories=categories, had_gaps=had_gaps)
        values = np.asarray((cells.dropna() if had_gaps else cells).values)
        fill = np.median(values[:: math.ceil(values.size / _MEDIAN_CELLS)]) if values.size else 0
        return replace(feature, fill=float(fill), had_gaps=had_gaps)

    columns = (cells for _, cells in table.items())
    return replace(schema, features=tuple(map(learn, schema.features, columns, strict=True)))


def category_codes(text: pd.Series, categories: tuple[str, ...]) -> NDArray[np.intp]:
    """Each cell's place among the categories, or -1.

    A cell that is spelled like none of them may still be one that pandas or a spreadsheet has
    rewritten, as 1 for 01, True or 1 for TRUE and 0.1 for 10%, or a slip of the keyboard.
    """

    def meaning(word: str) -> float | str:
        value, unit = quantity(word, ".")
        if unit == PERCENT:
            return float(f"{value / 100:.15g}")
        if unit or math.isnan(value):
            return TRUTH_VALUES.get(outline(word), outline(word))
        return value

    exact = {category: code for code, category in enumerate(categories)}
    similar = {meaning(category): code for category, code in exact.items()}
    codes = [exact[w] if w in exact else similar.get(meaning(w), -1) for w in text.cat.categories]
    gap = next((exact[word] for word in _LIKE_A_GAP if word in exact), -1)
    return np.asarray(np.take([*codes, gap], text.cat.codes.to_numpy()))


def encode(schema: Schema, table: pd.DataFrame) -> Any:
    """X, with the gaps filled. An unseen category is 0 in all the features of its column."""
    if schema.indices:
        return sparse.csr_array(table)
    if any(feature.words for feature in schema.features):
        return _with_words(schema, table)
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


def _with_words(schema: Schema, table: pd.DataFrame) -> Any:
    features, blocks = schema.features, []
    for is_text_run, run in groupby(range(len(features)), lambda p: bool(features[p].words)):
        if is_text_run:
            blocks += [tf_idf(features[place], table.iloc[:, place]) for place in run]
        else:
            places = list(run)
            part = replace(schema, features=tuple(features[place] for place in places))
            blocks.append(encode(part, table.iloc[:, places]))
    return sparse.hstack(blocks, format="csr")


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
