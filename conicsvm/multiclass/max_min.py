"""The classifier whose narrowest margin is widest."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Backend, Solver, Status
from ..conic.arrays import Floats
from .benson import LOSS_TOLERANCE, relative_levels
from .formulation import Formulation
from .iteration import MOST_STEPS, first_point, improve_holding
from .margins import Measured
from .result import Result
from .training_set import PerPair, TrainingSet


def maximin(
    X: Any,
    y: ArrayLike | None = None,
    *,
    C: float | None = None,
    weights: PerPair = 1.0,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    backend: str | Backend = "auto",
    **settings: Any,
) -> Result:
    """Make the narrowest geometric margin as wide as possible, then the others Pareto optimal.

    `objective` is that narrowest margin. Pairs that the data do not tell apart stay at (O)'s
    margin and do not count. The arguments are those of `imb`, which does the second stage.
    """
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept)
    first = first_point(solver, data, None, C, None)
    if isinstance(first, Result):
        return solver.stamp(first)
    counted = ~data.indistinct(first.budgets)
    widest = widen_narrowest(solver, data, first, counted.astype(float))
    result = improve_holding(solver, data, widest.measured or first, first.margins, weights)
    if widest.status != Status.OPTIMAL:
        result = replace(result, status=widest.status, reason=widest.reason)
    history = np.vstack([widest.history[:-1], result.history])
    objective = float(result.margins[counted].min(initial=np.inf))
    return solver.stamp(replace(result, objective=objective, history=history))


def widen_narrowest(solver: Solver, data: TrainingSet, first: Measured, targets: Floats) -> Result:
    """Maximise the least margin/target over the pairs with a positive target.

    The problem is quasi-convex. With t the current least ratio, each step maximises l subject to
    σ − t · target · ‖w^p − w^q‖ ≥ l, and the optimum is 0 only when t cannot rise. Indistinct pairs
    keep their first margin. The result is only weakly Pareto optimal; `improve` finishes it.
    """
    held = data.indistinct(first.budgets)
    counted = (targets > 0) & ~held

    def least_ratio(measured: Measured) -> float:
        return float((measured.margins[counted] / targets[counted]).min(initial=np.inf))

    current, history = first, [first.margins]
    for _ in range(MOST_STEPS):
        formulation = Formulation.around(data, current)
        assembler, sigma = formulation.assembler, relative_levels(formulation)
        gain = assembler.variable()
        formulation.separate(sigma, budgets=first.budgets)
        asked = first.margins * (1 - LOSS_TOLERANCE / 2)
        asked[counted] = least_ratio(current) * targets[counted]
        formulation.require_margins(asked, sigma - gain * counted, counted | held)
        assembler.require_nonneg(float(counted.any()) - gain)
        assembler.minimize(-gain, unit=1.0)
        solution = solver.run(formulation.program, enough=-solver.tol)
        measured = formulation.measure(solution, first.budgets)
        if solution.kkt.proves_at_least(-solver.tol) or measured is None:
            break
        holds = (measured.margins > 0).all() and measured.loss(
            np.where(held, first.margins, 0)
        ) <= LOSS_TOLERANCE
        if not (holds and least_ratio(measured) > least_ratio(current)):
            break
        current = measured
        history.append(current.margins)
    if solution.kkt.proves_at_least(-10 * solver.tol):
        status, reason = Status.OPTIMAL, ""
    else:
        status = Status.LIMIT if solver.exhausted else Status.INACCURATE
        reason = f"The narrowest margin may still widen. {solution.reason}".strip()
    fields = {"status": status, "reason": reason, "history": np.array(history)}
    return Result.of(data, solution, current, objective=least_ratio(current), **fields)
