"""The compiled steps on one sample: reading its scores, and changing its multipliers."""

from typing import Any

import numpy as np

from conicsvm.conic.arrays import Floats

from .compiling import long_sum, part
from .records import DENSE, GRAM, SPARSE, Block, Course, Model, Scratch, State, Table


@part
def draw(course: Course, count: int) -> int:
    """A random number below `count`, from the upper half of a linear congruential generator."""
    course.random[0] = course.random[0] * np.uint64(6364136223846793005) + np.uint64(1)
    return np.int64(course.random[0] >> np.uint64(32)) * count >> 32  # type: ignore[return-value]


@long_sum
def _read_dense(table: Table, i: int, p: int, q: int, r: int, s: int) -> tuple[Any, Any, Any, Any]:
    rows, sums = table.rows, table.sums
    a = b = c = d = np.float32(0)
    for j in range(rows.shape[1]):
        a += rows[i, j] * sums[p, j]
        b += rows[i, j] * sums[q, j]
        c += rows[i, j] * sums[r, j]
        d += rows[i, j] * sums[s, j]
    return a, b, c, d


@part
def read(table: Table, i: int, p: int, q: int, r: int, s: int) -> tuple[Any, Any, Any, Any]:
    """Sample i's products with the sums of four scores. One alone leaves the processor idle."""
    sums, (starts, places, values) = table.sums, table.entries
    if table.kind == GRAM:
        return sums[p, i], sums[q, i], sums[r, i], sums[s, i]
    if table.kind == DENSE:
        return _read_dense(table, i, p, q, r, s)
    a = b = c = d = np.float32(0)
    for j in range(starts[i], starts[i + 1]):
        a += values[j] * sums[places[j], p]
        b += values[j] * sums[places[j], q]
        c += values[j] * sums[places[j], r]
        d += values[j] * sums[places[j], s]
    return a, b, c, d


@part
def read_all(table: Table, i: int, scratch: Scratch) -> None:
    """Put sample i's products with the sums of all the scores into `scratch.raw`."""
    raw, (starts, places, values) = scratch.raw, table.entries
    if table.kind != SPARSE:
        for p in range(0, scratch.products.size, 4):
            raw[p], raw[p + 1], raw[p + 2], raw[p + 3] = read(table, i, p, p + 1, p + 2, p + 3)
        return
    for score in range(raw.size):
        raw[score] = 0
    for j in range(starts[i], starts[i + 1]):
        value, feature = values[j], places[j]
        for score in range(raw.size):
            raw[score] += value * table.sums[feature, score]


@part
def write(table: Table, i: int, score: int, amount: float) -> None:
    step = np.float32(amount)
    if table.kind == SPARSE:
        starts, places, values = table.entries
        for j in range(starts[i], starts[i + 1]):
            table.sums[places[j], score] += step * values[j]
    else:
        for j in range(table.rows.shape[1]):
            table.sums[score, j] += step * table.rows[i, j]


@long_sum
def _dot(left: Floats, i: int, right: Floats) -> float:
    """left[i] · right."""
    total = 0.0
    for j in range(right.size):
        total += left[i, j] * right[j]
    return total


@part
def list_scores(block: Block, model: Model, scratch: Scratch, r: int, count: int) -> int:
    """Add the scores that row r mixes to the `count` that are listed, and return the new count."""
    h = block.template[r]
    for e in range(model.mix.starts[h], model.mix.starts[h + 1]):
        score = model.mix.places[e]
        scratch.listed[count] = score
        count += not scratch.mark[score]
        scratch.mark[score] = True
    return count


@part
def load(
    table: Table, block: Block, model: Model, state: State, scratch: Scratch, t: int, count: int
) -> None:
    """Put sample t's products with U into the scratch: all, or under a diagonal M the listed."""
    i, raw, listed, scores = block.place[t], scratch.raw, scratch.listed, scratch.products.size
    lift = block.constant - block.along[t]
    if model.is_diagonal:
        listed[count] = listed[count + 1] = listed[count + 2] = listed[0]
        for e in range(0, count, 4):
            p, q, r, s = listed[e], listed[e + 1], listed[e + 2], listed[e + 3]
            raw[p], raw[q], raw[r], raw[s] = read(table, i, p, q, r, s)
        for score in listed[:count]:
            scratch.products[score] = raw[score] + lift * state.totals[score] - state.moments[score]
        return
    read_all(table, i, scratch)
    for score in range(scores):
        change = raw[score] + lift * state.totals[score] - state.moments[score]
        scratch.products[score] = block.base[t, score] + change


@part
def score_of(model: Model, scratch: Scratch, score: int) -> float:
    """The loaded sample's product with a row of W = M⁻¹U."""
    if model.is_diagonal:
        return model.inverse[score, score] * scratch.products[score]  # type: ignore[no-any-return]
    return _dot(model.inverse, score, scratch.products)


@part
def shortfall_of(
    block: Block, model: Model, state: State, course: Course, scratch: Scratch, r: int
) -> float:
    """at_least less the value of row r, whose sample is loaded."""
    h, shortfall, mix, offset = block.template[r], block.at_least[r], model.mix, model.offset
    for e in range(mix.starts[h], mix.starts[h + 1]):
        score = mix.places[e]
        shortfall -= mix.values[e] * (score_of(model, scratch, score) + course.intercepts[score])
    for e in range(offset.starts[h], offset.starts[h + 1]):
        v = offset.places[e]
        shortfall -= (
            offset.values[e] * model.inverse_curvature[v] * (state.forces[v] - model.cost[v])
        )
    return shortfall  # type: ignore[no-any-return]


