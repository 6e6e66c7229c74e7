"""A point of the interior-point method, and how near it is to an answer."""

from typing import NamedTuple

import numpy as np

from conicsvm.conic import Claim, FactoredProgram
from conicsvm.conic.arrays import Floats, largest

from .tuning import ERROR


class Iterate(NamedTuple):
    """(x, y, s, κ) at τ = 1, with the residuals of its dual, primal and gap equations.

    `errors` holds its relative error as a solution, and as each certificate that it could be.
    A gap is measured against `size`, and a dual residual against `dual_scale`. `residual` is the
    part of its error as a solution that is not the gap, and `objective_error` is the residuals'
    effect on the objective.
    """

    x: Floats
    y: Floats
    s: Floats
    kappa: float
    Px: Floats
    r_x: Floats
    r_y: Floats
    r_tau: float
    objective: float
    gap: float
    size: float
    dual_scale: float
    residual: float
    objective_error: float
    errors: dict[Claim, float]


class Evaluator:
    """Measures iterates much as the checker will, at a fraction of its cost."""

    def __init__(self, program: FactoredProgram) -> None:
        self._program = program
        self._b_size, self._c_size = largest(program.b), largest(program.c)
        columns = program.column_sizes()
        rows = program.row_terms(np.ones(columns.size))
        self._row_sizes = program.cones.pooled(np.where(rows > 0, np.minimum(rows, 1.0), 1.0))
        self._column_sizes = np.where(columns > 0, columns, 1.0)
        unit = program.objective_unit
        if unit is None:
            unit = min(ERROR.floor * self._b_size * self._c_size or 1e-12, ERROR.floor)
        self._unit = max(unit, 1e-300)
        self._gap_weight = (
            1.0 if program.core.P is None or program.cones.soc else ERROR.qp_gap_weight
        )

    def evaluate(
        self, x: Floats, y: Floats, s: Floats, kappa: float, c: Floats | None = None
    ) -> Iterate:
        """The iterate at this point, for the program's costs or for c."""
        program = self._program
        c = program.c if c is None else c
        Px, Ax, Aty = program.quadratic_times(x), program.times(x), program.transposed_times(y)
        r_x, r_y = Px + Aty + c, Ax + s - program.b
        xPx, cx, by, gap = float(x @ Px), float(c @ x), float(program.b @ y), float(s @ y)

        size = max(abs(xPx / 2 + cx), abs(xPx / 2 + by), self._unit)
        gradient = max(self._c_size, largest(Px)) or 1.0
        dual_scale = max(min(gradient, size / (largest(x) or 1.0)), ERROR.floor * gradient)
        primal = largest(r_y / self._row_sizes) / (min(self._b_size, 1.0) or 1.0)
        objective_error = float(np.abs(x) @ np.abs(r_x) + np.abs(y) @ np.abs(r_y))
        residual = ERROR.residual_weight * max(primal, largest(r_x) / dual_scale)
        weighted_gap = self._gap_weight * gap + ERROR.residual_weight * objective_error
        errors = {Claim.SOLVED: max(residual, weighted_gap / size)}
        if by < 0:
            defect = largest(Aty / self._column_sizes)
            errors[Claim.INFEASIBLE] = ERROR.infeasible_weight * defect * self._b_size / -by
        if cx < 0:
            defect = max(largest((Ax + s) / self._row_sizes), largest(Px))
            errors[Claim.UNBOUNDED] = ERROR.unbounded_weight * defect * self._c_size / -cx
        r_tau, objective = kappa + cx + by + xPx, xPx / 2 + cx
        return Iterate(
            x,
            y,
            s,
            kappa,
            Px,
            r_x,
            r_y,
            r_tau,
            objective,
            gap,
            size,
            dual_scale,
            residual,
            objective_error,
            errors,
        )
