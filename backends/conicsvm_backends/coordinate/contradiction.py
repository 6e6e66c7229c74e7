"""A proof that the hard rows cannot all hold, from the way in which their multipliers grow.

If no point is feasible, the dual has no maximum. The multipliers then grow along a ray y ≥ 0 under
which the rows cancel, Gᵀy = 0, while their bounds do not.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from conicsvm.conic import Answer, Claim, FactoredProgram
from conicsvm.conic.arrays import Floats, Indices
from conicsvm.conic.checking.certificates import check_infeasibility

_SETTLING = 1e-3  # of the fastest growth; a slower multiplier is only finding its level
_NEAR_RAY = 0.5  # the share of the growth that must be left once it is made to cancel
_MOST_PROJECTIONS, _MOST_STEPS = 6, 200  # a later try, from a purer ray, is the cheaper way on


def contradiction(program: FactoredProgram, rows: Indices, growth: Floats) -> Answer | None:
    """The certificate near this growth of these rows' multipliers, if there is one."""
    growth = np.where(program.slacks.of_row[rows] < 0, growth, 0.0)
    least = _NEAR_RAY * growth.clip(min=0.0).sum()
    for _ in range(_MOST_PROJECTIONS):
        is_kept = growth > _SETTLING * growth.max(initial=0.0)
        rows, growth = rows[is_kept], growth[is_kept]
        if not growth.sum() > least:
            return None
        part = program.rows.subset(rows).on_own_samples()
        G = LinearOperator((rows.size, program.core_size), part.times, part.transposed_times)
        growth = growth - G @ lsqr(G, growth, atol=0.0, btol=0.0, iter_lim=_MOST_STEPS)[0]
        if growth.min() > _SETTLING * growth.max():
            y = np.zeros(program.b.size)
            program.split(y)[1][rows] = growth
            if check_infeasibility(program, y, np.inf).passed:
                return Answer(Claim.INFEASIBLE, y=y)
    return None
