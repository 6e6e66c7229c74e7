"""Static condensation: eliminating the variables that only one small part of a program involves.

As in the finite-element method, the normal matrix is a sum of small dense matrices, one for each
*element*. An element is a pair of classes with its cone, budget and σ, or one feature's share of a
penalty. Its variables are *local* if no other element has them, and are otherwise *kept*:

    M = [M_kk  M_kl]    With M_ll = LLᵀ and U = L⁻¹M_lk, eliminating the local variables
        [M_lk  M_ll]    leaves M_kk − UᵀU on the kept ones.

This is how a Cholesky factor of the whole would begin, so it is as accurate. The coordinates of M
are, in order: the pair's vector mix · W, if the element has one; its kept variables other than W;
and its local ones. All the elements are done at once, so every array here has one entry for each,
padded with zeros to the largest.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
from scipy import sparse

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices, Mask, compact
from conicsvm.conic.factored.locality import Partition

from .cholesky import LEAST_RIDGE

_DEPENDENT = 1e-8  # a pivot under unit weights, as a share of its diagonal entry


@dataclass(frozen=True, eq=False)
class SampleTerms:
    """What each template's rows add to the normal matrix, beside their features' Gram matrix.

    `own` and `charged` hold the rows' features and a 1, summed under the rows' weights and under
    their shares in the template's `budget`.
    """

    own: Floats
    charged: Floats | None
    budget: Indices


class Elements:
    """The layout of a partition's elements. It is the same for every working set."""

    def __init__(
        self, program: FactoredProgram, partition: Partition, block_of_row: Indices, grouped: bool
    ) -> None:
        core, templates, count = program.core, program.rows.templates, partition.count
        self._size = size = program.core_size
        self._mix = templates.group_mix if grouped else np.zeros((count, 0))
        self.width = width = program.rows.features.shape[1] if grouped else 0
        self.is_local, self.holds_block = partition.of_variable >= 0, partition.of_block >= 0
        self.grouped, self._of_block = grouped, partition.of_block

        features, others = partition.on_features, partition.on_variables
        element, variable = self._of_block[others.block], others.column
        offset = templates.offset.tocoo()
        if grouped:
            element = np.r_[element, templates.group[offset.row]]
            variable = np.r_[variable, size - offset.shape[1] + offset.col]
        pairs, pair = np.unique(element * np.int64(size) + variable, return_inverse=True)
        element, variable = np.divmod(pairs, size)
        local, place = self.is_local[variable], np.empty(pairs.size, dtype=int)
        self._shared, place[~local] = _table(element[~local], variable[~local], count)
        self._local, place[local] = _table(element[local], variable[local], count)
        self._kept = width + self._shared.shape[1]
        place += np.where(local, self._kept, width)
        self._curvature = np.append(core.quadratic_diagonal(), 1.0)[self._local]

        self._lay_out_terms(
            program,
            block_of_row,
            np.r_[features.row, others.row],
            np.r_[features.column, place[pair[: others.row.size]]],
            np.r_[features.value, others.value],
        )
        if grouped:
            self._templates, slot = _table(templates.group, np.arange(len(templates)), count)
            self._offsets = np.zeros((*self._templates.shape, self._terms.shape[2] - width))
            places = (
                templates.group[offset.row],
                slot[offset.row],
                place[pair[others.row.size :]] - width,
            )
            self._offsets[places] = offset.data
            self._signs = np.append(templates.sign, 0.0)[self._templates][:, :, None]

    def _lay_out_terms(
        self,
        program: FactoredProgram,
        block_of_row: Indices,
        row: Indices,
        place: Indices,
        value: Floats,
    ) -> None:
        """M is a diagonal plus weighted outer products of terms: the rows, and one per cone."""
        cones, count = program.core.cones, len(self._local)
        full, element_of_row = self._kept + self._local.shape[1], self._of_block[block_of_row]
        has_term = np.bincount(row, minlength=cones.size) > 1
        has_term[: cones.linear] = True
        # A term is named by its row, or for a cone by a number after the rows'.
        element_of_term = np.r_[
            np.where(has_term, element_of_row, -1), self._of_block[cones.linear :]
        ]
        terms, slot = (
            np.flatnonzero(element_of_term >= 0),
            np.zeros(element_of_term.size, dtype=int),
        )
        self._term_rows, slot[terms] = _table(element_of_term[terms], terms, count)
        self._cone_weights = np.append(np.ones(len(cones.soc)), 0.0)
        self._terms = np.zeros((*self._term_rows.shape, full))

        element, dense = element_of_row[row], has_term[row]
        self._terms[element[dense], slot[row[dense]], place[dense]] = value[dense]
        self._diagonal = (element * full + place)[~dense], row[~dense], value[~dense] ** 2
        conic = row >= cones.linear
        term = slot[block_of_row[row[conic]] + cones.size - cones.linear]
        places = np.ravel_multi_index((element[conic], term, place[conic]), self._terms.shape)
        self._rank_one = places, row[conic] - cones.linear, value[conic]
        self._row_counts = cones.size, cones.size - cones.linear

    @property
    def entries(self) -> int:
        """The size of the arrays that a factor needs."""
        count, terms, full = self._terms.shape
        return int(count * full * (full + terms))

    def is_definite(self) -> bool:
        """Whether the blocks alone determine the local variables, without the equalities."""
        terms, diagonal = (
            self._terms[:, :, self._kept :],
            self._diagonals(np.ones(self._row_counts[0])),
        )
        matrix = terms.mT @ terms
        _diagonal_of(matrix)[:] += diagonal[:, self._kept :]
        roots = np.sqrt(_diagonal_of(matrix))
        if not roots.all():
            return False
        return bool(
            np.linalg.eigvalsh(matrix / roots[:, None] / roots[:, :, None]).min() > _DEPENDENT
        )

    def admits(self, budget: Indices) -> bool:
        """Whether these budgets of the templates leave the local variables local."""
        budgeted = budget >= 0
        if not self.grouped:
            return not self.holds_block[budget[budgeted]].any()
        element = np.append(self._of_block[budget], -1)[self._templates]
        outside = np.append(budgeted, False)[self._templates] & (
            element != np.arange(len(element))[:, None]
        )
        has_local = self._offsets[:, :, self._kept - self.width :].any(axis=2)
        return not (outside & (has_local | (element >= 0))).any()

    def place_in(self, kept: Mask) -> None:
        """Prepare to add to a matrix on the `kept` variables."""
        size, (count, scores) = int(kept.sum()), self._mix.shape
        shared = np.append(np.cumsum(kept) - 1, size - 1)[self._shared]
        self._shared_places = (shared[:, :, None] * size + shared[:, None, :]).ravel()
        if self.grouped:
            first_other, slots = scores * self.width, self._shared.shape[1]
            element, score = np.nonzero(self._mix)
            rows = score[:, None] * (size - first_other) + shared[element] - first_other
            columns = element[:, None] * slots + np.arange(slots)
            values = self._mix[element, score].repeat(slots)
            shape = scores * (size - first_other), count * slots
            self._to_border = compact(
                sparse.csr_array((values, (rows.ravel(), columns.ravel())), shape)
            )

    def _diagonals(self, weights: Floats) -> Floats:
        places, rows, squares = self._diagonal
        count, _, full = self._terms.shape
        diagonal = _sums(places, squares * weights[rows], (count, full))
        diagonal[:, self._kept :] += self._curvature
        return diagonal

    def eliminate(
        self, weights: Floats, rank_one: Floats, samples: SampleTerms | None
    ) -> Elimination:
        """Factor M_ll, for the core rows' `weights` and the cones' `rank_one` vectors."""
        width, kept = self.width, self._kept
        places, rows, values = self._rank_one
        terms = _sums(places, values * rank_one[rows], self._terms.shape)
        terms += self._terms
        if samples and samples.charged is not None:
            charges = self._term_rows[:, :, None] == samples.budget[self._templates][:, None, :]
            terms -= charges @ self._in_elements(samples.charged)
        weighted = (
            terms * np.concatenate([weights, self._cone_weights])[self._term_rows][:, :, None]
        )
        # The border is M without the rows of mix · W.
        border, diagonal = weighted[:, :, width:].mT @ terms, self._diagonals(weights)
        _diagonal_of(border[:, :, width:])[:] += diagonal[:, width:]
        if samples:
            border += self._offsets.mT @ self._in_elements(samples.own)
        coupling, inverse = _forward_substitution(border[:, kept - width :], kept)
        border = border[:, : kept - width, :kept] - coupling[:, :, width:].mT @ coupling
        left = np.concatenate([weighted[:, :, :width], -coupling[:, :, :width]], axis=1)
        right = np.concatenate([terms[:, :, :width], coupling[:, :, :width]], axis=1)
        return Elimination(self, coupling, inverse, border, (left, right, diagonal[:, :width]))

    def _in_elements(self, sums: Floats) -> Floats:
        """Each template's sum of rows, in the coordinates of its element."""
        sums = sums[self._templates]
        return np.concatenate(
            [self._signs * sums[:, :, :-1], self._offsets * sums[:, :, -1:]], axis=2
        )

    def add_border(self, border: Floats, out: Floats) -> None:
        """Add the rows of the elements' shared variables to the upper triangle of `out`."""
        width, scores = self.width, self._mix.shape[1]
        np.add.at(out.ravel(), self._shared_places, border[:, :, width:].ravel())
        if self.grouped and border.size:
            columns = self._to_border @ border[:, :, :width].reshape(-1, width)
            beside = out[: scores * width, scores * width :].reshape(scores, width, -1)
            beside += columns.reshape(scores, -1, width).mT

    def kept_part(self, u: Floats) -> Floats:
        """The elements' kept coordinates of u, which ends in a 0 for the padding."""
        scores = self._mix.shape[1]
        mixed = self._mix @ u[: scores * self.width].reshape(scores, self.width)
        return np.concatenate([mixed, u[self._shared]], axis=1)

    def subtract_kept(self, values: Floats, out: Floats) -> None:
        """Subtract the transpose of `kept_part` from `out`."""
        mixed = self._mix.T @ values[:, : self.width]
        out[: mixed.size] -= mixed.ravel()
        np.subtract.at(out, self._shared.ravel(), values[:, self.width :].ravel())

    @property
    def local(self) -> Indices:
        """Each element's local variables, padded with −1."""
        return self._local


