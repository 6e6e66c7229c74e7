"""The linear inequalities s = Gu + Eξ − b ≥ 0 and ξ ≥ 0, with ξ eliminated from each Newton system.

G holds the sample rows and then the core's own. Vectors over the inequalities have ξ's bounds last.
With d = y/s, and D_j the sum of d over slack j's rows and its bound, that slack leaves the terms

    d_i d_bound / D_j · gᵢgᵢᵀ  for each of its rows,    d_i d_k / D_j · (gᵢ − g_k)(gᵢ − g_k)ᵀ

for each two of them. No term is subtracted, so no digits are lost as d spreads out.
"""

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices
from conicsvm.conic.factored.slacks import Slacks


class Hinges:
    """A program's linear inequalities, given its core's matrix as an array.

    Vectors over the slacks have one more entry, which takes the hard rows and stays at ξ = 0.
    """

    def __init__(self, program: FactoredProgram, core_A: Floats) -> None:
        slacks, linear = program.slacks, program.core.cones.nonneg
        self.G = np.concatenate([program.rows.gather().array, -core_A[:linear]])
        self.count, self.cost = len(self.G), np.append(slacks.cost, 0.0)
        self._b = np.concatenate([program.at_least, -program.core.b[:linear]])
        owners = [slacks.of_row, np.full(linear, -1), np.arange(len(slacks))]
        self._slack = np.concatenate(owners) % self.cost.size
        self._first, self._second = _pairs(slacks)
        differences = self.G[self._first] - self.G[self._second]
        self._terms = np.concatenate([self.G, differences]).T.copy()
        self._weights = np.empty(self._terms.shape[1])
        self._bounds = np.ones(self.cost.size)

    def surplus(self, u: Floats, xi: Floats) -> Floats:
        """Gu + Eξ − b, and then ξ."""
        surplus: Floats = np.concatenate([xi, [0.0]]).take(self._slack)
        surplus[: self.count] += self.G @ u - self._b
        return surplus

    def excess(self, y: Floats) -> Floats:
        """By how much the multipliers of each slack's rows and bound exceed its cost."""
        return np.asarray(np.bincount(self._slack, y, self.cost.size) - self.cost)

    def central(self, u: Floats, width: float, mu: float) -> tuple[Floats, Floats]:
        """The s and y at u with each hinge smoothed over `width`, and sy = μ on the hard rows."""
        worst = np.full(self.cost.size, -np.inf)
        np.maximum.at(worst, self._slack[: self.count], self._b - self.G @ u)
        half, cost = worst[:-1] / 2, self.cost.take(self._slack)
        s = np.maximum(self.surplus(u, half + np.hypot(half, width) + width), width)
        return s, np.where(cost > 0, width * cost, mu) / s

    def gram(self, d: Floats) -> Floats:
        """The inequalities' part of the normal matrix. `reduced` and `complete` then use this d."""
        count, weights = self.count, self._weights
        self._totals = totals = np.bincount(self._slack, d, self.cost.size)
        np.divide(d[count:], totals[:-1], out=self._bounds[:-1])
        np.multiply(d[:count], self._bounds.take(self._slack[:count]), out=weights[:count])
        totals[-1] = np.inf
        self._shares = d[:count] / totals.take(self._slack[:count])
        if self._first.size:
            np.multiply(self._shares.take(self._first), d.take(self._second), out=weights[count:])
        scaled = self._terms * np.sqrt(weights)
        return np.asarray(scaled @ scaled.T)

    def reduced(self, y: Floats, excess: Floats) -> Floats:
        """Gᵀy, once each slack's `excess` is taken off its rows."""
        rows = y[: self.count] - self._shares * excess.take(self._slack[: self.count])
        return np.asarray(rows @ self.G)

    def complete(self, du: Floats, excess: Floats) -> Floats:
        """The change of `surplus` for the step du, with the step in ξ that goes with it."""
        rows = self.G @ du
        followed = np.bincount(self._slack[: self.count], self._shares * rows, self.cost.size)
        change = (excess / self._totals - followed).take(self._slack)
        change[: self.count] += rows
        return np.asarray(change)


def pair_count(slacks: Slacks) -> int:
    """The number of pairs of rows that share a slack."""
    sizes = np.bincount(slacks.of_row + 1)[1:]
    return int(sizes @ (sizes - 1)) // 2


def _pairs(slacks: Slacks) -> tuple[Indices, Indices]:
    """The first and the second row of each pair that shares a slack."""
    pairs = [np.zeros((2, 0), dtype=int)]
    if slacks.any_shared:
        order = np.argsort(slacks.of_row, kind="stable")[np.count_nonzero(slacks.of_row < 0) :]
        slack = slacks.of_row[order]
        for apart in range(1, int(np.bincount(slack).max())):
            same = np.flatnonzero(slack[apart:] == slack[:-apart])
            pairs.append(order[np.stack([same, same + apart])])
    first, second = np.hstack(pairs)
    return first, second
