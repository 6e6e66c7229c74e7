"""Judging from the errors so far whether more rounds are worth their work."""

import numpy as np

_MOST_IDLE_ROUNDS = 40  # the error swings under momentum, but seldom for so long
# The rate of progress is believed after this share of the patience, or after so much work.
_LEAST_PATIENCE, _TELLING_WORK = 0.5, 15.0


class Progress:
    """The least error so far, against the work done. An error of 1 ends a run."""

    def __init__(self) -> None:
        self._work: list[float] = []
        self._errors: list[float] = []

    def record(self, work: float, error: float) -> None:
        """Add a round, after which so much work has been done in all."""
        self._work.append(work)
        self._errors.append(min([error, *self._errors[-1:]]))

    @property
    def is_idle(self) -> bool:
        """Whether many rounds have gained nothing."""
        recent = self._errors[-_MOST_IDLE_ROUNDS:]
        return len(recent) == _MOST_IDLE_ROUNDS and recent[-1] >= recent[0]

    def is_too_slow(self, patience: float) -> bool:
        """Whether, at the rate of the latter half of the work, the rest would exceed `patience`."""
        work, logs = self._work[-1], np.log(self._errors)
        if work < min(_LEAST_PATIENCE * patience, _TELLING_WORK):
            return False
        fall = np.interp(work / 2, self._work, logs) - logs[-1]
        return not logs[-1] * work / 2 <= fall * patience
