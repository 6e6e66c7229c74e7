"""One backend's way to a checked answer. From the outermost loop inwards, it tries

1. the program as written and in its natural units;
2. more and more accuracy;
3. a growing working set of sample rows, and then polishing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..backend import Answer, Backend, Claim, SweepingBackend
from ..certificates import ray_program
from ..checking.polish import polish
from ..program import Program
from ..solution import Solution
from ..working_set.rounds import WorkingSet
from .best import most_accurate
from .ledger import Ledger

# Solvers measure residuals over whole vectors, so they are asked for these shares of `tol`.
ACCURACIES = (1e-2, 1e-4, 1e-6)
SWEEP_ACCURACIES = (0.5, 1e-2, 1e-4)  # a backend that sweeps measures them as the checker does
OUT_OF_BUDGET = "The time or the iterations ran out. Raise time_limit or max_iter."


def is_settled(solution: Solution, stop_at_bound: float) -> bool:
    """Whether no further attempt is needed."""
    return solution.status.verified or solution.kkt.proves_at_least(stop_at_bound)


@dataclass
class Strategy:
    """Solves `whole` at the `ledger`'s expense. `patience` is as in `Settings`."""

    ledger: Ledger
    whole: Program
    rows: WorkingSet
    stop_at_bound: float
    may_polish: bool
    patience: Callable[[int], float] | None = None

    def solutions(self, backend: Backend) -> Iterator[Solution]:
        """The backend's checked solutions, for as long as the caller wants another."""
        for equilibrated in _scalings(self.whole):
            yield from self._tighten(backend, equilibrated)

    def _tighten(self, backend: Backend, equilibrated: bool) -> Iterator[Solution]:
        """One backend's solutions, as it is asked for more and more accuracy."""
        answer = None
        for share in SWEEP_ACCURACIES if isinstance(backend, SweepingBackend) else ACCURACIES:
            ask = partial(self._ask, backend, equilibrated, self.ledger.tol * share)
            answer, solution = self._grow(ask, answer)
            yield solution
            if answer.claim not in (Claim.SOLVED, Claim.INFEASIBLE, Claim.UNBOUNDED):
                break  # asking for more would only repeat the same steps
        if _may_miss_a_ray(backend, self.whole):
            ray = ask(ray_program(self.whole), None)
            yield self._record(self.ledger.judge(self.whole, replace(ray, claim=Claim.UNBOUNDED)))

    def _grow(self, ask: Callable[..., Answer], start: Answer | None) -> tuple[Answer, Solution]:
        """Grow the working set until its answer is one to the whole program, and judge that."""
        whole, rows, bound = self.whole, self.rows, self.stop_at_bound
        while True:
            given = rows.program
            answer, start = ask(given, start or rows.start), None
            # A relaxation's lower bound holds for the whole program too, whatever rows it lacks.
            relaxed = self.ledger.judge(given, answer) if bound < np.inf else None
            if relaxed and relaxed.kkt.proves_at_least(bound):
                solution = self.ledger.judge(whole, rows.lift(answer))
                if solution.kkt.proves_at_least(bound):
                    return answer, self._record(solution)
            lifted = (
                rows.lift(answer) if self.ledger.exhausted else rows.absorb(answer, self.ledger.tol)
            )
            if lifted is None:
                self._record(relaxed or self.ledger.judge(given, answer))
                continue
            solution = self._record(self.ledger.judge(whole, lifted))
            if solution.status.verified or self.ledger.exhausted or not self.may_polish:
                return answer, solution
            polished = polish(given, answer)
            if polished is None or not self.ledger.judge(given, polished).status.verified:
                return answer, solution
            if (lifted := rows.absorb(polished, self.ledger.tol)) is not None:
                best = most_accurate([solution, self.ledger.judge(whole, lifted)])
                self.ledger.amend(polished=best is not solution)
                return answer, best

    def _ask(
        self, backend: Backend, rescale: bool, accuracy: float, given: Program, start: Answer | None
    ) -> Answer:
        call = partial(self.ledger.call, backend, aim=accuracy, patience=self.patience)
        if not rescale:
            return call(given, start)
        start = start and start.converted(given.equilibration.forward)
        return call(given.equilibrated, start).converted(given.equilibration.backward)

    def _record(self, solution: Solution) -> Solution:
        self.ledger.amend(kkt=solution.kkt)
        return solution


def _may_miss_a_ray(backend: Backend, program: Program) -> bool:
    """Whether to seek a ray directly. Solvers close in on Px = 0 slowly, or not at all."""
    if not program.is_quadratic:
        return False
    if program.is_plain:
        return bool(program.c.any())
    # The rays of a quadratic's epigraph have no interior.
    return "quadratic" not in backend.capabilities and bool(program.c.min() < 0)


def _scalings(program: Program) -> tuple[bool, ...]:
    """Whether to equilibrate the program for a backend, in the order in which to try."""
    if not program.is_plain:
        return (False,)
    return (False, True) if program.equilibration.is_mild else (True, False)
