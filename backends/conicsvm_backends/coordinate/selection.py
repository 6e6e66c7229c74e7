"""Choosing the rows of a round: those in use, and those near their hinge."""

from dataclasses import dataclass, replace

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Indices, largest

from .dual import Dual, Scan
from .records import GRAM
from .round import Point
from .tuning import SELECTION


def typical_rows(program: FactoredProgram) -> Indices:
    """A few rows of each template."""
    return program.rows.thinned(1 + SELECTION.first_samples // program.rows.templates.mix.shape[1])[
        0
    ]


def union(*parts: Indices) -> Indices:
    """The distinct row numbers in order, without the −1 that stands for no row."""
    rows = np.sort(np.concatenate(parts))
    return rows[np.diff(rows, prepend=-1) > 0]


@dataclass(frozen=True, eq=False)
class Selection:
    """For a run that starts from the `typical_rows`, and in which a row is of the size `unit`."""

    dual: Dual
    first_rows: Indices
    unit: float
    is_steered: bool
    random: np.random.Generator

    def rows(self, point: Point, scan: Scan, move: float) -> Indices:
        """The rows whose multipliers may change next, if the last sweep's largest was `move`."""
        dual, program, support = self.dual, self.dual.hinge.program, point.support
        distance = 0.0 if self.is_steered else np.sqrt(abs(np.divide(scan.gap, scan.objective)))
        room = self.unit * np.fmin(
            SELECTION.most_room, max(SELECTION.room_per_move * move / self.unit, distance)
        )
        if not support.size:
            scan = self._ranking(scan)
        rows, depths, of_template = dual.deepest(scan, support, room, SELECTION.rows_per_sample)
        if dual.samples.kind == GRAM:
            is_new = np.bincount(program.rows.sample[support], minlength=len(rows)) == 0
            most = max(SELECTION.first_samples, np.count_nonzero(~is_new))
            if not support.size:
                depths[program.rows.sample[self.first_rows]] = np.inf
            depth = depths[is_new, 0]
            depth[depth > 0] *= self.random.random(np.count_nonzero(depth > 0)) ** SELECTION.scatter
            rows[np.flatnonzero(is_new)[np.argsort(-depth)[most:]]] = -1
        if not (program.slacks.has_budgets or program.slacks.any_shared):
            is_deep = scan.shortfall[support] > room
            is_stuck = is_deep & (point.alpha >= dual.caps(support, point.prices))
            support = support if is_stuck.all() else support[~is_stuck]
        # A template with no row would leave a steered pair's σ with nothing to hold it.
        return union(support, rows.ravel(), *([of_template] if self.is_steered else []))

    def _ranking(self, scan: Scan) -> Scan:
        """Shortfalls by which to choose the first rows, since without multipliers they all tie.

        Equal weight on each template gives about the classifier of the nearest class mean. It is
        scaled down until every row is within reach.
        """
        dual, rows = self.dual, self.first_rows
        template = dual.hinge.program.rows.template[rows]
        amounts = dual.amounts(rows, 1 / np.bincount(template)[template])
        scores = dual.model.inverse @ dual.samples.products(amounts)
        scores *= SELECTION.most_room * self.unit / 4 / (largest(scores) or 1.0)
        others = dual.others(scan.sums.forces)[dual.hinge.curved]
        shortfall, needed = dual.shortfalls(scores, others)
        return replace(scan, shortfall=shortfall, needed=needed)
