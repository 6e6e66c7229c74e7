"""The all-together model (O)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Answer, Claim, Solution, Solver, Status
from ..conic.arrays import Floats
from ..conic.checking.verdict import judge
from ..conic.working_set.rounds import rough_solution
from ..conic.working_set.selection import shortfalls
from .classifier import Classifier
from .compliance import unless_satisfiable
from .extension import Extend
from .formulation import Formulation, MulticlassModel
from .result import Result
from .starts import as_classifier
from .training_set import TrainingSet
from .witness import not_separable


@dataclass(frozen=True, eq=False)
class ClaimedOptimum:
    """A solution of (O) that was found some other way, and has not been checked.

    `multipliers[q, i]` belongs to sample i's lead over class q, in the units of (O)'s objective.
    """

    classifier: Classifier
    multipliers: Floats


class SolvedTrainingSet(TrainingSet):
    """A training set on which (O) calls no backend if the `claim` passes the check."""

    claim: ClaimedOptimum


class AllTogether(MulticlassModel):
    """(O): minimise f_o = Σ_{p<q} ‖w^p − w^q‖², with every sample's score leading by at least 1.

    With a finite `C` the margin is soft: the objective is f_o + k·C·Σ weight_i · ξ_iq, with one
    hinge slack for each sample i and other class q. For two classes that has the minimiser of
    scikit-learn's `SVC(kernel="linear", C=C)`. The intercept is never penalised.

    `start`, such as the result for a nearby C, only saves time. `extend` is a function that adds
    constraints and penalties to a `ClassifierAssembler`. The result has `multipliers`.
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        C: float | None = None,
        start: Classifier | Result | None = None,
        sample_weight: ArrayLike | None = None,
        fit_intercept: bool = True,
        extend: Extend | None = None,
    ) -> None:
        if C is not None and not C > 0:
            raise ValueError(f"C must be positive, or None for a hard margin, but it is {C!r}.")
        self.data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
        self.C = None if C is None or np.isinf(C) else float(C)
        if isinstance(self.data, SolvedTrainingSet):
            start = self.data.claim.classifier
        self._start = None if start is None else as_classifier(self.data, start)

    def _formulate(self) -> Formulation:
        data, extension = self.data, self.data.extension
        samples = data.coordinates.features.shape[0]
        # Wide data stay wide if an extension involves most columns. A backend can then take the
        # features one by one, provided that the objective is a plain sum of the weights' squares.
        orthonormal = extension is not None and extension.columns.size > samples
        formulation = Formulation(data, data.unit, orthonormal=orthonormal)
        assembler, unit = formulation.assembler, formulation.unit
        formulation.separate(price=None if self.C is None else data.classes.size * self.C * unit**2)
        if start := self._start or self._guess_for_extension():
            formulation.suggest(start)
        count = data.classes.size
        assembler.penalize(np.eye(count - 1) * count**0.5 if orthonormal else formulation.mix)
        if extension and extension.has_penalty:
            linear, squares = extension.penalty(formulation.extension_variables)
            assembler.minimize(linear * unit**2, squares=squares * unit)
        else:  # the optimum is positive, so the gap is judged against it alone
            assembler.minimize(unit=0.0)
        return formulation

    def _guess_for_extension(self) -> Classifier | None:
        """The working set can estimate only a plain SVM, so an extended one starts from that."""
        if self.data.extension is None or not self.data.has_many_rows:
            return None
        return AllTogether(self.data.without_extension(), C=self.C).rough_classifier()

    @property
    def objective_scale(self) -> float:
        """The program measures lengths in a unit of its own, and this undoes that."""
        return 1 / self._formulation.unit**2

    def rough_classifier(self) -> Classifier:
        """An unchecked approximation of the solution, at a fraction of the cost."""
        return self._formulation.decode(rough_solution(self.program)[0].u)

    def solve_with(self, solver: Solver) -> Result:
        """Solve the model; see `solve`."""
        data, formulation = self.data, self._formulation
        solution = self._checked_claim(solver.tol) or solver.run(formulation.program)
        if solution.status == Status.INFEASIBLE:
            error = unless_satisfiable(solver, data) or not_separable(
                data, formulation.program, solution.y
            )
            return Result.on(data, solution, None, error=error)
        point = formulation.measure(solution, None if self.C else np.zeros(len(data.pairs)))
        if point is None:
            return Result.on(data, solution, None)
        slack_cost = data.classes.size * (self.C or 0.0) * point.budgets.sum()
        objective = float(point.norms @ point.norms + slack_cost)
        if data.extension:
            linear, squares = data.extension.penalty(formulation.extension_variables)
            objective += float(solution.value(linear) + np.sum(solution.value(squares) ** 2))
        multipliers = self._multipliers(solution)
        return Result.on(data, solution, point, objective=objective, multipliers=multipliers)

    def _multipliers(self, solution: Solution) -> Floats:
        """The m × k multipliers of the samples' leads, in the units of the objective."""
        y = self.program.split(solution.y)[1]
        rows = np.flatnonzero(y)  # a working set leaves nearly all at 0
        multipliers = np.zeros((self.program.rows.features.shape[0], self.data.classes.size))
        multipliers[self._formulation.leads_of(rows)] = (
            np.maximum(y[rows], 0.0) / self._formulation.unit**2
        )
        return multipliers

    def _checked_claim(self, tol: float) -> Solution | None:
        """The solution that the data come with, if they do and the checker accepts it."""
        if not isinstance(self.data, SolvedTrainingSet):
            return None
        claim, formulation = self.data.claim, self._formulation
        program = formulation.program
        assert program.guess is not None
        rows, slacks, shortfall = program.rows, program.slacks, shortfalls(program, program.guess)
        y = (
            claim.multipliers.T[self._formulation.leads_of(np.arange(len(rows)))]
            * formulation.unit**2
        )
        xi, no_core = slacks.needed(shortfall), np.zeros(0)
        answer = Answer(
            Claim.SOLVED,
            np.append(program.guess, xi),
            program.join(no_core, y, np.maximum(slacks.cost - slacks.collect(y), 0.0)),
            program.join(no_core, np.maximum(slacks.spread(xi) - shortfall, 0.0), xi),
        )
        solution = judge(program, answer, tol)
        return solution if solution.status == Status.OPTIMAL else None
