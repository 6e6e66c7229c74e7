"""The compiled passes over all the sample rows, which are sorted by template."""

import numpy as np

from conicsvm.conic.arrays import Floats, Indices, Mask

from .compiling import compiled
from .records import Terms


@compiled
def measure(
    scores: Floats,
    mix: Terms,
    offsets: Floats,
    starts: Indices,
    sample: Indices,
    at_least: Floats,
    slack: Indices,
    shortfall: Floats,
    needed: Floats,
) -> None:
    """Fill in each row's `shortfall`, and the slacks that are `needed` to make those up.

    The last entry of `needed` is for the hard rows, whose slack is −1.
    """
    for j in range(needed.size):
        needed[j] = 0.0
    for h in range(starts.size - 1):
        for r in range(starts[h], starts[h + 1]):
            value = at_least[r] - offsets[h]
            for e in range(mix.starts[h], mix.starts[h + 1]):
                value -= mix.values[e] * scores[mix.places[e], sample[r]]
            shortfall[r] = value
            if value > 0:
                needed[slack[r]] = max(needed[slack[r]], value)


@compiled
def deepest(
    shortfall: Floats,
    is_used: Mask,
    starts: Indices,
    sample: Indices,
    slack: Indices,
    needed: Floats,
    room: float,
    rows: Indices,
    depths: Floats,
    of_template: Indices,
) -> None:
    """Among the rows without a multiplier that are within `room` of needing one, find the deepest.

    Each sample's go into its line of `rows`, in the order of their `depths`, and each template's
    one into `of_template`.
    """
    most = rows.shape[1]
    for h in range(starts.size - 1):
        for r in range(starts[h], starts[h + 1]):
            depth = shortfall[r]
            if depth < -room or is_used[r] or (slack[r] >= 0 and depth < needed[slack[r]] - room):
                continue
            if of_template[h] < 0 or depth > shortfall[of_template[h]]:
                of_template[h] = r
            i, place = sample[r], most
            while place and depth > depths[i, place - 1]:
                place -= 1
                if place + 1 < most:
                    rows[i, place + 1], depths[i, place + 1] = rows[i, place], depths[i, place]
            if place < most:
                rows[i, place], depths[i, place] = r, depth


@compiled
def sparse_products(samples: Terms, amounts: Terms, sums: Floats, products: Floats) -> None:
    """Fill `sums` with Zᵀ · amounts, and `products` with the transpose of Z times that."""
    starts, places, values = samples
    sums[:] = 0.0
    for i in range(starts.size - 1):
        for e in range(amounts.starts[i], amounts.starts[i + 1]):
            for j in range(starts[i], starts[i + 1]):
                sums[places[j], amounts.places[e]] += amounts.values[e] * values[j]
    own = np.empty(sums.shape[1])
    for i in range(starts.size - 1):
        own[:] = 0.0
        for j in range(starts[i], starts[i + 1]):
            value, feature = values[j], places[j]
            for score in range(own.size):
                own[score] += value * sums[feature, score]
        for score in range(own.size):
            products[score, i] = own[score]
