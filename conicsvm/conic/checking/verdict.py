"""From a solver's answer to a status."""

import numpy as np

from ..backend import Answer, Claim
from ..program import Program
from ..solution import KKTReport, Solution, Status
from .certificates import check_infeasibility, check_ray
from .optimality import check_solution

_REASONS = {
    Status.OPTIMAL: "",
    Status.INFEASIBLE: "No point meets all the constraints.",
    Status.UNBOUNDED: "The objective falls without end.",
    Status.INACCURATE: "The solver's answer ({}) did not pass the check. Try another backend.",
    Status.LIMIT: "The solver reached a limit ({}). Raise max_iter or time_limit.",
    Status.FAILED: "The solver gave no usable answer ({}). Try another backend.",
}


def judge(program: Program, answer: Answer, tol: float) -> Solution:
    """Check an answer against the program. The claim only says which check to run."""
    x, y, s = (np.broadcast_to(np.nan, part.size) for part in (program.c, program.b, program.b))
    status, objective, report = Status.FAILED, np.nan, KKTReport.rejected(tol)
    if answer.claim == Claim.INFEASIBLE and answer.y is not None:
        status, report = Status.INACCURATE, check_infeasibility(program, answer.y, tol)
        if report.passed:
            y = program.cones.project(answer.y, dual=True)
            status, objective, y = Status.INFEASIBLE, np.inf, y / -(program.b @ y)
    elif answer.claim == Claim.UNBOUNDED and answer.x is not None:
        status, report = Status.INACCURATE, check_ray(program, answer.x, tol)
        if report.passed:
            status, objective, x = Status.UNBOUNDED, -np.inf, answer.x / -(program.c @ answer.x)
    elif answer.x is not None and answer.y is not None and answer.s is not None:
        x, y, s = answer.x, answer.y, answer.s
        report, objective = check_solution(program, x, y, s, tol), program.objective(x)
        status = Status.OPTIMAL if report.passed else Status.INACCURATE
    if answer.claim == Claim.LIMIT and not status.verified:
        status = Status.LIMIT
    reason = _REASONS[status].format(answer.message)
    return Solution(status=status, objective=objective, kkt=report, reason=reason, x=x, y=y, s=s)
