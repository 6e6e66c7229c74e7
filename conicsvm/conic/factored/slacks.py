"""The hinge slacks ξ of sample rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Slacks:
    """Which slack relaxes each sample row, and what each slack costs.

    `of_row` is −1 for a hard row. Slack j adds `price[j] · weight[j] · ξ_j` to the objective and,
    unless `budget[j]` is −1, `weight[j] · ξ_j` to that core row.
    """

    of_row: Indices
    price: Floats
    weight: Floats
    budget: Indices

    def __len__(self) -> int:
        return len(self.weight)

    @cached_property
    def cost(self) -> Floats:
        """Each slack's coefficient in the objective."""
        return self.price * self.weight

    @cached_property
    def row_price(self) -> Floats:
        """The price of each row's slack; infinite for a hard row."""
        return self.spread(self.price, hard=np.inf)

    @cached_property
    def row_weight(self) -> Floats:
        """The weight of each row's slack; 1 for a hard row."""
        return self.spread(self.weight, hard=1.0)

    @cached_property
    def one_per_row(self) -> bool:
        """Whether row r has slack r, so that no indexing is needed."""
        count = len(self)
        return count == len(self.of_row) and np.array_equal(self.of_row, np.arange(count))

    @cached_property
    def _runs(self) -> tuple[Indices, Indices, Indices]:
        """The starts, lengths and budgets of the runs of slacks that have one budget."""
        changes = np.flatnonzero(self.budget[1:] != self.budget[:-1]) + 1
        ends = np.concatenate([[0], changes, [len(self)]])[: 2 * len(self)]
        return ends[:-1], ends[1:] - ends[:-1], self.budget[ends[:-1]]

    @cached_property
    def budget_rows(self) -> Indices:
        """The core rows to which some slack is charged."""
        budgets = self._runs[2]
        return np.unique(budgets[budgets >= 0])

    @cached_property
    def _own_rows(self) -> Indices:
        """The row of each slack, where none is shared."""
        rows = np.empty(len(self) + 1, dtype=int)  # the last place takes the hard rows
        rows[self.of_row] = np.arange(self.of_row.size)
        return rows[:-1]

    @cached_property
    def has_budgets(self) -> bool:
        """Whether any slack is held to a budget."""
        return bool(self.budget_rows.size)

    @cached_property
    def any_shared(self) -> bool:
        """Whether some slack relaxes several rows."""
        return len(self) > 0 and int(np.count_nonzero(self.of_row >= 0)) > len(self)

    def spread(self, values: Floats, hard: float = 0.0) -> Floats:
        """One value per slack, repeated on its rows; hard rows get `hard`."""
        if not self.weight.size:
            return np.broadcast_to(hard, self.of_row.shape)
        return values if self.one_per_row else np.concatenate([values, [hard]]).take(self.of_row)

    def at(self, values: Floats, rows: Indices, hard: float = 0.0) -> Floats:
        """`spread` on some rows only."""
        slack = self.of_row[rows]
        return np.where(slack < 0, hard, values[slack]) if len(self) else np.full(rows.size, hard)

    def collect(self, values: Floats) -> Floats:
        """One value per row, summed over each slack's rows."""
        if not self.weight.size:
            return np.zeros(0)
        if self.any_shared:
            return _sums(self.of_row, values, len(self))
        return values if self.one_per_row else values.take(self._own_rows)

    def needed(self, shortfall: Floats) -> Floats:
        """The least slacks that make up each row's shortfall."""
        xi = np.zeros(len(self) + 1)  # the last place takes the hard rows
        np.maximum.at(xi, self.of_row, shortfall)
        return xi[:-1]

    def spent(self, xi: Floats, core_rows: int) -> Floats:
        """What the slacks `xi` add to each core row."""
        if not self.has_budgets:
            return np.zeros(core_rows)
        starts, _, budgets = self._runs
        return _sums(budgets, np.add.reduceat(self.weight * xi, starts), core_rows)

    def charged(self, core_y: Floats) -> Floats:
        """The transpose of `spent`: what the core rows' multipliers charge each slack."""
        if not self.has_budgets:
            return np.zeros(len(self))
        _, lengths, budgets = self._runs
        return self.weight * np.where(budgets < 0, 0.0, core_y[budgets]).repeat(lengths)


def _sums(groups: Indices, values: Floats, count: int) -> Floats:
    """Sum `values` by group, leaving out group −1."""
    return np.bincount(groups + 1, values, count + 1)[1:].astype(float, copy=False)
