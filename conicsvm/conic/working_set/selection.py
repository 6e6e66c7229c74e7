"""Which sample rows are kept, merged or dropped."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Indices
from ..factored.program import FactoredProgram
from .relaxation import Relaxation
from .tuning import GROWTH

_DROPPED, _KEPT, _MERGED = range(3)


def shortfalls(program: FactoredProgram, u: Floats) -> Floats:
    """at_least − Gu: by how much each sample row fails without its slack."""
    values = program.rows.times(u)
    return np.subtract(program.at_least, values, out=values)


class Selection:
    """A state for each row, at first dropped."""

    def __init__(self, program: FactoredProgram) -> None:
        self._program, self._rounds = program, 0
        self._state = np.zeros(len(program.rows), dtype=np.int8)

    def relaxation(self) -> Relaxation:
        """The program on the selected rows."""
        state, slacks = self._state, self._program.slacks
        if slacks.any_shared:  # a merged row gives up its slack, so no kept row may share it
            wanted = slacks.spread(slacks.collect((state == _KEPT).astype(float))) > 0
            state[wanted & (state == _MERGED)] = _KEPT
        kept, merged = (np.flatnonzero(state == each) for each in (_KEPT, _MERGED))
        return Relaxation(self._program, kept, merged)

    def keep(self, rows: Indices) -> None:
        """Keep the given rows."""
        self._state[rows] = _KEPT

    def release(self, rows: Indices) -> None:
        """Stop keeping the given rows."""
        self._state[rows] = _DROPPED

    def seed(
        self,
        shortfall: Floats,
        count: int,
        per_merged: float,
        hinge_width: Floats | float = 0.0,
        most_added: float = np.inf,
    ) -> None:
        """Keep `count` rows near the hinge, merge those deep inside it, and drop the rest.

        Noisy data crowd the hinge, so each merged row adds `per_merged` to the count, up to
        `most_added` times that count.
        """
        slacks, width = self._program.slacks, np.broadcast_to(hinge_width, shortfall.shape)
        if len(slacks):
            inside = np.flatnonzero((shortfall > 0) & (slacks.of_row >= 0))
            if slacks.any_shared:  # of the rows that share a slack, merge only the worst
                inside = inside[np.argsort(-shortfall[inside])]
                inside = inside[np.unique(slacks.of_row[inside], return_index=True)[1]]
            self._state[self._state == _MERGED] = _DROPPED
            self._state[inside[self._state[inside] != _KEPT]] = _MERGED
            count += int(min(per_merged * inside.size, most_added * max(count, 1)))
        shortfall = self._beyond_shared_slacks(shortfall)

        def distance(run: slice) -> Floats:
            if not len(slacks):
                return -shortfall[run]
            beyond = np.maximum(-shortfall[run], shortfall[run] - width[run])
            soft = self._program.slacks.of_row[run] >= 0
            return np.where(
                soft if not slacks.any_shared else self._state[run] == _MERGED,
                beyond,
                -shortfall[run],
            )

        self._keep_nearest(distance, count, self._program.rows.counts)

    def keep_next(self, shortfall: Floats, count: int, most: Indices) -> None:
        """Keep `count` more rows, the most misplaced first, and at most `most` of each template."""
        state, shortfall = self._state, self._beyond_shared_slacks(shortfall)

        def distance(run: slice) -> Floats:
            room = np.where(state[run] == _MERGED, shortfall[run], -shortfall[run])
            room[state[run] == _KEPT] = np.inf
            return room

        self._keep_nearest(distance, count, most)

    def misplaced(self, shortfall: Floats, noise: float) -> Indices:
        """The dropped rows that need a slack, and the merged rows that need none."""
        state, shortfall = self._state, self._beyond_shared_slacks(shortfall)
        wrong = (shortfall > noise) & (state == _DROPPED)
        if len(self._program.slacks):
            wrong |= (shortfall < -noise) & (state == _MERGED)
        return np.flatnonzero(wrong)

    def grow(
        self, shortfall: Floats, noise: float, expected_active: int, tolerated: int = 0
    ) -> bool:
        """Keep the rows on the wrong side of their hinge, if any, and some that nearly are."""
        if (wrong := self.misplaced(shortfall, noise).size) <= tolerated:
            return False
        state = self._state
        kept = np.diff(np.searchsorted(np.flatnonzero(state == _KEPT), self._program.rows.starts))
        # With fewer rows than variables, a solve costs the cube of the rows, so add fewer.
        per_wrong = (
            1 if GROWTH.costly_rows < kept.sum() < self._program.core_size else GROWTH.per_wrong
        )
        count = per_wrong * int(wrong) + min(expected_active // 4, GROWTH.extra_rows)
        count = min(count, GROWTH.growth * max(int(kept.sum()), expected_active))
        self._rounds += 1
        if self._rounds > GROWTH.many_rounds:
            count = max(count, int(kept.sum()))
        # A template with few kept rows can have very many violated, of which a few will do.
        self.keep_next(shortfall, count, kept + expected_active)
        return True

    def _beyond_shared_slacks(self, shortfall: Floats) -> Floats:
        """The shortfalls, less for dropped rows the slack that the selected rows need anyway."""
        if not (slacks := self._program.slacks).any_shared:
            return shortfall
        dropped = self._state == _DROPPED
        needed = slacks.spread(slacks.needed(np.where(dropped, 0.0, shortfall)))
        return np.where(dropped, shortfall - needed, shortfall)

    def _keep_nearest(self, distance: Callable[[slice], Floats], count: int, most: Indices) -> None:
        """Keep the `count` least distant rows: some of each template, up to its `most`."""
        rows = self._program.rows
        quota = round(count / (GROWTH.even_part * len(rows.templates)))
        lengths = rows.features.lengths
        candidates, distances = [], []
        for template, run in rows.runs():
            # Dividing by the sample's length gives the distance in the space of the weights.
            scaled = distance(run) / lengths.take(rows.sample[run])
            nearest = _least(scaled, min(count, most[template]))
            candidates.append(run.start + nearest)
            distances.append(scaled[nearest])
            self.keep(candidates[-1][_least(distances[-1], quota)])
        self.keep(np.concatenate(candidates)[_least(np.concatenate(distances), count)])


def _least(values: Floats, count: int) -> Indices:
    """The places of the `count` least values."""
    if values.size <= count:
        return np.arange(values.size)
    return np.argpartition(values, count)[:count]
