"""The default widening under an exact kernel, by the method of multipliers.

An interior-point run must factor every row that comes near a margin on its way. A Newton step on
the augmented Lagrangian factors only those that are on one now, and needs no features. Nothing here
is trusted: the checker judges the end point and its multipliers.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...conic.arrays import Floats, Mask
from ...conic.runtime.threads import one_blas_thread
from ...models.data import LabelledData
from ...multiclass import Classifier, TrainingSet
from ...multiclass.margins import MeasuredClassifier
from ...multiclass.widening.claimed import ClaimedWidening
from .columns import Columns
from .dual import Dual, DualPoint
from .functions import Kernel
from .lagrangian import NO_PRICE, Lagrangian, Multipliers, Rows
from .newton_step import Point, inverse_laplacian, newton_step

# A small first penalty takes the fewest steps, but may let two classes merge, which shows as a gain
# that runs away. The steps then begin again with the next.
_FIRST_PENALTIES, _RUNAWAY_GAIN = (3.0, 24.0, 200.0), 30.0
_GROWTH, _LAST_PENALTY = 2.0, 1e5
_GOOD_STEP = (
    0.5  # after a step this long the estimates move, and after a full one the penalty grows
)
_MOST_STEPS = 150  # about five times the usual number
# More free rows than this many, plus so many for each that (O) uses, call for a larger penalty.
_MOST_FREE, _FREE_PER_USED = 1000, 1.0
_LEAST_WORTH = 1e-2  # of a typical α; a pair with no row on its margin counts as having this much
_LINE_STEPS, _LINE_TOLERANCE = 12, 0.1
# The steps end when a lead is wrong by no more than this share of σ, and the gains, in total, move
# by no more than that.
_SETTLED, _SETTLED_GAINS = 1e-7, 2e-5
_NEAR = 1e-3  # of σ
_RANK = 1e-12  # of the largest eigenvalue


@dataclass(frozen=True, eq=False)
class Widened:
    """The end point, its multipliers, and the samples near its margins.

    The pairs' pulls are `stiff_mixes` times the functions with the coefficients `balanced`.
    """

    point: Point
    multipliers: Floats
    prices: Floats
    stiff_mixes: Floats
    balanced: Floats
    near: Mask

    def claim(self, data: TrainingSet, features: Floats) -> ClaimedWidening:
        """The same on features that span the `near` samples."""
        coef, intercept = self.point.coefficients @ features, self.point.intercept
        classifier = Classifier(coef, intercept, data.classes)
        pulls = self.stiff_mixes @ (self.balanced @ features)
        return ClaimedWidening(classifier, self.multipliers, self.prices, pulls)


@one_blas_thread()
@np.errstate(all="ignore")
def widened_point(
    kernel: Kernel,
    samples: LabelledData,
    dual: Dual,
    optimum: DualPoint,
    C: float,
    interrupted: Callable[[], bool],
) -> Widened | None:
    """The Pareto point that widening reaches from (O)'s `optimum`, or None if it is not found."""
    columns, rows = Columns(kernel, samples.X), Rows(dual, samples.weights)
    coefficients = dual.coefficients(optimum.alpha)
    scores = columns.scores(coefficients)
    first = _measured(samples, dual, optimum, scores, C)
    if first.indistinct.any() or not (np.isfinite(first.margins) & (first.margins > 0)).all():
        return None
    point = Point(coefficients, scores, optimum.intercept, first.sigma)
    lagrangian, estimates = _start(rows, first, optimum, C)
    for penalty in _FIRST_PENALTIES:
        with suppress(np.linalg.LinAlgError, _Runaway):
            return _follow(columns, lagrangian, point, estimates, penalty, interrupted)
    return None


class _Runaway(ArithmeticError):
    """A pair's margin grows without end."""


def _follow(
    columns: Columns,
    lagrangian: Lagrangian,
    point: Point,
    estimates: Multipliers,
    penalty: float,
    interrupted: Callable[[], bool],
) -> Widened | None:
    """Newton steps, between which the estimates move and the penalty grows, until they settle."""
    rows, margins = lagrangian.rows, lagrangian.margins
    most_free, predict = _MOST_FREE + _FREE_PER_USED * estimates.rows.size, False
    gains = np.ones(len(rows.mixes))
    for _ in range(_MOST_STEPS):
        lagrangian.centre(estimates, penalty)
        norms = np.sqrt(rows.products(point.coefficients, point.scores))
        last_gains, gains = gains, np.maximum(point.sigma / norms / margins, 1.0)
        if not gains.max() < _RUNAWAY_GAIN:
            raise _Runaway
        unclipped = lagrangian.unclipped(_shortfalls(rows, point))
        if predict:
            now = lagrangian.predicted(unclipped, point.sigma, norms)
        else:
            now = lagrangian.at(np.arange(unclipped.size), unclipped, point.sigma, norms)
        if interrupted():
            return None
        if np.count_nonzero(~now.at_price) > most_free:
            penalty, most_free, predict = penalty * _GROWTH, most_free * _GROWTH**0.25, False
            continue
        stiffness = margins * (lagrangian.rewards * gains + now.floors) / norms
        step = newton_step(columns, lagrangian, point, now, stiffness, penalty)
        length, reached = _line_search(lagrangian, point, step, unclipped, gains)
        point, moved = point.moved(step, length), _distance(lagrangian, estimates, reached)
        drift = np.abs(gains / last_gains - 1).sum()
        if length == 1 and moved < _SETTLED and drift < _SETTLED_GAINS:
            return _widened(lagrangian, point, reached)
        if predict := length > _GOOD_STEP:
            estimates = reached
        if length == 1:
            penalty = min(penalty * _GROWTH, _LAST_PENALTY)
    return None


