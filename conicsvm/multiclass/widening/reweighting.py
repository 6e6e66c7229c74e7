"""The quadratic objective that leads a backend's sweeps to the bargaining point.

Give each pair a stiffness s and a weight λ. With the sample rows and budgets as its constraints,

    minimise Σ (s/2)‖v_pq‖² − λ log σ_pq

is convex, and is (O) under another metric. Its solution maximises Σ λ log margin, and so is Pareto
optimal, if s = λ/‖v‖². It is the bargaining point if λ also has the gains that `bargain` asks for.
So s and λ follow the iterate, and the logarithm is replaced by its parabola there. The floors need
no constraint, since a pair that nears its floor gains weight.
"""

from dataclasses import replace

import numpy as np

from ...conic.arrays import Floats, Indices, Mask, packed_nonzeros
from ...conic.backend import Aim
from ...conic.factored.metric import Quadratic
from ...conic.factored.templates import outer_products
from ..formulation import Formulation
from ..margins import ENDLESS, LOSS_TOLERANCE
from .bargain import GAIN_OFFSET, Bargain
from .certificate import EVEN_ALLOWANCE, even_ratios, tolerated_excess

_LEAST_FIRST_WEIGHT = 0.2  # of the mean; (O) gives most pairs none, but each is to gain
_FIRST_CORRECTION = 0.5  # the power of its misfit by which (O)'s s is corrected at once
# The parabola is taken no further than this factor from the last, and s and λ change by at most
# these logarithms. A pair that only keeps its floor has the furthest to go.
_SIGMA_REACH, _STIFFNESS_STEP, _WEIGHT_STEP, _HELD_WEIGHT_STEP = 2.0, 0.5, 0.3, 0.7
_MOST_MOMENTUM = 0.8  # of s, which creeps where the front is flat
# How far log λ must move for a unit of log gain is not known. The guess grows while a pair's lack
# keeps its sign, and shrinks when that turns.
_FIRST_RESPONSE, _LEAST_RESPONSE, _RESPONSE_GROWTH, _RESPONSE_CUT = 2.0, 0.5, 1.3, 0.5
# A pair that only keeps its floor aims this far above it in γ. Its λ may fall until all such pairs
# make up this share of the tolerated excess. Its s and its parabola's curvature stay above these
# shares of the others', or it would make the dual stiff.
_HELD_GAIN, _HELD_EXCESS, _HELD_STIFFNESS, _HELD_CURVATURE = 1e-4, 0.01, 1e-3, 0.5
# Each objective is solved to a gap of this share of its change, but at most that of Σ λ.
_GAP_PER_DRIFT, _MOST_GAP = 0.4, 0.1
# The shares of the tolerances that the last objective may spend: its gap, its misfit, its held
# pairs, its distance from the bargain, and its shortfall below a floor.
_GAP_SHARE, _MISFIT_SHARE, _HELD_SHARE, _BARGAIN_SHARE, _FLOOR_SHARE = 0.3, 0.5, 0.5, 0.67, 0.3
_PLAY = 1.3  # the last objective stays the last until its error has grown by this factor
# After this many swings in which the change has not fallen by that factor, the objective is chasing
# the sweeps' error. The gap and the steps then shrink by these factors, down to the least.
_MOST_SWINGS, _PROGRESS = 4, 0.7
_GAP_CUT, _LEAST_GAP_PER_DRIFT, _BOLDNESS_CUT, _LEAST_BOLDNESS = 0.3, 1e-3, 0.7, 0.1
_TIGHTENING = 0.1  # of the tolerated excess, for a run after one whose proof failed
_BEYOND = 1.1  # an infinite floor is met this far beyond the margin that counts as infinite
_TINY = 1e-300


