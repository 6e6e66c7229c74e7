"""The classifier inside pipelines and searches, and the rows as it sees them."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def final_model(estimator: Any) -> Any:
    """The fitted classifier inside any pipelines and searches."""
    return _unwrapped(estimator)[0]


def final_input(estimator: Any, X: Any) -> Any:
    """X after the transformers that come before `final_model`."""
    for step in _unwrapped(estimator)[1]:
        # A sampler, such as imbalanced-learn's SMOTE, acts only during a fit.
        if step not in (None, "passthrough") and not hasattr(step, "fit_resample"):
            X = step.transform(X)
    return X


def _unwrapped(estimator: Any) -> tuple[Any, list[Any]]:
    check_is_fitted(estimator)
    before = []
    while True:
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif isinstance(estimator, Pipeline):
            before += [step for _, step in estimator.steps[:-1]]
            estimator = estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            return estimator, before
