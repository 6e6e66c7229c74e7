"""A Newton step on widening's augmented Lagrangian, which factors only the rows on the margin.

The norms' curvature is L ⊗ I, for the Laplacian L of the pairs' `stiffness`, less one direction v
for each pair. Each free row adds one direction, and so does the sum of each pair's priced rows. The
step is solved for in those directions: the free rows by a Cholesky factor, and the pairs' two each,
with the intercept and σ, as its border.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from ...conic.arrays import Floats
from ...conic.runtime.memory import require_memory
from .columns import Columns
from .lagrangian import NO_PRICE, Lagrangian, Multipliers

# A norm has no curvature along its v, nor has σ any of its own, so they get this much over the
# penalty's root. The intercept's keeps it in place if no row is free.
_NORM_RIDGE, _SIGMA_RIDGE, _INTERCEPT_RIDGE = 0.2, 0.3, 1e-8
_SINGLE_PENALTY = 400.0  # up to here, single precision gives as good a step
_STRIP = 64  # rows of the matrix that are scaled at once, within the cache


@dataclass(frozen=True, eq=False)
class Point:
    """A classifier, or a change in one: its k × m coefficients A, AK, the intercept and σ."""

    coefficients: Floats
    scores: Floats
    intercept: Floats
    sigma: Floats

    def moved(self, step: "Point", length: float) -> "Point":
        """The point after that much of the step."""
        parts = zip(vars(self).values(), vars(step).values(), strict=True)
        return Point(*(mine + length * change for mine, change in parts))


def inverse_laplacian(mixes: Floats, stiffness: Floats) -> Floats:
    """L⁺, on the vectors that sum to 0."""
    laplacian, classes = (mixes.T * stiffness) @ mixes, mixes.shape[1]
    size = laplacian.trace() / classes
    return np.asarray(np.linalg.inv(laplacian + size / classes) - 1 / (size * classes))


def newton_step(
    columns: Columns,
    lagrangian: Lagrangian,
    point: Point,
    multipliers: Multipliers,
    stiffness: Floats,
    penalty: float,
) -> Point:
    """The step, which keeps the mean of σ/σ⁰."""
    rows, mixes, rho = lagrangian.rows, lagrangian.rows.mixes, lagrangian.row_penalty
    (pairs, classes), inverse = mixes.shape, inverse_laplacian(mixes, stiffness)
    free, priced = multipliers.rows[~multipliers.at_price], multipliers.rows[multipliers.at_price]
    samples, pair, weight = rows.sample[free], rows.pair[free], rows.weight[priced]
    side = free.size + 3 * pairs
    require_memory(3 * side**2, f"A dense factor of {side:,} rows", 'Use method="functional".')
    # The step if L ⊗ I were all the curvature.
    pulled = rows.coefficients(multipliers.rows, multipliers.alpha)
    plain = inverse @ pulled - point.coefficients

    # The values of the pairs' directions on the samples, and their inner products.
    signed = weight * rows.sign[priced]
    amounts = sparse.csr_array(
        (-signed, (rows.pair[priced], rows.sample[priced])), (pairs, rows.shape[1])
    )
    among_v = mixes @ (point.coefficients @ point.scores.T) @ mixes.T
    norms = np.sqrt(among_v.diagonal())
    units, sums = mixes / norms[:, None], columns.sums(amounts)
    across = (amounts @ point.scores.T) @ units.T
    mixed = mixes @ inverse @ mixes.T
    corner = np.block([[amounts @ sums.T, across], [across.T, among_v / norms / norms[:, None]]])
    corner *= np.tile(mixed, (2, 2))

    # A floor's curvature and the norm's lack of it share the direction v.
    floor = multipliers.at_floor * lagrangian.floor_penalty
    along_v = floor * lagrangian.margins**2 - stiffness * (1 - _NORM_RIDGE / penalty**0.5)
    with_sigma = -floor * lagrangian.margins / along_v
    is_priced = (lagrangian.budgets > 0) & (multipliers.prices > 0)
    give = np.where(is_priced, (rows.totals(priced, weight**2) + 1) / rho, NO_PRICE)
    corner.flat[:: 2 * pairs + 1] += np.append(give, 1 / along_v)
    # The unknowns: the two directions of each pair, all but the last intercept, σ, and the mean's.
    bias = slice(2 * pairs, 2 * pairs + classes - 1)
    matrix, each = np.zeros((bias.stop + pairs + 1,) * 2), np.arange(pairs)
    sigma = bias.stop + each
    matrix[:pairs, bias] = mixes[:, :-1] * rows.totals(priced, signed)[:, None]
    matrix[each, sigma] = lagrangian.budgets - rows.totals(priced, weight)
    matrix[pairs + each, sigma], matrix[sigma, -1] = -with_sigma, lagrangian.rewards
    matrix += matrix.T
    matrix[: 2 * pairs, : 2 * pairs] = corner
    matrix[bias, bias] = -np.eye(classes - 1) * (
        _INTERCEPT_RIDGE if rows.fit_intercept else NO_PRICE
    )
    ridge = _SIGMA_RIDGE / penalty**0.5 * lagrangian.rewards**2
    matrix[sigma, sigma] = along_v * with_sigma**2 - floor - ridge
    worth = rows.totals(multipliers.rows, multipliers.alpha) - lagrangian.spent(multipliers)
    right = np.concatenate(
        [
            np.einsum("pk,pk->p", mixes, sums @ plain.T),
            rows.products(plain, point.scores) / norms,
            -pulled.sum(axis=1)[:-1],
            worth - lagrangian.rewards - multipliers.floors,
            [0.0],
        ]
    )

    dtype = np.float32 if penalty <= _SINGLE_PENALTY else np.float64
    own_mixed = mixed[:, pair] * rows.sign[free]
    gram, block = columns.among(samples), np.zeros((free.size,) * 2, dtype)
    for start in range(0, free.size, _STRIP):
        strip = slice(start, start + _STRIP)
        factors = own_mixed[pair[strip], start:] * rows.sign[free[strip], None]
        np.multiply(gram[strip, start:], factors, out=block[strip, start:], casting="same_kind")
    block.flat[:: free.size + 1] += 1 / rho[pair]
    border = np.zeros((len(matrix) + 1, free.size), dtype)
    free_sums = sums.take(samples, axis=1)
    border[:pairs] = -free_sums * own_mixed
    border[pairs : 2 * pairs] = -(units @ point.scores[:, samples]) * own_mixed
    border[bias] = mixes[pair, :-1].T * rows.sign[free]
    border[sigma[pair], np.arange(free.size)] = -1.0
    # The plain step's scores on the free rows, from the products that are at hand.
    free_mixes = mixes[pair].T * rows.sign[free]
    scores = (free_mixes * multipliers.alpha[~multipliers.at_price]) @ gram
    scores -= (mixes.T * np.where(is_priced, multipliers.prices, 0.0)) @ free_sums
    border[-1] = ((point.scores[:, samples] - inverse @ scores) * free_mixes).sum(axis=0)
    on_free, solution = _solve_bordered(block, border, matrix, right)

    forces = np.append(on_free, solution[rows.pair[priced]] * weight)
    # The step is a new expansion on these rows, less a mix of the point's own functions.
    new = inverse @ (pulled + rows.coefficients(np.append(free, priced), forces))
    old = np.eye(classes) + inverse @ (mixes.T * solution[pairs + each]) @ units
    changes = new - old @ point.coefficients, columns.scores(new) - old @ point.scores
    return Point(*changes, np.append(solution[bias], 0.0), solution[sigma])


def _solve_bordered(
    block: Floats, border: Floats, corner: Floats, right: Floats
) -> tuple[Floats, Floats]:
    """Solve the symmetric system whose definite `block` is given by its upper triangle.

    The last row of `border` is the block's right side.
    """
    factor = linalg.cholesky(block.T, lower=True, overwrite_a=True, check_finite=False)
    half = linalg.solve_triangular(
        factor, border.T, lower=True, overwrite_b=True, check_finite=False
    )
    inner = half.T @ half
    outer = np.asarray(np.linalg.solve(corner - inner[:-1, :-1], right - inner[-1, :-1]), float)
    left = half @ np.append(-outer, 1.0).astype(half.dtype)
    return linalg.solve_triangular(factor, left, "T", lower=True, check_finite=False), outer
