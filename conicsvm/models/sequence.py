"""The one loop for a sequence of programs, and the one rule for its status.

| The sequence ends because                | Status                                   |
|------------------------------------------|------------------------------------------|
| a round says that it is the last         | that round's                             |
| time, iterations or rounds have run out  | "limit"                                  |
| a round gives neither progress nor proof | "inaccurate", or "failed" if it had that |
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from joblib import Parallel, delayed

from ..conic import Outcome, Solver, Status
from ..conic.solver import OUT_OF_BUDGET


@dataclass(frozen=True, eq=False)
class Round[State]:
    """The `outcome` of a round's program, and the `better` state that it found, if any.

    A round is the `last` if another could gain nothing. Its outcome then judges the whole sequence.
    """

    outcome: Outcome
    better: State | None = None
    last: bool = False


@dataclass(frozen=True, eq=False)
class Path[State]:
    """The start and each better state after it. `outcome` has the status of the sequence."""

    states: list[State]
    outcome: Outcome


def iterate[State](
    take_round: Callable[[Solver, State], Round[State]],
    start: State,
    solver: Solver,
    max_rounds: int,
    advice: str = "Raise max_rounds.",
) -> Path[State]:
    """Take rounds from `start` until one is the last. `advice` is given if they run out."""
    states = [start]
    while True:
        latest = take_round(solver, states[-1])
        outcome = latest.outcome
        if latest.better is not None:
            states.append(latest.better)
        if latest.last:
            return Path(states, outcome)
        if solver.exhausted or outcome.status == Status.LIMIT:
            status, reason = Status.LIMIT, OUT_OF_BUDGET if solver.exhausted else outcome.reason
        elif latest.better is None:
            status = Status.FAILED if outcome.status == Status.FAILED else Status.INACCURATE
            reason = (
                f"Round {len(states)} neither improved the result nor showed that it cannot be "
                f"improved ({outcome.solver_status}). Try another backend."
            )
        elif len(states) > max_rounds:
            status, reason = Status.LIMIT, f"The result was still improving. {advice}"
        else:
            continue
        return Path(states, replace(outcome, status=status, reason=reason))


def on_workers[Value](
    jobs: Iterable[Callable[[Solver], Value]],
    solver: Solver,
    n_jobs: int | None,
    *,
    own_iterations: bool = False,
) -> Iterator[Value]:
    """The results of independent jobs, in order, until the solver's budget is spent.

    Each job runs on a branch of the solver, which has the time that is left when the job is sent.
    It also has the iterations that are left, or with `own_iterations` the whole of `max_iter`.
    """

    def calls() -> Iterator[object]:
        for job in jobs:
            if (branch := solver.branch(own_iterations=own_iterations)).exhausted:
                return
            yield delayed(_run)(job, branch)

    for value, branch in Parallel(n_jobs, return_as="generator")(calls()):
        solver.merge(branch)
        yield value


def _run[Value](job: Callable[[Solver], Value], branch: Solver) -> tuple[Value, Solver]:
    return job(branch), branch
