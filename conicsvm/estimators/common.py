"""What all the estimators share: checking their input, and reporting an unverified fit."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..conic import Outcome, Status
from ..conic.arrays import Floats, Indices, Matrix, dense
from ..multiclass.inputs import as_matrix, as_weights, encode_labels

ClassWeight: TypeAlias = Mapping[Any, float] | str | None

_MERGED_ENTRIES = 1 << 14  # up to here, sorting the rows costs nothing beside a solve


def training_input(
    estimator: Any, X: Any, y: ArrayLike, *, accept_sparse: bool = True
) -> tuple[Matrix, NDArray[Any]]:
    """X and y for `fit`, recording the features' count and names on the estimator.

    A numeric X keeps its type and is not copied; a sparse one becomes a CSR array.
    """
    X, labels = validate_data(estimator, X, y, **_array_rules(accept_sparse))
    if not isinstance(labels[0], str):  # text is never a measurement, and is slow to sort
        check_classification_targets(labels)
    return as_matrix(X), labels


def prediction_input(estimator: Any, X: Any, *, accept_sparse: bool = True) -> Matrix:
    """X for a fitted estimator, with the features that it was fitted on."""
    check_is_fitted(estimator)
    return as_matrix(validate_data(estimator, X, reset=False, **_array_rules(accept_sparse)))


def _array_rules(accept_sparse: bool) -> dict[str, Any]:
    # `as_matrix` tests finiteness, and names the row and column at fault.
    return {"accept_sparse": "csr" if accept_sparse else False, "ensure_all_finite": False}


def combined_weights(
    y: NDArray[Any], sample_weight: ArrayLike | None, class_weight: ClassWeight = None
) -> Floats | None:
    """Each sample's weight times its class's, or None if neither is given.

    `class_weight` is {label: weight}, with 1 for other classes, or "balanced", which gives every
    class the same total weight.
    """
    weights = None if sample_weight is None else as_weights(sample_weight, len(y))
    if class_weight is None:
        return weights
    classes, codes = encode_labels(y, len(y))
    if isinstance(class_weight, Mapping):
        factors = _named_class_weights(class_weight, classes.tolist())
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    else:
        raise ValueError(
            f'class_weight must be None, "balanced" or {{label: weight}}, not {class_weight!r}.'
        )
    combined: Floats = factors[codes] if weights is None else factors[codes] * weights
    if not combined.any():
        raise ValueError("class_weight leaves every sample with a weight of zero.")
    return combined


def _named_class_weights(class_weight: Mapping[Any, float], labels: list[Any]) -> Floats:
    unknown = [label for label in class_weight if label not in labels]
    # A fold may lack a rare class. That is no misspelling if all the classes present are named.
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
    factors = np.array([class_weight.get(label, 1.0) for label in labels], dtype=float)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and at least 0: {dict(class_weight)}.")
    return factors


def distinct_rows(
    X: Matrix, y: NDArray[Any], weights: Floats | None
) -> tuple[Indices, Floats | None] | None:
    """The numbers of a small data set's distinct rows, in a fixed order, and their total weights.

    Rows of weight zero are left out. Fitting on the rest gives the same digits whether a row is
    repeated or weighted, and in any order of the rows. A large X gets None, since it would have to
    be copied; the two fits then agree to the solver's tolerance.
    """
    if X.shape[0] * X.shape[1] > _MERGED_ENTRIES:
        return None
    kept = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    table = np.empty((len(y), X.shape[1] + 1))
    table[:, 0] = encode_labels(y, len(y))[1]
    table[:, 1:] = dense(X)
    keys = (table[kept] + 0.0).view(f"V{table.strides[0]}").ravel()  # adding 0 turns −0 into 0
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(group, None if weights is None else weights[kept]).astype(float)
    return kept[first], None if (totals == 1).all() else totals


def warn_if_unverified(estimator: Any, outcome: Outcome) -> None:
    """Warn the caller of `fit`, with the reason, unless the outcome is optimal."""
    if outcome.status != Status.OPTIMAL:
        reason = outcome.reason or f"The residuals are {outcome.kkt}."
        warnings.warn(
            f'{type(estimator).__name__} ended unverified, with the status "{outcome.status}". '
            f"{reason}",
            ConvergenceWarning,
            stacklevel=3,
        )
