"""The independent jobs that each find one point of a front, here or on a worker."""

from dataclasses import dataclass

import numpy as np

from ...conic import Solver, Status
from ...conic.arrays import Floats
from ...conic.runtime.threads import one_blas_thread
from ..classifier import Classifier
from ..epsilon_constraint import EpsilonConstraint
from ..margins import MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from ..widening.imb import widen
from .step import step_to_front

_BISECTIONS = 12  # finds a blend even of neighbours whose sizes differ a thousandfold
_BALANCED = (
    0.1  # a blend is halfway if its two distances differ by less than this share of their sum
)


@dataclass(frozen=True, eq=False)
class JobResult:
    """A job's result, and the margins of the solution of (ε-P2) on the way to it, if any."""

    result: Result | None
    weak_margins: Floats | None = None


@dataclass(frozen=True, eq=False)
class FromStart:
    """IMB from a classifier."""

    start: MeasuredClassifier

    def find(self, solver: Solver, data: TrainingSet) -> JobResult:
        """Run the job."""
        return JobResult(widen(solver, data, self.start))


@dataclass(frozen=True, eq=False)
class FromEpsilon:
    """(ε-P2) for a pair, and IMB from its solution."""

    pair: int
    epsilon: Floats
    near: MeasuredClassifier
    baseline: Floats

    def find(self, solver: Solver, data: TrainingSet) -> JobResult:
        """Run the job."""
        weak = EpsilonConstraint(
            data,
            pair=data.pairs.labels[self.pair],
            epsilon=self.epsilon,
            budgets=self.near.budgets,
            start=self.near.classifier,
        ).solve_with(solver)
        if weak.point is None or not (weak.margins > 0).all():
            return JobResult(weak)
        verified = weak.status == Status.OPTIMAL
        result = widen(solver, data, weak.point, baseline=self.baseline)
        return JobResult(result, weak.margins if verified else None)


@dataclass(frozen=True, eq=False)
class Between:
    """The point of the front between two neighbours, from a blend of them.

    The classifiers with given margins form a convex cone, so each margin of a blend is at least
    the narrower of the two. The blend therefore lies just inside the front, and it names the rows
    that will bind. `scale` is each pair's unit of distance, or infinity to leave it out.
    """

    first: MeasuredClassifier
    second: MeasuredClassifier
    scale: Floats
    baseline: Floats

    def find(self, solver: Solver, data: TrainingSet) -> JobResult:
        """Run the job."""
        blend = self._halfway(data)
        if not (blend.margins > 0).all():
            return JobResult(None)
        counted = np.flatnonzero(np.isfinite(self.scale))
        change = np.abs(self.first.margins[counted] - self.second.margins[counted])
        pair = int(counted[(change / self.scale[counted]).argmax()])
        return JobResult(step_to_front(solver, data, blend, self.baseline, pair))

    def _halfway(self, data: TrainingSet) -> MeasuredClassifier:
        """The blend whose margins are about as far from one neighbour's as from the other's."""
        ends, counted = (self.first, self.second), np.isfinite(self.scale)
        sizes = np.array([np.median(end.sigma[counted]) for end in ends])
        low, high = 0.0, 1.0
        for _ in range(_BISECTIONS):
            share = (low + high) / 2
            a, b = np.array([1 - share, share]) / sizes
            one, other = self.first.classifier, self.second.classifier
            mixed = Classifier(
                a * one.coef + b * other.coef, a * one.intercept + b * other.intercept, one.classes
            )
            blend = MeasuredClassifier.of(data, mixed, self.first.budgets)
            behind, ahead = (
                np.linalg.norm(
                    (blend.margins[counted] - end.margins[counted]) / self.scale[counted]
                )
                for end in ends
            )
            if not abs(behind - ahead) > _BALANCED * (behind + ahead):
                break
            low, high = (share, high) if behind < ahead else (low, share)
        return blend


Job = FromStart | FromEpsilon | Between


def run_job(job: Job, data: TrainingSet, solver: Solver) -> JobResult:
    """Run a job on one BLAS thread, so that its rounding does not depend on the workers."""
    with one_blas_thread():
        return job.find(solver, data)
