"""The Nesterov-Todd scaling H, for which Hy = s, of all the cones at one iterate.

H is diag(s / y) on non-negative rows, W² on second-order cones and 0 on equalities.
"""

from collections.abc import Callable

import numpy as np

from conicsvm.conic import Cones
from conicsvm.conic.arrays import Floats

from .second_order import SecondOrderCones, SecondOrderScaling


class ProductCone:
    """The product of the program's cones: where each kind lies in a vector over the rows."""

    def __init__(self, cones: Cones) -> None:
        self.zero, self.nonneg = slice(cones.zero), slice(cones.zero, cones.linear)
        self.soc = slice(cones.linear, cones.size)
        self.second_order = SecondOrderCones(cones.soc) if cones.soc else None
        self.degree = cones.nonneg + len(cones.soc)
        self.identity = np.zeros(cones.size)
        self.identity[self.nonneg] = 1.0
        if self.second_order:
            self.identity[self.soc][self.second_order.apexes] = 1.0

    def apply(self, function: Callable[[Floats], Floats], v: Floats) -> Floats:
        """A function of each cone's eigenvalues; 0 on the equalities."""
        result = np.zeros(v.size)
        result[self.nonneg] = function(v[self.nonneg])
        if cones := self.second_order:
            apexes, norms = v[self.soc][cones.apexes], cones.tail_norms(v[self.soc])
            upper, lower = function(apexes + norms), function(apexes - norms)
            result[self.soc] = v[self.soc] * ((upper - lower) / (2 * norms + 1e-300))[cones.cone]
            result[self.soc][cones.apexes] = (upper + lower) / 2
        return result

    def depths(self, v: Floats) -> Floats:
        """How far inside its cone each row or block of v lies."""
        if not (cones := self.second_order):
            return v[self.nonneg]
        blocks = v[self.soc][cones.apexes] - cones.tail_norms(v[self.soc])
        return np.concatenate([v[self.nonneg], blocks])


class Scaling:
    """The matrix H with Hy = s, which linearises complementarity as ds + H dy."""

    def __init__(self, cone: ProductCone, s: Floats, y: Floats) -> None:
        self.cone = cone
        self._s, self._y = s[cone.nonneg], y[cone.nonneg]
        # H⁻¹ on the non-negative rows, its diagonal part on the cones, and 0 on the equalities.
        self.weights = np.zeros(s.size)
        self.weights[cone.nonneg] = self._y / self._s
        self.second_order = None
        if cone.second_order:
            self.second_order = SecondOrderScaling(cone.second_order, s[cone.soc], y[cone.soc])
            self.weights[cone.soc] = self.second_order.diagonal

    def times(self, v: Floats) -> Floats:
        """Hv."""
        result, nonneg = np.zeros(v.size), self.cone.nonneg
        result[nonneg] = v[nonneg] / self.weights[nonneg]
        if self.second_order:
            result[self.cone.soc] = self.second_order.squared(v[self.cone.soc])
        return result

    def inverse(self, v: Floats) -> Floats:
        """H⁻¹v, with 0 on the equalities."""
        result = self.weights * v
        if self.second_order:
            result[self.cone.soc] = self.second_order.inverse_squared(v[self.cone.soc])
        return result

    def inverse_step_limit(self, ds: Floats, dy: Floats) -> float:
        """1 / the largest step along (ds, dy) that stays in the cones, or 0 if any does."""
        nonneg, soc = self.cone.nonneg, self.cone.soc
        worst: float = -min(
            (ds[nonneg] / self._s).min(initial=0), (dy[nonneg] / self._y).min(initial=0)
        )
        if cones := self.second_order:
            worst = max(worst, *map(cones.inverse_step_limit, cones.scaled(ds[soc], dy[soc])))
        return float(worst)

    def correction(self, ds: Floats, dy: Floats, target: float) -> Floats:
        """What to add to s in the right side, to aim at s ∘ y = target after the step (ds, dy)."""
        nonneg, soc = self.cone.nonneg, self.cone.soc
        result = np.zeros(ds.size)
        result[nonneg] = (ds[nonneg] * dy[nonneg] - target) / self._y
        if cones := self.second_order:
            result[soc] = cones.correction(*cones.scaled(ds[soc], dy[soc]), target)
        return result
