"""The Nesterov-Todd scaling H, for which Hy = s, of all the cones at one iterate.

H is diag(s / y) on non-negative rows, 0 on equalities, and on the curved cones as their
modules say.
"""

from collections.abc import Callable

import numpy as np

from conicsvm.conic import Cones
from conicsvm.conic.arrays import Floats

from .second_order import SecondOrderCones, SecondOrderScaling
from .semidefinite import SemidefiniteCone, SemidefiniteScaling


class ProductCone:
    """The product of the program's cones: where each kind lies in a vector over the rows."""

    def __init__(self, cones: Cones) -> None:
        self.zero, self.nonneg = slice(cones.zero), slice(cones.zero, cones.linear)
        self.soc = slice(cones.linear, cones.linear + sum(cones.soc))
        self.second_order = SecondOrderCones(cones.soc) if cones.soc else None
        blocks = cones.parts["psd"].blocks(self.soc.stop) if cones.psd else ()
        self.semidefinite = [SemidefiniteCone(side, rows) for side, rows in blocks]
        self.is_curved = cones.size > cones.linear
        self.degree = cones.nonneg + len(cones.soc) + sum(cones.psd)
        self.identity = np.zeros(cones.size)
        self.identity[self.nonneg] = 1.0
        if self.second_order:
            self.identity[self.soc][self.second_order.apexes] = 1.0
        for block in self.semidefinite:
            self.identity[block.rows] = block.packed(np.eye(block.side))

    def apply(self, function: Callable[[Floats], Floats], v: Floats) -> Floats:
        """A function of each cone's eigenvalues; 0 on the equalities."""
        result = np.zeros(v.size)
        result[self.nonneg] = function(v[self.nonneg])
        if cones := self.second_order:
            apexes, norms = v[self.soc][cones.apexes], cones.tail_norms(v[self.soc])
            upper, lower = function(apexes + norms), function(apexes - norms)
            result[self.soc] = v[self.soc] * ((upper - lower) / (2 * norms + 1e-300))[cones.cone]
            result[self.soc][cones.apexes] = (upper + lower) / 2
        for block in self.semidefinite:
            result[block.rows] = block.apply(function, v)
        return result

    def depths(self, v: Floats) -> Floats:
        """How far inside its cone each row or block of v lies."""
        depths = [v[self.nonneg]]
        if cones := self.second_order:
            depths.append(v[self.soc][cones.apexes] - cones.tail_norms(v[self.soc]))
        depths += [np.linalg.eigvalsh(block.matrix(v)) for block in self.semidefinite]
        return np.concatenate(depths)


class Scaling:
    """The matrix H with Hy = s, which linearises complementarity as ds + H dy."""

    def __init__(self, cone: ProductCone, s: Floats, y: Floats) -> None:
        self.cone = cone
        self._y = y[cone.nonneg]
        # H⁻¹ on the non-negative rows, its diagonal part on second-order cones, and otherwise 0.
        self.weights = np.zeros(s.size)
        self.weights[cone.nonneg] = self._y / s[cone.nonneg]
        self.second_order = None
        if cone.second_order:
            self.second_order = SecondOrderScaling(cone.second_order, s[cone.soc], y[cone.soc])
            self.weights[cone.soc] = self.second_order.diagonal
        self.semidefinite = [SemidefiniteScaling(block, s, y) for block in cone.semidefinite]

    def times(self, v: Floats) -> Floats:
        """Hv, where there is no semidefinite block."""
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
        for block in self.semidefinite:
            result[block.cone.rows] = block.inverse(v)
        return result

    def inverse_step_limits(self, ds: Floats, dy: Floats) -> tuple[float, float]:
        """1 / the largest step along ds, and along dy, that stays in the curved cones; or 0."""
        primal, dual, soc = 0.0, 0.0, self.cone.soc
        if cones := self.second_order:
            primal, dual = map(cones.inverse_step_limit, cones.scaled(ds[soc], dy[soc]))
        for block in self.semidefinite:
            primal, dual = np.maximum((primal, dual), block.inverse_step_limits(ds, dy))
        return primal, dual

    def correction(self, ds: Floats, dy: Floats, target: Floats) -> Floats:
        """What to add to s in the right side, to aim at s ∘ y = target after the step (ds, dy).

        A curved cone's target is the one on its first row.
        """
        nonneg, soc = self.cone.nonneg, self.cone.soc
        result = np.zeros(ds.size)
        result[nonneg] = (ds[nonneg] * dy[nonneg] - target[nonneg]) / self._y
        if cones := self.second_order:
            apexes = target[soc][cones.cones.apexes]
            result[soc] = cones.correction(*cones.scaled(ds[soc], dy[soc]), apexes)
        for block in self.semidefinite:
            result[block.cone.rows] = block.correction(ds, dy, target[block.cone.rows.start])
        return result
