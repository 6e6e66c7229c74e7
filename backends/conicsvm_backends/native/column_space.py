"""The Newton system by normal equations: one dense Cholesky factor in the core variables."""

import numpy as np
from scipy import sparse

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Matrix, compact, dense, scale_rows

from .cholesky import Cholesky
from .scaling import Scaling

_SMALL_GRAM = 3_000_000  # multiplications; below this one product with the explicit rows is best


class ColumnSpace:
    """Solves P dx + Aᵀdy = r_x, A dx − H dy = r_y by eliminating dy and then the slacks.

    A row of weight D whose slack's bound has weight E acts on the core with weight DE/(D + E).
    Budgets couple the slacks, so they join after the slacks are gone. Equalities come last, as a
    small Schur complement.
    """

    def __init__(self, program: FactoredProgram) -> None:
        self._program, core, slacks = program, program.core, program.slacks
        self._rows = program.rows.gather()
        self._P = None if core.P is None else core.P.tocoo()
        self._A = core.fast_A if isinstance(core.fast_A, np.ndarray) else core.A.tocsr()
        self._equalities = dense(self._A[: core.cones.zero])
        small = len(program.rows) * program.core_size**2 <= _SMALL_GRAM
        self._G = self._rows.to_dense() if small or slacks.any_shared else None
        self._matrix = np.empty((program.core_size,) * 2)
        self._budgets = np.unique(slacks.budget[slacks.budget >= 0])
        if self._budgets.size:
            self._budget_rows = dense(self._A[self._budgets])
            # A head has at most one budget, so any of its rows tells which.
            of_head = np.full(len(program.rows.heads), -1)
            of_head[program.rows.head] = slacks.spread(slacks.budget.astype(float), hard=-1)
            self._heads_of_budget = compact(
                sparse.csr_array(self._budgets[:, None] == of_head * 1.0)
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
        if self._budgets.size:
            normal += self._budget_gram(core[self._budgets])
            core = core.copy()
            core[self._budgets] = 0.0
        if core.size:
            normal += self._core_gram(core)
        if self._equalities.size:
            # Any multiple of the equalities may be added; this one makes the matrix definite.
            sizes = np.square(self._equalities) @ (1 / np.maximum(normal.diagonal(), 1e-8))
            self._penalty = 1 / np.where(sizes > 0, sizes, 1.0)
            normal += self._equalities.T @ scale_rows(self._equalities, self._penalty)
        self._normal = Cholesky(normal)
        if self._equalities.size:
            self._pulled = self._normal.solve(self._equalities.T)
            self._schur = Cholesky(self._equalities @ self._pulled)

    def _sample_gram(self, rows: Floats, bounds: Floats) -> Floats:
        slacks = self._program.slacks
        effective = rows * slacks.spread(bounds / self._pivots, hard=1.0)
        if self._G is None:
            return self._rows.gram(effective, out=self._matrix)
        scaled = scale_rows(self._G, np.sqrt(effective))
        gram: Floats = scaled.T @ scaled
        if slacks.any_shared:
            # What remains is each slack's weighted scatter about its mean row; no terms cancel.
            shared = np.flatnonzero((slacks.of_row >= 0) & ~slacks.private)
            owner, totals = slacks.of_row[shared], slacks.collect(rows)
            layout = rows[shared] / totals[owner], (owner, np.arange(shared.size))
            means = sparse.csr_array(layout, shape=(len(slacks), shared.size)) @ self._G[shared]
            weights = rows[shared] * (totals / self._pivots)[owner]
            scatter = scale_rows(self._G[shared] - means[owner], np.sqrt(weights))
            gram += scatter.T @ scatter
        return gram

    def _budget_gram(self, weights: Floats) -> Floats:
        slacks, count = self._program.slacks, self._program.core.b.size
        share = slacks.weight / self._pivots
        pulls = self._rows.head_rows(
            self._row_weights * slacks.spread(share), self._heads_of_budget
        )
        self._reduced_budgets = self._budget_rows - pulls
        self._budget_weights = 1 / (1 / weights + slacks.spent(share, count)[self._budgets])
        scaled = scale_rows(self._reduced_budgets, np.sqrt(self._budget_weights))
        return np.asarray(scaled.T @ scaled)

    def _core_gram(self, weights: Floats) -> Floats:
        gram = dense(self._A.T @ scale_rows(self._A, weights))
        if cones := self._scaling.second_order:
            spikes = cone_spikes(self._A, cones.spike, cones.cones.heads)
            gram += spikes.T @ spikes
        return gram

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
        rhs = r_x[:size] - (
            self._rows.transposed_times(rows) if self._G is None else rows @ self._G
        )
        if core.size:
            rhs += program.core.transposed_times(core)
        if budgets.size:
            r_budget = (program.split(r_y)[0] - slacks.spent(free_xi, core.size))[budgets]
            rhs += (self._budget_weights * r_budget) @ self._reduced_budgets
        if zero:
            du = self._normal.solve(rhs + (self._penalty * r_y[:zero]) @ self._equalities)
            dy_zero = self._schur.solve(self._equalities @ du - r_y[:zero])
            du -= self._pulled @ dy_zero
        else:
            du = self._normal.solve(rhs)

        values = self._rows.times(du) if self._G is None else self._G @ du
        dx, moved, xi = du, program.core.times(du), du[:0]
        if len(slacks):
            force = slacks.collect(self._row_weights * values)
            if budgets.size:
                dy_core = np.zeros(core.size)
                dy_core[budgets] = self._budget_weights * (self._reduced_budgets @ du - r_budget)
                force += slacks.charged(dy_core)
            xi = free_xi - force / self._pivots
            dx, values = np.concatenate([du, xi]), values + slacks.spread(xi)
            moved += slacks.spent(xi, core.size)
        moved = program.join(moved, -values, -xi)
        dy = self._scaling.inverse(moved - r_y)
        if zero:
            dy[:zero] = dy_zero
        if budgets.size:
            dy[budgets + len(program.rows) + len(slacks)] = dy_core[budgets]
        return dx, dy, moved


def cone_spikes(A: Matrix, spike: Floats, heads: np.ndarray) -> Floats:
    """For each second-order cone, its part of `spike` times its rows, which end A."""
    first = A.shape[0] - spike.size
    if isinstance(A, np.ndarray):
        return np.add.reduceat(A[first:] * spike[:, None], heads)
    layout = spike, first + np.arange(spike.size), np.append(heads, spike.size)
    return dense(sparse.csr_array(layout, shape=(heads.size, A.shape[0])) @ A)
