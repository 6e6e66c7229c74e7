"""The default point of the Pareto front: Nash's bargain among the pairs, with (O) as the fallback.

With γ_pq = log(margin / θ_pq) for (O)'s margins θ, it is a stationary point of

    maximise Σ ω_pq log(γ_pq + δ)    subject to    γ_pq ≥ 0.

So the weights ω are the exponents of the product Π (γ + δ)^ω, and every pair gains that can. If the
front's normal at a point is λ, so that Σ λ dγ = 0 along it, the point is stationary when

    γ_pq = max(ω_pq / λ_pq − δ, 0).
"""

from dataclasses import dataclass, replace

import numpy as np

from ...conic.arrays import Floats, Mask
from ..benson import Restriction
from ..margins import MeasuredClassifier
from ..training_set import TrainingSet
from .certificate import Certificate, is_certified
from .floor_program import FLOOR_ROOM

# δ. Without it, a pair that cannot gain would have an infinite slope.
GAIN_OFFSET = 1e-4
# The error in γ up to which a point is stationary: a fifth of the 1% to which backends agree.
SETTLED = 2e-3
# Nor may it exceed this share of γ + δ, since a pair that hardly gains has a steep slope, and an
# error in that slope moves the other pairs.
_SETTLED_SHARE = 0.1
_LEAST_PROVABLE_WEIGHT = 1e-2  # a lighter pair's proof would take more digits than a solver has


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

    def with_room(self) -> Bargain:
        """The bargain on floors that are a little lower, as an interior-point method needs."""
        return replace(self, floors=self.floors * (1 - FLOOR_ROOM))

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

    def provable_slopes(self, margins: Floats) -> Floats:
        """The slopes from which to choose a solver's accuracy; a polish serves very light pairs."""
        weights = np.maximum(self.weights, _LEAST_PROVABLE_WEIGHT) * self.counted
        return replace(self, weights=weights).slopes(margins)

    def error(self, margins: Floats, normal: Floats) -> float:
        """The distance from stationarity over its tolerance, so that up to 1 counts as settled.

        `normal` is λ, in the scale of `slopes`. Each pair's error counts by its weight, since a
        solver's error swamps the multipliers of a very light pair.
        """
        counted = self.counted
        if not (normal[counted] > 0).all():
            return np.inf
        weights, gains = self.weights[counted], self.log_gains(margins)[counted]
        due = np.maximum(weights / normal[counted] - GAIN_OFFSET, 0.0)
        tolerances = np.minimum(SETTLED, _SETTLED_SHARE * (gains + GAIN_OFFSET))
        return float((weights * np.abs(gains - due) / tolerances).max(initial=0.0))


@dataclass(frozen=True, eq=False)
class BargainProblem:
    """A bargain on some data, from (O)'s classifier `base`, perhaps under a `restriction`.

    `incumbent` is a better classifier than `base` that is known to meet all the constraints.
    `multipliers` are (O)'s, as in `Result`.
    """

    data: TrainingSet
    base: MeasuredClassifier
    bargain: Bargain
    multipliers: Floats
    restriction: Restriction | None = None
    incumbent: MeasuredClassifier | None = None

    def adopted(self, guess: MeasuredClassifier | None) -> MeasuredClassifier | None:
        """The guess with this problem's budgets, unless some counted pair has no margin in it."""
        if guess is None:
            return None
        margins = guess.margins[self.bargain.counted]
        is_usable = (np.isfinite(margins) & (margins > 0)).all()
        return replace(guess, budgets=self.base.budgets) if is_usable else None

    def is_solved(
        self, point: MeasuredClassifier, certificate: Certificate, scale: float = 1.0
    ) -> bool:
        """Whether the point meets the floors, is Pareto optimal and has settled.

        The certificate comes from a program whose objective had `scale` times the bargain's slopes.
        """
        bargain = self.bargain
        return (
            point.meets(bargain.floors)
            and is_certified(point, bargain.floors, bargain.counted, [certificate])
            and bargain.error(point.margins, certificate.normal(point) / scale) <= 1
        )
