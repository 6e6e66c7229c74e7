"""`solve`, and the budget and record that all the programs of one model share."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from copy import copy
from dataclasses import replace
from numbers import Integral
from time import perf_counter
from typing import Any, Protocol, TypeVar, overload

import numpy as np

from .arrays import Indices
from .backend import Answer, Backend, BackendError, Claim, Settings, StepwiseBackend
from .checking.residuals import require_tolerance
from .checking.verdict import judge
from .factored.program import FactoredProgram
from .program import Program
from .registry import automatic_choices, branching_backend, get_backend, require_cones
from .runtime.memory import TooLargeError
from .runtime.progress import working
from .runtime.threads import one_blas_thread
from .solution import Attempt, KKTReport, Outcome, Solution, Status, Timings
from .solving.calls import call
from .solving.strategy import ACCURACIES, Strategy
from .solving.strategy import OUT_OF_BUDGET as OUT_OF_BUDGET
from .solving.tracking import Steering, track
from .working_set.rounds import WorkingSet

Result = TypeVar("Result", bound=Outcome, covariant=True)
AnyOutcome = TypeVar("AnyOutcome", bound=Outcome)

_BEST_ACCURACY = 1e-13  # rounding error keeps any solver from more
_ONE_CALL_SHARE = 1e-3  # of tol; solvers measure whole vectors, and there is no second try
_LEAST_SECONDS = 1e-3  # solvers read a time limit of 0 as none
_THREADED_SIDE = 3000  # core variables, from which BLAS gains by its threads


class Model(Protocol[Result]):
    """Anything that `solve` accepts: it runs its programs on the solver and reads the result."""

    def solve_with(self, solver: Solver) -> Result: ...


@overload
def solve(model: Program, backend: str | Backend = "auto", **settings: Any) -> Solution: ...
@overload
def solve(model: Model[Result], backend: str | Backend = "auto", **settings: Any) -> Result: ...
def solve(model: Any, backend: str | Backend = "auto", **settings: Any) -> Outcome:
    """Solve a model or a program, and check the answer.

    Parameters
    ----------
    backend : "auto", "native", "ecos", "scs", "clarabel", "cvxpy:SOLVER", or a backend object.
        A named backend is never swapped for another; "auto" may try a second one.
    tol : the largest relative KKT residual that counts as optimal; 1e-6 by default.
    time_limit, max_iter : seconds and solver iterations, in total over all the model's programs.
        At a limit the result holds the last point.
    verbose : let the solver print its log.
    options : a named backend's own settings, passed on as they are.
    working_set : False hands the backend every sample row at once.
    polish : False keeps the solver's own answer, even where sharpening it would pass the check.
    one_call : True hands the backend the model's first program once, whole, with no guess and no
        rescaling, and keeps its answer. Every solver gets that input, and the tolerance tol/1000.
    """
    if not (isinstance(model, Program) or hasattr(model, "solve_with")):
        raise TypeError(f"solve takes a model or a program, not a {type(model).__name__}.")
    solver = Solver(backend, **settings)
    if isinstance(model, Program):
        return solver.run(model)
    with working("Solving"):
        outcome: Outcome = model.solve_with(solver)
        return solver.with_record(outcome)


def one_call_tolerance(tol: float) -> float:
    """What `one_call` sets every solver's own tolerances to."""
    return max(tol * _ONE_CALL_SHARE, _BEST_ACCURACY)


