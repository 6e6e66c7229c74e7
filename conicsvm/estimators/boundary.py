"""The distance to the boundary of a classifier that predicts the largest of its linear scores.

Class p's region is where s_p ≥ s_q for every q. The nearest way out of an intersection of
half-spaces is straight through one of their planes, so a sample in that region is
min_q (s_p − s_q)/‖w^p − w^q‖ from the nearest point of another.
"""

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.utils import gen_batches

from ..conic.arrays import Floats

_BLOCK_ENTRIES = 1 << 16  # so that nothing as large as the scores is built beside them


def distances_from_scores(scores: Floats, pair_norms: Floats) -> Floats:
    """Each row's distance, from the m × k scores and ‖w^p − w^q‖ in pair order."""
    table, distances = squareform(pair_norms), np.empty(len(scores))
    for rows in gen_batches(len(scores), 1 + _BLOCK_ENTRIES // len(table)):
        block = scores[rows]
        leads, norms = block.max(axis=1, keepdims=True) - block, table[block.argmax(axis=1)]
        # A class with the winner's weights never overtakes it, even if their scores are tied.
        reach = np.divide(leads, norms, out=np.full(block.shape, np.inf), where=norms > 0)
        distances[rows] = reach.min(axis=1)
    return distances
