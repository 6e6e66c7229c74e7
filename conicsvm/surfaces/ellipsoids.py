"""Ellipsoidal separation: the lifted quadric, and z_E with a fixed or a moving centre."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Features, Solver
from ..conic.arrays import Floats, Mask
from ..conic.cones import triangle
from ..conic.runtime.memory import require_memory
from ..models.coordinates import Coordinates
from .descent import ONE_START, Move, Search, Start, descend
from .hinges import HingeProgram, objective_factor, run
from .model import SurfaceModel, SurfaceResult
from .polyhedra import best_hyperplane
from .regions import Region
from .samples import Samples
from .shapes import Quadric
from .sphere_prices import least_area, margin_parameters
from .wild_cells import vouched, without_far_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class LiftedQuadric(SurfaceModel[Quadric]):
    """Minimise ½μ‖Q‖_F² + ½‖u‖² + C Σ (1 + y_i f(x_i))₊, f = dᵀQd + uᵀd + c, over Q ⪰ 0.

    d is x less the samples' mean; a fixed `center` takes the mean's place, with u = 0. It is one
    SDP, or one QP if Q is `diagonal`. For C = None and `curvature_penalty` (μ) = None, see
    `margin_parameters`.
    """

    C: float | None = None
    curvature_penalty: float | None = None
    diagonal: bool = False
    center: ArrayLike | str | None = None

    kind = Quadric

    def _solve(self, solver: Solver) -> SurfaceResult[Quadric]:
        samples = self.samples
        C, mu = margin_parameters(samples, self.C, self.curvature_penalty)
        if not self.diagonal:
            require_room_for_matrix(samples)
        price = C
        if samples.uneven and self.center is None:
            # The multipliers sum to at most twice the optimum, which a hyperplane's objective
            # bounds. A higher price changes nothing, but can lose the regulariser in rounding.
            plane = best_hyperplane(samples, solver, C)
            price = min(C, 4 * plane.objective / samples.weights.min())
        return without_far_rows(
            samples, solver, lambda rows: self._best_quadric(solver, rows, C, mu, price)
        )

    def _best_quadric(
        self, solver: Solver, rows: Mask, C: float, mu: float, price: float
    ) -> SurfaceResult[Quadric]:
        samples, free = self.samples.subset(rows), self.center is None
        coordinates, units = self._coordinates(rows, least_area(samples, price, mu))
        program = _QuadricProgram(coordinates, diagonal=self.diagonal, linear=free, intercept=True)
        area = 1 / price if self.samples.uneven else float(np.mean(units**2))
        stiffness = mu / (program.shrink * units[program.rows] * units[program.columns]) ** 2
        stiffness = np.append(stiffness, units**-2 if free else [])
        program.unit_margin(samples.signs, samples.weights, price * area, stiffness * area)
        if self._start:
            program.suggest_levels(self._start.level(samples.X))
        solution = run(solver, program)

        def objective(quadric: Quadric, on: Samples = self.samples) -> float:
            frobenius = np.sum((quadric.root @ quadric.root.T) ** 2) + np.sum(quadric.diagonal**2)
            size = (mu * frobenius + quadric.linear @ quadric.linear) / 2
            return float(size + C * on.loss(quadric.level(on.X)))

        quadric = program.quadric(solution.x)
        if self.samples.extreme[rows].any():
            recomputed = objective(quadric, samples) * area * objective_factor(price * area)
            solution = vouched(solution, program.build(), recomputed)
        parameters = {"C": C, "curvature_penalty": mu}
        return SurfaceResult.at(solution, quadric, objective(quadric), parameters=parameters)

    def _coordinates(self, rows: Mask, floor: float) -> tuple[Coordinates, Floats]:
        """Raw features differ widely in size, and their products far more, so each axis gets its
        own unit. That keeps Q semidefinite, and the penalty a weighted sum of squares."""
        samples = self.samples
        center = samples.tame.centroid() if self.center is None else self.center
        X, origin = samples.X[rows], samples.point(center, "center")
        if self.diagonal or not samples.extreme[rows].any() or X.shape[1] > len(X):
            return Coordinates.per_axis(X, origin, floor, rotate=not self.diagonal)
        # No unit suits both a wild cell and the rest of its column, so this takes their geometric
        # mean. A rotation would spread the cell over every axis.
        halfway = samples.tame.X[rows] + np.sqrt(np.abs(X - samples.tame.X[rows]) * samples.spread)
        coordinates, units = Coordinates.per_axis(halfway, origin, floor, rotate=False)
        return replace(coordinates, features=Features(coordinates.of_points(X))), units


@dataclass(frozen=True, eq=False, kw_only=True)
class EllipsoidE(SurfaceModel[Quadric]):
    """Minimise z_E = Σ (y_i ((x_i − x0)ᵀQ(x_i − x0) − 1))₊ over Q ⪰ εI, ε = `min_eigenvalue`.

    With x0 fixed at `center` it is one SDP, or one LP if Q is `diagonal`. With a `region` (see
    `Region.of`) x0 starts there, or at the centre of `start`, and that program alternates with an
    SOCP that moves it.
    """

    center: ArrayLike | str = "inside"
    region: Any = None
    min_eigenvalue: float = 0.0
    diagonal: bool = False
    search: Search = ONE_START

    kind = Quadric

    def _solve(self, solver: Solver) -> SurfaceResult[Quadric]:
        if not self.diagonal:
            require_room_for_matrix(self.samples)
        center = self.samples.point(self.center, "center")
        if self.region is None:
            return self._best_matrix(solver, center, self._start)
        if self._start and (own := self._start.center) is not None:
            center = own
        region = Region.of(self.region, self.samples)
        start = Start(region.nearest(center, solver), partial(self._round, region))
        return descend([start], solver, self.search)

    def _round(self, region: Region, solver: Solver, last: Quadric | Floats) -> Move[Quadric]:
        center = self._better_center(solver, last, region) if isinstance(last, Quadric) else last
        result = self._best_matrix(solver, center, None)
        return Move(result, result.surface, settled=result.objective <= solver.tol)

    def _best_matrix(
        self, solver: Solver, center: Floats, near: Quadric | None
    ) -> SurfaceResult[Quadric]:
        samples, floor = self.samples, self.min_eigenvalue
        # The variable is Q − εI, which a change of coordinates leaves semidefinite.
        if self.diagonal:
            coordinates = Coordinates.per_axis(samples.X, center, 0.0, rotate=False)[0]
        else:
            coordinates = Coordinates.whitened(samples.X, center)
        program = _QuadricProgram(
            coordinates, diagonal=self.diagonal, linear=False, intercept=False
        )
        known = floor * np.sum((samples.X - center) ** 2, axis=1) - 1
        program.hinges(samples.signs, samples.weights, 1 / samples.weights.mean(), 0.0, known)
        program.minimize(unit=1.0)
        if near:
            program.suggest_levels(near.level(samples.X) - known)
        solution = run(solver, program)
        found = program.quadric(solution.x)
        quadric = replace(found, diagonal=found.diagonal + floor, constant=-1.0)
        return SurfaceResult.at(solution, quadric, samples.loss(quadric.level(samples.X), 0.0))

    def _better_center(self, solver: Solver, quadric: Quadric, region: Region) -> Floats:
        """A move δ changes f by −2dᵀQδ + δᵀQδ. Leaving out the last term for X− overstates z_E."""
        samples, length = self.samples, self.samples.spread
        matrix, levels = quadric.matrix * length, quadric.level(samples.X)
        program = HingeProgram(-2 * (samples.X - quadric.origin) @ matrix, intercept=False)
        move, bend, price = program.theta, program.variable(), 1 / samples.weights.mean()
        root = _root(matrix * length)
        program.require_square(root @ move if len(root) else move * 0.0, bend)
        program.hinges(np.maximum(samples.signs, 0), samples.weights, price, bend, levels)
        program.hinges(np.minimum(samples.signs, 0), samples.weights, price, 0.0, levels)
        region.confine(program, quadric.origin, move, length)
        program.minimize(unit=1.0)
        program.suggest(move, 0.0)
        return quadric.origin + length * run(solver, program).value(move)


def require_room_for_matrix(samples: Samples) -> None:
    """Refuse a full matrix whose program cannot fit in memory."""
    count, features = samples.X.shape
    side = min(count, features)
    entries = side * (side + 1) // 2
    # The lifted samples in the solver's several forms, and the dense block of its Newton system.
    require_memory(
        8 * count * entries + 4 * entries**2,
        f"A full ellipsoid on {count:,} samples in {features:,} dimensions ({entries:,} unknowns)",
        "Use diagonal=True or a sphere, or reduce the dimension first.",
    )


class _QuadricProgram(HingeProgram):
    """θ holds the `entries` of Q times `shrink`, packed as a semidefinite block is, and then u."""

    def __init__(
        self, coordinates: Coordinates, *, diagonal: bool, linear: bool, intercept: bool
    ) -> None:
        Z, side = coordinates.Z, coordinates.Z.shape[1]
        self._coordinates, self._diagonal = coordinates, diagonal
        self.shrink = float(np.sqrt(side))
        entrywise = diagonal or side == 1  # then no semidefinite cone is needed
        diagonal_only = np.arange(side), np.arange(side), np.ones(side)
        rows, columns, factors = diagonal_only if entrywise else triangle(side)
        self.rows, self.columns = rows, columns
        products = Z[:, rows] * Z[:, columns] * (factors / self.shrink)
        super().__init__(np.hstack([products, Z]) if linear else products, intercept=intercept)
        self.entries = products.shape[1]
        if entrywise:
            self._matrix = self.theta[: self.entries]
            self.require_nonneg(self._matrix)
        else:
            place = np.zeros((side, side), dtype=int)
            place[rows, columns] = place[columns, rows] = np.arange(self.entries)
            self._matrix = self.theta[place] / factors[place]
            self.require_psd(self._matrix)

    def quadric(self, x: Floats) -> Quadric:
        """The quadric at the program's point x, with rounding below 0 clipped from Q."""
        coordinates = self._coordinates
        matrix, weights = self._matrix.value(x) / self.shrink, self.theta.value(x)[self.entries :]
        zeros = np.zeros(coordinates.origin.size)
        linear = coordinates.restore(weights) if weights.size else zeros
        if self._diagonal:
            root = np.zeros((0, zeros.size))
            diagonal = coordinates.restore(np.sqrt(np.maximum(matrix, 0.0))) ** 2
        else:
            root, diagonal = coordinates.restore(_root(np.atleast_2d(matrix))), zeros
        return Quadric(coordinates.origin, root, diagonal, linear, float(self.bias.value(x)))


def _root(matrix: Floats) -> Floats:
    """R with RᵀR the semidefinite part of a symmetric matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray((vectors[:, values > 0] * np.sqrt(values[values > 0])).T)
