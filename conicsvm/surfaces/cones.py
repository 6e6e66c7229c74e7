"""Separation by a revolution cone, f(x) = s‖x − x0‖ − vᵀ(x − x0)."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Affine, Solution, Solver, Status
from ..conic.arrays import Floats
from ..conic.solver import OUT_OF_BUDGET
from ..models.coordinates import Coordinates
from .clusters import unit_rows
from .descent import ONE_START, Move, Search, Start, best_of, descend
from .errors import NoSurfaceError
from .hinges import SMALL_OBJECTIVE, HingeProgram, objective_factor, run
from .model import SurfaceModel, SurfaceResult
from .polyhedra import best_hyperplane
from .regions import Region
from .scales import TIE
from .shapes import Cone

# A cone with this share of a constant classifier's errors has failed, so other apexes are tried.
_NEARLY_CONSTANT = 0.9
_FARTHEST_APEX = 1e4  # in radii of the data; from there a cone can be constant to four digits
_MOST_ON_SURFACE = 0.25  # with a larger share of the samples on it, a cone classifies by rounding


@dataclass(frozen=True, eq=False, kw_only=True)
class ConeModel(SurfaceModel[Cone]):
    """The apex x0 is fixed at `apex`, or starts there and moves in `region`; see `Region.of`.

    `apex` is a point, "inside" or "outside" for that class's centroid, or "auto", which is first
    of all "outside". In a region, the apex of `start` takes its place.
    """

    apex: ArrayLike | str = "auto"
    region: Any = None
    search: Search = ONE_START

    kind = Cone
    _margin: ClassVar[float] = 0.0

    @abstractmethod
    def _best_cone(self, solver: Solver, near: Cone) -> SurfaceResult[Cone]:
        """One program's improvement of (v, s), at the apex of `near`."""

    @abstractmethod
    def _first_cones(self, apex: Floats) -> list[Cone]: ...

    @property
    def _automatic(self) -> bool:
        return isinstance(self.apex, str) and self.apex == "auto"

    def _first_apex(self) -> Floats:
        if self._start and self.region is not None:
            return self._start.apex
        return self.samples.point("outside" if self._automatic else self.apex, "apex")

    @cached_property
    def _region(self) -> Region | None:
        return None if self.region is None else Region.of(self.region, self.samples)

    def _allowed(self, solver: Solver, apex: Floats) -> Floats:
        return self._region.nearest(apex, solver) if self._region else apex

    def _descend(self, solver: Solver, apex: Floats) -> SurfaceResult[Cone]:
        region, cones = self._region, self._first_cones(self._allowed(solver, apex))
        fixed = partial(self._round, None)
        warm_up = () if region is None else (fixed,)
        starts = [Start((cone, False), partial(self._round, region), warm_up) for cone in cones]
        return descend(starts, solver, self.search)

    def _round(self, region: Region | None, solver: Solver, last: tuple[Cone, bool]) -> Move[Cone]:
        """The first round keeps the apex, so that a move must beat the fixed cone to be kept."""
        cone, may_move = last
        if region is not None and may_move:
            cone = replace(cone, apex=self._better_apex(solver, cone, region))
        result = self._best_cone(solver, cone)
        return Move(result, (result.surface, region is not None))

    def _better_apex(self, solver: Solver, cone: Cone, region: Region) -> Floats:
        """One SOCP, exact for X+. For X− it linearises ‖x − x0‖, which overstates the loss."""
        samples, length = self.samples, self.samples.spread
        # The loss is measured in what a move of one length can change.
        unit = length * float(np.linalg.norm(cone.direction) + cone.slope) or 1.0
        v, s = cone.direction * (length / unit), cone.slope * (length / unit)
        offsets = (samples.X - cone.apex) / length
        program = HingeProgram(v - s * unit_rows(offsets), intercept=False)
        move, advance, inside = program.theta, program.variable(), offsets[samples.inside]
        highest = self._state_apex_objective(program, cone.level(samples.X) / unit, unit)
        program.require_zero(move @ v - advance)
        program.require_norm((inside - move) * s, highest - advance + inside @ v)
        region.confine(program, cone.apex, move, length)
        program.suggest(move, 0.0)
        return cone.apex + length * run(solver, program).value(move)

    def _state_apex_objective(self, program: HingeProgram, levels: Floats, unit: float) -> Affine:
        """Minimise the loss from the present `levels`. Returns what f may then be on X+."""
        samples, margin = self.samples, self._margin / unit
        weights = samples.weights / samples.weights.mean()
        program.hinges(np.minimum(samples.signs, 0), weights, 1.0, margin, levels)
        errors = program.variable(int(samples.inside.sum()))
        program.require_nonneg(errors)
        program.minimize(errors @ weights[samples.inside], unit=1.0)
        return errors - margin

    def _outlying_apexes(self) -> Floats:
        """Two points from which X+ is seen from the side, along the data's longest axis."""
        cleaned = self.samples.cleaned
        middle = cleaned.centroid(cleaned.inside)
        offsets = cleaned.X - middle
        axis = np.linalg.svd(offsets * np.sqrt(cleaned.weights)[:, None], False)[2][0]
        reach = offsets @ axis
        return np.asarray(middle + np.outer([reach.min(), reach.max()], axis))


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginCone(ConeModel):
    """Minimise ½(‖v‖² + s²) + C Σ (1 + y_i f(x_i))₊ over s ≥ 0: one QP for a fixed apex.

    The aperture coefficient is s/‖v‖. C = None is 1/σ²; see `Samples.spread`. "auto" tries the
    centroid of X− and a point of the best hyperplane, which is a cone with its apex there. Where X−
    surrounds X+ the first does hardly better than a constant, and it also tries the two ends of the
    data's longest axis. It keeps the cone with the least objective. If the plane is a constant, its
    apex goes 1e4 radii of the data away, which matches it to about four digits.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C
        The price of the loss.
    apex, region
        As `apex` and `apex_region` in `ConicalClassifier`.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(MarginCone(samples, apex="inside")).optimum
    'global'
    """

    C: float | None = None

    _margin = 1.0

    def _solve(self, solver: Solver) -> SurfaceResult[Cone]:
        if self.region is not None:
            return self._descend(solver, self._first_apex())
        samples, first = self.samples, self._at_apex(solver, self._first_apex())
        is_only_call = solver.exhausted and solver.seconds_left > 0
        if not self._automatic or is_only_call:
            return first
        errors = samples.count((first.surface.level(samples.X) <= 0) != samples.inside)
        constant_errors = min(samples.count(samples.inside), samples.count(samples.outside))
        cones = [first]
        with suppress(NoSurfaceError):  # the budget ran out, or the solver failed
            cones.append(self._best_cone(solver, self._flat_cone(solver)))
            if errors >= _NEARLY_CONSTANT * constant_errors:
                cones.extend(self._at_apex(solver, apex) for apex in self._outlying_apexes())
        best = replace(best_of(cones, solver.tol), optimum="local")
        if solver.exhausted:
            return replace(best, status=Status.LIMIT, reason=OUT_OF_BUDGET)
        return best

    def _at_apex(self, solver: Solver, apex: Floats) -> SurfaceResult[Cone]:
        return self._best_cone(solver, self._first_cones(apex)[0])

    def _flat_cone(self, solver: Solver) -> Cone:
        """The best hyperplane, as a cone with s = 0.

        A constant has no point for an apex, but is the limit of cones whose apex recedes.
        """
        samples, plane = self.samples, best_hyperplane(self.samples, solver, self.C).surface
        start, normal = self._first_apex(), plane.coef[0, 0]
        level = plane.level(start[None])
        reach = _FARTHEST_APEX * np.linalg.norm(samples.cleaned.X - start, axis=1).max()
        if abs(level) < reach * np.linalg.norm(normal):
            return Cone(start - level * normal / (normal @ normal), -normal, 0.0)
        one_end, other_end = self._outlying_apexes()
        return Cone(start + reach * unit_rows(other_end - one_end), np.zeros(start.size), 0.0)

    def _first_cones(self, apex: Floats) -> list[Cone]:
        return [
            replace(self._start, apex=apex) if self._start else Cone(apex, np.zeros(apex.size), 0.0)
        ]

    def _best_cone(self, solver: Solver, near: Cone) -> SurfaceResult[Cone]:
        samples, C = self.samples, self.samples.price(self.C)
        coordinates = Coordinates.rigid(samples.X, near.apex)
        program = _program(coordinates)
        program.unit_margin(samples.signs, samples.weights, C * coordinates.scale**2)
        if near.direction.any():
            guess = np.append(coordinates.reduce(near.direction), near.slope * coordinates.scale)
            program.suggest(program.theta, guess)
        solution = run(solver, program)
        cone = _cone(solution, program, coordinates)
        size = (cone.direction @ cone.direction + cone.slope**2) / 2
        objective = size + C * samples.loss(cone.level(samples.X))
        return SurfaceResult.at(solution, cone, objective, parameters={"C": C})


