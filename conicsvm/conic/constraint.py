"""The handle by which a constraint's multipliers are read from a solution."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Indices
from .cones import KINDS


@dataclass(frozen=True, eq=False)
class Constraint:
    """A constraint of an assembler, in the given cone. Its values have this `shape`."""

    cone: str
    shape: tuple[int, ...]

    def read(self, vector: Floats, first_row: int | Indices) -> Floats:
        """The constraint's part of a vector over all rows. Sample rows have several first rows."""
        cone = KINDS[self.cone]
        length = sum(cone.row_counts(cone.dimensions_of(self.shape))) // max(np.size(first_row), 1)
        return cone.unpack(vector[np.add.outer(first_row, np.arange(length))], self.shape)
