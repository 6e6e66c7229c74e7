"""An interior-point run that its caller drives, one step at a time, from a point near the solution.

It needs no embedding, since the caller expects an optimum.
"""

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings
from conicsvm.conic.arrays import Floats, largest

from .iterate import Evaluator
from .predictor_corrector import Goal, PredictorCorrector
from .starts import central_start, resumed_start
from .tuning import DRIVEN


class DrivenRun:
    """A run on one program from `settings.start`, as `StepwiseBackend.stepper` describes."""

    def __init__(self, program: FactoredProgram, settings: Settings, first_gap: float) -> None:
        start = settings.start
        assert start is not None and start.x is not None and start.y is not None
        self._accuracy = settings.accuracy
        self._method = method = PredictorCorrector(program, heavy_core=bool(program.cones.soc))
        self._evaluator, self._c = Evaluator(program), program.c
        self._error, self._idle_steps, mu = np.inf, 0, first_gap / method.degree
        self._x, self._y, self._s = (
            central_start(program, start.x[: program.core_size], mu, method.core_weight)
            if np.isnan(program.split(start.y)[1]).all()
            else resumed_start(program, start)
        )

    @property
    def point(self) -> Answer:
        """The current iterate."""
        return Answer(Claim.LIMIT, self._x, self._y, self._s)

    @np.errstate(all="ignore")
    def step(self, c: Floats, held_gap: float, logs: Floats | None = None) -> Claim:
        """See `LogStepper.step`."""
        logged = np.zeros(0, dtype=int) if logs is None else np.flatnonzero(logs)
        if logs is not None and not self._y[logged].all():
            self._y = self._y.copy()
            self._y[logged] = logs[logged] / self._s[logged]
        at = self._evaluator.evaluate(self._x, self._y, self._s, 0.0, c)
        if logged.size:
            at = at._replace(gap=at.gap - float(at.s[logged] @ at.y[logged]))
        holding = at.gap < DRIVEN.held * held_gap
        error = at.residual if holding else at.errors[Claim.SOLVED]
        # With logarithms the error stays while the costs move, and the caller decides how long.
        is_idle = 0.5 < error / self._error < 2 and (logs is None or np.array_equal(c, self._c))
        self._idle_steps, self._error, self._c = (self._idle_steps + 1) * is_idle, error, c
        if error <= self._accuracy * (DRIVEN.stagnant_accuracy if self._idle_steps else 1.0):
            return Claim.SOLVED
        if (
            holding
            and self._idle_steps > DRIVEN.most_idle_steps
            and largest(at.r_y) < self._accuracy
        ):
            return Claim.STALLED
        goal = Goal(self._accuracy, held_gap=held_gap, only_centres=holding, logs=logs)
        if (step := self._method.step(at, goal)) is None:
            return Claim.STALLED
        self._x, self._y, self._s = step.x, step.y, step.s
        return Claim.LIMIT
