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
    """The score of each point of a front, as a `GeometricMarginSVC`.

    Parameters
    ----------
    front
        From `pareto_front`.
    X, y, sample_weight
        The validation data.
    scoring
        The name of a scikit-learn scorer, or a function of (estimator, X, y) for which more is
        better. By default it is the accuracy.

    Returns
    -------
    ndarray
        A score for each point.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> print(score_points(pareto_front(X, y, n_points=4), X, y).min())
    1.0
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
    """The point that scores best on validation data; see `score_points` and `ParetoFront.best`.

    Parameters
    ----------
    front, X, y, scoring, sample_weight
        As in `score_points`.

    Returns
    -------
    FrontPoint
        The point, for `GeometricMarginSVC.from_point`.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> front = pareto_front(X, y, n_points=4)
    >>> GeometricMarginSVC.from_point(choose_point(front, X, y)).score(X, y)
    1.0
    """
    return front.best(score_points(front, X, y, scoring, sample_weight=sample_weight))
