"""One step of Benson's method, (SOCP1)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Affine, Constraint, Solution, Solver, Status
from ..conic.arrays import Floats
from .classifier import Classifier
from .compliance import require_compliant
from .extension import Extend
from .formulation import Formulation, MulticlassModel, checked_bound
from .margins import MeasuredClassifier
from .pairs import PerPair
from .result import Result
from .starts import measure_start
from .training_set import TrainingSet

# A margin's loss costs this many times what an equal gain earns. A higher penalty holds the margins
# more firmly but makes the program harder to solve, so it rises by the same factor only as needed.
_FIRST_PENALTY, _LAST_PENALTY = 30.0, 30.0**4
SOLVER_NOISE = 1e-6  # a smaller relative gain is no progress
_AT_BOUND = 0.9999  # the share of c at which a ratio of two σ counts as having reached it

# Adds constraints to a step's program, given its formulation and its σ.
type Restriction = Callable[[Formulation, Affine], None]


@dataclass(frozen=True, eq=False)
class StepProgram:
    """A step's formulation, with its σ and the `cones` that hold its `margins`."""

    formulation: Formulation
    sigma: Affine
    cones: Constraint
    margins: Floats


class Benson(MulticlassModel):
    """(SOCP1): maximise Σ ω_pq · l_pq subject to σ_pq − θ_pq‖w^p − w^q‖ ≥ l_pq ≥ 0.

    Every sample of a pair leads by σ_pq. No margin narrows, and the optimum is 0 only if `start` is
    Pareto optimal.

    By default each σ and l is measured relative to the start's σ, and their mean σ is 1. Since
    l ≥ 0 leaves no interior at a Pareto optimum, l may go negative under a penalty, which rises
    until no margin loses more than 1e-5 (relative).

    Parameters
    ----------
    X, y
        The samples, dense or sparse, and their labels; or a `TrainingSet` and None.
    start
        A classifier or a result, whose margins are θ.
    weights
        ω, as an array in pair order or {pair: weight}, with 1 for other pairs.
    budgets
        A pair's slacks may sum to this many times σ_pq.
    sigma_bound
        c, to build the paper's program instead: 1 ≤ σ_pq ≤ c, and l ≥ 0 exactly.
    sample_weight, fit_intercept, extend
        As in `AllTogether`. The constraints must form a cone that holds the start.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> print(solve(Benson(X, y, start=solve(AllTogether(X, y)))).status)
    optimal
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
        extend: Extend | None = None,
    ) -> None:
        self.data = data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
        data.require_scale_free()
        self._start = first = measure_start(data, start, budgets)
        omega = np.where(first.indistinct, 0.0, data.pairs.weights(weights))
        self._settings = data, first.margins, omega, checked_bound(sigma_bound)

    def _formulate(self) -> Formulation:
        return BensonSteps(*self._settings).formulate(self._start).formulation

    @property
    def objective_scale(self) -> float:
        """The program minimises the gain's negative."""
        return -1.0

    def solve_with(self, solver: Solver) -> Result:
        """Solve the model; see `solve`."""
        require_compliant(solver, self.data, self._start.classifier)
        steps = BensonSteps(*self._settings)
        step = steps.take(solver, self._start)[0]
        if step.status == Status.OPTIMAL and not (step.point and steps.holds(step.point)):
            reason = "A margin fell below the start's. Try another backend, or a smaller tol."
            return replace(step, status=Status.INACCURATE, reason=reason)
        return step


class BensonSteps:
    """Steps that share their `weights` ω, and keep the margins at `floors` or wider.

    Each starts with the penalty on losses that the one before it needed.
    """

    def __init__(
        self,
        data: TrainingSet,
        floors: Floats,
        weights: Floats,
        sigma_bound: float | None,
        restriction: Restriction | None = None,
    ) -> None:
        self._data, self._floors, self.weights = data, floors, weights
        self._bound, self._restriction = checked_bound(sigma_bound), restriction
        self._penalty = _FIRST_PENALTY

    def holds(self, point: MeasuredClassifier) -> bool:
        """Whether no recomputed margin is below its floor."""
        return point.meets(self._floors)

    def formulate(self, start: MeasuredClassifier, magnified: Floats | float = 1.0) -> StepProgram:
        """The program of a step, whose σ is in units of the start's σ times `magnified`."""
        formulation = Formulation.around(self._data, replace(start, sigma=start.sigma * magnified))
        assembler, count = formulation.assembler, len(self.weights)
        gain = assembler.variable(count)
        assembler.require_nonneg(gain)
        heaviest = self.weights.max() or 1.0
        if self._bound is None:
            sigma, loss = formulation.relative_sigma(1 / magnified)[0], assembler.variable(count)
            assembler.require_nonneg(loss)
            room, cost = sigma - gain + loss, self._penalty * heaviest * loss - self.weights * gain
        else:
            sigma = assembler.variable(count)
            assembler.suggest(sigma, 1.0)
            assembler.require_nonneg(sigma - 1 / formulation.sigma_units)
            assembler.require_nonneg(self._bound / formulation.sigma_units - sigma)
            room, cost = sigma - gain, -self.weights * formulation.sigma_units * gain
        formulation.separate(sigma, budgets=start.budgets)
        if self._restriction:
            self._restriction(formulation, sigma)
        # An indistinct pair stays at its floor, which later steps need not keep widening.
        margins = np.where(start.indistinct, self._floors, start.margins)
        cones = formulation.require_margins(margins, room, np.ones(count, dtype=bool))
        assembler.require_nonneg(room[np.isinf(margins)])
        assembler.minimize(cost, unit=heaviest * count)
        return StepProgram(formulation, sigma, cones, margins)

    def take(
        self,
        solver: Solver,
        start: MeasuredClassifier,
        stop_at_bound: float = np.inf,
        magnified: Floats | float = 1.0,
    ) -> tuple[Result, StepProgram, Solution]:
        """Solve a step, raising the penalty on losses until the margins hold."""
        while True:
            program = self.formulate(start, magnified)
            formulation = program.formulation
            solution = solver.run(formulation.program, stop_at_bound=stop_at_bound)
            point = formulation.measure(solution, start.budgets)
            may_raise = not self._bound and self._penalty < _LAST_PENALTY and not solver.exhausted
            loses = point and not self.holds(point)
            if not (may_raise and loses) or solution.kkt.proves_at_least(stop_at_bound):
                break
            self._penalty *= _FIRST_PENALTY
        # The largest σ always rises to c, so the box limits the step if another sits at 1.
        leads = solution.value(program.sigma) * formulation.sigma_units
        binding = bool(self._bound and leads.max() / leads.min() > _AT_BOUND * self._bound)
        result = Result.on(
            self._data, solution, point, objective=-solution.objective, bound_binding=binding
        )
        return result, program, solution
