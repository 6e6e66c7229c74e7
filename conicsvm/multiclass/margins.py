"""The margins of a given classifier, recomputed from the data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic.arrays import Floats, Mask
from .classifier import Classifier
from .pairs import PerPair
from .training_set import BUDGET_TOLERANCE, TrainingSet

LOSS_TOLERANCE = (
    1e-5  # the most that a margin may fall below its floor (relative) and still meet it
)
_SLACK_NOISE = 1e-6  # a pair whose samples all lead by this close to 1 needs no slack in (O)
# An indistinct pair with a margin of this many radii has w^p = w^q, up to solver error.
_ENDLESS = 1e4


def functional_margins(classifier: Classifier) -> Floats:
    """1/‖w^p − w^q‖ for each pair of classes: the margins that (O) works with."""
    with np.errstate(divide="ignore"):
        return 1 / _pair_norms(classifier)


def geometric_margins(
    classifier: Classifier,
    X: Any,
    y: ArrayLike | None = None,
    *,
    budgets: PerPair | None = None,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """For each pair of classes, the distance from their hyperplane to their nearest sample.

    It is negative if a sample lies on the wrong side. With slack `budgets` μ it is the largest
    σ/‖w^p − w^q‖ for which Σ weight · (σ − lead)₊ ≤ μσ over the pair's samples,
    or NaN if there is no such σ.
    """
    data = TrainingSet.of(X, y, sample_weight)
    return MeasuredClassifier.of(
        data, classifier, data.pairs.finite_values(budgets, "budgets")
    ).margins


@dataclass(frozen=True, eq=False)
class MeasuredClassifier:
    """A classifier with each pair's slack budget μ, lead σ, norm ‖w^p − w^q‖ and margin σ/norm.

    `indistinct` marks the pairs that the data do not tell apart under their budget.
    """

    classifier: Classifier
    budgets: Floats
    sigma: Floats
    norms: Floats
    margins: Floats
    indistinct: Mask

    @classmethod
    def of(
        cls, data: TrainingSet, classifier: Classifier, budgets: Floats | None
    ) -> MeasuredClassifier:
        """Measure under the given budgets, or with None under the slacks that it needs at σ = 1."""
        spent, sigma = np.zeros(len(data.pairs)), np.zeros(len(data.pairs))
        for pair, sides in enumerate(_leads(data, classifier)):
            sigma[pair] = min(side.min() for side in sides)
            needs_no_slack = (
                sigma[pair] > 1 - _SLACK_NOISE if budgets is None else not budgets[pair]
            )
            if needs_no_slack:
                continue
            leads = np.concatenate(sides)
            weights = np.concatenate([data.weights_of(code) for code in data.pairs.codes[pair]])
            spent[pair] = weights @ np.maximum(1 - leads, 0) if budgets is None else budgets[pair]
            sigma[pair] = _soft_sigma(leads, weights, spent[pair])
        norms, indistinct = _pair_norms(classifier), data.indistinct(spent)
        with np.errstate(divide="ignore", invalid="ignore"):
            margins = np.where((norms == 0) & (sigma == 0), 0.0, sigma / norms)
        if indistinct.any():
            margins[indistinct & (margins > _ENDLESS * data.radius)] = np.inf
        return cls(classifier, spent, sigma, norms, margins, indistinct)

    def loss(self, floors: Floats) -> float:
        """The largest relative shortfall of a margin below its floor; NaN counts as all lost."""
        short = ~(self.margins >= floors) & (floors > 0)
        return float(np.nan_to_num(1 - self.margins[short] / floors[short], nan=1.0).max(initial=0))

    def meets(self, floors: Floats) -> bool:
        """Whether every margin is at its floor or wider, to the tolerance."""
        return self.loss(floors) <= LOSS_TOLERANCE

    def held_margins(self, baseline: Floats) -> Floats:
        """The margins for a widening to hold: an indistinct pair's is at most its `baseline`.

        Such a margin is often far wider by chance, and holding that would hold the others back.
        """
        return np.where(self.indistinct, np.fmin(self.margins, baseline), self.margins)


def _pair_norms(classifier: Classifier) -> Floats:
    coef = classifier.coef
    return np.concatenate(
        [np.linalg.norm(coef[p + 1 :] - coef[p], axis=1) for p in range(len(coef))]
    )


def mismatch(data: TrainingSet, classifier: Classifier) -> str | None:
    """How the classifier's classes or features differ from the data's, if they do."""
    if classifier.classes.tolist() != data.classes.tolist():
        return f"The classifier has classes {classifier.classes}, the data {data.classes}."
    if (given := classifier.coef.shape[1]) != (count := data.centred.origin.size):
        return f"The classifier has {given} features, the data {count}."
    return None


def require_same_problem(data: TrainingSet, classifier: Classifier) -> None:
    """Refuse a classifier for other classes or features."""
    if difference := mismatch(data, classifier):
        raise ValueError(difference)


def class_scores(data: TrainingSet, classifier: Classifier) -> Floats:
    """The k × m scores of the training samples."""
    centred = data.centred.features
    require_same_problem(data, classifier)
    scores = centred.scores(classifier.coef)
    scores += (classifier.intercept + classifier.coef @ data.centred.origin)[:, None]
    return scores


def _leads(data: TrainingSet, classifier: Classifier) -> Iterator[tuple[Floats, Floats]]:
    """For each pair, the own score less the other class's, on the samples of each class."""
    scores = class_scores(data, classifier)
    own = [scores[code].take(members) for code, members in enumerate(data.members)]
    for p, q in data.pairs.codes.tolist():
        yield own[p] - scores[q].take(data.members[p]), own[q] - scores[p].take(data.members[q])


def _soft_sigma(leads: Floats, weights: Floats, budget: float) -> float:
    """The largest σ with Σ weights · (σ − leads)₊ ≤ budget · σ, or NaN if there is none.

    The sum is the largest of its partial sums over the sorted leads, so each of those bounds σ.
    """
    if weights.min() == weights.max():
        leads = np.sort(leads)
    else:
        order = np.argsort(leads)
        leads, weights = leads[order], weights[order]
    excess, sums = np.cumsum(weights) - budget, np.cumsum(weights * leads)
    # Where the count barely exceeds the budget, the quotient is all rounding error.
    bounding = excess > BUDGET_TOLERANCE * budget
    if not bounding.any():
        return np.inf
    sigma = float((sums[bounding] / excess[bounding]).min())
    # At a solution of soft (O), only one σ may meet the budget, so it is tested to the tolerance.
    overspent = (sigma * excess - sums).max()
    return sigma if sigma > 0 and overspent <= BUDGET_TOLERANCE * sigma * budget else np.nan
