"""What the exponential and power cones share: three rows a cone, and a dual that is another cone.

By Moreau's theorem a point is the sum of its projections onto a cone K and onto the polar cone −K*.
Both come from the root of one equation, and each is built to lie in its cone. So an inexact root
can only overstate a distance.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Indices, Mask
from .cone import ConeKind

_ROOT_HALVINGS = 62  # take an interval of some hundreds down to rounding error
# A violation is sought between rounding error and the size of the terms, to within 1%.
_LEAST_EXPONENT, _VIOLATION_HALVINGS = -56.0, 12


class Triples(ConeKind):
    """Cones of three rows. The hooks take `points` as 3 × n, and `which` cones they belong to."""

    @abstractmethod
    def contains(self, points: Floats, which: Indices) -> Mask:
        """Whether each point is in its cone."""

    @abstractmethod
    def dual_contains(self, points: Floats, which: Indices) -> Mask:
        """Whether each point is in its dual cone."""

    @abstractmethod
    def innermost(self, points: Floats, reach: Floats) -> Floats:
        """The point within ± `reach` of each that is in the cone if any such point is."""

    @abstractmethod
    def decompose(self, points: Floats, which: Indices) -> tuple[Floats, Floats]:
        """The projections onto K and −K* of points of size 1 that lie in neither."""

    def blocks(self, first_row: int = 0) -> Iterator[tuple[Any, slice]]:
        """All the cones as one block, since there is often one for each sample."""
        yield self.dimensions, slice(first_row, first_row + sum(self.sizes))

    def project(self, vector: Floats, out: Floats) -> None:
        out[:] = self._projections(vector)[0]

    def project_dual(self, vector: Floats, out: Floats) -> None:
        out[:] = -self._projections(-vector)[1]

    @np.errstate(all="ignore")
    def _projections(self, vector: Floats) -> tuple[Floats, Floats]:
        points, every = as_points(vector), np.arange(len(self.sizes))
        inside, opposite = self.contains(points, every), self.dual_contains(-points, every)
        primal, polar = points * inside, points * opposite
        if (rest := np.flatnonzero(~(inside | opposite))).size:
            sizes = np.abs(points[:, rest]).max(axis=0)
            parts = self.decompose(points[:, rest] / sizes, rest)
            primal[:, rest], polar[:, rest] = parts[0] * sizes, parts[1] * sizes
        return primal.T.ravel(), polar.T.ravel()

    @np.errstate(all="ignore")
    def violations(self, vector: Floats, terms: Floats) -> Floats:
        """The least share of its own `terms` by which each row must move for its cone to hold.

        The distance would not do. (30, 1, 10⁹) is within a billionth of its length of the
        exponential cone, although e³⁰ is 10¹³.
        """
        shares, every = np.zeros(len(self.sizes)), np.arange(len(self.sizes))
        if (outside := np.flatnonzero(~self.contains(as_points(vector), every))).size:
            points, reach = as_points(vector)[:, outside], as_points(terms)[:, outside]

            def holds(exponent: Floats) -> Mask:
                return self.contains(self.innermost(points, np.exp2(exponent) * reach), outside)

            least = np.full(outside.size, _LEAST_EXPONENT)
            shares[outside] = np.exp2(bisect(holds, least, 0 * least, _VIOLATION_HALVINGS))
        return shares.repeat(3)


def as_points(vector: NDArray[Any]) -> NDArray[Any]:
    """A 3 × n view of the rows of n cones."""
    return vector.reshape(-1, 3).T


def bisect(
    is_past: Callable[[Floats], Mask], low: Floats, high: Floats, halvings: int = _ROOT_HALVINGS
) -> Floats:
    """For each interval, a point just past the one at which `is_past` turns true."""
    step = high - low
    for _ in range(halvings):
        step = step / 2
        high = high - step * is_past(high - step)
    return high
