"""Separation by polyhedral conic functions g(x) = wᵀ(x − a) + ξ‖x − a‖₁ − γ, with ξ ≥ 0."""

from dataclasses import dataclass, replace

import numpy as np

from ..conic import Outcome, Solver
from ..models.coordinates import Coordinates
from ..models.result import worst
from ..models.sequence import Round, iterate
from .clusters import k_means
from .errors import IllPosedError, NoSurfaceError
from .hinges import HingeProgram, run
from .model import SurfaceModel, SurfaceResult
from .samples import Samples
from .shapes import ConicFunctions

_CLUSTERING_TRIES = 3  # the clusters are final here, so one unlucky run must not decide them


@dataclass(frozen=True, eq=False, kw_only=True)
class SoftConicFunctions(SurfaceModel[ConicFunctions]):
    """One function for each of `n_functions` k-means clusters of X+, with a at its centroid.

    Each minimises ½(‖w‖² + ξ²) + C Σ (1 + y_i g(x_i))₊ over its cluster and all of X−, which is one
    QP. The objective is their sum. C = None is 1/σ²; see `Samples.spread`.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    n_functions, C
        As above.
    seed
        That of the clustering.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(SoftConicFunctions(samples, n_functions=1)).surface.vertices.shape
    (1, 2)
    """

    n_functions: int = 2
    C: float | None = None
    seed: int | None = 0

    kind = ConicFunctions

    def _solve(self, solver: Solver) -> SurfaceResult[ConicFunctions]:
        samples, C = self.samples, self.samples.price(self.C)
        points, weights = samples.for_clustering[samples.inside], samples.weights[samples.inside]
        random = np.random.default_rng(self.seed)
        cluster = np.full(len(samples.X), -1)
        cluster[samples.inside] = k_means(
            points, weights, self.n_functions, random, _CLUSTERING_TRIES
        )
        parts = []
        for number in range(cluster.max() + 1):
            own = samples.subset(samples.outside | (cluster == number))
            coordinates = Coordinates.rigid(own.X, samples.cleaned.centroid(cluster == number))
            program = _program(own, coordinates, coordinates.scale, self._start)
            program.unit_margin(own.signs, own.weights, C * coordinates.scale**2)
            outcome, function = _function(solver, program, coordinates, coordinates.scale)
            size = (np.sum(function.coef**2) + np.sum(function.slopes**2)) / 2
            value = size + C * own.loss(function.level(own.X))
            parts.append(SurfaceResult.at(outcome, function, value))
        optimum = "global" if self.n_functions == 1 else "local"
        return replace(_joined(parts), optimum=optimum, parameters={"C": C})  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class HardConicFunctions(SurfaceModel[ConicFunctions]):
    """Cover X+ with one function after another, each with all of X− outside.

    Each LP minimises the mean of (1 + g)₊ over the samples of X+ not yet covered, subject to g ≥ 1
    on X− and γ ≥ 1, with a at the uncovered sample nearest their centroid. The objective is the
    sum of these means, and `history` is the weight still uncovered after each LP.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> print(solve(HardConicFunctions(samples)).status)
    optimal
    """

    kind = ConicFunctions

    def _solve(self, solver: Solver) -> SurfaceResult[ConicFunctions]:
        self._require_disjoint_classes()
        parts: list[SurfaceResult[ConicFunctions]] = []

        def cover_more(solver: Solver, left: Samples) -> Round[Samples]:
            try:
                parts.append(_cover(solver, left, self._start))
            except NoSurfaceError as error:
                if not parts:
                    raise
                return Round(error.outcome)
            left = left.subset(left.outside | (parts[-1].surface.level(left.X) > 0))
            return Round(worst(parts), left, last=not left.inside.any())

        # Each round covers its vertex, so the rounds never run out.
        path = iterate(cover_more, self.samples, solver, len(self.samples.X))
        history = np.array([left.count(left.inside) for left in path.states[1:]])
        status, reason = path.outcome.status, path.outcome.reason
        return replace(
            _joined(parts), status=status, reason=reason, optimum="local", history=history
        )

    def _require_disjoint_classes(self) -> None:
        points, counts = np.unique(self.samples.X, axis=0, return_counts=True)
        if counts.max() > 1:
            raise IllPosedError(
                f"The point {np.array2string(points[counts.argmax()], threshold=8)} is in both "
                "classes, so the hard conic functions are infeasible. Use the margin version."
            )


def _cover(
    solver: Solver, samples: Samples, start: ConicFunctions | None
) -> SurfaceResult[ConicFunctions]:
    """The next function of the hard sequence."""
    inside = samples.subset(samples.inside)
    vertex = inside.X[np.linalg.norm(inside.X - inside.centroid(), axis=1).argmin()]
    coordinates = Coordinates.whitened(samples.X, vertex)
    length = float(np.abs(samples.X - vertex).sum(axis=1).mean())
    program = _program(samples, coordinates, length, start)
    program.require_nonneg(-program.bias - 1.0)
    program.hinges(np.maximum(samples.signs, 0), samples.weights, 1 / float(inside.weights.mean()))
    program.hinges(np.minimum(samples.signs, 0), samples.weights, None)
    program.minimize(unit=1.0)
    outcome, function = _function(solver, program, coordinates, length)
    # Even an unverified point must cover its vertex, or the sequence would not end.
    function = replace(function, depths=np.maximum(function.depths, 1.0))
    mean_loss = inside.loss(function.level(inside.X)) / float(inside.weights.sum())
    return SurfaceResult.at(outcome, function, mean_loss)


def _program(
    samples: Samples, coordinates: Coordinates, length: float, start: ConicFunctions | None
) -> HingeProgram:
    """The program over (w, ξ), with ‖x − a‖₁ measured in `length`.

    Its guess is the function of `start` whose vertex is nearest to a.
    """
    distances = np.abs(samples.X - coordinates.origin).sum(axis=1) / length
    program = HingeProgram(np.column_stack([coordinates.Z, distances]))
    program.require_nonneg(program.theta[-1])
    if start:
        nearest = [np.linalg.norm(start.vertices - coordinates.origin, axis=1).argmin()]
        function = ConicFunctions(*(values[nearest] for values in vars(start).values()))
        program.suggest_levels(function.level(samples.X))
    return program


def _function(
    solver: Solver, program: HingeProgram, coordinates: Coordinates, length: float
) -> tuple[Outcome, ConicFunctions]:
    solution = run(solver, program)
    theta, depth = solution.value(program.theta), -solution.value(program.bias)
    coef, slope = coordinates.restore(theta[:-1]), np.maximum(theta[-1:], 0.0) / length
    return solution, ConicFunctions(coordinates.origin[None], coef[None], slope, depth.reshape(1))


def _joined(parts: list[SurfaceResult[ConicFunctions]]) -> SurfaceResult[ConicFunctions]:
    """The minimum of the functions, with the status of the worst program."""
    fields = [vars(part.surface).values() for part in parts]
    surface = ConicFunctions(*map(np.concatenate, zip(*fields, strict=True)))
    return SurfaceResult.at(worst(parts), surface, sum(part.objective for part in parts))
