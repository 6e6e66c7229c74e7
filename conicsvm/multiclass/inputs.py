"""Validation of the arrays that users pass in."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ..conic.arrays import Floats, Indices, Matrix


def as_matrix(X: Any) -> Matrix:
    """X as a finite 2-D array or CSR array. A numeric array is not copied."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    else:
        X = np.asarray(X)
    if X.dtype.kind == "c":
        raise ValueError("X must be real, but it holds complex numbers.")
    if X.dtype.kind not in "biuf":
        try:
            X = X.astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"X must hold numbers only: {error}.") from error
    if X.ndim != 2 or not X.shape[1]:
        raise ValueError(f"X must have one row per sample and some columns, not shape {X.shape}.")
    values = X.data if sparse.issparse(X) else X
    with np.errstate(all="ignore"):
        finite = X.dtype.kind != "f" or np.isfinite(np.einsum(values, range(values.ndim), []))
    if not finite:
        bad = sparse.coo_array(X)
        if (places := np.flatnonzero(~np.isfinite(bad.data))).size:
            row, column, value = bad.row[places[0]], bad.col[places[0]], bad.data[places[0]]
            kind = "NaN" if np.isnan(value) else "infinity"
            raise ValueError(f"X holds {kind} at row {row}, column {column} (counting from 0).")
    return X


def encode_labels(y: ArrayLike, samples: int) -> tuple[NDArray[Any], Indices]:
    """The sorted distinct labels, and each sample's place among them."""
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.ndim == 2 and labels.shape[1] == 1 else labels
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label per sample, but its shape is {labels.shape}.")
    if labels.size != samples:
        raise ValueError(f"X has {samples} rows, but y has {labels.size} labels.")
    try:
        classes = np.unique(labels)
        missing = (classes != classes).any()
    except TypeError as error:
        raise ValueError(f"The labels must be sortable, with none missing: {error}.") from error
    if missing:
        raise ValueError(f"y holds NaN at row {np.argmax(labels != labels)} (counting from 0).")
    return classes, np.searchsorted(classes, labels)


def as_weights(sample_weight: ArrayLike, samples: int) -> Floats:
    """One finite, non-negative weight per sample."""
    weights = np.array(sample_weight, dtype=float)
    if weights.shape not in ((), (samples,)):
        raise ValueError(f"X has {samples} rows, but sample_weight has shape {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and at least 0.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every sample.")
    return np.broadcast_to(weights, samples)
