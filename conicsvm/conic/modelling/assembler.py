"""The assembler: from variables, cones and sample rows to a program."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices, Matrix, as_matrix
from ..cones import KINDS, Cones
from ..constraint import Constraint
from ..factored.features import Features
from ..factored.metric import MetricCore
from ..factored.program import FactoredProgram
from ..program import ConeProgram
from .affine import Affine
from .blocks import RowBlock, factor
from .constraints import ConeConstraints

_PER_SAMPLE = (
    "Sample rows cannot hold a variable for each sample. For slacks, give a price or a budget; for "
    "a constant, use at_least; otherwise write require_nonneg(X @ model.weights.T + ...)."
)


class Assembler(ConeConstraints):
    """Collects a model's variables, constraints and objective, and builds its program.

    `weights` is the K × n variable W, and `sample_rows` constrains the scores Wz of many samples
    at once. The example is a binary soft-margin SVM.

    Parameters
    ----------
    features
        The samples, m × n, dense or sparse. A model with no sample rows needs none.
    scores
        The number K of linear scores that the model takes of a sample.

    Examples
    --------
    >>> model = Assembler([[0.0], [2.0]], scores=1)
    >>> bias = model.variable()
    >>> low = model.sample_rows([0], mix=[-1], offset=-bias, at_least=1, price=10)
    >>> high = model.sample_rows([1], mix=[1], offset=bias, at_least=1, price=10)
    >>> model.minimize(squares=model.weights * 0.5**0.5)
    >>> solve(model.build()).value(model.weights).round(3)
    array([[1.]])
    """

    def __init__(self, features: Features | Matrix | None = None, scores: int = 0) -> None:
        super().__init__()
        if not isinstance(features, Features):
            features = Features.of(np.zeros((1, 0)) if features is None else as_matrix(features))
        self._features = features
        self._blocks: dict[Constraint, RowBlock] = {}
        self._guesses: list[tuple[Affine, ArrayLike]] = []
        self._budgets: set[int] = set()
        self._cost: tuple[Affine, Affine | None] | None = None
        self._unit: float | None = None
        self._sense = 1.0
        self._metric = np.zeros((scores, scores))
        self.weights = self.variable(scores, features.shape[1])

    def budget(self, limits: Affine | ArrayLike) -> range:
        """Open one budget per entry of `limits`, and return their numbers for `sample_rows`.

        The weighted slacks charged to a budget sum to at most its limit.
        """
        start = sum(rows.size for rows in self._rows["nonneg"].values())
        numbers = range(start, start + Affine.of(limits).size)
        self.require_nonneg(Affine.of(limits))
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
        name: str = "",
    ) -> Constraint:
        """Require mix[j] · (W z_i) + offset[j] + ξ ≥ at_least[i] for each sample i and each j.

        `samples` are distinct row numbers of the features, or a mask. `mix` is J × K, or one such
        row. `offset` holds J expressions in variables other than W. `at_least` and the positive
        `weight` are scalars or one value per sample, and `weight` may also be J × samples.

        The rows are hard (ξ = 0) unless they have a `price`, which adds price · weight · ξ to the
        objective, or a `budget` number for each j (−1 for none). With `shared`, a sample's J rows
        have one slack between them, which makes its loss their maximum. The constraint's values are
        J × samples.
        """
        samples = self._sample_numbers(samples)
        constants = {"mix": mix, "at_least": at_least, "price": price, "weight": weight}
        for what, value in constants.items():
            if isinstance(value, Affine):
                raise TypeError(f"{what} must be constant; variables go in offset. {_PER_SAMPLE}")
        if np.ndim(price):  # type: ignore[arg-type]
            raise TypeError(
                "price is one number. For a price of each sample, give price=1, weight=."
            )
        mixes = self._checked_mixes(mix)
        offsets = self._own(offset)
        if offsets.shape not in ((), (1,), (len(mixes),)):
            raise ValueError(
                f"offset has the shape {offsets.shape}, but takes one expression for each of the "
                f"{len(mixes)} rows of mix, which all the samples share. {_PER_SAMPLE}"
            )
        self._convex.require_concave(offsets)
        offsets = offsets.broadcast((len(mixes),))
        if (offsets.variable[offsets.coefficient != 0] < self.weights.size).any():
            raise ValueError("An offset cannot involve `weights`; shift the features instead.")
        if budget is not None and not set(np.ravel(budget).tolist()) - {-1} <= self._budgets:
            raise ValueError(f"budget takes numbers that `budget` returned, or -1, not {budget}.")
        constraint = Constraint("nonneg", (len(mixes), samples.size), name=name)
        if not samples.size * len(mixes):
            return self._require(constraint, Affine.of(np.zeros(0)), [])
        block = RowBlock.of(samples, mixes, offsets, at_least, price, budget, weight, shared)
        self._blocks[constraint] = block
        return constraint

    def _checked_mixes(self, mix: ArrayLike) -> Floats:
        mixes = np.atleast_2d(np.asarray(mix, dtype=float))
        if mixes.shape[1] != self.weights.shape[0]:
            raise ValueError(
                f"mix has {mixes.shape[1]} columns, but there are {self.weights.shape[0]} scores."
            )
        return mixes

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
        """Set the objective to Σ linear + Σ squares², plus the priced slacks.

        Where the optimum may be 0, give as `unit` the size against which to judge the gap.
        """
        if self._cost is not None:
            raise ValueError("The objective is already set. Give all its terms to one `minimize`.")
        linear, squares = self._own(linear), None if squares is None else self._own(squares)
        self._convex.require_convex(linear)
        if squares is not None:
            self._convex.require_convex_magnitude(squares)
        self._cost = linear, squares
        self._unit = unit

    def maximize(
        self,
        linear: Affine | float = 0.0,
        *,
        less_squares: Affine | None = None,
        unit: float | None = None,
    ) -> None:
        """Set the objective to the largest Σ linear − Σ less_squares², less the priced slacks.

        The solution's `objective` is that maximum. Its duals and `kkt` are those of minimising the
        opposite.
        """
        self.minimize(-self._own(linear), squares=less_squares, unit=unit)
        self._sense = -1.0

    def penalize(self, mix: ArrayLike) -> None:
        """Add Σ_j ‖mix[j] · W‖² to the objective. `mix` is J × K, or one such row.

        That equals the squares of `mix @ weights`, but is recorded in K × K numbers however many
        features there are.
        """
        mixes = self._checked_mixes(mix)
        if not np.isfinite(mixes.sum()):
            raise ValueError("A penalty cannot hold NaN or infinity.")
        self._metric = self._metric + 2 * mixes.T @ mixes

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
        listed = {each: rows for kind in KINDS for each, rows in self._rows[kind].items()}
        rows = Affine.concatenate([np.zeros(0), *listed.values()])
        A = rows.columns(self._size)
        np.negative(A.data, out=A.data)  # the expressions are s = b − Ax
        c, P, constant = self._objective()
        core = ConeProgram.unchecked(A, rows.constant, c, Cones.holding(self._dimensions), P)
        core.require_finite()
        if self._metric.any():
            core = MetricCore(core, self._metric, self._features)
        first_rows: dict[Constraint, int | Indices] = {}
        if self._blocks:
            program, firsts = factor(core, self._features, list(self._blocks.values()))
            first_rows.update(zip(self._blocks, firsts, strict=True))
        else:
            program = FactoredProgram.of(core)
        # The sample rows and their slacks' bounds come straight after the equalities.
        row, inserted = 0, len(program.rows) + len(program.slacks)
        for constraint, part in listed.items():
            first_rows[constraint] = row + inserted * (constraint.cone != "zero")
            row += part.size
        return replace(
            program,
            objective_unit=self._unit,
            objective_constant=constant,
            objective_scale=self._sense,
            guess=self._guess(),
            first_rows=first_rows,
        )

    def _objective(self) -> tuple[Floats, Matrix | None, float]:
        """c, P and the constant term."""
        linear, squares = self._cost or (Affine.of(0.0), None)
        constant = float(linear.constant.sum())
        c = np.bincount(linear.variable, linear.coefficient, self._size).astype(float, copy=False)
        if squares is None:
            return c, None, constant
        entry, variable, coefficient = squares.entry, squares.variable, squares.coefficient
        c += np.bincount(variable, 2 * coefficient * squares.constant.ravel()[entry], self._size)
        if (entry[1:] > entry[:-1]).all():  # each square has one term, so P is diagonal
            P = Affine(c, variable, variable, 2 * coefficient**2).columns(self._size)
        else:
            root = squares.matrix(self._size)
            P = (root.T @ root).tocsc()
            P.data *= 2
            P.sort_indices()
        return c, P if P.nnz else None, constant + float(np.sum(squares.constant**2))

    def _guess(self) -> Floats | None:
        if not self._guesses:
            return None
        guess = np.zeros(self._size)
        for variable, value in self._guesses:
            values = np.broadcast_to(value, variable.shape).ravel()
            guess[variable.variable] = values[variable.entry]
        return guess
