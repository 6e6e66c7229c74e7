"""Why a model gives no surface, or a useless one."""

from numbers import Integral, Real

import numpy as np

from ..conic import Outcome

_COUNTS = {
    "n_planes",
    "n_polyhedra",
    "n_functions",
    "n_quadrics",
    "n_ellipsoids",
    "n_init",
    "max_rounds",
}
_NON_NEGATIVE = {"min_decrease", "min_eigenvalue", "feature_price", "radius_penalty"}
_POSITIVE = {"C", "C_unlabelled", "curvature_penalty", "thickness", "gamma"}
_MAY_BE_NONE = {
    "C",
    "C_unlabelled",
    "curvature_penalty",
    "thickness",
    "radius_penalty",
    "max_nodes",
}


class IllPosedError(ValueError):
    """The model is unbounded, infeasible or trivial for these data and parameters.

    `C_range` is the interval of C in which it is not, or None if no C helps.
    """

    def __init__(self, message: str, C_range: tuple[float, float] | None = None) -> None:
        super().__init__(message)
        self.C_range = C_range


class NoSurfaceError(ValueError):
    """The solver gave no point. `outcome` says how it ended."""

    outcome: Outcome


class DegenerateSurfaceWarning(UserWarning):
    """The fit is an optimum, but it has no margin or puts every sample on one side."""


def require_in_range(**values: object) -> None:
    """Refuse a parameter that is outside its range, which is the same in every model."""
    for name, value in values.items():
        number = float(value) if isinstance(value, Real) else np.nan
        if name in _COUNTS and not (isinstance(value, Integral) and number >= 1):
            wanted = "an integer of at least 1"
        elif name == "max_nodes" and not (isinstance(value, Integral) and number >= 0):
            wanted = "an integer of at least 0"
        elif name in _NON_NEGATIVE and not 0 <= number < np.inf:
            wanted = "a finite number at least 0"
        elif name in _POSITIVE and not 0 < number < np.inf:
            wanted = "a finite number above 0"
        else:
            continue
        if value is not None or name not in _MAY_BE_NONE:
            raise ValueError(f"{name} must be {wanted}, but it is {value!r}.")


def require_start(start: object, kind: type, features: int) -> None:
    """Refuse a start that is not a finite surface of this kind, in this many dimensions."""
    if not isinstance(start, kind):
        raise TypeError(
            f"start must be a {kind.__name__} or a result with one, not {type(start).__name__}."
        )
    # The first field of every surface is a point, or a row of them.
    values = list(vars(start).values())
    if (own := np.shape(values[0])[-1]) != features:
        raise ValueError(f"start has {own} features, but the samples have {features}.")
    if not all(np.isfinite(value).all() for value in values):
        raise ValueError("start holds NaN or infinity.")
