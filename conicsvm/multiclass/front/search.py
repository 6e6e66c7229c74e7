"""The points of a front found so far, and the running of jobs that add to them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...conic import Solver, Status
from ...conic.arrays import Floats
from ...models.sequence import on_workers
from ..margins import MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from .points import Between, FromEpsilon, FromStart, Job, JobResult, run_job
from .spread import RESOLUTION, covered, distance_scale, widest_gaps

_LEAST_CORNERS = 10  # a small front spends this many points on corners, and a large one a third
_TRIES_PER_POINT = 3  # after this many gaps for each point wanted, the front has no more points


class FrontSearch:
    """Finds points in rounds. A round's jobs depend only on earlier rounds, never on timing.

    `points` holds the distinct, undominated results, and `lost` the jobs that a solver failed.
    """

    def __init__(
        self,
        data: TrainingSet,
        base: MeasuredClassifier,
        solver: Solver,
        n_jobs: int | None,
        bar: Any,
    ) -> None:
        self._data, self._base, self._counted = data, base, ~base.indistinct
        self._solver, self._n_jobs, self._bar = solver, n_jobs, bar
        self.points: list[Result] = []
        self.lost: list[Result] = []
        self.out_of_time = False

    def spread(self, n_points: int, floor: float) -> None:
        """Find the front's corners, and then fill its widest gaps until it has `n_points`."""
        base, pairs = self._base, np.flatnonzero(self._counted).tolist()
        pairs.sort(key=base.margins.__getitem__)
        floors = base.margins * np.where(self._counted, floor, 1.0)
        ends = [FromEpsilon(pair, floors, base, base.margins) for pair in pairs[: n_points - 1]]
        found = self.run([FromStart(base), *ends] if len(pairs) > 1 else [FromStart(base)])
        # A pair is often widest along a whole edge of the front, whose ends are corners too.
        if len(pairs) ** 2 < min(n_points, max(_LEAST_CORNERS, n_points // 3)):
            corners: list[Job] = []
            for pair, end in zip(pairs, found[1:], strict=False):
                if end.result and (near := end.result.point) and end.weak_margins is not None:
                    held = floors.copy()
                    held[pair] = max(held[pair], near.margins[pair] * (1 - RESOLUTION))
                    corners += [
                        FromEpsilon(other, held, near, base.margins)
                        for other in pairs
                        if other != pair
                    ]
            self.run(corners)
        self._fill(n_points)

    def _fill(self, n_points: int) -> None:
        tried: set[tuple[Result, Result]] = set()
        while 1 < len(self.points) < n_points and len(tried) < _TRIES_PER_POINT * n_points:
            points, margins = self.points, self._margins()
            rows = {point: row for row, point in enumerate(points)}
            known = {(rows[a], rows[b]) for a, b in tried if a in rows and b in rows}
            gaps = widest_gaps(margins, known, n_points - len(points))
            if not gaps or self.out_of_time:
                return
            scale = np.full(len(self._counted), np.inf)
            scale[self._counted] = distance_scale(margins)
            tried.update((points[a], points[b]) for a, b in gaps)
            ends = [point.point for point in points if point.point]
            self.run([Between(ends[a], ends[b], scale, self._base.margins) for a, b in gaps])

    def run(self, jobs: Sequence[Job]) -> list[JobResult]:
        """Run jobs while there is time, and keep their points."""
        found = []
        calls = (partial(run_job, job, self._data) for job in jobs)
        for each in on_workers(calls, self._solver, self._n_jobs, own_iterations=True):
            found.append(each)
            if each.result is not None:
                self._admit(each.result)
            self._bar.update(min(1, self._bar.total - self._bar.n))
        self.out_of_time |= len(found) < len(jobs)
        return found

    def _margins(self) -> Floats:
        rows = [point.margins[self._counted] for point in self.points]
        return np.reshape(rows, (len(rows), self._counted.sum()))

    def _admit(self, result: Result) -> None:
        if not (result.margins > 0).all():
            if result.status != Status.INFEASIBLE:
                self.lost.append(result)
            return
        new, old = result.margins[self._counted], self._margins()
        beaten, covering = covered(old, by=new), covered(new, by=old)
        if result.status == Status.OPTIMAL:
            # A verified point replaces an unverified copy of itself.
            unverified = np.array([point.status != Status.OPTIMAL for point in self.points], bool)
            covering &= ~(unverified & beaten)
        if not covering.any():
            self.points = [p for p, gone in zip(self.points, beaten, strict=True) if not gone]
            self.points.append(result)
