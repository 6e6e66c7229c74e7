"""The algebra of one semidefinite block, whose vectors are packed symmetric matrices.

With the Cholesky factors S = LLᵀ and Y = RRᵀ, and the singular values RᵀL = UΛVᵀ, the
Nesterov-Todd scaling is

    G = LVΛ^(−½),    G⁻¹SG⁻ᵀ = GᵀYG = Λ,    H(X) = WXW  for  W = GGᵀ.
"""

from collections.abc import Callable

import numpy as np

from conicsvm.conic.arrays import Floats, Matrix
from conicsvm.conic.cones import triangle


class SemidefiniteCone:
    """A block of this `side`, which lies in these `rows` of a vector."""

    def __init__(self, side: int, rows: slice) -> None:
        self.side, self.rows = side, rows
        self._row, self._column, self._factor = triangle(side)
        self._place = np.empty((side, side), dtype=int)
        self._place[self._row, self._column] = np.arange(self._row.size)
        self._place[self._column, self._row] = np.arange(self._row.size)

    def matrix(self, vector: Floats) -> Floats:
        """The block of a vector over all the rows, as a matrix."""
        return np.asarray((vector[self.rows] / self._factor)[self._place])

    def packed(self, matrix: Floats) -> Floats:
        """A symmetric matrix as the block's rows hold it."""
        return np.asarray(matrix[self._row, self._column] * self._factor)

    def apply(self, function: Callable[[Floats], Floats], vector: Floats) -> Floats:
        """A function of the block's eigenvalues, packed."""
        values, vectors = np.linalg.eigh(self.matrix(vector))
        return self.packed((vectors * function(values)) @ vectors.T)

    def congruence(self, M: Floats) -> Floats:
        """The map X → MXM on packed matrices, for a symmetric M."""
        first, second, halves = M[self._row], M[self._column], self._factor / 2
        # Its row (i, j) is the symmetric part of the outer product of M's rows i and j, packed.
        products = np.stack([first, second], 2) @ np.stack([second, first], 1)
        places = self._row * self.side + self._column
        packed = products.reshape(halves.size, -1).take(places, axis=1)
        packed *= halves
        packed *= self._factor[:, None]
        return np.asarray(packed)


class SemidefiniteScaling:
    """The scaling of a block at (s, y). Raises LinAlgError unless both are definite."""

    def __init__(self, cone: SemidefiniteCone, s: Floats, y: Floats) -> None:
        self.cone = cone
        L, R = np.linalg.cholesky(np.stack([cone.matrix(s), cone.matrix(y)]))
        U, self._values, Vt = np.linalg.svd(R.T @ L)
        roots = np.sqrt(self._values)
        self._G, self._G_inverse = L @ Vt.T / roots, (R @ U / roots).T
        self._W_inverse = self._G_inverse.T @ self._G_inverse
        self._root_products = np.outer(roots, roots)

    def inverse(self, v: Floats) -> Floats:
        """The block of H⁻¹v."""
        return self.cone.packed(self._W_inverse @ self.cone.matrix(v) @ self._W_inverse)

    def gram(self, transposed: Matrix) -> Floats:
        """AᵀH⁻¹A, given the transpose of the block's rows of A."""
        return np.asarray(transposed @ (transposed @ self.cone.congruence(self._W_inverse)).T)

    def _scaled(self, ds: Floats, dy: Floats) -> Floats:
        dS, dY = self.cone.matrix(ds), self.cone.matrix(dy)
        return np.stack([self._G_inverse @ dS @ self._G_inverse.T, self._G.T @ dY @ self._G])

    def correction(self, ds: Floats, dy: Floats, target: float) -> Floats:
        """G(Λ \\ (dS ∘ dY − target · I))Gᵀ for the scaled steps: Mehrotra's second-order term."""
        dS, dY = self._scaled(ds, dy)
        product = dS @ dY - target * np.eye(self.cone.side)
        quotient = (product + product.T) / np.add.outer(self._values, self._values)
        return self.cone.packed(self._G @ quotient @ self._G.T)

    def inverse_step_limits(self, ds: Floats, dy: Floats) -> Floats:
        """1 / the largest step along ds, and along dy, that keeps the block definite."""
        return np.asarray(-np.linalg.eigvalsh(self._scaled(ds, dy) / self._root_products)[:, 0])
