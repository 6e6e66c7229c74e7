"""A primal-dual interior-point method on the homogeneous self-dual embedding."""

from dataclasses import replace
from time import perf_counter

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings

from .iterate import Gauge, Iterate
from .newton import fastest_system, steadier_system
from .scaling import Layout, Scaling
from .starts import cold_start, warm_start
from .step import Step

_DEFAULT_ITERATIONS = 200
_PATIENCE = 5  # iterations without progress, once rounding error has taken over
_PLAIN_ITERATIONS = 20  # a QP that takes longer may have no optimum


class InteriorPoint:
    """One solve.

    The embedding adds τ and κ so that one method finds optima (κ → 0) and certificates (τ → 0).
    Each iterate is divided by its τ, so a certificate shows as an iterate that grows without end.
    """

    def __init__(self, program: FactoredProgram, settings: Settings) -> None:
        self._deadline = perf_counter() + (settings.time_limit or np.inf)
        self._program, self._settings = program, settings
        # A plain QP nearly always has an optimum, so τ stays at 1 until steps get short.
        self._embedded = program.core.P is None or bool(program.cones.soc)
        self._layout, self._gauge = Layout(program.cones), Gauge(program)
        self._newton = fastest_system(program)

    @np.errstate(all="ignore")
    def solve(self) -> Answer:
        """Iterate until an optimum or a certificate is accurate enough, or progress ends."""
        settings, best = self._settings, _Best()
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
            if best.stalled or (step := self._next_step(at)) is None:
                break
            at = self._gauge.measure(*step.end())
        return best.answer(iteration)

    def _first_iterate(self) -> Iterate:
        start, layout = self._settings.start, self._layout
        if start and start.claim == Claim.SOLVED and layout.degree:
            x, y, s = warm_start(layout, start)
        else:
            x, y, s = cold_start(self._program, layout, self._newton)
        return self._gauge.measure(x, y, s, float(s @ y) / layout.degree if layout.degree else 1.0)

    def _next_step(self, at: Iterate) -> Step | None:
        """A usable step, by slower means if need be."""
        scaling = Scaling(self._layout, at.s, at.y)
        step = self._try_step(at, scaling)
        if not self._embedded and (step is None or step.length < 0.05):
            self._embedded = True
            step = self._try_step(at, scaling)
        troubled = step is None or not (step.accurate and step.length > 1e-4)
        # A point that will pass the check anyway is not worth a slower factorisation.
        unfinished = at.errors[Claim.SOLVED] > 10 * self._settings.accuracy
        if troubled and unfinished and (steadier := steadier_system(self._program, self._newton)):
            self._newton = steadier
            step = self._try_step(at, scaling)
        return step if step and step.length > 1e-7 and np.isfinite(step.direction.tau) else None

    def _try_step(self, at: Iterate, scaling: Scaling) -> Step | None:
        try:
            self._newton.factor(scaling)
        except np.linalg.LinAlgError:
            return None
        accuracy = self._settings.accuracy
        return Step(self._program, self._newton, scaling, at, accuracy, embedded=self._embedded)


class _Best:
    """The best iterate so far for each claim, to fall back on when progress ends."""

    def __init__(self) -> None:
        self._errors: dict[Claim, float] = {}
        self._iterates: dict[Claim, Iterate] = {}
        self._idle = 0

    def record(self, at: Iterate) -> None:
        """Keep the iterate for each claim that it supports better than any before."""
        self._idle += 1
        for claim, error in at.errors.items():
            if error < (least := self._errors.get(claim, np.inf)):
                self._errors[claim], self._iterates[claim] = error, at
                self._idle = 0 if error <= 0.9 * least else self._idle

    @property
    def stalled(self) -> bool:
        """Whether to give up. Far from the end, errors may stay level for a long time."""
        nearly_done = min(self._errors.values(), default=np.inf) < 1e-5
        return self._idle > (_PATIENCE if nearly_done else 8 * _PATIENCE)

    def answer(self, iterations: int) -> Answer:
        """The best answer. Thin margins resemble infeasibility, so a solution gets a head start."""
        if not self._errors:
            return Answer(Claim.FAILED, message="no finite starting point")
        errors = {**self._errors, Claim.SOLVED: 1e-3 * self._errors.get(Claim.SOLVED, np.inf)}
        claim = min(errors, key=errors.__getitem__)
        at, claim = self._iterates[claim], Claim.STALLED if claim == Claim.SOLVED else claim
        return Answer(claim, at.x, at.y, at.s, iterations, "no further progress")
