"""A rough solution of (O)'s dual, by Davis and Yin's splitting of three operators.

A kernel's few large eigenvalues would force gradient steps to be tiny. So K = UᵀU + R is split into
a Nyström approximation, which each step inverts, and a small remainder R, which takes a gradient
step. The bounds on α are the third operator. Steps run in single precision, on the samples near a
margin, and between rounds of steps a scan of all the samples chooses those again.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from ...conic.arrays import Floats, Indices, Matrix
from .dual import Dual, DualPoint, times
from .functions import Kernel

_FIRST_RANK, _RANK = 96, 128  # of U; a step's products with it stay cheaper than the one with R
# The least pivots, relative to the largest, of landmarks, their columns, and a basis of those.
_LANDMARK_PIVOT, _COLUMN_PIVOT, _BASIS_PIVOT = 1e-4, 1e-12, 1e-5
_FIRST_STEPS = 20  # without R, on all the samples
_STEPS = (20, 40, 60, 90, 90, 90, 90, 90)  # in each later round
_ROOM = 0.12  # a sample that clears the margins by more sits out a round
_SETTLED = 0.03  # the missed rows that the exact method can take, per free multiplier
_STABLE_STEP = 1.2  # over R's norm; the method converges below 2, but the norm is a low estimate
_FIRST_STEP, _LONGEST_STEP = 1.0, 4.0  # times the typical multiplier, as shortfalls are of size 1
_INERTIA = 0.3  # such iterations stay convergent below a third
_POWER_STEPS = 5
_ROOT_STEPS, _ROOT_NOISE = 8, 1e-4


def rough_point(
    kernel: Kernel, X: Matrix, dual: Dual, admit: Callable[[int], bool]
) -> DualPoint | None:
    """A point that has most multipliers at the right bound, or None if the steps fail.

    `admit` is asked before each round whether to go on, with that many samples.
    """
    try:
        point = _first_point(kernel, X, dual)
        for count in _STEPS:
            chosen = dual.nearest(point, _ROOM)
            if not (chosen.size and admit(chosen.size)):
                return None
            found = _round(kernel, X[chosen], dual.on(chosen), point.on(chosen), count)
            if not (np.isfinite(found.scores).all() and found.support.any()):
                return None
            point = dual.extend(found, chosen, kernel, X)
            free = np.count_nonzero((point.alpha > 0) & (point.alpha < dual.upper))
            missed = np.count_nonzero(np.delete(dual.near(point.scores, 0.0), chosen))
            if missed <= _SETTLED * free + 2 and count > _STEPS[0]:
                break
    except np.linalg.LinAlgError:
        return None
    return point


def _first_point(kernel: Kernel, X: Matrix, dual: Dual) -> DualPoint:
    """Steps on all the samples, with U from random landmarks and without R."""
    landmarks = X[_some(X.shape[0], _FIRST_RANK)]
    values = kernel(X, landmarks, np.float32).T
    low_rank = _whitened(kernel(landmarks, landmarks), values, _LANDMARK_PIVOT)
    lengths = np.einsum("ij,ij->j", low_rank, low_rank)
    usual = min(np.median(dual.upper[dual.upper > 0]), 1 / np.median(lengths))
    step = _FIRST_STEP * float(usual) * _shares(lengths)
    zeros = np.zeros(dual.upper.shape)
    return _steps(dual, low_rank, None, DualPoint(zeros, zeros[:, 0], zeros), step, _FIRST_STEPS)


def _round(kernel: Kernel, X: Matrix, dual: Dual, start: DualPoint, count: int) -> DualPoint:
    """Steps with the whole kernel of these samples."""
    remainder = kernel(X, X, np.float32)
    low_rank, shares = _leading_part(remainder), _shares(remainder.diagonal())
    remainder -= low_rank.T @ low_rank
    typical = float(start.alpha.sum()) / np.count_nonzero(start.alpha) if start.alpha.any() else 1.0
    step = 1 / max(_norm(remainder, shares) / _STABLE_STEP, 1 / (_LONGEST_STEP * typical))
    return _steps(dual, low_rank, remainder, start, step * shares, count)


def _shares(squared_lengths: Floats) -> Floats:
    """Each sample's share of the step. A polynomial makes a few samples very long."""
    usual = np.median(squared_lengths)
    return np.asarray(usual / np.maximum(squared_lengths, usual))


