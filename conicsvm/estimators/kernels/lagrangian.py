"""The augmented Lagrangian of widening, as a function of a classifier in the kernel's space.

The program is that of `multiclass/widening/one_run.py`, with θ and σ⁰ those of (O):

    minimise Σ (g θ‖v‖ − σ) / σ⁰,    θ‖v‖ ≤ σ,    Σ weight · (σ − lead)₊ ≤ μσ,    mean σ/σ⁰ = 1,

where g follows each pair's gain. A row has the multiplier α = clip(α̂ + ρ(σ − lead), 0, β · weight),
where β is that of its pair's budget, and a floor has ν. Hats mark the multipliers' last estimates.
"""

from dataclasses import dataclass

import numpy as np

from ...conic.arrays import Floats, Indices, Mask
from .dual import Dual

_FLOOR_PENALTY = 3.0  # times a row's, in the units of its multiplier
_PRICE_STEPS = 20  # Newton's method on a convex polyline takes about three
NO_PRICE = 1e30  # stands in for the infinite price of a pair that has no budget


class Rows:
    """Each sample's row against each other class, and the pairs of classes that they belong to."""

    def __init__(self, dual: Dual, weights: Floats | None) -> None:
        self.shape = classes, samples = dual.upper.shape
        self.fit_intercept = dual.fit_intercept
        self.other, self.sample = np.nonzero(dual.upper)
        self.own = dual.codes[self.sample]
        self.weight = np.ones(self.own.size) if weights is None else weights[self.sample]
        first, second = np.triu_indices(classes, 1)
        self.mixes = np.eye(classes)[first] - np.eye(classes)[second]
        numbers = np.zeros((classes, classes), dtype=int)
        numbers[first, second] = numbers[second, first] = np.arange(first.size)
        self.pair, self.sign = numbers[self.own, self.other], np.sign(self.other - self.own)
        self._cells = self.own * samples + self.sample, self.other * samples + self.sample

    def leads(self, scores: Floats, rows: Indices | slice = slice(None)) -> Floats:
        """The rows' own scores less the other class's."""
        return np.asarray(scores.take(self._cells[0][rows]) - scores.take(self._cells[1][rows]))

    def totals(self, rows: Indices, values: Floats) -> Floats:
        """The sum over each pair."""
        return np.bincount(self.pair[rows], values, len(self.mixes)).astype(float, copy=False)

    def coefficients(self, rows: Indices, alpha: Floats) -> Floats:
        """The k × m coefficients A of these rows' multipliers."""
        cells = np.concatenate([each[rows] for each in self._cells])
        sums = np.bincount(cells, np.append(alpha, -alpha), self.shape[0] * self.shape[1])
        return sums.astype(float, copy=False).reshape(self.shape)

    def products(self, coefficients: Floats, scores: Floats) -> Floats:
        """Each pair's inner product of two classifiers' v, from one's A and the other's AK."""
        return np.asarray(((self.mixes @ (coefficients @ scores.T)) * self.mixes).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Multipliers:
    """α of the rows that have one, which of those are `at_price`, and each pair's β and ν."""

    rows: Indices
    alpha: Floats
    at_price: Mask
    prices: Floats
    floors: Floats
    at_floor: Mask


class Lagrangian:
    """The multipliers as functions of the shortfalls, for given estimates and a `penalty`.

    The penalty is relative: a pair's ρ is that many times the `typical` α of its rows, over σ⁰.
    """

    def __init__(
        self, rows: Rows, sigma: Floats, budgets: Floats, margins: Floats, typical: Floats
    ) -> None:
        self.rows, self.budgets, self.margins = rows, budgets, margins
        self.rewards, self._typical = 1 / sigma, typical

    def centre(self, estimates: Multipliers, penalty: float) -> None:
        """Take these estimates and this penalty from now on."""
        self._estimates, self._alpha = estimates, np.zeros(self.rows.pair.size)
        self._alpha[estimates.rows] = estimates.alpha
        self.row_penalty = penalty * self._typical * self.rewards
        self.floor_penalty = penalty * _FLOOR_PENALTY * self.rewards**2

    def unclipped(self, shortfalls: Floats) -> Floats:
        """α̂ + ρ(σ − lead) for every row."""
        return np.asarray(self._alpha + self.row_penalty[self.rows.pair] * shortfalls)

    def at(self, rows: Indices, unclipped: Floats, sigma: Floats, norms: Floats) -> Multipliers:
        """The multipliers at a point. All rows but these must have none."""
        rows, unclipped = rows[unclipped > 0], unclipped[unclipped > 0]
        pair, weight = self.rows.pair[rows], self.rows.weight[rows]
        prices = self._estimates.prices
        for _ in range(_PRICE_STEPS):
            at_price = unclipped > prices[pair] * weight
            last, prices = prices, self._prices(rows[at_price], unclipped[at_price], sigma)
            if (prices == last).all():
                break
        floors = np.maximum(self._floors(sigma, norms), 0.0)
        alpha = np.minimum(unclipped, prices[pair] * weight)
        return Multipliers(rows, alpha, at_price, prices, floors, floors > 0)

    def predicted(self, unclipped: Floats, sigma: Floats, norms: Floats) -> Multipliers:
        """The same if each row and floor stayed in the state that it has in the estimates.

        Straight after the estimates move, the true states are a far worse guide to the next ones.
        """
        old = self._estimates
        priced = old.rows[old.at_price]
        prices = self._prices(priced, unclipped[priced], sigma)
        alpha = unclipped[old.rows]
        alpha[old.at_price] = prices[self.rows.pair[priced]] * self.rows.weight[priced]
        # Each pair must keep a positive weight on its norm.
        floors = np.maximum(self._floors(sigma, norms), -self.rewards / 2) * old.at_floor
        return Multipliers(old.rows, alpha, old.at_price, prices, floors, old.at_floor)

    def spent(self, multipliers: Multipliers) -> Floats:
        """βμ."""
        return multipliers.prices * self.budgets

    def _prices(self, priced: Indices, unclipped: Floats, sigma: Floats) -> Floats:
        """β, if these are the rows at their price."""
        weight, old = self.rows.weight[priced], self._estimates.prices
        total = self.rows.totals(priced, weight * unclipped) + old
        total -= self.row_penalty * self.budgets * sigma
        prices = np.maximum(total, 0.0) / (self.rows.totals(priced, weight**2) + 1)
        return np.where(self.budgets > 0, prices, NO_PRICE)

    def _floors(self, sigma: Floats, norms: Floats) -> Floats:
        return self._estimates.floors + self.floor_penalty * (self.margins * norms - sigma)
