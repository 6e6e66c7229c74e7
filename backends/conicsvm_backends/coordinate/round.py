"""The sweeps between two scans, on the rows that are active then."""

from dataclasses import dataclass

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, Indices

from . import sweeps
from .records import SPARSE, Block, Course, Merged, Model, Scratch, State, Table, Terms
from .samples import Samples


@dataclass(frozen=True, eq=False)
class Point:
    """Multipliers, with α given on its `support`, and the centre of the intercepts."""

    support: Indices
    alpha: Floats
    prices: Floats
    intercepts: Floats


@dataclass(frozen=True, eq=False)
class Momentum:
    """The last sweep's change of the multipliers of `rows` and of the prices, and its `age`."""

    rows: Indices
    alpha: Floats
    prices: Floats
    age: int

    @classmethod
    def none(cls, delay: int = 0) -> Momentum:
        """A standstill, after which so many sweeps go without momentum."""
        return cls(np.zeros(0, dtype=int), np.zeros(0), np.zeros(0), -delay)


@dataclass(frozen=True, eq=False)
class Sums:
    """What a scan computes from the multipliers.

    `products` are those of U's rows with the samples, `gram` is UUᵀ, `imbalance` is a summed for
    each score, and `forces` is offsetᵀα − Bᵀβ.
    """

    products: Floats
    gram: Floats
    imbalance: Floats
    forces: Floats


class Round:
    """Sweeps on the multipliers in the support of `start`, whose rows must reach `at_least`.

    They work on the change of U since the scan, in single precision. Its rounding is then small
    beside the progress that they make, and the next scan removes it.
    """

    def __init__(
        self,
        program: FactoredProgram,
        samples: Samples,
        model: Model,
        start: Point,
        sums: Sums,
        at_least: Floats,
        cushion: float,
        random: np.random.Generator,
    ) -> None:
        slacks, scores, self._gram = program.slacks, start.intercepts.size, sums.gram
        rows, prices = start.support, start.prices
        sample = program.rows.sample[rows]
        self._table, places, along, constant = samples.table(
            np.flatnonzero(np.bincount(sample)), scores
        )
        order = _stable_order(places[sample])
        self.rows, sample = rows[order], sample[order]
        first = np.flatnonzero(np.diff(sample, prepend=-1, append=-1))
        rows, held, self._order = self.rows, sample[first[:-1]], order
        template, slack = program.rows.template[rows], slacks.of_row[rows]
        charged = _stable_order(model.budget[template])
        self._block = Block(
            place=places[held],
            first=first,
            square=samples.squares[held],
            base=np.ascontiguousarray(sums.products.T[held[: 0 if model.is_diagonal else None]]),
            along=along[held],
            constant=constant,
            owner=np.arange(held.size).repeat(np.diff(first)),
            template=template,
            slack=slack,
            at_least=at_least[order] + cushion,
            cost=slacks.at(slacks.cost, rows, hard=np.inf),
            weight=slacks.at(slacks.weight, rows),
            charged=charged,
            charged_starts=np.searchsorted(
                model.budget[template[charged]], np.arange(prices.size + 1)
            ),
        )
        self._start, self._start_prices = start.alpha[order], prices
        self.state = self._state_at_scan(sums)
        width = self._table.sums.shape[self._table.kind == SPARSE]
        self._scratch = Scratch(
            raw=np.zeros(width, np.float32),
            products=np.zeros(scores),
            change=np.zeros(scores),
            listed=np.zeros(scores + 3, np.uint32),
            mark=np.zeros(scores, dtype=bool),
            rows=np.zeros(np.diff(first).max(initial=0), np.uint32),
        )
        self._merged = _room_to_merge(self._table, rows.size, sums.forces.size)
        self._before = self._state_at_scan(sums)
        self.course = Course(
            state=self._before.flat,
            sums=np.zeros(self._table.sums.size, np.float32),
            age=np.zeros(1, dtype=int),
            calmest=np.full(1, np.inf),
            intercepts=start.intercepts.copy(),
            imbalance=sums.imbalance,
            travelled=np.zeros(1),
            row_due=np.zeros(rows.size),
            sample_due=np.zeros(held.size),
            cushion=cushion,
            random=random.integers(2**63, size=1, dtype=np.uint64),
        )

    def _state_at_scan(self, sums: Sums) -> State:
        zeros = np.zeros(sums.imbalance.size)
        parts = self._start, np.append(self._start_prices, 0.0), zeros, zeros, sums.forces
        flat = np.concatenate(parts)
        return State(flat, *np.split(flat, np.cumsum([part.size for part in parts[:-1]])))

    @property
    def size(self) -> int:
        """The number of samples."""
        return self._block.place.size

    def resume(
        self, model: Model, momentum: Momentum, change: Floats, budget_terms: Floats
    ) -> None:
        """Go on at the speed with which the last round ended, which is this `change` of α."""
        self.course.age[0], before = momentum.age, self._before
        if momentum.age > 0:
            table = self._table._replace(sums=self.course.sums.reshape(self._table.sums.shape))
            earlier = self._start - change[self._order]
            sweeps.shift(table, self._block, model, before, self._scratch, earlier)
            before.prices[:-1] -= momentum.prices
            before.forces[:] += momentum.prices @ budget_terms

    @property
    def alpha(self) -> Floats:
        """The multipliers, in the order in which the rows were given."""
        alpha = np.empty(self.rows.size)
        alpha[self._order] = self.state.alpha
        return alpha

    def momentum(self) -> Momentum:
        """The speed with which this round ends."""
        change, prices = (
            self.state.alpha - self._before.alpha,
            self.state.prices - self._before.prices,
        )
        moving = (change != 0) & (self.course.age[0] > 0)
        return Momentum(self.rows[moving], change[moving], prices[:-1], self.course.age[0])

    def ascend(
        self, model: Model, most_sweeps: int, gap_aim: float, move_aim: float
    ) -> tuple[int, int, float, float]:
        """See `sweeps.ascend`."""
        parts = self._table, self._block, model, self.state, self.course, self._scratch
        return sweeps.ascend(*parts, self._merged, most_sweeps, gap_aim, move_aim)

    def gram(self, model: Model) -> Floats:
        """UUᵀ as it is now. The objective is about to change, which will stir the sweeps up."""
        self.course.calmest[:] = np.inf
        parts = self._table, self._block, model, self.state, self._scratch
        change = sweeps.gram_change(*parts, self._start)
        # The intercepts' feature is in the samples' products, but is no part of the weights.
        before, now = self.course.imbalance, self.course.imbalance + self.state.totals
        change -= model.tau * (np.outer(now, now) - np.outer(before, before))
        return np.asarray(self._gram + (change + change.T) / 2)


def _room_to_merge(table: Table, rows: int, variables: int) -> Merged:
    width = table.sums.shape[table.kind != SPARSE]
    indices = np.zeros(2, np.uint32), np.zeros(width + 1, np.uint32)
    own = table._replace(
        rows=np.zeros((1, width), np.float32), entries=Terms(*indices, np.zeros(width, np.float32))
    )
    return Merged(
        rows=np.zeros(rows, np.uint32),
        table=own,
        mark=np.zeros(width, dtype=bool),
        forces=np.zeros(variables),
        variables=np.zeros(variables, np.uint32),
        listed_forces=np.zeros(variables),
    )


def _stable_order(keys: Indices) -> Indices:
    """A stable argsort, by way of a plain sort, which has vector instructions."""
    return np.sort(keys * np.int64(keys.size) + np.arange(keys.size)) % keys.size
