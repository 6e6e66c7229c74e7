"""The classifier that a model starts from."""

from dataclasses import replace

import numpy as np

from ..conic import Status
from .classifier import Classifier
from .margins import MeasuredClassifier, require_same_problem
from .pairs import PerPair
from .result import Result
from .training_set import TrainingSet


def as_classifier(data: TrainingSet, start: Classifier | Result) -> Classifier:
    """The classifier of a user's `start=`, which must suit the data."""
    classifier = start.classifier if isinstance(start, Result) else start
    if not isinstance(classifier, Classifier):
        raise TypeError(f"start must be a Classifier or a result, not {type(start).__name__}.")
    require_same_problem(data, classifier)
    if not np.isfinite(classifier.coef.sum() + classifier.intercept.sum()):
        raise ValueError("start holds NaN or infinity.")
    return classifier


def measure_start(
    data: TrainingSet, start: Classifier | Result, budgets: PerPair | None
) -> MeasuredClassifier:
    """The start with its margins, which must be positive. A result brings its own budgets."""
    budgets = start.budgets if budgets is None and isinstance(start, Result) else budgets
    start = as_classifier(data, start)
    if not data.fit_intercept and start.intercept.any():
        raise ValueError("The start has an intercept, but fit_intercept is False.")
    point = MeasuredClassifier.of(data, start, data.pairs.finite_values(budgets, "budgets"))
    if (bad := np.flatnonzero(~(point.margins > 0))).size:
        raise ValueError(
            f"The start has no positive margin between the classes {data.pairs.labels[bad[0]]}. "
            "Start from a classifier that separates the data, or give the budgets of a soft result."
        )
    return point


def unless_widenable(base: Result) -> Result | None:
    """None if (O)'s result can be widened, or else the result to return in its place."""
    if base.status != Status.LIMIT and (base.margins > 0).all():
        return None
    if base.status != Status.OPTIMAL:
        return base
    reason = "(O) leaves some pair no positive margin to widen, so this is its classifier."
    return replace(base, status=Status.INACCURATE, reason=reason)
