"""The exact solution of (O)'s dual from a rough one, by factoring only the rows on the margin.

A multiplier that is clearly at a bound is held there. One that is clearly between its bounds loses
them, so that one Cholesky factor eliminates all such rows. What remains is a small dense problem in
the doubtful rows and the intercept. Any row that turns out to be misjudged becomes doubtful.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from ...conic.arrays import Floats, Indices
from .dual import Dual, DualPoint, times

_MOST_ROUNDS = 12
_RIDGE = 1e-11  # of the largest k(x, x), so that repeated samples can be factored
_NOISE = 1e-9  # a shortfall that the checker does not notice
# A row is doubtful within this distance of the margin, or this share of a typical α of a bound.
_NEAR_MARGIN, _NEAR_BOUND = 0.006, 0.1
_FEW_FREE = 150  # eliminating fewer rows saves nothing
# A start with more doubtful rows than this, plus so many per multiplier, is not worth finishing.
_MOST_DOUBTFUL, _DOUBTFUL_PER_USED = 600, 0.7
_MOST_ADDED = 0.2  # of that limit, in one round
_MOST_STEPS, _FRACTION, _LAST_GAP = 40, 0.995, 1e-14  # of the interior-point method


def exact_point(
    gram: Floats, dual: Dual, start: DualPoint, interrupted: Callable[[], bool]
) -> DualPoint | None:
    """The optimum on the samples of this Gram matrix, or None if it is not found."""
    alpha, intercept, upper = start.alpha.copy(), start.intercept, dual.upper
    typical = float(alpha[alpha > 0].mean())
    free = np.minimum(alpha, upper - alpha) > _NEAR_BOUND * np.minimum(typical, upper)
    free &= np.count_nonzero(free) > _FEW_FREE
    doubtful, eliminated = ~free & (alpha > 0) & (alpha < upper), None
    most = _MOST_DOUBTFUL + _DOUBTFUL_PER_USED * np.count_nonzero(alpha)
    solved = False
    for round_ in range(_MOST_ROUNDS + 1):
        coefficients = dual.coefficients(alpha)
        scores = times(coefficients, gram) + intercept[:, None]
        shortfalls = dual.shortfalls(scores)
        clearance = np.where(free | doubtful, np.inf, np.where(alpha > 0, shortfalls, -shortfalls))
        escaped = (alpha < 0) | (alpha > upper)
        if solved and not escaped.any() and clearance.min() >= -_NOISE:
            return DualPoint(alpha, intercept, scores)
        # A rough point misplaces many rows of a crowded margin, and a few will put it right.
        worst = np.argsort(clearance, axis=None)[: int(most * _MOST_ADDED)]
        doubtful.flat[worst[clearance.take(worst) < _NEAR_MARGIN]] = True
        doubtful |= escaped
        free &= ~escaped
        if not np.isfinite(scores).all():
            break
        if round_ == _MOST_ROUNDS or interrupted() or doubtful.sum() > most:
            break
        rows = np.flatnonzero(doubtful)
        try:
            if eliminated is None or escaped.any():
                eliminated = _Elimination(gram, dual, np.flatnonzero(free))
            matrix, right = eliminated.reduce(rows, shortfalls.ravel(), coefficients.sum(axis=1))
            now = alpha.take(rows)
            new, shift, solved = _box_problem(matrix, right, now, upper.take(rows), typical)
        except np.linalg.LinAlgError:
            break
        alpha[free] += eliminated.restore(np.append(new - now, shift))
        alpha[doubtful] = new
        intercept = intercept + np.pad(shift, (0, intercept.size - shift.size))
    return None


class _Elimination:
    """The equations that keep the free rows on the margin. Rows number a flattened k × m array."""

    def __init__(self, gram: Floats, dual: Dual, free: Indices) -> None:
        self._gram, self._dual, self._free = gram, dual, free
        self._ridge = _RIDGE * gram.diagonal().max()
        matrix = self._products(free, free)
        matrix.flat[:: free.size + 1] += self._ridge
        self._factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)

    def reduce(self, rows: Indices, shortfalls: Floats, sums: Floats) -> tuple[Floats, Floats]:
        """The equations in the changes of these rows' α and of all but the last class's b.

        They would remove the rows' shortfalls, and the `sums` of A.
        """
        free, biases = self._free, (len(sums) - 1) * self._dual.fit_intercept
        parts = self._products(rows, free), self._mixes(free).T[:biases], shortfalls[free]
        self._border = border = self._solve(np.vstack(parts).T, "N")
        mixes, products = self._mixes(rows)[:, :biases], self._products(rows, rows)
        products.flat[:: rows.size + 1] += self._ridge
        # A class that has no row on the margin keeps its intercept.
        matrix = np.block(
            [[products, mixes], [mixes.T, -(_RIDGE**2) / self._ridge * np.eye(biases)]]
        )
        inner = border.T @ border
        return matrix - inner[:-1, :-1], np.append(shortfalls[rows], -sums[:biases]) - inner[
            -1, :-1
        ]

    def restore(self, changes: Floats) -> Floats:
        """The changes of the free rows' α that go with a solution of the reduced equations."""
        return self._solve(self._border @ np.append(-changes, 1.0), "T")

    def _solve(self, right: Floats, trans: str) -> Floats:
        solved = linalg.solve_triangular(self._factor, right, trans, lower=True, check_finite=False)
        return np.asarray(solved)

    def _mixes(self, rows: Indices) -> Floats:
        """Each row's coefficients on the scores: 1 for its own class, and −1 for the other."""
        other, sample = np.divmod(rows, len(self._gram))
        classes = np.eye(len(self._dual.upper), dtype=np.float32)
        return np.asarray(classes[self._dual.codes[sample]] - classes[other])

    def _products(self, first: Indices, second: Indices) -> Floats:
        count = len(self._gram)
        products = self._gram.take(first % count, axis=0).take(second % count, axis=1)
        products *= self._mixes(first) @ self._mixes(second).T
        return products


