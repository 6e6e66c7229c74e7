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

    `start`, such as the result for a nearby C, only saves time.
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
    ) -> None:
        if C is not None and not C > 0:
            raise ValueError(f"C must be positive, or None for a hard margin, but it is {C!r}.")
        self.data = TrainingSet.of(X, y, sample_weight, fit_intercept)
        self.C = None if C is None or np.isinf(C) else float(C)
        if isinstance(self.data, SolvedTrainingSet):
            start = self.data.claim.classifier
        self._start = None if start is None else as_classifier(self.data, start)

    def _formulate(self) -> Formulation:
        formulation = Formulation(self.data, self.data.unit)
        price = None if self.C is None else self.data.classes.size * self.C * formulation.unit**2
        formulation.separate(price=price)
        if self._start:
            formulation.suggest(self._start)
        # The optimum is positive, so the gap is judged against it alone.
        formulation.assembler.minimize(squares=formulation.differences, unit=0.0)
        return formulation

    def rough_classifier(self) -> Classifier:
        """An unchecked approximation of the solution, at a fraction of the cost."""
        return self._formulation.decode(rough_solution(self.program)[0].u)

    def solve_with(self, solver: Solver) -> Result:
        """Solve the model; see `solve`."""
        data, formulation = self.data, self._formulation
        solution = self._checked_claim(solver.tol) or solver.run(formulation.program)
        if solution.status == Status.INFEASIBLE:
            error = not_separable(data, formulation.program, solution.y)
            return Result.on(data, solution, None, error=error)
        point = formulation.measure(solution, None if self.C else np.zeros(len(data.pairs)))
        if point is None:
            return Result.on(data, solution, None)
        slack_cost = data.classes.size * (self.C or 0.0) * point.budgets.sum()
        objective = float(point.norms @ point.norms + slack_cost)
        return Result.on(data, solution, point, objective=objective)

    def _checked_claim(self, tol: float) -> Solution | None:
        """The solution that the data come with, if they do and the checker accepts it."""
        if not isinstance(self.data, SolvedTrainingSet):
            return None
        claim, formulation = self.data.claim, self._formulation
        program = formulation.program
        assert program.guess is not None
        rows, slacks, shortfall = program.rows, program.slacks, shortfalls(program, program.guess)
        # A row's mix is −1 on the other class's score, and the last class has no score.
        other = np.column_stack([rows.templates.mix, -rows.templates.mix.sum(axis=1)]).argmin(
            axis=1
        )
        y = claim.multipliers[other[rows.template], rows.sample] * formulation.unit**2
        xi, no_core = slacks.needed(shortfall), np.zeros(0)
        answer = Answer(
            Claim.SOLVED,
            np.append(program.guess, xi),
            program.join(no_core, y, np.maximum(slacks.cost - slacks.collect(y), 0.0)),
            program.join(no_core, np.maximum(slacks.spread(xi) - shortfall, 0.0), xi),
        )
        solution = judge(program, answer, tol)
        return solution if solution.status == Status.OPTIMAL else None
