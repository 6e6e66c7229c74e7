"""The bargaining point in one interior-point run, for a backend that can be steered.

On the constraints of `FloorProgram`, let t′ = t·exp(−δ). Then γ + δ = log(σ/t′), and

    log(γ + δ) = log(σ − t′) − log L(σ, t′),    L = (σ − t′) / log(σ/t′).

The logarithmic mean L is concave, so with the tangent in place of log L this is a concave minorant.
Its first term is a barrier that stays while the others vanish, which gives Newton steps in the
gains. The tangent follows the iterate, as the linear costs. With x = γ + δ they are

    σ·c_σ = κa,    t·c_t = κ(1 − a),    a = 1/(1 − exp(−x)) − 1/x,

for the barrier's weight κ ∝ ω. A pair's excess in the certificate is then σ·c_σ + t·c_t − κ.

The objective does not depend on a pair's scale, but the minorant resists a change of it. Where
gains are large and the front is flat the run therefore creeps, and it gives up.
"""

from dataclasses import replace

import numpy as np

from ...conic import Objective, Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import Round
from ..margins import MeasuredClassifier
from .bargain import GAIN_OFFSET, BargainProblem
from .floor_program import FOLLOW_GAP, LEAST_SIGMA, FloorProgram, HeldGap
from .tuning import RUN


def steer_to_bargain(
    solver: Solver, problem: BargainProblem, guess: MeasuredClassifier | None
) -> Round[MeasuredClassifier] | None:
    """The run's end, which is the `last` if it is proved; None if the backend cannot be steered."""
    if not solver.can_steer:
        return None
    run = _Run(problem, guess)
    solution = solver.steer(run.program.formulation.program, run.objective)
    point = run.program.measure(solution)
    if point is None or not point.meets(problem.bargain.floors):
        return Round(solution)
    certificate = run.program.certificate(solution)
    if problem.is_solved(point, certificate, RUN.scale):
        return Round(replace(solution, status=Status.OPTIMAL, reason=""), point, last=True)
    return Round(solution, point)


class _Run:
    """The program, and the objective that follows its iterates."""

    def __init__(self, problem: BargainProblem, guess: MeasuredClassifier | None) -> None:
        self._bargain = bargain = problem.bargain.with_room()
        self._kappa, self._held_gap, self._steps = RUN.scale * bargain.weights, HeldGap(), 0
        self._momentum, self._ahead = RUN.first_momentum, np.zeros(self._kappa.size)
        start = problem.adopted(guess) or problem.base
        # A guess's tangent is better than that of an iterate which is still far from the front.
        self._follow_gap = FOLLOW_GAP if start is problem.base else RUN.near_gap
        self.program = program = FloorProgram(
            problem.data, start, bargain.floors, problem.restriction, LEAST_SIGMA
        )
        assembler, self._last_sigma = program.formulation.assembler, np.ones(self._kappa.size)
        surplus = program.sigma - program.t * np.exp(-GAIN_OFFSET)
        self._logs = assembler.require_nonneg(surplus[bargain.counted])
        assembler.minimize(bargain.weights * (program.t - program.sigma), unit=self._kappa.size)
        t = np.exp(-bargain.log_gains(start.margins))
        assembler.suggest(program.t, t)
        self._take_tangent(self._last_sigma, t)

    def _take_tangent(self, sigma: Floats, t: Floats) -> None:
        x = np.log(sigma / t) + GAIN_OFFSET
        a = -1 / np.expm1(-x) - 1 / x
        self._sigma_cost, self._t_cost = self._kappa * a / sigma, self._kappa * (1 - a) / t

    def _look_ahead(self, sigma: Floats) -> Floats:
        """The log of the factor by which each pair's scale is expected to change next."""
        change = np.log(sigma / self._last_sigma)
        has_overtaken = (change - self._ahead) @ change > 0
        grown = min(self._momentum + RUN.momentum_growth, 1.0)
        self._momentum = grown if has_overtaken else RUN.first_momentum
        self._ahead = np.clip(self._momentum * change, -RUN.most_ahead, RUN.most_ahead)
        return self._ahead

    def objective(self, u: Floats, gap: float) -> Objective:
        """The objective for the iterate u."""
        program, bargain, kappa = self.program, self._bargain, self._kappa
        sigma = np.maximum(program.sigma.value(u), LEAST_SIGMA)
        t = np.clip(program.t.value(u), LEAST_SIGMA**2, sigma)
        x, margins = np.log(sigma / t) + GAIN_OFFSET, bargain.floors * sigma / t
        slopes = RUN.scale * bargain.provable_slopes(margins)
        prices = program.excess_prices(slopes, sigma, margins, bargain.counted)
        is_near, held_gap = gap < RUN.near_gap * sigma.size, self._held_gap.update(prices, sigma)
        self._steps += is_near
        if gap < self._follow_gap * sigma.size and self._steps < RUN.patience:
            excess = np.abs(sigma * self._sigma_cost + t * self._t_cost - kappa)
            normal = -kappa / np.expm1(-x) - sigma * self._sigma_cost
            error = max((prices @ excess).max(), bargain.error(margins, normal / RUN.scale))
            if error > RUN.drift_share:
                ahead = self._look_ahead(sigma) * is_near
                self._take_tangent(sigma * np.exp(ahead), t * np.exp(ahead))
                held_gap = max(held_gap, min(RUN.gap_per_move * float(kappa @ ahead**2), 2 * gap))
        self._last_sigma = sigma
        c = np.zeros(u.size)
        c[program.sigma.variable], c[program.t.variable] = self._sigma_cost, self._t_cost
        return Objective(c, held_gap, (self._logs, kappa[bargain.counted]))
