"""The quadratic objective that leads a backend's sweeps to the bargaining point.

Give each pair a stiffness s and a weight λ. With the sample rows and budgets as its constraints,

    minimise Σ (s/2)‖v_pq‖² − λ log σ_pq

is convex, and is (O) under another metric. Its solution maximises Σ λ log margin, and so is Pareto
optimal, if s = λ/‖v‖². It is the bargaining point if λ also has the gains that `bargain` asks for.
So s and λ follow the iterate, and the logarithm is replaced by its parabola there. The floors need
no constraint, since a pair that nears its floor gains weight.

    normal   λ; the bargain's own `weights` are ω      gains    γ + δ at the iterate
    due      the γ + δ at which λ is the slope         lack     due − gains, which moves λ
    misfit   log(λ / s‖v‖²), which moves s             lag      σ less the parabola's centre
    drift    the size of one change of s and λ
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
from .tuning import REWEIGHTING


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
        self._floors = np.minimum(
            bargain.floors, REWEIGHTING.beyond * ENDLESS * formulation.data.radius
        )
        self._floors /= formulation.unit
        self.normal = np.maximum(normal, REWEIGHTING.least_first_weight * normal.mean())
        stiffness = formulation.sigma_units**2 / formulation.data.classes.size
        misfit = self.normal / np.maximum(stiffness * norms**2, REWEIGHTING.tiny)
        self.stiffness = stiffness * misfit ** (REWEIGHTING.first_correction * self._counted)
        self._sigma, self._response = np.ones(count), np.full(count, REWEIGHTING.first_response)
        self._lack, self._velocity, self._age = np.zeros(count), np.zeros(count), 0
        self._gap_per_drift, self._least_drift, self._swings = REWEIGHTING.gap_per_drift, np.inf, 0
        self._boldness = self._tightness = self.scale = 1.0
        self.aim = Aim(self._objective(), REWEIGHTING.most_gap * self.normal.sum(), np.inf)

    def tighten(self) -> None:
        """Ask for more accuracy than the last run ended with."""
        self._tightness *= REWEIGHTING.tightening
        self.aim = replace(self.aim, error=np.inf)

    def metric(self, stiffness: Floats) -> Floats:
        """The metric on W of Σ s‖v‖²."""
        return np.reshape(stiffness @ self._products, (self._formulation.mix.shape[1],) * 2)

    def norms(self, gram: Floats) -> Floats:
        """Each ‖v‖, from the inner products of W's rows."""
        return np.asarray(np.sqrt(np.maximum(self._products @ gram.ravel(), REWEIGHTING.tiny)))

    def _objective(self) -> Quadratic:
        others, counted, sigma = np.zeros((2, self._places.max() + 1)), self._counted, self._sigma
        least = ~counted * REWEIGHTING.held_curvature * np.median(self.normal[counted])
        curvature = np.maximum(self.normal, least) / sigma**2
        others[:, self._places] = curvature, -curvature * sigma - self.normal / sigma
        return Quadratic(self.metric(self.stiffness), *others)

    @np.errstate(all="ignore")
    def update(self, gram: Floats, others: Floats) -> None:
        """Move s, λ and the parabolas towards an iterate, unless they fit it well enough."""
        counted, normal, norms = self._counted, self.normal, self.norms(gram)
        lag = others[self._places] - self._sigma
        sigma = np.clip(
            self._sigma + lag,
            self._sigma / REWEIGHTING.sigma_reach,
            self._sigma * REWEIGHTING.sigma_reach,
        )
        gains = np.log(sigma / norms / self._floors) + GAIN_OFFSET
        due = self._due_gains(gains)
        lack, tolerated = due - gains, self._tolerated(norms)
        misfit, is_free = self._misfit(sigma, norms)
        move = misfit.clip(-REWEIGHTING.stiffness_step, REWEIGHTING.stiffness_step)
        self._age = self._age + 1 if normal @ (move * self._velocity) > 0 else 0
        momentum = (
            min(self._age / (self._age + 1), REWEIGHTING.most_momentum * self._boldness) * is_free
        )
        velocity = np.clip(
            move + momentum * self._velocity,
            -REWEIGHTING.stiffness_step,
            REWEIGHTING.stiffness_step,
        )

        # With the best split of the multipliers, a misfit costs the certificate only its square.
        excess = normal @ np.abs(misfit * velocity)
        pull = self.aim.objective.curvature[self._places] * lag
        excess += pull @ lag
        # A held pair has next to no λ, so a lag can turn its σ's multiplier negative, at full cost.
        held = normal * np.abs(lack).clip(max=1.0) + np.maximum(pull * sigma - normal, 0.0)
        unsettled = self._bargain.error(self._formulation.unit * sigma / norms, normal / self.scale)
        # The certificate's excess, the held pairs' share of it, stationarity, and the floors.
        error = max(
            (excess / (REWEIGHTING.misfit_share * tolerated)) ** 0.5,
            held @ ~counted / (REWEIGHTING.held_share * tolerated),
            unsettled / (REWEIGHTING.bargain_share * self._tightness**0.25),
            (GAIN_OFFSET - gains).max()
            / (REWEIGHTING.floor_share * LOSS_TOLERANCE * self._tightness**0.5),
        )
        if error <= (1 if self.aim.error > 1 else REWEIGHTING.play):
            self.aim = Aim(self.aim.objective, REWEIGHTING.gap_share * tolerated, min(error, 1.0))
            return
        self._swings += not self._age or normal @ (lack * self._lack).clip(-1, 1) < 0
        step = self._weight_step(lack, due, tolerated)
        self._sigma, self._velocity, self.normal = sigma, velocity, normal * np.exp(step)
        self.stiffness = self.stiffness * np.exp(step * is_free + velocity)
        drift = float(normal @ (np.abs(move) + np.abs(step)))
        self._calm_down(drift)
        gap = min(self._gap_per_drift * drift, REWEIGHTING.most_gap * normal.sum())
        self.aim = Aim(self._objective(), max(gap, REWEIGHTING.gap_share * tolerated), error)

    def _due_gains(self, gains: Floats) -> Floats:
        """The γ + δ at which each λ is the bargain's slope, in the `scale` that fits best."""
        weights, normal, counted = self._bargain.weights, self.normal, self._counted
        worth = normal * np.maximum(gains, GAIN_OFFSET)
        # A pair that is held at its floor has any λ above its slope, and says nothing of the scale.
        is_free = counted & (weights * worth[counted].sum() / weights.sum() >= GAIN_OFFSET * normal)
        is_free = is_free if is_free.any() else counted
        self.scale = worth[is_free].sum() / weights[is_free].sum()
        least = GAIN_OFFSET + REWEIGHTING.held_gain * ~counted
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
        least = (
            REWEIGHTING.held_stiffness
            * (self.stiffness / squares)[counted].min()
            * squares
            * ~counted
        )
        wanted = self.normal / np.maximum(norms, sigma / self._floors * ~counted) ** 2
        return np.log(np.maximum(wanted, least) / self.stiffness), wanted > least

    def _weight_step(self, lack: Floats, due: Floats, tolerated: float) -> Floats:
        """The change of log λ: Newton's step on the `lack` of gain, keeping the counted sum."""
        counted, normal = self._counted, self.normal
        factor = np.where(
            lack * self._lack > 0,
            REWEIGHTING.response_growth**self._boldness,
            REWEIGHTING.response_cut,
        )
        most = np.maximum(1 / due, REWEIGHTING.first_response)
        self._response, self._lack = (
            np.clip(self._response * factor, REWEIGHTING.least_response, most),
            lack,
        )
        step = self._boldness * self._response * lack / (1 + self._response * due)
        reach = np.where(counted, REWEIGHTING.weight_step, REWEIGHTING.held_weight_step)
        step = step.clip(-reach, reach)
        growth = np.log(normal[counted] @ np.exp(step[counted]) / normal[counted].sum())
        lightest = REWEIGHTING.held_excess * tolerated / max(int(np.sum(~counted)), 1)
        held = np.maximum(step, np.log(lightest / normal))
        return np.asarray(np.where(counted, step - growth, held))

    def _calm_down(self, drift: float) -> None:
        if drift < REWEIGHTING.progress * self._least_drift:
            self._least_drift, self._swings = drift, 0
        elif self._swings > REWEIGHTING.most_swings:
            self._least_drift, self._swings = drift, 0
            self._gap_per_drift = max(
                self._gap_per_drift * REWEIGHTING.gap_cut, REWEIGHTING.least_gap_per_drift
            )
            self._boldness = max(
                self._boldness * REWEIGHTING.boldness_cut, REWEIGHTING.least_boldness
            )