def _leading_part(gram: Floats) -> Floats:
    """U, from one step of subspace iteration, which leaves a far smaller R than landmarks do."""
    columns = gram[_some(len(gram), _RANK)].astype(float)
    basis = _whitened(columns @ columns.T, columns, _COLUMN_PIVOT).astype(np.float32)
    image = basis @ gram
    return _whitened((image @ basis.T).astype(float), image, _BASIS_PIVOT)


def _whitened(gram: Floats, rows: Floats, tolerance: float) -> Floats:
    """L⁻¹ · rows for the pivoted Cholesky factor L of `gram`, without the dependent rows."""
    factor, order, rank, _ = linalg.lapack.dpstrf(gram, tolerance * gram.diagonal().max(), True)
    if not rank:
        raise np.linalg.LinAlgError("The kernel is zero on these rows.")
    inverse = linalg.lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]
    return np.asarray(inverse.astype(rows.dtype) @ rows[order[:rank] - 1])


def _some(count: int, most: int) -> Indices:
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def _norm(matrix: Floats, shares: Floats) -> float:
    """The largest eigenvalue of the matrix times diag(shares), roughly, by the power method."""
    vector, roots = np.random.default_rng(0).random(len(matrix)).astype(shares.dtype), shares**0.5
    for _ in range(_POWER_STEPS):
        vector = roots * (matrix @ (roots * vector / np.linalg.norm(vector)))
    return float(np.linalg.norm(vector))


def _steps(
    dual: Dual,
    low_rank: Floats,
    remainder: Floats | None,
    start: DualPoint,
    step: Floats,
    count: int,
) -> DualPoint:
    """The point after `count` steps, whose length is given for each sample."""
    # The intercept is the weight of a constant feature, which costs nothing.
    basis = np.vstack([low_rank, np.full((1, dual.codes.size), dual.fit_intercept, np.float32)])
    normal = (basis * step.astype(float)) @ basis.T
    normal.flat[:: len(normal) + 1] += np.append([1.0] * len(low_rank), not dual.fit_intercept)
    fit: Floats = np.ascontiguousarray((np.linalg.inv(normal) @ basis).T, low_rank.dtype)
    upper, own = dual.upper.astype(fit.dtype), dual.own
    state = (dual.coefficients(start.alpha) - step * start.scores).astype(fit.dtype, order="C")
    totals = start.alpha.sum(axis=0).astype(fit.dtype)
    last, reach = state, np.where(upper > 0, step, -np.inf).astype(np.float32)
    for _ in range(count):
        alpha = _within_bounds(state.take(own) + reach - state, upper, totals)
        coefficients, totals = -alpha, alpha.sum(axis=0)
        coefficients.put(own, totals)
        target = 2 * coefficients - state
        pushed = 0.0 if remainder is None else step * times(coefficients, remainder)
        weights = (target - pushed) @ fit
        moved = step * (weights @ basis) + pushed
        latest = coefficients - moved
        state, last = latest + _INERTIA * (latest - last), latest
    exact = np.where(alpha >= upper, dual.upper, alpha)
    scores = moved.astype(float) / step
    # The intercept that brings the scores of these very multipliers nearest to the step's.
    plain = (coefficients @ low_rank.T) @ low_rank + pushed / step
    intercept = (scores - plain).mean(axis=1) * dual.fit_intercept
    return DualPoint(exact, intercept, scores if remainder is None else plain + intercept[:, None])


def _within_bounds(wanted: Floats, upper: Floats, totals: Floats) -> Floats:
    """α = clip(wanted − t, 0, upper), where t is the sum of a sample's α, starting from `totals`.

    Newton's method finds t, and bisects wherever it would leave the bracket.
    """
    if len(upper) == 2:
        return np.minimum(np.maximum(wanted / 2, 0), upper)
    low, high = np.zeros_like(totals), np.maximum(wanted.max(axis=0), 0)
    totals, noise = np.minimum(totals, high), _ROOT_NOISE * high
    for _ in range(_ROOT_STEPS):
        shifted = wanted - totals
        alpha = np.minimum(np.maximum(shifted, 0), upper)
        excess = alpha.sum(axis=0) - totals
        if (np.abs(excess) <= noise).all():
            break
        low, high = np.where(excess > 0, totals, low), np.where(excess < 0, totals, high)
        slope = 1 + (alpha == shifted).sum(axis=0, dtype=np.float32)
        newton = totals + excess / slope
        inside = (np.abs(excess) <= noise) | ((newton >= low) & (newton < high))
        totals = np.where(inside, newton, (low + high) / 2)
    return np.asarray(alpha)