@dataclass(frozen=True, eq=False)
class Elimination:
    """U and L⁻¹ of each element, and M_kk − UᵀU.

    That is given as the `border`, and on mix · W as leftᵀ · right plus a diagonal, which still
    lacks the samples' Gram matrix. Vectors over the core variables end in an entry for the padding.
    """

    elements: Elements
    coupling: Floats
    inverse: Floats
    border: Floats
    on_features: tuple[Floats, Floats, Floats]

    def forward(self, r: Floats) -> Floats:
        """Reduce the right side r in place, and return L⁻¹r_l."""
        half = np.einsum("fij,fj->fi", self.inverse, r[self.elements.local])
        self.elements.subtract_kept(np.einsum("fi,fik->fk", half, self.coupling), r)
        return np.asarray(half)

    def backward(self, half: Floats, u: Floats) -> None:
        """Fill in the local variables of u, from its kept ones and the result of `forward`."""
        rest = half - np.einsum("fik,fk->fi", self.coupling, self.elements.kept_part(u))
        u[self.elements.local] = np.einsum("fij,fi->fj", self.inverse, rest)


def _forward_substitution(rows: Floats, kept: int) -> tuple[Floats, Floats]:
    """U and L⁻¹, from the rows [M_lk, M_ll]."""
    count, local, full = rows.shape
    work = np.zeros((local, count, full + local))
    work[:, :, :full] = rows.transpose(1, 0, 2)
    for number, row in enumerate(work):
        row[:, full + number] = 1.0
        ridge = LEAST_RIDGE * rows[:, number, kept + number]
        row /= np.sqrt(np.abs(row[:, kept + number]) + ridge)[:, None]
        if number + 1 < local:
            work[number + 1 :] -= row[:, kept + number + 1 : full].T[:, :, None] * row
    work = work.transpose(1, 0, 2)
    return np.ascontiguousarray(work[:, :, :kept]), np.ascontiguousarray(work[:, :, full:])


def _table(element: Indices, items: Indices, count: int) -> tuple[Indices, Indices]:
    """The items of each element, padded with −1, and the place of each in its element."""
    order, sizes = np.argsort(element, kind="stable"), np.bincount(element, minlength=count)
    slot = np.empty(element.size, dtype=int)
    slot[order] = np.arange(element.size) - (np.cumsum(sizes) - sizes).repeat(sizes)
    table = np.full((count, sizes.max()), -1)
    table[element, slot] = items
    return table, slot


def _sums(places: Indices, values: Floats, shape: tuple[int, ...]) -> Floats:
    return np.bincount(places, values, prod(shape)).astype(float, copy=False).reshape(shape)


def _diagonal_of(matrices: Floats) -> Floats:
    """A view that can be written to."""
    return np.asarray(np.einsum("fii->fi", matrices))
