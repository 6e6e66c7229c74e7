"""The product cone K, and projection onto it."""

import operator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Indices, Mask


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
        # ECOS and SCS refuse NumPy integers.
        for name in ("zero", "nonneg"):
            object.__setattr__(self, name, operator.index(getattr(self, name)))
        for name in ("soc", "psd"):
            object.__setattr__(self, name, tuple(map(operator.index, getattr(self, name))))
        if min(self.zero, self.nonneg) < 0 or min(self.soc + self.psd, default=1) < 1:
            raise ValueError(f"Row counts must be at least 0 and cone sizes at least 1: {self}.")

    @property
    def linear(self) -> int:
        """The number of zero and non-negative rows, which come first."""
        return self.zero + self.nonneg

    @cached_property
    def block_sizes(self) -> Indices:
        """The number of rows of each second-order and semidefinite block."""
        return np.array([*self.soc, *(side * (side + 1) // 2 for side in self.psd)], dtype=int)

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        return self.linear + int(self.block_sizes.sum())

    @property
    def kinds(self) -> frozenset[str]:
        """The names of the cones that are present."""
        return frozenset(kind for kind in ("zero", "nonneg", "soc", "psd") if getattr(self, kind))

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
        starts, count = np.cumsum(self.block_sizes) - self.block_sizes, len(self.soc)
        parts = [np.tile(np.repeat(starts[:count], self.block_sizes[:count]), (2, 1))]
        for start, side in zip(starts[count:], self.psd, strict=True):
            rows, columns, _ = triangle(side)
            parts.append(start + np.flatnonzero(rows == columns)[np.stack([rows, columns])])
        return np.hstack(parts)

    def project(self, vector: Floats, *, dual: bool = False) -> Floats:
        """The nearest point of K, or of its dual K*, which is free on the zero rows."""
        nearest = np.maximum(vector, 0.0)
        nearest[: self.zero] = vector[: self.zero] if dual else 0.0
        start = self.linear + sum(self.soc)
        if self.soc:
            rows = slice(self.linear, start)
            nearest[rows] = _project_second_order(vector[rows], self.block_sizes[: len(self.soc)])
        for side in self.psd:
            rows = slice(start, start + side * (side + 1) // 2)
            nearest[rows] = _project_semidefinite(vector[rows], side)
            start = rows.stop
        return nearest


def triangle(side: int) -> tuple[Indices, Indices, Floats]:
    """The row, column and factor (1 or √2) of each entry of a packed semidefinite block."""
    columns, rows = np.triu_indices(side)
    return rows, columns, np.where(rows == columns, 1.0, np.sqrt(2.0))


def _project_second_order(vector: Floats, sizes: Indices) -> Floats:
    starts = np.cumsum(sizes) - sizes
    heads, squares = vector[starts], vector * vector
    squares[starts] = 0.0
    norms = np.sqrt(np.add.reduceat(squares, starts))
    new_heads = np.where(norms <= heads, heads, np.maximum(heads + norms, 0.0) / 2)
    shrink = np.divide(new_heads, norms, out=np.ones_like(norms), where=norms > new_heads)
    nearest: Floats = vector * np.repeat(shrink, sizes)
    nearest[starts] = new_heads
    return nearest


def _project_semidefinite(vector: Floats, side: int) -> Floats:
    rows, columns, factors = triangle(side)
    matrix = np.zeros((side, side))
    matrix[rows, columns] = vector / factors
    values, vectors = np.linalg.eigh(matrix, UPLO="L")
    if values[0] >= 0:
        return vector
    nearest: Floats = ((vectors * np.maximum(values, 0.0)) @ vectors.T)[rows, columns] * factors
    return nearest
