"""One interior-point run in which the working set, and perhaps the objective, follow the iterate.

Solving a relaxation to the end only to find that it lacks rows wastes most of the work. A backend
that can be driven step by step is instead given the missing rows as soon as they matter, and goes
on from where it is. A model whose objective depends on the solution updates it in the same run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..arrays import Floats
from ..backend import Answer, Claim, LogStepper, Settings, StepwiseBackend
from ..constraint import Constraint
from ..factored.program import FactoredProgram
from ..working_set.rounds import WorkingSet
from ..working_set.tuning import TRACKING


@dataclass(frozen=True, eq=False)
class Objective:
    """The core variables' costs for the next step, and the gap at which to hold the iterate.

    `logs` names a core constraint s ≥ 0 and weights κ, which add −Σ κ log s to the objective.
    """

    c: Floats
    held_gap: float = 0.0
    logs: tuple[Constraint, Floats] | None = None


# Gives the objective, from the core variables and the gap of the iterate. The run ends only after
# the costs have stopped changing.
type Steering = Callable[[Floats, float], Objective]


def track(
    backend: StepwiseBackend,
    rows: WorkingSet,
    steering: Steering | None,
    settings: Settings,
    exhausted: Callable[[], bool],
) -> tuple[FactoredProgram, Answer]:
    """The whole program with its last objective, and the last iterate on `rows.program`.

    Logarithms are replaced by their tangents there, so that the checker sees a cone program.
    """
    whole, objective = rows.whole, Objective(rows.whole.core.c)
    first_gap = TRACKING.first_gap if whole.core.cones.soc else TRACKING.first_gap_without_cones
    first_gap *= whole.objective_unit or _objective_size(rows)
    start: Answer | None = rows.unknown_point()
    earlier: Answer | None = None
    logs: Floats | None = None
    unscanned: list[Answer] = []
    claim, steps, clean_scans, shrink_gap = Claim.LIMIT, 0, 0, np.inf
    while claim == Claim.LIMIT:
        if start is not None:
            stepper = backend.stepper(rows.factored, replace(settings, start=start), first_gap)
            start, unscanned = None, []
        if steps == settings.max_iter or exhausted():
            break
        point = _without_logs(stepper.point, logs)
        if steering and point.x is not None:
            objective = steering(point.x[: whole.core_size], point.gap)
        c, logs = np.append(objective.c, rows.factored.slacks.cost), _log_weights(whole, objective)
        if logs is None:
            claim = stepper.step(c, objective.held_gap)
        elif "logarithms" in backend.capabilities:
            on_rows = _at_end(logs, rows.factored.b.size)
            claim = cast(LogStepper, stepper).step(c, objective.held_gap, on_rows)
        else:
            return whole, Answer(Claim.FAILED, message="the stepper takes no logarithms")
        steps += claim == Claim.LIMIT
        if claim == Claim.STALLED or steps >= TRACKING.most_steps:
            claim = Claim.STALLED
            break
        unscanned.append(point := _without_logs(stepper.point, logs))
        if settings.verbose:
            print(f"{steps:3d}  gap {point.gap:.1e} on {len(rows.factored.rows)} rows")
        work = len(unscanned) * (
            TRACKING.step_as_rows + TRACKING.row_as_rows * len(rows.factored.rows)
        )
        is_due = work >= len(whole.rows) and len(unscanned) > clean_scans // TRACKING.clean_scans
        if claim == Claim.SOLVED or is_due:
            tolerated = 0.0 if claim == Claim.SOLVED else TRACKING.misplaced_share * point.gap
            start, unscanned = rows.reselect(unscanned, tolerated), []
            claim, clean_scans = (claim, clean_scans + 1) if start is None else (Claim.LIMIT, 0)
        if claim == Claim.LIMIT and start is None and steps % TRACKING.shrink_every == 0:
            worthwhile = TRACKING.least_shrink_gap * first_gap < point.gap < shrink_gap
            if earlier and worthwhile and (start := rows.shrink(earlier, point)):
                shrink_gap = point.gap / TRACKING.shrink_progress
            earlier = point
    message = "limit reached" if claim == Claim.LIMIT else claim.value
    point, costs = stepper.point, objective.c
    if logs is not None and point.y is not None:
        slopes = np.where(logs > 0, point.y[-logs.size :], 0.0)
        costs = costs + whole.core.transposed_times(_at_end(slopes, whole.core.b.size))
    answer = replace(_without_logs(point, logs), claim=claim, iterations=steps, message=message)
    return whole.with_costs(costs) if steering else whole, answer


def _log_weights(whole: FactoredProgram, objective: Objective) -> Floats | None:
    """κ on the rows from its constraint to the last, which are the same in every relaxation."""
    if objective.logs is None:
        return None
    constraint, weights = objective.logs
    logs = np.zeros(whole.b.size - whole.first_rows[constraint])
    logs[: weights.size] = weights
    return logs


def _at_end(values: Floats, size: int) -> Floats:
    return np.concatenate([np.zeros(size - values.size), values])


def _without_logs(point: Answer, logs: Floats | None) -> Answer:
    """The point with y = 0 on the logarithms' rows, whose s·y is no part of the gap."""
    if logs is None or point.y is None:
        return point
    y = point.y.copy()
    y[-logs.size :][logs > 0] = 0.0
    return replace(point, y=y)


def _objective_size(rows: WorkingSet) -> float:
    """The objective at the guess, counting each variable with a cost as at least 1."""
    program, u = rows.factored, np.asarray(rows.whole.guess)
    slacks = program.slacks.needed(program.at_least - program.rows.times(u))
    linear = np.abs(program.core.c) @ np.maximum(np.abs(u), 1.0) + program.slacks.cost @ slacks
    return float(linear + u @ program.core.quadratic_times(u) / 2) or 1.0
