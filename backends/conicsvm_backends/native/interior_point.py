"""A primal-dual interior-point method on the homogeneous self-dual embedding.

To minimise ½xᵀPx + cᵀx subject to Ax + s = b with s in the cone, it drives to zero

    r_x = Px + Aᵀy + cτ,    r_y = Ax + s − bτ,    r_τ = κ + cᵀx + bᵀy + xᵀPx / τ

and the gap sᵀy + τκ, with s, y inside their cones and τ, κ > 0. It ends at an optimum (κ → 0) or a
certificate (τ → 0). Each iterate is divided by its τ, so a certificate shows as unbounded growth.
A hinge loss nearly always has an optimum, so it starts from u alone and holds τ at 1 if it can.
"""

from dataclasses import replace
from time import perf_counter

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings
from conicsvm.conic.arrays import Floats

from .iterate import Evaluator, Iterate
from .predictor_corrector import Goal, PredictorCorrector, Step
from .starts import central_start, cold_start, warm_start
from .tuning import RUN


class InteriorPoint:
    """One solve."""

    def __init__(self, program: FactoredProgram, settings: Settings) -> None:
        self._deadline = perf_counter() + (settings.time_limit or np.inf)
        self._program, self._settings = program, settings
        # A QP nearly always has an optimum, and so has a hinge loss whose size is stated. There τ
        # stays at 1 until steps get short.
        is_bounded = program.is_quadratic or bool(program.objective_unit and len(program.slacks))
        self._embedded = not is_bounded or bool(program.cones.soc)
        self._method, self._evaluator = PredictorCorrector(program), Evaluator(program)

    @np.errstate(all="ignore")
    def solve(self) -> Answer:
        """Iterate until an optimum or a certificate is accurate enough, or progress ends."""
        settings, best, visited = self._settings, _BestIterates(), []
        try:
            at = self._first_iterate()
        except np.linalg.LinAlgError as error:
            return Answer.of_error(error)
        for iteration in range(settings.iterations(RUN.default_iterations) + 1):
            claim = min(at.errors, key=at.errors.__getitem__)
            if settings.verbose:
                print(f"{iteration:3d}  {at.objective:+.9e}  {claim} to {at.errors[claim]:.1e}")
            answer = Answer(claim, at.x, at.y, at.s, iteration, claim.value)
            if at.errors[claim] <= settings.accuracy:
                return answer
            visited.append(at.x[: self._program.core_size].copy())
            if iteration == settings.max_iter or perf_counter() > self._deadline:
                return self._at_limit(answer, visited)
            best.record(at)
            self._embedded |= iteration >= RUN.plain_iterations
            # Once rounding error spoils a point that will pass the check, more steps are wasted.
            passed = best.error(Claim.SOLVED) <= RUN.check_margin * settings.accuracy
            if passed and at.errors[Claim.SOLVED] > RUN.check_margin * settings.accuracy:
                break
            if best.stalled or (step := self._next_step(at)) is None:
                break
            at = self._evaluator.evaluate(step.x, step.y, step.s, step.kappa)
        else:
            return replace(best.answer(iteration), message=f"unfinished after {iteration} steps")
        return best.answer(iteration)

    def _at_limit(self, last: Answer, visited: list[Floats]) -> Answer:
        """The last iterate. With sample rows x is the best visited, since slacks can mend it."""
        program, accuracy = self._program, self._settings.accuracy
        last = replace(last, claim=Claim.LIMIT, message="limit reached")
        if program.is_plain:
            return last
        x = program.completed(min(visited, key=lambda u: program.merit(u, accuracy)))
        return replace(last, x=x, s=program.cones.project(program.b - program.times(x)))

    def _first_iterate(self) -> Iterate:
        program, start, cone = self._program, self._settings.start, self._method.cone
        near = start if start and start.claim == Claim.SOLVED and cone.degree else None
        if not self._embedded and len(program.slacks) and program.slacks.cost.all():
            u = program.guess if near is None or near.x is None else near.x[: program.core_size]
            mu = (RUN.cold_width if u is None else RUN.guess_width) * float(
                program.slacks.cost.mean()
            )
            x, y, s = central_start(program, np.zeros(program.core_size) if u is None else u, mu)
        elif near:
            x, y, s = warm_start(cone, near)
        else:
            x, y, s = cold_start(program, cone, self._method.newton)
        return self._evaluator.evaluate(x, y, s, float(s @ y) / cone.degree if cone.degree else 1.0)

    def _next_step(self, at: Iterate) -> Step | None:
        """A usable step, by slower means if need be."""
        step = self._try_step(at)
        if not self._embedded and (step is None or step.length < RUN.short_step):
            self._embedded = True
            step = self._try_step(at)
        troubled = step is None or not (step.accurate and step.length > RUN.poor_step)
        # A point that will pass the check anyway is not worth a slower factorisation.
        unfinished = at.errors[Claim.SOLVED] > RUN.check_margin * self._settings.accuracy
        return self._try_step(at) if troubled and unfinished and self._method.stabilise() else step

    def _try_step(self, at: Iterate) -> Step | None:
        return self._method.step(at, Goal(self._settings.accuracy, self._embedded))


class _BestIterates:
    """The best iterate so far for each claim, to fall back on when progress ends."""

    def __init__(self) -> None:
        self._errors: dict[Claim, float] = {}
        self._iterates: dict[Claim, Iterate] = {}
        self._idle, self._gap, self._size = 0, np.inf, np.inf

    def record(self, at: Iterate) -> None:
        """Keep the iterate for each claim that it supports better than any before."""
        self._idle += 1
        # Far from the end the objective may fall as fast as the gap, and hide its progress.
        is_falling = at.gap < RUN.progress * self._gap or at.size < RUN.progress * self._size
        if is_falling and not self._is_nearly_done:
            self._gap, self._size, self._idle = min(at.gap, self._gap), min(at.size, self._size), 0
        for claim, error in at.errors.items():
            if error < (least := self.error(claim)):
                self._errors[claim], self._iterates[claim] = error, at
                self._idle = 0 if error <= RUN.progress * least else self._idle

    def error(self, claim: Claim) -> float:
        """The least error so far."""
        return self._errors.get(claim, np.inf)

    @property
    def stalled(self) -> bool:
        """Whether to give up."""
        return self._idle > (RUN.patience if self._is_nearly_done else RUN.early_patience)

    @property
    def _is_nearly_done(self) -> bool:
        return min(self._errors.values(), default=np.inf) < RUN.nearly_done

    def answer(self, iterations: int) -> Answer:
        """The iterate with the least error for any claim."""
        if not self._errors:
            return Answer(Claim.FAILED, message="no finite starting point")
        errors = {
            **self._errors,
            Claim.SOLVED: RUN.solution_bias * self._errors.get(Claim.SOLVED, np.inf),
        }
        claim = min(errors, key=errors.__getitem__)
        at, claim = self._iterates[claim], Claim.STALLED if claim == Claim.SOLVED else claim
        return Answer(claim, at.x, at.y, at.s, iterations, "no further progress")
