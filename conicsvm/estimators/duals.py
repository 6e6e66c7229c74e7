"""The support and the multipliers of a fit, on the user's own rows and as `SVC` states them."""

import numpy as np

from ..conic.arrays import Floats, Indices
from ..models.data import LabelledData
from ..multiclass import TrainingSet
from ..multiclass.margins import MeasuredClassifier, class_scores
from ..multiclass.support import support_rows


class UsersRows:
    """Maps what a fit found back to the `given` rows, from the `fitted` ones.

    Equal rows may have merged on the way, and `data` holds the fitted rows' features.
    """

    def __init__(self, given: LabelledData, fitted: LabelledData, data: TrainingSet) -> None:
        self._given, self._fitted, self._data = given, fitted, data

    def support(self, point: MeasuredClassifier) -> Indices:
        """The rows on or inside the margin of some pair."""
        data, merged_into = self._data, self._fitted.merged_into
        rows = support_rows(class_scores(data, point.classifier), data.members, point.sigma)
        if merged_into is None:
            return rows
        supports = np.zeros(len(self._fitted.codes), dtype=bool)
        supports[rows] = True
        return self._used_rows[supports[merged_into]]

    def coefficients(self, multipliers: Floats, support: Indices) -> Floats:
        """The k × support matrix that turns the supporting samples into (O)'s weights.

        The gradient of (O)'s objective in w^p is 2k·w^p, so stationarity is
        2k·w^p = Σ_i (Σ_q α_iq if sample i is of class p, and −α_ip if not) · x_i.
        """
        rows, shares = support, np.ones(support.size)
        if self._fitted.merged_into is not None:  # equal rows share a multiplier by weight
            rows = self._fitted.merged_into[np.searchsorted(self._used_rows, support)]
            shares = shares if self._given.weights is None else self._given.weights[support]
            shares = shares / np.bincount(rows, shares)[rows]
        signed = -multipliers[rows].T * shares
        signed[self._fitted.codes[rows], np.arange(rows.size)] = -signed.sum(axis=0)
        return np.asarray(signed / (2 * len(signed)))

    @property
    def _used_rows(self) -> Indices:
        return np.flatnonzero(self._given.codes >= 0)
