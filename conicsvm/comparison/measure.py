"""One run of one backend, and its row of the table."""

import json
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..conic import Backend, BackendError, Claim, KKTReport, Outcome, Status, get_backend, solve
from ..conic.backend import NotApplicableError, tolerance_taken
from ..conic.solution import Attempt, Timings
from ..conic.solver import one_call_tolerance
from ..multiclass import AllTogether
from .environment import environment
from .problems import Problem

MODES = {
    "fast": "our fast path: working set, repeated calls, polishing",
    "equal": "equal input: the whole program, one call, no polishing",
}
NOT_APPLICABLE = "not applicable"  # the status of a backend that cannot take the problem
KEY = ("model", "backend", "tol", "mode", "repeat")
RESIDUALS = ("primal", "dual", "gap", "cone")
SETUP = ("time_limit", "options", "n_jobs", "fingerprint", "cpu", "platform", "versions")
COLUMNS: Mapping[str, type] = {
    **dict(zip(KEY, (str, str, float, str, int), strict=True)),
    "status": str,
    "solver_tol": float,
    "objective": float,
    **dict.fromkeys(("compile_seconds", "solve_seconds", "check_seconds"), float),
    "iterations": int,
    **dict.fromkeys(RESIDUALS, float),
    **dict.fromkeys(("claim", "solver_status", "reason"), str),
    **dict.fromkeys(("success", "false_claim", "polished"), bool),
    **dict.fromkeys(("calls", "rows", "variables", "rows_seen", "variables_seen"), int),
    **dict(zip(SETUP, (float, str, int, str, str, str, str), strict=True)),
}
_CLAIMS_OF_SUCCESS = (Claim.SOLVED, Claim.INFEASIBLE, Claim.UNBOUNDED)

type Row = dict[str, Any]
type Details = Callable[[Any], Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class Case:
    """What to run."""

    problem: Problem
    backend_name: str
    backend: str | Backend
    tol: float
    mode: str
    repeat: int
    time_limit: float
    options: Mapping[str, Any]
    n_jobs: int

    @property
    def solver_tol(self) -> float:
        """What the solver's own tolerances are set to. The fast path has no one value for them."""
        if self.mode != "equal":
            return np.nan
        asked = one_call_tolerance(self.tol)
        return (
            asked if self.backend == "auto" else tolerance_taken(get_backend(self.backend), asked)
        )

    @property
    def known(self) -> Row:
        """The cells that are known before the run."""
        key = self.problem.name, self.backend_name, self.tol, self.mode, self.repeat
        return dict(zip(KEY, key, strict=True)) | {
            "solver_tol": self.solver_tol,
            "time_limit": self.time_limit,
            "options": json.dumps(dict(self.options), sort_keys=True, default=str),
            "n_jobs": self.n_jobs,
            "fingerprint": self.problem.fingerprint,
        }


def key_of(row: Row) -> tuple[Any, ...]:
    """What tells a row from the others of its comparison."""
    return tuple(row[name] for name in KEY)


def measure(case: Case, details: Details | None) -> Row:
    """Run the case. If an error ends it, the row gives that as the reason."""
    try:
        outcome = _solve(case)
    except TimeoutError:  # the caller's own alarm
        raise
    except Exception as error:
        reason = str(error) if isinstance(error, BackendError) else repr(error)
        untimed, kkt = Timings(np.nan, np.nan, np.nan), KKTReport.rejected(case.tol)
        failure = Outcome(
            status=Status.FAILED, objective=np.nan, kkt=kkt, reason=reason, timings=untimed
        )
        row = _row(case, failure)
        return row | {"status": NOT_APPLICABLE} if isinstance(error, NotApplicableError) else row
    return _row(case, outcome) | dict(details(outcome) if details else {})


def _solve(case: Case) -> Outcome:
    if isinstance(case.backend, str):
        _load_libraries(case.backend)
    with warnings.catch_warnings():
        # A run that goes past the limit counts as a failure, so the limit need not be sharp.
        warnings.filterwarnings("ignore", message=".*cannot stop at time_limit")
        return case.problem.solve(
            backend=case.backend,
            tol=case.tol,
            time_limit=case.time_limit,
            options=case.options,
            one_call=case.mode == "equal",
        )


@cache
def _load_libraries(backend: str) -> None:
    """A solver's first call loads its libraries, which is no part of the time to solve."""
    with suppress(BackendError):
        solve(AllTogether([[0.0], [1.0]], [0, 1]), backend)


def _row(case: Case, outcome: Outcome) -> Row:
    calls, own, problem = outcome.attempts, _deciding_call(outcome), case.problem
    status, reason = outcome.status, outcome.reason
    if case.mode == "equal" and calls and (verdict := _verdict(own, status)) != status:
        status, reason = verdict, "" if verdict.verified else "The answer did not pass the check."
    # A claim about a working set that lacked rows, or a step that needs only a bound, is not false.
    is_refuted = not own.kkt.passed and (status == Status.INACCURATE or own.polished)
    cells = {
        "status": status,
        "objective": outcome.objective,
        **{f"{part}_seconds": seconds for part, seconds in vars(outcome.timings).items()},
        "iterations": outcome.iterations,
        **own.kkt.residuals,
        "claim": own.claim,
        "solver_status": own.message,
        "reason": reason,
        "success": status.verified and outcome.timings.solve <= case.time_limit,
        "false_claim": own.claim in _CLAIMS_OF_SUCCESS and is_refuted,
        "polished": outcome.polished,
        "calls": len(calls),
        "rows": max([problem.rows, *(each.whole_rows for each in calls)]),
        "variables": max([problem.variables, *(each.whole_variables for each in calls)]),
        "rows_seen": max((each.rows for each in calls), default=0),
        "variables_seen": max((each.variables for each in calls), default=0),
    }
    solver = case.backend
    cells |= case.known | environment(solver if isinstance(solver, str) else solver.name)
    return {name: kind(cells[name]) for name, kind in COLUMNS.items()}


def _deciding_call(outcome: Outcome) -> Attempt:
    """The call whose answer the outcome holds, or else the last, whose answer was polished."""
    if not outcome.attempts:
        return Attempt("none", outcome.solver_status, 0, 0, 0.0, outcome.kkt)
    same = [each for each in outcome.attempts if each.kkt == outcome.kkt]
    return (same or outcome.attempts)[-1]


def _verdict(call: Attempt, reported: Status) -> Status:
    """The status of one call's answer, whatever further programs its model wanted to run."""
    if not call.kkt.passed:
        stopped = call.claim in (Claim.LIMIT, Claim.FAILED)
        return Status(call.claim) if stopped else Status.INACCURATE
    if call.claim == Claim.UNBOUNDED:
        return reported  # a ray also needs a feasible point, which `solve` has looked for
    return Status.INFEASIBLE if call.claim == Claim.INFEASIBLE else Status.OPTIMAL