@part
def coupling(block: Block, model: Model, r: int, other: int) -> float:
    """By how much a unit of one row's multiplier lifts another row of the same sample."""
    mix, offset, total = model.mix, model.offset, 0.0
    g, h = block.template[r], block.template[other]
    if g == h:
        total = model.curvature[h]
    else:
        for e in range(mix.starts[g], mix.starts[g + 1]):
            for f in range(mix.starts[h], mix.starts[h + 1]):
                total += mix.values[e] * mix.values[f] * model.inverse[mix.places[e], mix.places[f]]
    total *= block.square[block.owner[r]]
    for e in range(offset.starts[g], offset.starts[g + 1]):
        for f in range(offset.starts[h], offset.starts[h + 1]):
            if offset.places[e] == offset.places[f]:
                total += (
                    offset.values[e] * offset.values[f] * model.inverse_curvature[offset.places[e]]
                )
    return total  # type: ignore[no-any-return]


@part
def set_multiplier(
    block: Block, model: Model, state: State, scratch: Scratch, r: int, alpha: float
) -> None:
    """Change row r's multiplier. The table follows at the sample's `store`."""
    h, step, mix, offset = block.template[r], alpha - state.alpha[r], model.mix, model.offset
    state.alpha[r] = alpha
    for e in range(mix.starts[h], mix.starts[h + 1]):
        scratch.change[mix.places[e]] += step * mix.values[e]
        scratch.products[mix.places[e]] += step * mix.values[e] * block.square[block.owner[r]]
    for e in range(offset.starts[h], offset.starts[h + 1]):
        state.forces[offset.places[e]] += step * offset.values[e]


@part
def store(table: Table, block: Block, state: State, scratch: Scratch, t: int, count: int) -> None:
    """Add the change of sample t's amounts to U, and clear the list."""
    listed, steps, changed = scratch.listed, scratch.raw, 0
    for e in range(count):
        score = listed[e]
        change, scratch.change[score], scratch.mark[score] = scratch.change[score], 0.0, False
        state.totals[score] += change
        state.moments[score] += change * block.along[t]
        listed[changed], steps[changed] = score, change
        changed += change != 0
    if table.kind != SPARSE:
        for e in range(changed):
            write(table, block.place[t], listed[e], steps[e])
        return
    # The end of a short loop is seldom foreseen by the processor, so one serves two scores.
    i, sums, (starts, places, values) = block.place[t], table.sums, table.entries
    listed[changed], steps[changed] = scratch.products.size, 0
    for e in range(0, changed, 2):
        p, q, a, b = listed[e], listed[e + 1], steps[e], steps[e + 1]
        for j in range(starts[i], starts[i + 1]):
            value, feature = values[j], places[j]
            sums[feature, p] += a * value
            sums[feature, q] += b * value


@part
def cap_of(block: Block, model: Model, state: State, r: int) -> float:
    price = state.prices[model.budget[block.template[r]]]
    return block.cost[r] + block.weight[r] * price  # type: ignore[no-any-return]


@part
def visit(
    table: Table,
    block: Block,
    model: Model,
    state: State,
    course: Course,
    scratch: Scratch,
    t: int,
) -> tuple[float, float]:
    """Maximise the dual in each of sample t's multipliers in turn.

    Returns the furthest that a row's value moved, and the part of the duality gap that it met.
    """
    moved, due, gap, travelled = 0.0, np.inf, 0.0, course.travelled[0]
    first, stop, count, size = block.first[t], block.first[t + 1], 0, 0
    for r in range(first, stop):
        if course.row_due[r] <= travelled:
            # A sample's rows all share its own score. On such rows a fixed order is slower than a
            # random one by up to their number squared.
            place = draw(course, size + 1)
            scratch.rows[size] = scratch.rows[place]
            scratch.rows[place], size = r, size + 1
        else:
            due = min(due, course.row_due[r])
            if not model.has_shared_slacks:
                continue
        count = list_scores(block, model, scratch, r, count)
    load(table, block, model, state, scratch, t, count)
    for turn in range(size):
        r = scratch.rows[turn]
        shortfall, old = shortfall_of(block, model, state, course, scratch, r), state.alpha[r]
        cap, partner, level = cap_of(block, model, state, r), r, np.inf
        # Rows that share a slack share its cap. The one that falls least short gives way.
        for other in range(first, stop if model.has_shared_slacks else first):
            if other != r and block.slack[other] == block.slack[r] >= 0 and state.alpha[other] > 0:
                cap -= state.alpha[other]
                own = shortfall_of(block, model, state, course, scratch, other)
                partner, level = (other, own) if own < level else (partner, level)
        curvature = coupling(block, model, r, r)
        new = min(max(old + shortfall / curvature, 0.0), max(cap, 0.0))
        if new != old:
            set_multiplier(block, model, state, scratch, r, new)
            moved = max(moved, abs(new - old) * curvature)
            is_priced = shortfall > course.cushion and cap < np.inf
            gap += abs((shortfall - course.cushion) * (cap - old) if is_priced else shortfall * old)
        clearance = min(abs(shortfall), abs(shortfall - level)) if new == old else 0.0
        if partner != r and new >= cap:
            both = coupling(block, model, r, partner)
            excess = shortfall - level - (new - old) * (curvature - both)
            if excess > 0:
                curvature += coupling(block, model, partner, partner) - 2 * both
                step = min(excess / curvature, state.alpha[partner])
                moved, gap = max(moved, step * curvature), gap + excess * state.alpha[partner]
                set_multiplier(block, model, state, scratch, r, new + step)
                set_multiplier(block, model, state, scratch, partner, state.alpha[partner] - step)
                clearance = course.row_due[partner] = 0.0
        course.row_due[r] = travelled + clearance
        due = min(due, travelled + clearance)
    course.sample_due[t] = due
    store(table, block, state, scratch, t, count)
    return moved, gap
