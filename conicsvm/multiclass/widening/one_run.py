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

_MOST_RUNS = 3
# The share by which the first run's floors are lowered, so that its start has an interior around
# it, and a later run's, whose start is all but Pareto optimal.
_FIRST_ROOM, _LATER_ROOM = 1e-6, 1e-4
# Some margins are widest only in the limit, as other pairs' σ go to 0. The first run stops at this
# share of a pair's σ. Later ones, in the units of its end, would only creep if σ could move far.
_FIRST_LEAST_SIGMA, _LATER_LEAST_SIGMA = 1e-5, 0.6
_FOLLOW_GAP = 3.0  # per pair; at a larger gap the iterate's margins mean nothing
_GAP_SHARE, _DRIFT_SHARE = 0.15, 0.3  # of the tolerance, for the gap and for the error of g
_GAP_PLAY = 1.5  # the factor by which the gap may miss its share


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
    runs: list[tuple[_Run, Solution]] = []

    def covers_even_rivals(point: MeasuredClassifier) -> bool:
        return any(run.covers(solution, point, even=True) for run, solution in runs)

    def take_run(solver: Solver, start: MeasuredClassifier) -> Round[MeasuredClassifier]:
        held, least_sigma = floors * (1 - _FIRST_ROOM), _FIRST_LEAST_SIGMA
        if runs:
            held = np.fmax(start.held_margins(floors) * (1 - _LATER_ROOM), held)
            least_sigma = _LATER_LEAST_SIGMA
        even = not covers_even_rivals(start)
        run = _Run(data, start, held, weights, restriction, least_sigma, even=even)
        if guess and not runs:
            run.suggest(guess)
        solution = solver.steer(run.formulation.program, run.objective)
        runs.append((run, solution))
        point = run.formulation.measure(solution, first.budgets)
        if point is None or not point.meets(floors):
            return Round(solution)
        if run.covers(solution, point, even=False) and covers_even_rivals(point):
            return Round(replace(solution, status=Status.OPTIMAL, reason=""), point, last=True)
        return Round(solution, point)

    return iterate(take_run, first, solver, _MOST_RUNS)


class _Run:
    """The program, and the objective that follows its iterates.

    With `even`, the run aims at a bound that also rules out rivals with even norms.
    """

    def __init__(
        self,
        data: TrainingSet,
        start: MeasuredClassifier,
        floors: Floats,
        weights: Floats,
        restriction: Restriction | None,
        least_sigma: float,
        *,
        even: bool,
    ) -> None:
        self._counted, self._weights = weights > 0, weights / weights.max()
        self._floors, self._least_sigma, self._even = floors, least_sigma, even
        self._held_gap = np.inf
        self.formulation = formulation = Formulation.around(data, start)
        assembler, count = formulation.assembler, len(floors)
        sigma, self._sigma_floors = formulation.relative_sigma(least=least_sigma)
        self._sigma, self._t, self._gains = sigma, assembler.variable(count), np.ones(count)
        assembler.suggest(self._t, 1.0)
        assembler.require_nonneg(sigma - self._t)
        formulation.separate(sigma, budgets=start.budgets)
        if restriction:
            restriction(formulation, sigma)
        formulation.require_margins(floors, self._t, np.ones(count, dtype=bool))
        assembler.require_nonneg(self._t[np.isinf(floors)])
        assembler.minimize(self._weights * (self._t - sigma), unit=count)

    def suggest(self, guess: MeasuredClassifier) -> None:
        """Begin at the end of a nearby problem's run, if all its pairs have a finite margin."""
        if not (np.isfinite(guess.margins + self._floors) & (guess.margins > 0)).all():
            return
        formulation, classifier = self.formulation, guess.classifier
        size = np.mean(guess.sigma / formulation.sigma_units)
        sigma = guess.sigma / formulation.sigma_units / size
        self._gains = np.maximum(guess.margins / self._floors, 1.0)
        formulation.suggest(
            replace(classifier, coef=classifier.coef / size, intercept=classifier.intercept / size)
        )
        formulation.assembler.suggest(self._sigma, sigma)
        formulation.assembler.suggest(self._t, sigma / self._gains)

    @np.errstate(divide="ignore", invalid="ignore")
    def objective(self, u: Floats, gap: float) -> Objective:
        """The objective for the iterate u."""
        formulation, counted = self.formulation, self._counted
        sigma = np.maximum(self._sigma.value(u), self._least_sigma)
        lengths = np.linalg.norm(formulation.differences.value(u), axis=1)[counted]
        margins = np.maximum(formulation.unit * sigma[counted] / lengths, self._floors[counted])
        tolerance = min(self._tolerance(sigma, margins, even=even) for even in {False, self._even})
        if gap < _FOLLOW_GAP * counted.size:
            gains = margins / self._floors[counted]
            drift = (self._weights * sigma)[counted] @ np.abs(gains / self._gains[counted] - 1)
            if drift > _DRIFT_SHARE * tolerance:
                self._gains[counted] = gains
        c = np.zeros(u.size)
        c[self._t.variable], c[self._sigma.variable] = self._weights * self._gains, -self._weights
        # The tolerance moves with σ, and σ with the gap, so following it closely would never end.
        if not 1 / _GAP_PLAY < _GAP_SHARE * tolerance / self._held_gap < _GAP_PLAY:
            self._held_gap = _GAP_SHARE * tolerance
        return Objective(c, self._held_gap)

    def covers(self, solution: Solution, point: MeasuredClassifier, *, even: bool) -> bool:
        """Whether the dual bound rules out rivals like the point, or those with even norms."""
        counted, sigma = self._counted, solution.value(self._sigma)
        # Without the floors on σ the bound would be lower by what they are worth. It is also for
        # the gains that the objective assumed, which may be a little more than the point's.
        assumed = self._gains[counted] * self._floors[counted]
        overstated = np.maximum(assumed / point.margins[counted] - 1, 0.0)
        allowance = self._least_sigma * solution.dual(self._sigma_floors).sum()
        allowance += (self._weights * sigma)[counted] @ overstated
        tolerance = self._tolerance(sigma, point.margins[counted], even=even)
        return solution.kkt.proves_at_least(allowance - tolerance)

    def _tolerance(self, sigma: Floats, margins: Floats, *, even: bool) -> float:
        """The gain in the objective that counts as none, for rivals with these σ or even norms."""
        counted = self._counted
        sigma, tolerance = sigma[counted], gain_tolerance(counted.size)
        if even:  # such a rival's σ is in proportion to its margin
            sigma = margins / self.formulation.sigma_units[counted]
            sigma, tolerance = sigma / sigma.mean(), tolerance * TRUSTED_RATIO
        return float(tolerance * (self._weights[counted] * sigma).min())
