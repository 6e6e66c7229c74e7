"""`solve`, and the solver that runs all the programs of one model."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, Protocol, cast, overload

import numpy as np

from .arrays import Indices
from .backend import (
    Answer,
    Backend,
    BackendError,
    Claim,
    MovingObjective,
    Settings,
    StepwiseBackend,
    SweepingBackend,
)
from .checking.verdict import judge
from .cvxpy_problem import CvxpyProblem, as_model
from .factored.program import FactoredProgram
from .program import Program
from .registry import branching_backend, get_backend, require_cones
from .runtime.memory import TooLargeError
from .runtime.progress import working
from .solution import Outcome, Solution, Status
from .solving.best import best_of
from .solving.calls import call
from .solving.conflict import sparse_certificate
from .solving.fill import sparse_factor_fits
from .solving.ledger import BEST_ACCURACY, Ledger
from .solving.plan import (
    can_finish,
    factoring_backend,
    is_affordable,
    plan,
    should_sweep,
    sweeping_backend,
)
from .solving.recognised import solve_as_sample_rows
from .solving.strategy import ACCURACIES, SWEEP_ACCURACIES, Strategy, is_settled
from .solving.strategy import OUT_OF_BUDGET as OUT_OF_BUDGET
from .solving.tracking import Steering, track
from .working_set.rounds import WorkingSet

_ONE_CALL_SHARE = 1e-3  # of tol; solvers measure whole vectors, and there is no second try
_STEERED_COST = 5.0  # widening by cones takes from 2 to 100 times a plain solve


class Model[Result: Outcome](Protocol):
    """Anything that `solve` accepts: it runs its programs on the solver and reads the result."""

    def solve_with(self, solver: Solver) -> Result: ...


@overload
def solve(model: Program, backend: str | Backend = "auto", **settings: Any) -> Solution: ...
@overload
def solve[Result: Outcome](
    model: Model[Result], backend: str | Backend = "auto", **settings: Any
) -> Result: ...
def solve(model: Any, backend: str | Backend = "auto", **settings: Any) -> Outcome:
    """Solve a model, a program or a `cvxpy.Problem`, and check the answer.

    Parameters
    ----------
    model
        A model such as `AllTogether`, a program, or a `cvxpy.Problem`.
    backend
        "auto", "native", "coordinate", "ecos", "scs", "clarabel", "cvxpy:SOLVER", or a backend
        object. A named backend is never swapped for another; "auto" may try a second one.
    **settings
        Any of the keywords below.
    tol
        The largest relative KKT residual that counts as optimal; 1e-6 by default.
    time_limit, max_iter
        Seconds and solver iterations, in total over all the model's programs. At a limit the result
        holds the best point seen.
    start
        For a program or a CVXPY problem, the solution of a similar one. It only saves time.
    verbose
        Let the solver print its log.
    options
        A named backend's own settings, passed on as they are.
    working_set
        False hands the backend every sample row at once.
    polish
        False keeps the solver's own answer, even where sharpening it would pass the check.
    one_call
        True hands the backend the model's first program once, whole, with no guess and no
        rescaling, and keeps its answer. Every solver gets that input, and the tolerance tol/1000.

    Returns
    -------
    Outcome
        The model's own kind of result, whose `status` is the checker's verdict.

    Raises
    ------
    BackendError
        If the backend is unknown, lacks a cone, or refuses an option.
    TooLargeError
        If the job cannot fit in memory.

    Examples
    --------
    >>> result = solve(AllTogether([[0], [2]], [0, 1]), backend="clarabel")
    >>> print(result.status, result.margins.round(3))
    optimal [1.]
    """
    model, start = as_model(model), settings.pop("start", None)
    solver = Solver(backend, **settings)
    if isinstance(model, CvxpyProblem):
        return model.read(solver.run(*_started(model.program, start)))
    if isinstance(model, Program):
        solution = solver.run(*_started(model, start))
        return replace(solution, objective=model.objective_scale * solution.objective)
    if not hasattr(model, "solve_with"):
        raise TypeError(f"solve takes a model or a program, not a {type(model).__name__}.")
    if start is not None:
        raise TypeError(f"A model takes its own start, as in {type(model).__name__}(..., start=).")
    with working("Solving"):
        outcome: Outcome = model.solve_with(solver)
        return solver.with_record(outcome)


def _started(program: Program, earlier: Solution | None) -> tuple[Program, Answer | None]:
    """The program with an earlier solution as its guess, and that solution as a start."""
    if earlier is None:
        return program, None
    if not isinstance(earlier, Solution):
        raise TypeError(f"start takes a solution from `solve`, not a {type(earlier).__name__}.")
    if (earlier.x.size, earlier.y.size) != (program.c.size, program.b.size):
        raise ValueError(
            f"start has {earlier.x.size} variables and {earlier.y.size} rows, but the program has "
            f"{program.c.size} and {program.b.size}."
        )
    if not np.isfinite(earlier.objective):  # a certificate is no point to start from
        return program, None
    return _guessing(program, [earlier]), Answer(Claim.SOLVED, earlier.x, earlier.y, earlier.s)


def one_call_tolerance(tol: float) -> float:
    """What `one_call` sets every solver's own tolerances to."""
    return max(tol * _ONE_CALL_SHARE, BEST_ACCURACY)


