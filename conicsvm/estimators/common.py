"""What all the estimators share: checking their input, and reporting an unverified fit."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..conic import Outcome, Status
from ..conic.arrays import Floats, Matrix, as_matrix
from ..models.data import LabelledData

type ClassWeight = Mapping[Any, float] | str | None

# `as_matrix` tests finiteness, and names the row and column at fault.
_ARRAY_RULES = {"accept_sparse": "csr", "ensure_all_finite": False}


def training_input(estimator: Any, X: Any, y: ArrayLike) -> tuple[Matrix, NDArray[Any]]:
    """X and y for `fit`, recording the features' count and names on the estimator.

    A numeric X keeps its type and is not copied; a sparse one becomes a CSR array.
    """
    X, labels = validate_data(estimator, X, y, **_ARRAY_RULES)
    if not isinstance(labels[0], str):  # text is never a measurement, and is slow to sort
        check_classification_targets(labels)
    return as_matrix(X), labels


def prediction_input(estimator: Any, X: Any) -> Matrix:
    """X for a fitted estimator, with the features that it was fitted on."""
    check_is_fitted(estimator)
    return as_matrix(validate_data(estimator, X, reset=False, **_ARRAY_RULES))


def class_weighted(data: LabelledData, class_weight: ClassWeight) -> LabelledData:
    """The data with each sample's weight multiplied by its class's.

    `class_weight` is {label: weight}, with 1 for other classes, or "balanced", which gives every
    class the same total weight.
    """
    if class_weight is None:
        return data
    if isinstance(class_weight, Mapping):
        factors = _named_class_weights(class_weight, data.classes.tolist())
    else:
        codes, used = np.arange(data.classes.size), data.codes >= 0
        weights = None if data.weights is None else data.weights[used]
        factors = compute_class_weight(
            class_weight, classes=codes, y=data.codes[used], sample_weight=weights
        )
    return data.weighted(factors[data.codes])


def _named_class_weights(class_weight: Mapping[Any, float], labels: list[Any]) -> Floats:
    """scikit-learn would look a label such as "01" or 1.5 up as an integer."""
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a rare class. That is no misspelling if all the classes present are named.
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
    factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=float)
    if not (np.isfinite(factors) & (factors >= 0)).all() or not factors.any():
        raise ValueError(f"class_weight must be finite, at least 0 and not all 0: {class_weight}.")
    return factors


def warn_if_unverified(estimator: Any, outcome: Outcome) -> None:
    """Warn the caller of `fit`, with the reason, unless the outcome is optimal."""
    if outcome.status != Status.OPTIMAL:
        reason = outcome.reason or f"The residuals are {outcome.kkt}."
        warnings.warn(
            f'{type(estimator).__name__} ended unverified, with the status "{outcome.status}". '
            f"{reason}",
            ConvergenceWarning,
            stacklevel=4,
        )
