"""Ellipsoidal separation with a margin: the lifted quadric, and a union of several."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Features, Solver
from ..conic.arrays import Floats, Indices, Mask
from ..models.coordinates import Coordinates
from .clusters import k_means
from .descent import ONE_START, Move, Search, Start, descend
from .hinges import objective_factor, run
from .model import SurfaceModel, SurfaceResult
from .polyhedra import best_hyperplane
from .quadric_program import QuadricProgram, require_room_for_matrix
from .shapes import Quadric, Quadrics, Surface
from .sphere_prices import least_area, margin_parameters
from .wild_cells import vouched, without_far_rows

_FIRST_TRIES = 5  # of k-means for the first start; later ones take one, for variety


class _Homes(NamedTuple):
    """The quadric of each sample, which counts for X+ only.

    `levels` are rough values, samples × quadrics, and `bound` is at least the optimum.
    """

    homes: Indices
    levels: Floats | None = None
    bound: float = np.inf


@dataclass(frozen=True, eq=False, kw_only=True)
class _LiftedModel[Shape: Surface](SurfaceModel[Shape]):
    """The convex program of one or more quadrics, once each sample of X+ has its home."""

    C: float | None = None
    curvature_penalty: float | None = None
    diagonal: bool = False
    center: ArrayLike | str | None = None

    def _best_single(self, solver: Solver, near: Quadric | None) -> SurfaceResult[Quadrics]:
        samples, bound = self.samples, np.inf
        if samples.uneven and self.center is None:
            bound = best_hyperplane(samples, solver, self.C).objective
        homes, levels = np.zeros(len(samples.X), dtype=int), near.level(samples.X) if near else None
        return self._best_quadrics(solver, _Homes(homes, levels, bound))

    def _best_quadrics(self, solver: Solver, chosen: _Homes) -> SurfaceResult[Quadrics]:
        return without_far_rows(self.samples, solver, partial(self._on_rows, solver, chosen))

    def _on_rows(self, solver: Solver, chosen: _Homes, rows: Mask) -> SurfaceResult[Quadrics]:
        samples, free = self.samples.subset(rows), self.center is None
        C, mu = margin_parameters(self.samples, self.C, self.curvature_penalty)
        # The multipliers sum to at most twice the optimum. A higher price changes nothing, but can
        # lose the regulariser in rounding.
        price = min(C, 4 * chosen.bound / self.samples.weights.min())
        coordinates, units = self._coordinates(rows, least_area(samples, price, mu))
        homes = chosen.homes[rows]
        program = QuadricProgram(
            coordinates, diagonal=self.diagonal, linear=free, intercept=True, homes=homes
        )
        area = 1 / price if self.samples.uneven else float(np.mean(units**2))
        stiffness = mu / (program.shrink * units[program.rows] * units[program.columns]) ** 2
        stiffness = np.append(stiffness, units**-2 if free else [])
        program.unit_margin(samples.signs, samples.weights, price * area, stiffness * area)
        if chosen.levels is not None:
            program.suggest_levels(chosen.levels[rows])
        solution = run(solver, program)

        union = Quadrics.of(program.quadrics(solution.x))
        frobenius = np.sum((union.root @ union.root.mT) ** 2) + np.sum(union.diagonal**2)
        size = (mu * frobenius + np.sum(union.linear**2)) / 2
        levels = union.part_levels(self.samples.X)
        least = levels.min(axis=1)
        if self.samples.extreme[rows].any():
            at_home = levels[rows][np.arange(homes.size), homes]
            recomputed = size + C * samples.loss(np.where(samples.inside, at_home, least[rows]))
            solution = vouched(solution, recomputed * area * objective_factor(price * area))
        objective = size + C * self.samples.loss(least)
        parameters = {"C": C, "curvature_penalty": mu}
        return SurfaceResult.at(solution, union, objective, parameters=parameters)

    def _coordinates(self, rows: Mask, floor: float) -> tuple[Coordinates, Floats]:
        """Raw features differ widely in size, and their products far more, so each axis gets its
        own unit. That keeps Q semidefinite, and the penalty a weighted sum of squares."""
        samples = self.samples
        center = samples.cleaned.centroid() if self.center is None else self.center
        X, origin = samples.X[rows], samples.point(center, "center")
        if self.diagonal or not samples.extreme[rows].any() or X.shape[1] > len(X):
            return Coordinates.per_axis(X, origin, floor, rotate=not self.diagonal)
        # No unit suits both a wild cell and the rest of its column, so this takes their geometric
        # mean. A rotation would spread the cell over every axis.
        halfway = samples.cleaned.X[rows] + np.sqrt(
            np.abs(X - samples.cleaned.X[rows]) * samples.spread
        )
        coordinates, units = Coordinates.per_axis(halfway, origin, floor, rotate=False)
        return replace(coordinates, features=Features(coordinates.of_points(X))), units


@dataclass(frozen=True, eq=False, kw_only=True)
class LiftedQuadric(_LiftedModel[Quadric]):
    """Minimise ½μ‖Q‖_F² + ½‖u‖² + C Σ (1 + y_i f(x_i))₊, f = dᵀQd + uᵀd + c, over Q ⪰ 0.

    d is x less the samples' mean; a fixed `center` takes the mean's place, with u = 0. It is one
    SDP, or one QP if Q is `diagonal`. For C = None and `curvature_penalty` (μ) = None, see
    `margin_parameters`.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C, curvature_penalty, diagonal, center
        As in `EllipsoidalClassifier`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(LiftedQuadric(samples)).optimum
    'global'
    """

    kind = Quadric

    def _solve(self, solver: Solver) -> SurfaceResult[Quadric]:
        if not self.diagonal:
            require_room_for_matrix(self.samples)
        found = self._best_single(solver, self._start)
        (quadric,) = found.surface.parts
        return SurfaceResult.at(found, quadric, found.objective, parameters=found.parameters)


@dataclass(frozen=True, eq=False, kw_only=True)
class QuadricUnion(_LiftedModel[Quadrics]):
    """Minimise Σ_k (½μ‖Q_k‖_F² + ½‖u_k‖²) + C Σ (1 + y_i min_k f_k(x_i))₊ over Q_k ⪰ 0.

    Each of up to `n_quadrics` functions f_k is that of `LiftedQuadric`. A round gives every sample
    of X+ to its lowest one, drops any that gets none, and solves the convex program that results.
    The starts are k-means clusterings of X+ and, beside them, the best single quadric.

    Parameters
    ----------
    samples, start, C, curvature_penalty, diagonal, center
        As in `LiftedQuadric`.
    n_quadrics
        The most quadrics in the union.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(QuadricUnion(samples, n_quadrics=2)).optimum
    'local'
    """

    n_quadrics: int = 2
    search: Search = ONE_START

    kind = Quadrics

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._start and (count := len(self._start.constant)) > self.n_quadrics:
            raise ValueError(f"start has {count} quadrics, but the model has {self.n_quadrics}.")

    def _solve(self, solver: Solver) -> SurfaceResult[Quadrics]:
        if not self.diagonal:
            require_room_for_matrix(self.samples, self.n_quadrics)
        single, random = self._best_single(solver, None), self.search.generator()
        drawn = [self._clusters(single, random, start) for start in range(self.search.n_init)]
        if self._start:
            drawn[0] = self._best_homes(self._start)
        # The single quadric comes first, so that it is there to return whenever time runs out.
        starts: dict[bytes, Start[Quadrics]] = {b"": Start(single, _settled)}
        for chosen in drawn:
            if chosen.homes.any():
                starts.setdefault(chosen.homes.tobytes(), Start(chosen, self._round))
        return descend(list(starts.values()), solver, self.search)

    def _round(self, solver: Solver, chosen: _Homes) -> Move[Quadrics]:
        result = self._best_quadrics(solver, chosen)
        following = self._best_homes(result.surface, result.objective)
        return Move(result, following, settled=np.array_equal(following.homes, chosen.homes))

    def _clusters(
        self, single: SurfaceResult[Quadrics], random: np.random.Generator, start: int
    ) -> _Homes:
        """k-means homes. A copy of the single quadric for each bounds their optimum."""
        samples, homes = self.samples, np.zeros(len(self.samples.X), dtype=int)
        points, weights = samples.for_clustering[samples.inside], samples.weights[samples.inside]
        tries = 1 if start else _FIRST_TRIES
        homes[samples.inside] = k_means(points, weights, self.n_quadrics, random, tries)
        return _Homes(homes, bound=self.n_quadrics * single.objective)

    def _best_homes(self, union: Quadrics, objective: float = np.inf) -> _Homes:
        inside, levels = self.samples.inside, union.part_levels(self.samples.X)
        homes = np.zeros(len(levels), dtype=int)
        occupied, homes[inside] = np.unique(levels[inside].argmin(axis=1), return_inverse=True)
        return _Homes(homes, levels[:, occupied], objective)


def _settled(solver: Solver, result: SurfaceResult[Quadrics]) -> Move[Quadrics]:
    return Move(result, result, settled=True)
