"""How far a sample can move before a linear or kernel classifier changes its prediction."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import unique_labels

from ..conic.arrays import Floats, dense
from ..models.data import as_weights
from .boundary import distances_from_scores
from .geometric import GeometricMarginSVC
from .wrappers import final_input, final_model

_CHECKED_ROWS = 64  # a score that is not linear shows on nearly any row
_SCORE_NOISE = 1e-4  # of the size of a score's terms; above the rounding of single precision


def boundary_distance(estimator: Any, X: Any) -> Floats:
    """Each row's Euclidean distance to the nearest point that is classified otherwise.

    The distance is in the space where the classifier is linear, as its margins are: after a
    pipeline's transformers, and in the kernel's space for a kernel.

    Parameters
    ----------
    estimator
        A fitted `GeometricMarginSVC`, or any linear classifier with one score for each class (or
        one in all for two classes). It may be in a pipeline or a search.
    X
        The rows.

    Returns
    -------
    ndarray
        A distance for each row.

    Raises
    ------
    TypeError
        For any other classifier.

    Examples
    --------
    >>> boundary_distance(GeometricMarginSVC(C=10).fit([[0], [2]], [0, 1]), [[4]]).round(3)
    array([3.])
    """
    return _distances(final_model(estimator), final_input(estimator, X))


def robust_accuracy(
    estimator: Any, X: Any, y: ArrayLike, radius: float, *, sample_weight: ArrayLike | None = None
) -> float:
    """The share of the rows that are classified correctly, with a `boundary_distance` ≥ `radius`.

    No perturbation shorter than `radius` makes one of those rows wrong. At 0 it is the accuracy.
    As a scorer, pass `scoring=functools.partial(robust_accuracy, radius=0.5)`.

    Parameters
    ----------
    estimator, X
        As in `boundary_distance`.
    y
        The true labels.
    radius
        The length of the perturbation to withstand.
    sample_weight
        The rows' weights in the share.

    Returns
    -------
    float
        The share.

    Examples
    --------
    >>> model = GeometricMarginSVC(C=10).fit([[0], [2]], [0, 1])
    >>> float(robust_accuracy(model, [[1.5], [4]], [1, 1], radius=1))
    0.5
    """
    if not (isinstance(radius, Real) and radius >= 0):
        raise ValueError(f"radius must be a number that is at least 0, not {radius!r}.")
    robust = robust_radii(estimator, X, y) >= radius
    weights = None if sample_weight is None else as_weights(sample_weight, robust.size)
    return float(np.average(robust, weights=weights))


def robust_radii(estimator: Any, X: Any, y: ArrayLike) -> Floats:
    """The largest radius at which each row counts as robust: its distance, or −∞ if it is wrong."""
    model, features, labels = final_model(estimator), final_input(estimator, X), column_or_1d(y)
    distances = _distances(model, features)
    check_consistent_length(distances, labels)
    unique_labels(labels, model.classes_)  # refuses text against numbers, which would all be wrong
    return np.where(model.predict(features) == labels, distances, -np.inf)


def _distances(model: Any, X: Any) -> Floats:
    if isinstance(model, GeometricMarginSVC):
        return model.boundary_distance(X)
    coef, intercept = linear_form(model)
    scores = np.asarray(model.decision_function(X), dtype=float)
    scores = scores.reshape(len(scores), -1)
    _require_linear(model, X, scores, coef, intercept)
    if len(coef) == 1:  # the one score is the second class's lead
        scores, coef = np.pad(scores, [(0, 0), (1, 0)]), np.pad(coef, [(1, 0), (0, 0)])
    distances = distances_from_scores(scores, pdist(coef))
    predicted, winners = model.predict(X), model.classes_[scores.argmax(axis=1)]
    if predicted.shape != winners.shape or distances[predicted != winners].any():
        raise _refusal(model, "does not predict the class with the largest score")
    return distances


def linear_form(model: Any) -> tuple[Floats, Floats]:
    """The weights and the intercept of each score."""
    if not (hasattr(model, "classes_") and hasattr(model, "decision_function")):
        raise _refusal(model, "is not a classifier with a decision_function")
    count = len(model.classes_)
    # Three classes have three pairs, so the shape of coef_ would not give this away.
    if isinstance(model, SVC | NuSVC) and count > 2:
        raise _refusal(model, "has one score for each pair of classes, and predicts by their votes")
    if isinstance(model, OneVsRestClassifier):
        coefs, intercepts = zip(*map(linear_form, model.estimators_), strict=True)
        return np.vstack(coefs), np.concatenate(intercepts)
    if not (hasattr(model, "coef_") and hasattr(model, "intercept_")):
        raise _refusal(model, "has no coef_ and intercept_")
    coef = np.atleast_2d(dense(model.coef_)).astype(float)
    if coef.shape[:-1] != (1 if count == 2 else count,):
        raise _refusal(model, f"has a coef_ of shape {coef.shape} for {count} classes")
    return coef, np.broadcast_to(model.intercept_, len(coef))


def _require_linear(model: Any, X: Any, scores: Floats, coef: Floats, intercept: Floats) -> None:
    """Attributes called coef_ and intercept_ do not yet show that the scores come from them."""
    rows, found = check_array(X, accept_sparse="csr")[:_CHECKED_ROWS], scores[:_CHECKED_ROWS]
    noise = _SCORE_NOISE * (abs(rows) @ abs(coef.T) + abs(intercept)).max()
    linear = rows @ coef.T + intercept
    if found.shape != linear.shape or abs(found - linear).max() > noise:
        raise _refusal(model, "has scores other than X @ coef_.T + intercept_")


def _refusal(model: Any, fault: str) -> TypeError:
    return TypeError(
        f"{type(model).__name__} {fault}. This needs a GeometricMarginSVC, "
        "or a linear classifier with one score for each class, such as LinearSVC or "
        "LogisticRegression."
    )
