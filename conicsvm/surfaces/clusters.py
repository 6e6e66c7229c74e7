"""Splitting points into groups, to start a sequence.

The k-means is our own because with scikit-learn's, default fits on a few hundred rows take 10 to
25% longer and the polyhedron is 0.7 points less accurate.
"""

import numpy as np

from ..conic.arrays import Floats, Indices

_LLOYD_ROUNDS = 20  # the groups are only a start, so they need not converge


def k_means(
    points: Floats, weights: Floats, count: int, random: np.random.Generator, tries: int = 1
) -> Indices:
    """Each point's group, for the tightest of `tries` runs. There are at most `count` groups."""
    runs = [_lloyd(points, weights, _seeds(points, weights, count, random)) for _ in range(tries)]
    return _in_order_of_appearance(max(runs, key=lambda run: run[1])[0])


def random_sectors(offsets: Floats, count: int, random: np.random.Generator) -> Indices:
    """Each offset's group, by the nearest of `count` random directions among the offsets."""
    directions = random.normal(size=(count, len(offsets))) @ offsets
    directions -= directions.mean(axis=0)
    return _in_order_of_appearance(np.argmax(offsets @ unit_rows(directions).T, axis=1))


def unit_rows(vectors: Floats) -> Floats:
    """Each row divided by its length; a zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1.0))


def _seeds(points: Floats, weights: Floats, count: int, random: np.random.Generator) -> Floats:
    """Points drawn in proportion to their squared distance from those drawn before."""
    seeds: list[Floats] = []
    chances, nearest = weights, np.full(len(points), np.inf)
    while len(seeds) < count and chances.any():
        totals = np.cumsum(chances)
        seeds.append(points[np.searchsorted(totals, (1 - random.random()) * totals[-1])])
        nearest = np.minimum(nearest, np.sum((points - seeds[-1]) ** 2, axis=1))
        chances = weights * nearest
    return np.array(seeds)


def _lloyd(points: Floats, weights: Floats, centres: Floats) -> tuple[Indices, float]:
    """The groups, and the part of the sum of squares that their centres explain."""
    groups = np.full(len(points), -1)
    for _ in range(_LLOYD_ROUNDS):
        nearest = np.argmax(points @ centres.T - np.sum(centres**2, axis=1) / 2, axis=1)
        if np.array_equal(nearest, groups):
            break
        groups = nearest
        shares = (groups == np.arange(len(centres))[:, None]) * weights
        totals = shares.sum(axis=1)
        centres = (shares @ points)[totals > 0] / totals[totals > 0, None]
    return groups, float(totals[totals > 0] @ np.sum(centres**2, axis=1))


def _in_order_of_appearance(groups: Indices) -> Indices:
    """The groups renumbered from 0, so that equal partitions are equal arrays."""
    _, first, place = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[place]
