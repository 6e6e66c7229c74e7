"""The classifier that an improving method starts from."""

from dataclasses import replace

import numpy as np

from ..conic import Status
from .classifier import Classifier
from .margins import Measured
from .result import Result
from .training_set import PerPair, TrainingSet


def measure_start(
    data: TrainingSet, start: Classifier | Result, budgets: PerPair | None
) -> Measured:
    """The start with its margins, which must be positive. A result brings its own budgets."""
    if isinstance(start, Result):
        budgets = start.budgets if budgets is None else budgets
        start = start.classifier
    if not isinstance(start, Classifier):
        raise TypeError(f"start must be a Classifier or a result, not {type(start).__name__}.")
    if not data.fit_intercept and start.intercept.any():
        raise ValueError("The start has an intercept, but fit_intercept is False.")
    measured = Measured.of(data, start, data.as_budgets(budgets))
    if (bad := np.flatnonzero(~(measured.margins > 0))).size:
        raise ValueError(
            f"The start has no positive margin between the classes {data.pair_labels(bad[0])}. "
            "Start from a classifier that separates the data, or give the budgets of a soft result."
        )
    return measured


def dead_end(base: Result) -> Result | None:
    """(O)'s result, never as optimal, if no method can go on from it; otherwise None."""
    if base.status != Status.LIMIT and (base.margins > 0).all():
        return None
    if base.status != Status.OPTIMAL:
        return base
    reason = "(O) leaves some pair no positive margin to widen, so this is its classifier."
    return replace(base, status=Status.INACCURATE, reason=reason)
