"""The few affine functions that sample rows evaluate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, compact, dense, packed_nonzeros

_SMALL = 50_000  # entries of a map, up to which it is built and used faster as an array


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
    def sparse_mix(self) -> Matrix:
        """`mix` as a CSR array."""
        places = np.flatnonzero(self.mix != 0)
        template, score = np.divmod(places, self.mix.shape[1])
        layout = score, np.searchsorted(template, np.arange(len(self) + 1))
        return sparse.csr_array((self.mix.take(places), *layout), shape=self.mix.shape)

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
        (scores, coefficients), first = self.terms, self.groups[:-1]
        return outer_products(scores[first], coefficients[first], self.mix.shape[1])

    @cached_property
    def by_offset(self) -> Combinations:
        """For each of the other variables, the templates times its coefficients in them."""
        return Combinations(self, self.fast_offset_transposed)

    def split(self, u: Floats) -> tuple[Floats, Floats]:
        """W, and the value of each template's offset."""
        size = u.size - self.offset.shape[1]
        count = self.mix.shape[1]
        return u[:size].reshape(count, size // max(count, 1)), self.fast_offset @ u[size:]


def outer_products(scores: Indices, coefficients: Floats, count: int) -> Matrix:
    """The matrix with a column mix mixᵀ for each mix of `count` scores, given by its `terms`."""
    places = scores[:, :, None] * count + scores[:, None, :]
    values = coefficients[:, :, None] * coefficients[:, None, :]
    starts = np.arange(len(scores) + 1) * scores.shape[1] ** 2
    products = sparse.csc_array((values.ravel(), places.ravel(), starts), (count**2, len(scores)))
    products.eliminate_zeros()
    return products.toarray() if count <= 8 else products


class Combinations:
    """Weighted sums of templates, one for each row of `coefficients`."""

    def __init__(self, templates: RowTemplates, coefficients: Matrix) -> None:
        self._count, self._scores = coefficients.shape[0], templates.mix.shape[1]
        self._mixes = _column_products(coefficients, templates.mix)
        self._offsets = _column_products(coefficients, templates.fast_offset)

    def of(self, features: Floats, totals: Floats) -> Floats:
        """Their rows, where template h takes `features[h]`, and `totals[h]` of its offset."""
        weights = (self._mixes @ features).reshape(self._count, self._scores * features.shape[1])
        others = self._offsets @ totals
        others = others.reshape(self._count, others.size // max(self._count, 1))
        return np.concatenate([weights, others], axis=1)


def _column_products(left: Matrix, right: Matrix) -> Matrix:
    """The matrix whose column h is the Kronecker product of left[:, h] and right[h]."""
    shape = left.shape[0] * right.shape[1], left.shape[1]
    if shape[0] * shape[1] <= _SMALL:
        return (dense(left)[:, None] * dense(right).T).reshape(shape)
    left = sparse.coo_array(left)
    right = sparse.csr_array(right)[left.col].tocoo()
    places = left.row[right.row] * np.int64(right.shape[1]) + right.col, left.col[right.row]
    return sparse.csc_array((left.data[right.row] * right.data, places), shape)
