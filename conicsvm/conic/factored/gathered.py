"""Sample rows with their features side by side, for the repeated products of a solver."""

from copy import copy
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, dense, scale_rows
from .templates import Combinations, RowTemplates

# A call of BLAS costs as much as multiplying this many entries by a sparse product, and so does the
# one call of that.
_BLAS_OVERHEAD, _SPARSE_OVERHEAD = 4000, 15_000
_SMALL_ENTRIES, _SMALL_WORK = 45_000, 3_000_000  # up to these, G and GᵀG are fastest as arrays
_WIDE_BLOCK = 100  # features; wider Gram blocks are added one by one, to stay in the cache


class GatheredRows:
    """The matrix G whose row r applies a template to Z[r]; template h starts at `starts[h]`."""

    def __init__(self, templates: RowTemplates, starts: Indices, Z: Matrix) -> None:
        self.templates, self.starts, self.Z = templates, starts, Z
        self._counts = starts[1:] - starts[:-1]
        self.template = np.arange(len(templates)).repeat(self._counts)
        self._used = self._counts.nonzero()[0]
        self._used_starts = starts[self._used]
        blas_pays = not Z.size or Z.size + _SPARSE_OVERHEAD > _BLAS_OVERHEAD * len(templates)
        self._by_blocks = isinstance(Z, np.ndarray) and blas_pays
        size = templates.mix.shape[1] * Z.shape[1] + templates.offset.shape[1]
        entries = self.template.size * size
        self._small = entries <= _SMALL_ENTRIES and entries * size <= _SMALL_WORK

    @cached_property
    def _blocks(self) -> list[tuple[int, slice, Matrix]]:
        runs = enumerate(pairwise(self.starts.tolist()))
        return [(h, slice(*run), self.Z[slice(*run)]) for h, run in runs if run[0] < run[1]]

    @cached_property
    def _by_template(self) -> Matrix:
        """Z with each template's rows moved to columns of their own, so one product serves all."""
        count, width = self.Z.shape
        shape = count, width * len(self.templates)
        if not sparse.issparse(self.Z):
            return sparse.bsr_array((self.Z[:, None], self.template, np.arange(count + 1)), shape)
        columns = self.Z.indices + width * self.template.repeat(np.diff(self.Z.indptr))
        return sparse.csr_array((self.Z.data, columns, self.Z.indptr), shape)

    @cached_property
    def _summing(self) -> Matrix:
        """The matrix that sums each template's rows; for a sparse Z, with Z folded in."""
        if sparse.issparse(self.Z):
            return self._by_template.T
        count = self.template.size
        layout = np.ones(count), np.arange(count), self.starts
        return sparse.csr_array(layout, (len(self.templates), count))

    def times(self, u: Floats) -> Floats:
        """Gu."""
        if self._small:
            return self.array @ u
        weights, offsets = self.templates.split(u)
        directions = self.templates.mix @ weights
        if not self._by_blocks:
            return np.asarray(self._by_template @ directions.ravel() + offsets.repeat(self._counts))
        values = np.empty(self.template.size)
        for template, rows, block in self._blocks:
            np.dot(block, directions[template], out=values[rows])
        return values + offsets.repeat(self._counts)

    def transposed_times(self, y: Floats) -> Floats:
        """Gᵀy."""
        if self._small:
            return y @ self.array
        others = self.templates.fast_offset_transposed @ self._template_totals(y)
        return np.concatenate([(self.templates.mix.T @ self._template_sums(y)).ravel(), others])

    def template_rows(self, y: Floats, combinations: Combinations) -> Floats:
        """The `combinations` of the rows that sum y times each template's rows of G."""
        return combinations.of(self._template_sums(y), self._template_totals(y))

    def affine_sums(self, y: Floats) -> Floats:
        """For each template, the sum of y times its rows' features, and then the sum of y."""
        return np.column_stack([self._template_sums(y), self._template_totals(y)])

    def _template_totals(self, y: Floats) -> Floats:
        totals = np.zeros(len(self.templates))
        totals[self._used] = np.add.reduceat(y, self._used_starts)
        return totals

    def _template_sums(self, y: Floats) -> Floats:
        shape = len(self.templates), self.Z.shape[1]
        if sparse.issparse(self.Z):
            return np.reshape(self._summing @ y, shape)
        if not self._by_blocks:
            weighted = copy(self._summing)  # which is far quicker than building a sparse matrix
            weighted.data = y
            return np.asarray(weighted @ self.Z)
        sums = np.zeros(shape)
        for template, rows, block in self._blocks:
            np.dot(y[rows], block, out=sums[template])
        return sums

    def gram(self, weights: Floats, out: Floats) -> Floats:
        """Gᵀ diag(weights) G, from one small Gram matrix of the features per group of templates.

        The work is done in the precision of `out`.
        """
        if self._small:
            scaled = scale_rows(self.array, np.sqrt(weights).astype(out.dtype, copy=False))
            return np.matmul(scaled.T, scaled, out=out)
        size = self.weight_gram(weights, out)
        if size < len(out):
            out[size:] = self.template_rows(weights, self.templates.by_offset)
            out[:size, size:] = out[size:, :size].T
        return out

    def weight_gram(
        self, weights: Floats, out: Floats, added: tuple[Floats, Floats, Floats] | None = None
    ) -> int:
        """Write the corner of `gram` that belongs to W, and return its size.

        With `added` as (left, right, diagonal), group g's Gram matrix of the features gains
        left[g]ᵀ right[g] + diag(diagonal[g]).
        """
        templates, width = self.templates, self.Z.shape[1]
        roots, count = np.sqrt(weights).astype(out.dtype, copy=False), templates.mix.shape[1]
        size, runs = count * width, list(pairwise(self.starts[templates.groups].tolist()))
        # Splitting the axes of a slice is a view, so this writes the K × K blocks in place.
        blocks = out[:size, :size].reshape(count, width, count, width).transpose(0, 2, 1, 3)
        if width < _WIDE_BLOCK and isinstance(self.Z, np.ndarray):
            scaled = scale_rows(self.Z, roots)
            grams = np.empty((len(runs), width, width), out.dtype)
            for gram, (start, stop) in zip(grams, runs, strict=True):
                block = scaled[start:stop]
                np.dot(block.T, block, out=gram)
            if added:
                grams += added[0].mT @ added[1]
                grams.reshape(len(runs), -1)[:, :: width + 1] += added[2]
            summed = templates.outer_products @ grams.reshape(len(runs), -1)
            blocks[:] = summed.reshape(blocks.shape)
        else:
            blocks[:] = 0.0
            for group, (mix, (start, stop)) in enumerate(
                zip(templates.group_mix, runs, strict=True)
            ):
                block = scale_rows(self.Z[start:stop], roots[start:stop])
                gram = dense(block.T @ block)
                if added:
                    gram += added[0][group].T @ added[1][group]
                    gram.flat[:: width + 1] += added[2][group]
                for first, second in product(np.flatnonzero(mix), repeat=2):
                    blocks[first, second] += float(mix[first] * mix[second]) * gram
        return int(size)

    @cached_property
    def array(self) -> Floats:
        """G as an array."""
        templates, template = self.templates, self.template
        weights = templates.mix[template][:, :, None] * dense(self.Z)[:, None, :]
        size = templates.mix.shape[1] * self.Z.shape[1]
        offsets = dense(templates.fast_offset[template])
        return np.hstack([weights.reshape(template.size, size), offsets])

    def entries(self) -> tuple[Floats, Indices, Indices]:
        """The values, rows and columns of G's non-zero entries."""
        Z, (scores, coefficients) = self.Z, self.templates.terms
        if sparse.issparse(Z):
            values, row, column = Z.data, np.arange(Z.shape[0]).repeat(np.diff(Z.indptr)), Z.indices
        else:
            places = np.flatnonzero(Z != 0)
            values, (row, column) = Z.ravel()[places], np.divmod(places, max(Z.shape[1], 1))
        template, parts = self.template[row], []
        for score, coefficient in zip(scores.T, coefficients.T, strict=True):
            used = np.flatnonzero((coefficient != 0)[template])
            own = template[used]
            parts.append(
                (values[used] * coefficient[own], row[used], column[used] + Z.shape[1] * score[own])
            )
        offsets = self.templates.offset[self.template].tocoo()
        first_offset = self.templates.mix.shape[1] * Z.shape[1]
        parts.append((offsets.data, offsets.row, offsets.col + first_offset))
        values, row, column = map(np.concatenate, zip(*parts, strict=True))
        return values, row, column
