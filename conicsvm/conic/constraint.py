"""The handle by which a constraint's multipliers are read from a solution."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Indices
from .cones import triangle


@dataclass(frozen=True, eq=False)
class Constraint:
    """A constraint of an assembler, in the given cone. Its values have this `shape`."""

    cone: str
    shape: tuple[int, ...]

    def read(self, vector: Floats, first_row: int | Indices) -> Floats:
        """The constraint's part of a vector over all rows. Sample rows have several first rows."""
        if self.cone == "psd":
            rows, columns, factors = triangle(self.shape[0])
            matrix, packed = np.empty(self.shape), vector[first_row + np.arange(rows.size)]
            matrix[rows, columns] = matrix[columns, rows] = packed / factors
            return matrix
        length = np.prod(self.shape, dtype=int) // max(np.size(first_row), 1)
        return np.reshape(vector[np.add.outer(first_row, np.arange(length))], self.shape)
