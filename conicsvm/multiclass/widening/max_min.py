"""Making the narrowest margin as wide as possible.

The problem is quasi-convex. With t the current least ratio of a margin to its target, each round
maximises l subject to σ_pq − t · target_pq · ‖v_pq‖ ≥ l, and the optimum is 0 only when t cannot
rise. This is Dinkelbach's method for a ratio, applied to the least of several.
"""

from dataclasses import replace

import numpy as np

from ...conic import Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import Round, iterate
from ..formulation import Formulation
from ..margins import LOSS_TOLERANCE, MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from .imb import MOST_STEPS

_ACCEPTED_GAIN = 10.0  # times `tol`, for a bound on l from a round that could not improve on t


def widen_narrowest(
    solver: Solver, data: TrainingSet, first: MeasuredClassifier, targets: Floats
) -> Result:
    """Maximise the least margin/target over the pairs with a positive target.

    Indistinct pairs keep their first margin. The result is only weakly Pareto optimal.
    """
    counted = (targets > 0) & ~first.indistinct
    held = np.where(first.indistinct, first.margins, 0.0)

    def least_ratio(point: MeasuredClassifier) -> float:
        return float((point.margins[counted] / targets[counted]).min(initial=np.inf))

    def take_round(solver: Solver, current: MeasuredClassifier) -> Round[MeasuredClassifier]:
        formulation = Formulation.around(data, current)
        assembler, sigma = formulation.assembler, formulation.relative_sigma()[0]
        gain = assembler.variable()
        formulation.separate(sigma, budgets=first.budgets)
        asked = held * (1 - LOSS_TOLERANCE / 2)
        asked[counted] = least_ratio(current) * targets[counted]
        formulation.require_margins(asked, sigma - gain * counted, counted | first.indistinct)
        assembler.require_nonneg(float(counted.any()) - gain)
        assembler.minimize(-gain, unit=1.0)
        solution = solver.run(formulation.program, stop_at_bound=-solver.tol)
        if not solution.kkt.proves_at_least(-solver.tol):
            point = formulation.measure(solution, first.budgets)
            holds = point and (point.margins > 0).all() and point.meets(held)
            if point and holds and least_ratio(point) > least_ratio(current):
                return Round(solution, point)
        if solution.kkt.proves_at_least(-_ACCEPTED_GAIN * solver.tol):
            return Round(replace(solution, status=Status.OPTIMAL, reason=""), last=True)
        return Round(solution)

    path = iterate(take_round, first, solver, MOST_STEPS, "Try a larger tol.")
    history, last = np.array([point.margins for point in path.states]), path.states[-1]
    return Result.on(data, path.outcome, last, objective=least_ratio(last), history=history)
