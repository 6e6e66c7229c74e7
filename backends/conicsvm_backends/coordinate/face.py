"""Newton's step on the free multipliers, for the few directions in which sweeps only creep.

With the other multipliers held at their bounds, the dual is largest at α + δ, where

    Qδ + mix · Δb = shortfall,    mixᵀδ = −Σ a,

and Q says by how much each free multiplier lifts each free row. The second equation is a penalty
in Q. A multiplier that meets a bound on the way stays there, and the others go on without it.
"""

import numpy as np
from scipy import linalg

from conicsvm.conic.arrays import Floats, Indices, dense

from .dual import Dual, Scan
from .round import Point

# Of Q's diagonal. Duplicate samples make Q singular, and a smaller ridge would lose the digits.
_RIDGE = 1e-9
_PENALTY = 30.0  # times a sample's squared length; so heavy that Σ a ends near 0
_MOST_BOUND = 300  # multipliers that may meet a bound in one step, each at the cost of a solve


def free_rows(dual: Dual, point: Point) -> Indices:
    """The places in the support of the multipliers that are below their caps."""
    return np.flatnonzero(point.alpha < dual.caps(point.support, point.prices))


def newton_step(dual: Dual, point: Point, scan: Scan, free: Indices) -> Point:
    """The best point with only the `free` multipliers changed. No slack may be shared."""
    rows, model, samples = point.support[free], dual.model, dual.samples
    every = dual.hinge.program.rows
    mix, offset = (dense(each[every.template[rows]]) for each in (dual.mix, dual.hinge.offset))
    couplings = mix @ model.inverse @ mix.T
    Q = samples.gram(every.sample[rows]) * couplings + (offset * model.inverse_curvature) @ offset.T

    penalty = _PENALTY * samples.squares.mean() * bool(samples.tau)
    penalised = Q + penalty * couplings
    penalised[np.diag_indices(rows.size)] += _RIDGE * Q.diagonal()
    gradient = scan.shortfall[rows] - penalty * mix @ model.inverse @ scan.sums.imbalance
    start, caps = point.alpha[free], dual.caps(rows, point.prices)
    try:
        moved = _within_bounds(penalised, gradient, start, caps)
    except linalg.LinAlgError:  # rounding has made Q indefinite
        return point

    intercepts, is_free = point.intercepts, (moved > 0) & (moved < caps)
    if samples.tau:
        left = scan.shortfall[rows] - Q @ (moved - start)
        intercepts = intercepts + np.linalg.lstsq(mix[is_free], left[is_free])[0]
    alpha = point.alpha.copy()
    alpha[free] = moved
    return dual.feasible(point.support, alpha, point.prices, intercepts)


def _within_bounds(Q: Floats, gradient: Floats, alpha: Floats, caps: Floats) -> Floats:
    """Go from α towards α + Q⁻¹ · gradient, holding each entry that reaches 0 or its cap."""
    factor = linalg.cho_factor(Q, overwrite_a=True, check_finite=False)
    step, alpha = linalg.cho_solve(factor, gradient, check_finite=False), alpha.copy()
    # Holding an entry takes one outer product off Q⁻¹, and these are its vectors.
    removed, is_held = np.zeros((_MOST_BOUND, alpha.size)), np.zeros(alpha.size, dtype=bool)
    for count in range(_MOST_BOUND):
        bounds = np.where(step > 0, caps, 0.0)
        shares = np.where(step != 0, (bounds - alpha) / step, np.inf)
        if not shares[first := shares.argmin()] < 1:
            return np.asarray(alpha + step)
        alpha += shares[first] * step
        step *= 1 - shares[first]
        alpha[first], is_held[first] = bounds[first], True
        column = linalg.cho_solve(factor, np.eye(1, alpha.size, first)[0], check_finite=False)
        column -= removed[:count, first] @ removed[:count]
        if not column[first] > 0:
            break
        removed[count] = column / np.sqrt(column[first])
        step -= column * (step[first] / column[first])
        step[is_held] = 0.0
    return alpha
