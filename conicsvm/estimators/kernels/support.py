"""Finding (O)'s support under an exact kernel, so that only its samples need become features."""

from collections.abc import Callable

import numpy as np

from ...conic.arrays import Matrix
from ...conic.runtime import memory
from ...conic.runtime.threads import one_blas_thread
from .active_set import exact_point
from .dual import Dual, DualPoint
from .embedding import numbers_needed, require_memory
from .functions import Kernel
from .splitting import rough_point

_CANDIDATE_ROOM = 0.05  # a sample that roughly clears the margins by less may yet be in the support
_SCAN_NOISE = 1e-3  # far above the error of scores in single precision
_MOST_SCANS = 8  # each adds the samples that the last exact point left inside a margin
_PILOT_ROWS = 2000  # a fit on this many takes a fraction of a second


@one_blas_thread()
@np.errstate(all="ignore")
def solve_dual(
    kernel: Kernel, X: Matrix, dual: Dual, interrupted: Callable[[], bool]
) -> tuple[DualPoint | None, bool]:
    """The best point that was found, if any, and whether it is the optimum.

    Raises TooLargeError as soon as the support is seen not to fit in memory.
    """
    count = X.shape[0]

    def admit(support: int) -> bool:
        require_memory(count, support, exact=True)
        return not interrupted()

    if count > _PILOT_ROWS and 8 * numbers_needed(count, count) > memory.installed_bytes():
        admit(_least_support(kernel, X, dual))
    if (point := rough_point(kernel, X, dual, admit)) is None:
        return None, False
    for _ in range(_MOST_SCANS):
        chosen = dual.nearest(point, _CANDIDATE_ROOM)
        if not admit(chosen.size):
            break
        rows = X[chosen]
        found = exact_point(kernel(rows, rows), dual.on(chosen), point.on(chosen), interrupted)
        if found is None:
            break
        point = dual.extend(found, chosen, kernel, X)
        if not np.delete(dual.near(point.scores, _SCAN_NOISE), chosen).any():
            return point, True
    return point, False


def _least_support(kernel: Kernel, X: Matrix, dual: Dual) -> int:
    """A low estimate of the support's size, from a fit on a sample.

    The share of misclassified samples changes little with their number m, and even on clean data
    the support grows about as √m.
    """
    sample = np.random.default_rng(0).choice(X.shape[0], _PILOT_ROWS, replace=False)
    pilot, ratio = dual.on(sample), X.shape[0] / _PILOT_ROWS
    if (point := rough_point(kernel, X[sample], pilot, lambda _: True)) is None:
        return int(X.shape[0])
    errors = np.count_nonzero(pilot.near(point.scores, -1.0))
    return int(max(errors * ratio / 2, np.count_nonzero(point.support) * np.sqrt(ratio)))
