"""One step of Benson's method, (SOCP1)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Affine, Solution, Solver, Status
from ..conic.arrays import Floats
from .classifier import Classifier
from .formulation import Formulation, MulticlassModel
from .margins import Measured
from .result import Result
from .starts import measure_start
from .training_set import PerPair, TrainingSet

LOSS_TOLERANCE = 1e-5  # the most that a margin may fall, relative to its floor
FIRST_PRICE = 30.0  # of a unit lost; a higher price is safer but harder to solve
_LAST_PRICE = 1e5
_LEAST_LEVEL = 0.02  # of a pair's current σ; at σ = 0 its two classes would merge

# Adds constraints to a step's program, given its formulation and its σ.
Restriction: TypeAlias = Callable[[Formulation, Affine], None]


class Benson(MulticlassModel):
    """(SOCP1): maximise Σ ω_pq · l_pq subject to σ_pq − θ_pq‖w^p − w^q‖ ≥ l_pq ≥ 0.

    θ are the margins of `start`, and every sample of a pair leads by σ_pq, less slacks that sum to
    at most `budgets` times σ_pq. No margin narrows, and the optimum is 0 only if `start` is Pareto
    optimal. `weights` are ω, an array in pair order or {pair: weight}, with 1 for other pairs.

    By default each σ and l is measured relative to the start's σ, and their mean σ is 1. Since
    l ≥ 0 leaves no interior at a Pareto optimum, l may go negative at a high price, which rises
    until no margin loses more than 1e-5 (relative).

    `sigma_bound` builds the paper's program instead: 1 ≤ σ_pq ≤ c, and l ≥ 0 exactly.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        start: Classifier | Result,
        weights: PerPair = 1.0,
        budgets: PerPair | None = None,
        sigma_bound: float | None = None,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.data = TrainingSet.of(X, y, sample_weight, fit_intercept)
        self._start = measure_start(self.data, start, budgets)
        self._steps = BensonSteps(self.data, self._start, weights, sigma_bound)

    def _formulate(self) -> Formulation:
        return self._steps.formulate(self._start, FIRST_PRICE)[0]

    def solve_with(self, solver: Solver) -> Result:
        """Solve the model; see `solve`."""
        step = self._steps.take(solver, self._start, FIRST_PRICE)
        result: dict[str, Any] = {
            "objective": -step.solution.objective,
            "bound_binding": step.bound_binding,
        }
        if step.solution.status == Status.OPTIMAL and not step.holds:
            reason = "A margin fell below the start's. Try another backend, or a smaller tol."
            result |= {"status": Status.INACCURATE, "reason": reason}
        return Result.of(self.data, step.solution, step.measured, **result)


@dataclass(frozen=True, eq=False)
class Step:
    """A solved step. It `holds` if no recomputed margin is narrower than the first start's."""

    solution: Solution
    measured: Measured | None
    holds: bool
    price: float
    bound_binding: bool


class BensonSteps:
    """Steps that share their weights, and keep the margins of one first start."""

    def __init__(
        self,
        data: TrainingSet,
        first: Measured,
        weights: PerPair,
        sigma_bound: float | None,
        restriction: Restriction | None = None,
    ) -> None:
        self._data, self._floors, self._bound = data, first.margins, checked_bound(sigma_bound)
        self._restriction = restriction
        given = data.per_pair(weights, "weights", default=1.0)
        if not given.any() or np.isinf(given).any():
            raise ValueError(f"weights must be finite, and not all 0: {given}.")
        self.weights = np.where(data.indistinct(first.budgets), 0.0, given)

    def formulate(
        self, start: Measured, price: float, magnified: Floats | float = 1.0
    ) -> tuple[Formulation, Affine]:
        """The program of a step from `start`, and its σ.

        Each pair's σ is measured in the start's times `magnified`.
        """
        formulation = Formulation.around(
            self._data, replace(start, levels=start.levels * magnified)
        )
        assembler, count = formulation.assembler, len(self.weights)
        gain = assembler.variable(count)
        assembler.require_nonneg(gain)
        heaviest = self.weights.max() or 1.0
        if self._bound is None:
            sigma, loss = relative_levels(formulation, magnified), assembler.variable(count)
            assembler.require_nonneg(loss)
            room, cost = sigma - gain + loss, price * heaviest * loss - self.weights * gain
        else:
            sigma = assembler.variable(count)
            assembler.suggest(sigma, 1.0)
            assembler.require_nonneg(sigma - 1 / formulation.levels)
            assembler.require_nonneg(self._bound / formulation.levels - sigma)
            room, cost = sigma - gain, -self.weights * formulation.levels * gain
        formulation.separate(sigma, budgets=start.budgets)
        if self._restriction:
            self._restriction(formulation, sigma)
        # An indistinct pair stays at its first margin, which later steps need not keep widening.
        margins = np.where(self._data.indistinct(start.budgets), self._floors, start.margins)
        formulation.require_margins(margins, room, np.ones(count, dtype=bool))
        assembler.require_nonneg(room[np.isinf(margins)])
        assembler.minimize(cost, unit=heaviest * count)
        return formulation, sigma

    def take(
        self,
        solver: Solver,
        start: Measured,
        price: float,
        enough: float = np.inf,
        magnified: Floats | float = 1.0,
    ) -> Step:
        """Solve a step, raising the price of a loss until the margins hold."""
        while True:
            formulation, sigma = self.formulate(start, price, magnified)
            solution = solver.run(formulation.program, enough=enough)
            measured = formulation.measure(solution, start.budgets)
            holds = measured is not None and measured.loss(self._floors) <= LOSS_TOLERANCE
            final = self._bound or price >= _LAST_PRICE or solver.exhausted
            if holds or final or measured is None or solution.kkt.proves_at_least(enough):
                levels = solution.value(sigma) * formulation.levels
                # The largest σ always rises to c; the box limits the step if another sits at 1.
                binding = (
                    self._bound is not None and levels.max() / levels.min() > 0.9999 * self._bound
                )
                return Step(solution, measured, holds, price, bool(binding))
            price *= FIRST_PRICE


def relative_levels(formulation: Formulation, magnified: Floats | float = 1.0) -> Affine:
    """Variables σ with mean 1, which fixes the scale that margins leave free."""
    assembler, count = formulation.assembler, len(formulation.levels)
    sigma = assembler.variable(count)
    assembler.require_zero(sigma.sum() / count - 1)
    assembler.require_nonneg(sigma - _LEAST_LEVEL / magnified)
    assembler.suggest(sigma, 1 / magnified)
    return sigma


def checked_bound(sigma_bound: float | None) -> float | None:
    """The paper's constant c, validated."""
    if sigma_bound is not None and not 1 <= sigma_bound < np.inf:
        raise ValueError(f"sigma_bound must be finite and at least 1, but it is {sigma_bound!r}.")
    return sigma_bound
