"""What the error of a kernel's features could do to a fit.

The features' Gram matrix differs from the kernel's by a matrix E, of dropped directions and
rounding. A classifier on the features is one for the kernel too, so only its optimality is in
doubt: the multipliers α that prove it lose αᵀEα of their dual bound.
"""

import numpy as np

from ..conic.arrays import Floats, Indices
from ..multiclass import Result, TrainingSet
from ..multiclass.margins import class_scores
from ..multiclass.support import support_rows
from .embedding import Embedding


def near_rows(data: TrainingSet, result: Result, room: float) -> Indices:
    """The rows that clear some margin by less than the share `room` of its σ."""
    assert result.point is not None
    scores = class_scores(data, result.classifier)
    return support_rows(scores, data.members, result.point.sigma * (1 + room))


def lost_bound(
    embedding: Embedding, data: TrainingSet, result: Result, C: float, functional: bool
) -> float:
    """The share of (O)'s objective, or of a widened margin, that E could account for.

    At (O)'s optimum the multipliers sum to twice the squared norms plus the cost of the slacks,
    none exceeds the price of a slack, and only support vectors have any. A widening is judged by
    the same sums, pair by pair.
    """
    count = data.classes.size
    price = count * C * (1.0 if data.weights is None else data.weights.max())
    costs = count * C * result.budgets if np.isfinite(C) else np.zeros(len(data.pairs))
    assert result.point is not None
    support = near_rows(data, result, 0.0)
    entry, norm = embedding.error(support), embedding.error_norm(support)
    with np.errstate(divide="ignore"):
        squares = result.point.norms**2 if functional else result.history[0] ** -2.0
    squares = np.where(np.isfinite(squares), squares, 0.0)

    def lost(total: Floats | float) -> Floats:
        return np.asarray(total * np.fmin(entry * total, norm * price * (count - 1)) / (2 * count))

    objective = squares.sum() + costs.sum()
    share = float(lost(objective + squares.sum()) / objective) if objective else np.inf
    if functional:
        return share
    counted = ~result.point.indistinct & (squares > 0)
    # A margin changes by half as much as the squared norm.
    return float((lost(2 * squares + costs)[counted] / (2 * squares[counted])).max(initial=share))
