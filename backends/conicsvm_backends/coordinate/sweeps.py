"""The compiled sweeps over the samples of a round, with their order and their momentum."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from conicsvm.conic.arrays import Floats, Indices

from .compiling import compiled, part
from .prices import step_price
from .records import Block, Course, Merged, Model, Scratch, State, Table
from .steps import draw, list_scores, load, set_multiplier, store, visit
from .tuning import SWEEP


@part
def _shuffle(course: Course, runs: Indices, order: Indices) -> int:
    """Put the samples that are due into `order`, and return their number.

    Short runs of neighbours stay together, so that the processor can fetch their data ahead.
    """
    for run in range(runs.size):
        place = draw(course, run + 1)
        runs[run] = runs[place]
        runs[place] = run
    count = 0
    for run in runs:
        for t in range(run * SWEEP.run_length, min((run + 1) * SWEEP.run_length, order.size)):
            order[count] = t
            count += course.sample_due[t] <= course.travelled[0]
    return count


@part
def _extrapolate(now: NDArray[Any], before: NDArray[Any], share: Any) -> None:
    for j in range(now.size):
        value = now[j]
        now[j], before[j] = value + share * (value - before[j]), value


@part
def _step_intercepts(model: Model, state: State, course: Course, momentum: float) -> None:
    """Move the centre of the intercepts' proximal term towards them."""
    for score in range(state.totals.size):
        imbalance = course.imbalance[score] + state.totals[score]
        pull = SWEEP.intercept_gain * (1 - momentum) * model.tau * imbalance
        for other in range(state.totals.size):
            course.intercepts[other] += model.inverse[score, other] * pull


@part
def _age_momentum(state: State, course: Course, extrapolated: Floats) -> None:
    """Count one more sweep of momentum, or drop it if the sweep from `extrapolated` opposed it."""
    age, agreement, energy = course.age[0], 0.0, 0.0
    for r in range(extrapolated.size):
        step = state.alpha[r] - extrapolated[r]
        agreement += step * (state.alpha[r] - course.state[r])
        energy += step**2
    is_opposed = agreement < SWEEP.least_agreement * energy
    if age > 0 and (is_opposed or energy > SWEEP.most_agitation * course.calmest[0]):
        course.age[0], course.calmest[0] = 0, np.inf
    else:
        course.age[0] = age + 1
        course.calmest[0] = min(course.calmest[0], energy) if age > 0 else np.inf


@compiled
def ascend(
    table: Table,
    block: Block,
    model: Model,
    state: State,
    course: Course,
    scratch: Scratch,
    merged: Merged,
    most_sweeps: int,
    gap_aim: float,
    move_aim: float,
) -> tuple[int, int, float, float]:
    """Sweep until the gap and the largest move are within their aims, or `most_sweeps` times.

    Returns the numbers of sweeps and of visits, and the last sweep's gap and largest move.
    """
    order, moves = np.zeros(block.place.size, np.int64), np.zeros(block.place.size)
    extrapolated, sums = np.empty(state.alpha.size), table.sums.reshape(-1)
    runs = np.zeros(-(-order.size // SWEEP.run_length), np.int64)
    sweeps = visits = 0
    gap = largest = np.inf
    while not sweeps or (sweeps < most_sweeps and (gap > gap_aim or largest > move_aim)):
        # Nesterov's momentum. The sweep puts multipliers that it takes too far back in their box.
        age = course.age[0]
        momentum = min((age - 1) / (age + 2), SWEEP.most_momentum) if age > 0 else 0.0
        _extrapolate(state.flat, course.state, momentum)
        if age > 0:
            _extrapolate(sums, course.sums, np.float32(momentum))
        for r in range(extrapolated.size):
            extrapolated[r] = state.alpha[r]

        live = count = _shuffle(course, runs, order)
        is_backwards = draw(course, 2) > 0
        for revisit in range(1 + SWEEP.most_revisits):
            met = worst = 0.0
            for turn in range(count):
                t = order[count - 1 - turn if is_backwards else turn]
                move, own = visit(table, block, model, state, course, scratch, t)
                met, worst = met + own, max(worst, move)
                moves[t] = moves[t] if revisit else move
            visits += count
            if not revisit:
                gap, largest, count = met, worst, 0
                for t in order[:live]:
                    if moves[t] > SWEEP.restless * largest:
                        order[count], count = t, count + 1
            is_calm = worst <= SWEEP.calmed * largest
            if is_calm or count > SWEEP.few_restless * live or 2 * revisit * count > live:
                break
        for j in range(model.limits.size):
            own, count = step_price(table, block, model, state, course, scratch, merged, j)
            gap, visits = gap + own, visits + count
        _step_intercepts(model, state, course, momentum)
        _age_momentum(state, course, extrapolated)
        course.travelled[0] += SWEEP.drift * largest / (1 - momentum) if largest else 1.0
        sweeps += 1
    return sweeps, visits, gap, largest


@compiled
def shift(
    table: Table, block: Block, model: Model, state: State, scratch: Scratch, alpha: Floats
) -> None:
    """Move the multipliers to `alpha`."""
    for t in range(block.place.size):
        count = 0
        for r in range(block.first[t], block.first[t + 1]):
            set_multiplier(block, model, state, scratch, r, alpha[r])
            count = list_scores(block, model, scratch, r, count)
        store(table, block, state, scratch, t, count)


@compiled
def gram_change(
    table: Table, block: Block, model: Model, state: State, scratch: Scratch, start: Floats
) -> Floats:
    """A matrix whose symmetric part is the change of UUᵀ since the multipliers were `start`."""
    mix, change = model.mix, np.zeros((scratch.products.size, scratch.products.size))
    for t in range(block.place.size):
        is_loaded = False
        for r in range(block.first[t], block.first[t + 1]):
            step = state.alpha[r] - start[r]
            if step:
                if not is_loaded:
                    load(table, block, model, state, scratch, t, 0)
                    is_loaded = True
                for e in range(mix.starts[block.template[r]], mix.starts[block.template[r] + 1]):
                    amount, score = step * mix.values[e], mix.places[e]
                    for other in range(scratch.products.size):
                        change[score, other] += amount * (
                            scratch.products[other] + block.base[t, other]
                        )
    return change
