"""What to return when no attempt has passed the check."""

from dataclasses import replace

import numpy as np

from ..backend import Answer, Claim
from ..checking.verdict import judge
from ..factored.program import FactoredProgram
from ..program import Program
from ..solution import Solution
from ..working_set.rounds import WorkingSet


def most_accurate(solutions: list[Solution]) -> Solution:
    """The verified solution, or else the one with a point and the least residual."""
    return min(
        solutions,
        key=lambda each: (not each.status.verified, np.isnan(each.objective), each.kkt.worst),
    )


def best_of(
    program: Program, solutions: list[Solution], rows: WorkingSet | None, tol: float
) -> Solution:
    """The most accurate solution, or its status at a better point that was seen on the way.

    A relaxation's answer may be far worse for the whole program than the guess that it came from.
    """
    chosen = most_accurate(solutions)
    if not isinstance(program, FactoredProgram) or program.is_plain:
        return chosen
    points = [each for each in solutions if np.isfinite(each.objective)]
    seen = [each.x[: program.core_size] for each in points] + (rows.seen if rows else [])
    if not points or len(seen) == 1:
        return chosen
    best = min(range(len(seen)), key=lambda place: program.merit(seen[place], tol))
    if best < len(points):
        return replace(points[best], status=chosen.status, reason=chosen.reason)
    x = program.completed(seen[best])
    s = program.cones.project(program.b - program.times(x))
    moved = judge(program, Answer(Claim.STALLED, x, chosen.y, s), tol)
    return replace(moved, status=chosen.status, reason=chosen.reason)
