"""The margins of a given classifier, recomputed from the data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic.arrays import Floats
from .classifier import Classifier
from .training_set import PerPair, TrainingSet

# At a solution of soft (O), only one σ may meet the budget, so it is tested to a tolerance.
_BUDGET_TOLERANCE = 1e-5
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
    σ/‖w^p − w^q‖ for which Σ weight · (σ − signed score difference)₊ ≤ μσ over the pair's samples,
    or NaN if there is no such σ.
    """
    data = TrainingSet.of(X, y, sample_weight)
    return Measured.of(data, classifier, data.as_budgets(budgets)).margins


@dataclass(frozen=True, eq=False)
class Measured:
    """A classifier with each pair's slack budget μ, level σ, norm ‖w^p − w^q‖ and margin."""

    classifier: Classifier
    budgets: Floats
    levels: Floats
    norms: Floats
    margins: Floats

    @classmethod
    def of(cls, data: TrainingSet, classifier: Classifier, budgets: Floats | None) -> Measured:
        """Measure under the given budgets, or with None under the slacks that it needs at σ = 1."""
        spent, levels = np.zeros(len(data.pairs)), np.zeros(len(data.pairs))
        for pair, sides in enumerate(_signed_differences(data, classifier)):
            levels[pair] = min(side.min() for side in sides)
            if levels[pair] > 1 - 1e-6 if budgets is None else not budgets[pair]:
                continue
            differences = np.concatenate(sides)
            weights = np.concatenate([data.weights_of(code) for code in data.pairs[pair]])
            spent[pair] = (
                weights @ np.maximum(1 - differences, 0) if budgets is None else budgets[pair]
            )
            levels[pair] = _soft_level(differences, weights, spent[pair])
        norms = _pair_norms(classifier)
        with np.errstate(divide="ignore", invalid="ignore"):
            margins = np.where((norms == 0) & (levels == 0), 0.0, levels / norms)
        if spent.any():
            margins[data.indistinct(spent) & (margins > _ENDLESS * data.reduction.radius)] = np.inf
        return cls(classifier, spent, levels, norms, margins)

    def loss(self, floors: Floats) -> float:
        """The largest relative shortfall of a margin below its floor; NaN counts as all lost."""
        short = ~(self.margins >= floors) & (floors > 0)
        return float(np.nan_to_num(1 - self.margins[short] / floors[short], nan=1.0).max(initial=0))


def _pair_norms(classifier: Classifier) -> Floats:
    coef = classifier.coef
    return np.concatenate(
        [np.linalg.norm(coef[p + 1 :] - coef[p], axis=1) for p in range(len(coef))]
    )


def class_scores(data: TrainingSet, classifier: Classifier) -> Floats:
    """The k × m scores of the training samples."""
    centred = data.reduction.centred
    if classifier.classes.tolist() != data.classes.tolist():
        raise ValueError(
            f"The classifier has classes {classifier.classes}, the data {data.classes}."
        )
    if classifier.coef.shape[1] != centred.shape[1]:
        raise ValueError(
            f"The classifier has {classifier.coef.shape[1]} features, the data {centred.shape[1]}."
        )
    scores = centred.scores(classifier.coef)
    scores += (classifier.intercept + classifier.coef @ data.reduction.shift)[:, None]
    return scores


def _signed_differences(
    data: TrainingSet, classifier: Classifier
) -> Iterator[tuple[Floats, Floats]]:
    """For each pair, the own score less the other class's, on the samples of each class."""
    scores = class_scores(data, classifier)
    own = [scores[code].take(members) for code, members in enumerate(data.members)]
    for p, q in data.pairs.tolist():
        yield own[p] - scores[q].take(data.members[p]), own[q] - scores[p].take(data.members[q])


def _soft_level(differences: Floats, weights: Floats, budget: float) -> float:
    """The largest σ with Σ weights · (σ − differences)₊ ≤ budget · σ."""
    if weights.min() == weights.max():
        differences = np.sort(differences)
    else:
        order = np.argsort(differences)
        differences, weights = differences[order], weights[order]
    excess, sums = np.cumsum(weights) - budget, np.cumsum(weights * differences)
    # Where the count barely exceeds the budget, the quotient is all rounding error.
    bounding = excess > 1e-5 * budget
    if not bounding.any():
        return np.inf
    level = float((sums[bounding] / excess[bounding]).min())
    overspent = (level * excess - sums).max()
    allowed = _BUDGET_TOLERANCE * level * budget
    return level if level > 0 and overspent <= allowed else np.nan
