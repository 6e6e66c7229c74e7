"""One solve that takes a classifier near the front onto it, and usually proves that it has.

A backend that can be steered does that in one run of `widen`. Any other would need several steps of
IMB, so it gets (ε-P2) with ε at the start's margins θ: minimise t ≥ θ_r‖w^r‖ at σ_r = 1, with a
small reward for the other pairs' room l_p = σ_p − θ_p‖w^p‖, where w^p stands for a pair's
difference. Let λ_p be the multipliers of those pairs' cones, and b the checked dual bound. For the
solution's margins, every classifier then has t·l_r + Σ λ_p·l_p ≤ (t − b)·σ_r. If no multiplier is
small, that bounds the gain of a Benson step, which is IMB's own test, without solving one.
"""

import numpy as np

from ...conic import Affine, Solver, Status
from ...conic.arrays import Floats
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from ..widening.imb import widen
from ..widening.pareto_test import GAIN_TOLERANCE, trusted_ratio

# The other pairs' weight. With ten times as much, points drift away from the gaps they are to fill.
_REWARD = 1e-3
_RELAXATION = 1e-6  # leaves an interior where the start has a pair at its ideal margin


def step_to_front(
    solver: Solver, data: TrainingSet, start: MeasuredClassifier, baseline: Floats, pair: int
) -> Result:
    """A Pareto optimal classifier no worse than `start`, with the gain going first to `pair`."""
    if not solver.can_steer:
        return _by_one_program(solver, data, start, baseline, pair)
    weights = np.where(np.arange(len(data.pairs)) == pair, 1.0, _REWARD)
    return widen(solver, data, start, weights, baseline=baseline)


def _by_one_program(
    solver: Solver, data: TrainingSet, start: MeasuredClassifier, baseline: Floats, pair: int
) -> Result:
    formulation, held = Formulation.around(data, start), start.held_margins(baseline)
    assembler, count = formulation.assembler, len(data.pairs)
    counted, finite = ~start.indistinct, np.isfinite(held)
    free, norm, room = (
        assembler.variable(count - 1),
        assembler.variable(),
        assembler.variable(count - 1),
    )
    assembler.suggest(free, 1.0)
    assembler.require_nonneg(room)
    assembler.require_nonneg(1 - room)  # a far class could otherwise earn an endless reward
    assembler.require_nonneg((free - room)[~np.delete(finite, pair)])

    def with_pair(others: Affine, own: Affine | float) -> Affine:
        return Affine.concatenate([others[:pair], own, others[pair:]])

    sigma = with_pair(free, 1.0)
    formulation.separate(sigma, budgets=start.budgets)
    asked = held * (1 - _RELAXATION)
    cones = formulation.require_margins(asked, with_pair(free - room, norm), np.full(count, True))
    assembler.minimize(norm - (room * (_REWARD * np.delete(counted, pair))).sum(), unit=1.0)
    solution = solver.run(formulation.program)
    point = formulation.measure(solution, start.budgets)
    if point is None or not point.meets(held):
        return widen(solver, data, start, baseline=baseline)

    if solution.status == Status.OPTIMAL:
        multipliers = solution.dual(cones)[counted[finite], 0]
        # Benson's program would measure each pair against its new σ.
        weakest = (multipliers * solution.value(with_pair(free, norm))[counted]).min()
        doubt = max(float(solution.value(norm)) - solution.kkt.bound, solution.kkt.worst)
        tolerance, norms = weakest * GAIN_TOLERANCE, point.norms[counted]
        if doubt <= tolerance / 2 and norms.max() <= norms.min() * trusted_ratio(doubt, tolerance):
            return Result.on(data, solution, point)
    return widen(solver, data, point, baseline=baseline)
