"""Splitting points into groups, to start a sequence."""

import warnings

import numpy as np

from ..conic.arrays import Floats, Indices

_LLOYD_ROUNDS = 20  # the groups are only a start, so they need not converge


def k_means(
    points: Floats, weights: Floats, count: int, random: np.random.Generator, tries: int = 1
) -> Indices:
    """Each point's group, for the tightest of `tries` runs. There are at most `count` groups."""
    from sklearn.cluster import KMeans  # slow to import, and most models never cluster
    from sklearn.exceptions import ConvergenceWarning

    seed = int(random.integers(2**31))
    model = KMeans(min(count, len(points)), n_init=tries, max_iter=_LLOYD_ROUNDS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer groups
        return _in_order_of_appearance(model.fit_predict(points, sample_weight=weights))


def random_sectors(offsets: Floats, count: int, random: np.random.Generator) -> Indices:
    """Each offset's group, by the nearest of `count` random directions among the offsets."""
    directions = random.normal(size=(count, len(offsets))) @ offsets
    directions -= directions.mean(axis=0)
    return _in_order_of_appearance(np.argmax(offsets @ unit_rows(directions).T, axis=1))


def unit_rows(vectors: Floats) -> Floats:
    """Each row divided by its length; a zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1.0))


def _in_order_of_appearance(groups: Indices) -> Indices:
    """The groups renumbered from 0, so that equal partitions are equal arrays."""
    _, first, place = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[place]
