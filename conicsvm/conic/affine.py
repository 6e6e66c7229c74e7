"""Arrays of affine expressions in a program's variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .arrays import Floats, Indices, Matrix, packed_nonzeros


@dataclass(frozen=True, eq=False)
class Affine:
    """An array of expressions `constant + Σ weight · x[index]`, summed over the last axis.

    It indexes and broadcasts as a NumPy array does, and has `+`, `-`, `*` and `/` by constants,
    `@` by a constant on either side, `sum`, `reshape` and `ravel`.
    """

    index: Indices
    weight: Floats
    constant: Floats

    __array_ufunc__ = None  # makes `array * expression` call our reflected operators

    @classmethod
    def of(cls, value: Affine | ArrayLike) -> Affine:
        """An expression or a constant, as an expression."""
        if isinstance(value, Affine):
            return value
        constant = np.asarray(value, dtype=float)
        empty = (*constant.shape, 0)
        return cls(np.zeros(empty, dtype=int), np.zeros(empty), constant)

    @classmethod
    def concatenate(cls, parts: Sequence[Affine | ArrayLike], axis: int = 0) -> Affine:
        """Join expressions along an axis; scalars count as vectors of one entry."""
        arrays = [part if part.shape else part.reshape(1) for part in map(cls.of, parts)]
        axis %= len(arrays[0].shape)
        constant = np.concatenate([part.constant for part in arrays], axis)
        shape = (*constant.shape, max(part.terms for part in arrays))
        index, weight, start = np.zeros(shape, dtype=int), np.zeros(shape), 0
        for part in arrays:
            stop = start + part.shape[axis]
            place: Any = (*[slice(None)] * axis, slice(start, stop), ..., slice(part.terms))
            index[place], weight[place], start = part.index, part.weight, stop
        return cls(index, weight, constant)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array of expressions."""
        return self.constant.shape

    @property
    def size(self) -> int:
        """The number of expressions."""
        return self.constant.size

    @property
    def terms(self) -> int:
        """The number of terms stored for each expression."""
        return int(self.index.shape[-1])

    def __getitem__(self, key: Any) -> Affine:
        full = (*key, slice(None)) if isinstance(key, tuple) else (key, slice(None))
        if not any(part is Ellipsis for part in full):
            full = full[:-1]
        return Affine(self.index[full], self.weight[full], np.asarray(self.constant[key]))

    def reshape(self, *shape: int) -> Affine:
        """The same expressions in another shape."""
        constant = self.constant.reshape(shape)
        full = (*constant.shape, self.terms)
        return Affine(self.index.reshape(full), self.weight.reshape(full), constant)

    def ravel(self) -> Affine:
        """The same expressions as a vector."""
        return self.reshape(self.size)

    def broadcast(self, shape: tuple[int, ...]) -> Affine:
        """The expressions repeated to fill `shape`."""
        if shape == self.shape:
            return self
        full = (*shape, self.terms)
        index, weight = np.broadcast_to(self.index, full), np.broadcast_to(self.weight, full)
        return Affine(index, weight, np.broadcast_to(self.constant, shape))

    def __add__(self, other: Affine | ArrayLike) -> Affine:
        other = Affine.of(other)
        constant = np.asarray(self.constant + other.constant)
        left, right = self.broadcast(constant.shape), other.broadcast(constant.shape)
        index = np.concatenate([left.index, right.index], axis=-1)
        return Affine(index, np.concatenate([left.weight, right.weight], axis=-1), constant)

    __radd__ = __add__

    def __neg__(self) -> Affine:
        return self * -1.0

    def __sub__(self, other: Affine | ArrayLike) -> Affine:
        return self + -Affine.of(other)

    def __rsub__(self, other: ArrayLike) -> Affine:
        return -self + other

    def __mul__(self, factor: ArrayLike) -> Affine:
        if isinstance(factor, Affine):
            raise TypeError("A product of two expressions is not affine; use squares or a norm.")
        factors = np.asarray(factor, dtype=float)
        constant = np.asarray(self.constant * factors)
        full = self.broadcast(constant.shape)
        return Affine(full.index, full.weight * factors[..., None], constant)

    __rmul__ = __mul__

    def __truediv__(self, divisor: ArrayLike) -> Affine:
        factors: Floats = np.reciprocal(np.asarray(divisor, dtype=float))
        return self * factors

    def sum(self, axis: int | None = None) -> Affine:
        """The sum along an axis, or of all the expressions."""
        if axis is None:
            return self.ravel().sum(0)
        axis %= len(self.shape)
        constant = np.asarray(self.constant.sum(axis))
        full = (*constant.shape, self.shape[axis] * self.terms)
        index = np.moveaxis(self.index, axis, -2).reshape(full)
        return Affine(index, np.moveaxis(self.weight, axis, -2).reshape(full), constant)

    def __matmul__(self, matrix: ArrayLike) -> Affine:
        right: Floats = np.asarray(matrix, dtype=float)
        return ((self if right.ndim == 1 else self[..., None]) * right).sum(-right.ndim)

    def __rmatmul__(self, matrix: ArrayLike) -> Affine:
        left = np.asarray(matrix, dtype=float)
        # Keep only as many terms as the fullest row has non-zeros, so a sparse map stays cheap.
        used, factors = packed_nonzeros(left)
        factors = factors.reshape(*factors.shape, *[1] * (len(self.shape) - 1))
        return (self[used] * factors).sum(left.ndim - 1)

    def value(self, x: Floats) -> Floats:
        """The expressions at the point x."""
        return np.asarray(self.constant + (self.weight * x[self.index]).sum(-1))

    def matrix(self, variables: int) -> Matrix:
        """The coefficients as a CSR array with one row per expression."""
        layout = self.weight.flatten(), self.index.flatten(), np.arange(self.size + 1) * self.terms
        matrix = sparse.csr_array(layout, shape=(self.size, variables))
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix
