"""The routes to the bargaining point, tried in order until one proves that it has arrived."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...conic import Solver, Status
from ...conic.runtime.memory import TooLargeError
from ...conic.solver import OUT_OF_BUDGET
from ...models.sequence import Round
from ..margins import MeasuredClassifier
from ..result import Result
from .bargain import BargainProblem
from .bargain_rounds import iterate_to_bargain
from .bargain_run import steer_to_bargain
from .bargain_sweeps import sweep_to_bargain

# Takes a guess, and returns None if it does not suit the solver or the problem. Otherwise its round
# is the `last` if no other route is to follow, and optimal too if `BargainProblem.is_solved`. Its
# `better` classifier, finished or not, is the next route's guess. If that meets the floors, it must
# meet the other constraints too. The final route suits every problem.
type Route = Callable[
    [Solver, BargainProblem, MeasuredClassifier | None], Round[MeasuredClassifier] | None
]
_ROUTES: tuple[Route, ...] = sweep_to_bargain, steer_to_bargain, iterate_to_bargain
_UNPROVED = "The widened margins are not proved to be Pareto optimal."


def reach_bargain(
    solver: Solver, problem: BargainProblem, guess: MeasuredClassifier | None = None
) -> Result:
    """The bargaining point, or else the best classifier seen. `guess` only saves time."""
    bargain, best = problem.bargain, problem.base
    outcome = None
    for route in _ROUTES:
        try:
            end = route(solver, problem, guess)
        except TooLargeError as error:
            if outcome is None:
                raise
            outcome = replace(outcome, status=Status.INACCURATE, reason=f"{_UNPROVED} {error}")
            break
        if end is None:
            continue
        outcome, point = end.outcome, end.better
        if point and end.last and outcome.status == Status.OPTIMAL:
            best = point
            break
        if point and point.meets(bargain.floors):
            best = max(best, point, key=lambda each: bargain.value(each.margins))
        if solver.exhausted:
            outcome = replace(outcome, status=Status.LIMIT, reason=OUT_OF_BUDGET)
            break
        if end.last:
            break
        guess = point or guess
        problem = replace(problem, incumbent=None if best is problem.base else best)
    assert outcome is not None
    points = [problem.base] if best is problem.base else [problem.base, best]
    history = np.array([each.margins for each in points])
    return Result.on(
        problem.data, outcome, best, objective=bargain.value(best.margins), history=history
    )
