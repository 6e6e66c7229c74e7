"""How many rows to keep on wide data, such as text or a kernel's features.

Far fewer rows bind there than there are variables, so the variables say nothing of their number.
And a step costs the cube of the kept rows, so rows join sparingly and leave early.
"""

import numpy as np

from ..arrays import Floats
from ..factored.program import FactoredProgram

_MANY_FEATURES = 250  # with fewer, about one row binds for each variable
_WIDE_SHARE = 0.8  # data are wide if the first rows are at most this share of the variables
_ON_HINGE = 1e-3
# The first rows: per row on the hinge, per row inside it, since some of those will come out, and
# in any case.
_PER_ACTIVE, _PER_INSIDE, _EXTRA_ROWS = 1.3, 0.5, 150
GROWTH_ALLOWANCE = 120  # stands in for the rows expected to bind, when misplaced rows are added
WORTH_RELEASING = 0.2  # of the rows; without them a factorisation takes half as long


def first_rows(program: FactoredProgram, shortfall: Floats) -> int | None:
    """How many rows to keep around a guess with these shortfalls; None unless the data are wide."""
    active = np.count_nonzero(np.abs(shortfall) < _ON_HINGE)
    inside = np.count_nonzero(shortfall > _ON_HINGE)
    count = int(_PER_ACTIVE * active + _PER_INSIDE * inside) + _EXTRA_ROWS
    size, width = program.core_size, program.rows.features.shape[1]
    return count if width >= _MANY_FEATURES and count < _WIDE_SHARE * size else None
