"""A primal-dual interior-point method on the homogeneous self-dual embedding.

To minimise ½xᵀPx + cᵀx subject to Ax + s = b with s in the cone, it drives to zero

    r_x = Px + Aᵀy + cτ,    r_y = Ax + s − bτ,    r_τ = κ + cᵀx + bᵀy + xᵀPx / τ

and the gap sᵀy + τκ, with s, y inside their cones and τ, κ > 0. It ends at an optimum (κ → 0) or a
certificate (τ → 0). Each iterate is divided by its τ, so a certificate shows as unbounded growth.
"""

from dataclasses import replace
from time import perf_counter

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings

from .iterate import Evaluator, Iterate
from .newton import fastest_system, stabler_system
from .predictor_corrector import NewtonDirections, PredictorCorrector
from .scaling import ProductCone, Scaling
from .starts import cold_start, warm_start

_DEFAULT_ITERATIONS = 200
_PATIENCE = 5  # iterations without progress, once rounding error has taken over
_PLAIN_ITERATIONS = 20  # a QP that takes longer may have no optimum
_EARLY_PATIENCE = 40  # far from the end, errors may stay level for a long time
_NEARLY_DONE = 1e-5  # the error below which a lack of progress is put down to rounding
_PROGRESS = 0.9  # an error must fall by this factor to count, so that creeping ends too
# Shorter steps than these call in turn for the embedding, a stabler factorisation, and giving up.
_SHORT_STEP, _POOR_STEP, _USELESS_STEP = 0.05, 1e-4, 1e-7
_CHECK_MARGIN = 10  # the checker accepts at least this multiple of the accuracy asked for
_SOLUTION_BIAS = 1e-3  # thin margins resemble infeasibility, so a solution's error is discounted


class InteriorPoint:
    """One solve."""

    def __init__(self, program: FactoredProgram, settings: Settings) -> None:
        self._deadline = perf_counter() + (settings.time_limit or np.inf)
        self._program, self._settings = program, settings
        # A plain QP nearly always has an optimum, so τ stays at 1 until steps get short.
        self._embedded = program.core.P is None or bool(program.cones.soc)
        self._cone, self._evaluator = ProductCone(program.cones), Evaluator(program)
        self._newton = fastest_system(program)

    @np.errstate(all="ignore")
    def solve(self) -> Answer:
        """Iterate until an optimum or a certificate is accurate enough, or progress ends."""
        settings, best = self._settings, _BestIterates()
        try:
            at = self._first_iterate()
        except np.linalg.LinAlgError as error:
            return Answer.of_error(error)
        for iteration in range(settings.iterations(_DEFAULT_ITERATIONS) + 1):
            claim = min(at.errors, key=at.errors.__getitem__)
            if settings.verbose:
                print(f"{iteration:3d}  {at.objective:+.9e}  {claim} to {at.errors[claim]:.1e}")
            answer = Answer(claim, at.x, at.y, at.s, iteration, claim.value)
            if at.errors[claim] <= settings.accuracy:
                return answer
            if iteration == settings.max_iter or perf_counter() > self._deadline:
                return replace(answer, claim=Claim.LIMIT, message="limit reached")
            best.record(at)
            self._embedded |= iteration >= _PLAIN_ITERATIONS
            # Once rounding error spoils a point that will pass the check, more steps are wasted.
            passed = best.error(Claim.SOLVED) <= _CHECK_MARGIN * settings.accuracy
            if passed and at.errors[Claim.SOLVED] > _CHECK_MARGIN * settings.accuracy:
                break
            if best.stalled or (step := self._next_step(at)) is None:
                break
            at = self._evaluator.evaluate(*step.end())
        else:
            return replace(best.answer(iteration), message=f"unfinished after {iteration} steps")
        return best.answer(iteration)

    def _first_iterate(self) -> Iterate:
        start, cone = self._settings.start, self._cone
        if start and start.claim == Claim.SOLVED and cone.degree:
            x, y, s = warm_start(cone, start)
        else:
            x, y, s = cold_start(self._program, cone, self._newton)
        return self._evaluator.evaluate(x, y, s, float(s @ y) / cone.degree if cone.degree else 1.0)

    def _next_step(self, at: Iterate) -> PredictorCorrector | None:
        """A usable step, by slower means if need be."""
        scaling = Scaling(self._cone, at.s, at.y)
        step = self._try_step(at, scaling)
        if not self._embedded and (step is None or step.length < _SHORT_STEP):
            self._embedded = True
            step = self._try_step(at, scaling)
        troubled = step is None or not (step.accurate and step.length > _POOR_STEP)
        # A point that will pass the check anyway is not worth a slower factorisation.
        unfinished = at.errors[Claim.SOLVED] > _CHECK_MARGIN * self._settings.accuracy
        if troubled and unfinished and (stabler := stabler_system(self._program, self._newton)):
            self._newton = stabler
            step = self._try_step(at, scaling)
        return (
            step
            if step and step.length > _USELESS_STEP and np.isfinite(step.direction.tau)
            else None
        )

    def _try_step(self, at: Iterate, scaling: Scaling) -> PredictorCorrector | None:
        try:
            self._newton.factor(scaling)
        except np.linalg.LinAlgError:
            return None
        directions = NewtonDirections(
            self._program, self._newton, scaling, at, embedded=self._embedded
        )
        return PredictorCorrector(directions, scaling, at, self._settings.accuracy)


class _BestIterates:
    """The best iterate so far for each claim, to fall back on when progress ends."""

    def __init__(self) -> None:
        self._errors: dict[Claim, float] = {}
        self._iterates: dict[Claim, Iterate] = {}
        self._idle, self._gap = 0, np.inf

    def record(self, at: Iterate) -> None:
        """Keep the iterate for each claim that it supports better than any before."""
        self._idle += 1
        # Far from the end the objective may fall as fast as the gap, and hide its progress.
        if at.gap < _PROGRESS * self._gap and not self._is_nearly_done:
            self._gap, self._idle = at.gap, 0
        for claim, error in at.errors.items():
            if error < (least := self.error(claim)):
                self._errors[claim], self._iterates[claim] = error, at
                self._idle = 0 if error <= _PROGRESS * least else self._idle

    def error(self, claim: Claim) -> float:
        """The least error so far."""
        return self._errors.get(claim, np.inf)

    @property
    def stalled(self) -> bool:
        """Whether to give up."""
        return self._idle > (_PATIENCE if self._is_nearly_done else _EARLY_PATIENCE)

    @property
    def _is_nearly_done(self) -> bool:
        return min(self._errors.values(), default=np.inf) < _NEARLY_DONE

    def answer(self, iterations: int) -> Answer:
        """The iterate with the least error for any claim."""
        if not self._errors:
            return Answer(Claim.FAILED, message="no finite starting point")
        errors = {
            **self._errors,
            Claim.SOLVED: _SOLUTION_BIAS * self._errors.get(Claim.SOLVED, np.inf),
        }
        claim = min(errors, key=errors.__getitem__)
        at, claim = self._iterates[claim], Claim.STALLED if claim == Claim.SOLVED else claim
        return Answer(claim, at.x, at.y, at.s, iterations, "no further progress")
