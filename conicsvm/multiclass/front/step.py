"""One program that takes a classifier near the front onto it, and usually proves that it has.

It is (ε-P2) with ε at the start's margins θ: minimise t ≥ θ_r‖w^r‖ at σ_r = 1, with a small reward
for the other pairs' room l_p = σ_p − θ_p‖w^p‖, where w^p stands for a pair's difference. Let λ_p be
the multipliers of those pairs' cones, and b the checked dual bound. For the solution's margins,
every classifier then has t·l_r + Σ λ_p·l_p ≤ (t − b)·σ_r. If no multiplier is small, that bounds
the gain of a Benson step, which is IMB's own test, without solving one.
"""

import numpy as np

from ...conic import Affine, Solver, Status
from ...conic.arrays import Floats
from ..benson import LOSS_TOLERANCE
from ..formulation import Formulation
from ..iteration import GAIN_TOLERANCE, covers, held_margins, improve_holding
from ..margins import Measured
from ..result import Result
from ..training_set import TrainingSet

_REWARD = 1e-3
_RELAXATION = 1e-6  # leaves an interior where the start has a pair at its ideal margin


def step_to_front(
    solver: Solver, data: TrainingSet, start: Measured, baseline: Floats, pair: int
) -> Result:
    """A Pareto optimal classifier no worse than `start`, with the gain going first to `pair`."""
    formulation, held = Formulation.around(data, start), held_margins(data, start, baseline)
    assembler, count = formulation.assembler, len(data.pairs)
    counted, finite = ~data.indistinct(start.budgets), np.isfinite(held)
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
    formulation.require_margins(asked, with_pair(free - room, norm), np.full(count, True))
    assembler.minimize(norm - (room * (_REWARD * np.delete(counted, pair))).sum(), unit=1.0)
    solution = solver.run(formulation.program)
    measured = formulation.measure(solution, start.budgets)
    if measured is None or measured.loss(held) > LOSS_TOLERANCE:
        return improve_holding(solver, data, start, baseline)

    if solution.status == Status.OPTIMAL:
        cones = formulation.program.core.cones
        tips = cones.zero + cones.nonneg + np.cumsum([0, *cones.soc[:-1]])
        multipliers = formulation.program.split(solution.y)[0][tips][counted[finite]]
        # Benson's program would measure each pair against its new σ.
        weakest = (multipliers * solution.value(with_pair(free, norm))[counted]).min()
        doubt = max(float(solution.value(norm)) - solution.kkt.bound, solution.kkt.worst)
        tolerance, norms = weakest * GAIN_TOLERANCE, measured.norms[counted]
        if doubt <= tolerance / 2 and covers(doubt, tolerance, norms.max() / norms.min()):
            return Result.of(data, solution, measured)
    return improve_holding(solver, data, measured, baseline)
