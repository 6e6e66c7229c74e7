"""Sample rows in factored form: the many constraints that each involve one sample."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .arrays import Floats, Indices, Matrix, compact, dense, scale_rows
from .features import Features


@dataclass(frozen=True, eq=False)
class Heads:
    """The few affine functions that sample rows evaluate.

    The core variables u are a K × n weight matrix W, row by row, and then the other variables v.
    Head h sends a sample's features z to z · (mix[h] @ W) + offset[h] · v.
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
    def terms(self) -> list[list[tuple[int, float]]]:
        """For each head, the scores that it mixes and their coefficients."""
        terms: list[list[tuple[int, float]]] = [[] for _ in range(len(self))]
        heads, scores = np.nonzero(self.mix)
        for head, score in zip(heads.tolist(), scores.tolist(), strict=True):
            terms[head].append((score, self.mix[head, score]))
        return terms

    @cached_property
    def outer_products(self) -> Matrix:
        """The K² × H matrix whose column h is mix[h] mix[h]ᵀ."""
        count = self.mix.shape[1]
        entries = [
            [(first * count + second, a * b) for first, a in terms for second, b in terms]
            for terms in self.terms
        ]
        places, values = np.array([entry for head in entries for entry in head]).reshape(-1, 2).T
        starts = np.cumsum([0, *map(len, entries)])
        return sparse.csc_array((values, places.astype(int), starts), shape=(count**2, len(self)))

    def split(self, u: Floats) -> tuple[Floats, Floats]:
        """W, and the value of each head's offset."""
        size = u.size - self.offset.shape[1]
        count = self.mix.shape[1]
        return u[:size].reshape(count, size // max(count, 1)), self.fast_offset @ u[size:]


@dataclass(frozen=True, eq=False)
class SampleRows:
    """The matrix G whose row r applies one head to the features of `sample[r]`.

    Rows are sorted by head: those of head h run from `starts[h]` to `starts[h + 1]`, and name
    each sample at most once.
    """

    features: Features
    heads: Heads
    starts: Indices
    sample: Indices

    def __len__(self) -> int:
        return len(self.sample)

    @cached_property
    def counts(self) -> Indices:
        """The number of rows of each head."""
        return np.diff(self.starts)

    @cached_property
    def head(self) -> Indices:
        """The head of each row."""
        return np.repeat(np.arange(len(self.heads)), self.counts)

    def runs(self) -> Iterator[tuple[int, slice]]:
        """Each head that has rows, with those rows."""
        starts = self.starts.tolist()
        for head in np.flatnonzero(self.counts).tolist():
            yield head, slice(starts[head], starts[head + 1])

    def head_totals(self, values: Floats) -> Floats:
        """The sum of `values` over each head's rows."""
        totals = np.zeros(len(self.heads))
        used = self.counts > 0
        totals[used] = np.add.reduceat(values, self.starts[:-1][used])
        return totals

    def subset(self, rows: Indices) -> SampleRows:
        """The given rows, which must be in increasing order."""
        return replace(self, starts=np.searchsorted(rows, self.starts), sample=self.sample[rows])

    def times(self, u: Floats) -> Floats:
        """Gu, by one scan of the features."""
        weights, offsets = self.heads.split(u)
        scores = self.features.scores(weights)
        values = np.repeat(offsets, self.counts)
        for head, rows in self.runs():
            samples, part = self.sample[rows], values[rows]
            for score, coefficient in self.heads.terms[head]:
                part += coefficient * scores[score].take(samples)
        return values

    def transposed_times(self, y: Floats) -> Floats:
        """Gᵀy, by one scan of the features, or of the few samples on which y is not zero."""
        if 8 * np.count_nonzero(y) < self.features.shape[0]:
            support = np.flatnonzero(y)
            return self.subset(support).gather().transposed_times(y[support])
        amounts = np.zeros((self.heads.mix.shape[1], self.features.shape[0]))
        for head, rows in self.runs():
            samples, part = self.sample[rows], y[rows]
            for score, coefficient in self.heads.terms[head]:
                amounts[score][samples] += coefficient * part
        others = self.heads.fast_offset_transposed @ self.head_totals(y)
        return np.concatenate([self.features.combine(amounts).ravel(), others])

    def gather(self) -> GatheredRows:
        """The same rows with their features copied side by side."""
        return GatheredRows(self, self.features.take(self.sample))


@dataclass(frozen=True, eq=False)
class GatheredRows:
    """Sample rows with one row of features each, for the repeated products of a solver."""

    rows: SampleRows
    Z: Matrix

    @cached_property
    def _by_head(self) -> Matrix:
        """Z with each head's rows moved to columns of their own, so one product serves all."""
        (count, width), head = self.Z.shape, self.rows.head
        if sparse.issparse(self.Z):
            data, starts = self.Z.data, self.Z.indptr
            columns = self.Z.indices + width * np.repeat(head, np.diff(starts))
        else:
            data, starts = self.Z.ravel(), np.arange(count + 1) * width
            columns = (width * head[:, None] + np.arange(width)).ravel()
        return sparse.csr_array((data, columns, starts), (count, width * len(self.rows.heads)))

    @cached_property
    def _by_head_transposed(self) -> Matrix:
        return self._by_head.T

    @cached_property
    def _blocks(self) -> list[tuple[int, slice, Matrix]]:
        return [(head, rows, self.Z[rows]) for head, rows in self.rows.runs()]

    @cached_property
    def _has_large_blocks(self) -> bool:
        """Whether BLAS, head by head, beats one sparse product."""
        return isinstance(self.Z, np.ndarray) and self.Z.size > 2500 * len(self.rows.heads)

    def times(self, u: Floats) -> Floats:
        """Gu."""
        weights, offsets = self.rows.heads.split(u)
        directions, values = self.rows.heads.mix @ weights, offsets[self.rows.head]
        if self._has_large_blocks:
            for head, rows, block in self._blocks:
                values[rows] += block @ directions[head]
        else:
            values += self._by_head @ directions.ravel()
        return values

    def head_sums(self, y: Floats) -> Floats:
        """The H × n sums of y times the features, over each head's rows."""
        shape = len(self.rows.heads), self.Z.shape[1]
        if not self._has_large_blocks:
            return np.reshape(self._by_head_transposed @ y, shape)
        sums = np.zeros(shape)
        for head, rows, block in self._blocks:
            sums[head] = y[rows] @ block
        return sums

    def transposed_times(self, y: Floats) -> Floats:
        """Gᵀy."""
        heads = self.rows.heads
        others = heads.fast_offset_transposed @ np.bincount(self.rows.head, y, len(heads))
        return np.concatenate([(heads.mix.T @ self.head_sums(y)).ravel(), others])

    def gram(self, weights: Floats) -> Floats:
        """Gᵀ diag(weights) G, from one small Gram matrix of the features per head."""
        heads, width = self.rows.heads, self.Z.shape[1]
        count = heads.mix.shape[1]
        size = count * width
        scaled = scale_rows(self.Z, np.sqrt(weights))
        grams = np.zeros((len(heads), width, width))
        for head, rows, _ in self._blocks:
            block = scaled[rows]
            grams[head] = dense(block.T @ block)
        blocks = heads.outer_products @ grams.reshape(len(heads), -1)
        gram = np.empty((size + heads.offset.shape[1],) * 2)
        # Splitting the axes of a slice is a view, so this writes the K × K blocks in place.
        gram[:size, :size].reshape(count, width, count, width)[:] = blocks.reshape(
            count, count, width, width
        ).transpose(0, 2, 1, 3)
        gram[size:] = heads.fast_offset_transposed @ self.head_rows(weights)
        gram[:size, size:] = gram[size:, :size].T
        return gram

    def head_rows(self, y: Floats) -> Floats:
        """For each head, the sum of y times its rows of G."""
        heads = self.rows.heads
        weights = heads.mix[:, :, None] * self.head_sums(y)[:, None, :]
        others = scale_rows(heads.fast_offset, np.bincount(self.rows.head, y, len(heads)))
        return np.hstack([weights.reshape(len(heads), -1), dense(others)])

    def to_dense(self) -> Floats:
        """G as an array."""
        heads, head = self.rows.heads, self.rows.head
        weights = heads.mix[head][:, :, None] * dense(self.Z)[:, None, :]
        size = heads.mix.shape[1] * self.Z.shape[1]
        return np.hstack([weights.reshape(len(head), size), dense(heads.fast_offset[head])])

    def to_sparse(self) -> Matrix:
        """G as a sparse matrix with no stored zeros."""
        heads = self.rows.heads
        spread = sparse.kron(sparse.csr_array(heads.mix), sparse.eye_array(self.Z.shape[1]), "csr")
        return sparse.hstack([self._by_head @ spread, heads.offset[self.rows.head]], format="csr")
