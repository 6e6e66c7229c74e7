"""A block S = b − Au ⪰ 0 with its multiplier Y, in the direction of Helmberg, Kojima and Monteiro.

Linearising YS = μI and symmetrising gives dY = μS⁻¹ − Y − sym(Y dS S⁻¹).
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from conicsvm.conic.arrays import Floats, compact
from conicsvm.conic.cones import triangle


class Block:
    """One semidefinite block and its iterate, which starts at S = I and Y = μI."""

    def __init__(self, A: Floats, b: Floats, side: int, mu: float) -> None:
        self._A, self._b, self.side = compact(sparse.csr_array(A)), b, side
        self._transposed = self._A.T
        self._rows, self._columns, self._factors = triangle(side)
        self.S, self.Y = np.eye(side), mu * np.eye(side)

    @property
    def gap(self) -> float:
        """The trace of SY."""
        return float(np.vdot(self.S, self.Y))

    def packed(self, matrix: Floats) -> Floats:
        """A symmetric matrix as the program's rows hold it."""
        return np.asarray(matrix[self._rows, self._columns] * self._factors)

    def residual(self, u: Floats) -> Floats:
        """b − Au − S."""
        return self._unpacked(self._b - self._A @ u) - self.S

    def transposed_times(self, matrix: Floats) -> Floats:
        """Aᵀ times a symmetric matrix."""
        return np.asarray(self._transposed @ self.packed(matrix))

    def gram(self, u: Floats) -> Floats:
        """The block's part of the normal matrix. The methods below then work at this iterate."""
        self._residual = self.residual(u)
        self._whiteners = [_whitener(self.S), _whitener(self.Y)]
        self._inverse = self._whiteners[0].T @ self._whiteners[0]
        rows, columns, halves = self._rows, self._columns, self._factors / 2
        left, right = self.Y[rows] * halves[:, None], self.Y[columns] * halves[:, None]
        first, second = self._inverse[rows], self._inverse[columns]
        # Row (i, j) of the operator is the symmetric part of Yᵢ S⁻¹ⱼᵀ + Yⱼ S⁻¹ᵢᵀ, packed.
        products = np.stack([left, right, second, first], 2) @ np.stack(
            [second, first, left, right], 1
        )
        operator = products.reshape(len(rows), -1).take(rows * self.side + columns, axis=1)
        operator *= halves
        return np.asarray(self._transposed @ (self._transposed @ operator).T)

    def aim(self, mu: float, second_order: Floats | float) -> Floats:
        """Aim at YS = μI, less an estimate of dY·dS. Returns what Y + dY is at du = 0."""
        product = self.Y @ self._residual + second_order
        self._aimed = mu * self._inverse - _symmetric(product @ self._inverse)
        return self._aimed

    def complete(self, du: Floats) -> tuple[Floats, Floats]:
        """dS and dY for the step du."""
        change = self._unpacked(self._A @ du)
        dY = self._aimed - self.Y + _symmetric(self.Y @ change @ self._inverse)
        return self._residual - change, dY

    def inverse_reach(self, step: tuple[Floats, Floats]) -> float:
        """The reciprocal of the step length at which S or Y would become singular."""
        scaled = [each @ part @ each.T for each, part in zip(self._whiteners, step, strict=True)]
        return -float(np.linalg.eigvalsh(np.array(scaled)).min())

    def _unpacked(self, vector: Floats) -> Floats:
        matrix = np.empty((self.side, self.side))
        entries = vector / self._factors
        matrix[self._rows, self._columns] = matrix[self._columns, self._rows] = entries
        return matrix


def _whitener(matrix: Floats) -> Floats:
    """L⁻¹, for the Cholesky factor L."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix), lower=True)[0])


def _symmetric(matrix: Floats) -> Floats:
    return (matrix + matrix.T) / 2
