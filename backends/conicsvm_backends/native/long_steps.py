"""An interior-point run that its caller drives, one step at a time, from a point near the solution.

It needs no embedding, since the caller expects an optimum, and it departs from Mehrotra's method in
two ways that suit programs with many sample rows.

Weighted centring. The central path is sᵢyᵢ = wᵢμ. With equal weights, thousands of sample rows
press the iterate against the few second-order cones, along whose curved boundary it can only creep.
So the core's constraints together weigh about as much as the sample rows.

Long steps. When a hinge moves, some sample row always blocks the step. A few rows are therefore
allowed to cross their bound, and each is then put back on the central path at the same difference
βs − y, with β = y/s from before the step. That leaves a small residual for the next step to remove.

A term −κ log sᵢ of the objective is a barrier that stays: its row's path is sᵢyᵢ = κ + wᵢμ.
"""

from dataclasses import replace

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings
from conicsvm.conic.arrays import Floats, largest

from .iterate import Evaluator, Iterate
from .newton import fastest_system
from .predictor_corrector import NewtonDirections
from .scaling import ProductCone, Scaling
from .starts import completed, recentre_crossed

_CORE_WEIGHT = 1.0  # of the sample rows' weight; a third or three times as much takes more steps
_CROSSING_ROWS = 0.5  # per weight variable, since about one row binds for each
_MOST_CROSSING = 8  # at most one row in this many
_OVERSHOOT = 4.0  # times its distance; a row that crosses further leaves too large a residual
_CROSSING_GAP = 1e-6  # of the first gap; below it, the repairs' residuals would outweigh their gain
_FRACTION = 0.98  # of the way to the boundary of the cones
_RESIDUAL_SHARE = 0.003  # the gap stays above this share of what the residuals are worth
_HELD = 3.0  # within this factor of the gap to hold, steps only centre
_USELESS_STEP = 1e-7
# A step is idle if it changes the error by less than a factor of 2. The checker is then left to
# judge an error within this factor of the aim, and after this many such steps at a held gap, any.
_STAGNANT_ACCURACY, _MOST_IDLE_STEPS = 10.0, 5


