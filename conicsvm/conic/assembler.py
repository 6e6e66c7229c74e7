"""The assembler: from variables, cones and sample rows to a program."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .affine import Affine
from .arrays import Floats, Matrix
from .blocks import RowBlock, factor
from .cones import Cones, triangle
from .factored import FactoredProgram
from .features import Features
from .program import ConeProgram


class Assembler:
    """Collects a model's variables, constraints and objective, and builds its program.

    Give it the samples' `features` (m × n, dense or sparse) and the number K of linear `scores`
    that the model takes of a sample. `weights` is then the K × n variable W, and `sample_rows`
    constrains the scores Wz of many samples at once. A binary soft-margin SVM is:

        model = Assembler(X, scores=1)
        bias = model.variable()
        model.sample_rows(positives, mix=[1], offset=bias, at_least=1, price=C)
        model.sample_rows(negatives, mix=[-1], offset=-bias, at_least=1, price=C)
        model.minimize(squares=model.weights * 0.5**0.5)
        solution = solve(model.build())
        w = solution.value(model.weights)[0]
    """

    def __init__(self, features: Features | Matrix | None = None, scores: int = 0) -> None:
        if not isinstance(features, Features):
            features = Features.of(np.zeros((1, 0)) if features is None else _finite(features))
        self._features = features
        self._size = 0
        self._zero: list[Affine] = []
        self._nonneg: list[Affine] = []
        self._soc: list[Affine] = []
        self._psd: list[tuple[int, Affine]] = []
        self._blocks: list[RowBlock] = []
        self._guesses: list[tuple[Affine, ArrayLike]] = []
        self.weights = self.variable(scores, features.shape[1])
        self.minimize()

    def variable(self, *shape: int) -> Affine:
        """A new array of free variables; with no shape, a scalar."""
        constant = np.zeros(shape)
        index = self._size + np.arange(constant.size).reshape(*shape, 1)
        self._size += constant.size
        return Affine(index, np.ones(index.shape), constant)

    def require_zero(self, expression: Affine) -> None:
        """Every entry of `expression` is 0."""
        self._zero.append(expression.ravel())

    def require_nonneg(self, expression: Affine) -> None:
        """Every entry of `expression` is at least 0."""
        self._nonneg.append(expression.ravel())

    def require_norm(self, vectors: Affine, at_most: Affine | ArrayLike) -> None:
        """‖vectors‖ ≤ at_most along the last axis: one second-order cone for each vector."""
        bounds = Affine.of(at_most).broadcast(vectors.shape[:-1])[..., None]
        cones = Affine.concatenate([bounds, vectors], axis=-1)
        self._soc.append(cones.reshape(-1, cones.shape[-1]))

    def require_psd(self, matrix: Affine) -> None:
        """The symmetric matrix with the lower triangle of `matrix` is positive semidefinite."""
        rows, columns, factors = triangle(matrix.shape[0])
        self._psd.append((matrix.shape[0], matrix[rows, columns] * factors))

    def budget(self, limits: Affine | ArrayLike) -> range:
        """Open one budget per entry of `limits`, and return their numbers for `sample_rows`.

        The weighted slacks charged to a budget sum to at most its limit.
        """
        start = sum(part.size for part in self._nonneg)
        self.require_nonneg(Affine.of(limits))
        return range(start, start + self._nonneg[-1].size)

    def sample_rows(
        self,
        samples: ArrayLike,
        mix: ArrayLike,
        offset: Affine | ArrayLike = 0.0,
        *,
        at_least: ArrayLike = 0.0,
        price: float | None = None,
        budget: ArrayLike | None = None,
        weight: ArrayLike = 1.0,
        shared: bool = False,
    ) -> None:
        """Require mix[j] · (W z_i) + offset[j] + ξ ≥ at_least[i] for each sample i and each j.

        `samples` are distinct row numbers of the features, or a mask. `mix` is J × K, or one such
        row. `offset` holds J expressions in variables other than W. `at_least` and the positive
        `weight` are scalars or one value per sample.

        The rows are hard (ξ = 0) unless they have a `price`, which adds price · weight · ξ to the
        objective, or a `budget` number for each j (−1 for none). With `shared`, a sample's J rows
        have one slack between them, which makes its loss their maximum.
        """
        samples = np.asarray(samples)
        samples = np.flatnonzero(samples) if samples.dtype == bool else samples
        mixes = np.atleast_2d(np.asarray(mix, dtype=float))
        if mixes.shape[1] != self.weights.shape[0]:
            raise ValueError(
                f"mix has {mixes.shape[1]} columns, but there are {self.weights.shape[0]} scores."
            )
        offsets = Affine.of(offset).broadcast((len(mixes),))
        if (offsets.index[offsets.weight != 0] < self.weights.size).any():
            raise ValueError("An offset cannot involve `weights`; shift the features instead.")
        if samples.size:
            block = RowBlock.of(samples, mixes, offsets, at_least, price, budget, weight, shared)
            self._blocks.append(block)

    def minimize(
        self,
        linear: Affine | float = 0.0,
        *,
        squares: Affine | None = None,
        unit: float | None = None,
    ) -> None:
        """Set the objective to Σ linear + Σ squares², plus the priced slacks, less any constant.

        Where the optimum may be 0, give as `unit` the size against which to judge the gap.
        """
        self._linear, self._squares, self._unit = Affine.of(linear), squares, unit

    def suggest(self, variable: Affine, value: ArrayLike) -> None:
        """Give a rough value of a variable, such as the last one in a sequence of programs.

        Suggestions choose the first working set, so they change the time and not the optimum.
        Suggest every variable that sample rows involve.
        """
        self._guesses.append((variable, value))

    def build(self) -> FactoredProgram:
        """The program, for `solve`."""
        cones = Cones(
            zero=sum(part.size for part in self._zero),
            nonneg=sum(part.size for part in self._nonneg),
            soc=tuple(part.shape[1] for part in self._soc for _ in range(part.shape[0])),
            psd=tuple(side for side, _ in self._psd),
        )
        parts = [*self._zero, *self._nonneg, *self._soc, *(part for _, part in self._psd)]
        c, P = self._objective()
        core = ConeProgram.unchecked(*self._stacked(parts), c, cones, P)
        core.require_finite()
        if self._blocks:
            program = factor(core, self._features, self._blocks)
        else:
            program = FactoredProgram.of(core)
        return replace(program, objective_unit=self._unit, guess=self._guess())

    def _stacked(self, parts: list[Affine]) -> tuple[Matrix, Floats]:
        """A and b such that b − Ax lists the expressions."""
        parts = [Affine.of(np.zeros(0)), *parts]
        terms = np.concatenate([np.full(part.size, part.terms) for part in parts])
        values = np.concatenate([part.weight.ravel() for part in parts])
        columns = np.concatenate([part.index.ravel() for part in parts])
        layout = -values, columns, np.concatenate([[0], np.cumsum(terms)])
        A = sparse.csr_array(layout, shape=(terms.size, self._size)).tocsc()
        A.sum_duplicates()
        A.eliminate_zeros()
        return A, np.concatenate([part.constant.ravel() for part in parts])

    def _objective(self) -> tuple[Floats, Matrix | None]:
        linear, squares = self._linear, self._squares
        c = np.bincount(linear.index.ravel(), linear.weight.ravel(), self._size).astype(float)
        if squares is None:
            return c, None
        root = squares.matrix(self._size)
        if squares.constant.any():
            c += 2 * (squares.constant.ravel() @ root)
        P = (root.T @ root).tocsc()
        P.data *= 2
        P.sort_indices()
        return c, P if P.nnz else None

    def _guess(self) -> Floats | None:
        if not self._guesses:
            return None
        guess = np.zeros(self._size)
        for variable, value in self._guesses:
            guess[variable.index[..., 0]] = value
        return guess


def _finite(features: Matrix) -> Matrix:
    matrix = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if matrix.ndim != 2 or not np.isfinite(matrix.sum(dtype=float)):
        raise ValueError("The features must be a 2-D matrix with no NaN or infinity.")
    return matrix
