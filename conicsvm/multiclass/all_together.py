"""The all-together model (O)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Answer, Claim, Solution, Solver, Status
from ..conic.arrays import Floats
from ..conic.working_set.rounds import rough_solution
from .classifier import Classifier
from .compliance import unless_satisfiable
from .extension import Extend
from .formulation import Formulation, MulticlassModel
from .margins import SLACK_NOISE, MeasuredClassifier
from .result import Result
from .starts import as_classifier
from .training_set import TrainingSet
from .witness import not_separable

# Where no multiplier is within this share of its cap, leads this near 1 are a solver's error.
_BELOW_CAP, _UNPRICED_NOISE = 1e-2, 1e-3


class AllTogether(MulticlassModel):
    """(O): minimise f_o = Σ_{p<q} ‖w^p − w^q‖², with every sample's score leading by at least 1.

    With a finite `C` the margin is soft: the objective is f_o + k·C·Σ weight_i · ξ_iq, with one
    hinge slack for each sample i and other class q. For two classes that has the minimiser of
    scikit-learn's `SVC(kernel="linear", C=C)`. `solve` gives a `Result` with `multipliers`.

    Parameters
    ----------
    X, y
        The samples, dense or sparse, and their labels; or a `TrainingSet` and None.
    C
        The price of slack; None is the hard margin.
    start
        A classifier or a result near the optimum. It only saves time.
    sample_weight
        Multiplies each sample's slack. Weight 0 leaves the sample out.
    fit_intercept
        False holds every intercept at 0. An intercept is never penalised.
    extend
        A function that adds constraints and penalties to a `ClassifierAssembler`.

    Raises
    ------
    ValueError
        If the data are not finite, or have one class.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> solve(AllTogether(X, y)).classifier.predict([[2, 7]])
    array([2])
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
        self._earlier = start if isinstance(start, Result) else None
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
        solution = solver.run(formulation.program, start=self._warm_start())
        if solution.status == Status.INFEASIBLE:
            error = unless_satisfiable(solver, data) or not_separable(
                data, formulation.program, solution.y
            )
            return Result.on(data, solution, None, error=error)
        if (classifier := formulation.classifier(solution)) is None:
            return Result.on(data, solution, None)
        multipliers = self._multipliers(solution)
        if self.C is None:
            point = MeasuredClassifier.of(data, classifier, np.zeros(len(data.pairs)))
        else:
            noise = self._slack_noise(multipliers) if solution.status.verified else SLACK_NOISE
            point = MeasuredClassifier.of(data, classifier, None, noise)
        slack_cost = data.classes.size * (self.C or 0.0) * point.budgets.sum()
        objective = float(point.norms @ point.norms + slack_cost)
        if data.extension:
            linear, squares = data.extension.penalty(formulation.extension_variables)
            objective += float(solution.value(linear) + np.sum(solution.value(squares) ** 2))
        own = formulation.extension_solution(solution, self.objective_scale)
        fields = {"objective": objective, "multipliers": multipliers, "extension": own}
        return Result.on(data, solution, point, **fields)

    def assess(self, classifier: Classifier) -> tuple[float, float]:
        """The objective at any classifier, and the most by which it breaks a constraint."""
        data = self.data
        point = MeasuredClassifier.of(
            data, classifier, None if self.C else np.zeros(len(data.pairs)), 0.0
        )
        penalty, violation = data.assess(classifier)
        hinges = data.classes.size * (self.C or 0.0) * point.budgets.sum()
        shortfall = 0.0 if self.C else 1 - point.sigma.min()
        return float(point.norms @ point.norms + hinges + penalty), float(max(violation, shortfall))

    def _multipliers(self, solution: Solution) -> Floats:
        """The m × k multipliers of the samples' leads, in the units of the objective."""
        y = self.program.split(solution.y)[1]
        rows = np.flatnonzero(y)  # a working set leaves nearly all at 0
        multipliers = np.zeros((self.program.rows.features.shape[0], self.data.classes.size))
        multipliers[self._formulation.leads_of(rows)] = (
            np.maximum(y[rows], 0.0) / self._formulation.unit**2
        )
        return multipliers

    def _warm_start(self) -> Answer | None:
        """The earlier result's multipliers, if it has some for these samples."""
        earlier, data, formulation = self._earlier, self.data, self._formulation
        shape = self.program.rows.features.shape[0], data.classes.size
        if earlier is None or earlier.multipliers is None or earlier.multipliers.shape != shape:
            return None
        program, alpha = (
            self.program,
            formulation.on_rows(earlier.multipliers) * formulation.unit**2,
        )
        if self.C and earlier.budgets.any() and alpha.any():
            # A row that needed its slack is likely to need it again, at the new price.
            alpha /= (alpha / program.slacks.at(program.slacks.cost, np.arange(alpha.size))).max()
        y = program.join(np.zeros(program.core.b.size), alpha, np.zeros(len(program.slacks)))
        return Answer(Claim.SOLVED, program.guess, y)

    def _slack_noise(self, multipliers: Floats) -> Floats:
        """By how much each pair's leads may fall short of 1 without needing a slack."""
        data, (first, second) = self.data, self.data.pairs.codes.T
        assert self.C is not None
        tops = np.array(
            [
                (multipliers[members] / data.weights_of(code)[:, None]).max(axis=0)
                for code, members in enumerate(data.members)
            ]
        )
        cap = data.classes.size * self.C * (1 - _BELOW_CAP)
        return np.where(np.maximum(tops, tops.T)[first, second] < cap, _UNPRICED_NOISE, SLACK_NOISE)
