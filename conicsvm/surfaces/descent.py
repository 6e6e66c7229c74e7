"""Local search: several starts, each improved round by round, and the best of their ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from tqdm import tqdm

from ..conic import Solver, Status
from ..conic.solver import OUT_OF_BUDGET
from ..models.sequence import Round, iterate, on_workers
from .errors import NoSurfaceError, require_in_range
from .model import SurfaceResult, no_surface
from .shapes import Surface


@dataclass(frozen=True)
class Search:
    """How a local model is searched.

    Parameters
    ----------
    n_init, seed
        The number of starts, and the seed that they are drawn from.
    max_rounds
        The rounds allowed to each. If they stop the best start, the status is "limit".
    min_decrease
        A start ends when a round lowers the objective by less than this share of it.
    n_jobs
        joblib workers for the starts, which do not change the result. Each gets the time and the
        iterations that are left when it is sent.
    progress
        Show a bar.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(MarginPolyhedra(samples, search=Search(n_init=2))).optimum
    'local'
    """

    n_init: int = 1
    max_rounds: int = 100
    min_decrease: float = 1e-3
    seed: int | None = 0
    n_jobs: int | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        require_in_range(**vars(self))

    def generator(self) -> np.random.Generator:
        """A fresh source of the starts' random choices."""
        return np.random.default_rng(self.seed)


ONE_START = Search()


@dataclass(frozen=True, eq=False)
class Move[Shape: Surface]:
    """A step's result and the next step's `state`. If `settled`, that step would repeat it."""

    result: SurfaceResult[Shape]
    state: Any
    settled: bool = False


type DescentStep[Shape: Surface] = Callable[[Solver, Any], Move[Shape]]


@dataclass(frozen=True, eq=False)
class Start[Shape: Surface]:
    """A first state, and the step to repeat. Each `warm_up` step is run to convergence first."""

    state: Any
    step: DescentStep[Shape]
    warm_up: tuple[DescentStep[Shape], ...] = ()


def descend[Shape: Surface](
    starts: Sequence[Start[Shape]], solver: Solver, search: Search
) -> SurfaceResult[Shape]:
    """The best surface reached from any start."""
    # The first start runs here, whatever the budget, so that there is a point to return.
    jobs = [partial(_follow, start, search) for start in starts]
    runs = chain((job(solver) for job in jobs[:1]), on_workers(jobs[1:], solver, search.n_jobs))
    ends = list(tqdm(runs, total=len(starts), unit="start") if search.progress else runs)
    found = [end for end in ends if end.point is not None]
    if not found:
        raise no_surface(ends[0])
    best = best_of(found, solver.tol)
    if len(ends) < len(starts) or any(end.reason == OUT_OF_BUDGET for end in ends):
        best = replace(best, status=Status.LIMIT, reason=OUT_OF_BUDGET)
    return replace(best, optimum="local")


def best_of[Shape: Surface](
    results: Sequence[SurfaceResult[Shape]], tol: float
) -> SurfaceResult[Shape]:
    """The result with the least objective. Those within `tol` tie, and the first verified wins."""
    least = min(result.objective for result in results)
    tied = [result for result in results if result.objective <= least + tol * abs(least)]
    return min(tied, key=lambda result: not result.status.verified)


def _follow[Shape: Surface](
    start: Start[Shape], search: Search, solver: Solver
) -> SurfaceResult[Shape]:
    state = start.state
    for step in start.warm_up:
        if not solver.exhausted:
            state = _repeat(step, state, solver, search).state
    return _repeat(start.step, state, solver, search).result


def _repeat[Shape: Surface](
    step: DescentStep[Shape], first: Any, solver: Solver, search: Search
) -> Move[Shape]:
    """Repeat a step while the objective falls. A failed or worse round keeps the last surface."""

    def take_round(solver: Solver, current: Move[Shape] | None) -> Round[Move[Shape] | None]:
        try:
            move = step(solver, current.state if current else first)
        except NoSurfaceError as error:
            return Round(error.outcome)
        result = move.result
        decrease = current.result.objective - result.objective if current else np.inf
        if decrease > 0 or current is None:
            small = decrease <= search.min_decrease * abs(result.objective)
            return Round(result, move, last=move.settled or small)
        # Only a verified round shows that there is nothing left to gain.
        return Round(current.result, last=True) if result.status.verified else Round(result)

    path = iterate(take_round, None, solver, search.max_rounds)
    if not (moves := [move for move in path.states if move]):
        return Move(SurfaceResult.at(path.outcome, None, np.nan), first)
    history = np.array([move.result.objective for move in moves])
    last, status, reason = moves[-1], path.outcome.status, path.outcome.reason
    return replace(last, result=replace(last.result, status=status, reason=reason, history=history))
