"""IMB: Benson steps until no margin can widen without another narrowing."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Backend, Solver, Status
from ..conic.arrays import Floats
from .all_together import AllTogether
from .benson import FIRST_PRICE, BensonSteps, Restriction, Step
from .classifier import Classifier
from .margins import Measured
from .result import Result
from .starts import dead_end, measure_start
from .training_set import PerPair, TrainingSet

GAIN_TOLERANCE = 1e-4  # of a pair's σ
# The pairs' tolerances add up only this far, or one pair among many could hide a large gain.
_POOLED_PAIRS = 10
# A step's own classifier is taken if one margin gains this much, however little the objective does.
_CLEAR_GAIN = 1e-3
_SOLVER_NOISE = 1e-6  # a smaller relative gain is no progress
# A test of Pareto optimality is taken to hold for norms ‖w^p − w^q‖ that differ from those which it
# assumed by this factor, and by more if its bound has digits to spare.
_TRUSTED_RATIO = 10.0
MOST_STEPS = 50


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
    max_steps: int = MOST_STEPS,
    backend: str | Backend = "auto",
    **settings: Any,
) -> Result:
    """A Pareto optimal classifier whose geometric margins are all at least those of the start.

    It repeats `Benson` from the solution of (O), or from `start`; starting from a solution of
    (ε-P2) is the paper's hybrid. A finite `C` makes the margins soft, under the slack budgets of
    soft (O). A pair whose weight ω is 0 keeps its margin, but is not widened. `settings` are those
    of `solve`, and their limits hold over all the steps.

    The status is "optimal" when no recomputed margin is more than 1e-5 (relative) below the
    start's, and a checked dual bound shows that a further step would gain next to nothing. `kkt`
    is the report on that last step, whose primal side need not pass. `objective` is Σ ω · margin
    over the pairs that the data tell apart, and `history` holds the margins step by step.
    """
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept)
    data.per_pair(weights, "weights")
    first = first_point(solver, data, start, C, budgets)
    if isinstance(first, Result):
        return solver.stamp(first)
    return solver.stamp(improve(solver, data, first, weights, sigma_bound, max_steps))


def first_point(
    solver: Solver,
    data: TrainingSet,
    start: Classifier | Result | None,
    C: float | None,
    budgets: PerPair | None,
) -> Measured | Result:
    """The measured start, solving (O) for what is not given; or (O)'s result if that failed."""
    model = AllTogether(data, C=C)
    if start is None or (model.C and budgets is None):
        base = model.solve_with(solver)
        if (ended := dead_end(base)) is not None:
            return ended
        if base.measured and start is None and budgets is None:
            return base.measured
        start, budgets = start or base, base.budgets if budgets is None else budgets
    return measure_start(data, start, budgets)


def improve(
    solver: Solver,
    data: TrainingSet,
    first: Measured,
    weights: PerPair = 1.0,
    sigma_bound: float | None = None,
    max_steps: int = MOST_STEPS,
    restriction: Restriction | None = None,
) -> Result:
    """IMB from a measured start, on a solver that may have run other programs."""
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, but it is {max_steps!r}.")
    steps = BensonSteps(data, first, weights, sigma_bound, restriction)
    counted, path = steps.weights > 0, [first]
    # The weights say who gains first. Beside a heavy pair the gain of a light one is lost in the
    # tolerance, so equal weights have the last word.
    if np.unique(steps.weights[counted]).size > 1:
        _climb(solver, steps, path, max_steps, rescale=False)
    equal = BensonSteps(data, first, counted if counted.any() else 1.0, sigma_bound, restriction)
    step, proven = _climb(solver, equal, path, max_steps, rescale=sigma_bound is None)

    if proven:
        status, reason = Status.OPTIMAL, ""
    elif solver.exhausted or len(path) > max_steps:
        status = Status.LIMIT
        reason = "The margins may still widen. Raise max_steps, max_iter or time_limit."
    else:
        status = Status.INACCURATE
        reason = (
            "The margins hold, but the last step could not show that they are Pareto optimal "
            f"({step.solution.solver_status}). Try another backend."
        )
    return Result.of(
        data,
        step.solution,
        path[-1],
        status=status,
        reason=reason,
        objective=float(steps.weights[counted] @ path[-1].margins[counted]),
        history=np.array([point.margins for point in path]),
        bound_binding=step.bound_binding,
    )


def _climb(
    solver: Solver, steps: BensonSteps, path: list[Measured], max_steps: int, *, rescale: bool
) -> tuple[Step, bool]:
    """Append steps to `path` while they gain. Returns the last, and whether no gain is left.

    A step measures each pair against its current size. If two classes have nearly merged, any rival
    that parts them again is huge in that measure, and its gains in the other pairs vanish. With
    `rescale` the test is therefore repeated with the smallest pairs magnified.
    """
    counted, price, least_norm = steps.weights > 0, FIRST_PRICE, 0.0
    tolerance = gain_tolerance(counted.size) * (steps.weights.max() or 1.0)
    while True:
        current = path[-1]
        norms = current.norms[counted]
        magnified = np.ones(counted.size)
        magnified[counted] = np.maximum(least_norm / norms, 1.0)
        # Aiming below the tolerance brings the margins themselves nearer to their limit.
        step = steps.take(solver, current, price, -tolerance / 2, magnified)
        kkt, price = step.solution.kkt, step.price
        if step.holds and step.measured and len(path) <= max_steps:
            gains = step.measured.margins[counted] / current.margins[counted] - 1
            worth_taking = _CLEAR_GAIN if kkt.proves_at_least(-tolerance / 2) else _SOLVER_NOISE
            if steps.weights[counted] @ gains > worth_taking * steps.weights.max():
                path.append(step.measured)
                if solver.exhausted:
                    return step, False
                least_norm = 0.0
                continue
        if not kkt.proves_at_least(-tolerance):
            return step, False
        least_norm = max(least_norm, norms.min(initial=np.inf))
        if not rescale or covers(-kkt.bound, tolerance, norms.max(initial=0.0) / least_norm):
            return step, True
        least_norm = min(least_norm * _reach(-kkt.bound, tolerance), norms.max())


def gain_tolerance(pairs: int) -> float:
    """The total relative gain of the margins that counts as none."""
    return GAIN_TOLERANCE * min(pairs, _POOLED_PAIRS)


def covers(gain_bound: float, tolerance: float, norm_ratio: float) -> bool:
    """Whether a bound on a step's gain also holds for norms that are that much more even."""
    return norm_ratio <= _reach(gain_bound, tolerance)


def _reach(gain_bound: float, tolerance: float) -> float:
    return _TRUSTED_RATIO * tolerance / max(gain_bound, _SOLVER_NOISE * tolerance)


def improve_holding(
    solver: Solver,
    data: TrainingSet,
    start: Measured,
    baseline: Floats,
    weights: PerPair = 1.0,
    restriction: Restriction | None = None,
) -> Result:
    """IMB from `start`, in which an indistinct pair need keep only its margin in (O), `baseline`.

    Such a margin is often far wider by chance, and holding that would hold the others back.
    """
    lowered = replace(start, margins=held_margins(data, start, baseline))
    result = improve(solver, data, lowered, weights, restriction=restriction)
    return replace(result, measured=start) if result.measured is lowered else result


def held_margins(data: TrainingSet, start: Measured, baseline: Floats) -> Floats:
    """The start's margins, with each indistinct pair's lowered to its `baseline`."""
    return np.where(data.indistinct(start.budgets), np.fmin(start.margins, baseline), start.margins)
