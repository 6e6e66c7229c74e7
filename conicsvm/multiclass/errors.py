"""Why a result has no classifier."""

from collections.abc import Sequence
from typing import Any


class NoClassifierError(ValueError):
    """The model is infeasible, or the solver gave no point."""


class NotSeparableError(NoClassifierError):
    """No linear classifier gets every sample right.

    `rows` are row numbers of X, from 0, that are inseparable on their own; `classes` are theirs.
    """

    def __init__(self, message: str, classes: Sequence[Any] = (), rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.classes, self.rows = tuple(classes), list(rows)
