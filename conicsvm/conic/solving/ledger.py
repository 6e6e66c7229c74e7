"""The budget of time and iterations that all the programs of one model share, and their record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from numbers import Integral
from time import perf_counter
from typing import Any, Self

import numpy as np

from ..backend import Answer, Backend, Claim, Settings
from ..checking.residuals import require_tolerance
from ..checking.verdict import judge
from ..factored.program import FactoredProgram
from ..program import Program
from ..runtime.threads import one_blas_thread
from ..solution import Attempt, KKTReport, Outcome, Solution, Timings
from .calls import call

BEST_ACCURACY = 1e-13  # rounding error keeps any solver from more
_LEAST_SECONDS = 1e-3  # solvers read a time limit of 0 as none
_THREADED_SIDE = 3000  # core variables, from which BLAS gains by its threads


class Ledger:
    """Charges each call of a backend to the limits, and logs it. The clock starts at once."""

    def __init__(
        self, tol: float, time_limit: float | None, max_iter: int | None, settings: Settings
    ) -> None:
        require_tolerance(tol)
        if time_limit is not None and not time_limit > 0:
            raise ValueError(
                f"time_limit must be a positive number of seconds, not {time_limit!r}."
            )
        if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter > 0):
            raise ValueError(f"max_iter must be a positive integer, not {max_iter!r}.")
        self.tol, self._settings, self._started = tol, settings, perf_counter()
        self._deadline = self._started + (time_limit or np.inf)
        self._max_iter = self._iterations_left = max_iter or np.inf
        self._has_called = False  # whether the only call that is allowed has been made
        self._attempts: list[Attempt] = []
        self._last_call = slice(0)
        self._whole_size = 0, 0  # the rows and variables of the program that is running
        self._running = self._checking = 0.0

    @property
    def exhausted(self) -> bool:
        """Whether the time, the iterations or the one call are used up."""
        return self._has_called or self._iterations_left <= 0 or perf_counter() >= self._deadline

    @property
    def seconds_left(self) -> float:
        """The time until the limit; infinite if there is none."""
        return max(self._deadline - perf_counter(), 0.0)

    def branch(self, *, time_share: float = 1.0, own_iterations: bool = False) -> Self:
        """A solver for a separate job, with a share of the time left and an empty record.

        It has the iterations that are left, or with `own_iterations` the whole of `max_iter`.
        """
        branch, now = copy(self), perf_counter()
        branch._started, branch._deadline = now, now + (self._deadline - now) * time_share
        branch._iterations_left = self._max_iter if own_iterations else self._iterations_left
        branch._attempts, branch._running, branch._checking = [], 0.0, 0.0
        return branch

    def merge(self, branch: Self) -> None:
        """Add a finished branch's attempts, iterations and timings to this solver's."""
        self._attempts += branch._attempts
        self._has_called |= branch._has_called
        self._iterations_left -= sum(attempt.iterations for attempt in branch._attempts)
        self._running += branch._running
        self._checking += branch._checking

    def __getstate__(self) -> dict[str, Any]:
        """Times go to a worker as seconds from now, since its clock has another origin."""
        return vars(self) | self._times_moved(-perf_counter())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self).update(self._times_moved(perf_counter()))

    def _times_moved(self, seconds: float) -> dict[str, float]:
        return {"_started": self._started + seconds, "_deadline": self._deadline + seconds}

    def with_record[AnyOutcome: Outcome](self, outcome: AnyOutcome) -> AnyOutcome:
        """The outcome with this solver's attempts and timings so far."""
        elsewhere = max(perf_counter() - self._started - self._running, 0.0)
        timings = Timings(elsewhere, self._running - self._checking, self._checking)
        return replace(outcome, attempts=tuple(self._attempts), timings=timings)

    @contextmanager
    def _running_on(self, program: Program) -> Iterator[None]:
        started, self._whole_size = perf_counter(), (program.b.size, program.c.size)
        side = program.core_size if isinstance(program, FactoredProgram) else program.c.size
        with one_blas_thread() if side < _THREADED_SIDE else nullcontext():
            yield
        self._running += perf_counter() - started

    def _judge_and_record(
        self, backend: Backend, whole: Program, answer: Answer, given: Program, started: float
    ) -> Solution:
        seconds = perf_counter() - started
        solution = self.judge(whole, answer)
        self._record(backend, given, answer, seconds, solution.kkt)
        return solution

    def judge(self, program: Program, answer: Answer) -> Solution:
        """The checker's verdict, whose time is logged."""
        started = perf_counter()
        solution = judge(program, answer, self.tol)
        self._checking += perf_counter() - started
        return solution

    def amend(self, **fields: Any) -> None:
        """Change the record of the last `call`, unless a limit prevented that."""
        last = self._last_call
        self._attempts[last] = [replace(each, **fields) for each in self._attempts[last]]

    def call(
        self,
        backend: Backend,
        given: Program,
        start: Answer | None,
        aim: float,
        patience: Callable[[int], float] | None = None,
    ) -> Answer:
        """One call for the accuracy `aim`, charged to the budget and added to the record."""
        started, self._last_call = perf_counter(), slice(len(self._attempts), None)
        if self._iterations_left <= 0:
            return Answer(Claim.LIMIT, message="no iterations left")
        if self._attempts and self.exhausted and "time_limit" not in backend.capabilities:
            return Answer(Claim.LIMIT, message="no time left")
        answer = call(backend, given, replace(self._settings_now(aim, start), patience=patience))
        self._record(backend, given, answer, perf_counter() - started)
        return answer

    def _settings_now(self, aim: float, start: Answer | None, seconds: float = np.inf) -> Settings:
        seconds_left = max(min(self.seconds_left, seconds), _LEAST_SECONDS)
        return replace(
            self._settings,
            accuracy=max(aim, BEST_ACCURACY),
            time_limit=seconds_left if seconds_left < np.inf else None,
            max_iter=int(self._iterations_left) if self._iterations_left < np.inf else None,
            start=start,
        )

    def _record(
        self,
        backend: Backend,
        given: Program,
        answer: Answer,
        seconds: float,
        kkt: KKTReport | None = None,
    ) -> None:
        self._iterations_left -= answer.iterations
        attempt = Attempt(
            backend=backend.name,
            message=answer.message,
            claim=answer.claim,
            rows=given.b.size,
            variables=given.c.size,
            whole_rows=self._whole_size[0],
            whole_variables=self._whole_size[1],
            iterations=answer.iterations,
            seconds=seconds,
            kkt=kkt or KKTReport.rejected(self.tol),
        )
        self._attempts.append(attempt)
