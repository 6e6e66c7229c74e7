"""What the checks of optima and of certificates share."""

import numpy as np

from ..arrays import Floats

DIVERGED = 1e100  # products of larger entries could overflow
MOST_CLEARINGS = 12  # clearing some noise can expose more


def all_finite(*vectors: Floats) -> bool:
    return all(np.isfinite(vector.sum()) for vector in vectors)
