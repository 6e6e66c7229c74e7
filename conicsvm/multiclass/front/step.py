"""One solve that takes a classifier near the front onto it, and usually proves that it has.

A backend that can be steered does that in one run of `widen`. Any other would need several steps of
IMB, so it gets (ε-P2) with ε at the start's margins θ: minimise t ≥ θ_r‖w^r‖ at σ_r = 1, with a
small reward for the other pairs' room l_p = σ_p − θ_p‖w^p‖, where w^p stands for a pair's
difference. The reward keeps every pair's multiplier away from 0, so that the multipliers usually
certify the solution without a Benson step.
"""

from dataclasses import replace

import numpy as np

from ...conic import Affine, Solver, Status
from ...conic.arrays import Floats
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from ..widening.certificate import Certificate, is_certified
from ..widening.imb import widen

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
    others = np.arange(count) != pair
    sigma, norm, room = (
        assembler.variable(count),
        assembler.variable(),
        assembler.variable(count - 1),
    )
    assembler.suggest(sigma, 1.0)
    assembler.require_zero(sigma[pair] - 1)
    assembler.require_nonneg(room)
    assembler.require_nonneg(1 - room)  # a far class could otherwise earn an endless reward
    bounds = sigma[others] - room
    assembler.require_nonneg(bounds[~finite[others]])
    formulation.separate(sigma, budgets=start.budgets)
    asked, bounds = (
        held * (1 - _RELAXATION),
        Affine.concatenate([bounds[:pair], norm, bounds[pair:]]),
    )
    cones = formulation.require_margins(asked, bounds, np.full(count, True))
    assembler.minimize(norm - (room * (_REWARD * counted[others])).sum(), unit=1.0)
    solution = solver.run(formulation.program)
    point = formulation.measure(solution, start.budgets)
    if point is None or not point.meets(held):
        return widen(solver, data, start, baseline=baseline)
    certificate = Certificate.of_cones(formulation, solution, sigma, cones, asked)
    if is_certified(point, held, counted, [certificate]):
        return Result.on(data, replace(solution, status=Status.OPTIMAL, reason=""), point)
    return widen(solver, data, point, baseline=baseline)
