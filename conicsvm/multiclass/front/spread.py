"""Where a front has gaps, and which of its points are worth keeping."""

from collections.abc import Collection

import numpy as np
from scipy.spatial import KDTree

from ...conic.arrays import Floats
from ..margins import LOSS_TOLERANCE

RESOLUTION = 1e-4  # points whose margins all agree to this (relative) are one point
_LEAST_RANGE = 0.02  # of a pair's widest margin; a smaller range would magnify solver error
_SAME = 3 * RESOLUTION  # a point between two that are this close would repeat one of them
_EMPTY = 0.9  # of a ball's radius; a point nearer to its rim does not fill it
_SAME_ROUND = 0.6  # of the widest gap; narrower ones wait, since it may need a second point first


def distance_scale(margins: Floats) -> Floats:
    """Each column's unit of distance: its range over the points."""
    scale: Floats = np.maximum(np.ptp(margins, axis=0), _LEAST_RANGE * margins.max(axis=0))
    return scale


def covered(margins: Floats, by: Floats) -> np.ndarray:
    """Whether a point repeats, or is dominated by, another; rows broadcast against each other."""
    repeats = (np.abs(by - margins) <= RESOLUTION * margins).all(axis=-1)
    return np.asarray(repeats | (by >= margins * (1 - LOSS_TOLERANCE)).all(axis=-1))


def widest_gaps(
    margins: Floats, tried: Collection[tuple[int, int]], most: int
) -> list[tuple[int, int]]:
    """Up to `most` pairs of neighbouring rows, the farthest apart first, with midpoints apart.

    Two points are neighbours if no third lies well inside the ball that has them as its diameter.
    That needs no knowledge of the front's dimension, which is often lower than it could be.
    The points where a pair is widest form an edge, on which only they count as a third: blends
    reach no farther out than their ends, so a neglected edge would leave a region unexplored.
    """
    points = margins / distance_scale(margins)
    first, second = np.triu_indices(len(points), 1)
    middles = (points[first] + points[second]) / 2
    radii = np.linalg.norm(points[first] - middles, axis=1)
    clearance = KDTree(points).query(middles)[0]
    for on_edge in (margins >= margins.max(axis=0) * (1 - _SAME)).T:
        along = on_edge[first] & on_edge[second]
        clearance[along] = np.maximum(
            clearance[along], KDTree(points[on_edge]).query(middles[along])[0]
        )
    apart = (np.abs(margins[first] / margins[second] - 1) > _SAME).any(axis=1)
    open_gaps = np.flatnonzero(apart & (clearance > _EMPTY * radii))
    chosen: list[int] = []
    for gap in open_gaps[np.argsort(-clearance[open_gaps], kind="stable")].tolist():
        if len(chosen) == most or (chosen and clearance[gap] < _SAME_ROUND * clearance[chosen[0]]):
            break
        crowded = np.linalg.norm(middles[chosen] - middles[gap], axis=1) < _EMPTY * clearance[gap]
        if (first[gap], second[gap]) not in tried and not crowded.any():
            chosen.append(gap)
    return list(zip(first[chosen].tolist(), second[chosen].tolist(), strict=True))
