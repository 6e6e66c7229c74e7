"""The dual of (O) under a kernel K, which needs only the kernel's values on the support.

Sample i has a multiplier 0 ≤ α_qi ≤ C·weight/2 against each other class q. They give the k × m
coefficients A, with A_qi = −α_qi and the sum of its α in the sample's own class. The scores are
AK + b, and the dual is

    minimise ½ tr(AKAᵀ) − Σ α,    with A1 = 0 if there is an intercept b.

Nothing that is computed from it is trusted: the checker judges the answer on the whole program.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...conic.arrays import Floats, Indices, Mask, Matrix
from .functions import Kernel

_GROWTH, _EXTRA_SAMPLES = 2, 200  # a poor point leaves many samples near that will not stay so
# One product for each class is faster than BLAS's with them all, for three classes, and for this
# many if the matrix stays in the cache.
_FEW_CLASSES, _CACHE_BYTES = 6, 1 << 23


@dataclass(frozen=True, eq=False)
class Dual:
    """Each sample's class, and the k × m upper bounds on α, which are 0 in its own class."""

    codes: Indices
    upper: Floats
    fit_intercept: bool

    @classmethod
    def of(cls, codes: Indices, weights: Floats | None, C: float, fit_intercept: bool) -> Dual:
        """The dual for these labels. A sample with the code −1 has no multipliers."""
        others = (np.arange(codes.max() + 1)[:, None] != codes) & (codes >= 0)
        prices = C / 2 * (1.0 if weights is None else np.where(codes >= 0, weights, 1.0))
        return cls(np.maximum(codes, 0), np.where(others, prices, 0.0), fit_intercept)

    def on(self, samples: Indices) -> Dual:
        """The dual in which only these samples have multipliers."""
        return replace(self, codes=self.codes[samples], upper=self.upper.take(samples, axis=1))

    @property
    def own(self) -> Indices:
        """Where each sample's own class lies in a flattened k × m array."""
        return self.codes * self.codes.size + np.arange(self.codes.size)

    def coefficients(self, alpha: Floats) -> Floats:
        """A."""
        coefficients = -alpha
        coefficients.put(self.own, alpha.sum(axis=0))
        return coefficients

    def shortfalls(self, scores: Floats) -> Floats:
        """By how much each lead falls short of 1, or −∞ where a sample need not lead."""
        return np.where(self.upper > 0, 1 - scores.take(self.own) + scores, -np.inf)

    def near(self, scores: Floats, room: float) -> Mask:
        """The samples that clear some margin by less than `room`."""
        return np.asarray(self.shortfalls(scores).max(axis=0) > -room)

    def nearest(self, point: DualPoint, room: float) -> Indices:
        """The support, and a limited number of the other samples that are `near`, deepest first."""
        depth = np.where(point.support, np.inf, self.shortfalls(point.scores).max(axis=0))
        most = _GROWTH * np.count_nonzero(point.support) + _EXTRA_SAMPLES
        return np.sort(np.argsort(-depth)[: min(most, np.count_nonzero(depth > -room))])

    def extend(self, found: DualPoint, chosen: Indices, kernel: Kernel, X: Matrix) -> DualPoint:
        """A point on the chosen rows of X as one on all. The new scores have single precision."""
        alpha, scores = np.zeros(self.upper.shape), np.empty(self.upper.shape)
        alpha[:, chosen], scores[:, chosen] = found.alpha, found.scores
        coefficients = self.on(chosen).coefficients(found.alpha)[:, found.support]
        others, columns = (
            np.delete(np.arange(X.shape[0]), chosen),
            coefficients.T.astype(np.float32),
        )
        if others.size:
            for block, values in kernel.blocks(X[others], X[chosen[found.support]], np.float32):
                scores[:, others[block]] = (values @ columns + found.intercept).T
        return DualPoint(alpha, found.intercept, scores)


@dataclass(frozen=True, eq=False)
class DualPoint:
    """The multipliers α, the intercept b, and the k × m scores that they give."""

    alpha: Floats
    intercept: Floats
    scores: Floats

    def on(self, samples: Indices) -> DualPoint:
        """The part that belongs to these samples."""
        alpha, scores = (each.take(samples, axis=1) for each in (self.alpha, self.scores))
        return DualPoint(alpha, self.intercept, scores)

    @property
    def support(self) -> Mask:
        """The samples that have a multiplier."""
        return np.asarray(self.alpha.any(axis=0))


def times(coefficients: Floats, gram: Floats) -> Floats:
    """AK. The rows of A sum to 0, so the last one comes free."""
    if len(coefficients) > (_FEW_CLASSES if gram.nbytes < _CACHE_BYTES else 3):
        return coefficients @ gram
    rows = [row @ gram for row in coefficients[:-1]]
    return np.array([*rows, -sum(rows)])
