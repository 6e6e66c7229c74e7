"""The rows that lie on or inside a margin."""

from collections.abc import Sequence

import numpy as np

from ..conic.arrays import Floats, Indices

_TOLERANCE = 1e-4  # of the pair's σ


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
