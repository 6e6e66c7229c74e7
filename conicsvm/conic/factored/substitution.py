"""Removing variables from a program by solving one row for each, and the exact way back.

With the pivot d of variable t in row p, t = (b_p − s_p − A_p x) / d. Putting that into the other
rows and the objective leaves a program in x and s_p. Column t's dual equation gives back

    y_p = −(c_t + A_tᵀ y) / d.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, scale_rows
from ..program import ConeProgram, Program


@dataclass(frozen=True, eq=False)
class Substitution:
    """Solves each of a program's linear `rows` for its one among the `variables`.

    No such row has another of them, and P has none.
    """

    program: Program
    rows: Indices
    variables: Indices

    @cached_property
    def other_rows(self) -> Indices:
        """The rows that are left, in order."""
        return np.delete(np.arange(self.program.b.size), self.rows)

    @cached_property
    def other_variables(self) -> Indices:
        """The variables that are left, in order."""
        return np.delete(np.arange(self.program.c.size), self.variables)

    @cached_property
    def _pivots(self) -> Floats:
        return np.asarray(self.program.A[:, self.variables][self.rows].diagonal())

    @cached_property
    def _solved(self) -> tuple[Matrix, Matrix]:
        """A_p / d, and the other rows, both on the other variables."""
        A = self.program.A[:, self.other_variables].tocsr()
        return scale_rows(A[self.rows], 1 / self._pivots), A[self.other_rows]

    @cached_property
    def _columns(self) -> Matrix:
        return sparse.csr_array(self.program.A[:, self.variables])[self.other_rows]

    @property
    def slack_columns(self) -> Matrix:
        """The coefficients of each s_p in the other rows."""
        return self._columns @ sparse.diags_array(-1 / self._pivots)

    @property
    def slack_costs(self) -> Floats:
        """The coefficient of each s_p in the objective."""
        return np.asarray(-self.program.c[self.variables] / self._pivots)

    @cached_property
    def reduced(self) -> ConeProgram:
        """The program in the other variables, at s_p = 0."""
        program, kept, (solved, A) = self.program, self.other_variables, self._solved
        values, costs = program.b[self.rows] / self._pivots, program.c[self.variables]
        cones, equalities = program.cones, int(np.sum(self.rows < program.cones.zero))
        zero, nonneg = cones.zero - equalities, cones.nonneg - self.rows.size + equalities
        reduced = ConeProgram.unchecked(
            sparse.csc_array(A - self._columns @ solved),
            program.b[self.other_rows] - self._columns @ values,
            program.c[kept] - costs @ solved,
            replace(cones, zero=zero, nonneg=nonneg),
            None if program.P is None else program.P[:, kept][kept],
        )
        reduced.objective_constant = program.objective_constant + float(costs @ values)
        return reduced

    def restore(
        self, x: Floats, y: Floats, s: Floats, slacks: Floats | float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """The program's point, from the reduced one's and the `slacks` s_p."""
        program, rows = self.program, self.rows
        full_x, (full_y, full_s) = np.empty(program.c.size), np.empty((2, program.b.size))
        full_x[self.other_variables], full_y[self.other_rows], full_s[self.other_rows] = x, y, s
        full_x[self.variables] = (program.b[rows] - slacks) / self._pivots - self._solved[0] @ x
        full_y[rows] = -(program.c[self.variables] + y @ self._columns) / self._pivots
        full_s[rows] = slacks
        return full_x, full_y, full_s