class LongSteps:
    """A run on one program, from `settings.start`, whose unknown entries are NaN."""

    def __init__(self, program: FactoredProgram, settings: Settings, gap_unit: float) -> None:
        assert settings.start is not None
        self._program, self._accuracy, self._gap_unit = program, settings.accuracy, gap_unit
        self._cone, self._evaluator = ProductCone(program.cones), Evaluator(program)
        self._newton, rows = fastest_system(program), len(program.rows)
        self._sample_rows = slice(
            self._cone.zero.stop, self._cone.zero.stop + rows + len(program.slacks)
        )
        weight_count = program.core_size - program.rows.templates.offset.shape[1]
        self._crossing = min(int(_CROSSING_ROWS * weight_count), rows // _MOST_CROSSING)

        core_degree = program.core.cones.nonneg + len(program.cones.soc)
        heavy = max(1.0, _CORE_WEIGHT * rows / core_degree) if program.cones.soc else 1.0
        self._weights = np.full(program.b.size, heavy)
        self._weights[self._sample_rows] = 1.0
        self._degree = float(self._weights @ self._cone.identity)
        self._error, self._idle_steps, mu = np.inf, 0, gap_unit / self._degree
        self._c = program.c
        self._x, self._y, self._s = completed(program, self._cone, settings.start, mu, heavy)

    @property
    def point(self) -> Answer:
        """The current iterate."""
        return Answer(Claim.LIMIT, self._x, self._y, self._s)

    @np.errstate(all="ignore")
    def step(self, c: Floats, held_gap: float, logs: Floats | None = None) -> Claim:
        """Step towards the optimum for the costs c, or towards the central point of `held_gap`.

        `LogStepper` describes `logs`. Returns SOLVED in place of a step if the iterate is there
        already, STALLED if no step can be taken, and otherwise LIMIT.
        """
        logged = np.zeros(0, dtype=int) if logs is None else np.flatnonzero(logs)
        kappa = np.zeros(0) if logs is None else logs[logged]
        if not self._y[logged].all():
            self._y = self._y.copy()
            self._y[logged] = kappa / self._s[logged]
        at = self._evaluator.evaluate(self._x, self._y, self._s, 0.0, c)
        if logged.size:
            at = replace(at, gap=at.gap - float(at.s[logged] @ at.y[logged]))
        holding = at.gap < _HELD * held_gap
        error = at.residual if holding else at.errors[Claim.SOLVED]
        # With logarithms the error stays while the costs move, and the caller decides how long.
        is_idle = 0.5 < error / self._error < 2 and (logs is None or np.array_equal(c, self._c))
        self._idle_steps, self._error, self._c = (self._idle_steps + 1) * is_idle, error, c
        if error <= self._accuracy * (_STAGNANT_ACCURACY if self._idle_steps else 1.0):
            return Claim.SOLVED
        if holding and self._idle_steps > _MOST_IDLE_STEPS and largest(at.r_y) < self._accuracy:
            return Claim.STALLED
        scaling = Scaling(self._cone, at.s, at.y)
        try:
            self._newton.factor(scaling)
        except np.linalg.LinAlgError:
            return Claim.STALLED
        directions = NewtonDirections(self._program, self._newton, scaling, at, embedded=False)
        crossing = self._crossing if at.gap > _CROSSING_GAP * self._gap_unit else 0

        shift, gap = at.s.copy(), held_gap
        shift[logged] -= kappa / at.y[logged]
        if not holding:
            affine = directions.towards(1.0, shift)
            reach = min(self._lengths(scaling, at, affine.s, affine.y, crossing, 1.0))
            gap = max((1 - reach) ** 3 * at.gap, min(_RESIDUAL_SHARE * at.worth, at.gap), held_gap)
            # A predictor that gets nowhere near its end overstates the second-order term.
            shift = shift + np.sqrt(reach) * scaling.correction(affine.s, affine.y, 0.0)
        target = gap / self._degree * self._weights
        step = directions.towards(1.0, shift - target * self._cone.apply(np.reciprocal, at.y))
        if holding or not crossing:
            step = directions.refined(step, 1.0, self._accuracy)[0]
        primal, dual = self._lengths(scaling, at, step.s, step.y, crossing, _FRACTION)
        if not (min(primal, dual) > _USELESS_STEP and np.isfinite(step.x.sum())):
            return Claim.STALLED
        self._x, self._s = at.x + primal * step.x, at.s + primal * step.s
        self._y = at.y + dual * step.y
        if crossing:
            gap = max(at.gap - min(primal, dual) * (at.gap - gap), (1 - _FRACTION) * at.gap)
            rows = self._sample_rows
            recentre_crossed(
                self._s[rows], self._y[rows], at.s[rows], at.y[rows], gap / self._degree, _FRACTION
            )
        return Claim.LIMIT

    def _lengths(
        self, scaling: Scaling, at: Iterate, ds: Floats, dy: Floats, crossing: int, fraction: float
    ) -> tuple[float, float]:
        """The primal and dual step lengths that all but `crossing` of the sample rows allow."""
        rows, rest = self._sample_rows, slice(self._sample_rows.stop, self._cone.nonneg.stop)
        limits = [0.0, 0.0]
        if cones := scaling.second_order:
            limits = list(
                map(cones.inverse_step_limit, cones.scaled(ds[self._cone.soc], dy[self._cone.soc]))
            )
        lengths = []
        for limit, vector, change in zip(limits, (at.s, at.y), (ds, dy), strict=True):
            ratios = change[rows] / vector[rows]
            blocking = np.partition(ratios, crossing)[crossing] if crossing else ratios.min()
            blocking = min(blocking, ratios.min() / _OVERSHOOT)
            blocking = (change[rest] / vector[rest]).min(initial=blocking)
            lengths.append(float(fraction / max(limit, -blocking, fraction)))
        # Under a quadratic objective, unequal lengths would add to the dual residual.
        return (lengths[0], lengths[1]) if self._program.core.P is None else (min(lengths),) * 2
