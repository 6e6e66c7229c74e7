"""How many rows to keep on wide data, such as text or a kernel's features.

Far fewer rows bind there than there are variables, so the variables say nothing of their number.
And a step costs the cube of the kept rows, so rows join sparingly and leave early.
"""

import numpy as np

from ..arrays import Floats, Indices
from ..factored.program import FactoredProgram
from .tuning import WIDE

CLEARANCE = 2.0, 10.0  # as in `Relaxation.far_rows`
WORTH_RELEASING = 0.2  # of the rows; without them a factorisation takes half as long


def has_many_features(program: FactoredProgram) -> bool:
    """Whether far fewer rows may bind than there are variables."""
    return program.rows.features.shape[1] >= WIDE.many_features


def first_rows(program: FactoredProgram, shortfall: Floats) -> int | None:
    """How many rows to keep around a guess with these shortfalls; None unless the data are wide."""
    active = np.count_nonzero(np.abs(shortfall) < WIDE.on_hinge)
    inside = np.count_nonzero(shortfall > WIDE.on_hinge)
    count = int(WIDE.per_active * active + WIDE.per_inside * inside) + WIDE.extra_rows
    return (
        count
        if has_many_features(program) and count < WIDE.wide_share * program.core_size
        else None
    )


def added_rows(relaxed: FactoredProgram, misplaced: int) -> tuple[int, Indices]:
    """How many rows to add for so many misplaced ones: in all, and at most to each template."""
    count = min(WIDE.per_misplaced * misplaced, WIDE.most_growth * len(relaxed.rows))
    most = (WIDE.template_growth * relaxed.rows.counts).astype(int) + WIDE.extra_added // 2
    return int(count) + WIDE.extra_added, most
