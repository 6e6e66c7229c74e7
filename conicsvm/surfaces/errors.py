"""Why a model gives no surface, or a useless one."""

from numbers import Integral, Real

import numpy as np

from ..conic import Outcome


class IllPosedError(ValueError):
    """The model is unbounded, infeasible or trivial for these data and parameters.

    `C_range` is the interval of C in which it is not, or None if no C helps.
    """

    def __init__(self, message: str, C_range: tuple[float, float] | None = None) -> None:
        super().__init__(message)
        self.C_range = C_range


class NoSurfaceError(ValueError):
    """The solver gave no point. `outcome` says how it ended."""

    def __init__(self, message: str, outcome: Outcome | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome


class DegenerateSurfaceWarning(UserWarning):
    """The fit is an optimum, but it has no margin or puts every sample on one side."""


def require_positive(*, or_zero: bool = False, **values: object) -> None:
    """Each value is a finite number above 0."""
    for name, value in values.items():
        number = float(value) if isinstance(value, Real) else np.nan
        if not (0 < number < np.inf or (or_zero and number == 0)):
            least = "at least 0" if or_zero else "above 0"
            raise ValueError(f"{name} must be a finite number {least}, but it is {value!r}.")


def require_positive_or_none(**values: object) -> None:
    """Each value is a finite number above 0, or None for its default."""
    given = {name: value for name, value in values.items() if value is not None}
    require_positive(or_zero=False, **given)


def require_counts(**values: object) -> None:
    """Each value is an integer of at least 1."""
    for name, value in values.items():
        if not (isinstance(value, Integral) and int(value) >= 1):
            raise ValueError(f"{name} must be an integer of at least 1, but it is {value!r}.")
