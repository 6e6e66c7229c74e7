"""Sample rows with their features side by side, for the repeated products of a solver."""

from functools import cached_property
from itertools import pairwise, product

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, dense, scale_rows
from .heads import Heads


class GatheredRows:
    """The matrix G whose row r applies a head to Z[r]; head h has the rows from `starts[h]`."""

    def __init__(self, heads: Heads, starts: Indices, Z: Matrix) -> None:
        self.heads, self.starts, self.Z = heads, starts, Z
        self.head = np.arange(len(heads)).repeat(starts[1:] - starts[:-1])
        # With enough entries per head, BLAS head by head beats one sparse product.
        self._by_blocks = isinstance(Z, np.ndarray) and Z.size + 15_000 > 2000 * len(heads)

        size = heads.mix.shape[1] * Z.shape[1] + heads.offset.shape[1]
        # Few rows are fastest written out, whatever structure that wastes.
        self._small = self.head.size * size <= 45_000 and self.head.size * size**2 <= 3_000_000

    @cached_property
    def _blocks(self) -> list[tuple[int, slice, Matrix]]:
        runs = enumerate(pairwise(self.starts.tolist()))
        return [(head, slice(*run), self.Z[slice(*run)]) for head, run in runs if run[0] < run[1]]

    @cached_property
    def _by_head(self) -> Matrix:
        """Z with each head's rows moved to columns of their own, so one product serves all."""
        count, width = self.Z.shape
        if sparse.issparse(self.Z):
            data, starts = self.Z.data, self.Z.indptr
            columns = self.Z.indices + width * self.head.repeat(np.diff(starts))
        else:
            data, starts = self.Z.ravel(), np.arange(count + 1) * width
            columns = (width * self.head[:, None] + np.arange(width)).ravel()
        return sparse.csr_array((data, columns, starts), (count, width * len(self.heads)))

    @cached_property
    def _by_head_transposed(self) -> Matrix:
        return self._by_head.T

    def times(self, u: Floats) -> Floats:
        """Gu."""
        if self._small:
            return self.array @ u
        weights, offsets = self.heads.split(u)
        directions = self.heads.mix @ weights
        if not self._by_blocks:
            return np.asarray(self._by_head @ directions.ravel() + offsets[self.head])
        values = np.empty(self.head.size)
        for head, rows, block in self._blocks:
            np.dot(block, directions[head], out=values[rows])
        return values + offsets[self.head]

    def transposed_times(self, y: Floats) -> Floats:
        """Gᵀy."""
        if self._small:
            return y @ self.array
        others = self.heads.fast_offset_transposed @ self._head_totals(y)
        return np.concatenate([(self.heads.mix.T @ self._head_sums(y)).ravel(), others])

    def head_rows(self, y: Floats, combinations: Matrix) -> Floats:
        """`combinations` times the matrix whose row h sums y times head h's rows of G."""
        heads = self.heads
        weights = heads.mix[:, :, None] * self._head_sums(y)[:, None, :]
        others = scale_rows(heads.fast_offset, self._head_totals(y))
        parts = weights.reshape(len(heads), -1), others
        return np.hstack([dense(combinations @ part) for part in parts])

    def _head_totals(self, y: Floats) -> Floats:
        return np.bincount(self.head, y, len(self.heads)).astype(float, copy=False)

    def _head_sums(self, y: Floats) -> Floats:
        shape = len(self.heads), self.Z.shape[1]
        # The sparse form takes longer to build than to use, so a single use goes without it.
        if sparse.issparse(self.Z) or "_by_head" in vars(self):
            return np.reshape(self._by_head_transposed @ y, shape)
        sums = np.zeros(shape)
        for head, rows, block in self._blocks:
            np.dot(y[rows], block, out=sums[head])
        return sums

    def gram(self, weights: Floats, out: Floats) -> Floats:
        """Gᵀ diag(weights) G, from one small Gram matrix of the features per group of heads.

        The work is done in the precision of `out`.
        """
        heads, width, roots = self.heads, self.Z.shape[1], np.sqrt(weights)
        roots = roots.astype(out.dtype, copy=False)
        if self._small:
            scaled = scale_rows(self.array, roots)
            return np.matmul(scaled.T, scaled, out=out)
        count = heads.mix.shape[1]
        size, runs = count * width, list(pairwise(self.starts[heads.groups].tolist()))
        # Splitting the axes of a slice is a view, so this writes the K × K blocks in place.
        blocks = out[:size, :size].reshape(count, width, count, width).transpose(0, 2, 1, 3)
        if width < 100 and isinstance(self.Z, np.ndarray):
            scaled, grams = (
                scale_rows(self.Z, roots),
                np.empty((len(runs), width, width), out.dtype),
            )
            for gram, (start, stop) in zip(grams, runs, strict=True):
                block = scaled[start:stop]
                np.dot(block.T, block, out=gram)
            blocks[:] = (heads.outer_products @ grams.reshape(len(runs), -1)).reshape(blocks.shape)
        else:  # large blocks are added one by one, which keeps them in the cache
            blocks[:] = 0.0
            for mix, (start, stop) in zip(heads.mix[heads.groups[:-1]], runs, strict=True):
                block = scale_rows(self.Z[start:stop], roots[start:stop])
                gram = dense(block.T @ block)
                for first, second in product(np.flatnonzero(mix), repeat=2):
                    blocks[first, second] += float(mix[first] * mix[second]) * gram
        out[size:] = self.head_rows(weights, heads.fast_offset_transposed)
        out[:size, size:] = out[size:, :size].T
        return out

    @cached_property
    def array(self) -> Floats:
        """G as an array."""
        heads, head = self.heads, self.head
        weights = heads.mix[head][:, :, None] * dense(self.Z)[:, None, :]
        size = heads.mix.shape[1] * self.Z.shape[1]
        return np.hstack([weights.reshape(head.size, size), dense(heads.fast_offset[head])])

    def entries(self) -> tuple[Floats, Indices, Indices]:
        """The values, rows and columns of G's non-zero entries."""
        Z, (scores, coefficients) = self.Z, self.heads.terms
        if sparse.issparse(Z):
            values, row, column = Z.data, np.arange(Z.shape[0]).repeat(np.diff(Z.indptr)), Z.indices
        else:
            places = np.flatnonzero(Z != 0)
            values, (row, column) = Z.ravel()[places], np.divmod(places, max(Z.shape[1], 1))
        head, parts = self.head[row], []
        for score, coefficient in zip(scores.T, coefficients.T, strict=True):
            used = np.flatnonzero((coefficient != 0)[head])
            own = head[used]
            parts.append(
                (values[used] * coefficient[own], row[used], column[used] + Z.shape[1] * score[own])
            )
        offsets = self.heads.offset[self.head].tocoo()
        parts.append(
            (offsets.data, offsets.row, offsets.col + self.heads.mix.shape[1] * Z.shape[1])
        )
        values, row, column = map(np.concatenate, zip(*parts, strict=True))
        return values, row, column
