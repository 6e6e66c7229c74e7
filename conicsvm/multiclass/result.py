"""The result of a multiclass model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ..conic import Outcome, Status
from ..conic.arrays import Floats
from .classifier import Classifier
from .errors import NoClassifierError
from .margins import Measured, functional_margins
from .training_set import Pair, TrainingSet


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(Outcome):
    """A classifier with its margins, which are recomputed from it and listed in `pairs` order.

    `indistinct_pairs` are those that the data cannot tell apart under their budgets.
    `bound_binding` says that an explicit `sigma_bound` limited the optimum. `history` holds the
    margins at the start and after each step of an iterative method, one row each.
    `accuracy_guarded` says that the samples which (O) classifies correctly were kept correct.
    """

    pairs: tuple[Pair, ...]
    measured: Measured | None
    error: NoClassifierError | None = None
    indistinct_pairs: tuple[Pair, ...] = ()
    bound_binding: bool = False
    accuracy_guarded: bool = False
    history: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    @classmethod
    def of(
        cls, data: TrainingSet, outcome: Outcome, measured: Measured | None, **fields: Any
    ) -> Self:
        """The result with the outcome's status and report, unless `fields` override them."""
        pairs = tuple((first, second) for first, second in data.classes[data.pairs].tolist())
        indistinct = np.flatnonzero(data.indistinct(measured.budgets)) if measured else ()
        error = fields.get("error")
        inherited: dict[str, Any] = {
            "status": outcome.status,
            "objective": outcome.objective,
            "kkt": outcome.kkt,
            "reason": str(error) if error else outcome.reason,
            "indistinct_pairs": tuple(pairs[pair] for pair in indistinct),
        }
        return cls(pairs=pairs, measured=measured, **inherited | fields)

    @property
    def classifier(self) -> Classifier:
        """The classifier. Raises NotSeparableError or NoClassifierError if there is none."""
        if self.measured is None:
            raise self.error or NoClassifierError(f"The status is {self.status}. {self.reason}")
        return self.measured.classifier

    @property
    def margins(self) -> Floats:
        """The geometric margins; NaN if there is no classifier."""
        return self.measured.margins.copy() if self.measured else np.full(len(self.pairs), np.nan)

    @property
    def functional_margins(self) -> Floats:
        """1/‖w^p − w^q‖ for each pair."""
        return functional_margins(self.classifier)

    @property
    def budgets(self) -> Floats:
        """Each pair's slack budget μ; all 0 for a hard margin."""
        return self.measured.budgets.copy() if self.measured else np.zeros(len(self.pairs))

    @property
    def steps(self) -> int:
        """The number of steps that an iterative method took."""
        return max(len(self.history) - 1, 0)

    def _report(self) -> dict[str, str]:
        report = super()._report()
        if self.status != Status.INFEASIBLE and len(self.pairs) <= 10:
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
