"""Choosing the sample rows that a backend sees."""

from dataclasses import replace

import numpy as np

from .arrays import Floats, Indices, largest
from .backend import Answer, Claim
from .estimate import can_estimate, estimate
from .factored import FactoredProgram
from .program import Program
from .relaxation import Relaxation

_DROPPED, _KEPT, _MERGED = 0, 1, 2
_FEW_ROWS = 400  # choosing among fewer rows than this costs more than it saves


class WorkingSet:
    """The rows likely to bind. It only grows, so at worst it ends as the whole program.

    `program` is the relaxation to solve next. `absorb` takes its answer, scans all the rows, and
    either grows or hands back an answer to the whole program.
    """

    def __init__(self, whole: Program, *, enabled: bool = True) -> None:
        self.program = whole
        self._relaxation: Relaxation | None = None
        if not isinstance(whole, FactoredProgram) or not len(whole.rows):
            return
        self._whole = whole
        self._batch = int(1.5 * min(whole.core_size, whole.rows.features.shape[0] * 4)) + 50
        if not enabled or len(whole.rows) <= max(_FEW_ROWS, 1.5 * self._batch):
            self.program = replace(whole, gathered=whole.rows.gather())
            return
        self._state = np.zeros(len(whole.rows), dtype=np.int8)
        guess = estimate(whole) if whole.guess is None and can_estimate(whole) else whole.guess
        if guess is None:
            self._keep(np.arange(0, len(whole.rows), 1 + len(whole.rows) // (10 * self._batch)))
        else:
            self._whole = replace(whole, guess=guess)
            self._seed(self._shortfall(guess))
        self._relax()

    def absorb(self, answer: Answer, tol: float, *, may_grow: bool = True) -> Answer | None:
        """The answer on the whole program, or None if rows were missing and have been added."""
        if self._relaxation is None or answer.x is None:
            return answer
        if answer.claim == Claim.INFEASIBLE:  # then so is any program with more rows
            return self._relaxation.lift(answer, None)
        u, is_ray = answer.x[: self._whole.core_size], answer.claim == Claim.UNBOUNDED
        shortfall = -self._whole.rows.times(u) if is_ray else self._shortfall(u)
        if may_grow and answer.claim != Claim.LIMIT:
            noise = 1e-12 * largest(shortfall) if is_ray else 1e-3 * tol
            if self._grow(shortfall, noise):
                return None
        return self._relaxation.lift(answer, shortfall)

    def _shortfall(self, u: Floats) -> Floats:
        values = self._whole.rows.times(u)
        return np.subtract(self._whole.at_least, values, out=values)

    def _seed(self, shortfall: Floats) -> None:
        """Keep the rows nearest to the hinge, merge those deep inside it, and drop the rest."""
        slacks = self._whole.slacks
        if len(slacks):
            inside = shortfall > 0
            self._state[inside & slacks.private] = _MERGED
            self._state[inside & ~slacks.private & (slacks.of_row >= 0)] = _KEPT
            distance = np.where(slacks.private, np.abs(shortfall), -shortfall)
            count = self._batch + np.count_nonzero(self._state == _MERGED) // 8
        else:
            distance, count = np.negative(shortfall, out=shortfall), self._batch
        self._keep_nearest(distance, count)

    def _grow(self, shortfall: Floats, noise: float) -> bool:
        """Keep the rows that are on the wrong side of their hinge, and some that nearly are."""
        room = np.negative(shortfall, where=self._state != _MERGED, out=shortfall.copy())
        room[self._state == _KEPT] = np.inf
        wrong = np.count_nonzero(room < -noise)
        if not wrong:
            return False
        kept = len(self._whole.rows) - np.count_nonzero(self._state != _KEPT)
        self._keep_nearest(room, min(2 * wrong + self._batch // 4, max(kept, self._batch)))
        self._relax()
        return True

    def _keep_nearest(self, distance: Floats, count: int) -> None:
        """Keep the `count` least distant rows, and a few of each head so that none is unseen."""
        rows = self._whole.rows
        quota = max(1, count // (3 * len(rows.heads)))
        candidates = []
        for _, run in rows.runs():
            nearest = run.start + _least(distance[run], count)
            self._keep(nearest[_least(distance[nearest], quota)])
            candidates.append(nearest)
        nearest = np.concatenate(candidates)
        self._keep(nearest[_least(distance[nearest], count)])

    def _keep(self, rows: Indices) -> None:
        self._state[rows] = _KEPT

    def _relax(self) -> None:
        kept, merged = (np.flatnonzero(self._state == state) for state in (_KEPT, _MERGED))
        self._relaxation = Relaxation(self._whole, kept, merged)
        self.program = self._relaxation.program


def _least(values: Floats, count: int) -> Indices:
    """The places of the `count` least values."""
    return (
        np.arange(values.size) if values.size <= count else np.argpartition(values, count)[:count]
    )
