"""One interior-point run during which the working set, and perhaps the objective, follow the iterate.

Solving a relaxation to the end only to find that it lacks rows wastes most of the work. A backend
that can be driven step by step is instead given the missing rows as soon as they matter, and goes on
from where it is. A model whose objective depends on the solution updates it in the same run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..arrays import Floats
from ..backend import Answer, Claim, Settings, StepwiseBackend
from ..factored.program import FactoredProgram
from ..working_set.rounds import WorkingSet

_MOST_STEPS = 200
_FIRST_GAP = 8.0  # times the objective's size; from a larger gap the iterate first strays
# Rows are added once the error that they cause is this share of the gap.
_MISPLACED_SHARE = 0.03
# The rows are scanned after every step if a step takes about as long, and otherwise less often.
# A step costs about as much as scanning this many rows, plus this many for each row that it has.
_STEP_AS_ROWS, _ROW_AS_ROWS = 150_000, 60


@dataclass(frozen=True, eq=False)
class Objective:
    """The core variables' costs for the next step, and the gap at which to hold the iterate."""

    c: Floats
    held_gap: float = 0.0


# Gives the objective, from the core variables and the gap of the iterate. The run ends only after
# the costs have stopped changing.
Steering: TypeAlias = Callable[[Floats, float], Objective]


def track(
    backend: StepwiseBackend,
    whole: FactoredProgram,
    rows: WorkingSet,
    steering: Steering | None,
    settings: Settings,
    exhausted: Callable[[], bool],
) -> tuple[Answer, Floats]:
    """The last iterate, on `rows.program`, and the core costs that it refers to."""
    assert whole.guess is not None
    size, objective = whole.core_size, Objective(whole.core.c)
    gap_unit = _FIRST_GAP * (whole.objective_unit or _objective_size(whole, rows))
    stepper = backend.stepper(
        rows.factored, replace(settings, start=rows.unknown_point()), gap_unit
    )
    unscanned: list[Answer] = []
    claim, steps, limit = Claim.LIMIT, 0, settings.iterations(_MOST_STEPS)
    while steps < min(limit, _MOST_STEPS) and not exhausted():
        point = stepper.point
        assert point.x is not None
        if steering:
            objective = steering(point.x[:size], point.gap)
        claim = stepper.step(np.append(objective.c, rows.factored.slacks.cost), objective.held_gap)
        if claim == Claim.STALLED:
            break
        steps += claim == Claim.LIMIT
        unscanned.append(point := stepper.point)
        if settings.verbose:
            print(f"{steps:3d}  gap {point.gap:.1e} on {len(rows.factored.rows)} rows")
        work = len(unscanned) * (_STEP_AS_ROWS + _ROW_AS_ROWS * len(rows.factored.rows))
        if claim == Claim.SOLVED or work >= len(whole.rows):
            tolerated = 0.0 if claim == Claim.SOLVED else _MISPLACED_SHARE * point.gap
            if (start := rows.reselect(unscanned, tolerated)) is not None:
                stepper = backend.stepper(rows.factored, replace(settings, start=start), gap_unit)
                claim = Claim.LIMIT
            unscanned = []
        if claim == Claim.SOLVED:
            break
    if claim == Claim.LIMIT and not exhausted() and steps != settings.max_iter:
        claim = Claim.STALLED
    return replace(stepper.point, claim=claim, iterations=steps, message=claim.value), objective.c


def _objective_size(whole: FactoredProgram, rows: WorkingSet) -> float:
    """The objective at the guess, counting each variable with a cost as at least 1."""
    program, u = rows.factored, np.asarray(whole.guess)
    slacks = program.slacks.needed(program.at_least - program.rows.times(u))
    linear = np.abs(program.core.c) @ np.maximum(np.abs(u), 1.0) + program.slacks.cost @ slacks
    return float(linear + u @ program.core.quadratic_times(u) / 2) or 1.0
