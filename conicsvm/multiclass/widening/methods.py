"""The named methods: (O), then the stages that lead from it to one point of the Pareto front."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...conic import Backend, Solver, Status
from ...conic.arrays import Floats
from ..all_together import AllTogether
from ..classifier import Classifier
from ..epsilon_constraint import EpsilonConstraint
from ..errors import NoClassifierError
from ..extension import Extend
from ..margins import MeasuredClassifier
from ..pairs import Pair, PerPair
from ..result import Result
from ..starts import unless_widenable
from ..training_set import TrainingSet
from .accuracy_guard import widen_keeping_accuracy
from .imb import widen
from .max_min import widen_narrowest
from .minimum_margins import falls_short, meet_floors, unreachable

_OPTIONS = {
    "functional": (),
    "pareto": ("pair_weights", "min_margins"),
    "epsilon": ("pair", "epsilon"),
    "hybrid": ("pair", "epsilon", "pair_weights"),
    "maximin": ("pair_weights", "min_margins", "proportions"),
}


def maximin(
    X: Any,
    y: ArrayLike | None = None,
    *,
    C: float | None = None,
    start: Classifier | Result | None = None,
    weights: PerPair = 1.0,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    extend: Extend | None = None,
    backend: str | Backend = "auto",
    **settings: Any,
) -> Result:
    """Make the narrowest geometric margin as wide as possible, then the others Pareto optimal.

    Parameters
    ----------
    X, y, C, weights, sample_weight, fit_intercept, extend
        As in `imb`.
    start
        Only saves time in solving (O).
    backend, **settings
        As in `solve`. Limits hold over all the programs.

    Returns
    -------
    Result
        `objective` is that narrowest margin. Pairs that the data do not tell apart stay at (O)'s
        margin and do not count.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> round(maximin(X, y).objective, 2)
    2.0
    """
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
    method = Method("maximin", pair_weights=data.pairs.weights(weights))
    return solver.with_record(method.run(solver, data, C, start))


@dataclass(frozen=True, eq=False)
class Method:
    """A method with its options, which `GeometricMarginSVC` describes.

    `sample_weight` is what accuracy is judged by, if the data's own weights include class weights.
    """

    name: str
    pair: Pair | None = None
    epsilon: PerPair | None = None
    pair_weights: PerPair | None = None
    min_margins: PerPair | None = None
    proportions: PerPair | None = None
    sample_weight: Floats | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in _OPTIONS:
            raise ValueError(f"method must be one of {list(_OPTIONS)}, not {self.name!r}.")
        for option in sorted(set().union(*_OPTIONS.values()) - set(_OPTIONS[self.name])):
            if getattr(self, option) is not None:
                able = " or ".join(repr(name) for name, own in _OPTIONS.items() if option in own)
                raise ValueError(f"method={self.name!r} has no use for {option}; {able} has.")

    def needs_no_cones(self, classes: int) -> bool:
        """Whether sweeps alone can give the classifier, for so many classes."""
        return self.min_margins is None and (self.name in ("functional", "pareto") or classes == 2)

    def run(
        self,
        solver: Solver,
        data: TrainingSet,
        C: float | None,
        start: Classifier | Result | None = None,
    ) -> Result:
        """The chosen classifier, with a history that starts at the margins of (O).

        `start` only saves time. It is best an earlier result of this method.
        """
        weights = data.pairs.weights(self.pair_weights, "pair_weights")
        minimums = data.pairs.finite_values(self.min_margins, "min_margins")
        proportions = self._proportions(data)
        named = None if self.pair is None else data.pairs.number(self.pair)
        if self.epsilon is not None and len(data.pairs) == 1:
            raise ValueError("epsilon bounds the other pairs' margins, but two classes have none.")
        if self.name != "functional":
            data.require_scale_free()

        earlier = start if isinstance(start, Result) and start.baseline and start.point else None
        base = AllTogether(data, C=C, start=earlier.baseline if earlier else start).solve_with(
            solver
        )
        if (first := base.point) is None or self.name == "functional":
            return _joined([base])
        if (ended := unless_widenable(base)) is not None:
            return _joined([ended])
        counted = ~first.indistinct
        target = int(np.where(counted, first.margins, np.inf).argmin()) if named is None else named
        can_trade = len(data.pairs) > 1 and counted.any()
        if can_trade and self.name == "pareto" and not minimums.any():
            guess = earlier.point if earlier else None
            widened = widen_keeping_accuracy(solver, data, base, weights, self.sample_weight, guess)
            result = _joined([base, widened])
        # Naming an indistinct pair is an error, which (ε-P2) reports.
        elif can_trade or (named is not None and not counted.any()):
            stages = self._stages(solver, data, first, weights, minimums, proportions, target)
            result = _joined([base, *stages])
        elif first.meets(minimums):
            result = _joined([base])  # no pair can gain at another's cost
        else:
            raise unreachable(solver, data, first.budgets, minimums, 1 - first.loss(minimums))

        if self.name == "epsilon":
            objective = result.margins[target]
        elif self.name == "maximin":
            objective = (result.margins / proportions)[counted].min(initial=np.inf)
        else:
            objective = weights[counted] @ result.margins[counted]
        return replace(result, objective=float(objective))

    def _proportions(self, data: TrainingSet) -> Floats:
        """The unit in which "maximin" measures each pair's margin."""
        proportions = data.pairs.weights(self.proportions, "proportions")
        if not proportions.all():
            raise ValueError(f"proportions must be above 0: {proportions}.")
        return proportions

    def _stages(
        self,
        solver: Solver,
        data: TrainingSet,
        first: MeasuredClassifier,
        weights: Floats,
        minimums: Floats,
        proportions: Floats,
        target: int,
    ) -> list[Result]:
        """The results after (O): the method's own stage, the minimum margins, and widening."""
        stages, wanted = [], first.margins
        if self.name in ("epsilon", "hybrid"):
            stages.append(self._widen_pair(solver, data, first, target))
        elif self.name == "maximin":
            stages.append(widen_narrowest(solver, data, first, proportions))
            wanted = stages[-1].objective * proportions
        current = (stages[-1].point if stages else None) or first
        if falls_short(current.margins, minimums):
            stages.append(meet_floors(solver, data, current, minimums, wanted))
            current = stages[-1].point or current
        if self.name != "epsilon" and (current.margins > 0).all():
            # An explicit ε may have asked more of an indistinct pair than (O) gives it.
            baseline = first.margins if self.epsilon is None else None
            stages.append(widen(solver, data, current, weights, baseline=baseline))
        return stages

    def _widen_pair(
        self, solver: Solver, data: TrainingSet, first: MeasuredClassifier, target: int
    ) -> Result:
        result = EpsilonConstraint(
            data,
            pair=data.pairs.labels[target],
            epsilon=first.margins if self.epsilon is None else self.epsilon,
            budgets=first.budgets,
            start=first.classifier,
        ).solve_with(solver)
        if result.status == Status.INFEASIBLE:
            raise result.error or NoClassifierError(result.reason)
        return result if result.point else replace(result, point=first)


def _joined(stages: list[Result]) -> Result:
    """The last stage's result, with the whole history and the first doubt about any stage."""
    history = [stages[0].margins]
    for stage in stages[1:]:
        history.extend(stage.history[1:] if len(stage.history) else [stage.margins])
    doubted = next((stage for stage in stages if stage.status != Status.OPTIMAL), stages[-1])
    return replace(
        stages[-1],
        baseline=stages[0],
        status=doubted.status,
        reason=doubted.reason,
        history=np.array(history),
    )