class Reweighting:
    """Steers a `formulation` whose σ are the other variables at `places`, and start at 1.

    `normal` is λ and `norms` are the ‖v‖ of (O)'s solution. Once the aim is the last, λ is `scale`
    times the bargain's slopes.
    """

    def __init__(
        self,
        formulation: Formulation,
        places: Indices,
        bargain: Bargain,
        normal: Floats,
        norms: Floats,
    ) -> None:
        self._formulation, self._places, self._bargain = formulation, places, bargain
        self._counted, count = bargain.counted, normal.size
        self._products = outer_products(
            *packed_nonzeros(formulation.mix), formulation.mix.shape[1]
        ).T
        self._floors = np.minimum(bargain.floors, _BEYOND * ENDLESS * formulation.data.radius)
        self._floors /= formulation.unit
        self.normal = np.maximum(normal, _LEAST_FIRST_WEIGHT * normal.mean())
        stiffness = formulation.sigma_units**2 / formulation.data.classes.size
        misfit = self.normal / np.maximum(stiffness * norms**2, _TINY)
        self.stiffness = stiffness * misfit ** (_FIRST_CORRECTION * self._counted)
        self._sigma, self._response = np.ones(count), np.full(count, _FIRST_RESPONSE)
        self._lack, self._velocity, self._age = np.zeros(count), np.zeros(count), 0
        self._gap_per_drift, self._least_drift, self._swings = _GAP_PER_DRIFT, np.inf, 0
        self._boldness = self._tightness = self.scale = 1.0
        self.aim = Aim(self._objective(), _MOST_GAP * self.normal.sum(), np.inf)

    def tighten(self) -> None:
        """Ask for more accuracy than the last run ended with."""
        self._tightness *= _TIGHTENING
        self.aim = replace(self.aim, error=np.inf)

    def metric(self, stiffness: Floats) -> Floats:
        """The metric on W of Σ s‖v‖²."""
        return np.reshape(stiffness @ self._products, (self._formulation.mix.shape[1],) * 2)

    def norms(self, gram: Floats) -> Floats:
        """Each ‖v‖, from the inner products of W's rows."""
        return np.asarray(np.sqrt(np.maximum(self._products @ gram.ravel(), _TINY)))

    def _objective(self) -> Quadratic:
        others, counted, sigma = np.zeros((2, self._places.max() + 1)), self._counted, self._sigma
        least = ~counted * _HELD_CURVATURE * np.median(self.normal[counted])
        curvature = np.maximum(self.normal, least) / sigma**2
        others[:, self._places] = curvature, -curvature * sigma - self.normal / sigma
        return Quadratic(self.metric(self.stiffness), *others)

    @np.errstate(all="ignore")
    def update(self, gram: Floats, others: Floats) -> None:
        """Move s, λ and the parabolas towards an iterate, unless they fit it well enough."""
        counted, normal, norms = self._counted, self.normal, self.norms(gram)
        lag = others[self._places] - self._sigma
        sigma = np.clip(self._sigma + lag, self._sigma / _SIGMA_REACH, self._sigma * _SIGMA_REACH)
        gains = np.log(sigma / norms / self._floors) + GAIN_OFFSET
        due = self._due_gains(gains)
        lack, tolerated = due - gains, self._tolerated(norms)
        misfit, is_free = self._misfit(sigma, norms)
        move = misfit.clip(-_STIFFNESS_STEP, _STIFFNESS_STEP)
        self._age = self._age + 1 if normal @ (move * self._velocity) > 0 else 0
        momentum = min(self._age / (self._age + 1), _MOST_MOMENTUM * self._boldness) * is_free
        velocity = np.clip(move + momentum * self._velocity, -_STIFFNESS_STEP, _STIFFNESS_STEP)

        # With the best split of the multipliers, a misfit costs the certificate only its square.
        excess = normal @ np.abs(misfit * velocity)
        excess += self.aim.objective.curvature[self._places] @ lag**2
        unsettled = self._bargain.error(self._formulation.unit * sigma / norms, normal / self.scale)
        error = max(
            (excess / (_MISFIT_SHARE * tolerated)) ** 0.5,
            (normal * np.abs(lack).clip(max=1.0)) @ ~counted / (_HELD_SHARE * tolerated),
            unsettled / (_BARGAIN_SHARE * self._tightness**0.25),
            (GAIN_OFFSET - gains).max() / (_FLOOR_SHARE * LOSS_TOLERANCE * self._tightness**0.5),
        )
        if error <= (1 if self.aim.error > 1 else _PLAY):
            self.aim = Aim(self.aim.objective, _GAP_SHARE * tolerated, min(error, 1.0))
            return
        self._swings += not self._age or normal @ (lack * self._lack).clip(-1, 1) < 0
        step = self._weight_step(lack, due, tolerated)
        self._sigma, self._velocity, self.normal = sigma, velocity, normal * np.exp(step)
        self.stiffness = self.stiffness * np.exp(step * is_free + velocity)
        drift = float(normal @ (np.abs(move) + np.abs(step)))
        self._calm_down(drift)
        gap = min(self._gap_per_drift * drift, _MOST_GAP * normal.sum())
        self.aim = Aim(self._objective(), max(gap, _GAP_SHARE * tolerated), error)

    def _due_gains(self, gains: Floats) -> Floats:
        """The γ + δ at which each λ is the bargain's slope, in the `scale` that fits best."""
        weights, normal, counted = self._bargain.weights, self.normal, self._counted
        worth = normal * np.maximum(gains, GAIN_OFFSET)
        # A pair that is held at its floor has any λ above its slope, and says nothing of the scale.
        is_free = counted & (weights * worth[counted].sum() / weights.sum() >= GAIN_OFFSET * normal)
        is_free = is_free if is_free.any() else counted
        self.scale = worth[is_free].sum() / weights[is_free].sum()
        least = GAIN_OFFSET + _HELD_GAIN * ~counted
        return np.asarray(np.maximum(self.scale * weights / normal, least))

    def _tolerated(self, norms: Floats) -> float:
        """The excess that the certificate would allow, if it were spread as λ is."""
        normal, counted = self.normal, self._counted
        ratios = even_ratios(norms * self._formulation.sigma_units, counted)
        even = tolerated_excess(normal * ratios, counted) * normal.sum() / (ratios @ normal)
        return self._tightness * float(
            min(tolerated_excess(normal, counted), EVEN_ALLOWANCE * even)
        )

    def _misfit(self, sigma: Floats, norms: Floats) -> tuple[Floats, Mask]:
        """The log of the factor by which each s is too small, and which are above the least."""
        counted, squares = self._counted, self._formulation.sigma_units**2
        least = _HELD_STIFFNESS * (self.stiffness / squares)[counted].min() * squares * ~counted
        wanted = self.normal / np.maximum(norms, sigma / self._floors * ~counted) ** 2
        return np.log(np.maximum(wanted, least) / self.stiffness), wanted > least

    def _weight_step(self, lack: Floats, due: Floats, tolerated: float) -> Floats:
        """The change of log λ: Newton's step on the `lack` of gain, keeping the counted sum."""
        counted, normal = self._counted, self.normal
        factor = np.where(lack * self._lack > 0, _RESPONSE_GROWTH**self._boldness, _RESPONSE_CUT)
        most = np.maximum(1 / due, _FIRST_RESPONSE)
        self._response, self._lack = np.clip(self._response * factor, _LEAST_RESPONSE, most), lack
        step = self._boldness * self._response * lack / (1 + self._response * due)
        reach = np.where(counted, _WEIGHT_STEP, _HELD_WEIGHT_STEP)
        step = step.clip(-reach, reach)
        growth = np.log(normal[counted] @ np.exp(step[counted]) / normal[counted].sum())
        lightest = _HELD_EXCESS * tolerated / max(int(np.sum(~counted)), 1)
        held = np.maximum(step, np.log(lightest / normal))
        return np.asarray(np.where(counted, step - growth, held))

    def _calm_down(self, drift: float) -> None:
        if drift < _PROGRESS * self._least_drift:
            self._least_drift, self._swings = drift, 0
        elif self._swings > _MOST_SWINGS:
            self._least_drift, self._swings = drift, 0
            self._gap_per_drift = max(self._gap_per_drift * _GAP_CUT, _LEAST_GAP_PER_DRIFT)
            self._boldness = max(self._boldness * _BOLDNESS_CUT, _LEAST_BOLDNESS)
