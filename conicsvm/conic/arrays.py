"""Array types, and the few operations that must treat dense and sparse matrices alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Floats = NDArray[np.float64]
type Indices = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type Matrix = Any  # a 2-D NumPy array or a SciPy sparse array; SciPy ships no types

# Below this many entries a dense product beats the call overhead of a sparse one.
_SMALL = 30_000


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


def dense(matrix: Matrix) -> Floats:
    """The matrix as a NumPy array."""
    array: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return array


def compact(matrix: Matrix) -> Matrix:
    """A sparse matrix in whichever form multiplies faster."""
    entries = matrix.shape[0] * matrix.shape[1]
    return matrix.toarray() if entries <= max(_SMALL, 3 * matrix.nnz) else matrix


def scale_rows(matrix: Matrix, factors: Floats) -> Matrix:
    """diag(factors) @ matrix."""
    if isinstance(matrix, np.ndarray):
        return np.multiply(matrix, factors[:, None], dtype=factors.dtype)
    rows = matrix.tocsr()
    data = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)


def packed_nonzeros(array: Floats) -> tuple[Indices, Floats]:
    """The places and values of the non-zeros in each row of a matrix, padded with zeros."""
    found = np.flatnonzero(array != 0)
    row, column = np.divmod(found, max(array.shape[1], 1))
    rank = np.arange(found.size) - np.searchsorted(row, row)
    shape = len(array), rank.max(initial=-1) + 1
    places, values = np.zeros(shape, dtype=int), np.zeros(shape)
    places[row, rank], values[row, rank] = column, array.take(found)
    return places, values


def largest(values: Floats) -> float:
    """The largest magnitude, or 0 for an empty array."""
    if values.size <= _SMALL:  # one reduction is quicker than two, unless its copy is large
        return float(np.maximum.reduce(np.abs(values), axis=None, initial=0.0))
    return float(max(values.max(), -values.min()))


def ratios(residual: Floats, terms: Floats) -> Floats:
    """Each residual against its own terms. Where there are none, there is no residual either."""
    return np.abs(residual) / np.maximum(terms, np.finfo(float).tiny)


def column_maxima(matrix: Matrix) -> Floats:
    """The largest magnitude in each column."""
    maxima = np.zeros(matrix.shape[1])
    if isinstance(matrix, np.ndarray):
        return np.abs(matrix).max(axis=0, initial=0.0, out=maxima)
    rows = matrix.tocsr()
    np.maximum.at(maxima, rows.indices, np.abs(rows.data))
    return maxima
