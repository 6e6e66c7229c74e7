"""The Newton system by normal equations: one dense Cholesky factor in the core variables u.

The sample rows are Gu + Sξ ≥ at_least, and the budgets Bu + Vξ ≤ b. H⁻¹ is D on the sample rows
and E on the bounds ξ ≥ 0. C holds the core's other cone rows, and F its equalities.

1. Eliminate the multipliers dy = H⁻¹(A dx − r_y), but for those of budgets and equalities.
2. Eliminate dξ, whose pivots T = SᵀDS + E are diagonal. This leaves
       N = P + CᵀH⁻¹C + Gᵀ(D − DST⁻¹SᵀD)G,
   so a row with a slack of its own has the weight DE / (D + E).
3. Eliminate the budgets' multipliers: N += Rᵀ(H + VT⁻¹Vᵀ)⁻¹R, where R = B − VT⁻¹SᵀDG.
4. Solve N du + Fᵀdy = r, F du = r_y, as `normal_equations` describes.
"""

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats

from ..scaling import Scaling
from .normal_equations import NormalEquations


class ColumnSpace:
    """The factorisation for programs with more rows than core variables."""

    def __init__(self, program: FactoredProgram) -> None:
        self._program, self._rows = program, program.rows.gather()
        self._normal = NormalEquations(program, self._rows)
        self._budgets = program.slacks.budget_rows
        self._places = self._budgets + len(program.rows) + len(program.slacks)

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with the given H."""
        slacks, budgets = self._program.slacks, self._budgets
        self._scaling = scaling
        core, rows, bounds = self._program.split(scaling.weights)
        self._row_weights, self._pivots = rows, slacks.collect(rows) + bounds
        if budgets.size:
            compliance = slacks.spent(slacks.weight / self._pivots, core.size)[budgets]
            core = core.copy()
            core[budgets] = self._budget_weights = 1 / (1 / core[budgets] + compliance)
        self._normal.factor(scaling, core, rows, bounds, self._pivots)

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        program, slacks, budgets = self._program, self._program.slacks, self._budgets
        size, zero = program.core_size, program.cones.zero
        core, rows, bounds = program.split(self._scaling.inverse(r_y))
        if len(slacks):
            xi = free_xi = (r_x[size:] - slacks.collect(rows) - bounds) / self._pivots
            if budgets.size:
                r_budget = r_y[self._places] - slacks.spent(free_xi, core.size)[budgets]
                core[budgets] = self._budget_weights * r_budget
                xi = free_xi + slacks.charged(core) / self._pivots
            rows = rows + self._row_weights * slacks.spread(xi)
        rhs = r_x[:size] - self._rows.transposed_times(rows)
        if core.size:
            rhs += program.core.transposed_times(core)
        du, dy_zero = self._normal.solve(rhs, r_y[:zero])

        values = self._rows.times(du)
        dx, A_dx, xi = du, program.core.times(du), du[:0]
        if len(slacks):
            response = slacks.collect(self._row_weights * values) / self._pivots
            if budgets.size:
                reduced = (A_dx - slacks.spent(response, core.size))[budgets]
                core[budgets] = dy_budgets = self._budget_weights * (reduced - r_budget)
                response += slacks.charged(core) / self._pivots
            xi = free_xi - response
            dx = np.concatenate([du, xi])
            values += slacks.spread(xi)
            if budgets.size:
                A_dx += slacks.spent(xi, core.size)
        A_dx = program.join(A_dx, -values, -xi)
        dy = self._scaling.inverse(A_dx - r_y)
        dy[:zero] = dy_zero
        if budgets.size:
            dy[self._places] = dy_budgets
        return dx, dy, A_dx
