"""A fit that predicts the same class for every training row: noticing it, and saying why."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from ..conic.arrays import Floats, Mask, Matrix, dense
from ..models.data import LabelledData

# Nearly any fit shows two classes on this many rows, which spares it a pass over the others.
_PROBED_ROWS = 32
# Scores are in units of the margin. The objective is quadratic in w, so a solve to the default
# 1e-6 leaves them uncertain by its square root.
_SCORE_NOISE = 1e-3
# A class with over this many times the weight of another can hide it, even if both are in plain
# view. Between balanced and that, it is blamed only for want of another cause.
_OUTWEIGHS, _BALANCED = 2.0, 1.05


class OneClassWarning(UserWarning):
    """The fitted classifier predicts the same class for every training row."""


def one_class_scores(scores_of: Callable[[Matrix], Floats], data: LabelledData) -> Floats | None:
    """The m × k scores of the training rows if one class wins on all of them, or else None."""
    used = np.flatnonzero(data.codes >= 0)
    if np.ptp(scores_of(data.X[used[:: 1 + used.size // _PROBED_ROWS]]).argmax(axis=1)):
        return None
    scores = scores_of(data.X)[used]
    return None if np.ptp(scores.argmax(axis=1)) else scores


def is_constant(scores: Floats, indistinct: Mask) -> bool:
    """Whether the optimum is w = 0, so that the weights behind these scores are solver error.

    `indistinct` marks the pairs of classes that a constant serves as well as the fit does.
    """
    winner = scores[0].argmax()
    rivals = (np.transpose(np.triu_indices(scores.shape[1], 1)) == winner).any(axis=1)
    return bool(indistinct[rivals].all() and np.ptp(scores, axis=0).max() <= _SCORE_NOISE)


def warn_of_one_class(estimator: Any, data: LabelledData, scores: Floats, C: float) -> None:
    """Warn the caller of `fit`, given the weighted training data and `one_class_scores`."""
    winner, used = int(scores[0].argmax()), data.codes >= 0
    totals = np.bincount(data.codes[used], None if data.weights is None else data.weights[used])
    causes = _too_dear_weights(data.X, C, float(totals.min()))
    if totals[winner] > (_OUTWEIGHS if causes else _BALANCED) * totals.min():
        causes.append(
            f"That class has {totals[winner] / totals.sum():.0%} of the rows, by weight: try "
            'class_weight="balanced" (in the shell, --set class_weight=balanced).'
        )
    advice = " ".join(causes) or "It finds no difference between the classes: try another kernel."
    warnings.warn(
        f"{type(estimator).__name__} predicts {data.classes.tolist()[winner]!r} for every "
        f"training row. {advice}",
        OneClassWarning,
        stacklevel=4,
    )


def _too_dear_weights(X: Matrix, C: float, lightest: float) -> list[str]:
    """Causes for which a feature's weight would cost more than the errors that it saves.

    Moving the scores by 1 along a feature costs about 1/variance, and can save about C for each
    row of the lightest class.
    """
    rows = X.astype(float, copy=False)
    variances = mean_variance_axis(rows, axis=0)[1] if sparse.issparse(X) else rows.var(axis=0)
    ranges = np.ravel(dense(rows.max(axis=0)) - dense(rows.min(axis=0)))
    too_dear, causes = (ranges > 0) & (C * lightest * variances < 1), []
    # A 0/1 or a standardised feature spans 1 or more, so its units are not at fault.
    if (small := too_dear & (ranges < 1)).any():
        causes.append(
            f"Features that span as little as {ranges[small].min():.2g} are too small for C = "
            f"{C:g}: try a StandardScaler (in the shell, --standardize)."
        )
    if C < 1 and (too_dear & ~small).any():
        causes.append(f"C = {C:g} makes errors cheap: try a larger C.")
    return causes
