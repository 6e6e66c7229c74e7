"""What the checks of optima and of certificates share."""

import numpy as np

from ..arrays import Floats

MOST_CLEARINGS = 12  # clearing some noise can expose more


def ratios(residual: Floats, terms: Floats) -> Floats:
    """Each residual against its own terms. Where there are none, there is no residual either."""
    return np.abs(residual) / np.maximum(terms, np.finfo(float).tiny)


def all_finite(*vectors: Floats) -> bool:
    return all(np.isfinite(vector.sum()) for vector in vectors)
