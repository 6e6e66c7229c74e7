"""The default point of the Pareto front: Nash's bargain among the pairs, with (O) as the fallback.

With γ_pq = log(margin / θ_pq) for (O)'s margins θ, it is a stationary point of

    maximise Σ ω_pq log(γ_pq + δ)    subject to    γ_pq ≥ 0.

So the weights ω are the exponents of the product Π (γ + δ)^ω, and every pair gains that can. If the
front's normal at a point is λ, so that Σ λ dγ = 0 along it, the point is stationary when

    γ_pq = max(ω_pq / λ_pq − δ, 0).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...conic.arrays import Floats, Mask
from ..margins import MeasuredClassifier

# δ. Without it, a pair that cannot gain would have an infinite slope.
GAIN_OFFSET = 1e-4
# The error in γ up to which a point is stationary: a tenth of the 1% to which backends should agree.
_SETTLED = 1e-3


@dataclass(frozen=True, eq=False)
class Bargain:
    """The `floors` θ and the `weights` ω, at most 1. A pair of weight 0 only keeps its floor."""

    floors: Floats
    weights: Floats

    @classmethod
    def of(cls, base: MeasuredClassifier, weights: Floats) -> Bargain:
        """The bargain from (O)'s classifier, in which an indistinct pair has no weight."""
        weights = np.where(base.indistinct, 0.0, weights)
        return cls(base.margins, weights / (weights.max() or 1.0))

    @property
    def counted(self) -> Mask:
        """The pairs that are to gain."""
        return self.weights > 0

    def log_gains(self, margins: Floats) -> Floats:
        """γ; 0 for a pair that is below its floor or is not counted."""
        gains = np.divide(margins, self.floors, out=np.ones(margins.size), where=self.counted)
        return np.asarray(np.log(np.fmax(gains, 1.0)))

    def value(self, margins: Floats) -> float:
        """The objective."""
        return float(self.weights @ np.log(self.log_gains(margins) + GAIN_OFFSET))

    def slopes(self, margins: Floats) -> Floats:
        """The objective's derivative by each γ."""
        return self.weights / (self.log_gains(margins) + GAIN_OFFSET)

    def error(self, margins: Floats, normal: Floats) -> float:
        """The distance from stationarity over its tolerance, so that up to 1 counts as settled.

        `normal` is λ, in the scale of `slopes`. Each pair's error counts by its weight, since a
        solver's error swamps the multipliers of a very light pair.
        """
        counted = self.counted
        if not (normal[counted] > 0).all():
            return np.inf
        weights = self.weights[counted]
        due = np.maximum(weights / normal[counted] - GAIN_OFFSET, 0.0)
        errors = weights * np.abs(self.log_gains(margins)[counted] - due)
        return float(errors.max(initial=0.0)) / _SETTLED
