"""Keeping a convex model's optimum right where a few cells are far larger than all the others."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..conic import Solution, Solver, Status
from ..conic.arrays import Mask
from ..conic.solver import OUT_OF_BUDGET
from .model import SurfaceResult
from .samples import Samples
from .shapes import Surface

_ALLOWED_EXCESS = 50  # in units of tol: the recomputed objective adds up every row's residual


def without_far_rows[Shape: Surface](
    samples: Samples, solver: Solver, best_on: Callable[[Mask], SurfaceResult[Shape]]
) -> SurfaceResult[Shape]:
    """The optimum of a unit-margin model, which `best_on` solves on the chosen rows.

    An extreme sample of X− is mostly so far outside that its row only spoils the scaling. An
    optimum without those rows that charges them nothing is an optimum with them.
    """
    far = samples.extreme & samples.outside
    if far.any() and (samples.outside & ~far).any():
        result = best_on(~far)
        if result.status.verified and result.surface.level(samples.X[far]).min() >= 1:
            return result
        if solver.exhausted:
            return replace(result, status=Status.LIMIT, reason=OUT_OF_BUDGET)
    return best_on(np.ones_like(far))


def vouched(solution: Solution, recomputed: float) -> Solution:
    """The solution, unverified if a wild row may hide an error from the checker.

    `recomputed` is the objective of the surface that it gives, in the program's units. A wild row's
    terms are huge and cancel, so a tiny residual there can be a real loss.
    """
    if solution.status != Status.OPTIMAL:
        return solution
    excess = recomputed / solution.objective - 1
    if excess <= _ALLOWED_EXCESS * solution.kkt.tol:
        return solution
    reason = f"Rounding at wild cells may add {excess:.1e} to the objective. Correct them."
    return replace(solution, status=Status.INACCURATE, reason=reason)
