"""What a dual residual is worth in a variable that may lie far from its optimum.

A residual r is usually valued at the size of x, since the rows stop a variable from moving much
further. But if a column's size comes from one wild cell, the rows that bind hardly feel its
variable. That can then go very far, and gain up to r² / 2P.
"""

import numpy as np

from ..arrays import Floats, Mask
from ..program import Program
from .residuals import ROUNDING

_FAINT = 1e-4  # of a column's typical terms; with less, the size of x is no guide to its reach


def hidden_gain(program: Program, residual: Floats, y: Floats, negligible: float) -> float:
    """What the curved variables that the binding rows hardly feel could gain by moving."""
    curvature = program.quadratic_diagonal()
    curved = np.flatnonzero(curvature > 0)
    gains = residual[curved] ** 2 / (2 * curvature[curved])
    if gains.sum() <= negligible:  # as it nearly always is, which spares a scan of the data
        return 0.0
    is_faint = program.with_exact_terms.column_terms(y) < _FAINT * program.column_terms(y)
    return float(gains @ (is_faint & ~_is_opposed(program, -np.sign(residual)))[curved])


def _is_opposed(program: Program, directions: Floats) -> Mask:
    """Whether a constraint other than the sample rows may stop each variable's move."""
    cones, (side_rows, _) = program.cones, program.side_part
    every, inequalities = np.zeros((2, cones.size))
    every[side_rows] = every[cones.linear :] = inequalities[side_rows[cones.zero :]] = 1.0
    # An inequality that the move only loosens cancels its own term.
    loosened = -directions * program.transposed_times(inequalities)
    return np.asarray(loosened < (1 - ROUNDING) * program.column_terms(every))
