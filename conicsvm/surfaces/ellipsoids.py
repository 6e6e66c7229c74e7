"""Ellipsoidal separation as printed: z_E with a fixed or a moving centre."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Solver
from ..conic.arrays import Floats
from ..models.coordinates import Coordinates
from .descent import ONE_START, Move, Search, Start, descend
from .hinges import HingeProgram, run
from .model import SurfaceModel, SurfaceResult
from .quadric_program import QuadricProgram, matrix_root, require_room_for_matrix
from .regions import Region
from .shapes import Quadric


@dataclass(frozen=True, eq=False, kw_only=True)
class EllipsoidE(SurfaceModel[Quadric]):
    """Minimise z_E = Σ (y_i ((x_i − x0)ᵀQ(x_i − x0) − 1))₊ over Q ⪰ εI, ε = `min_eigenvalue`.

    With x0 fixed at `center` it is one SDP, or one LP if Q is `diagonal`. With a `region` (see
    `Region.of`) x0 starts there, or at the centre of `start`, and that program alternates with an
    SOCP that moves it.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    center, region, min_eigenvalue, diagonal
        As above.
    search
        The rounds for a moving centre.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> round(solve(EllipsoidE(samples)).objective, 4)
    0.0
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
        program = QuadricProgram(coordinates, diagonal=self.diagonal, linear=False, intercept=False)
        known = floor * np.sum((samples.X - center) ** 2, axis=1) - 1
        program.hinges(samples.signs, samples.weights, 1 / samples.weights.mean(), 0.0, known)
        program.minimize(unit=1.0)
        if near:
            program.suggest_levels(near.level(samples.X) - known)
        solution = run(solver, program)
        (found,) = program.quadrics(solution.x)
        quadric = replace(found, diagonal=found.diagonal + floor, constant=-1.0)
        return SurfaceResult.at(solution, quadric, samples.loss(quadric.level(samples.X), 0.0))

    def _better_center(self, solver: Solver, quadric: Quadric, region: Region) -> Floats:
        """A move δ changes f by −2dᵀQδ + δᵀQδ. Leaving out the last term for X− overstates z_E."""
        samples, length = self.samples, self.samples.spread
        matrix, levels = quadric.matrix * length, quadric.level(samples.X)
        program = HingeProgram(-2 * (samples.X - quadric.origin) @ matrix, intercept=False)
        move, bend, price = program.theta, program.variable(), 1 / samples.weights.mean()
        root = matrix_root(matrix * length)
        program.require_square(root @ move if len(root) else move * 0.0, bend)
        program.hinges(np.maximum(samples.signs, 0), samples.weights, price, bend, levels)
        program.hinges(np.minimum(samples.signs, 0), samples.weights, price, 0.0, levels)
        region.confine(program, quadric.origin, move, length)
        program.minimize(unit=1.0)
        program.suggest(move, 0.0)
        return quadric.origin + length * run(solver, program).value(move)
