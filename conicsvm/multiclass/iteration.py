"""IMB: Benson steps until no margin can widen without another narrowing."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Backend, Solver, Status
from ..conic.arrays import Floats
from .all_together import AllTogether
from .benson import FIRST_PRICE, BensonSteps
from .classifier import Classifier
from .margins import Measured
from .result import Result
from .starts import dead_end, measure_start
from .training_set import PerPair, TrainingSet

GAIN_TOLERANCE = 1e-4  # relative to Σσ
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
    start's, and a checked dual bound shows that a further step could gain under 1e-4 of Σσ. `kkt`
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
) -> Result:
    """IMB from a measured start, on a solver that may have run other programs."""
    if max_steps < 1:
        raise ValueError(f"max_steps must be at least 1, but it is {max_steps!r}.")
    steps = BensonSteps(data, first, weights, sigma_bound)
    tolerance = GAIN_TOLERANCE * (steps.weights.mean() or 1.0) * len(data.pairs)
    current, history, price = first, [first.margins], FIRST_PRICE
    while True:
        # Aiming below the tolerance brings the margins themselves nearer to their limit.
        step = steps.take(solver, current, price, enough=-tolerance / 2)
        kkt, price = step.solution.kkt, step.price
        advances = (
            step.holds
            and step.measured is not None
            and _gain(current, step.measured, steps.weights) > 1e-6
        )
        may_go_on = len(history) <= max_steps and not kkt.proves_at_least(-tolerance / 2)
        if not (advances and may_go_on and step.measured):
            break
        current = step.measured
        history.append(current.margins)
        if solver.exhausted:
            kkt = kkt.rejected(kkt.tol)
            break

    if kkt.proves_at_least(-tolerance):
        status, reason = Status.OPTIMAL, ""
    elif solver.exhausted or len(history) > max_steps:
        status = Status.LIMIT
        reason = "The margins may still widen. Raise max_steps, max_iter or time_limit."
    else:
        status = Status.INACCURATE
        reason = (
            "The margins hold, but the last step could not show that they are Pareto optimal "
            f"({step.solution.solver_status}). Try another backend."
        )
    counted = steps.weights > 0
    return Result.of(
        data,
        step.solution,
        current,
        status=status,
        reason=reason,
        objective=float(steps.weights[counted] @ current.margins[counted]),
        history=np.array(history),
        bound_binding=step.bound_binding,
    )


def improve_holding(
    solver: Solver, data: TrainingSet, start: Measured, baseline: Floats, weights: PerPair = 1.0
) -> Result:
    """IMB from `start`, in which an indistinct pair need keep only its margin in (O), `baseline`.

    Such a margin is often far wider by chance, and holding that would hold the others back.
    """
    lowered = replace(start, margins=held_margins(data, start, baseline))
    result = improve(solver, data, lowered, weights)
    return replace(result, measured=start) if result.measured is lowered else result


def held_margins(data: TrainingSet, start: Measured, baseline: Floats) -> Floats:
    """The start's margins, with each indistinct pair's lowered to its `baseline`."""
    return np.where(data.indistinct(start.budgets), np.fmin(start.margins, baseline), start.margins)


def _gain(before: Measured, after: Measured, weights: Floats) -> float:
    """The weighted sum of the margins' relative gains."""
    counted = weights > 0
    gains = after.margins[counted] / before.margins[counted] - 1
    return float(weights[counted] @ gains / (weights.max() or 1.0))
