"""Named kernels in decimal arithmetic, for the fits that floating point cannot resolve.

Far from the origin, or with a tiny γ, the directions that tell the classes apart lie in the last
digits of the kernel's values, or beyond them. The Cholesky factor puts each direction in a column
of its own, so once it is computed it can be rounded to floats, and only the factorisation and the
predictions need more digits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from ..conic.arrays import Floats, Matrix, dense
from .embedding import Embedding, not_a_kernel
from .functions import BLOCK_ROWS, Kernel, KernelExpansion, difference_norms

type Decimals = NDArray[Any]

MOST_DIGITS = 1000  # bounds the time of a prediction, also from a damaged model file
_GUARD_DIGITS = 20  # beyond the resolution, so that each column is right to a float's last digit
_MOST_PRODUCTS = 1e8  # some tens of seconds; a factorisation that needs more is given up
_PRODUCTS_PER_VALUE = 50  # an exponential takes about as long as this many products

_decimals: Callable[..., Any] = np.frompyfunc(Decimal, 1, 1)


@dataclass(frozen=True, eq=False)
class PreciseExpansion(KernelExpansion):
    """An expansion whose terms cancel, so that it is summed to `digits` decimal digits.

    `decimal_coef` holds `coef` in full, as text, and `decimal_offset` a constant that is added to
    each function. The training rows lie within a squared distance `resolution` of the landmarks'
    span.
    """

    decimal_coef: NDArray[np.str_]
    decimal_offset: NDArray[np.str_]
    digits: int
    resolution: float

    def scores(self, X: Matrix) -> Floats:
        """One row for each row of X, and one column for each function."""
        scores = np.empty((X.shape[0], len(self.coef)))
        with localcontext(Context(self.digits)):
            coef, offset = _decimals(self.decimal_coef), _decimals(self.decimal_offset)
            for block in gen_batches(X.shape[0], BLOCK_ROWS):
                points = _decimals(_stacked(self.landmarks, X[block]))
                landmarks, rows = np.split(points, [coef.shape[1]])
                values = np.array([_values(self.kernel, rows, each) for each in landmarks])
                scores[block] = (coef @ values).T + offset
        return scores

    @cached_property
    def pair_norms(self) -> Floats:
        """‖w^p − w^q‖ in the kernel's space, in pair order."""
        with localcontext(Context(self.digits)):
            coef, landmarks = _decimals(self.decimal_coef), _decimals(_stacked(self.landmarks))
            gram = np.array([_values(self.kernel, landmarks, each) for each in landmarks])
            return difference_norms(coef, coef @ gram)


def precise_embedding(
    kernel: Kernel,
    X: Matrix,
    landmarks: Matrix | None,
    resolution: float,
    *,
    centred: bool,
    rank: int = 0,
    interrupted: Callable[[], bool] = lambda: False,
) -> Embedding | None:
    """Features of X that drop no squared length above `resolution`, or None if that costs too much.

    They span the `landmarks`, or all of X. `centred` moves the origin to one of them, which is
    harmless with an intercept. `rank` is a number of features that is known to be needed.
    """
    pool = X if landmarks is None else landmarks
    floats = _stacked(X) if landmarks is None else _stacked(landmarks, X)
    digits = _GUARD_DIGITS + np.log10(kernel.largest(floats)) - np.log10(max(resolution, 1e-300))
    if digits > MOST_DIGITS or _products(floats, rank) > _MOST_PRODUCTS:
        return None
    context = Context(max(int(digits), _GUARD_DIGITS))
    # The differences φ(x) − φ(first row) span all that matters with an intercept, and their factor
    # has no combination of columns that nearly repeats it. A Nyström span must stay whole.
    anchored = centred and landmarks is None

    with localcontext(context):
        points = _decimals(floats)
        first = _values(kernel, points, points[0])
        left = _values(kernel, points, points)
        if anchored:
            left += first[0] - 2 * first
        factor: Decimals = np.empty((0, len(points)), dtype=object)
        pivots: list[int] = []
        while left[pivot := int(left[: pool.shape[0]].argmax())] > resolution:
            if interrupted() or _products(floats, len(pivots)) > _MOST_PRODUCTS:
                return None
            column = _values(kernel, points, points[pivot])
            if anchored:
                column -= first + (first[pivot] - first[0])
            column = (column - factor[:, pivot] @ factor) / left[pivot].sqrt()
            left -= column * column
            factor = np.vstack([factor, column])
            pivots.append(pivot)
        if left.min() < -resolution:
            raise not_a_kernel()
        origin = factor[:, :1] * int(centred)
        features = (factor - origin)[:, -X.shape[0] :].T.astype(float)
    triangle, first = factor[:, pivots], first[[0, *pivots]]

    def expand(weights: Floats) -> PreciseExpansion:
        with localcontext(context):
            # Column 0 is the first row's, and the others follow by back substitution.
            coef: Decimals = np.full((len(weights), 1 + len(pivots)), Decimal(0))
            for place in reversed(range(len(pivots))):
                later = coef[:, place + 2 :] @ triangle[place, place + 1 :]
                coef[:, place + 1] = (_decimals(weights[:, place]) - later) / triangle[place, place]
            if anchored:
                coef[:, 0] = -coef.sum(axis=1)
            offset = -(coef @ first) * int(centred)
        text = coef.astype(str), offset.astype(str)
        kept = pool[[0, *pivots]].astype(float)
        return PreciseExpansion(kernel, kept, coef.astype(float), *text, context.prec, resolution)

    dropped = np.full(X.shape[0], float(np.abs(left[: pool.shape[0]]).max()))
    rounding = np.full(X.shape[0], resolution * 10.0**-_GUARD_DIGITS)
    features = np.ascontiguousarray(features) if pivots else np.zeros((X.shape[0], 1))
    return Embedding(features, expand, dropped, rounding)


def _products(points: Floats, rank: int) -> float:
    """The multiplications in a factorisation."""
    rows, columns = points.shape
    return float(rows * (rank + 2) * (rank / 2 + columns + _PRODUCTS_PER_VALUE))


def _stacked(*parts: Matrix) -> Floats:
    """The rows of all the parts as one array, without a sparse matrix's empty columns."""
    if not any(map(sparse.issparse, parts)):
        return np.vstack(parts, dtype=float)
    rows = sparse.vstack([sparse.csr_array(part, dtype=float) for part in parts], format="csr")
    return dense(rows[:, np.union1d(rows.indices, [0])])


def _values(kernel: Kernel, X: Decimals, Z: Decimals) -> Decimals:
    """k(x, z) for each row x of X, where z is Z or the same row of Z."""
    gamma = Decimal(float(kernel.gamma))
    if kernel.kind == "rbf":
        differences = X - Z
        values = np.exp(-gamma * (differences * differences).sum(axis=1))
    else:
        values = (gamma * (X * Z).sum(axis=1) + Decimal(float(kernel.coef0))) ** int(kernel.degree)
    return np.asarray(values)
