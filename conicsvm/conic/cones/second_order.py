"""The cone of (t, u) with ‖u‖ ≤ t. A point outside projects to max(t + ‖u‖, 0)/2 · (1, u/‖u‖)."""

from functools import cached_property

import numpy as np

from ..arrays import Floats, Indices
from .cone import ConeKind


class SecondOrder(ConeKind):
    @cached_property
    def _starts_and_sizes(self) -> tuple[Indices, Indices]:
        sizes = np.array(self.sizes)
        return sizes.cumsum() - sizes, sizes

    def project(self, vector: Floats, out: Floats) -> None:
        starts, sizes = self._starts_and_sizes
        t, squares = vector[starts], vector * vector
        squares[starts] = 0.0
        norms = np.sqrt(np.add.reduceat(squares, starts))
        t = np.where(norms <= t, t, np.maximum(t + norms, 0.0) / 2)
        shrink = np.divide(t, norms, out=np.ones_like(norms), where=norms > t)
        np.multiply(vector, shrink.repeat(sizes), out=out)
        out[starts] = t

    def diagonals(self) -> Indices:
        return np.tile(np.repeat(*self._starts_and_sizes), (2, 1))
