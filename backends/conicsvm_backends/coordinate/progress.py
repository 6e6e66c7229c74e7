"""Judging from the errors so far whether more rounds are worth their work."""

import numpy as np

from .tuning import PROGRESS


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
        recent = self._errors[-PROGRESS.most_idle_rounds :]
        return len(recent) == PROGRESS.most_idle_rounds and recent[-1] >= recent[0]

    def is_too_slow(self, patience: float) -> bool:
        """Whether, at the rate of the latter half of the work, the rest would exceed `patience`."""
        work, logs = self._work[-1], np.log(self._errors)
        if work < min(PROGRESS.least_patience * patience, PROGRESS.telling_work):
            return False
        fall = np.interp(work / 2, self._work, logs) - logs[-1]
        return not logs[-1] * work / 2 <= fall * patience
