"""A cheap, rough solution that tells which sample rows are likely to bind."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from .arrays import Floats, dense, largest
from .factored import FactoredProgram
from .rows import GatheredRows

_LARGEST_FACTORISATION = 300  # core variables; beyond this conjugate gradients are cheaper
_MOST_STEPS = 40


def can_estimate(program: FactoredProgram) -> bool:
    """Whether the program is a plain SVM: a quadratic, and rows that are hard or priced."""
    core, slacks = program.core, program.slacks
    return not (core.P is None or core.c.any() or core.cones.zero or slacks.has_budgets)


@np.errstate(all="ignore")
def estimate(program: FactoredProgram) -> Floats:
    """Roughly minimise the objective with each row as a smooth penalty; ignore the core's cones.

    A row that falls short by v pulls with the force clip(stiffness · v, 0, its slack's cost).
    Newton steps follow the minimum as the stiffness rises, until few rows lie on the slope.
    """
    core, rows = program.core, program.rows
    u = np.zeros(program.core_size)
    cap = program.slacks.spread(program.slacks.cost, hard=np.inf)
    reach = largest(program.at_least) or 1.0
    typical_row = float(np.sum(rows.features.sizes**2)) or 1.0
    stiffness = min(largest(core.quadratic_diagonal()) / typical_row, np.min(cap) / reach / 2)
    shortfall = np.array(program.at_least)
    if (coarse := _thinned(program)) is not None:
        return estimate(coarse)
    for _ in range(_MOST_STEPS):
        force = np.clip(stiffness * shortfall, 0.0, cap)
        sloped = np.flatnonzero((force > 0) & (force < cap))
        Pu = core.quadratic_times(u)
        descent = rows.transposed_times(force) - Pu
        step = _newton_step(program, rows.subset(sloped).gather(), stiffness, descent)
        if not (promised := float(descent @ step)) > 0:
            break
        change = rows.times(step)
        curvature = float(step @ core.quadratic_times(step))
        length = _line_search(shortfall, change, stiffness, cap, promised, curvature)
        u += length * step
        shortfall -= length * change
        size = float(u @ core.quadratic_times(u)) + float(force @ np.maximum(shortfall, 0.0))
        if length * promised < 0.02 * size:
            slope_width = float(np.mean(force[sloped])) / stiffness if sloped.size else 0.0
            if slope_width < 0.02 * reach or sloped.size < 0.3 * u.size:
                break
            stiffness *= 5
    return u if np.isfinite(u).all() else np.zeros_like(u)


def _thinned(program: FactoredProgram) -> FactoredProgram | None:
    """A hard program on a sample of its rows, where there are far more than it needs."""
    rows, wanted = program.rows, max(20_000, 100 * program.core_size)
    if len(program.slacks) or len(rows) < 3 * wanted:
        return None
    stride = len(rows) // wanted
    kept = np.flatnonzero(rows.sample % stride == 0)
    if kept.size > 2 * wanted:
        return None
    thin = rows.subset(kept)
    features = type(rows.features)(rows.features.take(slice(None, None, stride)))
    thin = replace(thin, features=features, sample=thin.sample // stride)
    slacks = replace(program.slacks, of_row=program.slacks.of_row[: kept.size])
    return replace(program, rows=thin, at_least=program.at_least[kept], slacks=slacks)


def _newton_step(
    program: FactoredProgram, sloped: GatheredRows, stiffness: float, descent: Floats
) -> Floats:
    core, size = program.core, program.core_size
    # The ridge keeps an intercept in place while no row on the slope involves it.
    ridge = np.where(core.quadratic_diagonal() > 0, 0.0, 1e-2 * stiffness)
    if size <= _LARGEST_FACTORISATION:
        hessian = sloped.gram(np.full(len(sloped.rows), stiffness)) + dense(core.P)
        hessian.flat[:: size + 1] += ridge + 1e-12 * hessian.diagonal()
        _, step, failed = lapack.dposv(hessian.T, descent, overwrite_a=True)
        return np.zeros(size) if failed else np.asarray(step)

    def hessian_times(v: Floats) -> Floats:
        pull = sloped.transposed_times(sloped.times(v))
        return core.quadratic_times(v) + stiffness * pull + ridge * v

    operator = LinearOperator((size, size), hessian_times, dtype=float)
    return np.asarray(cg(operator, descent, rtol=0.1, maxiter=50)[0])


def _line_search(
    shortfall: Floats,
    change: Floats,
    stiffness: float,
    cap: Floats,
    promised: float,
    curvature: float,
) -> float:
    """The length, at most 1, at which the objective stops falling along a step."""
    start = np.clip(stiffness * shortfall, 0.0, cap)
    moving = np.flatnonzero(start != np.clip(stiffness * (shortfall - change), 0.0, cap))
    shortfall, change, cap, start = shortfall[moving], change[moving], cap[moving], start[moving]
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(20):
        force = np.clip(stiffness * (shortfall - length * change), 0.0, cap)
        slope = length * curvature - promised + float((start - force) @ change)
        if abs(slope) < 0.1 * promised or (slope < 0 and length == 1.0):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        sloped = change[(force > 0) & (force < cap)]
        length -= slope / (curvature + stiffness * float(sloped @ sloped) or 1.0)
        length = length if low < length < high else (low + high) / 2
    return length
