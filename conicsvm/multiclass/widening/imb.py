"""IMB, the iterative method based on Benson's: steps until no margin can widen for free."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...conic import Backend, Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import Round, iterate
from ..all_together import AllTogether
from ..benson import SOLVER_NOISE, BensonSteps, Restriction
from ..classifier import Classifier
from ..compliance import require_compliant
from ..extension import Extend
from ..margins import MeasuredClassifier
from ..pairs import PerPair
from ..result import Result
from ..starts import as_classifier, measure_start, unless_widenable
from ..training_set import TrainingSet
from .certificate import EVEN_ALLOWANCE, Certificate, gain_tolerance, is_certified
from .one_run import run_to_front

MOST_STEPS = 50
# A step's own classifier is taken if the margins gain this much, however little its objective does.
_CLEAR_GAIN = 1e-3


def imb(
    X: Any,
    y: ArrayLike | None = None,
    *,
    start: Classifier | Result | None = None,
    C: float | None = None,
    weights: PerPair = 1.0,
    budgets: PerPair | None = None,
    sigma_bound: float | None = None,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    extend: Extend | None = None,
    max_steps: int = MOST_STEPS,
    backend: str | Backend = "auto",
    **settings: Any,
) -> Result:
    """A Pareto optimal classifier whose geometric margins are all at least those of the start.

    It repeats `Benson`. The status is "optimal" when no recomputed margin is more than 1e-5
    (relative) below the start's, and a checked dual bound shows that a further step would gain next
    to nothing. `kkt` is the report on that last step, whose primal side need not pass.

    Parameters
    ----------
    X, y
        The samples, dense or sparse, and their labels; or a `TrainingSet` and None.
    start
        By default the solution of (O). From a solution of (ε-P2) it is the paper's hybrid.
    C
        Makes the margins soft, under the slack budgets of soft (O).
    weights
        ω. A pair of weight 0 keeps its margin, but is not widened.
    budgets, sigma_bound, sample_weight, fit_intercept, extend
        As in `Benson`.
    max_steps
        The most Benson steps.
    backend, **settings
        As in `solve`. Limits hold over all the programs.

    Returns
    -------
    Result
        `history` holds the margins step by step. `objective` is Σ ω · margin over the pairs that
        the data tell apart; another Pareto optimal classifier may have a larger one.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> result = imb(X, y)
    >>> print(result.status, (result.margins > 0.9999 * result.history[0]).all())
    optimal True
    """
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, but it is {max_steps!r}.")
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
    data.require_scale_free()
    omega, model = data.pairs.weights(weights), AllTogether(data, C=C)
    if start is not None:
        require_compliant(solver, data, as_classifier(data, start))
    if start is None or (model.C and budgets is None):
        base = model.solve_with(solver)
        if (ended := unless_widenable(base)) is not None:
            return solver.with_record(ended)
        start, budgets = start or base.classifier, base.budgets if budgets is None else budgets
        del base  # its multipliers have an entry for each sample and class
    first = measure_start(data, start, budgets)
    return solver.with_record(
        widen(
            solver,
            data,
            first,
            omega,
            step_by_step=True,
            sigma_bound=sigma_bound,
            max_steps=max_steps,
        )
    )


def widen(
    solver: Solver,
    data: TrainingSet,
    first: MeasuredClassifier,
    weights: Floats | None = None,
    *,
    baseline: Floats | None = None,
    restriction: Restriction | None = None,
    is_near: bool = False,
    step_by_step: bool = False,
    sigma_bound: float | None = None,
    max_steps: int = MOST_STEPS,
) -> Result:
    """A Pareto optimal classifier from a measured start, on a solver that may have run others.

    Unless it is to go `step_by_step`, it tries one run first, and IMB finishes what that leaves.
    An indistinct pair need keep only its margin in `baseline`, if that is given. A start that
    `is_near` the front keeps about its pairs' scales, where they could otherwise lose all digits.
    """
    floors = first.margins if baseline is None else first.held_margins(baseline)
    omega = np.where(first.indistinct, 0.0, 1.0 if weights is None else weights)
    counted, points = omega > 0, [first]
    # The weights say who gains first. Beside a heavy pair the gain of a light one is lost in the
    # tolerance, so equal weights have the last word.
    stages = [omega] if np.unique(omega[counted]).size > 1 else []
    stages.append(counted.astype(float))
    if counted.any() and not step_by_step and solver.can_steer:
        path = run_to_front(solver, data, first, floors, omega, restriction, is_near=is_near)
        outcome, points = path.outcome, path.states
        if outcome.status == Status.OPTIMAL or solver.exhausted:
            stages = []
        elif len(points) > 1:
            stages = stages[-1:]
    advice = "Raise max_steps." if step_by_step else "`imb(..., start=)` can go on from here."
    for stage in stages:
        steps = BensonSteps(data, floors, stage, sigma_bound, restriction)
        certify = sigma_bound is None and stage is not omega
        # The round after the last step that is allowed may only confirm it.
        rounds = max_steps + 2 - len(points)
        path = iterate(partial(_round, steps, certify), points[-1], solver, rounds, advice)
        outcome, points = path.outcome, (points + path.states[1:])[: max_steps + 1]
    return Result.on(
        data,
        outcome,
        points[-1],
        objective=float(omega[counted] @ points[-1].margins[counted]),
        history=np.array([point.margins for point in points]),
        bound_binding=isinstance(outcome, Result) and outcome.bound_binding,
    )


def _round(
    steps: BensonSteps, certify: bool, solver: Solver, current: MeasuredClassifier
) -> Round[MeasuredClassifier]:
    """A step that gains, or a dual bound which shows that the step's program has no gain.

    The program minimises −gain, so a bound of at least −t shows that the gain is at most t. To
    `certify` the classifier, the step is repeated in larger and larger units for the pairs of
    smallest norm, until its multipliers also rule out the rivals with even norms.
    """
    counted, heaviest = steps.weights > 0, steps.weights.max() or 1.0
    tolerance, norms = gain_tolerance(counted.size) * heaviest, current.norms[counted]
    magnified, least_norm = np.ones(counted.size), norms.min(initial=np.inf)
    certificates: list[Certificate] = []
    while True:
        magnified[counted] = np.maximum(least_norm / norms, 1.0)
        # Aiming below the tolerance brings the margins themselves nearer to their limit.
        step, program, solution = steps.take(solver, current, -tolerance / 2, magnified)
        if step.point and steps.holds(step.point):
            gains = step.point.margins[counted] / current.margins[counted] - 1
            least_gain = _CLEAR_GAIN if step.kkt.proves_at_least(-tolerance / 2) else SOLVER_NOISE
            if steps.weights[counted] @ gains > least_gain * heaviest:
                return Round(step, step.point)
        if not step.kkt.proves_at_least(-tolerance):
            return Round(step)
        formulation, held = program.formulation, program.margins
        certificates.append(
            Certificate.of_cones(formulation, solution, program.sigma, program.cones, held)
        )
        if not (certify and counted.any()) or is_certified(current, held, counted, certificates):
            return Round(replace(step, status=Status.OPTIMAL, reason=""), last=True)
        if least_norm >= norms.max():
            return Round(step)
        # A bound with digits to spare also covers rivals that are more even by that factor.
        least_norm *= EVEN_ALLOWANCE / max(-step.kkt.bound / tolerance, SOLVER_NOISE)
