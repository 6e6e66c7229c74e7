"""The independent jobs that each find one point of a front, here or on a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...conic import Solver, Status
from ...conic.arrays import Floats
from ...conic.threads import one_blas_thread
from ..classifier import Classifier
from ..epsilon_constraint import EpsilonConstraint
from ..iteration import improve, improve_holding
from ..margins import Measured
from ..result import Result
from ..training_set import TrainingSet
from .step import step_to_front

_BISECTIONS = 12


@dataclass(frozen=True, eq=False)
class Found:
    """A job's result, and the margins of the solution of (ε-P2) on the way to it, if any."""

    result: Result | None
    weak_margins: Floats | None = None


@dataclass(frozen=True, eq=False)
class FromStart:
    """IMB from a classifier."""

    start: Measured

    def find(self, solver: Solver, data: TrainingSet) -> Found:
        """Run the job."""
        return Found(improve(solver, data, self.start))


@dataclass(frozen=True, eq=False)
class FromEpsilon:
    """(ε-P2) for a pair, and IMB from its solution."""

    pair: int
    epsilon: Floats
    near: Measured
    baseline: Floats

    def find(self, solver: Solver, data: TrainingSet) -> Found:
        """Run the job."""
        weak = EpsilonConstraint(
            data,
            pair=data.pair_labels(self.pair),
            epsilon=self.epsilon,
            budgets=self.near.budgets,
            near=self.near.classifier,
        ).solve_with(solver)
        if weak.measured is None or not (weak.margins > 0).all():
            return Found(weak)
        verified = weak.status == Status.OPTIMAL
        result = improve_holding(solver, data, weak.measured, self.baseline)
        return Found(result, weak.margins if verified else None)


@dataclass(frozen=True, eq=False)
class Between:
    """The point of the front between two neighbours, from a blend of them.

    The classifiers with given margins form a convex cone, so each margin of a blend is at least
    the narrower of the two. The blend therefore lies just inside the front, and it names the rows
    that will bind. `scale` is each pair's unit of distance, or infinity to leave it out.
    """

    first: Measured
    second: Measured
    scale: Floats
    baseline: Floats

    def find(self, solver: Solver, data: TrainingSet) -> Found:
        """Run the job."""
        blend = self._halfway(data)
        if not (blend.margins > 0).all():
            return Found(None)
        counted = np.flatnonzero(np.isfinite(self.scale))
        change = np.abs(self.first.margins[counted] - self.second.margins[counted])
        pair = int(counted[(change / self.scale[counted]).argmax()])
        return Found(step_to_front(solver, data, blend, self.baseline, pair))

    def _halfway(self, data: TrainingSet) -> Measured:
        """The blend whose margins are about as far from one neighbour's as from the other's."""
        ends, counted = (self.first, self.second), np.isfinite(self.scale)
        sizes = np.array([np.median(end.levels[counted]) for end in ends])
        low, high = 0.0, 1.0
        for _ in range(_BISECTIONS):
            share = (low + high) / 2
            a, b = np.array([1 - share, share]) / sizes
            one, other = self.first.classifier, self.second.classifier
            mixed = Classifier(
                a * one.coef + b * other.coef, a * one.intercept + b * other.intercept, one.classes
            )
            blend = Measured.of(data, mixed, self.first.budgets)
            behind, ahead = (
                np.linalg.norm(
                    (blend.margins[counted] - end.margins[counted]) / self.scale[counted]
                )
                for end in ends
            )
            if not abs(behind - ahead) > 0.1 * (behind + ahead):
                break
            low, high = (share, high) if behind < ahead else (low, share)
        return blend


Job = FromStart | FromEpsilon | Between


def run_job(job: Job, data: TrainingSet, settings: Mapping[str, Any]) -> Found:
    """Run a job on a solver of its own."""
    with one_blas_thread():  # so that rounding, and the front, do not depend on the workers
        solver = Solver(**settings)
        return job.find(solver, data)
