"""The result of a multiclass model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..conic import Affine, Constraint, Outcome, Solution, Status
from ..conic.arrays import Floats
from ..models.result import ModelResult
from .classifier import Classifier
from .errors import NoClassifierError
from .margins import MeasuredClassifier
from .pairs import Pair
from .training_set import TrainingSet

_MOST_PAIRS_SHOWN = 10


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(ModelResult[MeasuredClassifier]):
    """A classifier with its margins, which are recomputed from it and listed in `pairs` order.

    `indistinct_pairs` are those that the data cannot tell apart under their budgets.
    `bound_binding` says that an explicit `sigma_bound` limited the optimum. `history` holds the
    margins at the start and after each step of an iterative method, one row each.
    `accuracy_guarded` says that the samples which (O) classifies correctly were kept correct.
    `baseline` is the result of (O) that a method went on from.

    `multipliers` (m × k), for (O), has the multiplier of each sample's lead over each class.
    `sensitivities`, for (ε-P2), has the objective's derivative by each pair's ε.
    """

    pairs: tuple[Pair, ...]
    error: NoClassifierError | None = None
    bound_binding: bool = False
    accuracy_guarded: bool = False
    baseline: Result | None = None
    multipliers: Floats | None = None
    sensitivities: Floats | None = None
    extension: Solution | None = None

    @classmethod
    def on(
        cls, data: TrainingSet, outcome: Outcome, point: MeasuredClassifier | None, **fields: Any
    ) -> Self:
        """The result on these data. An `error` among the fields is also its reason."""
        if error := fields.get("error"):
            fields["reason"] = str(error)
        return cls.of(outcome, point, pairs=data.pairs.labels, **fields)

    @property
    def classifier(self) -> Classifier:
        """The classifier. Raises NotSeparableError or NoClassifierError if there is none."""
        if self.point is None:
            raise self.missing_classifier
        return self.point.classifier

    def dual(self, constraint: Constraint) -> Floats:
        """The multipliers y of a constraint from `extend`, in the units of `objective`.

        Adding δ to the constraint's expressions improves the objective by about yᵀδ.
        """
        return self._extension.dual(constraint)

    def value(self, expression: Affine) -> Floats:
        """An expression of the variables that `extend` was given or made, in the user's units."""
        return self._extension.value(expression)

    @property
    def _extension(self) -> Solution:
        if self.extension is None:
            raise ValueError(
                "Only a solved AllTogether or EpsilonConstraint with extend= has such values."
            )
        return self.extension

    @property
    def missing_classifier(self) -> NoClassifierError:
        """The error to raise if there is no classifier."""
        return self.error or NoClassifierError(f"The status is {self.status}. {self.reason}")

    @property
    def margins(self) -> Floats:
        """The geometric margins; NaN if there is no classifier."""
        return self.point.margins.copy() if self.point else np.full(len(self.pairs), np.nan)

    @property
    def functional_margins(self) -> Floats:
        """1/‖w^p − w^q‖ for each pair."""
        if self.point is None:
            raise self.missing_classifier
        with np.errstate(divide="ignore"):
            return 1 / self.point.norms

    @property
    def budgets(self) -> Floats:
        """Each pair's slack budget μ; all 0 for a hard margin."""
        return self.point.budgets.copy() if self.point else np.zeros(len(self.pairs))

    @property
    def indistinct_pairs(self) -> tuple[Pair, ...]:
        """The pairs that the data cannot tell apart."""
        numbers = np.flatnonzero(self.point.indistinct) if self.point else ()
        return tuple(self.pairs[number] for number in numbers)

    @property
    def steps(self) -> int:
        """The number of steps that an iterative method took."""
        return max(len(self.history) - 1, 0)

    def _report(self) -> dict[str, str]:
        report = super()._report()
        if self.status != Status.INFEASIBLE and len(self.pairs) <= _MOST_PAIRS_SHOWN:
            listed = zip(self.pairs, self.margins, strict=True)
            report["margins"] = ", ".join(f"{pair} {margin:.6g}" for pair, margin in listed)
        elif self.status != Status.INFEASIBLE:
            low, middle, high = np.sort(self.margins)[[0, len(self.pairs) // 2, -1]]
            report["margins"] = (
                f"{len(self.pairs)} from {low:.6g} to {high:.6g}, median {middle:.6g}"
            )
        report["steps"] = str(self.steps) if len(self.history) else ""
        report["indistinct"] = ", ".join(map(str, self.indistinct_pairs))
        if self.bound_binding:
            report["warning"] = "sigma_bound is binding, so wider margins exist without it."
        return report
