"""The rows that lie on or inside a margin, and their dual coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..conic.arrays import Floats, Indices
from ..models.data import LabelledData
from .margins import MeasuredClassifier, class_scores
from .result import Result
from .training_set import TrainingSet

_TOLERANCE = 1e-4  # of the pair's σ
_WEIGHT_ERROR = 1e-5  # the share of the weights that the multipliers left out may account for


@dataclass(frozen=True, eq=False)
class Support:
    """The `rows` that support a classifier, and the `baseline_rows` that support (O)'s.

    `dual_coef` has a row for each class and a column for each of the latter. Times those samples,
    it gives the weights of (O).
    """

    rows: Indices
    baseline_rows: Indices
    dual_coef: Floats

    @classmethod
    def of_baseline(cls, data: TrainingSet, base: Result) -> Support:
        """The support of (O)'s own solution.

        The gradient of (O)'s objective in w^p is 2k·w^p, so stationarity is 2k·w^p = Σ a_ip·x_i,
        where a_ip is Σ_q α_iq for a sample of class p, and −α_ip for any other.
        """
        assert base.point and base.multipliers is not None
        rows = _with_weighty_rows(_rows_of(data, base.point), data, base.multipliers, base.point)
        signed = -base.multipliers[rows].T
        signed[data.codes()[rows], np.arange(rows.size)] = -signed.sum(axis=0)
        return cls(rows, rows, signed / (2 * len(signed)))

    def widened(self, data: TrainingSet, point: MeasuredClassifier) -> Support:
        """The support of another classifier with the same baseline."""
        return replace(self, rows=_rows_of(data, point))

    def unmerged(self, given: LabelledData, fitted: LabelledData) -> Support:
        """The support in the `given` rows, if equal ones were merged into the `fitted` rows."""
        if (merged_into := fitted.merged_into) is None:
            return self
        used, column = np.flatnonzero(given.codes >= 0), np.full(len(fitted.codes), -1)
        column[self.baseline_rows] = np.arange(self.baseline_rows.size)
        supports = column[merged_into] >= 0
        rows, columns = used[supports], column[merged_into[supports]]
        # Equal rows share their multiplier by weight.
        weights = np.ones(rows.size) if given.weights is None else given.weights[rows]
        shares = weights / np.bincount(columns, weights)[columns]
        own_rows = used[np.isin(merged_into, self.rows, kind="table")]
        return Support(own_rows, rows, self.dual_coef[:, columns] * shares)


def _with_weighty_rows(
    rows: Indices, data: TrainingSet, multipliers: Floats, point: MeasuredClassifier
) -> Indices:
    """The rows, and any others whose multipliers the weights need.

    An interior-point solver leaves a little on rows just off the margin. Where C or the features
    are large, the weights are a small difference of huge terms, and that little counts.
    """
    totals, centred = multipliers.sum(axis=1), data.centred
    totals[rows] = 0.0
    if not (others := np.flatnonzero(totals)).size:
        return rows
    terms = totals[others] * (centred.features.lengths[others] + np.linalg.norm(centred.origin))
    order = np.argsort(terms)
    allowed = _WEIGHT_ERROR * 2 * data.classes.size * point.norms.max()
    return np.union1d(rows, others[order[terms[order].cumsum() > allowed]])


def _rows_of(data: TrainingSet, point: MeasuredClassifier) -> Indices:
    return support_rows(class_scores(data, point.classifier), data.members, point.sigma)


def sigma_table(sigma: Floats, classes: int) -> Floats:
    """The lead σ_pq that class p needs over class q to clear their margin; −∞ for p = q."""
    table = np.full((classes, classes), -np.inf)
    first, second = np.triu_indices(classes, 1)
    table[first, second] = table[second, first] = np.where(np.isnan(sigma), 1.0, sigma)
    return table


def support_rows(scores: Floats, members: Sequence[Indices], sigma: Floats) -> Indices:
    """The rows that lead some other class by no more than σ. `scores` has one row per class."""
    reach = sigma_table(sigma + _TOLERANCE * np.abs(sigma), len(members))
    supports = np.zeros(scores.shape[1], dtype=bool)
    for code, rows in enumerate(members):
        own = scores.take(rows, axis=1)
        supports[rows] = (own[code] - own <= reach[code, :, None]).any(axis=0)
    return np.flatnonzero(supports)
