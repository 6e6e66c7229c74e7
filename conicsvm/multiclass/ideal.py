"""The ideal point: each pair's widest margin when no other pair counts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Backend, Solver
from ..conic.arrays import Floats
from .epsilon_constraint import ideal_margins_on
from .training_set import PerPair, TrainingSet


def ideal_margins(
    X: Any,
    y: ArrayLike | None = None,
    *,
    budgets: PerPair | None = None,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    backend: str | Backend = "auto",
    **settings: Any,
) -> Floats:
    """The widest geometric margin of each pair of classes alone, which bounds any classifier's.

    It is 0 for a pair that cannot be separated within its budget, infinite for one that the data
    do not tell apart, and NaN where the solve could not be verified. `settings` are `solve`'s.
    """
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept)
    return ideal_margins_on(solver, data, data.as_budgets(budgets), np.arange(len(data.pairs)))
