"""A Pareto optimal classifier in one interior-point run, for a backend that can be steered.

IMB raises its floors to the current margins at each step, so each step is a new program with next
to no interior. Here the floors stay at the start's margins, and the constraints, those of
`FloorProgram`, never change. Only the objective, to minimise Σ ω_pq (g_pq t_pq − σ_pq), follows the
iterate: g is the factor by which a margin has widened so far. At a fixed point the optimum is 0,
and the multipliers are a certificate.
"""

from dataclasses import replace

import numpy as np

from ...conic import Objective, Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import Path, Round, iterate
from ..benson import Restriction
from ..margins import MeasuredClassifier
from ..training_set import TrainingSet
from .certificate import Certificate, is_certified
from .floor_program import FLOOR_ROOM, FOLLOW_GAP, LEAST_SIGMA, FloorProgram, HeldGap

_MOST_RUNS = 3
# A later run starts all but Pareto optimal, so its floors are lowered by this larger share. It is
# in the units of the first one's end, and would only creep if σ could fall below this share.
_LATER_ROOM, _LATER_LEAST_SIGMA = 1e-4, 0.6
_DRIFT_SHARE = 0.3  # of the certificate's tolerance, for the error of g


def run_to_front(
    solver: Solver,
    data: TrainingSet,
    first: MeasuredClassifier,
    floors: Floats,
    weights: Floats,
    restriction: Restriction | None,
    *,
    is_near: bool = False,
) -> Path[MeasuredClassifier]:
    """Runs from `first` until one proves Pareto optimality, which is nearly always the first.

    If `first` `is_near` the front already, its σ are held as those of a later run are.
    """
    counted = weights > 0
    certificates: list[Certificate] = []

    def take_run(solver: Solver, start: MeasuredClassifier) -> Round[MeasuredClassifier]:
        held = floors * (1 - FLOOR_ROOM)
        least_sigma = _LATER_LEAST_SIGMA if is_near or certificates else LEAST_SIGMA
        if certificates:
            held = np.fmax(start.held_margins(floors) * (1 - _LATER_ROOM), held)
        even = not any(each.covers_even_rivals(start, floors, counted) for each in certificates)
        program = FloorProgram(data, start, held, restriction, least_sigma)
        run = _Run(program, weights, least_sigma, even=even)
        solution = solver.steer(program.formulation.program, run.objective)
        point = program.measure(solution)
        if point is None or not point.meets(floors):
            return Round(solution)
        certificates.append(program.certificate(solution))
        if is_certified(point, floors, counted, certificates):
            return Round(replace(solution, status=Status.OPTIMAL, reason=""), point, last=True)
        return Round(solution, point)

    return iterate(take_run, first, solver, _MOST_RUNS)


class _Run:
    """The objective that follows a program's iterates.

    With `even`, the run aims at a certificate that also rules out rivals with even norms.
    """

    def __init__(
        self, program: FloorProgram, weights: Floats, least_sigma: float, *, even: bool
    ) -> None:
        self._program, self._least_sigma, self._even = program, least_sigma, even
        self._counted, self._weights = weights > 0, weights / weights.max()
        self._gains, self._held_gap = np.ones(weights.size), HeldGap()
        cost = self._weights * (program.t - program.sigma)
        program.formulation.assembler.minimize(cost, unit=weights.size)

    @np.errstate(divide="ignore", invalid="ignore")
    def objective(self, u: Floats, gap: float) -> Objective:
        """The objective for the iterate u."""
        program, formulation, counted = self._program, self._program.formulation, self._counted
        sigma = np.maximum(program.sigma.value(u), self._least_sigma)
        lengths = np.linalg.norm(formulation.differences.value(u), axis=1)
        margins = np.maximum(formulation.unit * sigma / lengths, program.floors)
        prices = program.excess_prices(self._weights * sigma, sigma, margins, counted)
        prices = prices if self._even else prices[:1]
        if gap < FOLLOW_GAP * counted.size:
            gains = np.where(counted, margins / program.floors, 1.0)
            excess = self._weights * sigma * np.abs(gains / self._gains - 1)
            if (prices @ excess).max() > _DRIFT_SHARE:
                self._gains = gains
        c = np.zeros(u.size)
        c[program.t.variable] = self._weights * self._gains
        c[program.sigma.variable] = -self._weights
        return Objective(c, self._held_gap.update(prices, sigma))