class Solver(Ledger):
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
        settings = Settings(verbose=bool(verbose), options=dict(options or {}))
        super().__init__(tol, time_limit, max_iter, settings)
        self._backend = None if backend == "auto" else get_backend(backend)
        self._has_alternative = self._backend is None
        if options and self._backend is None:
            raise BackendError("options are one solver's own settings, so name the backend.")
        for limit, value in {"time_limit": time_limit, "max_iter": max_iter}.items():
            if value and self._backend and limit not in self._backend.capabilities:
                message = f"{self._backend.name} cannot stop at {limit}; it holds between calls."
                warnings.warn(message, stacklevel=3)
        self._working_set, self._polish, self._one_call = working_set, polish, one_call

    def automatic(self) -> Solver:
        """A `branch` on "auto", for a start that the named backend need not be able to compute."""
        branch = self.branch()
        branch._backend, branch._settings = None, replace(self._settings, options={})
        branch._one_call = branch._has_called = False
        branch._has_alternative = True
        return branch

    @property
    def may_sweep(self) -> bool:
        """Whether the backend is one that sweeps, or is "auto"."""
        return self._backend is None or self.only_sweeps

    def sweeping(self) -> Solver:
        """A `branch` that only sweeps. From "auto", it gives up where others would be faster."""
        branch = self.branch()
        branch._backend = self._backend or sweeping_backend()
        return branch

    def run(
        self, program: Program, start: Answer | None = None, *, stop_at_bound: float = np.inf
    ) -> Solution:
        """Solve one program and check the answer.

        It stops early, with the status that the point then deserves, once a checked dual bound
        shows that the optimum is at least `stop_at_bound`. A backend that sweeps begins at `start`,
        which needs only the core variables and the multipliers of the sample rows and the core.
        """
        with self._running_on(program):
            solution = self._run(program, stop_at_bound, start)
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
        backend = self._backend or factoring_backend()
        if not isinstance(backend, StepwiseBackend):
            raise BackendError(f"The {backend.name} backend cannot be steered. Use native.")
        if self._backend is None and not program.cones.kinds <= backend.capabilities:
            return judge(program, Answer(Claim.FAILED, message="native lacks a cone"), self.tol)
        require_cones(backend, program)
        with self._running_on(program):
            solution = self._track(backend, self._rows_of(program, backend), steering)
        return self._finished(program, solution)

    @property
    def only_sweeps(self) -> bool:
        """Whether the named backend sweeps, and so takes no cones."""
        return isinstance(self._backend, SweepingBackend)

    def sweeps(self, program: Program) -> bool:
        """Whether the program would first go to a backend that sweeps."""
        if self._backend:
            require_cones(self._backend, program)
            return self.only_sweeps
        return should_sweep(program) and not self._is_done_sweeping(program)

    def can_fall_back(self, program: Program, swept: Solution | None = None) -> bool:
        """Whether another backend may take over from sweeps, and would end in time.

        The multipliers that they have `swept` so far tell how many rows bind.
        """
        factored, binding = FactoredProgram.of(program), None
        if swept and np.isfinite(swept.objective):
            binding = int(np.count_nonzero(factored.split(swept.y)[1]))
        cost = _fallback_cost(factored, binding)
        return not self.only_sweeps and is_affordable(cost, self.seconds_left)

    def follow(
        self, program: FactoredProgram, steering: MovingObjective, start: Answer
    ) -> Solution:
        """Solve a program for which `sweeps` holds, while `steering` changes its objective.

        The answer is checked for the last objective.
        """
        backend, started = self._backend or sweeping_backend(), perf_counter()
        settings = self._settings_now(self.tol * SWEEP_ACCURACIES[0], start)
        patience = self._patience(program)
        with self._running_on(program):
            answer = call(backend, program, replace(settings, steering=steering, patience=patience))
            last = program.with_objective(steering.aim.objective)
            solution = self._judge_and_record(backend, last, answer, program, started)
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

    def _finished(self, program: Program, solution: Solution) -> Solution:
        if isinstance(program, FactoredProgram):
            solution = replace(solution, first_rows=program.first_rows)
        if solution.status == Status.INFEASIBLE:
            sparsify = partial(sparse_certificate, program, solution.y, solve)
            solution = replace(solution, sparsify=sparsify)
        return self.with_record(solution)

    def _rows_of(
        self, program: Program, backend: Backend, start: Answer | None = None
    ) -> WorkingSet:
        return WorkingSet(
            program,
            start=start if program.is_plain else None,  # sample rows start from their guess
            enabled=self._working_set,
            cheap_rows="factored" in backend.capabilities,
            deadline=self._deadline,
        )

    def _is_done_sweeping(self, program: Program) -> bool:
        """Sweeps that were slow on one of a model's programs are slow on the next."""
        stalled = {each.backend for each in self._attempts if each.claim == Claim.STALLED}
        return sweeping_backend().name in stalled and self.can_fall_back(program)

    def _patience(self, program: Program) -> Callable[[int], float] | None:
        """What "auto" would pay for the program without sweeps, if so many rows bind."""
        if not (self._has_alternative and (self.only_sweeps or self.can_fall_back(program))):
            return None
        return partial(_fallback_cost, FactoredProgram.of(program))

    def _planned(self, program: Program) -> Iterator[Backend]:
        if self._backend:
            require_cones(self._backend, program)
            yield self._backend
            return
        for backend in plan(program):
            if not (isinstance(backend, SweepingBackend) and self._is_done_sweeping(program)):
                yield backend

    def _run(self, program: Program, stop_at_bound: float, start: Answer | None = None) -> Solution:
        """Try the planned backends in turn. Those that factor share one working set."""
        if self._one_call:
            return self._run_once(next(self._planned(program)), program)
        solutions: list[Solution] = []
        if self._working_set and not self.only_sweeps:
            run = partial(self._run, stop_at_bound=np.inf)
            if found := solve_as_sample_rows(self, program, start, run):
                if is_settled(found, stop_at_bound) or found.status == Status.LIMIT:
                    return found
                solutions.append(found)
        rows, too_large = None, None
        for backend in self._planned(program):
            if isinstance(backend, SweepingBackend):
                attempts = self._sweep(backend, program, stop_at_bound, start)
            elif rows is None:
                if solutions and not (
                    program.is_plain or self.can_fall_back(program, solutions[-1])
                ):
                    break
                rows = self._rows_of(_guessing(program, solutions), backend, start)
                attempts = self._factor(backend, program, rows, stop_at_bound, may_track=True)
            elif can_finish(backend, rows.program, self.seconds_left):
                attempts = self._factor(backend, program, rows, stop_at_bound, may_track=False)
            else:
                continue
            try:
                for solution in attempts:
                    if is_settled(solution, stop_at_bound):
                        return solution
                    solutions.append(solution)
                    if self.exhausted:
                        best = best_of(program, solutions, rows, self.tol)
                        return replace(best, status=Status.LIMIT, reason=OUT_OF_BUDGET)
            except TooLargeError as error:
                too_large = too_large or error
                if not (rows and self._backend is None and sparse_factor_fits(rows.program)):
                    break
                self._record(backend, rows.program, _too_large(error), 0.0)
        if too_large and not any(np.isfinite(each.objective) for each in solutions):
            raise too_large
        return best_of(program, solutions, rows, self.tol)

    def _sweep(
        self, backend: Backend, program: Program, stop_at_bound: float, start: Answer | None
    ) -> Iterator[Solution]:
        rows = WorkingSet(program, is_left_whole=True, start=start)
        patience = self._patience(program)
        return Strategy(self, program, rows, stop_at_bound, False, patience).solutions(backend)

    def _factor(
        self,
        backend: Backend,
        program: Program,
        rows: WorkingSet,
        stop_at_bound: float,
        *,
        may_track: bool,
    ) -> Iterator[Solution]:
        can_track = rows.should_track and isinstance(backend, StepwiseBackend)
        if may_track and can_track and not self.exhausted:
            yield self._track(cast(StepwiseBackend, backend), rows, None)
        yield from Strategy(self, program, rows, stop_at_bound, self._polish).solutions(backend)

    def _run_once(self, backend: Backend, program: Program) -> Solution:
        if self._has_called:
            return judge(program, Answer(Claim.LIMIT, message="no call left"), self.tol)
        self._has_called, started = True, perf_counter()
        unaided = replace(program, guess=None) if isinstance(program, FactoredProgram) else program
        is_left_whole = isinstance(backend, SweepingBackend)
        given = WorkingSet(unaided, enabled=False, is_left_whole=is_left_whole).program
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
            program, answer = rows.whole, _too_large(error)
        return self._judge_and_record(backend, program, rows.lift(answer), rows.program, started)


def _fallback_cost(program: FactoredProgram, binding: int | None) -> float:
    """What factoring would cost. A program with budgets is a widening, which then needs cones."""
    factor = _STEERED_COST if program.slacks.has_budgets else 1.0
    return factor * factoring_backend().cost(program, binding)


def _guessing(program: Program, earlier: list[Solution]) -> Program:
    """The program with the last of the earlier solutions as its guess."""
    if program.is_plain or not (earlier and np.isfinite(earlier[-1].objective)):
        return program
    factored = FactoredProgram.of(program)
    return replace(factored, guess=earlier[-1].x[: factored.core_size])


def _too_large(error: TooLargeError) -> Answer:
    return Answer(Claim.FAILED, message=f"too large: {error}")
