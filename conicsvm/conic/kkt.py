"""The KKT checker: what an answer is worth, recomputed from the program alone."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, largest
from .program import Program

# A certificate with residual r rules out solutions up to 1/r times the natural size. Data that
# are separable by 1e-6 of their spread have solutions of size 1e6, so `tol` would not do.
CERTIFICATE_TOL = 1e-9

# Large terms that cancel excuse rounding error, but no more, or a huge x would excuse anything.
_CANCELLATION = 1e-4


@dataclass(frozen=True)
class KKTReport:
    """Relative residuals, each the worst over its rows, columns or cones.

    For a solution, `primal` measures Ax + s − b, `dual` Px + Aᵀy + c, `gap` the difference of the
    two objectives, and `cone` the distance of s and y from their cones. For a certificate of
    infeasibility, `dual` measures Aᵀy; for a ray, `primal` measures how far −Ax is from K and
    `dual` measures Px. `bound` is the dual objective, less what its residual is worth at x: a
    lower bound on the optimum if `dual` and `cone` pass.
    """

    primal: float
    dual: float
    gap: float
    cone: float
    tol: float
    bound: float = -np.inf

    @classmethod
    def rejected(cls, tol: float) -> "KKTReport":
        """The report on an answer that has nothing to check."""
        return cls(np.inf, np.inf, np.inf, np.inf, tol)

    @property
    def worst(self) -> float:
        """The largest residual."""
        residuals = [self.primal, self.dual, self.gap, self.cone]
        return float(np.inf if np.isnan(residuals).any() else max(residuals))

    @property
    def passed(self) -> bool:
        """Whether every residual is within the tolerance."""
        return self.worst <= self.tol

    def proves_at_least(self, value: float) -> bool:
        """Whether the dual side alone shows that the optimum is at least `value`."""
        return self.dual <= self.tol and self.cone <= self.tol and self.bound >= value

    def __str__(self) -> str:
        return (
            f"primal {self.primal:.1e}, dual {self.dual:.1e}, gap {self.gap:.1e}, "
            f"cone {self.cone:.1e} ({'within' if self.passed else 'beyond'} {self.tol:g})"
        )


@np.errstate(over="ignore", invalid="ignore")
def check_solution(program: Program, x: Floats, y: Floats, s: Floats, tol: float) -> KKTReport:
    """Judge (x, y, s) as an optimum of the program."""
    if not _finite(x, y, s):
        return KKTReport.rejected(tol)
    b, c, cones = program.b, program.c, program.cones
    row_sizes = program.row_terms(np.ones(x.size))
    x_unit = max(largest(x), _least_ratio(b, row_sizes))

    # The arrays over all rows are reused in place: there may be many millions of rows.
    scale = np.minimum(np.multiply(row_sizes, x_unit, out=row_sizes), 1.0, out=row_sizes)
    np.maximum(scale, program.row_terms(_CANCELLATION * x), out=scale)
    for vector in (b, s):
        np.maximum(scale, np.abs(vector), out=scale)
    scale[scale == 0] = 1.0
    cones.pooled(scale)
    s, s_distance = _inside(program, s, scale, dual=False)
    residual = program.times(x)
    residual += s
    residual -= b
    Px = program.quadratic_times(x)
    gradient = max(largest(c), largest(Px))
    y_unit = max(largest(y), _CANCELLATION * gradient if gradient else 1.0)
    y, y_distance = _inside(program, y, y_unit, dual=True)
    gap = abs(s @ y) + np.abs(residual, out=residual) @ np.abs(y)
    primal = largest(np.divide(residual, scale, out=residual))
    del residual, scale, row_sizes

    residual = Px + program.transposed_times(y) + c
    objective, bound = float(x @ (Px / 2 + c)), float(-(x @ Px) / 2 - b @ y)
    size = max(abs(objective), abs(bound), _objective_unit(program, x_unit))
    # A column whose own terms vanish is judged by what its residual could do to the objective.
    floor = min(gradient or np.inf, size / x_unit)
    terms = _CANCELLATION * program.column_terms(y)
    scale = np.maximum(np.maximum(np.abs(c), np.abs(Px)), np.maximum(terms, floor))
    # The gap is sᵀy plus what the residuals are worth, in magnitude so that errors cannot cancel.
    worth = float(np.abs(x) @ np.abs(residual))
    gap, bound = float(gap + worth) / size, bound - worth
    return KKTReport(
        primal, largest(residual / scale), gap, max(s_distance, y_distance), tol, bound
    )


@np.errstate(over="ignore", invalid="ignore")
def check_infeasibility(program: Program, y: Floats, tol: float) -> KKTReport:
    """Judge y as a proof that no point is feasible: y ∈ K*, Aᵀy = 0 and bᵀy < 0."""
    tol = min(tol, CERTIFICATE_TOL)
    if not _finite(y):
        return KKTReport.rejected(tol)
    y = program.cones.project(y, dual=True)
    contradiction = -float(program.b @ y)
    if not contradiction > 1e-12 * (np.abs(program.b) @ np.abs(y)):
        return KKTReport.rejected(tol)
    residual = _worst_ratio(program.transposed_times(y), program.column_sizes())
    return KKTReport(0.0, residual * largest(program.b[y != 0]) / contradiction, 0.0, 0.0, tol)


@np.errstate(over="ignore", invalid="ignore")
def check_ray(program: Program, x: Floats, tol: float) -> KKTReport:
    """Judge x as a direction of endless descent: −Ax ∈ K, Px = 0 and cᵀx < 0."""
    tol = min(tol, CERTIFICATE_TOL)
    if not _finite(x):
        return KKTReport.rejected(tol)
    descent = -float(program.c @ x)
    if not descent > 1e-12 * (np.abs(program.c) @ np.abs(x)):
        return KKTReport.rejected(tol)
    # Rows are compared in columns of equal size, so that a small column cannot hide a violation.
    columns = program.column_sizes()
    units = np.divide(1.0, columns, out=np.ones_like(columns), where=columns > 0)
    s = -program.times(x)
    rows = program.cones.pooled(program.row_terms(units))
    outside = _worst_ratio(s - program.cones.project(s), rows) * largest(program.c * units)
    curvature = _worst_ratio(program.quadratic_times(x), program.quadratic_diagonal())
    return KKTReport(outside / descent, curvature * largest(program.c) / descent, 0.0, 0.0, tol)


def _finite(*vectors: Floats) -> bool:
    return all(np.isfinite(vector.sum()) for vector in vectors)


def _inside(
    program: Program, vector: Floats, scale: Floats | float, *, dual: bool
) -> tuple[Floats, float]:
    """The vector moved into its cone, and the relative distance that it moved."""
    cones = program.cones
    if not (cones.zero or cones.block_sizes.size) and vector.min(initial=0.0) >= 0:
        return vector, 0.0
    nearest = cones.project(vector, dual=dual)
    moved = vector - nearest
    return nearest, largest(np.divide(moved, scale, out=moved))


def _worst_ratio(residual: Floats, sizes: Floats) -> float:
    return largest(residual / np.where(sizes > 0, sizes, sizes.max(initial=0.0) * 1e-12 or 1.0))


def _least_ratio(b: Floats, row_sizes: Floats) -> float:
    """The size of x at which the first right side starts to matter; 1 if there is none."""
    ratios = np.divide(b, row_sizes, out=np.zeros(b.size), where=row_sizes > 0)
    least = float(np.abs(ratios, out=ratios).min(where=ratios > 0, initial=np.inf))
    return least if least < np.inf else 1.0


def _objective_unit(program: Program, x_unit: float) -> float:
    """A size well below the objective's smallest term, for programs whose optimum is 0."""
    if program.objective_unit is not None:
        return max(program.objective_unit, np.finfo(float).tiny)
    terms = np.concatenate([np.abs(program.c), program.quadratic_diagonal() * x_unit]) * x_unit
    return 1e-3 * float(terms.min(where=terms > 0, initial=1.0)) if terms.any() else 1.0
