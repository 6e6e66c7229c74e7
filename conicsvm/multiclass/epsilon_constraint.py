"""The ε-constraint model (ε-P2), and with it each pair's ideal margin."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Affine, Backend, Constraint, Solution, Solver, Status
from ..conic.arrays import Floats
from .all_together import AllTogether
from .classifier import Classifier
from .errors import NoClassifierError
from .extension import Extend
from .formulation import Formulation, MulticlassModel, checked_bound
from .margins import MeasuredClassifier
from .pairs import Pair, PerPair
from .result import Result
from .starts import as_classifier
from .training_set import TrainingSet

# Margins taken from a solution lie on the edge of what is feasible, or just past it if rounded.
_RELAXATIONS = (1e-8, 2e-7, 5e-6)
# The least σ of another pair, relative to its expected size. At σ = 0 two classes would merge,
# and meet any ε.
_LEAST_SIGMA = 1e-3
_MOST_ATTEMPTS = 6  # each relaxation, and as many rescalings
_NEAR_FLOOR = 0.1  # a floor binds only if σ is within this share of it


@dataclass(frozen=True, eq=False)
class _Relaxed:
    """A program of (ε-P2), with the constraints whose multipliers are read afterwards."""

    formulation: Formulation
    margin_cones: Constraint
    sigma_floors: Constraint
    least_sigma: Floats

    def floors_bind(self, solution: Solution) -> bool:
        """Whether dropping the floors on σ could improve the objective, by their multipliers."""
        floors, least = self.sigma_floors, self.least_sigma
        worth = (solution.dual(floors) * least)[solution.slack(floors) < _NEAR_FLOOR * least].sum()
        return bool(worth > 2 * solution.kkt.tol * solution.objective)

    def elasticities(self, solution: Solution) -> Floats:
        """The relative change of the widened margin for a relative change of each cone's ε.

        A cone's vector is in proportion to its ε, and the margin to 1/optimum.
        """
        terms = solution.dual(self.margin_cones) * solution.slack(self.margin_cones)
        return np.asarray(terms[:, 1:].sum(axis=1).clip(max=0.0) / solution.objective)


class EpsilonConstraint(MulticlassModel):
    """(ε-P2): widen the geometric margin of `pair`, keeping every other margin at least ε.

    It minimises ‖w^r − w^s‖ subject to σ_rs = 1 and σ_pq ≥ ε_pq‖w^p − w^q‖, where every sample of a
    pair leads by σ_pq. `solve` gives a `Result` with `sensitivities`, whose `objective` is the
    pair's margin; the other margins are not unique.

    Parameters
    ----------
    X, y
        The samples, dense or sparse, and their labels; or a `TrainingSet` and None.
    pair
        Two class labels.
    epsilon
        A scalar, {pair: ε} with 0 for other pairs, or an array in pair order, in which the pair's
        own entry is ignored or left out. Each ε is met to 1e-5 (relative).
    budgets
        A pair's slacks may sum to this many times σ_pq.
    sigma_bound
        c, to build the paper's program instead, with σ_rs = c and every other σ ≥ 1.
    start
        A classifier near the solution. It only saves time.
    sample_weight, fit_intercept, extend
        As in `AllTogether`. The constraints must form a cone.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> round(solve(EpsilonConstraint(X, y, pair=(0, 1), epsilon=0.1)).objective, 3)
    2.0
    """

    is_maximised = True

    def __init__(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        pair: Pair,
        epsilon: PerPair,
        budgets: PerPair | None = None,
        sigma_bound: float | None = None,
        start: Classifier | Result | None = None,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
        extend: Extend | None = None,
    ) -> None:
        self.data = data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
        data.require_scale_free()
        self._pair, self._bound = data.pairs.number(pair), checked_bound(sigma_bound)
        self._start = None if start is None else as_classifier(data, start)
        self._others = np.arange(len(data.pairs)) != self._pair
        if not isinstance(epsilon, Mapping) and np.shape(epsilon) == (len(data.pairs) - 1,):
            epsilon = np.insert(np.asarray(epsilon, dtype=float), self._pair, 0.0)
        elif not isinstance(epsilon, Mapping) and np.shape(epsilon) == self._others.shape:
            epsilon = np.where(self._others, epsilon, 0.0)
        self.epsilon = np.where(self._others, data.pairs.values(epsilon, "epsilon"), 0.0)
        self.budgets = data.pairs.finite_values(budgets, "budgets")
        indistinct = data.indistinct(self.budgets)
        if indistinct[self._pair]:
            raise ValueError(
                f"Under its budget the data do not tell the pair {pair!r} apart, so its margin has "
                "no maximum. Choose another pair, or a larger C."
            )
        if np.isinf(self.epsilon[~indistinct]).any():
            raise ValueError(f"epsilon must be finite: {self.epsilon}.")

    def _formulate(self) -> Formulation:
        return self._relaxed(None, _RELAXATIONS[0], _LEAST_SIGMA).formulation

    @property
    def objective_scale(self) -> float:
        """It gives ‖w^r − w^s‖ at σ_rs = 1, the reciprocal of the margin."""
        return 1 / self._formulation.unit

    def _relaxed(
        self, near: MeasuredClassifier | None, relaxation: float, floor: float
    ) -> _Relaxed:
        """The program with ε lowered by `relaxation`, and each other σ at least `floor`."""
        data, pair, others = self.data, self._pair, self._others
        asked = self.epsilon[(self.epsilon > 0) & np.isfinite(self.epsilon)]
        unit = float(np.median(asked)) if asked.size else data.unit
        formulation = Formulation.around(data, near) if near else Formulation(data, unit)
        assembler, units = formulation.assembler, formulation.sigma_units
        free, norm = assembler.variable(others.sum()), assembler.variable()
        sigma = Affine.concatenate([free[:pair], 1.0, free[pair:]])
        least = (
            units[pair] / units[others] / self._bound if self._bound else np.full(free.size, floor)
        )
        floors = assembler.require_nonneg(free - least)
        formulation.separate(sigma, budgets=self.budgets)
        cones = formulation.require_margins(
            self.epsilon * (1 - relaxation), sigma, self.epsilon > 0
        )
        expected = formulation.unit
        if near:
            assembler.suggest(free, 1.0)
            expected = near.margins[pair] if 0 < near.margins[pair] < np.inf else expected
        assembler.require_norm(formulation.differences[pair] * (expected / formulation.unit), norm)
        assembler.minimize(norm, unit=0.0)
        return _Relaxed(formulation, cones, floors, least)

    def solve_with(self, solver: Solver) -> Result:
        """Solve the model; see `solve`."""
        near, (relaxation, *looser) = self._first_guess(), _RELAXATIONS
        for _ in range(_MOST_ATTEMPTS):
            result = self._attempt(solver, near, relaxation)
            if result.status == Status.OPTIMAL or solver.exhausted:
                break
            if looser and not (result.kkt.passed and result.point):
                relaxation = looser.pop(0)
            elif result.point is None:
                break
            if (result.margins > 0).all():
                near = result.point  # rescaling each pair to it also lowers a floor that binds
        if not (result.status.verified or self.budgets.any() or solver.exhausted):
            # A hard classifier can be scaled up to meet any floor, and a high one makes a
            # certificate of infeasibility much easier to find.
            solution = solver.run(self._relaxed(None, relaxation, 1.0).formulation.program)
            if solution.status == Status.INFEASIBLE:
                result = Result.on(self.data, solution, None)
        if result.status != Status.INFEASIBLE:
            return result
        error = self._why(solver)
        return replace(result, objective=np.nan, error=error, reason=str(error))

    def assess(self, classifier: Classifier) -> tuple[float, float]:
        """The pair's margin under any classifier, and its worst shortfall as a share of an ε."""
        point = MeasuredClassifier.of(self.data, classifier, self.budgets)
        lost = point.loss(self.epsilon) if (point.margins > 0).all() else 1.0
        return float(point.margins[self._pair]), max(lost, self.data.assess(classifier)[1])

    def _attempt(
        self, solver: Solver, near: MeasuredClassifier | None, relaxation: float
    ) -> Result:
        relaxed = self._relaxed(near, relaxation, _LEAST_SIGMA)
        solution = solver.run(relaxed.formulation.program)
        point = relaxed.formulation.measure(solution, self.budgets)
        objective = float(point.margins[self._pair]) if point else np.nan
        result = Result.on(self.data, solution, point, objective=objective)
        if solution.status != Status.OPTIMAL or point is None:
            return result
        binding = relaxed.floors_bind(solution)
        met = (point.margins > 0).all() and point.meets(self.epsilon)
        if met and (self._bound or not binding):
            asked, slopes = (
                (self.epsilon > 0) & np.isfinite(self.epsilon),
                np.zeros(len(point.sigma)),
            )
            slopes[asked] = relaxed.elasticities(solution) * objective / self.epsilon[asked]
            # The margin is in proportion to 1/optimum.
            own = relaxed.formulation.extension_solution(solution, objective / solution.objective)
            return replace(result, bound_binding=binding, sensitivities=slopes, extension=own)
        reason = "The recomputed margins do not confirm the solution. Try another backend."
        return replace(result, status=Status.INACCURATE, reason=reason)

    def _first_guess(self) -> MeasuredClassifier | None:
        data = self.data
        if self._start:
            return MeasuredClassifier.of(data, self._start, self.budgets)
        if not data.has_many_rows:
            return None
        C = 1 / data.unit**2 if self.budgets.any() else None
        rough = MeasuredClassifier.of(
            data,
            AllTogether(data.without_extension(), C=C).rough_classifier(),
            np.zeros(len(data.pairs)),
        )
        sigma = np.maximum(rough.sigma, 1.0)
        return replace(rough, sigma=sigma, margins=sigma / np.maximum(rough.norms, 1e-300))

    def _why(self, solver: Solver) -> NoClassifierError:
        """What makes the model infeasible: the data, the paper's constant, or ε."""
        data = self.data
        if not self.budgets.any() and (error := AllTogether(data).solve_with(solver).error):
            return error
        ideal = ideal_margins_on(solver, data, self.budgets, np.flatnonzero(self.epsilon))
        asked = np.flatnonzero(self.epsilon > ideal)
        cause = "A margin cannot exceed its pair's ideal one"
        if not asked.size:
            asked = np.flatnonzero(self.epsilon)
            cause = "Each ε is within its pair's ideal margin, but not all can hold at once"
        details = "; ".join(
            f"{data.pairs.labels[pair]} has ε = {self.epsilon[pair]:.6g} "
            f"and ideal margin {ideal[pair]:.6g}"
            for pair in asked.tolist()
        )
        if not details:
            return NoClassifierError(
                "No classifier meets the budgets. Take them from a soft result."
            )
        return NoClassifierError(f"No classifier meets epsilon. {cause}: {details}.")


