"""Kernels, and the functions that are sums of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.extmath import row_norms

from ...conic.arrays import Floats, Indices, Matrix, dense

KernelFunction = Callable[[Matrix, Matrix], Any]

_CHUNK_ENTRIES = 1 << 20  # a block of 8 MB keeps the memory of a prediction small
BLOCK_ROWS = 256  # fewer rows would spend their time on each block's set-up
_EPSILON = float(np.finfo(float).eps)
_LARGEST_EXPONENT = 40.0  # exp(−40) is lost beside 1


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

    def __call__(self, X: Matrix, Z: Matrix, dtype: DTypeLike = float) -> Floats:
        """The matrix of k(x, z) over the rows of X and Z, rounded to `dtype`."""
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
            values = _exponents(X, Z, self.gamma).astype(dtype, copy=False)
            # Values too small to matter are raised, since products that underflow are slow.
            np.clip(values, 2 * np.log(np.finfo(values.dtype).eps), 0.0, out=values)
            np.exp(values, out=values)
        else:
            with np.errstate(over="ignore"):
                values = polynomial_kernel(X, Z, self.degree, self.gamma, self.coef0)
        if not np.isfinite(values).all():
            raise ValueError("The kernel gave NaN or infinity. Scale X, or lower gamma or degree.")
        return values.astype(dtype, copy=False)

    def largest(self, X: Matrix) -> float:
        """A bound on a named kernel's values over the rows of X."""
        if self.kind == "rbf":
            return 1.0
        longest = row_norms(X.astype(float, copy=False), squared=True).max()
        return float((self.gamma * longest + abs(self.coef0)) ** self.degree)

    def blocks(
        self, X: Matrix, Z: Matrix, dtype: DTypeLike = float
    ) -> Iterator[tuple[slice, Floats]]:
        """The same matrix, a few rows at a time."""
        width = max(Z.shape[0], 1 if sparse.issparse(X) else X.shape[1])
        for rows in gen_batches(X.shape[0], max(_CHUNK_ENTRIES // width, BLOCK_ROWS)):
            yield rows, self(X[rows], Z, dtype)


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """The functions x ↦ Σ_j coef[p, j] · k(landmarks[j], x), one for each class p."""

    kernel: Kernel
    landmarks: Matrix
    coef: Floats

    def scores(self, X: Matrix) -> Floats:
        """One row for each row of X, and one column for each function."""
        return np.vstack([part @ self.coef.T for _, part in self.kernel.blocks(X, self.landmarks)])

    @cached_property
    def pair_norms(self) -> Floats:
        """‖w^p − w^q‖ in the kernel's space, in pair order."""
        return difference_norms(self.coef, self.scores(self.landmarks).T)


def difference_norms(coef: NDArray[Any], values: NDArray[Any]) -> Floats:
    """The norm of each difference of two functions, from their coefficients A and values AK.

    Subtracting before multiplying keeps the digits of functions that nearly agree.
    """
    squares = [
        ((coef[p + 1 :] - coef[p]) * (values[p + 1 :] - values[p])).sum(axis=1)
        for p in range(len(coef))
    ]
    return np.asarray(np.sqrt(np.concatenate(squares).astype(float).clip(min=0.0)))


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


def _exponents(X: Matrix, Z: Matrix, gamma: float) -> Floats:
    """−γ‖x − z‖² for each pair of rows, to a rounding error wherever its exponential counts.

    `rbf_kernel` alone expands the square, which loses every digit far from the origin.
    """
    if sparse.issparse(X) or sparse.issparse(Z):
        lengths = gamma * row_norms(X, squared=True)
        exponents = dense(X @ (2 * gamma * Z.T))
        exponents -= lengths[:, None]
        exponents -= gamma * row_norms(Z, squared=True)
    else:
        centre = Z.mean(axis=0)
        near_X, near_Z = X - centre, Z - centre
        lengths, others = (gamma * np.einsum("ij,ij->i", each, each) for each in (near_X, near_Z))
        # Two more columns add the squared lengths within the one product.
        left = np.column_stack([near_X, lengths, np.ones(len(X))])
        exponents = left @ np.column_stack([2 * gamma * near_Z, -np.ones(len(Z)), -others]).T
    # Neighbours that are far from the centre still lose digits, so they are subtracted directly.
    for row in np.flatnonzero(lengths > _LARGEST_EXPONENT):
        reach = _LARGEST_EXPONENT + np.sqrt(_EPSILON) * lengths[row]
        if (close := np.flatnonzero(exponents[row] > -reach)).size:
            differences = Z[close] - X[np.full(close.size, row)]
            exponents[row, close] = -gamma * row_norms(differences, squared=True)
    return np.asarray(exponents)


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
