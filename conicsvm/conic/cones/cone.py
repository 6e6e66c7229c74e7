"""What each kind of cone must say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import prod

import numpy as np

from ..arrays import Floats, Indices


class ConeKind(ABC):
    """A program's cones of one kind, which take consecutive `rows` and are treated at once.

    Cone i has the dimension `dimensions[i]`, as a solver states it, and `sizes[i]` rows. A linear
    kind constrains each row alone, so all its rows count as one cone.
    """

    is_linear = False

    def __init__(self, dimensions: tuple[int, ...], first_row: int = 0) -> None:
        self.dimensions, self.sizes = dimensions, self.row_counts(dimensions)
        self.rows = slice(first_row, first_row + sum(self.sizes))

    def blocks(self, first_row: int = 0) -> Iterator[tuple[int, slice]]:
        """Each cone's dimension and rows, counted from `first_row`."""
        for dimension, size in zip(self.dimensions, self.sizes, strict=True):
            yield dimension, slice(first_row, first_row := first_row + size)

    @staticmethod
    def row_counts(dimensions: tuple[int, ...]) -> tuple[int, ...]:
        """The number of rows of a cone of each dimension."""
        return dimensions

    @staticmethod
    def dimensions_of(shape: tuple[int, ...]) -> tuple[int, ...]:
        """The cones that hold a constraint whose values have this shape."""
        return (prod(shape),)

    @staticmethod
    def unpack(packed: Floats, shape: tuple[int, ...]) -> Floats:
        """A constraint's values, from its rows."""
        return packed.reshape(shape)

    @abstractmethod
    def project(self, vector: Floats, out: Floats) -> None:
        """Write the nearest point of the cones to `out`."""

    def project_dual(self, vector: Floats, out: Floats) -> None:
        """The same for the dual cones. A cone that is not its own dual overrides this."""
        self.project(vector, out)

    def diagonals(self) -> Indices:
        """Two rows i and j for each row k, such that |v_k| ≤ √|v_i v_j| for any v in the cones."""
        return np.tile(np.arange(sum(self.sizes)), (2, 1))
