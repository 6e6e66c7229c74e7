"""Keeping a soft margin's widening from costing training accuracy.

A slack budget bounds the sum of a pair's slacks, not the number of its errors. Where C is small for
the data the budget covers most of a class, and a wider margin can then be had by giving that class
up. The remedy is to widen again, with every sample that (O) classifies correctly kept correct.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...conic import Affine, Solver, Status
from ...conic.arrays import Floats, Mask
from ..formulation import Formulation
from ..margins import MeasuredClassifier, class_scores
from ..result import Result
from ..training_set import TrainingSet
from .bargain import Bargain, BargainProblem
from .default_point import reach_bargain

# A loss of this share of the samples, plus this many, is as likely to be chance as harm.
_ALLOWED_SHARE, _ALLOWED_ROWS = 0.02, 2.0
_LEAST_CLASS_SHARE = 0.5  # of a class's correct samples; a small one is lost well within 2 points
# The share of σ by which a protected sample must lead: clear of solver error, and no hindrance.
_PROTECTED_LEAD = 1e-3


def widen_keeping_accuracy(
    solver: Solver,
    data: TrainingSet,
    baseline: Result,
    weights: Floats,
    sample_weight: Floats | None,
    guess: MeasuredClassifier | None = None,
) -> Result:
    """The bargaining point from (O)'s result, at no more than a chance loss of accuracy."""
    base, multipliers = baseline.point, baseline.multipliers
    assert base is not None and multipliers is not None
    problem = BargainProblem(data, base, Bargain.of(base, weights), multipliers)
    if not problem.bargain.counted.any():
        return baseline
    widened = reach_bargain(solver, problem, guess)
    if not base.budgets.any():
        return widened
    guard = AccuracyGuard(data, base, [sample_weight, data.weights])
    if guard.accepts(widened.point or base):
        return widened
    result = reach_bargain(solver, replace(problem, restriction=guard.keep_correct))
    if not guard.accepts(result.point or base):
        # Some samples are so near a boundary that the solver's error decides their class.
        reason = "Widening would cost accuracy, so this is the classifier of (O). Raise C."
        history = base.margins[None]
        result = replace(
            result, point=base, history=history, status=Status.INACCURATE, reason=reason
        )
    return replace(result, accuracy_guarded=True)


class AccuracyGuard:
    """Compares classifiers with `base`, the solution of (O), on the training samples.

    Accuracy is judged under each of `weightings`; None weights all samples alike.
    """

    def __init__(
        self, data: TrainingSet, base: MeasuredClassifier, weightings: Sequence[Floats | None]
    ) -> None:
        self._data, self._base, self._weightings = data, base, weightings
        self._scores = class_scores(data, base.classifier)
        self._correct = self._correct_under(self._scores)

    def _correct_under(self, scores: Floats) -> Mask:
        predicted, correct = scores.argmax(axis=0), np.zeros(scores.shape[1], dtype=bool)
        for code, members in enumerate(self._data.members):
            correct[members] = predicted[members] == code
        return correct

    def accepts(self, widened: MeasuredClassifier) -> bool:
        """Whether it trains at most 2 points and 2 samples below (O), and gives up no class."""
        scores = class_scores(self._data, widened.classifier)
        correct, data = self._correct_under(scores), self._data
        for code, members in enumerate(data.members):
            kept, had = (data.weights_of(code) @ each[members] for each in (correct, self._correct))
            if kept < _LEAST_CLASS_SHARE * had:
                return False
        lost = self._correct.astype(float) - correct
        for given in self._weightings:
            weights = np.ones(lost.size) if given is None else given
            sample = min(1.0, weights[weights > 0].mean())
            if weights @ lost > _ALLOWED_SHARE * weights.sum() + _ALLOWED_ROWS * sample:
                return False
        return True

    def keep_correct(self, formulation: Formulation, sigma: Affine) -> None:
        """Require the samples that (O) classifies correctly to lead by a small share of σ."""
        data, scores = self._data, self._scores
        for pair, classes in enumerate(data.pairs.codes):
            for side, (own, other) in enumerate((classes, classes[::-1])):
                members = data.members[own][self._correct[data.members[own]]]
                leads = (scores[own, members] - scores[other, members]) / self._base.sigma[pair]
                share = min(_PROTECTED_LEAD, leads.min(initial=np.inf) / 2)
                formulation.require_lead(members, pair, side, sigma[pair] * share)
