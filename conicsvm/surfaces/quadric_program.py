"""The hinge program whose functions are convex quadrics."""

import numpy as np

from ..conic import Affine
from ..conic.arrays import Floats, Indices
from ..conic.cones import triangle
from ..conic.runtime.memory import require_memory
from ..models.coordinates import Coordinates
from .hinges import HingeProgram
from .samples import Samples
from .shapes import Quadric


def require_room_for_matrix(samples: Samples, matrices: int = 1) -> None:
    """Refuse full matrices whose program cannot fit in memory."""
    count, features = samples.X.shape
    side = min(count, features)
    entries = matrices * side * (side + 1) // 2
    # The lifted samples in the solver's several forms, and the dense block of its Newton system.
    require_memory(
        8 * count * entries + 4 * entries**2,
        f"A full ellipsoid on {count:,} samples in {features:,} dimensions ({entries:,} unknowns)",
        "Use diagonal=True or a sphere, or reduce the dimension first.",
    )


class QuadricProgram(HingeProgram):
    """θ holds the `entries` of Q times `shrink`, packed as a semidefinite block is, and then u."""

    def __init__(
        self,
        coordinates: Coordinates,
        *,
        diagonal: bool,
        linear: bool,
        intercept: bool,
        homes: Indices | None = None,
    ) -> None:
        Z, side = coordinates.Z, coordinates.Z.shape[1]
        self._coordinates, self._diagonal = coordinates, diagonal
        self.shrink = float(np.sqrt(side))
        entrywise = diagonal or side == 1  # then no semidefinite cone is needed
        diagonal_only = np.arange(side), np.arange(side), np.ones(side)
        rows, columns, factors = diagonal_only if entrywise else triangle(side)
        self.rows, self.columns = rows, columns
        products = Z[:, rows] * Z[:, columns] * (factors / self.shrink)
        lifted = np.hstack([products, Z]) if linear else products
        super().__init__(lifted, intercept=intercept, homes=homes)
        self.entries = products.shape[1]
        self._matrices: Affine
        if entrywise:
            self._matrices = self.weights[:, : self.entries]
            self.require_nonneg(self._matrices)
        else:
            place = np.zeros((side, side), dtype=int)
            place[rows, columns] = place[columns, rows] = np.arange(self.entries)
            self._matrices = self.weights[:, place] / factors[place]
            for number in range(self.biases.size):
                self.require_psd(self._matrices[number])

    def quadrics(self, x: Floats) -> list[Quadric]:
        """The quadrics at the program's point x, with rounding below 0 clipped from each Q."""
        matrices = self._matrices.value(x) / self.shrink
        linear = self.weights.value(x)[:, self.entries :]
        return list(
            map(self._quadric, matrices, linear, self.biases.value(x).tolist(), strict=True)
        )

    def _quadric(self, matrix: Floats, weights: Floats, constant: float) -> Quadric:
        coordinates = self._coordinates
        zeros = np.zeros(coordinates.origin.size)
        linear = coordinates.restore(weights) if weights.size else zeros
        if self._diagonal:
            root = np.zeros((0, zeros.size))
            diagonal = coordinates.restore(np.sqrt(np.maximum(matrix, 0.0))) ** 2
        else:
            root, diagonal = coordinates.restore(matrix_root(np.atleast_2d(matrix))), zeros
        return Quadric(coordinates.origin, root, diagonal, linear, constant)


def matrix_root(matrix: Floats) -> Floats:
    """R with RᵀR the semidefinite part of a symmetric matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray((vectors[:, values > 0] * np.sqrt(values[values > 0])).T)
