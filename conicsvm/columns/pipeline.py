"""A model from `conicsvm fit` as scikit-learn objects that take the table as pandas reads it."""

from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from .cells import as_text, is_text, strays
from .encoding import encode, fitted, read_feature
from .matching import by_position, places_named
from .schema import Schema

_METHODS_OF_SAMPLES = ("boundary_distance", "ideal_margins")


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Picks the training file's columns, reads their numbers, fills gaps and encodes categories.

    Columns are found by name, or by position if either side has no names. Features that are
    already encoded pass through. `fit` learns the categories and medians anew, as `columns_`.
    """

    def __init__(self, columns: Schema) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the categories and medians of a table."""
        return self.remember(fitted(self.columns, _features_of(_as_frame(X), self.columns)))

    def remember(self, columns: Schema) -> Self:
        """Take categories and medians that are already known."""
        self.columns_, self.n_features_in_ = columns, len(columns.features)
        if columns.has_header:
            self.feature_names_in_ = np.array([each.name for each in columns.features], object)
        return self

    def transform(self, X: Any) -> Any:
        """The features of a table."""
        schema, frame = self.columns_, _as_frame(X)
        names = list(schema.feature_names)
        if len(names) > len(schema.features):
            if set(names) <= set(frame.columns):
                return schema.named(frame[names].to_numpy(np.float64))
            numbers_only = not any(is_text(cells) for _, cells in frame.items())
            if not _has_names(frame) and frame.shape[1] == len(names) and numbers_only:
                return schema.named(frame.to_numpy(np.float64))
        return schema.named(encode(schema, _features_of(frame, schema)))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """One name for each feature, such as `site=north`."""
        return np.array(self.columns_.feature_names, dtype=object)


class TablePipeline(Pipeline):  # type: ignore[misc]
    """A `TableEncoder`, any scaler, and a classifier, whose attributes it shows as its own."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "steps" in vars(self):
            value = getattr(self[-1], name)
            if name in _METHODS_OF_SAMPLES:
                return lambda X, *args, **kwargs: value(self[:-1].transform(X), *args, **kwargs)
            if not callable(value):
                return value
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def _as_frame(X: Any) -> pd.DataFrame:
    table = X if isinstance(X, pd.DataFrame) else nw.from_native(X, pass_through=True)
    if isinstance(table, nw.DataFrame):  # pandas would take it for an array, and lose its names
        X = pd.DataFrame({column.name: column.to_numpy() for column in table.iter_columns()})
    if np.ndim(X) != 2:
        raise ValueError(f"X must be a table of rows and columns, not of shape {np.shape(X)}.")
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X, copy=False).infer_objects()


def _has_names(frame: pd.DataFrame) -> bool:
    return any(isinstance(name, str) for name in frame.columns)


def _features_of(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    chosen, columns = frame.iloc[:, _places(frame, schema)].reset_index(drop=True), {}
    needs_reading = schema.missing or any(
        not each.is_numeric or each.unit for each in schema.features
    )
    if not needs_reading and (chosen.dtypes == np.float64).all():
        return chosen
    for feature, (_, raw) in zip(schema.features, chosen.items(), strict=True):
        columns[feature.name] = cells = read_feature(raw, feature, schema, schema.decimal)
        if (words := strays(cells)).any():
            row = words.argmax()
            raise ValueError(
                f"Row {frame.index[row]} of the column {feature.name!r} holds '{raw[row]}', which "
                "is not a finite number. Correct it, or make it NaN to have it filled."
            )
    return pd.DataFrame(columns, copy=False)


def _places(frame: pd.DataFrame, schema: Schema) -> list[int]:
    """Where in the frame each of the model's columns is."""
    wanted = [feature.name for feature in schema.features]
    if schema.has_header and _has_names(frame):
        names = [f"column {p + 1}" if n == f"Unnamed: {p}" else str(n) for p, n in enumerate(frame)]
        found = places_named(names, wanted)
        if lacking := [name for name, at in zip(wanted, found, strict=True) if len(at) != 1]:
            raise ValueError(f"These columns are missing from X, or appear twice: {lacking[:10]}.")
        return [at[0] for at in found]
    width = frame.shape[1]
    matches = by_position(schema, range(width), lambda place: as_text(frame.iloc[:, place]))
    if len(matches) != 1:
        raise ValueError(f"X has {width} columns, but the model takes {len(wanted)}.")
    return list(next(iter(matches)))