def _measured(
    samples: LabelledData, dual: Dual, optimum: DualPoint, scores: Floats, C: float
) -> MeasuredClassifier:
    """(O)'s classifier, measured on the few features that its own weight vectors span."""
    values, vectors = np.linalg.eigh(dual.coefficients(optimum.alpha) @ scores.T)
    real = values > _RANK * values[-1]
    lengths, vectors = np.sqrt(values[real]), vectors[:, real]
    data = TrainingSet(
        replace(samples, X=scores.T @ (vectors / lengths)), fit_intercept=dual.fit_intercept
    )
    classifier = Classifier(vectors * lengths, optimum.intercept, samples.classes)
    return MeasuredClassifier.of(
        data, classifier, None if np.inf > C else np.zeros(len(data.pairs))
    )


def _start(
    rows: Rows, first: MeasuredClassifier, optimum: DualPoint, C: float
) -> tuple[Lagrangian, Multipliers]:
    """(O)'s multipliers, each pair's scaled to what its σ is now worth."""
    alpha = optimum.alpha[rows.other, rows.sample]
    used, soft = np.flatnonzero(alpha), first.budgets > 0
    alpha, price = alpha[used], np.where(soft, C / 2, 0.0)
    totals, counts = rows.totals(used, alpha), rows.totals(used, np.ones(used.size))
    scale = (
        1 / first.sigma / np.maximum(totals - price * first.budgets, _LEAST_WORTH * alpha.mean())
    )
    typical = np.where(counts > 0, scale * totals / counts, 1 / first.sigma)
    none = np.zeros(soft.size)
    prices, alpha = np.where(soft, scale * price, NO_PRICE), alpha * scale[rows.pair[used]]
    estimates = Multipliers(used, alpha, alpha < 0, prices, none, none > 0)
    return Lagrangian(rows, first.sigma, first.budgets, first.margins, typical), estimates


def _shortfalls(rows: Rows, point: Point) -> Floats:
    return point.sigma[rows.pair] - rows.leads(point.scores + point.intercept[:, None])


def _line_search(
    lagrangian: Lagrangian, point: Point, step: Point, unclipped: Floats, gains: Floats
) -> tuple[float, Multipliers]:
    """The length, at most 1, at which the Lagrangian stops falling, and the multipliers there."""
    rows, rewards = lagrangian.rows, lagrangian.rewards
    change = _shortfalls(rows, step)
    rate = lagrangian.row_penalty[rows.pair] * change
    moving = np.flatnonzero((unclipped > 0) | (unclipped + rate > 0))
    unclipped, rate = unclipped[moving], rate[moving]
    squares, cross, step_squares = (
        rows.products(left.coefficients, right.scores)
        for left, right in [(point, point), (step, point), (step, step)]
    )

    def slope_at(length: float) -> tuple[float, Multipliers]:
        norms = np.sqrt(squares + length * (2 * cross + length * step_squares))
        at = lagrangian.at(
            moving, unclipped + length * rate, point.sigma + length * step.sigma, norms
        )
        on_norms = lagrangian.margins * (rewards * gains + at.floors) / norms
        slope = at.alpha @ change[at.rows] + on_norms @ (cross + length * step_squares)
        return float(slope - (lagrangian.spent(at) + rewards + at.floors) @ step.sigma), at

    (first, start), (slope, at) = slope_at(0.0), slope_at(1.0)
    if slope <= _LINE_TOLERANCE * abs(first) + _SETTLED**2:
        return 1.0, at
    if first >= 0:
        return 0.0, start
    low, high = (0.0, first), (1.0, slope)
    for _ in range(_LINE_STEPS):
        length = low[0] + (high[0] - low[0]) * min(max(low[1] / (low[1] - high[1]), 0.2), 0.8)
        slope, at = slope_at(length)
        if abs(slope) < _LINE_TOLERANCE * -first:
            break
        low, high = (low, (length, slope)) if slope > 0 else ((length, slope), high)
    return length, at


def _distance(lagrangian: Lagrangian, old: Multipliers, new: Multipliers) -> float:
    """The largest change of a multiplier over its penalty, which is a violation, in units of σ⁰."""
    rows = lagrangian.rows
    both = np.append(old.rows, new.rows)
    change = np.bincount(both, np.append(-old.alpha, new.alpha))[both]
    on_rows = np.abs(change) * (lagrangian.rewards / lagrangian.row_penalty)[rows.pair[both]]
    on_floors = np.abs(new.floors - old.floors) * lagrangian.rewards / lagrangian.floor_penalty
    return float(max(on_rows.max(), on_floors.max()))


def _widened(lagrangian: Lagrangian, point: Point, found: Multipliers) -> Widened:
    rows, mixes = lagrangian.rows, lagrangian.rows.mixes
    worth = rows.totals(found.rows, found.alpha) - lagrangian.spent(found)
    stiffness = worth * point.sigma / rows.products(point.coefficients, point.scores)
    # These pulls on the pairs' v balance those of the rows exactly.
    balanced = inverse_laplacian(mixes, stiffness) @ rows.coefficients(found.rows, found.alpha)
    multipliers = np.zeros(rows.shape)
    multipliers[rows.other[found.rows], rows.sample[found.rows]] = found.alpha
    near = np.asarray(multipliers.any(axis=0))
    near[rows.sample[_shortfalls(rows, point) > -_NEAR * point.sigma[rows.pair]]] = True
    return Widened(point, multipliers, found.prices, stiffness[:, None] * mixes, balanced, near)
