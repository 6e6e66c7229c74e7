"""What a model takes in each column, and a table put into that form."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ..columns.cells import tidy
from ..columns.encoding import category_codes, encode
from ..columns.schema import Feature, IndexRange, Schema

_MOST_LISTED = 10**6  # more unnamed features than this are sparse, so a range describes them


class _Need(NamedTuple):
    """A column's categories, or None for numbers; and whether a gap is allowed, and as what."""

    categories: list[Any] | None = None
    takes_gaps: bool = False
    gap: Any = np.nan

    @property
    def words(self) -> tuple[str, ...] | None:
        """The categories as a file has them."""
        return None if self.categories is None else tuple(tidy(str(c)) for c in self.categories)

    def met_by(self, cells: pd.Series) -> pd.Series:
        """A column of numbers or text, in the values that the model was fitted on."""
        if self.categories is None:
            return cells.astype(np.float64).fillna(np.nan if self.gap is None else self.gap)
        are_words = any(isinstance(category, str) for category in self.categories)
        unseen = (
            cells.astype(object) if are_words else pd.to_numeric(cells.astype(object), "coerce")
        )
        codes = category_codes(cells, self.words or ())
        known = np.array([*self.categories, None], dtype=object)[codes]
        values = np.where(
            codes >= 0, known, np.where(cells.isna(), self.gap, unseen.astype(object))
        )
        column = pd.Series(values, cells.index, dtype=object)
        return column if are_words else column.infer_objects()


def encodes(model: Any) -> bool:
    """Whether the model has steps of its own that pick, fill or encode columns."""
    if isinstance(model, Pipeline):
        return any(encodes(step) for _, step in model.steps)
    return isinstance(model, ColumnTransformer | SimpleImputer | OneHotEncoder)


def _needs(step: Any, outputs: dict[int, _Need]) -> dict[int, _Need]:
    """What a step takes in each column that it uses, given what is taken from it."""
    if step is None or step == "passthrough":
        return outputs
    if isinstance(step, Pipeline):
        for _, each in reversed(step.steps):
            outputs = _needs(each, outputs)
        return outputs
    if isinstance(step, OneHotEncoder):
        # None and NaN are different categories, and either comes last.
        return {
            place: _Need(each[pd.notna(each)].tolist(), True, None if each[-1] is None else np.nan)
            for place, each in enumerate(step.categories_)
        }
    if isinstance(step, SimpleImputer):
        # It leaves out a column that had no values, but still has to be given it.
        kept = pd.notna(step.statistics_) | step.keep_empty_features
        after = {place: outputs.get(out) for out, place in enumerate(np.flatnonzero(kept).tolist())}
        later = (after.get(place) or _Need() for place in range(len(kept)))
        # A gap that was None in training went past the imputer, and became a category.
        return {
            place: _Need(need.categories, True, None if need.gap is None else step.missing_values)
            for place, need in enumerate(later)
        }
    if isinstance(step, ColumnTransformer):
        names = pd.Index(getattr(step, "feature_names_in_", range(step.n_features_in_)))
        needs: dict[int, _Need] = {}
        for name, part, columns in step.transformers_:
            span = step.output_indices_[name]
            if span.stop > span.start:
                own = {p - span.start: outputs[p] for p in outputs if span.start <= p < span.stop}
                places = names.get_indexer(columns) if isinstance(columns[0], str) else columns
                inputs = own if hasattr(part, "func") else _needs(part, own)
                needs |= {int(places[place]): need for place, need in inputs.items()}
        return dict(sorted(needs.items()))
    passes_gaps = isinstance(step, StandardScaler)
    return outputs if passes_gaps else dict.fromkeys(range(step.n_features_in_), _Need())


def schema_of(model: Any) -> Schema:
    """For a model that was fitted in Python: its columns in order, and then the label."""
    count, names = model.n_features_in_, getattr(model, "feature_names_in_", None)
    classes = tuple(model.classes_.astype(str).tolist())
    if names is None and count > _MOST_LISTED:
        return Schema("", count + 1, classes, indices=IndexRange(1, count))
    needs = _needs(model, {}) if encodes(model) else dict.fromkeys(range(count), _Need())
    features = tuple(
        Feature(
            f"column {place + 1}" if names is None else names[place],
            place + 1,
            need.words,
            fill=np.nan if need.takes_gaps else None,
        )
        for place, need in needs.items()
    )
    return Schema("", count + 1, classes, names is not None, count + 1, features)


def model_input(model: Any, schema: Schema, table: Any) -> Any:
    """The model's X for a table of the schema's columns, which hold numbers and text."""
    if not encodes(model):
        return schema.named(encode(schema, table))
    columns = dict.fromkeys(range(model.n_features_in_), pd.Series(np.nan, table.index))
    for (place, need), (_, cells) in zip(_needs(model, {}).items(), table.items(), strict=True):
        columns[place] = need.met_by(cells)
    frame = pd.DataFrame(columns)
    return frame.set_axis(model.feature_names_in_, axis=1) if schema.has_header else frame


def trial_input(model: Any, schema: Schema, n_features: int) -> Any:
    """One row that a sound model can predict on."""
    if not encodes(model):
        return schema.named(np.zeros((1, n_features)))
    cells = [
        pd.Categorical(each.categories[:1] or [None]) if each.categories is not None else [0.0]
        for each in schema.features
    ]
    return model_input(model, schema, pd.DataFrame(dict(enumerate(cells))))
