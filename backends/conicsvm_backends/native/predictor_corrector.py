"""One predictor-corrector step of Mehrotra's method, which every run of this backend takes.

The central path is s ∘ y = wμ + k. The weights w are 1 unless the run has `heavy_core`, and k is 0
but for the terms −k log s of the objective. With μ = (sᵀy + τκ) / (degree + 1), the directions are

    predictor   residuals → 0,             ds + H dy = −s + k / y
    centring    σ = (1 − α)³, where α is the predictor's longest step within the cones
    corrector   residuals → σ · residuals, ds + H dy = −s + (k + σwμ − √α ds′ ∘ dy′) / y

Primes mark the predictor, and the last term is taken in scaled variables on curved cones. Without
the embedding there is no τκ, and the corrector aims at residuals of 0.

When a hinge moves, some sample row always blocks the step. So without the embedding a few rows may
cross their bound. Each is then put back on the central path at the same difference s − (s/y)y, with
the ratio from before the step. That leaves a small residual for the next step to remove.
"""

from typing import NamedTuple

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats

from .directions import Direction, NewtonDirections
from .iterate import Iterate
from .linear import fastest_system, stabler_system
from .scaling import ProductCone, Scaling
from .starts import positive_part
from .tuning import STEP


class Goal(NamedTuple):
    """What a step aims at.

    It goes to no smaller gap than `held_gap`, and with `only_centres` straight to that one. `logs`
    is k.
    """

    accuracy: float
    embedded: bool = False
    held_gap: float = 0.0
    only_centres: bool = False
    logs: Floats | None = None


class Step(NamedTuple):
    """The point after a step of this `length`, divided by the new τ.

    The step is `accurate` if it solved its equations well enough to make progress.
    """

    x: Floats
    y: Floats
    s: Floats
    kappa: float
    length: float
    accurate: bool


