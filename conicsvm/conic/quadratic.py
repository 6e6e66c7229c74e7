"""The square root of a quadratic term."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Matrix

# Shares of a block's largest eigenvalue: what rounding in P, and in `eigh`, can explain.
_MOST_NEGATIVE, _LEAST_POSITIVE = -1e-10, 1e-14


def square_root(P: Matrix) -> Matrix:
    """A sparse R with RᵀR = P. Raises ValueError unless P is positive semidefinite.

    P falls into independent blocks (one per feature, for an SVM), so R stays as sparse as P, and
    blocks of one size are decomposed in one batch.
    """
    # Eigenvalues are taken with a unit diagonal, where a large variable cannot hide a small one.
    diagonal, entries = P.diagonal(), P.tocoo()
    if (wrong := entries.row[(diagonal[entries.row] <= 0) & (entries.data != 0)]).size:
        raise ValueError(
            f"P must be positive semidefinite, but row {wrong[0]} is not zero and has "
            f"{diagonal[wrong[0]]:.3g} on the diagonal."
        )
    units = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    scaled = entries.data / units[entries.row] / units[entries.col]
    _, block = connected_components(P, directed=False)
    block_size = np.bincount(block)[block]
    parts = []
    for size in np.unique(block_size):
        variables = np.flatnonzero(block_size == size)
        variables = variables[np.argsort(block[variables], kind="stable")]
        place = np.zeros(P.shape[0], dtype=int)
        place[variables] = np.arange(variables.size)
        here = block_size[entries.row] == size
        stack = np.zeros((variables.size, size))
        stack[place[entries.row[here]], place[entries.col[here]] % size] = scaled[here]
        values, vectors = np.linalg.eigh(stack.reshape(-1, size, size))
        top = np.abs(values).max(axis=1, keepdims=True)
        if (values < _MOST_NEGATIVE * top).any():
            raise ValueError(
                "P must be positive semidefinite, but scaled to a unit diagonal it has the "
                f"eigenvalue {values.min():.3g}."
            )
        which, rank = np.nonzero(values > _LEAST_POSITIVE * top)
        data = vectors[which, :, rank] * np.sqrt(values[which, rank])[:, None]
        columns = variables.reshape(-1, size)[which]
        data *= units[columns]
        layout = columns.ravel(), np.arange(which.size + 1) * size
        parts.append(sparse.csr_array((data.ravel(), *layout), shape=(which.size, P.shape[0])))
    return sparse.vstack(parts, format="csr")
