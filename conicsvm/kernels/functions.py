"""Kernels, and the functions that are sums of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.extmath import row_norms

from ..conic.arrays import Floats, Indices, Matrix, dense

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
        if not (callable(self.kind) or self.kind in ("rbf", "poly", "precomputed")):
            raise ValueError(
                'kernel must be "linear", "rbf", "poly", "precomputed" or a function, not '
                f"{self.kind!r}."
            )
        if not (isinstance(self.gamma, Real) and 0 < self.gamma < np.inf):
            raise ValueError(f'gamma must be "scale", "auto" or positive, not {self.gamma!r}.')
        if not (isinstance(self.degree, Integral) and self.degree >= 1):
            raise ValueError(f"degree must be a positive integer, not {self.degree!r}.")
        if not (isinstance(self.coef0, Real) and np.isfinite(self.coef0)):
            raise ValueError(f"coef0 must be a finite number, not {self.coef0!r}.")

    def __call__(self, X: Matrix, Z: Matrix) -> Floats:
        """The matrix of k(x, z) over the rows of X and Z."""
        return self.against(Z)(X)

    def against(self, Z: Matrix) -> Callable[[Matrix], Floats]:
        """That matrix as a function of X, with the work that depends only on Z done once."""
        Z = Z.astype(float, copy=False)
        exponents = _exponents(Z, self.gamma) if self.kind == "rbf" else None

        def matrix(X: Matrix) -> Floats:
            X = X.astype(float, copy=False)
            if exponents:
                # Values too small to matter are raised, since products that underflow are slow.
                values = exponents(X)
                np.exp(np.clip(values, 2 * np.log(_EPSILON), 0.0, out=values), out=values)
            elif callable(self.kind):
                values = self._of_function(self.kind(X, Z), (X.shape[0], Z.shape[0]))
            else:
                with np.errstate(over="ignore", invalid="ignore"):
                    values = dense(X @ Z.T) * self.gamma + self.coef0
                    values **= self.degree
            with np.errstate(all="ignore"):
                if not np.isfinite(np.einsum("ij->", values)):
                    raise ValueError(
                        "The kernel gave NaN or infinity. Scale X, or lower gamma or degree."
                    )
            return values

        return matrix

    @staticmethod
    def _of_function(given: Any, shape: tuple[int, int]) -> Floats:
        values = np.array(given.toarray() if sparse.issparse(given) else given, dtype=float)
        if values.shape != shape:
            raise ValueError(
                f"The kernel function must return a matrix of shape {shape}, one value for each "
                f"pair of rows, but it returned shape {values.shape}."
            )
        return values

    @property
    def is_known_definite(self) -> bool:
        """Whether every Gram matrix is positive semidefinite, so that none need be tested."""
        return self.kind == "rbf" or (self.kind == "poly" and self.coef0 >= 0)

    def roundings(self, diagonal: Floats, seen: float = 0.0) -> Floats:
        """The rounding error of the values of samples with these k(x, x), if `seen` is less."""
        largest, degree = diagonal.max(), self.degree if self.kind == "poly" else 0
        worst = max(_EPSILON * largest * (2 + degree), seen)
        # A polynomial's values are rounded relative to their own size, unless its terms cancel.
        is_relative = degree and self.coef0 >= 0 and largest > 0
        return worst * diagonal / largest if is_relative else np.full(diagonal.size, worst)

    def largest(self, X: Matrix) -> float:
        """A bound on a named kernel's values over the rows of X."""
        if self.kind == "rbf":
            return 1.0
        longest = row_norms(X.astype(float, copy=False), squared=True).max()
        return float((self.gamma * longest + abs(self.coef0)) ** self.degree)

    def blocks(self, X: Matrix, Z: Matrix) -> Iterator[tuple[slice, Floats]]:
        """The same matrix, a few rows at a time."""
        width, matrix = max(Z.shape[0], 1 if sparse.issparse(X) else X.shape[1]), self.against(Z)
        for rows in gen_batches(X.shape[0], max(_CHUNK_ENTRIES // width, BLOCK_ROWS)):
            yield rows, matrix(X[rows])


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """The functions x ↦ Σ_j coef[p, j] · k(landmarks[j], x), one for each class p."""

    kernel: Kernel
    landmarks: Matrix
    coef: Floats

    def scores(self, X: Matrix) -> Floats:
        """One row for each row of X, and one column for each function."""
        return np.vstack([part @ self.coef.T for _, part in self.kernel.blocks(X, self.landmarks)])

    def zeroed(self) -> KernelExpansion:
        """The same landmarks with w = 0."""
        return KernelExpansion(self.kernel, self.landmarks, 0 * self.coef)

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


def _exponents(Z: Matrix, gamma: float) -> Callable[[Matrix], Floats]:
    """−γ‖x − z‖² for the rows of some X, to a rounding error wherever its exponential counts.

    `rbf_kernel` alone expands the square, which loses every digit far from the origin.
    """
    centre = None if sparse.issparse(Z) else Z.mean(axis=0)
    near = Z if centre is None else Z - centre
    right, others = 2 * gamma * near.T, gamma * row_norms(near, squared=True)
    # For dense rows, two more columns add the squared lengths within the one product.
    right = right.tocsr() if centre is None else np.vstack([right, -np.ones(others.size), -others])

    def exponents_of(X: Matrix) -> Floats:
        if centre is None:
            lengths, exponents = gamma * row_norms(X, squared=True), dense(X @ right)
            exponents -= lengths[:, None]
            exponents -= others
        else:
            X = dense(X)
            lengths = gamma * row_norms(left := X - centre, squared=True)
            exponents = np.column_stack([left, lengths, np.ones(len(X))]) @ right
        # Neighbours far from the centre still lose digits, so they are subtracted directly.
        for row in np.flatnonzero(lengths > _LARGEST_EXPONENT):
            reach = _LARGEST_EXPONENT + np.sqrt(_EPSILON) * lengths[row]
            if (close := np.flatnonzero(exponents[row] > -reach)).size:
                differences = Z[close] - X[np.full(close.size, row)]
                exponents[row, close] = -gamma * row_norms(differences, squared=True)
        return np.asarray(exponents)

    return exponents_of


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
