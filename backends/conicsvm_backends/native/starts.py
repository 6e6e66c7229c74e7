"""First iterates: x, y and s, with y and s well inside their cones."""

from functools import partial

import numpy as np

from conicsvm.conic import Answer, FactoredProgram
from conicsvm.conic.arrays import Floats

from .newton import NewtonSystem
from .scaling import ProductCone, Scaling

_LEAST_GAP = 0.05  # nearer to the boundary, the first steps are too short to gain anything
_PAST_BOUNDARY = 1.5  # Mehrotra's shift, in units of the worst violation
_ZERO_DEPTH = 1e-12  # a vector this small is rounding error, and gives no scale
_INACTIVE = 1e-6  # multipliers below this share of the largest say nothing of their typical size
# How far inside their cones a guess's core rows and hard sample rows start. Rows are of size 1.
_CORE_DEPTH, _ROW_DEPTH = 0.1, 0.3
_AT_HINGE = 1e-3  # a row this near its hinge counts as using its slack


def cold_start(
    program: FactoredProgram, cone: ProductCone, newton: NewtonSystem
) -> tuple[Floats, Floats, Floats]:
    """The least-squares point, moved inside the cones."""
    identity = cone.identity
    newton.factor(Scaling(cone, identity, identity))
    x, _, A_dx = newton.solve(np.zeros(program.c.size), program.b)
    _, y, _ = newton.solve(-program.c - program.quadratic_times(x), np.zeros(A_dx.size))
    s = program.b - A_dx
    s[cone.zero] = 0.0
    for vector in (s, y):
        depths = cone.depths(vector)
        size = float(np.abs(depths).mean()) if depths.size else 0.0
        vector += (
            max(-_PAST_BOUNDARY * depths.min(initial=0.0), size) if size > _ZERO_DEPTH else 1.0
        ) * identity
    return x, y, s


def warm_start(cone: ProductCone, near: Answer) -> tuple[Floats, Floats, Floats]:
    """The perfectly centred point with the same s − y as `near`, at a gap that suits its error."""
    assert near.x is not None and near.y is not None and near.s is not None
    sizes = np.abs(near.y[cone.zero.stop :])
    typical = sizes[sizes > _INACTIVE * sizes.max()]
    balance = float(np.median(typical)) if typical.size else 1.0
    violations = np.minimum(cone.depths(near.s), 0.0)
    gap = max(_LEAST_GAP, float(np.mean(violations**2)))

    centre = partial(positive_part, gap=gap)
    difference = near.s - near.y / balance
    y = balance * cone.apply(centre, -difference)
    y[cone.zero] = near.y[cone.zero]
    return near.x, y, cone.apply(centre, difference)


def completed(
    program: FactoredProgram,
    cone: ProductCone,
    partial_point: Answer,
    mu: float,
    core_weight: float,
) -> tuple[Floats, Floats, Floats]:
    """The point with its NaN entries put on the central path. The core variables must be known.

    The path's parameter is that of the known sample rows, or else `mu`.
    """
    assert (
        partial_point.x is not None and partial_point.y is not None and partial_point.s is not None
    )
    slacks, u = program.slacks, partial_point.x[: program.core_size]
    shortfall = program.at_least - program.rows.times(u)
    core_s, row_s, xi = program.split(partial_point.s)
    core_y, row_y, bound_y = program.split(partial_point.y)
    known = ~np.isnan(row_y)
    if known.any():
        mu = float(row_s[known] @ row_y[known]) / np.count_nonzero(known)
        totals = program.rows.template_totals(np.where(known, row_y, 0.0))
        # New hard rows start deep enough that their multipliers do not outweigh their template's.
        entering = program.rows.template_totals((~known).astype(float))
        depth = mu / np.maximum(totals, mu)
        depths = np.maximum(_ROW_DEPTH * np.sqrt(depth), np.minimum(entering * depth, _ROW_DEPTH))
        hard_depth = depths[program.rows.template]
    else:
        core_s, core_y = _core_start(program, u, shortfall, mu * core_weight)
        hard_depth = np.full(shortfall.size, _ROW_DEPTH)

    # At the cost c, a slack and its row with the shortfall h are central if μ/ξ + μ/(ξ − h) = c.
    cost, worst = slacks.cost + slacks.charged(core_y), np.full(len(slacks) + 1, -np.inf)
    np.maximum.at(worst, slacks.of_row, shortfall)
    central = (positive_part(cost * worst[:-1], mu**2) + mu) / cost
    xi, bound_y = (
        np.where(np.isnan(xi), new, old) for new, old in [(central, xi), (mu / central, bound_y)]
    )
    surplus = np.maximum(slacks.spread(xi) - shortfall, slacks.spread(mu / cost))
    surplus = np.where(slacks.of_row >= 0, surplus, np.maximum(np.abs(shortfall), hard_depth))
    row_s, row_y = np.where(known, row_s, surplus), np.where(known, row_y, mu / surplus)
    return np.append(u, xi), program.join(core_y, row_y, bound_y), program.join(core_s, row_s, xi)


def _core_start(
    program: FactoredProgram, u: Floats, shortfall: Floats, mu: float
) -> tuple[Floats, Floats]:
    """The core rows at u, moved inside their cones, and their central multipliers."""
    core, slacks, cone = program.core, program.slacks, ProductCone(program.core.cones)
    s = cone.apply(lambda values: np.maximum(values, _CORE_DEPTH), core.b - core.times(u))
    if slacks.has_budgets:  # a budget gets the room that easing its rows by that depth would make
        in_use = slacks.collect((shortfall > -_AT_HINGE).astype(float)).clip(max=1.0)
        room = _CORE_DEPTH * np.maximum(slacks.spent(in_use, s.size) - 1, 0.05)
        s[slacks.budget_rows] = room[slacks.budget_rows]
    return s, mu * cone.apply(np.reciprocal, s)


def positive_part(values: Floats, gap: Floats | float) -> Floats:
    """The s > 0 for which s − gap/s equals the value: a smooth max(value, 0)."""
    larger = (np.abs(values) + np.sqrt(values**2 + 4 * gap)) / 2
    return np.asarray(np.where(values > 0, larger, gap / larger))


def recentre_crossed(
    s: Floats, y: Floats, old_s: Floats, old_y: Floats, mu: float, fraction: float
) -> None:
    """Put the rows that a step took beyond `fraction` of the way to a bound back on the path.

    It changes s and y in place. Each keeps its s − y · old_s/old_y.
    """
    crossed = (np.minimum(s / old_s, y / old_y) < 0.99 * (1 - fraction)).nonzero()[0]
    ratio = old_s[crossed] / old_y[crossed]
    s[crossed] = repaired = positive_part(s[crossed] - ratio * y[crossed], mu * ratio)
    y[crossed] = mu / repaired
