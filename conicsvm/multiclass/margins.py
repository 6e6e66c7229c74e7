"""The margins of a given classifier, recomputed from the data."""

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
SLACK_NOISE = 1e-6  # a pair whose samples all lead by this close to 1 needs no slack in (O)
# An indistinct pair with a margin of this many radii has w^p = w^q, up to solver error.
ENDLESS = 1e4
# Where a squared distance is this small beside the squared lengths, their products lose its digits.
_CANCELLED = 1e-3


def functional_margins(classifier: Classifier) -> Floats:
    """1/‖w^p − w^q‖ for each pair of classes: the margins that (O) works with.

    Parameters
    ----------
    classifier
        A `Classifier`.

    Returns
    -------
    ndarray
        The margins, in pair order.

    Examples
    --------
    >>> functional_margins(Classifier([[-1.0], [1.0]], [0.0, 0.0], [0, 1]))
    array([0.5])
    """
    with np.errstate(divide="ignore"):
        return 1 / pair_norms(classifier.coef, classifier.coef)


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

    Parameters
    ----------
    classifier
        A `Classifier`.
    X, y
        The samples, dense or sparse, and their labels; or a `TrainingSet` and None.
    budgets, sample_weight
        μ, and the samples' weights.

    Returns
    -------
    ndarray
        The margins, in pair order.

    Examples
    --------
    >>> geometric_margins(Classifier([[-1.0], [1.0]], [0.0, 0.0], [0, 1]), [[-3], [2]], [0, 1])
    array([2.])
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
        cls,
        data: TrainingSet,
        classifier: Classifier,
        budgets: Floats | None,
        noise: Floats | float = SLACK_NOISE,
    ) -> MeasuredClassifier:
        """Measure under the given budgets, or with None under the slacks that it needs at σ = 1.

        A pair whose leads are within `noise` of 1 needs none.
        """
        leads, (first, second) = _leads(data, classifier), data.pairs.codes.T
        least = np.array([own.min(axis=1) for own in leads])
        sigma = np.minimum(least[first, second], least[second, first])
        spent = np.zeros(sigma.size) if budgets is None else budgets.astype(float)
        weights = [data.weights_of(code) for code in range(len(leads))]
        for pair in np.flatnonzero(~(sigma > 1 - noise) if budgets is None else budgets):
            p, q = first[pair], second[pair]
            both = np.concatenate([leads[p][q], leads[q][p]])
            weight = None if data.weights is None else np.concatenate([weights[p], weights[q]])
            if budgets is None:
                slacks = np.maximum(1 - both, 0)
                spent[pair] = slacks.sum() if weight is None else weight @ slacks
            sigma[pair] = _soft_sigma(both, weight, spent[pair])
        del leads
        norms = pair_norms(classifier.coef, data.centred.features.lowered(classifier.coef))
        indistinct = data.indistinct(spent)
        with np.errstate(divide="ignore", invalid="ignore"):
            margins = np.where((norms == 0) & (sigma == 0), 0.0, sigma / norms)
        if indistinct.any():
            margins[indistinct & (margins > ENDLESS * data.radius)] = np.inf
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


def pair_norms(coef: Floats, lowered: Floats) -> Floats:
    """‖w^p − w^q‖ for each pair, where ⟨w^p, w^q⟩ is coef[p] · lowered[q]."""
    gram, (first, second) = coef @ lowered.T, np.triu_indices(len(coef), 1)
    sizes = gram[first, first] + gram[second, second]
    squares = sizes - gram[first, second] - gram[second, first]
    for pair in np.flatnonzero(squares < _CANCELLED * sizes):
        p, q = first[pair], second[pair]
        squares[pair] = (coef[p] - coef[q]) @ (lowered[p] - lowered[q])
    return np.asarray(np.sqrt(squares.clip(min=0.0)))


def mismatch(data: TrainingSet, classifier: Classifier) -> str | None:
    """How the classifier's classes or features differ from the data's, if they do."""
    if classifier.classes.tolist() != data.classes.tolist():
        return f"The classifier has classes {classifier.classes}, the data {data.classes}."
    if (given := classifier.coef.shape[1]) != (count := data.centred.origin.size):
        return f"The classifier has {given} features, the data {count}."
    return None


def require_same_problem(data: TrainingSet, classifier: Classifier) -> None:
    """Refuse a classifier for other classes or features."""
    if not isinstance(classifier, Classifier):
        raise TypeError(
            f"This takes a Classifier(coef, intercept, classes), not a {type(classifier).__name__}."
        )
    if difference := mismatch(data, classifier):
        raise ValueError(difference)


def class_scores(data: TrainingSet, classifier: Classifier) -> Floats:
    """The k × m scores of the training samples."""
    centred = data.centred.features
    require_same_problem(data, classifier)
    scores = centred.scores(classifier.coef)
    scores += (classifier.intercept + classifier.coef @ data.centred.origin)[:, None]
    return scores


def _leads(data: TrainingSet, classifier: Classifier) -> list[Floats]:
    """For each class, by how much its samples lead each class: a k × members array."""
    scores = class_scores(data, classifier)
    blocks = [scores.take(members, axis=1) for members in data.members]
    return [np.subtract(own[code].copy(), own, out=own) for code, own in enumerate(blocks)]


def _soft_sigma(leads: Floats, weights: Floats | None, budget: float) -> float:
    """The largest σ with Σ weights · (σ − leads)₊ ≤ budget · σ, or NaN if there is none.

    The sum is the largest of its partial sums over the sorted leads, so each of those bounds σ.
    """
    if weights is None:
        excess, sums = np.arange(1.0, leads.size + 1) - budget, np.sort(leads).cumsum()
    else:
        order = np.argsort(leads)
        excess, sums = weights[order].cumsum() - budget, (weights * leads)[order].cumsum()
    # Where the count barely exceeds the budget, the quotient is all rounding error.
    bounding = excess > BUDGET_TOLERANCE * budget
    if not bounding.any():
        return np.inf
    sigma = float((sums[bounding] / excess[bounding]).min())
    # At a solution of soft (O), only one σ may meet the budget, so it is tested to the tolerance.
    overspent = (sigma * excess - sums).max()
    return sigma if sigma > 0 and overspent <= BUDGET_TOLERANCE * sigma * budget else np.nan
