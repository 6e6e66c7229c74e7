"""The handle by which a constraint's multipliers are read from a solution."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Indices
from .cones import KINDS

# Takes (a, b) to a second-order cone's (t, u₁), with t² − u₁² = 2ab, and back again.
ROTATION = np.array([[1.0, 1.0], [1.0, -1.0]]) / np.sqrt(2.0)


@dataclass(frozen=True, eq=False)
class Constraint:
    """A constraint of an assembler, in the given cone. Its values have this `shape`.

    One that `is_auxiliary` defines a term such as `abs`, so the user never saw it.
    """

    cone: str
    shape: tuple[int, ...]
    is_rotated: bool = False
    name: str = ""
    is_auxiliary: bool = False

    def __str__(self) -> str:
        return self.name or f"a {self.cone} constraint of the shape {self.shape}"

    def read(self, vector: Floats, first_row: int | Indices) -> Floats:
        """The constraint's part of a vector over all rows. Sample rows have several first rows."""
        cone = KINDS[self.cone]
        length = cone.packed_size(self.shape) // max(np.size(first_row), 1)
        values = cone.unpack(vector[np.add.outer(first_row, np.arange(length))], self.shape)
        if self.is_rotated:
            values[..., :2] = values[..., :2] @ ROTATION
        return values
