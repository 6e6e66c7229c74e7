"""A Pareto optimal classifier in one interior-point run, for a backend that can be steered.

IMB raises its floors to the current margins at each step, so each step is a new program with next
to no interior. Here the floors stay at the start's margins θ, and the constraints never change:

    θ_pq ‖v_pq‖ ≤ t_pq ≤ σ_pq,    the sample rows and budgets,    mean σ = 1,

with each σ measured against the start's. Only the objective, to minimise Σ ω_pq (g_pq t_pq − σ_pq),
follows the iterate: g is the factor by which a margin has widened so far. At a fixed point the
optimum is 0, which is the same proof of Pareto optimality as IMB's last step.
"""

from dataclasses import replace

import numpy as np

from ...conic import Objective, Solution, Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import Path, Round, iterate
from ..benson import Restriction
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from ..training_set import TrainingSet
from .pareto_test import TRUSTED_RATIO, gain_tolerance

_ROOM = 1e-6  # by which the floors are lowered, so that the start has an interior around it
# Some margins are widest only in the limit, as other pairs' σ go to 0. The first run stops at this
# share of a pair's σ, and later ones, in the units of its end, have little further to go.
_LEAST_SIGMA, _LATER_LEAST_SIGMA, _MOST_RUNS = 1e-4, 0.1, 3
_FOLLOW_GAP = 3.0  # per pair; at a larger gap the iterate's margins mean nothing
# A pair's weight is ω divided by this power of its gain. At 0 a gain raises the reward for more of
# it, and g may creep for a hundred steps; near 1, g oscillates.
_DAMPING = 0.0
_LATER=1.0
_GAP_SHARE, _DRIFT_SHARE = 0.15, 0.3  # of the tolerance, for the gap and for the error of g


def run_to_front(
    solver: Solver,
    data: TrainingSet,
    first: MeasuredClassifier,
    floors: Floats,
    weights: Floats,
    restriction: Restriction | None,
    guess: MeasuredClassifier | None = None,
) -> Path[MeasuredClassifier]:
    """Runs from `first` until one proves Pareto optimality, which is nearly always the first."""
    covers_even_rivals = False

    def take_run(solver: Solver, start: MeasuredClassifier) -> Round[MeasuredClassifier]:
        nonlocal covers_even_rivals
        held = floors if start is first else np.fmax(start.held_margins(floors), floors)
        run = _Run(data, start, held, weights, restriction, even=not covers_even_rivals)
        if guess and start is first:
            run.suggest(guess)
        solution = solver.steer(run.formulation.program, run.objective)
        point = run.formulation.measure(solution, first.budgets)
        if point is None or not point.meets(floors):
            return Round(solution)
        near, even = run.covers(solution, point)
        # Later points are no narrower, so whatever beats one of them beats this one too.
        covers_even_rivals |= even
        if near and covers_even_rivals:
            return Round(replace(solution, status=Status.OPTIMAL, reason=""), point, last=True)
        return Round(solution, point)

    return iterate(take_run, first, solver, _MOST_RUNS)


class _Run:
    """The program, and the objective that follows its iterates.

    With `even`, the run must also rule out rivals whose norms ‖v_pq‖ are all alike.
    """

    def __init__(
        self,
        data: TrainingSet,
        start: MeasuredClassifier,
        floors: Floats,
        weights: Floats,
        restriction: Restriction | None,
        *,
        even: bool,
    ) -> None:
        self._counted, self._even, count = weights > 0, even, len(floors)
        self._least = _LEAST_SIGMA if even else _LATER_LEAST_SIGMA
        self._given = weights[self._counted] / weights.max()
        self.formulation = formulation = Formulation.around(data, start)
        assembler, lowered = formulation.assembler, floors * (1 - _ROOM)
        sigma, self._least_sigma = formulation.relative_sigma(least=self._least)
        t = assembler.variable(count)
        assembler.suggest(t, 1.0)
        assembler.require_nonneg(sigma - t)
        formulation.separate(sigma, budgets=start.budgets)
        if restriction:
            restriction(formulation, sigma)
        formulation.require_margins(lowered, t, np.ones(count, dtype=bool))
        assembler.require_nonneg(t[np.isinf(floors)])
        self._all_sigma, self._all_t, self._all_floors = sigma, t, lowered
        self._sigma, self._t = sigma[self._counted], t[self._counted]
        assembler.minimize(self._given * (self._t - self._sigma), unit=count*(1 if even else _LATER))

        self._floors = lowered[self._counted]
        self._differences = formulation.differences[self._counted] / formulation.unit
        self._assume(np.ones(self._floors.size))

    def suggest(self, guess: MeasuredClassifier) -> None:
        """Begin at the end of a nearby problem's run, if all its pairs have a finite margin."""
        formulation, classifier = self.formulation, guess.classifier
        sigma, margins = guess.sigma / formulation.sigma_units, guess.margins
        if not (np.isfinite(margins + self._all_floors) & (margins > 0)).all():
            return
        size, gains = sigma.mean(), np.maximum(margins / self._all_floors, 1.0)
        formulation.suggest(
            replace(classifier, coef=classifier.coef / size, intercept=classifier.intercept / size)
        )
        formulation.assembler.suggest(self._all_sigma, sigma / size)
        formulation.assembler.suggest(self._all_t, sigma / size / gains)
        self._assume(gains[self._counted])

    def _assume(self, gains: Floats) -> None:
        self._gains, self._weights = gains, self._given * gains**-_DAMPING

    def objective(self, u: Floats, gap: float) -> Objective:
        """The objective for the iterate u."""
        sigma = np.maximum(self._sigma.value(u), _LEAST_SIGMA)
        lengths = np.linalg.norm(self._differences.value(u), axis=1)
        near, even = self._tolerances(sigma, lengths * self.formulation.sigma_units[self._counted])
        tolerance = min(near, even) if self._even else near
        if gap < _FOLLOW_GAP * len(self._counted):
            gains = np.maximum(sigma / (self._floors * lengths), 1.0)
            drift = self._weights * sigma * np.log(gains / self._gains)
            if np.abs(drift).sum() > _DRIFT_SHARE * tolerance:
                self._assume(gains)
        c = np.zeros(u.size)
        c[self._t.variable], c[self._sigma.variable] = self._weights * self._gains, -self._weights
        return Objective(c, _GAP_SHARE * tolerance)

    def covers(self, solution: Solution, point: MeasuredClassifier) -> tuple[bool, bool]:
        """Whether the dual bound rules out rivals like the point, and rivals with even norms."""
        sigma, counted = solution.value(self._sigma), self._counted
        # Without the floors on σ the bound would be lower by what they are worth. It is also for
        # the gains that the objective assumed, which may be a little more than the true ones.
        overstated = np.maximum(self._gains * self._floors / point.margins[counted] - 1, 0.0)
        allowance = self._least * solution.dual(self._least_sigma).sum()
        allowance += (self._weights * sigma) @ overstated
        near, even = self._tolerances(sigma, point.norms[counted])
        proves = solution.kkt.proves_at_least
        return proves(allowance - near), proves(allowance - even)

    def _tolerances(self, sigma: Floats, norms: Floats) -> tuple[float, float]:
        """The gain in the objective that counts as none: at these σ, and with even norms."""
        evened = sigma / np.maximum(norms, np.finfo(float).tiny)
        tolerance = gain_tolerance(len(self._counted))
        least_even = (self._weights * evened).min() / evened.mean()
        return tolerance * (self._weights * sigma).min(), tolerance * TRUSTED_RATIO * least_even
