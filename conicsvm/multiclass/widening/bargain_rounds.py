"""The bargaining point by a sequence of second-order cone programs, for any backend.

Each round measures σ and t in units of the current classifier's, so that γ changes by about σ − t.
With z = (σ − t)/(γ + δ), it maximises over the constraints of `FloorProgram`

    Σ ω_pq (z_pq − ρ (σ_pq − 1)² / 2) / (1 + z_pq/2).

The quotient z/(1 + z/2) has the slope and the curvature of log(1 + z), and needs no exponential
cone: each term is 2(1 − e) for the least e with e·(1 + z/2) ≥ 1 + ρ(σ − 1)²/4. The damping ρ keeps
a pair's scale near that at which γ was linearised, and adapts as in Levenberg and Marquardt's
method. A line search on the true objective follows.

The bargain has settled when a full step hardly changes the margins. Unless that round's multipliers
certify its classifier, `widen` then takes what little is left and gives the proof.
"""

from dataclasses import replace

import numpy as np

from ...conic import Affine, FactoredProgram, Objective, Solution, Solver, Status
from ...models.sequence import Round, iterate
from ..benson import SOLVER_NOISE
from ..margins import MeasuredClassifier
from .bargain import GAIN_OFFSET, SETTLED, BargainProblem
from .floor_program import FloorProgram
from .imb import MOST_STEPS, widen
from .tuning import ROUNDS

# A round that can be steered stops at this share of Σ ω as its gap. That is well within what counts
# as settled, and the last digits would take most of its steps.
_HELD_GAP = SETTLED / 20


def iterate_to_bargain(
    solver: Solver, problem: BargainProblem, guess: MeasuredClassifier | None
) -> Round[MeasuredClassifier]:
    """Rounds until the bargain has settled and the classifier is proved Pareto optimal."""
    rounds = _Rounds(problem, guess)
    start = problem.incumbent or problem.base
    path = iterate(rounds.take, start, solver, MOST_STEPS, "Try another backend.")
    return Round(path.outcome, path.states[-1], last=path.outcome.status.verified)