def _box_problem(
    matrix: Floats, right: Floats, start: Floats, upper: Floats, typical: float
) -> tuple[Floats, Floats, bool]:
    """The α within [0, upper] and the shift of b that solve the reduced equations, up to the
    multipliers of those bounds. This is Mehrotra's method on one dense matrix. The last
    value says if it converged; if not, its end is still a better start.
    """
    count, bounded = start.size, np.flatnonzero(np.isfinite(upper))
    if not count:
        return start, np.asarray(np.linalg.solve(matrix, right), dtype=float), True
    row, sign = np.append(np.arange(count), bounded), np.repeat([1.0, -1.0], [count, bounded.size])
    inset = _NEAR_BOUND * np.minimum(typical, upper)
    alpha = np.clip(start, inset, upper - inset)
    change = np.pad(alpha - start, (0, right.size - count))
    room = np.append(alpha, (upper - alpha)[bounded])
    force = 3 * _NEAR_MARGIN * inset[row] / room
    for _ in range(_MOST_STEPS):
        residual, gap = right - matrix @ change, room @ force / room.size
        error = np.abs(residual + np.bincount(row, sign * force, right.size)).max()
        if solved := bool(gap < _LAST_GAP * typical and error < _NOISE):
            break
        newton = matrix.copy()
        newton.flat[:: len(newton) + 1] += np.bincount(row, force / room, right.size)
        factor = linalg.lapack.dgetrf(newton.T, overwrite_a=True)[:2]
        target = np.zeros(room.size)
        for is_corrector in (False, True):
            pull = np.bincount(row, sign * target / room, right.size)
            step = linalg.lapack.dgetrs(*factor, residual + pull)[0]
            room_step = sign * step[row]
            force_step = (target - force * room_step) / room - force
            blocking = -min((room_step / room).min(), (force_step / force).min())
            length = _FRACTION / max(blocking, _FRACTION)
            if not is_corrector:
                reached = (room + length * room_step) @ (force + length * force_step) / room.size
                target = gap * (reached / gap) ** 3 - length * room_step * force_step
        change += length * step
        room, force = room + length * room_step, force + length * force_step
    alpha = np.minimum(room[:count], upper)
    return np.where(alpha < _NOISE * typical * force[:count], 0.0, alpha), change[count:], solved
