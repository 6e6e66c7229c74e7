"""The one loop behind every sequence of programs: restarts, stopping, history and progress."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Generic, TypeAlias

import numpy as np

from ..conic import Outcome, Solver, Status
from .errors import NoSurfaceError, require_counts, require_positive
from .model import Shape, SurfaceResult

_OUT_OF_BUDGET = "The time or the iterations ran out during the search. Raise the limit."
_OUT_OF_ROUNDS = "The search had not come to rest when its rounds ran out. Raise max_rounds."


@dataclass(frozen=True)
class Search:
    """How a local model is searched.

    Each of `n_init` starts, drawn from `seed`, runs until a round lowers the objective by less
    than `min_decrease` of its size. If the best start is stopped by `max_rounds` instead, the
    status is "limit". `n_jobs` runs starts in joblib workers and does not change the result.
    Workers share the solver's deadline, but each counts its own iterations, and a result's
    `attempts` leave theirs out.
    """

    n_init: int = 1
    max_rounds: int = 100
    min_decrease: float = 1e-3
    seed: int | None = 0
    n_jobs: int | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        require_counts(n_init=self.n_init, max_rounds=self.max_rounds)
        require_positive(or_zero=True, min_decrease=self.min_decrease)

    def generator(self) -> np.random.Generator:
        """A fresh source of the starts' random choices."""
        return np.random.default_rng(self.seed)


@dataclass(frozen=True, eq=False)
class Round(Generic[Shape]):
    """What a step found, and the `state` for the next, which would find the same if `settled`."""

    result: SurfaceResult[Shape]
    state: Any
    settled: bool = False


Step: TypeAlias = Callable[[Solver, Any], Round[Shape]]


@dataclass(frozen=True, eq=False)
class Start(Generic[Shape]):
    """A first state, and the step to repeat. The steps in `warm_up` are each run to rest first."""

    state: Any
    step: Step[Shape]
    warm_up: tuple[Step[Shape], ...] = ()


def descend(starts: Sequence[Start[Shape]], solver: Solver, search: Search) -> SurfaceResult[Shape]:
    """The best surface reached from any start."""
    ends = list(_all_ends(starts, solver, search))
    found = [end for end in ends if end is not None and end.found is not None]
    if not found:
        raise NoSurfaceError("No start gave a surface.", ends[0])
    # Objectives within the tolerance are a tie, which rounding must not decide.
    least = min(end.objective for end in found)
    tied = [end for end in found if end.objective <= least + solver.tol * abs(least)]
    best = min(tied, key=lambda end: not end.status.verified)
    if any(end is None or end.reason == _OUT_OF_BUDGET for end in ends):
        best = replace(best, status=Status.LIMIT, reason=_OUT_OF_BUDGET)
    return replace(best, optimum="local")


def _all_ends(
    starts: Sequence[Start[Shape]], solver: Solver, search: Search
) -> Iterable[SurfaceResult[Shape] | None]:
    later: Iterable[SurfaceResult[Shape] | None]
    if search.n_jobs == 1 or len(starts) == 1:
        later = (_restart(start, solver, search) for start in starts[1:])
    else:
        from joblib import Parallel, delayed

        jobs = (delayed(_restart)(start, solver, search) for start in starts[1:])
        later = Parallel(search.n_jobs, return_as="generator")(jobs)
    # The first start runs here, whatever the budget, so that there is a point to return.
    ends = chain((_follow(start, solver, search) for start in starts[:1]), later)
    if not search.progress:
        return ends
    from tqdm import tqdm

    return tqdm(ends, total=len(starts), unit="start")  # type: ignore[no-any-return]


def _restart(start: Start[Shape], solver: Solver, search: Search) -> SurfaceResult[Shape] | None:
    return None if solver.exhausted else _follow(start, solver, search)


def _follow(start: Start[Shape], solver: Solver, search: Search) -> SurfaceResult[Shape]:
    state = start.state
    for step in start.warm_up:
        if not solver.exhausted:
            state = _repeat(step, state, solver, search).state
    return _repeat(start.step, state, solver, search).result


def _repeat(step: Step[Shape], state: Any, solver: Solver, search: Search) -> Round[Shape]:
    """Repeat a step while it pays. A round that fails or climbs leaves the last good surface.

    The report is that of the surface's own program. So is the status, once the search is at rest.
    """
    best: SurfaceResult[Shape] | None = None
    history: list[float] = []
    last: Outcome
    converged = False
    for _ in range(search.max_rounds):
        try:
            found = step(solver, state)
        except NoSurfaceError as error:
            if error.outcome is None:
                raise
            last = error.outcome
            break
        last = found.result
        decrease = history[-1] - last.objective if history else np.inf
        if decrease > 0:
            best, state = found.result, found.state
            history.append(last.objective)
        elif not last.status.verified:
            break  # an unverified round does not show that there is nothing left to gain
        converged = found.settled or decrease <= search.min_decrease * abs(history[-1])
        if converged or solver.exhausted:
            break
    ended = SurfaceResult.of(last, None, np.nan) if best is None else best
    if last.status == Status.LIMIT or (solver.exhausted and not converged):
        reason = _OUT_OF_BUDGET if solver.exhausted else last.reason
        ended = replace(ended, status=Status.LIMIT, reason=reason)
    elif best is last and not converged:
        ended = replace(ended, status=Status.LIMIT, reason=_OUT_OF_ROUNDS)
    elif best is not None and not converged:
        reason = f"The search broke off after round {len(history)}. {last.reason}"
        status = Status.FAILED if last.status.verified else last.status
        ended = replace(ended, status=status, reason=reason)
    return Round(replace(ended, converged=converged, history=np.array(history)), state)
