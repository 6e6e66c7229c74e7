"""The ways from the solution of (O) to one point of the Pareto front."""

from dataclasses import dataclass, replace

import numpy as np

from ..conic import Solver, Status
from ..conic.arrays import Floats
from ..multiclass import AllTogether, EpsilonConstraint, NoClassifierError, Result, TrainingSet
from ..multiclass.accuracy_guard import AccuracyGuard
from ..multiclass.benson import LOSS_TOLERANCE
from ..multiclass.iteration import improve_holding
from ..multiclass.margins import Measured
from ..multiclass.max_min import widen_narrowest
from ..multiclass.starts import dead_end
from ..multiclass.training_set import Pair, PerPair
from .minimum_margins import falls_short, meet_floors, unreachable

_OPTIONS = {
    "functional": (),
    "pareto": ("pair_weights", "min_margins"),
    "epsilon": ("pair", "epsilon"),
    "hybrid": ("pair", "epsilon", "pair_weights"),
    "maximin": ("pair_weights", "min_margins"),
}


@dataclass(frozen=True, eq=False)
class Method:
    """A method with its options, which `GeometricMarginSVC` describes."""

    name: str
    pair: Pair | None = None
    epsilon: PerPair | None = None
    pair_weights: PerPair | None = None
    min_margins: PerPair | None = None
    sample_weight: Floats | None = None  # without the class weights that the data's include

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in _OPTIONS:
            raise ValueError(f"method must be one of {list(_OPTIONS)}, not {self.name!r}.")
        for option, value in vars(self).items():
            if value is not None and option not in ("name", "sample_weight", *_OPTIONS[self.name]):
                able = " or ".join(repr(name) for name, own in _OPTIONS.items() if option in own)
                raise ValueError(f"method={self.name!r} has no use for {option}; {able} has.")

    def run(self, solver: Solver, data: TrainingSet, C: float) -> Result:
        """The chosen classifier, with a history that starts at the margins of (O)."""
        weights, floors = self._per_pair(data)
        base = AllTogether(data, C=C).solve_with(solver)
        first = base.measured
        if first is None or self.name == "functional":
            return _joined([base])
        if (ended := dead_end(base)) is not None:
            return _joined([ended])
        counted = ~data.indistinct(first.budgets)
        # Naming an indistinct pair is an error, which (ε-P2) reports.
        named_in_vain = self.pair is not None and not counted.any()
        if (len(data.pairs) > 1 and counted.any()) or named_in_vain:
            stages = [base, *self._stages(solver, data, first, weights, floors)]
            if self.name == "pareto" and not floors.any() and first.budgets.any():
                guard = AccuracyGuard(data, first, [self.sample_weight, data.weights])
                stages[-1] = _without_lost_accuracy(solver, data, first, weights, guard, stages[-1])
        else:
            # No pair can gain at another's cost, so (O) is already Pareto optimal.
            if first.loss(floors) > LOSS_TOLERANCE:
                raise unreachable(solver, data, first.budgets, floors, 1 - first.loss(floors))
            stages = [base]
        result = _joined(stages)
        if self.name == "epsilon":
            objective = result.margins[self._target(data, first)]
        elif self.name == "maximin":
            objective = result.margins[counted].min(initial=np.inf)
        else:
            objective = weights[counted] @ result.margins[counted]
        return replace(result, objective=float(objective))

    def _per_pair(self, data: TrainingSet) -> tuple[Floats, Floats]:
        """The weights and the floors, with every option checked before the first solve."""
        given = 1.0 if self.pair_weights is None else self.pair_weights
        weights = data.per_pair(given, "pair_weights", default=1.0)
        floors = data.per_pair(0.0 if self.min_margins is None else self.min_margins, "min_margins")
        if not weights.any() or np.isinf([weights, floors]).any():
            raise ValueError("pair_weights and min_margins must be finite, and some weight not 0.")
        if self.pair is not None:
            data.pair_number(self.pair)
        if self.epsilon is not None and len(data.pairs) == 1:
            raise ValueError("epsilon bounds the other pairs' margins, but two classes have none.")
        return weights, floors

    def _target(self, data: TrainingSet, first: Measured) -> int:
        """The pair that (ε-P2) widens."""
        if self.pair is not None:
            return data.pair_number(self.pair)
        return int(np.where(data.indistinct(first.budgets), np.inf, first.margins).argmin())

    def _stages(
        self, solver: Solver, data: TrainingSet, first: Measured, weights: Floats, floors: Floats
    ) -> list[Result]:
        stages, current, wanted = [], first, first.margins
        if self.name in ("epsilon", "hybrid"):
            stages.append(self._widen_pair(solver, data, first))
        elif self.name == "maximin":
            stages.append(widen_narrowest(solver, data, first, np.ones(len(data.pairs))))
            wanted = np.full(len(data.pairs), stages[-1].objective)
        if stages:
            current = stages[-1].measured or first
        if falls_short(current.margins, floors):
            stages.append(meet_floors(solver, data, current, floors, wanted))
            current = stages[-1].measured or current
        if self.name != "epsilon" and (current.margins > 0).all():
            # An explicit ε may have asked more of an indistinct pair than (O) gives it.
            promised = current.margins if self.epsilon is not None else first.margins
            stages.append(improve_holding(solver, data, current, promised, weights))
        return stages

    def _widen_pair(self, solver: Solver, data: TrainingSet, first: Measured) -> Result:
        result = EpsilonConstraint(
            data,
            pair=data.pair_labels(self._target(data, first)),
            epsilon=first.margins if self.epsilon is None else self.epsilon,
            budgets=first.budgets,
            near=first.classifier,
        ).solve_with(solver)
        if result.status == Status.INFEASIBLE:
            raise result.error or NoClassifierError(result.reason)
        return result if result.measured else replace(result, measured=first)


def _without_lost_accuracy(
    solver: Solver,
    data: TrainingSet,
    first: Measured,
    weights: Floats,
    guard: AccuracyGuard,
    widened: Result,
) -> Result:
    """`widened`, or if that costs accuracy, (O) widened with its correct samples kept correct."""
    if guard.accepts(widened.measured or first):
        return widened
    result = improve_holding(solver, data, first, first.margins, weights, guard.keep_correct)
    if not guard.accepts(result.measured or first):
        # Samples so near a boundary that the solver's error decides their class.
        reason = "Widening would cost accuracy, so this is the classifier of (O). Raise C."
        history = first.margins[None]
        result = replace(
            result, measured=first, history=history, status=Status.INACCURATE, reason=reason
        )
    return replace(result, accuracy_guarded=True)


def _joined(stages: list[Result]) -> Result:
    """The last stage's result, with the whole history and the first doubt about any stage."""
    history = [stages[0].margins]
    for stage in stages[1:]:
        history.extend(stage.history[1:] if len(stage.history) else [stage.margins])
    doubted = next((stage for stage in stages if stage.status != Status.OPTIMAL), stages[-1])
    return replace(
        stages[-1], status=doubted.status, reason=doubted.reason, history=np.array(history)
    )
