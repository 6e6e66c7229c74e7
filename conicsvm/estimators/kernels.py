"""Kernels as explicit features, so that the linear models apply unchanged.

A pivoted Cholesky factorisation K = LLᵀ picks landmarks whose images span those of all the rows.
The features φ(x) = L⁻¹k(landmarks, x) are coordinates in an orthonormal basis of that span, so
lengths and margins are those of the kernel's own space.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import check_random_state

from ..conic import memory
from ..conic.arrays import Floats, Indices, Matrix, dense

KernelFunction = Callable[[Matrix, Matrix], Any]

_CHUNK_ENTRIES = 1 << 20
_RANK_TOLERANCE = 1e-12  # of the largest k(x, x); what is left below it is rounding error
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
            values = _squared_distances(X, Z)
            values *= -self.gamma
            np.exp(values, out=values)
        else:
            with np.errstate(over="ignore"):
                values = (self.gamma * dense(X @ Z.T) + self.coef0) ** self.degree
        if not np.isfinite(values).all():
            raise ValueError("The kernel gave NaN or infinity. Scale X, or lower gamma or degree.")
        return values

    def blocks(self, X: Matrix, Z: Matrix) -> Iterator[tuple[slice, Floats]]:
        """The same matrix, a few rows at a time."""
        step = max(_CHUNK_ENTRIES // max(Z.shape[0], 1 if sparse.issparse(X) else X.shape[1]), 256)
        for start in range(0, X.shape[0], step):
            rows = slice(start, start + step)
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
class KernelMap:
    """The features φ(x) = L⁻¹k(landmarks, x), where LLᵀ is the landmarks' Gram matrix."""

    kernel: Kernel
    landmarks: Matrix
    factor: Floats

    @classmethod
    def spanning(cls, kernel: Kernel, X: Matrix) -> tuple[KernelMap, Floats]:
        """The map whose span holds every row of X, and those rows' features."""
        X = X.astype(float, copy=False)
        features, pivots = _factor(kernel(X, X))
        return cls(kernel, X[pivots], features[pivots]), features

    def transform(self, X: Matrix) -> Floats:
        """The features of each row of X."""
        features = np.empty((X.shape[0], len(self.factor)))
        for rows, part in self.kernel.blocks(X, self.landmarks):
            features[rows] = self._solve(part.T, "N").T
        return features

    def expansion(self, coef: Floats) -> KernelExpansion:
        """The functions coef[p] · φ(x), in a form that needs no factor."""
        return KernelExpansion(self.kernel, self.landmarks, self._solve(coef.T, "T").T)

    def _solve(self, right: Floats, trans: str) -> Any:
        return linalg.solve_triangular(self.factor, right, trans, lower=True, check_finite=False)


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
    fitting = int(min(1000, memory.installed_bytes() / 4 / (8 * samples)))
    memory.require_memory(
        side * (samples + (_GRAM_COPIES - 1) * side),
        f"{what} on {samples:,} rows",
        f"Set n_components={fitting}, for example, for a Nyström approximation of "
        f"{8 * samples * fitting / 1e9:.1f} GB.",
    )


def _factor(gram: Floats) -> tuple[Floats, Indices]:
    """L with LLᵀ = gram and as few columns as its rank, and the rows in which L is triangular."""
    size, largest = len(gram), gram.diagonal().max()
    probe = np.cos(np.outer(np.arange(1, size + 1), [1.0, np.e, 10.0]))
    expected = gram @ probe
    packed, order, rank, _ = linalg.lapack.dpstrf(
        gram.T, tol=_RANK_TOLERANCE * largest, lower=True, overwrite_a=True
    )
    factor = np.empty((size, rank))
    factor[order - 1] = np.tril(packed[:, :rank])
    # On any other matrix the factorisation stops early, and says nothing.
    error = np.abs(factor @ (factor.T @ probe) - expected).max()
    if not (rank and error <= 1e-5 * np.sqrt(size) * largest):
        raise ValueError(
            "The kernel's matrix on these rows is zero, or not symmetric positive semidefinite, "
            "so it defines no distances and no geometric margins."
        )
    return factor, order[:rank] - 1


def _squared_distances(X: Matrix, Z: Matrix) -> Floats:
    if not sparse.issparse(X) and not sparse.issparse(Z):
        centre = Z.mean(axis=0)  # far from the origin the expanded square would cancel
        X, Z = X - centre, Z - centre
    distances = dense(X @ (-2 * Z.T))
    distances += (X * X).sum(axis=1)[:, None]
    distances += (Z * Z).sum(axis=1)
    return np.maximum(distances, 0.0, out=distances)


def _variance(X: Matrix, weights: Floats) -> float:
    origin = 0.0 if sparse.issparse(X) else float(X[0, 0])
    step = X.shape[0] if sparse.issparse(X) else 1 + _CHUNK_ENTRIES // X.shape[1]
    total = squares = 0.0
    for start in range(0, X.shape[0], step):
        block = X[start : start + step].astype(float) - origin
        total += weights[start : start + step] @ block.sum(axis=1)
        squares += weights[start : start + step] @ (block * block).sum(axis=1)
    entries = weights.sum() * X.shape[1]
    return float(squares / entries - (total / entries) ** 2)
