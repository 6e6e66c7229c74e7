"""The checks of the two certificates that Farkas' lemma gives.

No point is feasible if some y has    y ∈ K*,   Aᵀy = 0,  bᵀy < 0.
The objective falls along an x with   −Ax ∈ K,  Px = 0,   cᵀx < 0.
"""

import numpy as np

from ..arrays import Floats, largest, ratios
from ..program import Program
from ..solution import KKTReport
from .residuals import MOST_CLEARINGS, ROUNDING, all_finite

# A certificate with residual r rules out solutions up to 1/r times the natural size. Data that
# are separable by 1e-6 of their spread have solutions of size 1e6, so `tol` would not do.
CERTIFICATE_TOL = 1e-9


@np.errstate(over="ignore", invalid="ignore")
def check_infeasibility(program: Program, y: Floats, tol: float) -> KKTReport:
    """Judge y as a proof that no point is feasible: y ∈ K*, Aᵀy = 0 and bᵀy < 0."""
    tol, cones = min(tol, CERTIFICATE_TOL), program.cones
    if not all_finite(y):
        return KKTReport.rejected(tol)
    if program.is_plain:
        program, y = program.equilibrated, y / program.equilibration.rows
    y = cones.project(y, dual=True)
    if not (contradiction := _negativity(program, program.b, y)):
        return KKTReport.rejected(tol)
    residual = program.transposed_times(y)
    normwise = _worst_ratio(residual, program.column_sizes())
    normwise *= largest(program.b[y != 0]) / contradiction
    componentwise, program = np.inf, program.with_exact_terms
    for _ in range(MOST_CLEARINGS):
        columns = ratios(residual, program.column_terms(cones.envelope(y)))
        if (componentwise := min(componentwise, largest(columns))) <= tol:
            break
        y = cones.cleared(y, program.row_terms((columns > tol).astype(float)) > 0)
        if (
            _negativity(program, program.b, y) < contradiction / 2
        ):  # the certificate needed those entries
            break
        residual = program.transposed_times(y)
    return KKTReport(0.0, max(normwise, componentwise), 0.0, 0.0, tol)


@np.errstate(over="ignore", invalid="ignore")
def check_ray(program: Program, x: Floats, tol: float) -> KKTReport:
    """Judge x as a direction of endless descent: −Ax ∈ K, Px = 0 and cᵀx < 0."""
    tol, cones = min(tol, CERTIFICATE_TOL), program.cones
    if not all_finite(x):
        return KKTReport.rejected(tol)
    if program.is_plain:
        program, x = program.equilibrated, x / program.equilibration.columns
    if not (descent := _negativity(program, program.c, x)):
        return KKTReport.rejected(tol)
    # Rows are compared in columns of equal size, so that a small column cannot hide a violation.
    columns = program.column_sizes()
    units = np.divide(1.0, columns, out=np.ones_like(columns), where=columns > 0)
    slack, s, Px = _ray_images(program, x)
    primal = _worst_ratio(slack - s, cones.pooled(program.row_terms(units)))
    primal *= largest(program.c * units) / descent
    dual = _worst_ratio(Px, program.quadratic_diagonal()) * largest(program.c) / descent
    componentwise, program = [], program.with_exact_terms
    for _ in range(MOST_CLEARINGS):
        rows = cones.violations(slack, s, program.row_terms(x))
        columns = ratios(Px, program.quadratic_terms(x))
        componentwise.append((largest(rows), largest(columns)))
        if max(componentwise[-1]) <= tol:
            break
        in_rows, in_columns = (rows > tol).astype(float), (columns > tol).astype(float)
        x = np.where(program.column_terms(in_rows) + program.quadratic_terms(in_columns), 0.0, x)
        if _negativity(program, program.c, x) < descent / 2:  # the certificate needed those entries
            break
        slack, s, Px = _ray_images(program, x)
    row_error, column_error = min(componentwise, key=max)
    return KKTReport(max(primal, row_error), max(dual, column_error), 0.0, 0.0, tol)


def _negativity(program: Program, constants: Floats, vector: Floats) -> float:
    """How far the inner product is below 0; 0 if rounding, here or in the data, could do that."""
    amount, sizes = -float(constants @ vector), np.abs(constants)
    doubts = sizes * (ROUNDING + (sizes < program.noise_level))
    return amount if amount > doubts @ np.abs(vector) else 0.0


def _ray_images(program: Program, x: Floats) -> tuple[Floats, Floats, Floats]:
    """−Ax, its projection onto K, and Px."""
    slack = -program.times(x)
    return slack, program.cones.project(slack), program.quadratic_times(x)


def _worst_ratio(residual: Floats, sizes: Floats) -> float:
    return largest(residual / np.where(sizes > 0, sizes, largest(sizes) * ROUNDING or 1.0))