class Solver:
    """A backend with one budget of time and iterations, shared by all the programs that it runs.

    The arguments are those of `solve`. The clock starts when the solver is made.
    """

    def __init__(
        self,
        backend: str | Backend = "auto",
        *,
        tol: float = 1e-6,
        time_limit: float | None = None,
        max_iter: int | None = None,
        verbose: bool = False,
        options: Mapping[str, Any] | None = None,
        working_set: bool = True,
        polish: bool = True,
        one_call: bool = False,
    ) -> None:
        require_tolerance(tol)
        if time_limit is not None and not time_limit > 0:
            raise ValueError(
                f"time_limit must be a positive number of seconds, not {time_limit!r}."
            )
        if max_iter is not None and not (isinstance(max_iter, Integral) and max_iter > 0):
            raise ValueError(f"max_iter must be a positive integer, not {max_iter!r}.")
        self._backend = None if backend == "auto" else get_backend(backend)
        if options and self._backend is None:
            raise BackendError("options are one solver's own settings, so name the backend.")
        for limit, value in {"time_limit": time_limit, "max_iter": max_iter}.items():
            if value and self._backend and limit not in self._backend.capabilities:
                message = f"{self._backend.name} cannot stop at {limit}; it holds between calls."
                warnings.warn(message, stacklevel=3)
        self.tol, self._working_set, self._polish = tol, working_set, polish
        self._settings = Settings(verbose=bool(verbose), options=dict(options or {}))
        self._started = perf_counter()
        self._deadline = self._started + (time_limit or np.inf)
        self._max_iter = self._iterations_left = max_iter or np.inf
        self._one_call, self._has_called = one_call, False
        self._attempts: list[Attempt] = []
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

    def automatic(self) -> Solver:
        """A `branch` on "auto", for a start that the named backend need not be able to compute."""
        branch = self.branch()
        branch._backend, branch._settings = None, replace(self._settings, options={})
        branch._one_call = branch._has_called = False
        return branch

    def branch(self, *, time_share: float = 1.0, own_iterations: bool = False) -> Solver:
        """A solver for a separate job, with a share of the time left and an empty record.

        It has the iterations that are left, or with `own_iterations` the whole of `max_iter`.
        """
        branch, now = copy(self), perf_counter()
        branch._started, branch._deadline = now, now + (self._deadline - now) * time_share
        branch._iterations_left = self._max_iter if own_iterations else self._iterations_left
        branch._attempts, branch._running, branch._checking = [], 0.0, 0.0
        return branch

    def merge(self, branch: Solver) -> None:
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

    def with_record(self, outcome: AnyOutcome) -> AnyOutcome:
        """The outcome with this solver's attempts and timings so far."""
        elsewhere = max(perf_counter() - self._started - self._running, 0.0)
        timings = Timings(elsewhere, self._running - self._checking, self._checking)
        return replace(outcome, attempts=tuple(self._attempts), timings=timings)

    def run(self, program: Program, *, stop_at_bound: float = np.inf) -> Solution:
        """Solve one program and check the answer.

        It stops early, with the status that the point then deserves, once a checked dual bound
        shows that the optimum is at least `stop_at_bound`.
        """
        with self._running_on(program):
            solution = self._run(program, stop_at_bound)
            if solution.status == Status.UNBOUNDED:
                # A ray proves nothing until some point is known to be feasible.
                run = self.automatic()._run if self._one_call else self._run
                feasible = run(program.without_objective(), np.inf)
                solution = solution if feasible.status == Status.OPTIMAL else feasible
        return self._finished(program, solution)

    @property
    def can_steer(self) -> bool:
        """Whether the backend can be driven step by step, as `steer` needs."""
        is_stepwise = self._backend is None or isinstance(self._backend, StepwiseBackend)
        return is_stepwise and not self._one_call

    def steer(self, program: FactoredProgram, steering: Steering) -> Solution:
        """Solve a program in one run from its guess, while `steering` changes its objective.

        The answer is checked for the last objective. On "auto", a program with a cone that the
        native backend lacks gives a failed solution, so that the model can go another way.
        """
        backend = self._backend or get_backend("native")
        if not isinstance(backend, StepwiseBackend):
            raise BackendError(f"The {backend.name} backend cannot be steered. Use native.")
        if self._backend is None and not program.cones.kinds <= backend.capabilities:
            return judge(program, Answer(Claim.FAILED, message="native lacks a cone"), self.tol)
        require_cones(backend, program)
        with self._running_on(program):
            solution = self._track(backend, self._rows_of(program, backend), steering)
        return self._finished(program, solution)

    def require_search(self) -> None:
        """Raise BackendError unless the backend takes binary variables, as `search` needs."""
        if self._one_call:
            raise BackendError("One call cannot both search over binaries and check the result.")
        branching_backend(self._backend)

    def search(
        self,
        program: Program,
        binaries: Indices,
        *,
        max_nodes: int | None = None,
        seconds: float = np.inf,
    ) -> Answer:
        """Branch and bound. The answer is unchecked; see `BinaryProgram`.

        `max_nodes` and `seconds` limit this call further. Its nodes count as iterations.
        """
        backend, started = branching_backend(self._backend), perf_counter()
        require_cones(backend, program)
        if self.exhausted:
            return Answer(Claim.LIMIT, message="no time or iterations left")
        settings = self._settings_now(self.tol, None, seconds)
        nodes = min(filter(None, [settings.max_iter, max_nodes]), default=None)
        with self._running_on(program), working(f"Searching with {backend.name}"):
            answer = backend.search(program, binaries, replace(settings, max_iter=nodes))
        self._record(backend, program, answer, perf_counter() - started)
        return answer

    @contextmanager
    def _running_on(self, program: Program) -> Iterator[None]:
        started, self._whole_size = perf_counter(), (program.b.size, program.c.size)
        side = program.core_size if isinstance(program, FactoredProgram) else program.c.size
        with one_blas_thread() if side < _THREADED_SIDE else nullcontext():
            yield
        self._running += perf_counter() - started

    def _finished(self, program: Program, solution: Solution) -> Solution:
        if isinstance(program, FactoredProgram):
            solution = replace(solution, first_rows=program.first_rows)
        return self.with_record(solution)

    def _rows_of(self, program: Program, backend: Backend) -> WorkingSet:
        cheap_rows = "factored" in backend.capabilities
        return WorkingSet(
            program, enabled=self._working_set, cheap_rows=cheap_rows, deadline=self._deadline
        )

    def _run(self, program: Program, stop_at_bound: float) -> Solution:
        if self._backend:
            require_cones(self._backend, program)
        backends = [self._backend] if self._backend else automatic_choices(program)
        if self._one_call:
            return self._run_once(backends[0], program)
        rows = self._rows_of(program, backends[0])
        first = backends[0]
        if rows.is_from_guess and isinstance(first, StepwiseBackend) and not self.exhausted:
            solution = self._track(first, rows, None)
            settled = solution.status.verified or solution.kkt.proves_at_least(stop_at_bound)
            if settled or solution.status == Status.LIMIT:
                return solution
        strategy = Strategy(
            program,
            rows,
            self.tol,
            stop_at_bound,
            self._polish,
            self._call,
            lambda: self.exhausted,
            self._attempts,
        )
        solution = strategy.solve(backends)
        self._checking += strategy.checking_seconds
        return solution

    def _run_once(self, backend: Backend, program: Program) -> Solution:
        if self._has_called:
            return judge(program, Answer(Claim.LIMIT, message="no call left"), self.tol)
        self._has_called, started = True, perf_counter()
        unaided = replace(program, guess=None) if isinstance(program, FactoredProgram) else program
        given = WorkingSet(unaided, enabled=False).program
        settings = self._settings_now(one_call_tolerance(self.tol), None)
        answer = call(backend, given, replace(settings, is_literal=True))
        return self._judge_and_record(backend, program, answer, given, started)

    def _track(
        self, backend: StepwiseBackend, rows: WorkingSet, steering: Steering | None
    ) -> Solution:
        """One run from the program's guess, checked and recorded."""
        started, settings = perf_counter(), self._settings_now(self.tol * ACCURACIES[0], None)
        try:
            program, answer = track(backend, rows, steering, settings, lambda: self.exhausted)
        except TooLargeError as error:  # another backend may yet take it
            program, answer = rows.whole, Answer(Claim.FAILED, message=f"too large: {error}")
        return self._judge_and_record(backend, program, rows.lift(answer), rows.program, started)

    def _judge_and_record(
        self, backend: Backend, whole: Program, answer: Answer, given: Program, started: float
    ) -> Solution:
        ended = perf_counter()
        solution = judge(whole, answer, self.tol)
        self._checking += perf_counter() - ended
        self._record(backend, given, answer, ended - started, solution.kkt)
        return solution

    def _call(self, backend: Backend, given: Program, start: Answer | None, aim: float) -> Answer:
        """One call for the accuracy `aim`, charged to the budget and added to the record."""
        started = perf_counter()
        if self._iterations_left <= 0:
            return Answer(Claim.LIMIT, message="no iterations left")
        if self._attempts and self.exhausted and "time_limit" not in backend.capabilities:
            return Answer(Claim.LIMIT, message="no time left")
        answer = call(backend, given, self._settings_now(aim, start))
        self._record(backend, given, answer, perf_counter() - started)
        return answer

    def _settings_now(self, aim: float, start: Answer | None, seconds: float = np.inf) -> Settings:
        seconds_left = max(min(self.seconds_left, seconds), _LEAST_SECONDS)
        return replace(
            self._settings,
            accuracy=max(aim, _BEST_ACCURACY),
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
