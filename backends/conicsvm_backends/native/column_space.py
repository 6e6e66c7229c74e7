"""The Newton system by normal equations: one dense Cholesky factor in the core variables u.

The sample rows are Gu + Sξ ≥ at_least, and the budgets Bu + Vξ ≤ b. H⁻¹ is D on the sample rows
and E on the bounds ξ ≥ 0. C holds the core's other cone rows, and F its equalities.

1. Eliminate the multipliers dy = H⁻¹(A dx − r_y), but for those of budgets and equalities.
2. Eliminate dξ, whose pivots T = SᵀDS + E are diagonal. This leaves
       N = P + CᵀH⁻¹C + Gᵀ(D − DST⁻¹SᵀD)G,
   so a row with a slack of its own has the weight DE / (D + E).
3. Eliminate the budgets' multipliers: N += Rᵀ(H + VT⁻¹Vᵀ)⁻¹R, where R = B − VT⁻¹SᵀDG.
4. Solve N du + Fᵀdy = r, F du = r_y by the Schur complement FN⁻¹Fᵀ.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices, Matrix, compact, dense, scale_rows

from .cholesky import Cholesky
from .scaling import Scaling
from .second_order import RankOneTerms

_TINY = 1e-8  # stands in for a zero on the diagonal of N
_LONG_ROW = 20  # entries; storing the products of longer rows' entries takes too much memory


class ColumnSpace:
    """The factorisation for programs with more rows than core variables."""

    def __init__(self, program: FactoredProgram) -> None:
        self._program, core, slacks = program, program.core, program.slacks
        self._rows = program.rows.gather()
        self._P = None if core.P is None else core.P.tocoo()
        self._A = core.fast_A if isinstance(core.fast_A, np.ndarray) else core.A.tocsr()
        self._equalities = dense(self._A[: core.cones.zero])
        self._rank_one_terms = RankOneTerms(core)
        self._products = _row_products(self._A)
        self._matrix = np.empty((program.core_size,) * 2)
        self._budgets = slacks.budget_rows
        if self._budgets.size:
            self._budget_rows = dense(self._A[self._budgets])
            # A template has at most one budget, so any of its rows tells which.
            of_template = np.full(len(program.rows.templates), -1)
            of_template[program.rows.template] = slacks.spread(slacks.budget.astype(float), hard=-1)
            self._templates_of_budget = compact(
                sparse.csr_array(self._budgets[:, None] == of_template * 1.0)
            )

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        program, slacks = self._program, self._program.slacks
        self._scaling = scaling
        core, rows, bounds = program.split(scaling.weights)
        self._row_weights, self._pivots = rows, slacks.collect(rows) + bounds
        normal = self._sample_gram(rows, bounds)
        if self._P is not None:
            normal[self._P.row, self._P.col] += self._P.data
        # The terms of low rank are gathered as rows, and added by one call in place.
        low_rank = []
        if self._budgets.size:
            low_rank.append(self._weighted_budgets(core[self._budgets]))
            core = core.copy()
            core[self._budgets] = 0.0
        if self._products:
            places, products = self._products
            normal.ravel()[places] += products @ core
        elif core.size:
            normal += dense(self._A.T @ scale_rows(self._A, core))
        if cones := scaling.second_order:
            low_rank.append(self._rank_one_terms.of(cones))
        if self._equalities.size:
            # Adding Fᵀ diag(w) F keeps the solution, and makes N definite.
            sizes = np.square(self._equalities) @ (1 / np.maximum(np.abs(normal.diagonal()), _TINY))
            self._equality_weights = 1 / np.where(sizes > 0, sizes, 1.0)
            low_rank.append(scale_rows(self._equalities, np.sqrt(self._equality_weights)))
        if low_rank:
            blas.dsyrk(1.0, np.vstack(low_rank).T, 1.0, normal.T, lower=True, overwrite_c=True)
        self._normal = Cholesky(normal)
        if self._equalities.size:
            self._solved_equalities = self._normal.solve(self._equalities.T)
            self._schur = Cholesky(self._equalities @ self._solved_equalities)

    def _sample_gram(self, rows: Floats, bounds: Floats) -> Floats:
        slacks = self._program.slacks
        effective = rows * slacks.spread(bounds / self._pivots, hard=1.0) if len(slacks) else rows
        gram = self._rows.gram(effective, out=self._matrix)
        # Rows i, j of one slack add DᵢDⱼ/T · (gᵢ − gⱼ)(gᵢ − gⱼ)ᵀ, a form in which nothing cancels.
        if slacks.any_shared:
            first, second, differences = self._sharing_rows
            weights = rows[first] * rows[second] / self._pivots[slacks.of_row[first]]
            scaled = scale_rows(differences, np.sqrt(weights))
            gram += scaled.T @ scaled
        return gram

    @cached_property
    def _sharing_rows(self) -> tuple[Indices, Indices, Floats]:
        """Every two rows that share a slack, and their difference."""
        of_row = self._program.slacks.of_row
        order = np.argsort(of_row, kind="stable")[np.count_nonzero(of_row < 0) :]
        pairs = []
        for apart in range(1, np.bincount(of_row[order]).max()):
            alike = of_row[order[:-apart]] == of_row[order[apart:]]
            pairs.append([order[:-apart][alike], order[apart:][alike]])
        first, second = np.hstack(pairs)
        return first, second, self._rows.array[first] - self._rows.array[second]

    def _weighted_budgets(self, weights: Floats) -> Floats:
        slacks, count = self._program.slacks, self._program.core.b.size
        share = slacks.weight / self._pivots
        through_slacks = self._rows.template_rows(
            self._row_weights * slacks.spread(share), self._templates_of_budget
        )
        self._reduced_budgets = self._budget_rows - through_slacks
        self._budget_weights = 1 / (1 / weights + slacks.spent(share, count)[self._budgets])
        return np.asarray(scale_rows(self._reduced_budgets, np.sqrt(self._budget_weights)))

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        program, slacks, budgets = self._program, self._program.slacks, self._budgets
        size, zero = program.core_size, program.cones.zero
        core, rows, bounds = program.split(self._scaling.inverse(r_y))
        if budgets.size:
            core[budgets] = 0.0
        if len(slacks):
            free_xi = (r_x[size:] - slacks.collect(rows) - bounds) / self._pivots
            rows = rows + self._row_weights * slacks.spread(free_xi)
        rhs = r_x[:size] - self._rows.transposed_times(rows)
        if core.size:
            rhs += program.core.transposed_times(core)
        if budgets.size:
            r_budget = (program.split(r_y)[0] - slacks.spent(free_xi, core.size))[budgets]
            rhs += (self._budget_weights * r_budget) @ self._reduced_budgets
        if zero:
            du = self._normal.solve(rhs + (self._equality_weights * r_y[:zero]) @ self._equalities)
            dy_zero = self._schur.solve(self._equalities @ du - r_y[:zero])
            du -= self._solved_equalities @ dy_zero
        else:
            du = self._normal.solve(rhs)

        values = self._rows.times(du)
        dx, A_dx, xi = du, program.core.times(du), du[:0]
        if len(slacks):
            slack_terms = slacks.collect(self._row_weights * values)
            if budgets.size:
                dy_core = np.zeros(core.size)
                dy_core[budgets] = self._budget_weights * (self._reduced_budgets @ du - r_budget)
                slack_terms += slacks.charged(dy_core)
            xi = free_xi - slack_terms / self._pivots
            dx, values = np.concatenate([du, xi]), values + slacks.spread(xi)
            A_dx += slacks.spent(xi, core.size)
        A_dx = program.join(A_dx, -values, -xi)
        dy = self._scaling.inverse(A_dx - r_y)
        if zero:
            dy[:zero] = dy_zero
        if budgets.size:
            dy[budgets + len(program.rows) + len(slacks)] = dy_core[budgets]
        return dx, dy, A_dx


def _row_products(A: Matrix) -> tuple[Indices, Matrix] | None:
    """For a sparse A, the non-zero places of Aᵀ diag(w) A and the map from w to their values."""
    if (
        isinstance(A, np.ndarray)
        or np.sum((counts := np.diff(A.indptr)) ** 2.0) > _LONG_ROW * A.nnz
    ):
        return None
    row = np.arange(A.shape[0]).repeat(counts)
    first = np.arange(A.nnz).repeat(counts[row])
    second = A.indptr[row[first]] + np.arange(first.size) - np.searchsorted(first, first)
    places, slot = np.unique(
        A.indices[first] * np.int64(A.shape[1]) + A.indices[second], return_inverse=True
    )
    layout = A.data[first] * A.data[second], (slot, row[first])
    return places, sparse.csr_array(layout, shape=(places.size, A.shape[0]))
