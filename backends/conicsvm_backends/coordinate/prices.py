"""The compiled step on the price of a budget.

The multipliers at their cap follow the price. Their rows differ only in their samples and signs, so
they act as one row on the merged sample Σ sign · weight · z̃, which is read and written only once.
"""

import numpy as np

from .compiling import part
from .records import GRAM, SPARSE, Block, Course, Merged, Model, Scratch, State, Table, Terms
from .steps import cap_of, read_all, score_of, write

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
    merged: Merged,
    budget: int,
) -> tuple[float, int]:
    """Maximise the dual in a budget's price, together with the multipliers at their cap.

    Returns the budget's part of the duality gap, and the number of those multipliers.
    """
    terms, offset, mix, forces = model.budget_terms, model.offset, model.mix, merged.forces
    price, needed, count, h = state.prices[budget], 0.0, 0, 0
    slope = -model.limits[budget]
    total = moment = squares = 0.0
    for r in block.charged[block.charged_starts[budget] : block.charged_starts[budget + 1]]:
        needed = max(needed, (state.alpha[r] - block.cost[r]) / block.weight[r])
        if state.alpha[r] >= cap_of(block, model, state, r) * _AT_CAP:
            merged.rows[count], count = r, count + 1
            t, h, weight = block.owner[r], block.template[r], block.weight[r]
            amount = model.sign[h] * weight
            total, moment = total + amount, moment + amount * block.along[t]
            slope, squares = (
                slope + weight * block.at_least[r],
                squares + amount**2 * block.square[t],
            )
            for e in range(offset.starts[h], offset.starts[h + 1]):
                forces[offset.places[e]] += weight * offset.values[e]

    curvature = least = 0.0
    if count:
        lift = total * block.constant - moment
        square = _merge(table, block, model, scratch, merged, count) + total * (lift - moment)
        for score in range(scratch.products.size):
            scratch.products[score] += lift * state.totals[score] - total * state.moments[score]
        for e in range(mix.starts[h], mix.starts[h + 1]):
            value = score_of(model, scratch, mix.places[e])
            value += total * course.intercepts[mix.places[e]]
            slope -= model.sign[h] * mix.values[e] * value
        curvature = model.curvature[h] * max(square, 0.0)
        least = _LEAST_CURVATURE * model.curvature[h] * squares

    for e in range(terms.starts[budget], terms.starts[budget + 1]):
        forces[terms.places[e]] -= terms.values[e]
    involved = _list_forces(merged, terms, budget, 0)
    for r in merged.rows[:count]:
        involved = _list_forces(merged, offset, block.template[r], involved)
    for e in range(involved):
        v, force = merged.variables[e], merged.listed_forces[e]
        slope -= force * model.inverse_curvature[v] * (state.forces[v] - model.cost[v])
        curvature += force**2 * model.inverse_curvature[v]

    # A falling price meets further multipliers, which the next sweep takes down with it.
    lowest = max(price / 2, 0.0) if count else needed
    step = max(slope / max(curvature, least), lowest - price) if slope else 0.0
    state.prices[budget] += step
    for e in range(involved):
        state.forces[merged.variables[e]] += step * merged.listed_forces[e]
    for r in merged.rows[:count]:
        state.alpha[r] += step * block.weight[r]
    for e in range(mix.starts[h], mix.starts[h + 1] if count else mix.starts[h]):
        score, change = mix.places[e], step * model.sign[h] * mix.values[e]
        write(merged.table, 0, score, change)
        state.totals[score] += change * total
        state.moments[score] += change * moment
    return abs(slope) * (price if count else price - needed), count


@part
def _list_forces(merged: Merged, terms: Terms, row: int, count: int) -> int:
    """Move the forces on a row's variables to the `count` that are listed; the new count."""
    for e in range(terms.starts[row], terms.starts[row + 1]):
        v = terms.places[e]
        if merged.forces[v]:
            merged.variables[count] = v
            merged.listed_forces[count] = merged.forces[v]
            merged.forces[v] = 0.0
            count += 1
    return count


@part
def _merge(
    table: Table, block: Block, model: Model, scratch: Scratch, merged: Merged, count: int
) -> float:
    """Sum the rows' samples, as the table holds them, into `merged.table`.

    Returns that sum's squared length. Its products with U go into the scratch.
    """
    products, summed, width = scratch.products, merged.table.rows, 0
    (starts, places, values), own = table.entries, merged.table.entries
    for score in range(products.size):
        products[score] = 0.0
    for j in range(table.rows.shape[1]):
        summed[0, j] = 0
    for r in merged.rows[:count]:
        t, amount = block.owner[r], model.sign[block.template[r]] * block.weight[r]
        i, single = block.place[t], np.float32(amount)
        for score in range(0 if model.is_diagonal else products.size):
            products[score] += amount * block.base[t, score]
        if table.kind == SPARSE:
            for j in range(starts[i], starts[i + 1]):
                own.places[width] = feature = places[j]
                width += not merged.mark[feature]
                merged.mark[feature] = True
                summed[0, feature] += single * values[j]
        else:
            for j in range(table.rows.shape[1]):
                summed[0, j] += single * table.rows[i, j]

    square = 0.0
    if table.kind == GRAM:  # the sum has no place of its own among the samples
        for r in merged.rows[:count]:
            i = block.place[block.owner[r]]
            amount = model.sign[block.template[r]] * block.weight[r]
            square += amount * summed[0, i]
            for score in range(products.size):
                products[score] += amount * table.sums[score, i]
        return square
    own.starts[1] = width
    for j in range(width):
        feature = own.places[j]
        own.values[j], summed[0, feature], merged.mark[feature] = summed[0, feature], 0, False
        square += own.values[j] ** 2
    for j in range(table.rows.shape[1]):
        square += summed[0, j] ** 2
    read_all(merged.table, 0, scratch)
    for score in range(products.size):
        products[score] += scratch.raw[score]
    return square
