"""The few affine functions that sample rows evaluate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, compact, packed_nonzeros


@dataclass(frozen=True, eq=False)
class RowTemplates:
    """Template h sends a sample's features z to z · (mix[h] @ W) + offset[h] · v.

    The core variables u are the K × n weight matrix W, row by row, and then the other variables v.
    """

    mix: Floats
    offset: Matrix

    def __len__(self) -> int:
        return len(self.mix)

    @cached_property
    def fast_offset(self) -> Matrix:
        """`offset`, in whichever form multiplies faster."""
        return compact(self.offset)

    @cached_property
    def fast_offset_transposed(self) -> Matrix:
        """The transpose of `fast_offset`."""
        return self.fast_offset.T

    @cached_property
    def terms(self) -> tuple[Indices, Floats]:
        """For each template, the scores that it mixes and their coefficients, padded with zeros."""
        return packed_nonzeros(self.mix)

    @cached_property
    def groups(self) -> Indices:
        """The starts of runs of templates with one mix up to sign, and so one outer product."""
        before, after = self.mix[:-1], self.mix[1:]
        alike = (before == after).all(axis=1) | (before == -after).all(axis=1)
        return np.flatnonzero(np.concatenate([[True], ~alike, [True]])[: 2 * len(self)])

    @cached_property
    def group(self) -> Indices:
        """The group of each template."""
        return np.arange(len(self.groups) - 1).repeat(np.diff(self.groups))

    @cached_property
    def group_mix(self) -> Floats:
        """The mix of each group's first template."""
        return self.mix[self.groups[:-1]]

    @cached_property
    def sign(self) -> Floats:
        """Each template's mix, as a multiple of its group's."""
        return np.where((self.mix == self.group_mix[self.group]).all(axis=1), 1.0, -1.0)

    @cached_property
    def outer_products(self) -> Matrix:
        """The matrix with one column per group: mix mixᵀ, as K² entries."""
        count = self.mix.shape[1]
        scores, coefficients = (part[self.groups[:-1]] for part in self.terms)
        places = scores[:, :, None] * count + scores[:, None, :]
        values = coefficients[:, :, None] * coefficients[:, None, :]
        starts = np.arange(len(scores) + 1) * scores.shape[1] ** 2
        shape = count**2, len(scores)
        products = sparse.csc_array((values.ravel(), places.ravel(), starts), shape=shape)
        products.eliminate_zeros()
        return products.toarray() if count <= 8 else products

    def split(self, u: Floats) -> tuple[Floats, Floats]:
        """W, and the value of each template's offset."""
        size = u.size - self.offset.shape[1]
        count = self.mix.shape[1]
        return u[:size].reshape(count, size // max(count, 1)), self.fast_offset @ u[size:]
