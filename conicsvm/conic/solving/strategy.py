"""One program's way to a checked answer. From the outermost loop inwards, it tries

1. each backend, on the program as written and in its natural units;
2. more and more accuracy;
3. a growing working set of sample rows, and then polishing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from time import perf_counter
from typing import Any

import numpy as np

from ..backend import Answer, Backend, Claim, SweepingBackend
from ..certificates import ray_program
from ..checking.polish import polish
from ..checking.verdict import judge
from ..factored.program import FactoredProgram
from ..program import Program
from ..runtime.memory import TooLargeError
from ..solution import Attempt, KKTReport, Solution, Status
from ..working_set.rounds import WorkingSet
from .fill import sparse_factor_fits

# Solvers measure residuals over whole vectors, so they are asked for these shares of `tol`.
ACCURACIES = (1e-2, 1e-4, 1e-6)
SWEEP_ACCURACIES = (0.5, 1e-2, 1e-4)  # a backend that sweeps measures them as the checker does
OUT_OF_BUDGET = "The time or the iterations ran out. Raise time_limit or max_iter."

type Call = Callable[[Backend, Program, Answer | None, float], Answer]


@dataclass
class Strategy:
    """Solves `whole`. Each `call` spends the budget and adds to `attempts`, unless `exhausted`."""

    whole: Program
    rows: WorkingSet
    tol: float
    stop_at_bound: float
    may_polish: bool
    call: Call
    exhausted: Callable[[], bool]
    attempts: list[Attempt]
    checking_seconds: float = 0.0

    def solve(self, backends: list[Backend]) -> Solution:
        """The first solution that passes the check, or else the best."""
        solutions: list[Solution] = []
        for backend, equilibrated in product(backends, _scalings(self.whole)):
            try:
                for solution in self._tighten(backend, equilibrated):
                    if solution.status.verified or solution.kkt.proves_at_least(self.stop_at_bound):
                        return solution
                    solutions.append(solution)
                    if self.exhausted():
                        return replace(_best(solutions), status=Status.LIMIT, reason=OUT_OF_BUDGET)
            except TooLargeError as error:
                if backend is backends[-1] or not sparse_factor_fits(self.rows.program):
                    if solutions:
                        break
                    raise
                facts = f"too large: {error}", self.rows.program.b.size, 0, 0.0
                self.attempts.append(Attempt(backend.name, *facts, KKTReport.rejected(self.tol)))
        return _best(solutions)

    def _tighten(self, backend: Backend, equilibrated: bool) -> Iterator[Solution]:
        """One backend's solutions, as it is asked for more and more accuracy."""
        answer = None
        for share in SWEEP_ACCURACIES if isinstance(backend, SweepingBackend) else ACCURACIES:
            ask = partial(self._ask, backend, equilibrated, self.tol * share)
            answer, solution = self._grow(ask, answer)
            yield solution
            if answer.claim not in (Claim.SOLVED, Claim.INFEASIBLE, Claim.UNBOUNDED):
                break  # asking for more would only repeat the same steps
        if _may_miss_a_ray(backend, self.whole):
            ray = ask(ray_program(self.whole), None)
            yield self._record(self._judge(self.whole, replace(ray, claim=Claim.UNBOUNDED)))

    def _grow(self, ask: Callable[..., Answer], start: Answer | None) -> tuple[Answer, Solution]:
        """Grow the working set until its answer is one to the whole program, and judge that."""
        whole, rows, bound = self.whole, self.rows, self.stop_at_bound
        while True:
            given = rows.program
            answer, start = ask(given, start or rows.start), None
            # A relaxation's lower bound holds for the whole program too, whatever rows it lacks.
            relaxed = self._judge(given, answer) if bound < np.inf else None
            if relaxed and relaxed.kkt.proves_at_least(bound):
                solution = self._judge(whole, rows.lift(answer))
                if solution.kkt.proves_at_least(bound):
                    return answer, self._record(solution)
            lifted = rows.lift(answer) if self.exhausted() else rows.absorb(answer, self.tol)
            if lifted is None:
                self._record(relaxed or self._judge(given, answer))
                continue
            solution = self._record(self._judge(whole, lifted))
            if solution.status.verified or self.exhausted() or not self.may_polish:
                return answer, solution
            polished = polish(given, answer)
            if polished is None or not self._judge(given, polished).status.verified:
                return answer, solution
            if (lifted := rows.absorb(polished, self.tol)) is not None:
                best = _best([solution, self._judge(whole, lifted)])
                self._amend(polished=best is not solution)
                return answer, best

    def _ask(
        self, backend: Backend, rescale: bool, accuracy: float, given: Program, start: Answer | None
    ) -> Answer:
        self._last_call = slice(len(self.attempts), None)  # empty if a limit prevents the call
        if not rescale:
            return self.call(backend, given, start, accuracy)
        start = start and start.converted(given.equilibration.forward)
        answer = self.call(backend, given.equilibrated, start, accuracy)
        return answer.converted(given.equilibration.backward)

    def _judge(self, program: Program, answer: Answer) -> Solution:
        started = perf_counter()
        solution = judge(program, answer, self.tol)
        self.checking_seconds += perf_counter() - started
        return solution

    def _record(self, solution: Solution) -> Solution:
        self._amend(kkt=solution.kkt)
        return solution

    def _amend(self, **fields: Any) -> None:
        last = self._last_call
        self.attempts[last] = [replace(each, **fields) for each in self.attempts[last]]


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


def _best(solutions: list[Solution]) -> Solution:
    """The verified solution, or else the one with a point and the least residual."""
    return min(
        solutions,
        key=lambda each: (not each.status.verified, np.isnan(each.objective), each.kkt.worst),
    )


def better_of(program: FactoredProgram, earlier: Solution, later: Solution) -> Solution:
    """The later solution. If that is unverified, it takes the earlier point if better."""
    if later.status.verified or np.isnan(earlier.objective):
        return later
    if np.isfinite(later.objective) and program.merit(later.x) <= program.merit(earlier.x):
        return later
    return replace(earlier, status=later.status, reason=later.reason)