@dataclass(frozen=True, eq=False, kw_only=True)
class ConeC(ConeModel):
    """Minimise z_C = γs + Σ (y_i f(x_i))₊ over ‖v‖ = 1 and 0 ≤ s ≤ 1, as a sequence of LPs.

    v stays in the span of the x_i − x0, since any other direction gives z_C = 0 and no classifier.
    The first start is the difference of the class means, and later ones are random.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    gamma
        γ.
    apex, region
        As `apex` and `apex_region` in `ConicalClassifier`.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> samples = Samples.of([[0, 3], [1, 5], [4, 0], [-4, 0], [0, -2]], [1, 1, -1, -1, -1])
    >>> solve(ConeC(samples)).optimum
    'local'
    """

    gamma: float = 1.0

    def _solve(self, solver: Solver) -> SurfaceResult[Cone]:
        result, samples = self._descend(solver, self._first_apex()), self.samples
        on_surface = np.abs(result.surface.level(samples.X)) <= solver.tol * samples.spread
        # About one sample per unknown lies on the surface at any optimum.
        if on_surface.sum() <= max(2 * samples.X.shape[1] + 2, _MOST_ON_SURFACE * len(samples.X)):
            return result
        return result.with_caveat(
            f"z_C is trivial here: {on_surface.sum()} samples lie on the cone itself, where they "
            "cost nothing and rounding decides their class. Use the margin version."
        )

    def _first_cones(self, apex: Floats) -> list[Cone]:
        samples = self.samples
        mixes = self.search.generator().normal(size=(self.search.n_init, len(samples.X)))
        directions = mixes @ (samples.cleaned.X - apex)
        difference = samples.cleaned.centroid(samples.inside) - samples.cleaned.centroid(
            samples.outside
        )
        if np.linalg.norm(difference) > TIE * samples.spread:
            directions[0] = difference
        cones = [Cone(apex, direction, 0.0) for direction in unit_rows(directions)]
        if (start := self._start) and start.direction.any():
            cones[0] = Cone(apex, start.axis, min(start.aperture, 1.0))
        return cones

    def _best_cone(self, solver: Solver, near: Cone) -> SurfaceResult[Cone]:
        """The half-space uᵀv ≥ 1 lies in ‖v‖ ≥ 1, and shrinking (v, s) to ‖v‖ = 1 lowers z_C."""
        samples = self.samples
        coordinates = Coordinates.spanning(samples.X, near.apex)
        program, tangent = _program(coordinates), unit_rows(coordinates.reduce(near.direction))
        v, s = program.theta[:-1], program.theta[-1]
        program.require_nonneg(v @ tangent - 1.0)
        program.require_nonneg(1.0 - s)
        price = coordinates.scale / self.gamma
        factor = objective_factor(price)
        program.hinges(samples.signs, samples.weights, price * factor, margin=0.0)
        program.minimize(s * factor, unit=SMALL_OBJECTIVE * min(price, 1.0) * factor)
        program.suggest(program.theta, np.append(tangent, near.slope))
        solution = run(solver, program)
        found = _cone(solution, program, coordinates)
        cone = Cone(found.apex, found.axis, min(found.aperture, 1.0))
        objective = self.gamma * cone.slope + samples.loss(cone.level(samples.X), margin=0.0)
        return SurfaceResult.at(solution, cone, objective)


def _program(coordinates: Coordinates) -> HingeProgram:
    """The program over θ = (v, s)."""
    features = np.column_stack([-coordinates.Z, np.linalg.norm(coordinates.Z, axis=1)])
    program = HingeProgram(features, intercept=False)
    program.require_nonneg(program.theta[-1])
    return program


def _cone(solution: Solution, program: HingeProgram, coordinates: Coordinates) -> Cone:
    theta = solution.value(program.theta)
    slope = max(float(theta[-1]), 0.0) / coordinates.scale
    return Cone(coordinates.origin, coordinates.restore(theta[:-1]), slope)
