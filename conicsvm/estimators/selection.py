"""Choosing a point of a Pareto front on validation data."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import check_scoring

from ..conic.arrays import Floats
from ..multiclass.front import FrontPoint, ParetoFront
from .geometric import GeometricMarginSVC

type Scoring = str | Callable[..., float] | None


def score_points(
    front: ParetoFront,
    X: Any,
    y: ArrayLike,
    scoring: Scoring = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """The score on X and y of each point of the front, as a `GeometricMarginSVC`.

    `scoring` is the name of a scikit-learn scorer, or a function of (estimator, X, y) for which
    more is better. By default it is the accuracy.
    """
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be one scorer or its name, not {scoring!r}.")
    scorer = check_scoring(GeometricMarginSVC(), scoring)
    weights = {} if sample_weight is None else {"sample_weight": sample_weight}
    # `front.verified` already tells which points are in doubt, and `best` passes over them.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        models = [GeometricMarginSVC.from_point(point) for point in front]
    return np.array([float(scorer(model, X, y, **weights)) for model in models])


def choose_point(
    front: ParetoFront,
    X: Any,
    y: ArrayLike,
    scoring: Scoring = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> FrontPoint:
    """The point that scores best on validation data; see `score_points` and `ParetoFront.best`."""
    return front.best(score_points(front, X, y, scoring, sample_weight=sample_weight))
