"""Kernels as explicit features, so that the linear models apply unchanged.

A pivoted Cholesky factorisation K = LLᵀ picks landmarks whose images span those of all the rows.
The features φ(x) = L⁻¹k(landmarks, x) are coordinates in an orthonormal basis of that span, so
lengths and margins are those of the kernel's own space.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from ..conic.arrays import Floats, Indices, Matrix
from ..conic.runtime import memory
from .functions import Kernel, KernelExpansion

_EPSILON = float(np.finfo(float).eps)
# Pivots, relative to the largest k(x, x). Most fits need none below the first value, and one below
# the second is rounding error.
_RANK_TOLERANCE, FINEST_RANK_TOLERANCE = 1e-12, 16 * _EPSILON
_LARGEST_MISFIT = 1e-5  # of the largest k(x, x); far above the rounding error of a true factor
_TRANSPOSED_ROWS = 64  # so many are copied out of LAPACK's order within the cache
_SUGGESTED_LANDMARKS = 500  # a Nyström approximation that is quick and usually accurate
_GRAM_COPIES = 4  # the Gram matrix, its factor, and the solver's two of that size
_ADVISED_SHARE = 0.2  # of the memory, for the features; a fit holds a few arrays of their size


@dataclass(frozen=True, eq=False)
class Embedding:
    """Rows as features, whose inner products are the kernel's up to an error E.

    `expand` turns weights of the features into functions of x. For each row, `dropped` is the
    squared length that it lost and `rounding` the error of its k(x, x). `floats_hold_more` says
    that a finer rank tolerance would find more directions. If the features span only some of the
    rows, `spanned` lists those, and the others count as having lost everything.
    """

    features: Matrix
    expand: Callable[[Floats], KernelExpansion]
    dropped: Floats
    rounding: Floats
    floats_hold_more: bool = False
    spanned: Indices | None = None

    def error(self, rows: Indices | slice = slice(None)) -> float:
        """The size of E's largest entry among these rows."""
        return float((self.dropped + self.rounding)[rows].max(initial=0.0))

    def error_norm(self, rows: Indices) -> float:
        """‖E‖₂ on these rows: the trace of what was dropped, and the norm of random roundings."""
        rounding = self.rounding[rows]
        spread = np.sqrt(rounding.max(initial=0.0)) * np.sqrt(rounding.sum())
        return float(self.dropped[rows].sum() + 2 * spread)


def float_embedding(
    kernel: Kernel,
    X: Matrix,
    landmarks: Matrix | None = None,
    tolerance: float = _RANK_TOLERANCE,
    *,
    spanned: Indices | None = None,
) -> Embedding:
    """The features φ(x) = L⁻¹k(pivots, x) of the rows of X, which span the `landmarks` or all of X.

    Directions shorter than `tolerance` times the largest k(x, x) are dropped. With `spanned` the
    features span only those rows, and the others are projected: a function in that span keeps
    its value on every row.
    """
    count, pool = X.shape[0], X if spanned is None else X[spanned]
    pool = (pool if landmarks is None else landmarks).astype(float, copy=False)
    size, what = pool.shape[0], f"n_components={pool.shape[0]} on {count:,} rows"
    if landmarks is None:
        what = f"An exact kernel on {count:,} rows, with {size:,} or more as landmarks,"
    require_memory(float(size) * (count + (_GRAM_COPIES - 1) * size), what, count)
    gram = kernel(pool, pool)
    diagonal = gram.diagonal().copy()
    factor, pivots, noise = _factor(gram, tolerance)
    del gram
    largest = diagonal.max()
    left = diagonal - row_norms(factor, squared=True)
    left[pivots] = 0.0
    # A negative remainder, or a misfit that the dropped lengths cannot explain, is rounding too.
    roundings = kernel.roundings(diagonal, max(-left.min(), noise - left.max()))
    kept, triangle = pool[pivots], factor[pivots]

    def solve(right: Floats, trans: str) -> Floats:
        solved = linalg.solve_triangular(triangle, right.T, trans, lower=True, check_finite=False)
        return np.asarray(solved.T)

    features, dropped = factor, np.maximum(left, 0.0)
    if landmarks is not None or spanned is not None:
        features, others = np.empty((count, len(pivots))), np.arange(count)
        own = dropped, roundings
        dropped, roundings = np.full(count, dropped.max()), np.full(count, roundings.max())
        if spanned is not None:
            others, dropped[:] = np.delete(others, spanned), np.inf
            features[spanned], (dropped[spanned], roundings[spanned]) = factor, own
        if others.size:
            for rows, part in kernel.blocks(X if spanned is None else X[others], kept):
                features[others[rows]] = solve(part, "N")
    return Embedding(
        features,
        lambda weights: KernelExpansion(kernel, kept, solve(weights, "T")),
        dropped,
        roundings,
        tolerance > FINEST_RANK_TOLERANCE and bool(left.max() > FINEST_RANK_TOLERANCE * largest),
        spanned,
    )


def not_a_kernel() -> ValueError:
    """The error for a Gram matrix that has no factor."""
    return ValueError(
        "The kernel's matrix on these rows is zero, or not symmetric positive semidefinite, "
        "so it defines no distances and no geometric margins."
    )


def require_memory(numbers: float, what: str, samples: int) -> None:
    """Refuse a kernel on so many samples, if the numbers that it holds cannot fit in memory."""
    room = _ADVISED_SHARE * memory.installed_bytes() / 8
    fitting = max(1, int(min(_SUGGESTED_LANDMARKS, room / samples)))
    memory.require_memory(
        numbers,
        what,
        f"Set n_components={fitting}, for example, for a Nyström approximation of "
        f"{8 * samples * fitting / 1e9:.1f} GB.",
    )


def _factor(gram: Floats, tolerance: float) -> tuple[Floats, Indices, float]:
    """L with LLᵀ ≈ gram, the rows in which L is triangular, and a typical entry of the misfit."""
    size, largest = len(gram), gram.diagonal().max()
    probe = np.cos(np.outer(np.arange(1, size + 1), [1.0, np.e, 10.0]))
    expected = gram @ probe
    packed, order, rank, _ = linalg.lapack.dpstrf(
        gram.T, tol=tolerance * largest, lower=True, overwrite_a=True
    )
    for column in range(rank):
        packed[:column, column] = 0.0
    factor = np.empty((size, rank))
    for rows in gen_batches(size, _TRANSPOSED_ROWS):
        factor[order[rows] - 1] = packed[rows, :rank]
    # On an indefinite matrix LAPACK stops early with no error, so a few products test the factor.
    error = np.abs(factor @ (factor.T @ probe) - expected).max()
    if not (rank and error <= _LARGEST_MISFIT * np.sqrt(size) * largest):
        raise not_a_kernel()
    return factor, order[:rank] - 1, float(error / np.sqrt(size))
