"""Separation by polyhedral conic functions g(x) = wᵀ(x − a) + ξ‖x − a‖₁ − γ, with ξ ≥ 0."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from ..conic import Outcome, Solver, Status
from ..conic.arrays import Floats
from .clusters import k_means
from .errors import (
    IllPosedError,
    NoSurfaceError,
    require_counts,
    require_positive_or_none,
)
from .frame import Frame
from .hinges import HingeProgram, run
from .model import SurfaceModel, SurfaceResult
from .samples import Samples
from .shapes import ConicFunctions

_CLUSTERING_TRIES = 3


@dataclass(frozen=True, eq=False)
class SoftConicFunctions(SurfaceModel[ConicFunctions]):
    """One function for each of `n_functions` k-means clusters of X+, with a at its centroid.

    Each minimises ½(‖w‖² + ξ²) + C Σ (1 + y_i g(x_i))₊ over its cluster and all of X−, which is one
    QP. The objective is their sum. C = None is 1/σ²; see `Samples.spread`.
    """

    _: KW_ONLY
    n_functions: int = 2
    C: float | None = None
    seed: int | None = 0

    def __post_init__(self) -> None:
        require_counts(n_functions=self.n_functions)
        require_positive_or_none(C=self.C)

    def _solve(self, solver: Solver) -> SurfaceResult[ConicFunctions]:
        samples, C = self.samples, self.samples.price(self.C)
        points, weights = samples.levelled[samples.inside], samples.weights[samples.inside]
        random = np.random.default_rng(self.seed)
        cluster = np.full(len(samples.X), -1)
        cluster[samples.inside] = k_means(
            points, weights, self.n_functions, random, _CLUSTERING_TRIES
        )
        parts = []
        for number in range(cluster.max() + 1):
            own = samples.subset(samples.outside | (cluster == number))
            frame = Frame.rigid(own.X, samples.tame.centroid(cluster == number))
            program = _program(own, frame, frame.scale)
            program.unit_margin(own.signs, own.weights, C * frame.scale**2)
            outcome, function = _function(solver, program, frame, frame.scale)
            size = (np.sum(function.coef**2) + np.sum(function.slopes**2)) / 2
            value = size + C * own.loss(function.level(own.X))
            parts.append(SurfaceResult.of(outcome, function, value))
        optimum = "global" if self.n_functions == 1 else "local"
        return replace(_joined(parts), optimum=optimum, parameters={"C": C})  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class HardConicFunctions(SurfaceModel[ConicFunctions]):
    """Cover X+ with one function after another, each with all of X− outside.

    Each LP minimises the mean of (1 + g)₊ over the samples of X+ not yet covered, subject to g ≥ 1
    on X− and γ ≥ 1, with a at the uncovered sample nearest their centroid. The objective is the
    sum of these means, and `history` is the weight still uncovered after each LP.
    """

    def _solve(self, solver: Solver) -> SurfaceResult[ConicFunctions]:
        self._require_disjoint_classes()
        left, history = self.samples, []
        parts: list[SurfaceResult[ConicFunctions]] = []
        while left.inside.any():
            try:
                parts.append(_cover(solver, left))
            except NoSurfaceError as error:
                if not parts or error.outcome is None:
                    raise
                parts[-1] = SurfaceResult.of(error.outcome, parts[-1].surface, parts[-1].objective)
                break
            left = left.subset(left.outside | (parts[-1].surface.level(left.X) > 0))
            history.append(left.count(left.inside))
            if solver.exhausted and left.inside.any():
                reason = "The time or the iterations ran out before X+ was covered."
                parts[-1] = replace(parts[-1], status=Status.LIMIT, reason=reason)
                break
        return replace(_joined(parts), optimum="local", history=np.array(history))

    def _require_disjoint_classes(self) -> None:
        points, counts = np.unique(self.samples.X, axis=0, return_counts=True)
        if counts.max() > 1:
            raise IllPosedError(
                f"The point {np.array2string(points[counts.argmax()], threshold=8)} is in both "
                "classes, so the hard conic functions are infeasible. Use the margin version."
            )


def _cover(solver: Solver, samples: Samples) -> SurfaceResult[ConicFunctions]:
    """The next function of the hard sequence."""
    inside = samples.subset(samples.inside)
    vertex = inside.X[np.linalg.norm(inside.X - inside.centroid(), axis=1).argmin()]
    frame = Frame.whitened(samples.X, vertex)
    length = float(np.abs(samples.X - vertex).sum(axis=1).mean())
    program = _program(samples, frame, length)
    program.require_nonneg(-program.bias - 1.0)
    program.hinges(np.maximum(samples.signs, 0), samples.weights, 1 / float(inside.weights.mean()))
    program.hinges(np.minimum(samples.signs, 0), samples.weights, None)
    program.minimize(unit=1.0)
    outcome, function = _function(solver, program, frame, length)
    # Even an unverified point must cover its vertex, or the sequence would not end.
    function = replace(function, depths=np.maximum(function.depths, 1.0))
    mean_loss = inside.loss(function.level(inside.X)) / float(inside.weights.sum())
    return SurfaceResult.of(outcome, function, mean_loss)


def _program(samples: Samples, frame: Frame, length: float) -> HingeProgram:
    """The program over (w, ξ), with ‖x − a‖₁ measured in `length`."""
    distances = np.abs(samples.X - frame.origin).sum(axis=1) / length
    program = HingeProgram(np.column_stack([frame.Z, distances]))
    program.require_nonneg(program.theta[-1])
    return program


def _function(
    solver: Solver, program: HingeProgram, frame: Frame, length: float
) -> tuple[Outcome, ConicFunctions]:
    solution = run(solver, program)
    theta, depth = solution.value(program.theta), -solution.value(program.bias)
    coef, slope = frame.restore(theta[:-1]), np.maximum(theta[-1:], 0.0) / length
    return solution, ConicFunctions(frame.origin[None], coef[None], slope, depth.reshape(1))


def _joined(parts: list[SurfaceResult[ConicFunctions]]) -> SurfaceResult[ConicFunctions]:
    """The minimum of the functions, with the status of the worst program."""
    fields: list[list[Floats]] = [list(vars(part.surface).values()) for part in parts]
    surface = ConicFunctions(*map(np.concatenate, zip(*fields, strict=True)))
    worst = max(parts, key=lambda part: (not part.status.verified, part.kkt.worst))
    return SurfaceResult.of(worst, surface, sum(part.objective for part in parts))
