"""The cone of (x, y, z) with x, y ≥ 0 and x^α·y^(1−α) ≥ |z|. Its `dimensions` are the α."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Mask, Matrix
from .triples import Triples, as_points, bisect

_WIDEST_ODDS = 200.0  # as a logarithm: the smaller share of |z| is then nothing, yet no underflow


class Power(Triples):
    @classmethod
    def validated(cls, given: Any) -> tuple[float, ...]:
        alphas = tuple(map(float, given))
        if wrong := [alpha for alpha in alphas if not 0 < alpha < 1]:
            raise ValueError(f"A power cone's α must lie strictly between 0 and 1, not {wrong[0]}.")
        return alphas

    @staticmethod
    def row_counts(dimensions: tuple[Any, ...]) -> tuple[int, ...]:
        return (3,) * len(dimensions)

    @cached_property
    def _weights(self) -> Floats:
        """α, 1 − α and 1 for each cone. Dividing by them turns the dual cone into the cone."""
        alphas = np.array(self.dimensions)
        return np.array([alphas, 1 - alphas, np.ones(alphas.size)])

    def contains(self, points: Floats, which: Indices) -> Mask:
        # A negative x or y makes the mean NaN.
        return np.asarray(_mean(points[:2], self._weights[:2, which]) >= np.abs(points[2]))

    def dual_contains(self, points: Floats, which: Indices) -> Mask:
        return self.contains(points / self._weights[:, which], which)

    def dual_map(self) -> Matrix:
        return sparse.diags_array(1 / self._weights.T.ravel())

    def innermost(self, points: Floats, reach: Floats) -> Floats:
        return np.array([*(points + reach)[:2], (np.abs(points[2]) - reach[2]).clip(min=0)])

    def decompose(self, points: Floats, which: Indices) -> tuple[Floats, Floats]:
        """If the projections share |z| as r and μ, their x have the product −αrμ, and so on for y.

        The search is in log(r/μ), which keeps the digits of whichever is tiny.
        """
        bases, height, weights = points[:2], np.abs(points[2]), self._weights[:2, which]

        def shares(odds: Floats) -> tuple[Floats, Floats]:
            return height / (1 + np.exp(-odds)), height / (1 + np.exp(odds))

        def is_past(odds: Floats) -> Mask:
            r, mu = shares(odds)
            return _mean(_positive_root(bases, weights * (r * mu)), weights) < r

        widest = np.full(height.size, _WIDEST_ODDS)
        r, mu = shares(bisect(is_past, -widest, widest))
        primal, dual = (_positive_root(side, weights * (r * mu)) for side in (bases, -bases))
        r, mu = (
            np.minimum(r, _mean(primal, weights)),
            np.minimum(mu, _mean(dual / weights, weights)),
        )
        sign = np.sign(points[2])
        return np.array([*primal, sign * r]), np.array([*-dual, sign * mu])

    def clear(self, vector: Floats, rows: Mask) -> None:
        vector[rows] = 0.0
        as_points(vector)[2, as_points(rows).any(axis=0)] = 0.0


def _mean(bases: Floats, weights: Floats) -> Floats:
    """The weighted geometric mean of each column."""
    return np.asarray((bases**weights).prod(axis=0))


def _positive_root(total: Floats, product: Floats) -> Floats:
    """The t ≥ 0 with t·(t − total) = product, without cancellation."""
    larger = (np.abs(total) + np.sqrt(total**2 + 4 * product)) / 2
    return np.asarray(np.where(total < 0, product / larger, larger))
