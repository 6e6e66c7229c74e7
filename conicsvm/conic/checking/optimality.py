"""The check of an optimum, by the Karush–Kuhn–Tucker conditions:

    Ax + s = b,    Px + Aᵀy + c = 0,    s ∈ K,    y ∈ K*,    sᵀy = 0.

With sample rows, the componentwise part covers only the side constraints and variables, and the
cones of three rows. Without such cones it runs only if one of the others looks violated, which
spares a scan of the data. For the same reason their terms are estimated from each feature's typical
size. One wild cell inflates that, so terms that would excuse a residual are computed exactly.
If the binding rows hardly feel a variable of curvature P and no other constraint stops it, its
residual r adds r²/2P to the gap.

In an exponential or power cone each row has its own terms too. A violation is the least share of
them by which the rows must move to reach the cone. Distance would not do: (30, 1, 10⁹) is within a
billionth of its length of the exponential cone, although e³⁰ is 10¹³.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Indices, largest, ratios
from ..cones import Cones
from ..program import Program
from ..solution import KKTReport
from .reach import hidden_gain
from .residuals import MOST_CLEARINGS, all_finite

# Large terms that cancel excuse rounding error, but no more, or a huge x would excuse anything.
_CANCELLATION = 1e-4

_NOISE = 1e-3  # of the largest entry; a degenerate 0 is off by the root of the solver's accuracy
# A solution may fade away along a chain of rows, with no gap between its signal and its noise. So a
# row or column with no constant counts as at least this large, in natural units.
_LEAST_TERMS = 1e-5
_NEGLIGIBLE = 1e-3  # of the objective's smallest term; an optimum below it counts as 0


@np.errstate(over="ignore", invalid="ignore")
def check_solution(program: Program, x: Floats, y: Floats, s: Floats, tol: float) -> KKTReport:
    """Judge (x, y, s) as an optimum of the program."""
    if not all_finite(x, y, s):
        return KKTReport.rejected(tol)
    if not program.is_plain:
        return _measure_normwise(program, x, y, s, tol)
    units = program.equilibration
    report = _measure_normwise(program.equilibrated, *units.forward(x, y, s), tol)
    return replace(report, bound=report.bound / units.objective)


def _measure_normwise(program: Program, x: Floats, y: Floats, s: Floats, tol: float) -> KKTReport:
    """The report against the size of the whole answer, raised by any residual that it hides."""
    b, c, cones = program.b, program.c, program.cones
    side_rows, side_columns = program.side_part
    row_sizes = program.row_terms(np.ones(x.size))
    x_unit = max(largest(x), _least_ratio(program, row_sizes))

    # The arrays over all rows are reused in place: there may be many millions of rows.
    scale = np.minimum(np.multiply(row_sizes, x_unit, out=row_sizes), 1.0, out=row_sizes)
    terms = program.row_terms(x)
    if not program.is_plain and _CANCELLATION * terms.max() > 1:  # they are about to excuse a row
        terms = program.with_exact_terms.row_terms(x)
    side_terms = terms[side_rows] + _floors(program, b[side_rows], x)
    np.maximum(scale, np.multiply(terms, _CANCELLATION, out=terms), out=scale)
    del terms
    cones.pooled(np.maximum(scale, np.abs(_without_noise(program, b)), out=scale))
    scale[scale == 0] = 1.0
    cones.pooled(np.maximum(scale, np.abs(s), out=scale))
    s, s_distance = _project(cones, s, scale, dual=False)
    residual = program.times(x)
    residual += s
    residual -= b
    Px = program.quadratic_times(x)
    gradient = max(largest(c), largest(Px))
    y_unit = max(largest(y), _CANCELLATION * gradient if gradient else 1.0)
    y, y_distance = _project(cones, y, y_unit, dual=True)
    violation = residual[side_rows] - s[side_rows]
    violation[cones.zero :].clip(min=0.0, out=violation[cones.zero :])
    side_error = largest(ratios(violation, side_terms))
    gap = abs(s @ y) + np.abs(residual, out=residual) @ np.abs(y)
    primal = largest(np.divide(residual, scale, out=residual))
    del residual, scale, row_sizes

    residual = Px + program.transposed_times(y) + c
    objective, bound = float(x @ (Px / 2 + c)), float(-(x @ Px) / 2 - b @ y)
    size = max(abs(objective), abs(bound), _objective_unit(program, x_unit))
    if constant := program.objective_constant:  # it may cancel the rest, but never excuses a gap
        size = min(size, max(abs(objective + constant), _CANCELLATION * size))
        bound += constant
    # A column whose own terms vanish is judged by what its residual could do to the objective.
    floor, terms = min(gradient or np.inf, size / x_unit), program.column_terms(y)
    scale = np.maximum(np.maximum(np.abs(c), np.abs(Px)), floor)
    dual = largest(residual / np.maximum(scale, _CANCELLATION * terms))
    # The gap is sᵀy plus what the residuals are worth, in magnitude so that errors cannot cancel.
    dual_error = float(np.abs(x) @ np.abs(residual))
    if dual <= tol and not program.is_plain:
        if largest(residual / scale) > tol:  # the estimated terms have excused a column
            terms = program.with_exact_terms.column_terms(y)
            dual = largest(residual / np.maximum(scale, _CANCELLATION * terms))
        dual_error += hidden_gain(program, residual, y, negligible=tol * size)
    gap, bound = float(gap + dual_error) / size, bound - dual_error
    cone = max(s_distance, y_distance)

    side_terms = (terms + np.abs(Px))[side_columns] + _floors(program, c[side_columns], y)
    column_error = largest(ratios(residual[side_columns], side_terms))
    # A row's error can only fail a solution, which may have failed already.
    side_error = max(side_error, column_error) if primal <= tol else column_error
    # With a large dual residual it has failed already, both as a solution and as a bound.
    if dual <= tol and (program.is_plain or cones.triple_rows or side_error > tol):
        componentwise = _measure_componentwise(program, x, y, tol)
        primal, dual = max(primal, componentwise.primal), max(dual, componentwise.dual)
        gap = max(gap, componentwise.gap) if program.is_plain else gap
    return KKTReport(primal, dual, gap, cone, tol, bound)


def _measure_componentwise(program: Program, x: Floats, y: Floats, tol: float) -> KKTReport:
    """The best report on (x, y) as its noise is cleared, each residual against its own terms."""
    b, c, cones = program.b, program.c, program.cones
    side_rows, side_columns = _held_to_own_terms(program)
    x_noise, y_noise = (np.abs(vector) <= _NOISE * max(largest(vector), 1.0) for vector in (x, y))
    least_x = _least_ratio(program, program.row_terms(np.ones(x.size)))
    row_floor, column_floor = _floors(program, b, x), _floors(program, c, y)
    reports = []
    for _ in range(MOST_CLEARINGS):
        slack, Px = b - program.times(x), program.quadratic_times(x)
        s, curvature = cones.project(slack), program.quadratic_terms(x)
        rows = cones.violations(slack, s, row_floor + program.row_terms(x))
        residual = Px + program.transposed_times(y) + c
        terms = column_floor + curvature + program.column_terms(cones.envelope(y))
        columns = ratios(residual, terms)
        gap = abs(s @ y) + np.abs(slack - s) @ np.abs(y) + np.abs(x) @ np.abs(residual)
        size = max(
            abs(program.objective(x) - program.objective_constant),
            _CANCELLATION * float(np.abs(x) @ (np.abs(c) + curvature)),
            _objective_unit(program, least_x),
        )
        rows, columns = rows[side_rows], columns[side_columns]
        primal, dual = largest(rows), largest(columns)
        reports.append(KKTReport(primal, dual, float(gap) / size, 0.0, tol))
        if max(primal, dual) <= tol:
            break
        in_rows, in_columns = np.zeros(b.size), np.zeros(c.size)
        in_rows[side_rows], in_columns[side_columns] = rows > tol, columns > tol
        drop_x = x_noise & (program.column_terms(in_rows) + program.quadratic_terms(in_columns) > 0)
        drop_y = y_noise & (program.row_terms(in_columns) > 0)
        if not (x[drop_x].any() or y[drop_y].any()):
            break
        x, y = np.where(drop_x, 0.0, x), cones.cleared(y, drop_y)
    return min(reports, key=lambda report: report.worst)


def _held_to_own_terms(program: Program) -> tuple[Indices | slice, Indices | slice]:
    """The rows and the columns that the componentwise part covers."""
    if program.is_plain:
        return slice(None), slice(None)
    (rows, columns), end = program.side_part, program.b.size
    return np.r_[rows, end - program.cones.triple_rows : end], columns


def _floors(program: Program, constants: Floats, vector: Floats) -> Floats:
    """What a row's or column's constant adds to its terms in `vector`. Noise counts as a 0 does."""
    sizes, least = np.abs(constants), _LEAST_TERMS * min(largest(vector), 1.0)
    return np.where(sizes > program.noise_level, sizes, np.maximum(sizes, least))


def _project(
    cones: Cones, vector: Floats, scale: Floats | float, *, dual: bool
) -> tuple[Floats, float]:
    """The vector moved into its cone, and the relative distance that it moved."""
    if not (cones.zero or cones.block_sizes.size) and vector.min(initial=0.0) >= 0:
        return vector, 0.0
    nearest = cones.project(vector, dual=dual)
    moved = vector - nearest
    return nearest, largest(np.divide(moved, scale, out=moved))


def _without_noise(program: Program, entries: Floats) -> Floats:
    level = program.noise_level
    return np.where(np.abs(entries) < level, 0.0, entries) if level else entries


def _least_ratio(program: Program, row_sizes: Floats) -> float:
    """The size of x at which the first right side starts to matter; 1 if there is none."""
    b = _without_noise(program, program.b)
    sizes = np.divide(b, row_sizes, out=np.zeros(b.size), where=row_sizes > 0)
    least = float(np.abs(sizes, out=sizes).min(where=sizes > 0, initial=np.inf))
    return least if least < np.inf else 1.0


def _objective_unit(program: Program, x_unit: float) -> float:
    """A size well below the objective's smallest term, for programs whose optimum is 0."""
    if program.objective_unit is not None:
        return max(program.objective_unit, np.finfo(float).tiny)
    c, diagonal = (_without_noise(program, v) for v in (program.c, program.quadratic_diagonal()))
    terms = np.concatenate([np.abs(c), diagonal * x_unit]) * x_unit
    return _NEGLIGIBLE * float(terms.min(where=terms > 0, initial=1.0)) if terms.any() else 1.0
