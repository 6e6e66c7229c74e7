"""What each kind of cone must say about itself."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Mask, Matrix


class ConeKind(ABC):
    """A program's cones of one kind, which take consecutive `rows` and are treated at once.

    `dimensions` are as a solver states them: one for each cone, or a single count if the kind
    `is_counted`. Cone i has `sizes[i]` rows. A linear kind constrains each row alone, so all its
    rows count as one cone. The defaults below suit a cone that is its own dual.
    """

    is_linear = is_counted = False

    def __init__(self, dimensions: tuple[Any, ...], first_row: int = 0) -> None:
        self.dimensions, self.sizes = dimensions, self.row_counts(dimensions)
        self.rows = slice(first_row, first_row + sum(self.sizes))

    @classmethod
    def validated(cls, given: Any) -> Any:
        """The kind's field of `Cones` in Python's own numbers, since solvers refuse NumPy's."""
        own = operator.index(given) if cls.is_counted else tuple(map(operator.index, given))
        if own < 0 if isinstance(own, int) else min(own, default=1) < 1:
            raise ValueError(f"Counts must be at least 0, cone sizes at least 1, not {given}.")
        return own

    def blocks(self, first_row: int = 0) -> Iterator[tuple[Any, slice]]:
        """Each cone's dimension and rows, counted from `first_row`."""
        for dimension, size in zip(self.dimensions, self.sizes, strict=True):
            yield dimension, slice(first_row, first_row := first_row + size)

    @staticmethod
    def row_counts(dimensions: tuple[Any, ...]) -> tuple[int, ...]:
        """The number of rows of each cone."""
        return dimensions

    @staticmethod
    def packed_size(shape: tuple[int, ...]) -> int:
        """The number of rows of a constraint whose values have this shape."""
        return prod(shape)

    @staticmethod
    def unpack(packed: Floats, shape: tuple[int, ...]) -> Floats:
        """A constraint's values, from its rows."""
        return packed.reshape(shape)

    @abstractmethod
    def project(self, vector: Floats, out: Floats) -> None:
        """Write the nearest point of the cones to `out`."""

    def project_dual(self, vector: Floats, out: Floats) -> None:
        """The same for the dual cones."""
        self.project(vector, out)

    def dual_map(self) -> Matrix:
        """A matrix M such that y is in the dual cones just if My is in the cones."""
        return sparse.eye_array(sum(self.sizes))

    def diagonals(self) -> Indices:
        """Two rows i and j for each row k, such that |v_k| ≤ √|v_i v_j| for any v in the cones."""
        return np.tile(np.arange(sum(self.sizes)), (2, 1))

    @cached_property
    def _diagonals(self) -> Indices:
        return self.diagonals()

    def envelope(self, sizes: Floats) -> None:
        """Raise the magnitudes of a vector's entries to what its diagonal entries allow."""
        first, second = self._diagonals
        sizes[:] = np.sqrt(sizes[first]) * np.sqrt(sizes[second])

    def clear(self, vector: Floats, rows: Mask) -> None:
        """Set `rows` of a vector of the dual cones to 0, and change the rest to keep it there."""
        first, second = self._diagonals
        gone = np.zeros(vector.size, dtype=bool)
        gone[np.where(vector[first] < vector[second], first, second)[rows]] = True
        vector[rows | gone[first] | gone[second]] = 0.0