class PredictorCorrector:
    """Takes steps on one program.

    With equal weights w, thousands of sample rows press the iterate against the few second-order
    cones, along whose curved boundary it can only creep. With `heavy_core`, the core's constraints
    together weigh as much as the sample rows.
    """

    def __init__(self, program: FactoredProgram, *, heavy_core: bool = False) -> None:
        self._program, self.cone = program, ProductCone(program.cones)
        self.newton, rows, first = fastest_system(program), len(program.rows), program.cones.zero
        self._hinges = slice(first, first + rows + len(program.slacks))
        weight_count = program.core_size - program.rows.templates.offset.shape[1]
        self._crossing = min(int(STEP.crossing_rows * weight_count), rows // STEP.most_crossing)
        core_degree = self.cone.degree - rows - len(program.slacks)
        self.core_weight = max(1.0, rows / core_degree) if heavy_core else 1.0
        self._weights = np.full(program.b.size, self.core_weight)
        self._weights[self._hinges] = 1.0
        self.degree = self.cone.degree + (self.core_weight - 1) * core_degree

    def stabilise(self) -> bool:
        """Change to a more accurate factorisation, if there is one that is affordable."""
        stabler = stabler_system(self._program, self.newton)
        self.newton = stabler or self.newton
        return stabler is not None

    def step(self, at: Iterate, goal: Goal) -> Step | None:
        """The step from an iterate, or None if there is no useful one."""
        try:
            return self._step(at, goal)
        except np.linalg.LinAlgError:
            return None

    def _step(self, at: Iterate, goal: Goal) -> Step | None:
        scaling, embedded = Scaling(self.cone, at.s, at.y), goal.embedded
        self.newton.factor(scaling)
        directions = NewtonDirections(self._program, self.newton, scaling, at, embedded=embedded)
        crossing = self._crossing if at.gap > STEP.crossing_gap * at.size and not embedded else 0
        kappa, degree = at.kappa * embedded, (self.degree + embedded) or 1.0

        shift = at.s
        if goal.logs is not None:
            shift = at.s - np.divide(goal.logs, at.y, np.zeros(at.y.size), where=goal.logs != 0)
        centring, gap, tau_product = 0.0, goal.held_gap, 0.0
        ds = dy = np.zeros(at.s.size)
        if not goal.only_centres:
            predictor = directions.towards(1.0, shift, kappa)
            reach = self._lengths(scaling, at, predictor, crossing, 1.0, apart=False)[0]
            centring = (1 - reach) ** 3
            least_gap = 0.0 if embedded else min(STEP.residual_share * at.objective_error, at.gap)
            gap = max(centring * (at.gap + kappa), least_gap, gap)
            # A predictor that gets nowhere near its end overstates the second-order term.
            ds, dy = np.sqrt(reach) * predictor.s, predictor.y
            tau_product = np.sqrt(reach) * predictor.tau * predictor.kappa
        reduction, mu = 1 - centring * embedded, gap / degree
        shift = shift + scaling.correction(ds, dy, mu * self._weights)
        change = directions.towards(reduction, shift, (kappa + tau_product - mu) * embedded)
        accurate = True
        if goal.only_centres or (not crossing and min(at.errors.values()) <= STEP.refine_below):
            change, accurate = directions.refined(change, reduction, goal.accuracy)

        fraction = max(STEP.least_fraction, min(1 - centring, STEP.most_fraction))
        fraction = STEP.careful_fraction if crossing or self.cone.is_curved else fraction
        apart = not (embedded or self._program.is_quadratic)  # or it would add to the residuals
        primal, dual = self._lengths(scaling, at, change, crossing, fraction, apart=apart)
        if not ((length := min(primal, dual)) > STEP.useless_step and np.isfinite(change.x.sum())):
            return None
        x, y, s = at.x + primal * change.x, at.y + dual * change.y, at.s + primal * change.s
        if embedded:
            tau, kappa = 1 + length * change.tau, kappa + length * change.kappa
            return Step(x / tau, y / tau, s / tau, kappa / tau, length, accurate)
        mu = max(at.gap - length * (at.gap - gap), (1 - fraction) * at.gap) / degree
        if crossing:
            self._recentre_crossed(at, s, y, mu)
        return Step(x, y, s, mu, length, accurate)

    def _lengths(
        self,
        scaling: Scaling,
        at: Iterate,
        change: Direction,
        crossing: int,
        fraction: float,
        *,
        apart: bool,
    ) -> tuple[float, float]:
        """The primal and dual lengths, up to 1, that go `fraction` of the way to the boundary.

        They are equal unless taken `apart`. So many hinge rows may be `crossing` their bounds.
        """
        rows, hinges = self.cone.nonneg, self._hinges.stop - self._hinges.start
        primal, dual = change.s[rows] / at.s[rows], change.y[rows] / at.y[rows]
        primal_limit, dual_limit = scaling.inverse_step_limits(change.s, change.y)

        def length(ratios: Floats, limit: float) -> float:
            blocking = np.minimum.reduce(ratios, initial=0.0)
            if crossing and blocking < -fraction:
                ratios[:hinges].partition(crossing)
                blocking = min(blocking / STEP.overshoot, np.minimum.reduce(ratios[crossing:]))
            return float(fraction / max(limit, -blocking, fraction))

        if apart:
            return length(primal, primal_limit), length(dual, dual_limit)
        embedding = max(-change.tau, -change.kappa / at.kappa) if change.kappa else 0.0
        both = length(np.minimum(primal, dual), max(primal_limit, dual_limit, embedding))
        return both, both

    def _recentre_crossed(self, before: Iterate, s: Floats, y: Floats, mu: float) -> None:
        """Put the rows that went further than a step may back on the path, in place."""
        rows, allowed = self._hinges, STEP.least_fraction * (1 - STEP.careful_fraction)
        remaining = np.minimum(s[rows] / before.s[rows], y[rows] / before.y[rows])
        crossed = rows.start + np.flatnonzero(remaining < allowed)
        ratio = before.s[crossed] / before.y[crossed]
        s[crossed] = positive_part(s[crossed] - ratio * y[crossed], mu * ratio)
        y[crossed] = mu / s[crossed]
