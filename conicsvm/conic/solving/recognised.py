"""Solving a plain program by the sample rows that it turns out to have."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..backend import Answer, Claim
from ..factored.recognition import Recognition
from ..program import Program
from ..solution import Solution, Status
from .ledger import Ledger


def solve_as_sample_rows(
    ledger: Ledger, program: Program, start: Answer | None, run: Callable[[Program], Solution]
) -> Solution | None:
    """The point that `run` finds on the sample rows, judged on the program as it was given.

    None if there are no such rows, or if they give no point.
    """
    if not (program.is_plain and Recognition.is_worth_trying(program)):
        return None
    if (found := Recognition.of(program.equilibrated)) is None:
        return None
    units, factored = program.equilibration, found.program
    if start and start.x is not None:
        factored = replace(factored, guess=found.core_variables(start.x / units.columns))
    solution = run(factored)
    if not np.isfinite(solution.objective):
        return None
    point = units.backward(*found.restore(solution.x, solution.y, solution.s))
    claim = Claim.LIMIT if solution.status == Status.LIMIT else Claim.SOLVED
    judged = ledger.judge(program, Answer(claim, *point, message="solved as sample rows"))
    ledger.amend(kkt=judged.kkt)
    return judged
