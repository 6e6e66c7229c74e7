"""The KKT checker: what an answer is worth, recomputed from the program alone.

Each check has two parts. The first measures residuals against the size of the whole answer. The
second measures each against the terms of its own row or column, so that a small one cannot hide.
Solvers leave noise where an entry should be 0, and a row made only of noise would fail that second
part, so it runs on a copy of the answer with such entries cleared.

A plain program is checked in its natural units, which do not depend on those it was written in.
One with sample rows is in its model's units. At an optimum the second part covers only its side
constraints and variables, and runs only if one of them looks violated, which spares a scan.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, largest
from ..cones import Cones
from ..program import Program

# A certificate with residual r rules out solutions up to 1/r times the natural size. Data that
# are separable by 1e-6 of their spread have solutions of size 1e6, so `tol` would not do.
CERTIFICATE_TOL = 1e-9

# Large terms that cancel excuse rounding error, but no more, or a huge x would excuse anything.
_CANCELLATION = 1e-4

_NOISE = 1e-3  # of the largest entry; a degenerate 0 is off by the root of the solver's accuracy
# A solution may fade away along a chain of rows, with no gap between its signal and its noise. So a
# row or column with no constant counts as at least this large, in natural units.
_FAINTEST = 1e-5
_MOST_CLEARINGS = 12  # clearing some noise can expose more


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
    if not program.is_plain:
        return _measure(program, x, y, s, tol)
    units = program.equilibration
    report = _measure(program.equilibrated, *units.forward(x, y, s), tol)
    return replace(report, bound=report.bound / units.objective)


def _measure(program: Program, x: Floats, y: Floats, s: Floats, tol: float) -> KKTReport:
    """The report against the size of the whole answer, raised by any residual that it hides."""
    b, c, cones = program.b, program.c, program.cones
    side_rows, side_columns = program.side_part
    row_sizes = program.row_terms(np.ones(x.size))
    x_unit = max(largest(x), _least_ratio(b, row_sizes))

    # The arrays over all rows are reused in place: there may be many millions of rows.
    scale = np.minimum(np.multiply(row_sizes, x_unit, out=row_sizes), 1.0, out=row_sizes)
    terms = program.row_terms(x)
    own_terms = terms[side_rows] + _floors(b[side_rows], x)
    np.maximum(scale, np.multiply(terms, _CANCELLATION, out=terms), out=scale)
    del terms
    cones.pooled(np.maximum(scale, np.abs(b), out=scale))
    scale[scale == 0] = 1.0
    cones.pooled(np.maximum(scale, np.abs(s), out=scale))
    s, s_distance = _inside(program, s, scale, dual=False)
    residual = program.times(x)
    residual += s
    residual -= b
    Px = program.quadratic_times(x)
    gradient = max(largest(c), largest(Px))
    y_unit = max(largest(y), _CANCELLATION * gradient if gradient else 1.0)
    y, y_distance = _inside(program, y, y_unit, dual=True)
    violation = residual[side_rows] - s[side_rows]
    violation[cones.zero :].clip(min=0.0, out=violation[cones.zero :])
    hidden = largest(_ratios(violation, own_terms))
    gap = abs(s @ y) + np.abs(residual, out=residual) @ np.abs(y)
    primal = largest(np.divide(residual, scale, out=residual))
    del residual, scale, row_sizes

    residual = Px + program.transposed_times(y) + c
    objective, bound = float(x @ (Px / 2 + c)), float(-(x @ Px) / 2 - b @ y)
    size = max(abs(objective), abs(bound), _objective_unit(program, x_unit))
    if constant := program.objective_constant:  # it may cancel the rest, but never excuses a gap
        size, bound = (
            min(size, max(abs(objective + constant), _CANCELLATION * size)),
            bound + constant,
        )
    # A column whose own terms vanish is judged by what its residual could do to the objective.
    floor, terms = min(gradient or np.inf, size / x_unit), program.column_terms(y)
    scale = np.maximum(np.maximum(np.abs(c), np.abs(Px)), np.maximum(_CANCELLATION * terms, floor))
    # The gap is sᵀy plus what the residuals are worth, in magnitude so that errors cannot cancel.
    worth = float(np.abs(x) @ np.abs(residual))
    gap, bound = float(gap + worth) / size, bound - worth
    dual, cone = largest(residual / scale), max(s_distance, y_distance)

    own_terms = (terms + np.abs(Px))[side_columns] + _floors(c[side_columns], y)
    hidden = max(hidden, largest(_ratios(residual[side_columns], own_terms)))
    # With a large dual residual it has failed already, both as a solution and as a bound.
    if dual <= tol and (program.is_plain or hidden > tol):
        own = _measure_componentwise(program, x, y, tol)
        primal, dual = max(primal, own.primal), max(dual, own.dual)
        gap = max(gap, own.gap) if program.is_plain else gap
    return KKTReport(primal, dual, gap, cone, tol, bound)


def _measure_componentwise(program: Program, x: Floats, y: Floats, tol: float) -> KKTReport:
    """The best report on (x, y) as its noise is cleared, each residual against its own terms."""
    b, c, cones = program.b, program.c, program.cones
    side_rows, side_columns = (slice(None),) * 2 if program.is_plain else program.side_part
    x_noise, y_noise = (np.abs(vector) <= _NOISE * max(largest(vector), 1.0) for vector in (x, y))
    least_x = _least_ratio(b, program.row_terms(np.ones(x.size)))
    row_floor, column_floor = _floors(b, x), _floors(c, y)
    reports = []
    for _ in range(_MOST_CLEARINGS):
        room, Px = b - program.times(x), program.quadratic_times(x)
        s, curvature = cones.project(room), program.quadratic_terms(x)
        rows = _ratios(room - s, cones.pooled(row_floor + program.row_terms(x)))
        residual = Px + program.transposed_times(y) + c
        terms = column_floor + curvature + program.column_terms(cones.envelope(y))
        columns = _ratios(residual, terms)
        gap = abs(s @ y) + np.abs(room - s) @ np.abs(y) + np.abs(x) @ np.abs(residual)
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


@np.errstate(over="ignore", invalid="ignore")
def check_infeasibility(program: Program, y: Floats, tol: float) -> KKTReport:
    """Judge y as a proof that no point is feasible: y ∈ K*, Aᵀy = 0 and bᵀy < 0."""
    tol, cones = min(tol, CERTIFICATE_TOL), program.cones
    if not _finite(y):
        return KKTReport.rejected(tol)
    if program.is_plain:
        program, y = program.equilibrated, y / program.equilibration.rows
    y = cones.project(y, dual=True)
    if not (contradiction := _shortfall(program.b, y)):
        return KKTReport.rejected(tol)
    residual = program.transposed_times(y)
    whole = _worst_ratio(residual, program.column_sizes())
    whole *= largest(program.b[y != 0]) / contradiction
    own = np.inf
    for _ in range(_MOST_CLEARINGS):
        columns = _ratios(residual, program.column_terms(cones.envelope(y)))
        if (own := min(own, largest(columns))) <= tol:
            break
        y = cones.cleared(y, program.row_terms((columns > tol).astype(float)) > 0)
        if _shortfall(program.b, y) < contradiction / 2:  # that was no noise
            break
        residual = program.transposed_times(y)
    return KKTReport(0.0, max(whole, own), 0.0, 0.0, tol)


@np.errstate(over="ignore", invalid="ignore")
def check_ray(program: Program, x: Floats, tol: float) -> KKTReport:
    """Judge x as a direction of endless descent: −Ax ∈ K, Px = 0 and cᵀx < 0."""
    tol, cones = min(tol, CERTIFICATE_TOL), program.cones
    if not _finite(x):
        return KKTReport.rejected(tol)
    if program.is_plain:
        program, x = program.equilibrated, x / program.equilibration.columns
    if not (descent := _shortfall(program.c, x)):
        return KKTReport.rejected(tol)
    # Rows are compared in columns of equal size, so that a small column cannot hide a violation.
    columns = program.column_sizes()
    units = np.divide(1.0, columns, out=np.ones_like(columns), where=columns > 0)
    outside, Px = _outside(cones, -program.times(x)), program.quadratic_times(x)
    primal = _worst_ratio(outside, cones.pooled(program.row_terms(units)))
    primal *= largest(program.c * units) / descent
    dual = _worst_ratio(Px, program.quadratic_diagonal()) * largest(program.c) / descent
    own = []
    for _ in range(_MOST_CLEARINGS):
        rows = _ratios(outside, cones.pooled(program.row_terms(x)))
        columns = _ratios(Px, program.quadratic_terms(x))
        own.append((largest(rows), largest(columns)))
        if max(own[-1]) <= tol:
            break
        in_rows, in_columns = (rows > tol).astype(float), (columns > tol).astype(float)
        x = np.where(program.column_terms(in_rows) + program.quadratic_terms(in_columns), 0.0, x)
        if _shortfall(program.c, x) < descent / 2:  # that was no noise
            break
        outside, Px = _outside(cones, -program.times(x)), program.quadratic_times(x)
    own_primal, own_dual = min(own, key=max)
    return KKTReport(max(primal, own_primal), max(dual, own_dual), 0.0, 0.0, tol)


def _shortfall(constants: Floats, vector: Floats) -> float:
    """How far the inner product is below 0; 0 if that could be rounding error."""
    amount = -float(constants @ vector)
    return amount if amount > 1e-12 * (np.abs(constants) @ np.abs(vector)) else 0.0


def _outside(cones: Cones, vector: Floats) -> Floats:
    """The part of the vector that is not in K."""
    return vector - cones.project(vector)


def _floors(constants: Floats, vector: Floats) -> Floats:
    """What a row's or column's constant adds to its terms in `vector`."""
    return np.where(constants != 0, np.abs(constants), _FAINTEST * min(largest(vector), 1.0))


def _ratios(residual: Floats, terms: Floats) -> Floats:
    """Each residual against its own terms. Where there are none, there is no residual either."""
    return np.abs(residual) / np.maximum(terms, np.finfo(float).tiny)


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
