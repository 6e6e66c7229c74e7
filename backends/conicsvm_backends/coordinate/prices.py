"""The compiled step on the price of a budget."""

import numpy as np

from conicsvm.conic.arrays import Floats, Indices

from .compiling import part
from .records import SPARSE, Block, Course, Model, Scratch, State, Table
from .steps import cap_of, list_scores, load, read, set_multiplier, shortfall_of, store, write

_AT_CAP = 1 - 1e-9  # a multiplier and its cap move by separate sums, which round differently
# Of the sum of the rows' own. A sample that has both labels cancels, and leaves only rounding.
_LEAST_CURVATURE = 1e-2


@part
def step_price(
    table: Table,
    block: Block,
    model: Model,
    state: State,
    course: Course,
    scratch: Scratch,
    budget: int,
    capped: Indices,
    forces: Floats,
) -> tuple[float, int]:
    """Maximise the dual in a budget's price, together with the multipliers at their cap.

    Returns the budget's part of the duality gap, and the number of those multipliers. `capped` is
    room for their rows, and `forces` is 0 before and after.
    """
    terms, offset = model.budget_terms, model.offset
    rows = block.charged[block.charged_starts[budget] : block.charged_starts[budget + 1]]
    price, needed, count = state.prices[budget], 0.0, 0
    for r in rows:
        needed = max(needed, (state.alpha[r] - block.cost[r]) / block.weight[r])
    slope, curvature = -model.limits[budget], 0.0
    for e in range(terms.starts[budget], terms.starts[budget + 1]):
        forces[terms.places[e]] -= terms.values[e]

    # The rows at their cap move as one row.
    signature = least = 0.0
    for r in rows:
        if state.alpha[r] >= cap_of(block, model, state, r) * _AT_CAP:
            capped[count], count = r, count + 1
            t, h, weight = block.owner[r], block.template[r], block.weight[r]
            listed = list_scores(block, model, scratch, r, 0)
            load(table, block, model, state, scratch, t, listed)
            store(table, block, state, scratch, t, listed)
            signature += np.sqrt(r + 2)
            slope += weight * shortfall_of(block, model, state, course, scratch, r)
            curvature = model.curvature[h]
            least += _LEAST_CURVATURE * weight**2 * block.square[t] * curvature
            for e in range(offset.starts[h], offset.starts[h + 1]):
                forces[offset.places[e]] += weight * offset.values[e]
    if signature != course.signature[budget]:
        course.signature[budget] = signature
        course.square[budget] = _summed_square(
            table, block, model, capped[:count], scratch.products.size
        )
    curvature *= course.square[budget]
    for e in range(terms.starts[budget], terms.starts[budget + 1]):
        v = terms.places[e]
        slope += terms.values[e] * model.give[v] * (state.forces[v] - model.cost[v])
        curvature += forces[v] ** 2 * model.give[v]
        forces[v] = 0.0
    for r in capped[:count]:
        h = block.template[r]
        for e in range(offset.starts[h], offset.starts[h + 1]):
            curvature += forces[offset.places[e]] ** 2 * model.give[offset.places[e]]
            forces[offset.places[e]] = 0.0

    # A falling price meets further multipliers, which the next sweep takes down with it.
    lowest = max(price / 2, 0.0) if count else needed
    step = max(slope / max(curvature, least), lowest - price) if slope else 0.0
    state.prices[budget] += step
    for e in range(terms.starts[budget], terms.starts[budget + 1]):
        state.forces[terms.places[e]] -= step * terms.values[e]
    for r in capped[:count]:
        set_multiplier(block, model, state, scratch, r, state.alpha[r] + step * block.weight[r])
        store(
            table, block, state, scratch, block.owner[r], list_scores(block, model, scratch, r, 0)
        )
    return abs(slope) * (price if count else price - needed), count


@part
def _summed_square(table: Table, block: Block, model: Model, rows: Indices, spare: int) -> float:
    """‖Σ sign · weight · z̃‖² over these rows' samples, which are summed in the spare score."""
    total = moment = square = 0.0
    for r in rows:
        t, amount = block.owner[r], model.sign[block.template[r]] * block.weight[r]
        write(table, block.place[t], spare, amount)
        total, moment = total + amount, moment + amount * block.along[t]
    for r in rows:
        t, amount = block.owner[r], model.sign[block.template[r]] * block.weight[r]
        square += amount * read(table, block.place[t], spare, spare, spare, spare)[0]
    if table.kind == SPARSE:
        starts, places, _ = table.entries
        for r in rows:
            i = block.place[block.owner[r]]
            for j in range(starts[i], starts[i + 1]):
                table.sums[places[j], spare] = 0
    else:
        for j in range(table.sums.shape[1]):
            table.sums[spare, j] = 0
    return max(square + total * (total * block.constant - 2 * moment), 0.0)
