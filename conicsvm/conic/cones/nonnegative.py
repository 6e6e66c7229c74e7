"""The cone s ≥ 0, for inequalities."""

import numpy as np

from ..arrays import Floats
from .cone import ConeKind


class Nonnegative(ConeKind):
    is_linear = is_counted = True

    def project(self, vector: Floats, out: Floats) -> None:
        np.maximum(vector, 0.0, out=out)
