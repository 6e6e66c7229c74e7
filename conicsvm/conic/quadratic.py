"""The square root of a quadratic term."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Floats, Indices, Matrix

# Shares of a block's largest eigenvalue: what rounding in P, and in `eigh`, can explain.
_MOST_NEGATIVE, _LEAST_POSITIVE = -1e-10, 1e-14


def require_semidefinite(P: Matrix) -> None:
    """Raise ValueError unless the symmetric P is positive semidefinite."""
    for blocks, _, _ in _blocks(P):
        _largest(np.linalg.eigvalsh(blocks).astype(float, copy=False))


def square_root(P: Matrix) -> Matrix:
    """A sparse R with RᵀR = P. Raises ValueError unless P is positive semidefinite."""
    parts = []
    for blocks, variables, units in _blocks(P):
        values, vectors = np.linalg.eigh(blocks)
        which, rank = np.nonzero(values > _LEAST_POSITIVE * _largest(values))
        data = vectors[which, :, rank] * np.sqrt(values[which, rank])[:, None] * units[which]
        layout = variables[which].ravel(), np.arange(which.size + 1) * blocks.shape[1]
        parts.append(sparse.csr_array((data.ravel(), *layout), shape=(which.size, P.shape[0])))
    return sparse.vstack(parts, format="csr")


def _largest(eigenvalues: Floats) -> Floats:
    """Each block's largest. Raises ValueError if another is negative beyond rounding."""
    top = np.abs(eigenvalues).max(axis=1, keepdims=True)
    if (eigenvalues < _MOST_NEGATIVE * top).any():
        raise ValueError(
            "P must be positive semidefinite, but scaled to a unit diagonal it has the "
            f"eigenvalue {eigenvalues.min():.3g}."
        )
    return np.asarray(top)


def _blocks(P: Matrix) -> Iterator[tuple[Floats, Indices, Floats]]:
    """P's independent blocks, with their variables and units, in one batch for each size.

    An SVM has one block per feature, so its root stays as sparse as P.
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
    for size in np.unique(block_size):
        variables = np.flatnonzero(block_size == size)
        variables = variables[np.argsort(block[variables], kind="stable")]
        place = np.zeros(P.shape[0], dtype=int)
        place[variables] = np.arange(variables.size)
        here = block_size[entries.row] == size
        stack = np.zeros((variables.size, size))
        stack[place[entries.row[here]], place[entries.col[here]] % size] = scaled[here]
        by_block = variables.reshape(-1, size)
        yield stack.reshape(-1, size, size), by_block, units[by_block]
