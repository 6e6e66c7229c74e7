"""The product cone K. A new kind is a `ConeKind`, a line in `KINDS` and a field below."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Mask
from .cone import ConeKind
from .nonnegative import Nonnegative
from .second_order import SecondOrder
from .semidefinite import Semidefinite
from .semidefinite import triangle as triangle
from .zero import Zero

# In the order of their rows, with the linear kinds first.
KINDS: Mapping[str, type[ConeKind]] = {
    "zero": Zero,
    "nonneg": Nonnegative,
    "soc": SecondOrder,
    "psd": Semidefinite,
}


@dataclass(frozen=True)
class Cones:
    """A product of zero, non-negative, second-order and semidefinite cones, in that row order.

    A second-order block is (t, u) with ‖u‖ ≤ t. A semidefinite block is its lower triangle by
    columns, with the off-diagonal entries times √2; `psd` lists the sides of the matrices.
    """

    zero: int = 0
    nonneg: int = 0
    soc: tuple[int, ...] = ()
    psd: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for kind, cone in KINDS.items():
            given = getattr(self, kind)  # ECOS and SCS refuse NumPy integers
            own = operator.index(given) if cone.is_linear else tuple(map(operator.index, given))
            if own < 0 if isinstance(own, int) else min(own, default=1) < 1:
                raise ValueError(f"Row counts must be at least 0, cone sizes at least 1: {self}.")
            object.__setattr__(self, kind, own)

    @classmethod
    def holding(cls, shapes: Mapping[str, list[tuple[int, ...]]]) -> "Cones":
        """The cones for constraints whose values have these shapes, by kind."""
        fields: dict[str, Any] = {}
        for kind, cone in KINDS.items():
            dimensions = [each for shape in shapes[kind] for each in cone.dimensions_of(shape)]
            fields[kind] = sum(dimensions) if cone.is_linear else dimensions
        return cls(**fields)

    @cached_property
    def parts(self) -> Mapping[str, ConeKind]:
        """The kinds that are present, in the order of their rows."""
        parts, row = {}, 0
        for kind, cone in KINDS.items():
            if given := getattr(self, kind):
                parts[kind] = cone((given,) if cone.is_linear else given, row)
                row = parts[kind].rows.stop
        return parts

    @property
    def linear(self) -> int:
        """The number of zero and non-negative rows, which come first."""
        return self.zero + self.nonneg

    @cached_property
    def block_sizes(self) -> Indices:
        """The number of rows of each cone that is not linear."""
        blocks = [cone.sizes for cone in self.parts.values() if not cone.is_linear]
        return np.array(sum(blocks, ()), dtype=int)

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        return self.linear + int(self.block_sizes.sum())

    @property
    def kinds(self) -> frozenset[str]:
        """The names of the cones that are present."""
        return frozenset(self.parts)

    def pooled(self, values: Floats) -> Floats:
        """`values`, overwritten so that each block's rows all hold the block's maximum."""
        sizes = self.block_sizes
        if sizes.size:
            blocks = values[self.linear :]
            blocks[:] = np.repeat(np.maximum.reduceat(blocks, np.cumsum(sizes) - sizes), sizes)
        return values

    def envelope(self, vector: Floats) -> Floats:
        """How large each entry of a vector in the cone could be, given the diagonal entries.

        That is its own size in a linear row, t in a second-order block, and √(YᵢᵢYⱼⱼ) for Yᵢⱼ.
        """
        sizes = np.abs(vector)
        blocks, (first, second) = sizes[self.linear :], self._diagonals
        blocks[:] = np.sqrt(blocks[first]) * np.sqrt(blocks[second])
        return sizes

    def cleared(self, vector: Floats, rows: Mask) -> Floats:
        """A vector of K* with `rows` set to 0, and whatever else must go for it to stay there."""
        result = np.where(rows, 0.0, vector)
        blocks, (first, second) = vector[self.linear :], self._diagonals
        gone = np.zeros(blocks.size, dtype=bool)
        gone[np.where(blocks[first] < blocks[second], first, second)[rows[self.linear :]]] = True
        result[self.linear :][gone[first] | gone[second]] = 0.0
        return result

    @cached_property
    def _diagonals(self) -> Indices:
        """For each row of the blocks, the two rows whose entries bound its own."""
        blocks = [cone for cone in self.parts.values() if not cone.is_linear]
        pairs = [cone.diagonals() + (cone.rows.start - self.linear) for cone in blocks]
        return np.hstack([np.zeros((2, 0), dtype=int), *pairs])

    def project(self, vector: Floats, *, dual: bool = False) -> Floats:
        """The nearest point of K, or of its dual K*, which is free on the zero rows."""
        nearest = np.empty(vector.size)
        for cone in self.parts.values():
            (cone.project_dual if dual else cone.project)(vector[cone.rows], nearest[cone.rows])
        return nearest
