"""The routes to the bargaining point, tried in order until one proves that it has arrived."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ...conic import Solver, Status
from ...conic.solver import OUT_OF_BUDGET
from ...models.sequence import Round
from ..margins import MeasuredClassifier
from ..result import Result
from .bargain import BargainProblem
from .bargain_rounds import iterate_to_bargain
from .bargain_run import steer_to_bargain
from .imb import widen

# Takes a guess, and returns None if it does not suit the solver or the problem. Otherwise its round
# is the `last` if `BargainProblem.is_solved`, and its `better` classifier, finished or not, is the
# next route's guess. If that meets the floors, it must meet the other constraints too. The final
# route suits every problem, and its outcome has the status.
Route: TypeAlias = Callable[
    [Solver, BargainProblem, MeasuredClassifier | None], Round[MeasuredClassifier] | None
]
_ROUTES: tuple[Route, ...] = steer_to_bargain, iterate_to_bargain


def reach_bargain(
    solver: Solver, problem: BargainProblem, guess: MeasuredClassifier | None = None
) -> Result:
    """The bargaining point, or else the best classifier seen. `guess` only saves time."""
    bargain, best = problem.bargain, problem.base
    if not bargain.counted.any():
        return widen(solver, problem.data, best, bargain.weights, restriction=problem.restriction)
    for route in _ROUTES:
        if (end := route(solver, problem, guess)) is None:
            continue
        outcome, point = end.outcome, end.better
        if point and end.last:
            outcome, best = replace(outcome, status=Status.OPTIMAL, reason=""), point
            break
        if point and point.meets(bargain.floors):
            best = max(best, point, key=lambda each: bargain.value(each.margins))
        if solver.exhausted:
            outcome = replace(outcome, status=Status.LIMIT, reason=OUT_OF_BUDGET)
            break
        guess, problem = (
            point or guess,
            replace(problem, incumbent=None if best is problem.base else best),
        )
    points = [problem.base] if best is problem.base else [problem.base, best]
    history = np.array([each.margins for each in points])
    return Result.on(
        problem.data, outcome, best, objective=bargain.value(best.margins), history=history
    )
