"""A Pareto optimal classifier in one interior-point run, for a backend that can be steered.

IMB raises its floors to the current margins at each step, so each step is a new program with next to
no interior. Here the floors stay at the start's margins θ⁰, and the constraints never change:

    θ⁰_pq ‖v_pq‖ ≤ t_pq ≤ σ_pq,    the sample rows and budgets,    mean σ = 1.

The objective Σ ω_pq (g_pq t_pq − σ_pq) / σ̄_pq follows the iterate: σ̄ is its σ, and g its margin
over θ⁰. That is the gradient of −Σ ω log margin. At a fixed point the optimum is 0, which is the
same proof of Pareto optimality as IMB's last step.
"""

from dataclasses import replace

import numpy as np

from ...conic import Objective, Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import Round
from ..benson import Restriction
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from ..training_set import TrainingSet
from .pareto_test import TRUSTED_RATIO, gain_tolerance

_ROOM = 1e-6  # by which the floors are lowered, so that the start has an interior around it
# Of a pair's first σ. Some margins are widest only in the limit, as other pairs' σ go to 0.
_LEAST_SIGMA = 1e-4
_FOLLOW_GAP = 3.0  # per pair; at a larger gap the iterate's margins mean nothing
_GAP_SHARE, _DRIFT_SHARE = 0.15, 0.3  # of the tolerance, for the gap and for the error of g


class OneRun:
    """The program, and the objective that follows its iterates."""

    def __init__(
        self,
        data: TrainingSet,
        start: MeasuredClassifier,
        floors: Floats,
        weights: Floats,
        restriction: Restriction | None,
    ) -> None:
        self._start, self._floors, self._weights = start, floors, weights / weights.max()
        self._counted, count = weights > 0, len(floors)
        self._formulation = formulation = Formulation.around(data, start)
        assembler, self._lowered = formulation.assembler, floors * (1 - _ROOM)
        self._sigma, self._least_sigma = formulation.relative_sigma(least=_LEAST_SIGMA)
        self._t = assembler.variable(count)
        assembler.suggest(self._t, 1.0)
        assembler.require_nonneg(self._sigma - self._t)
        formulation.separate(self._sigma, budgets=start.budgets)
        if restriction:
            restriction(formulation, self._sigma)
        formulation.require_margins(self._lowered, self._t, np.ones(count, dtype=bool))
        assembler.require_nonneg(self._t[np.isinf(floors)])
        assembler.minimize(self._weights * (self._t - self._sigma), unit=count)
        self._gains = np.ones(count)

    def run(self, solver: Solver) -> Round[MeasuredClassifier] | None:
        """The widened classifier, as the last round if it is proved Pareto optimal.

        None if the solver cannot be steered.
        """
        if (solution := solver.steer(self._formulation.program, self._objective)) is None:
            return None
        point = self._formulation.measure(solution, self._start.budgets)
        if point is None or not point.meets(self._floors):
            return Round(solution)
        counted, sigma = self._counted, solution.value(self._sigma)
        # Without the floors on σ the bound would be lower by what they are worth. It is also for
        # the margins that the objective assumed, which may be a little wider than the true ones.
        gains = point.margins[counted] / self._lowered[counted]
        overstated = np.maximum(self._gains[counted] / gains - 1, 0.0)
        allowance = _LEAST_SIGMA * solution.dual(self._least_sigma).sum()
        allowance += self._pair_weights(sigma)[counted] @ overstated
        if solution.kkt.proves_at_least(allowance - self._tolerance(sigma, point.norms)):
            return Round(replace(solution, status=Status.OPTIMAL, reason=""), point, last=True)
        return Round(solution, point)

    def _objective(self, u: Floats, gap: float) -> Objective:
        formulation, counted, count = self._formulation, self._counted, len(self._floors)
        sigma = np.maximum(self._sigma.value(u), _LEAST_SIGMA)
        lengths = np.linalg.norm(formulation.differences.value(u), axis=1) / formulation.unit
        tolerance = self._tolerance(sigma, lengths * formulation.sigma_units)
        if gap < _FOLLOW_GAP * count:
            gains = np.ones(count)
            gains[counted] = np.maximum(sigma[counted] / (self._lowered * lengths)[counted], 1.0)
            if (
                self._pair_weights(sigma) @ np.abs(gains / self._gains - 1)
                > _DRIFT_SHARE * tolerance
            ):
                self._gains = gains
        c, weights = np.zeros(u.size), self._weights
        c[self._t.variable], c[self._sigma.variable] = weights * self._gains, -weights
        return Objective(c, _GAP_SHARE * tolerance)

    def _pair_weights(self, sigma: Floats) -> Floats:
        """What a relative gain in each pair is worth in the objective."""
        return np.asarray(self._weights * sigma)

    def _tolerance(self, sigma: Floats, norms: Floats) -> float:
        """The gain in the objective that counts as none, here and for rivals with even norms."""
        counted = self._counted
        weights, norms = self._pair_weights(sigma)[counted], np.maximum(norms[counted], 1e-300)
        evened = sigma[counted] / norms
        even_weight = (weights / norms).min() * counted.sum() / evened.sum()
        return gain_tolerance(counted.size) * min(weights.min(), TRUSTED_RATIO * even_weight)
