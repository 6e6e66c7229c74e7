"""Narrowing a certificate of infeasibility to the rows that are in conflict."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, largest, scale_rows
from ..certificates import elastic_program
from ..program import ConeProgram, Program
from ..solution import Solution, Status

_NOISE = 1e-5  # of the largest multiplier; ten times the tolerance at which they are found


def sparse_certificate(program: Program, y: Floats, solve: Callable[[Program], Solution]) -> Floats:
    """A checked certificate on few rows; or else `y`, which is one already.

    An interior-point method's has every row that could take part, however loose. The least
    violation has multipliers only on rows that must give way, so those are solved alone.
    """
    natural, cones = program.equilibrated, program.cones
    found = solve(elastic_program(natural.A, natural.b, cones)).y
    negated, multipliers = np.split(found[1:], [cones.zero])
    sizes = cones.pooled(np.abs(multipliers - np.pad(negated, (0, cones.size - cones.zero))))
    takes_part = (sizes > _NOISE * largest(sizes)).astype(float)
    A, b = scale_rows(program.A, takes_part), program.b * takes_part
    alone = solve(ConeProgram(A, b, np.zeros(program.c.size), cones))
    return alone.y * takes_part if alone.status == Status.INFEASIBLE else y
