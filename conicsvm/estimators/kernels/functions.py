"""Kernels as explicit features, so that the linear models apply unchanged.

A pivoted Cholesky factorisation K = LLᵀ picks landmarks whose images span those of all the rows.
The features φ(x) = L⁻¹k(landmarks, x) are coordinates in an orthonormal basis of that span, so
lengths and margins are those of the kernel's own space.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.extmath import row_norms

from ...conic.arrays import Floats, Indices, Matrix, dense
from ...conic.runtime import memory

KernelFunction = Callable[[Matrix, Matrix], Any]

_CHUNK_ENTRIES = 1 << 20  # a block of 8 MB keeps the memory of a prediction small
BLOCK_ROWS = 256  # fewer rows would spend their time on each block's set-up
_EPSILON = float(np.finfo(float).eps)
# Pivots, relative to the largest k(x, x). Most fits need none below the first value, and one below
# the second is rounding error.
_RANK_TOLERANCE, FINEST_RANK_TOLERANCE = 1e-12, 16 * _EPSILON
_LARGEST_EXPONENT = 40.0  # exp(−40) is lost beside 1
_LARGEST_MISFIT = 1e-5  # of the largest k(x, x); far above the rounding error of a true factor
_SUGGESTED_LANDMARKS = 1000  # a Nyström approximation that is quick and usually accurate
_GRAM_COPIES = 4  # the Gram matrix, its factor, and the solver's two of that size


@dataclass(frozen=True)
class Kernel:
    """k(x, z): exp(−γ‖x − z‖²) for "rbf", (γ x·z + coef0)^degree for "poly", or a function.

    A function takes two matrices and returns the value for each pair of their rows.
    """

    kind: str | KernelFunction
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not (callable(self.kind) or self.kind in ("rbf", "poly")):
            raise ValueError(
                f'kernel must be "linear", "rbf", "poly" or a function, not {self.kind!r}.'
            )
        if not (isinstance(self.gamma, Real) and 0 < self.gamma < np.inf):
            raise ValueError(f'gamma must be "scale", "auto" or positive, not {self.gamma!r}.')
        if not (isinstance(self.degree, Integral) and self.degree >= 1):
            raise ValueError(f"degree must be a positive integer, not {self.degree!r}.")
        if not (isinstance(self.coef0, Real) and np.isfinite(self.coef0)):
            raise ValueError(f"coef0 must be a finite number, not {self.coef0!r}.")

    def __call__(self, X: Matrix, Z: Matrix) -> Floats:
        """The matrix of k(x, z) over the rows of X and Z."""
        X, Z = X.astype(float, copy=False), Z.astype(float, copy=False)
        if callable(self.kind):
            given = self.kind(X, Z)
            values = np.array(given.toarray() if sparse.issparse(given) else given, dtype=float)
            if values.shape != (X.shape[0], Z.shape[0]):
                raise ValueError(
                    f"The kernel function must return a matrix of shape {X.shape[0], Z.shape[0]}, "
                    f"one value for each pair of rows, but it returned shape {values.shape}."
                )
        elif self.kind == "rbf":
            values = _squared_distances(X, Z, _LARGEST_EXPONENT / self.gamma)
            values *= -self.gamma
            np.exp(values, out=values)
        else:
            with np.errstate(over="ignore"):
                values = polynomial_kernel(X, Z, self.degree, self.gamma, self.coef0)
        if not np.isfinite(values).all():
            raise ValueError("The kernel gave NaN or infinity. Scale X, or lower gamma or degree.")
        return values

    def largest(self, X: Matrix) -> float:
        """A bound on a named kernel's values over the rows of X."""
        if self.kind == "rbf":
            return 1.0
        longest = row_norms(X.astype(float, copy=False), squared=True).max()
        return float((self.gamma * longest + abs(self.coef0)) ** self.degree)

    def blocks(self, X: Matrix, Z: Matrix) -> Iterator[tuple[slice, Floats]]:
        """The same matrix, a few rows at a time."""
        width = max(Z.shape[0], 1 if sparse.issparse(X) else X.shape[1])
        for rows in gen_batches(X.shape[0], max(_CHUNK_ENTRIES // width, BLOCK_ROWS)):
            yield rows, self(X[rows], Z)


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """The functions x ↦ Σ_j coef[p, j] · k(landmarks[j], x), one for each class p."""

    kernel: Kernel
    landmarks: Matrix
    coef: Floats

    def scores(self, X: Matrix) -> Floats:
        """One row for each row of X, and one column for each function."""
        return np.vstack([part @ self.coef.T for _, part in self.kernel.blocks(X, self.landmarks)])


@dataclass(frozen=True, eq=False)
class Embedding:
    """Rows as features, whose inner products are the kernel's up to an error E.

    `expand` turns weights of the features into functions of x. For each row, `dropped` is the
    squared length that it lost and `rounding` the error of its k(x, x). `floats_hold_more` says
    that a finer rank tolerance would find more directions.
    """

    features: Floats
    expand: Callable[[Floats], KernelExpansion]
    dropped: Floats
    rounding: Floats
    floats_hold_more: bool = False

    def error(self, rows: Indices | slice = slice(None)) -> float:
        """The size of E's largest entry among these rows."""
        return float((self.dropped + self.rounding)[rows].max(initial=0.0))

    def error_norm(self, rows: Indices) -> float:
        """‖E‖₂ on these rows: the trace of what was dropped, and the norm of random roundings."""
        rounding = self.rounding[rows]
        spread = np.sqrt(rounding.max(initial=0.0)) * np.sqrt(rounding.sum())
        return float(self.dropped[rows].sum() + 2 * spread)


def float_embedding(
    kernel: Kernel, X: Matrix, landmarks: Matrix | None = None, tolerance: float = _RANK_TOLERANCE
) -> Embedding:
    """The features φ(x) = L⁻¹k(pivots, x) of the rows of X, which span the `landmarks` or all of X.

    Directions shorter than `tolerance` times the largest k(x, x) are dropped.
    """
    pool = (X if landmarks is None else landmarks).astype(float, copy=False)
    gram = kernel(pool, pool)
    diagonal = gram.diagonal().copy()
    features, pivots, noise = _factor(gram, tolerance)
    del gram
    largest = diagonal.max()
    rounding = _EPSILON * largest * (2 + (kernel.degree if kernel.kind == "poly" else 0))
    left = diagonal - row_norms(features, squared=True)
    left[pivots] = 0.0
    # A negative remainder, or a misfit that the dropped lengths cannot explain, is rounding too.
    rounding = max(rounding, -left.min(), noise - left.max())
    kept, triangle = pool[pivots], features[pivots]

    def solve(right: Floats, trans: str) -> Any:
        return linalg.solve_triangular(triangle, right.T, trans, lower=True, check_finite=False).T

    # A polynomial's values are rounded relative to their own size, unless its terms cancel.
    relative = kernel.kind == "poly" and kernel.coef0 >= 0
    errors = np.maximum(left, 0.0), rounding * np.where(relative, diagonal / largest, 1.0)
    if landmarks is not None:
        errors = np.full(X.shape[0], errors[0].max()), np.full(X.shape[0], rounding)
        features = np.empty((X.shape[0], len(pivots)))
        for rows, part in kernel.blocks(X, kept):
            features[rows] = solve(part, "N")
    return Embedding(
        features,
        lambda weights: KernelExpansion(kernel, kept, solve(weights, "T")),
        *errors,
        floats_hold_more=tolerance > FINEST_RANK_TOLERANCE
        and bool(left.max() > FINEST_RANK_TOLERANCE * largest),
    )


def not_a_kernel() -> ValueError:
    """The error for a Gram matrix that has no factor."""
    return ValueError(
        "The kernel's matrix on these rows is zero, or not symmetric positive semidefinite, "
        "so it defines no distances and no geometric margins."
    )


def resolve_gamma(gamma: Any, X: Matrix, weights: Floats | None) -> Any:
    """γ for "auto" (1/n) and "scale" (1/(n · the weighted variance of X's entries))."""
    if not isinstance(gamma, str) or gamma not in ("scale", "auto"):
        return gamma
    variance = _variance(X, np.ones(X.shape[0]) if weights is None else weights)
    return 1 / (X.shape[1] * (variance if gamma == "scale" and variance > 0 else 1.0))


def nystroem_rows(candidates: Indices, n_components: int, random_state: Any) -> Indices:
    """The landmarks that scikit-learn's `Nystroem` draws with this `random_state`."""
    order: Indices = check_random_state(random_state).permutation(len(candidates))
    return candidates[order[:n_components]]


def require_memory(samples: int, n_components: int | None) -> None:
    """Refuse a kernel whose matrices cannot fit in this computer's memory."""
    if n_components is not None and not (isinstance(n_components, Integral) and n_components > 0):
        raise ValueError(f"n_components must be a positive integer or None, not {n_components!r}.")
    side = min(n_components or samples, samples)
    what = "An exact kernel" if n_components is None else f"n_components={n_components}"
    fitting = int(
        min(_SUGGESTED_LANDMARKS, memory.installed_bytes() / _GRAM_COPIES / (8 * samples))
    )
    memory.require_memory(
        side * (samples + (_GRAM_COPIES - 1) * side),
        f"{what} on {samples:,} rows",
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
    factor = np.empty((size, rank))
    factor[order - 1] = np.tril(packed[:, :rank])
    # On an indefinite matrix LAPACK stops early with no error, so a few products test the factor.
    error = np.abs(factor @ (factor.T @ probe) - expected).max()
    if not (rank and error <= _LARGEST_MISFIT * np.sqrt(size) * largest):
        raise not_a_kernel()
    return factor, order[:rank] - 1, float(error / np.sqrt(size))


def _squared_distances(X: Matrix, Z: Matrix, reach: float) -> Floats:
    """‖x − z‖² for each pair of rows, with an error that is a rounding error beside `reach`.

    `rbf_kernel` alone expands the square, which loses every digit far from the origin.
    """
    near_X, near_Z = X, Z
    if not sparse.issparse(X) and not sparse.issparse(Z):
        centre = Z.mean(axis=0)
        near_X, near_Z = X - centre, Z - centre
    lengths = row_norms(near_X, squared=True)
    distances = dense(near_X @ (-2 * near_Z.T))
    distances += lengths[:, None]
    distances += row_norms(near_Z, squared=True)
    # Neighbours that are far from the centre still lose digits, so they are subtracted directly.
    for row in np.flatnonzero(lengths > reach):
        close = np.flatnonzero(distances[row] < reach + np.sqrt(_EPSILON) * lengths[row])
        distances[row, close] = row_norms(Z[close] - X[np.full(close.size, row)], squared=True)
    return np.asarray(np.maximum(distances, 0.0, out=distances))


def _variance(X: Matrix, weights: Floats) -> float:
    origin = 0.0 if sparse.issparse(X) else float(X[0, 0])
    step = X.shape[0] if sparse.issparse(X) else 1 + _CHUNK_ENTRIES // X.shape[1]
    total = squares = 0.0
    for rows in gen_batches(X.shape[0], step):
        block = X[rows].astype(float) - origin
        total += weights[rows] @ block.sum(axis=1)
        squares += weights[rows] @ (block * block).sum(axis=1)
    entries = weights.sum() * X.shape[1]
    return float(squares / entries - (total / entries) ** 2)
