"""The Newton system in the space of the sample rows, for text, kernels and other wide data.

The variables are the weights W, the other core variables v and the slacks ξ. If the objective and
the cones treat all features alike, their curvature is M = L ⊗ I in W, for a K × K matrix L, and Q
in v, plus a rank-one term per cone. The sample rows, the budgets and those terms (with H = 1) are
retained as rows [R_W, R_v, R_ξ] with multipliers z. H⁻¹ is E on the bounds ξ ≥ 0.

1. Eliminate dW = M⁻¹(r_W − R_Wᵀz) and dξ. The Schur complement needs only inner products of rows:
       S = R_W M⁻¹ R_Wᵀ + R_ξ E⁻¹ R_ξᵀ + H.
2. Eliminate z = S⁻¹(R_v dv + r). With F the core's other linear rows, a small LU factor solves
       (Q + R_vᵀ S⁻¹ R_v) dv + Fᵀdy = r_v − R_vᵀ S⁻¹ r,    F dv − H dy = r_y.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Matrix, dense, largest, scale_rows

from .cholesky import Cholesky
from .scaling import Scaling
from .second_order import RankOneTerms

_ALIKE, _SINGULAR = 1e-10, 1e-12  # relative sizes that rounding error can explain
_EQUALITY_RIDGE = 1e-14  # stands in for H = 0, so that dependent equalities can be factored


class RowSpace:
    """The factorisation for programs with fewer rows than core variables, if it `applies`."""

    def __init__(self, program: FactoredProgram) -> None:
        self._program, core, slacks = program, program.core, program.slacks
        self._rows = rows = program.rows.gather()
        self._shape = rows.templates.mix.shape[1], rows.Z.shape[1]
        self._wide = wide = self._shape[0] * self._shape[1]
        A, linear = core.A.tocsr(), core.cones.linear
        self._cone_rows, self._rank_one_terms = A[linear:], RankOneTerms(core)
        self._cone_columns = self._cone_rows.T
        self._P = sparse.csr_array((core.c.size,) * 2) if core.P is None else core.P.tocsr()
        # L and Q can be read from the columns of the first feature's weights and of v.
        narrow = np.r_[0 : wide : self._shape[1], wide : core.c.size]
        self._narrow_P = dense(self._P[narrow][:, narrow])
        self._narrow_cone_rows = self._cone_rows[:, narrow]
        self._budgets = slacks.budget_rows
        self._unbudgeted = np.setdiff1d(np.arange(linear), self._budgets)
        self._linear_rows = dense(A[:linear, wide:])
        self.applies = A[:linear, :wide].nnz == 0 and self._treats_features_alike()
        self._inner_products: Floats | None = None

    def _treats_features_alike(self) -> bool:
        """Probe the curvature with a random vector, under random weights on the cones."""
        random, cones = np.random.default_rng(0), self._program.core.cones
        weights = random.uniform(1, 2, len(cones.soc)).repeat(np.array(cones.soc, dtype=int))
        L, others = self._curvature(weights)
        u = random.normal(size=self._program.core_size)
        exact = self._P @ u + (weights * (self._cone_rows @ u)) @ self._cone_rows
        assumed = np.append(L @ u[: self._wide].reshape(self._shape), others @ u[self._wide :])
        alike = largest(exact - assumed) <= _ALIKE * largest(exact)
        return bool(alike and np.linalg.eigvalsh(L)[0] > _SINGULAR * largest(L))

    def _curvature(self, cone_weights: Floats) -> tuple[Floats, Floats]:
        """L and Q."""
        count, rows = self._shape[0], self._narrow_cone_rows
        narrow = self._narrow_P
        if cone_weights.size:
            narrow = narrow + dense(rows.T @ scale_rows(rows, cone_weights))
        return narrow[:count, :count], narrow[count:, count:]

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        program, rows, templates = self._program, self._rows, self._rows.templates
        self._scaling, cones = scaling, scaling.second_order
        core, row_weights, self._bound_weights = program.split(scaling.weights)
        L, others = self._curvature(core[program.core.cones.linear :])
        self._inverse_L = Cholesky(L.copy()).solve(np.eye(len(L)))
        self._rank_one_rows = np.zeros((0, program.core_size))
        if cones:
            self._rank_one_rows = self._rank_one_terms.of(cones)
        self._sample, self._budget, self._rank_one = _slices(
            len(program.rows), self._budgets.size, len(self._rank_one_rows)
        )

        if self._inner_products is None:
            self._inner_products = dense(rows.Z @ rows.Z.T)
        matrix = np.zeros((self._rank_one.stop,) * 2)
        by_template = (templates.mix @ self._inverse_L @ templates.mix.T)[:, rows.template]
        for template, run in program.rows.runs():
            np.multiply(
                self._inner_products[run], by_template[template], out=matrix[run, self._sample]
            )
        for place, rank_one in enumerate(self._rank_one_rows, self._rank_one.start):
            matrix[place] = matrix[:, place] = self._retained_times(self._solve_weights(rank_one))
        diagonal = np.concatenate(
            [1 / row_weights, 1 / core[self._budgets], np.ones(len(self._rank_one_rows))]
        )
        matrix.flat[:: len(matrix) + 1] += diagonal
        self._add_slacks(matrix)
        self._schur = Cholesky(matrix)

        self._coupling = np.vstack(
            [
                -dense(templates.fast_offset[rows.template]),
                self._linear_rows[self._budgets],
                self._rank_one_rows[:, self._wide :],
            ]
        )
        self._solved_coupling = self._schur.solve(self._coupling)
        F = self._linear_rows[self._unbudgeted]
        weights = core[self._unbudgeted]
        diagonal = np.divide(
            1.0, weights, out=np.full(weights.size, _EQUALITY_RIDGE), where=weights > 0
        )
        small = np.block(
            [[others + self._coupling.T @ self._solved_coupling, F.T], [F, -np.diag(diagonal)]]
        )
        # A variable that nothing involves stays where it is.
        small.flat[:: len(small) + 1] += ~small.any(axis=1)
        self._small = lapack.dgetrf(small)[:2] if small.size else None

    def _add_slacks(self, matrix: Floats) -> None:
        """Add R_ξ E⁻¹ R_ξᵀ."""
        slacks = self._program.slacks
        if not len(slacks):
            return
        soft, budgeted = np.flatnonzero(slacks.of_row >= 0), np.flatnonzero(slacks.budget >= 0)
        budget = self._budget.start + np.searchsorted(self._budgets, slacks.budget[budgeted])
        values = np.append(-np.ones(soft.size), slacks.weight[budgeted])
        places = np.append(soft, budget), np.append(slacks.of_row[soft], budgeted)
        self._slack_columns: Matrix = sparse.csr_array((values, places), (len(matrix), len(slacks)))
        coupling = (
            self._slack_columns @ scale_rows(self._slack_columns.T, 1 / self._bound_weights)
        ).tocoo()
        matrix[coupling.row, coupling.col] += coupling.data

    def _solve_weights(self, u: Floats) -> Floats:
        """(L ⊗ I)⁻¹ on the weights of u, and 0 on the rest."""
        weights = self._inverse_L @ u[: self._wide].reshape(self._shape)
        return np.append(weights, np.zeros(u.size - self._wide))

    def _retained_times(self, u: Floats) -> Floats:
        """R_W times the weights of u, whose other entries must be 0."""
        return np.concatenate(
            [-self._rows.times(u), np.zeros(self._budgets.size), self._rank_one_rows @ u]
        )

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        dx, dy, A_dx = self._eliminate(r_x, r_y)
        if self._scaling.second_order:  # refine once, as the rank-one terms lose digits
            missed = r_y - A_dx + self._scaling.times(dy)
            more_x, more_y, more_A_dx = self._eliminate(np.zeros(dx.size), missed)
            return dx + more_x, dy + more_y, A_dx + more_A_dx
        return dx, dy, A_dx

    def _eliminate(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        program, slacks, cones = self._program, self._program.slacks, self._scaling.second_order
        size, linear = program.core_size, program.core.cones.linear
        r_core, r_rows, r_bounds = program.split(r_y)
        r_u, r_rank_one = r_x[:size], np.zeros(0)
        if cones:
            r_u = r_u + self._cone_columns @ (cones.diagonal * r_core[linear:])
            r_rank_one = cones.cones.dots(cones.rank_one, r_core[linear:])
        r_retained = np.concatenate([r_rows, r_core[self._budgets], r_rank_one])
        if len(slacks):
            r_retained -= self._slack_columns @ (r_x[size:] / self._bound_weights - r_bounds)

        z = self._schur.solve(self._retained_times(self._solve_weights(r_u)) - r_retained)
        small = np.append(r_u[self._wide :] - z @ self._coupling, r_core[self._unbudgeted])
        if self._small:
            small = lapack.dgetrs(*self._small, small)[0]
        others, dy_unbudgeted = np.split(small, [size - self._wide])
        z += self._solved_coupling @ others
        from_rows = z[self._rank_one] @ self._rank_one_rows - self._rows.transposed_times(
            z[self._sample]
        )
        dx = self._solve_weights(r_u - from_rows)
        dx[self._wide :] = others

        dy_core, dy_bounds = np.zeros(r_core.size), np.zeros(0)
        dy_core[self._unbudgeted], dy_core[self._budgets] = dy_unbudgeted, z[self._budget]
        if cones:
            excess = self._cone_rows @ dx - r_core[linear:]
            dy_core[linear:] = (
                cones.diagonal * excess + cones.rank_one * z[self._rank_one][cones.cones.cone]
            )
        if len(slacks):
            dy_bounds = z @ self._slack_columns - r_x[size:]
            dx = np.append(dx, -r_bounds - dy_bounds / self._bound_weights)
        return dx, program.join(dy_core, z[self._sample], dy_bounds), program.times(dx)


def _slices(first: int, second: int, third: int) -> tuple[slice, slice, slice]:
    return (
        slice(0, first),
        slice(first, first + second),
        slice(first + second, first + second + third),
    )
