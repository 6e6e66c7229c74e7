"""The bargaining point with no cones, for a backend that sweeps; `reweighting` has the method."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...conic import Answer, Claim, Solution, Solver, Status
from ...models.sequence import Round
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from .bargain import BargainProblem
from .certificate import Certificate, is_certified
from .reweighting import Reweighting
from .tuning import PROOF


def sweep_to_bargain(
    solver: Solver, problem: BargainProblem, guess: MeasuredClassifier | None
) -> Round[MeasuredClassifier] | None:
    """Sweep until the point is proved, or the sweeps prove slow. None if they do not suit.

    They start from (O)'s multipliers, so they have no use for a `guess`.
    """
    if not solver.may_sweep:
        return None
    run = _Run(problem)
    if not solver.sweeps(program := run.formulation.program):
        return None
    start, steering = run.start()
    for _ in range(PROOF.most_runs):
        solution = solver.follow(program, steering, start)
        point = run.formulation.measure(solution, problem.base.budgets)
        point = point if point and (point.margins > 0).all() else None
        if solution.attempts[-1].claim != Claim.SOLVED:
            break
        if point:
            certificate = run.certificate(steering, solution, point)
            if problem.is_solved(point, certificate, steering.scale):
                return Round(replace(solution, status=Status.OPTIMAL, reason=""), point, last=True)
        if solver.exhausted:
            break
        start = Answer(Claim.SOLVED, solution.x, solution.y)
        steering.tighten()
    reason = 'The sweeps did not reach the bargaining point. Raise C, or try backend="native".'
    solution = replace(solution, status=Status.INACCURATE, reason=reason)
    return Round(solution, point, last=not solver.can_fall_back(program, solution))


class _Run:
    """The program, in units in which each pair's σ starts at 1."""

    def __init__(self, problem: BargainProblem) -> None:
        self._problem, base = problem, problem.base
        self.formulation = formulation = Formulation.around(problem.data, base)
        assembler = formulation.assembler
        self._sigma = sigma = assembler.variable(len(base.margins))
        assembler.suggest(sigma, 1.0)
        formulation.separate(sigma, budgets=base.budgets)
        if problem.restriction:
            problem.restriction(formulation, sigma)
        # An objective of the right form, which the steering replaces.
        assembler.penalize(formulation.mix)
        assembler.minimize(squares=sigma, unit=1.0)

    def start(self) -> tuple[Answer, Reweighting]:
        """(O)'s solution with its multipliers, and the steering from there.

        (O) is this program at s = σ²/k, with its objective in other units. So its multipliers
        carry over as α, a budget's price β is the largest α/weight of its rows, and λ = Σα − β
        makes each σ stationary.
        """
        formulation, problem, base = self.formulation, self._problem, self._problem.base
        program, units = formulation.program, formulation.sigma_units
        rows, slacks = program.rows, program.slacks
        places = self._sigma.variable - formulation.assembler.weights.size
        # A row asks for all of its pair's σ, unless it is the accuracy guard's.
        shares = sparse.csr_array(-rows.templates.offset[:, places])
        pair, is_own = shares.indices[rows.template], (shares.data == 1)[rows.template]
        size = formulation.unit**2 / (2 * problem.data.classes.size)
        alpha = formulation.on_rows(problem.multipliers) * units[pair] * size * is_own
        prices, used = np.zeros(units.size), np.flatnonzero((alpha > 0) & (slacks.of_row >= 0))
        np.maximum.at(prices, pair[used], alpha[used] / slacks.at(slacks.weight, used))
        normal = np.maximum(np.bincount(pair, alpha, units.size) - prices, 0.0)
        norms = base.norms * formulation.unit / units
        y = program.join(prices[base.budgets > 0], alpha, np.zeros(len(slacks)))
        steering = Reweighting(formulation, places, problem.bargain, normal, norms)
        return Answer(Claim.SOLVED, program.guess, y), steering

    @np.errstate(all="ignore")
    def certificate(
        self, steering: Reweighting, solution: Solution, point: MeasuredClassifier
    ) -> Certificate:
        """What the multipliers prove.

        The multipliers α fix U = MW. For any stiffnesses s, the pairs' vectors v′ of M(s)⁻¹U give
        U = Σ mix · s v′, so u = s‖v′‖ is a valid certificate. Those s are sought which bring each u
        down to what its margin allows.
        """
        formulation, objective = self.formulation, steering.aim.objective
        floors, counted = self._problem.bargain.floors, self._problem.bargain.counted
        program, stiffness = formulation.program.with_objective(objective), steering.stiffness
        weights = program.rows.templates.split(solution.x[: program.core_size])[0]
        gram = weights @ program.rows.features.lowered(weights).T
        gram = objective.metric @ gram @ objective.metric
        velocity, unknown = np.zeros(floors.size), np.full(floors.size, np.inf)
        found = Certificate.of(formulation, solution, self._sigma, unknown, program)
        allowed = np.maximum(found.w * np.where(counted, point.margins, floors), 0.0)
        for _ in range(PROOF.most_splits):
            inverse = np.linalg.inv(steering.metric(stiffness))
            u = stiffness * steering.norms(inverse @ gram @ inverse)
            found = replace(found, u=u * formulation.unit / formulation.sigma_units)
            if is_certified(point, floors, counted, [found]):
                break
            move = np.log(np.nan_to_num(allowed / found.u, nan=1.0).clip(*PROOF.split_step))
            velocity = move + PROOF.split_momentum * velocity * (
                steering.normal @ (move * velocity) > 0
            )
            change = stiffness * np.exp(velocity) / steering.stiffness
            stiffness = steering.stiffness * change.clip(*PROOF.split_range)
        return found