class _Rounds:
    """The rounds, of which the first is linearised at the incumbent, or else at the `guess`."""

    def __init__(self, problem: BargainProblem, guess: MeasuredClassifier | None) -> None:
        self._problem, self._bargain = problem, problem.bargain.with_room()
        # What another route has left to do is mostly a change of scale, which damping resists.
        self._damping = ROUNDS.least_damping if problem.incumbent else ROUNDS.first_damping
        self._may_steer = True
        self._polishes_left = ROUNDS.most_polishes
        self._held_gap = _HELD_GAP * float(problem.bargain.weights.sum())
        # A guess need not meet the constraints, so it never becomes the current classifier.
        self._guess = None if problem.incumbent else problem.adopted(guess)
        near = problem.incumbent or self._guess
        self._offset = (
            GAIN_OFFSET if near and near.meets(problem.bargain.floors) else ROUNDS.first_gain
        )

    def take(self, solver: Solver, current: MeasuredClassifier) -> Round[MeasuredClassifier]:
        """A better classifier, or the proof that this one is the bargaining point."""
        problem, bargain = self._problem, self._bargain
        for _ in range(ROUNDS.most_tries):
            near, self._guess = self._guess or current, None
            program = self._formulate(near)
            solution = self._run(solver, program.formulation.program)
            target = program.measure(solution)
            self._offset = GAIN_OFFSET
            if target is None:
                return Round(solution)
            if problem.is_solved(target, program.certificate(solution)):
                return Round(replace(solution, status=Status.OPTIMAL, reason=""), target, last=True)
            better, length = self._search(current, target)
            # A solution shows how far there is to go only if it is at least that accurate.
            is_accurate = solution.kkt.worst <= SETTLED
            error = bargain.error(near.margins, bargain.slopes(program.margins(solution)))
            is_settled = is_accurate and error * max(self._damping / ROUNDS.light_damping, 1.0) <= 1
            factor = (
                1 / ROUNDS.damping_factor if length == 1 or error <= 1 else ROUNDS.damping_factor
            )
            self._damping = max(self._damping * factor, ROUNDS.least_damping)
            self._may_steer &= is_accurate
            if is_settled and self._polishes_left and (near is current or length == 1):
                return self._polish(solver, better or current)
            if better or solver.exhausted:
                break
            self._held_gap /= ROUNDS.gap_factor
        return Round(solution, better)

    def _formulate(self, near: MeasuredClassifier) -> FloorProgram:
        problem, bargain, counted = self._problem, self._bargain, self._bargain.counted
        program = FloorProgram(
            problem.data, near, bargain.floors, problem.restriction, ROUNDS.least_sigma
        )
        assembler, gains = program.formulation.assembler, bargain.log_gains(near.margins)
        x = gains[counted] + self._offset
        z, e = (program.sigma - program.t * np.exp(gains))[counted] / x, assembler.variable(x.size)
        assembler.suggest(program.t, np.exp(-gains))
        assembler.suggest(e, 1.0)
        moves = (program.sigma[counted] - 1) * np.sqrt(self._damping / 2)
        # At a floor z is 10,000 times σ − t. A cone's rows and its multipliers share that factor.
        sizes, weights = np.sqrt(np.minimum(x, 1.0)), bargain.weights[counted]
        tails = Affine.stack([np.sqrt(2), moves]) * sizes[:, None]
        assembler.require_rotated(tails, e * sizes, (1 + z / 2) * sizes)
        assembler.minimize(
            2 * weights * e, unit=counted.size + ROUNDS.unit_gain * (weights / x).sum()
        )
        return program

    def _run(self, solver: Solver, program: FactoredProgram) -> Solution:
        if self._may_steer and solver.can_steer:
            objective = Objective(program.core.c, self._held_gap)
            solution = solver.steer(program, lambda u, gap: objective)
            if solution.status != Status.FAILED:
                return solution
        return solver.run(program)

    def _search(
        self, current: MeasuredClassifier, target: MeasuredClassifier
    ) -> tuple[MeasuredClassifier | None, float]:
        """The best classifier on the way to the target, if any is better, and the step's length.

        The classifiers that meet the constraints form a convex cone, so all on the way do.
        """
        bargain, start, end = self._bargain, current.classifier, target.classifier
        best, best_length, best_gain = None, 0.0, 0.0
        for length in ROUNDS.step_lengths:
            coef = start.coef + length * (end.coef - start.coef)
            intercept = start.intercept + length * (end.intercept - start.intercept)
            blend = replace(end, coef=coef, intercept=intercept)
            point = MeasuredClassifier.of(self._problem.data, blend, current.budgets)
            # At a floor the slope is so steep that a solver's error there would hide real gains.
            changes = bargain.log_gains(point.margins) - bargain.log_gains(current.margins)
            margins = np.where(np.abs(changes) > SOLVER_NOISE, point.margins, current.margins)
            gain = bargain.value(margins) - bargain.value(current.margins)
            if gain > best_gain and point.meets(self._problem.bargain.floors):
                best, best_length, best_gain = point, length, gain
            elif best:
                break
        return best, best_length

    def _polish(self, solver: Solver, point: MeasuredClassifier) -> Round[MeasuredClassifier]:
        """Take what any pair can still gain for free, with the proof that nothing is left."""
        problem, bargain = self._problem, self._bargain
        self._polishes_left -= 1
        # A pair at its floor has spent its room already, and more would be worth much to others.
        start = replace(point, margins=np.fmax(point.margins, problem.bargain.floors))
        result = widen(
            solver,
            problem.data,
            start,
            bargain.counted.astype(float),
            baseline=problem.bargain.floors,
            restriction=problem.restriction,
            is_near=True,
        )
        polished = result.point if result.point and result.point is not start else point
        gains = bargain.log_gains(polished.margins) - bargain.log_gains(point.margins)
        if not polished.meets(problem.bargain.floors):
            return Round(result, point)
        is_last = bool(
            result.status == Status.OPTIMAL
            and (bargain.weights * gains).max() <= ROUNDS.polish_gain
        )
        return Round(result, polished, is_last)
