"""What the checks of optima and of certificates share."""

import numpy as np

from ..arrays import Floats

DIVERGED = 1e100  # products of larger entries could overflow
ROUNDING = 1e-12  # the relative error that a long sum may gather
MOST_CLEARINGS = 12  # clearing some noise can expose more


def require_tolerance(tol: float) -> None:
    if not 0 < tol < 1:
        raise ValueError(f"tol must lie between 0 and 1, but it is {tol!r}.")


def all_finite(*vectors: Floats) -> bool:
    return all(np.isfinite(vector.sum()) for vector in vectors)
