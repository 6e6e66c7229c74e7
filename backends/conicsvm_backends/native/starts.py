"""First iterates: x, y and s, with y and s well inside their cones."""

from functools import partial

import numpy as np

from conicsvm.conic import Answer, FactoredProgram
from conicsvm.conic.arrays import Floats

from .linear import NewtonSystem
from .scaling import ProductCone, Scaling
from .tuning import START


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
            max(-START.past_boundary * depths.min(initial=0.0), size)
            if size > START.zero_depth
            else 1.0
        ) * identity
    return x, y, s


def warm_start(cone: ProductCone, near: Answer) -> tuple[Floats, Floats, Floats]:
    """The perfectly centred point with the same s − y as `near`, at a gap that suits its error."""
    assert near.x is not None and near.y is not None and near.s is not None
    sizes = np.abs(near.y[cone.zero.stop :])
    typical = sizes[sizes > START.inactive * sizes.max()]
    balance = float(np.median(typical)) if typical.size else 1.0
    violations = np.minimum(cone.depths(near.s), 0.0)
    gap = max(START.least_gap, float(np.mean(violations**2)))

    centre = partial(positive_part, gap=gap)
    difference = near.s - near.y / balance
    y = balance * cone.apply(centre, -difference)
    y[cone.zero] = near.y[cone.zero]
    return near.x, y, cone.apply(centre, difference)


def central_start(
    program: FactoredProgram, u: Floats, mu: float, core_weight: float = 1.0
) -> tuple[Floats, Floats, Floats]:
    """The point with the core variables u that has sy = μ, or `core_weight` · μ in the core.

    Core rows that u leaves near or outside their cones are moved inside.
    """
    core, slacks, cone = program.core, program.slacks, ProductCone(program.core.cones)
    shortfall = program.at_least - program.rows.times(u)
    core_s = cone.apply(lambda values: np.maximum(values, START.core_depth), core.b - core.times(u))
    if slacks.has_budgets:  # a budget gets what easing its rows by that depth would save
        in_use = slacks.collect((shortfall > -START.at_hinge).astype(float)).clip(max=1.0)
        saved = START.core_depth * np.maximum(slacks.spent(in_use, core_s.size) - 1, 0.05)
        core_s[slacks.budget_rows] = saved[slacks.budget_rows]
    core_y = mu * core_weight * cone.apply(np.reciprocal, core_s)
    xi = _central_slacks(program, shortfall, core_y, mu)
    row_s = _surpluses(program, shortfall, xi, core_y, mu, START.row_depth)
    y, s = program.join(core_y, mu / row_s, mu / xi), program.join(core_s, row_s, xi)
    return np.append(u, xi), y, s


def resumed_start(program: FactoredProgram, point: Answer) -> tuple[Floats, Floats, Floats]:
    """An iterate to which sample rows have been added. Their entries, now NaN, get its mean sy."""
    assert point.x is not None and point.y is not None and point.s is not None
    rows, u = program.rows, point.x[: program.core_size]
    shortfall = program.at_least - rows.times(u)
    (core_s, row_s, xi), (core_y, row_y, bound_y) = program.split(point.s), program.split(point.y)
    is_new = np.isnan(row_y)
    mu = float(np.nanmean(row_s * row_y))

    central = _central_slacks(program, shortfall, core_y, mu)
    bound_y, xi = np.where(np.isnan(xi), [mu / central, central], [bound_y, xi])
    # New hard rows start deep enough that their multipliers do not outweigh their template's.
    alone = mu / np.maximum(rows.template_totals(np.nan_to_num(row_y)), mu)
    together = np.minimum(rows.template_totals(is_new.astype(float)) * alone, START.row_depth)
    depths = np.maximum(START.row_depth * np.sqrt(alone), together)[rows.template]
    new_s = _surpluses(program, shortfall, xi, core_y, mu, depths)
    row_y, row_s = np.where(is_new, [mu / new_s, new_s], [row_y, row_s])
    return np.append(u, xi), program.join(core_y, row_y, bound_y), program.join(core_s, row_s, xi)


def _central_slacks(
    program: FactoredProgram, shortfall: Floats, core_y: Floats, mu: float
) -> Floats:
    """The ξ with μ/ξ + μ/(ξ − h) = c, for a slack's cost c and its rows' largest shortfall h.

    The two terms are the multipliers of its bound and of that row, so this is dual feasible.
    """
    slacks = program.slacks
    cost, worst = slacks.cost + slacks.charged(core_y), np.full(len(slacks) + 1, -np.inf)
    np.maximum.at(worst, slacks.of_row, shortfall)
    return np.asarray((positive_part(cost * worst[:-1], mu**2) + mu) / cost)


def _surpluses(
    program: FactoredProgram,
    shortfall: Floats,
    xi: Floats,
    core_y: Floats,
    mu: float,
    hard_depth: Floats | float,
) -> Floats:
    """The sample rows' s, raised so that μ/s is within a slack's cost, or to the `hard_depth`."""
    slacks = program.slacks
    least = slacks.spread(mu / (slacks.cost + slacks.charged(core_y)))
    soft = np.maximum(slacks.spread(xi) - shortfall, least)
    return np.where(slacks.of_row >= 0, soft, np.maximum(np.abs(shortfall), hard_depth))


def positive_part(values: Floats, gap: Floats | float) -> Floats:
    """The s > 0 for which s − gap/s equals the value: a smooth max(value, 0)."""
    larger = (np.abs(values) + np.sqrt(values**2 + 4 * gap)) / 2
    return np.asarray(np.where(values > 0, larger, gap / larger))
