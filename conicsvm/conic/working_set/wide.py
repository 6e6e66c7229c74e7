"""How many rows to keep on wide data, such as text or a kernel's features.

Far fewer rows bind there than there are variables, so the variables say nothing of their number.
And a step costs the cube of the kept rows, so rows join sparingly and leave early.
"""

import numpy as np

from ..arrays import Floats, Indices
from ..factored.program import FactoredProgram

_MANY_FEATURES = 250  # with fewer, about one row binds for each variable
_WIDE_SHARE = 0.8  # data are wide if the first rows are at most this share of the variables
_ON_HINGE = 1e-3
# The first rows: per row on the hinge, per row inside it, since some of those will come out, and
# in any case.
_PER_ACTIVE, _PER_INSIDE, _EXTRA_ROWS = 1.3, 0.5, 150
# Added rows: per misplaced row, and in any case. A straying iterate misplaces many rows of which a
# few bring it back, so they are at most this share of the kept rows, overall and in each template.
_PER_MISPLACED, _EXTRA_ADDED, _MOST_GROWTH, _TEMPLATE_GROWTH = 1.5, 60, 0.3, 1.0
CLEARANCE = 2.0, 10.0  # as in `Relaxation.far_rows`
WORTH_RELEASING = 0.2  # of the rows; without them a factorisation takes half as long


def has_many_features(program: FactoredProgram) -> bool:
    """Whether far fewer rows may bind than there are variables."""
    return program.rows.features.shape[1] >= _MANY_FEATURES


def first_rows(program: FactoredProgram, shortfall: Floats) -> int | None:
    """How many rows to keep around a guess with these shortfalls; None unless the data are wide."""
    active = np.count_nonzero(np.abs(shortfall) < _ON_HINGE)
    inside = np.count_nonzero(shortfall > _ON_HINGE)
    count = int(_PER_ACTIVE * active + _PER_INSIDE * inside) + _EXTRA_ROWS
    return count if has_many_features(program) and count < _WIDE_SHARE * program.core_size else None


def added_rows(relaxed: FactoredProgram, misplaced: int) -> tuple[int, Indices]:
    """How many rows to add for so many misplaced ones: in all, and at most to each template."""
    count = min(_PER_MISPLACED * misplaced, _MOST_GROWTH * len(relaxed.rows))
    most = (_TEMPLATE_GROWTH * relaxed.rows.counts).astype(int) + _EXTRA_ADDED // 2
    return int(count) + _EXTRA_ADDED, most
