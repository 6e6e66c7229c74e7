"""The assembler: from variables, cones and sample rows to a program."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .affine import Affine, require_one_owner
from .arrays import Floats, Indices, Matrix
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
        self._identity = object()  # marks our variables, without keeping the data alive
        self._size = 0
        self._zero: list[Affine] = []
        self._nonneg: list[Affine] = []
        self._soc: list[Affine] = []
        self._psd: list[tuple[int, Affine]] = []
        self._blocks: list[RowBlock] = []
        self._guesses: list[tuple[Affine, ArrayLike]] = []
        self._budgets: set[int] = set()
        self._cost: tuple[Affine, Affine | None] | None = None
        self._unit: float | None = None
        self.weights = self.variable(scores, features.shape[1])

    def variable(self, *shape: int) -> Affine:
        """A new array of free variables; with no shape, a scalar."""
        constant = np.zeros(shape)
        entry, first = np.arange(constant.size), self._size
        self._size += constant.size
        return Affine(constant, entry, first + entry, np.ones(entry.size), self._identity)

    def _own(self, value: Affine | ArrayLike) -> Affine:
        """The value as an expression, which must be in this assembler's variables."""
        expression = Affine.of(value)
        require_one_owner(expression.owner, self._identity)
        return expression

    def require_zero(self, expression: Affine) -> None:
        """Every entry of `expression` is 0."""
        self._zero.append(self._own(expression).ravel())

    def require_nonneg(self, expression: Affine) -> None:
        """Every entry of `expression` is at least 0."""
        self._nonneg.append(self._own(expression).ravel())

    def require_norm(self, vectors: Affine, at_most: Affine | ArrayLike) -> None:
        """‖vectors‖ ≤ at_most along the last axis: one second-order cone for each vector."""
        count = vectors.shape[:-1]
        bounds = Affine.of(at_most).broadcast(count).reshape(*count, 1)
        cones = self._own(Affine.concatenate([bounds, vectors], axis=-1))
        self._soc.append(cones.reshape(-1, cones.shape[-1]))

    def require_psd(self, matrix: Affine) -> None:
        """The symmetric matrix with the lower triangle of `matrix` is positive semidefinite."""
        if len(self._own(matrix).shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"require_psd takes a square matrix, not the shape {matrix.shape}.")
        rows, columns, factors = triangle(matrix.shape[0])
        self._psd.append((matrix.shape[0], matrix[rows, columns] * factors))

    def budget(self, limits: Affine | ArrayLike) -> range:
        """Open one budget per entry of `limits`, and return their numbers for `sample_rows`.

        The weighted slacks charged to a budget sum to at most its limit.
        """
        start = sum(part.size for part in self._nonneg)
        self.require_nonneg(Affine.of(limits))
        numbers = range(start, start + self._nonneg[-1].size)
        self._budgets.update(numbers)
        return numbers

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
        samples = self._sample_numbers(samples)
        mixes = np.atleast_2d(np.asarray(mix, dtype=float))
        if mixes.shape[1] != self.weights.shape[0]:
            raise ValueError(
                f"mix has {mixes.shape[1]} columns, but there are {self.weights.shape[0]} scores."
            )
        offsets = self._own(offset).broadcast((len(mixes),))
        if (offsets.variable[offsets.coefficient != 0] < self.weights.size).any():
            raise ValueError("An offset cannot involve `weights`; shift the features instead.")
        if budget is not None and not set(np.ravel(budget).tolist()) - {-1} <= self._budgets:
            raise ValueError(f"budget takes numbers that `budget` returned, or -1, not {budget}.")
        if samples.size:
            block = RowBlock.of(samples, mixes, offsets, at_least, price, budget, weight, shared)
            self._blocks.append(block)

    def _sample_numbers(self, samples: ArrayLike) -> Indices:
        given, count = np.asarray(samples), self._features.shape[0]
        if given.dtype == bool:
            if given.shape != (count,):
                raise ValueError(
                    f"There are {count} samples, but the mask has shape {given.shape}."
                )
            return np.flatnonzero(given)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise ValueError("samples must be a list of row numbers, or a mask.")
        return given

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
        if self._cost is not None:
            raise ValueError("The objective is already set. Give all its terms to one `minimize`.")
        self._cost = self._own(linear), None if squares is None else self._own(squares)
        self._unit = unit

    def suggest(self, variable: Affine, value: ArrayLike) -> None:
        """Give a rough value of a variable, such as the last one in a sequence of programs.

        Suggestions choose the first working set, so they change the time and not the optimum.
        Suggest every variable that sample rows involve.
        """
        if self._own(variable).entry.size > variable.size or (variable.coefficient != 1).any():
            raise ValueError("suggest takes a variable or a part of one, not an expression.")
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
        rows = Affine.concatenate([np.zeros(0), *(part.ravel() for part in parts)])
        A = rows.matrix(self._size).tocsc()
        np.negative(A.data, out=A.data)
        return A, rows.constant

    def _objective(self) -> tuple[Floats, Matrix | None]:
        linear, squares = self._cost or (Affine.of(0.0), None)
        c = np.bincount(linear.variable, linear.coefficient, self._size).astype(float)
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
            guess[variable.variable] = np.broadcast_to(value, variable.shape).ravel()[
                variable.entry
            ]
        return guess


def _finite(features: Matrix) -> Matrix:
    matrix = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if matrix.ndim != 2 or not np.isfinite(matrix.sum(dtype=float)):
        raise ValueError("The features must be a 2-D matrix with no NaN or infinity.")
    return matrix