def ideal_margins(
    X: Any,
    y: ArrayLike | None = None,
    *,
    budgets: PerPair | None = None,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    extend: Extend | None = None,
    backend: str | Backend = "auto",
    **settings: Any,
) -> Floats:
    """The widest geometric margin of each pair of classes alone, which bounds any classifier's.

    Parameters
    ----------
    X, y
        The samples, dense or sparse, and their labels; or a `TrainingSet` and None.
    budgets
        As in `EpsilonConstraint`.
    sample_weight, fit_intercept, extend
        As in `AllTogether`.
    backend, **settings
        As in `solve`. Limits hold over all the programs.

    Returns
    -------
    ndarray
        The margins, in pair order: 0 for a pair that cannot be separated within its budget,
        infinite for one that the data do not tell apart, and NaN where the solve could not be
        verified.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> print(ideal_margins(X, y)[0].round(3))
    2.0
    """
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
    data.require_scale_free()
    return ideal_margins_on(
        solver, data, data.pairs.finite_values(budgets, "budgets"), np.arange(len(data.pairs))
    )


def ideal_margins_on(
    solver: Solver, data: TrainingSet, budgets: Floats, pairs: np.ndarray
) -> Floats:
    """The widest margin of each of the given pairs on its own; see `ideal_margins`."""
    ideal, indistinct = np.full(len(data.pairs), np.inf), data.indistinct(budgets)
    for pair in pairs[~indistinct[pairs]]:
        both = data.of_pair(pair)
        model: AllTogether | EpsilonConstraint = AllTogether(both)
        if budgets[pair]:
            model = EpsilonConstraint(
                both, pair=both.pairs.labels[0], epsilon=0.0, budgets=budgets[pair]
            )
        result = model.solve_with(solver)
        verdicts = {Status.OPTIMAL: result.margins[0], Status.INFEASIBLE: 0.0}
        ideal[pair] = verdicts.get(result.status, np.nan)
    return ideal
