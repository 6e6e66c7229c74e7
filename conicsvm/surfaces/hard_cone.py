"""The widest revolution cone that has every sample on its own side.

At a fixed apex only each sample's direction e_i counts, and the cones that separate are the
solutions of y_i (s − vᵀe_i) ≤ 0 and s ≥ 0. All of them have tᵀv ≥ 0 for t the mean direction of X+
less that of X−, so a program can rule out v = 0 by tᵀv ≥ 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..conic import Affine, Solution, Solver, Status
from ..conic.arrays import Floats
from ..conic.solver import OUT_OF_BUDGET
from ..models.coordinates import Coordinates
from .apex_search import pulled_apex, separates
from .clusters import unit_rows
from .cones import ConeModel
from .errors import IllPosedError, NoSurfaceError
from .hinges import SMALL_OBJECTIVE, HingeProgram, run
from .hull import polyhedral_separability
from .model import SurfaceResult, no_surface
from .samples import Samples
from .scales import TIE
from .shapes import Cone

_SKEW = 8  # a power of random weights that lets a few samples decide a mean, so that starts differ
_ALLOWED_NARROWING = 10  # in units of tol: what taking the samples off the cone may add to s


@dataclass(frozen=True, eq=False, kw_only=True)
class HardCone(ConeModel):
    """Minimise s subject to y_i f(x_i) ≤ 0, ‖v‖ = 1 and 0 ≤ s ≤ 1, as a sequence of LPs.

    Samples lie on the optimal cone, so the result is moved by about `tol` towards the cone that
    clears them best, which puts each strictly on its own side. If s = 0 is possible, the result is
    the plane that clears them best. Raises IllPosedError if the apex has no cone.

    "auto" takes the first of these apexes that has one: a point of a separating plane, the centroid
    of X−, the ends of the data's longest axis, and where `pulled_apex` takes those three.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    apex, region
        As `apex` and `apex_region` in `ConicalClassifier`.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> samples = Samples.of([[0, 3], [1, 5], [4, 0], [-4, 0], [0, -2]], [1, 1, -1, -1, -1])
    >>> print(solve(HardCone(samples)).status)
    optimal
    """

    def _solve(self, solver: Solver) -> SurfaceResult[Cone]:
        clearest = self._first_cone(solver)
        try:
            return self._widened(solver, clearest)
        except NoSurfaceError as error:  # the cone in hand separates, though it is not the widest
            return SurfaceResult.at(error.outcome, clearest, clearest.slope, optimum="local")

    def _widened(self, solver: Solver, clearest: Cone) -> SurfaceResult[Cone]:
        plane = self._view(clearest.apex).clearest(solver, flat=True)
        if separates(plane.surface, self.samples):
            return plane
        widest = self._descend(solver, clearest.apex)
        if self.region is not None:
            clearest = self._view(widest.surface.apex).clearest(solver).surface
        return _off_the_samples(widest, clearest, self.samples, solver.tol)

    def _view(self, apex: Floats) -> _View:
        """The view from an apex. The last is kept, since most programs are at the same one."""
        last: _View | None = vars(self).get("_last_view")
        if last is None or not np.array_equal(last.apex, apex):
            last = vars(self)["_last_view"] = _View(self.samples, apex)
        return last

    def _first_cone(self, solver: Solver) -> Cone:
        """The clearest cone at the first apex that has one. At a given one it may touch samples."""
        may_move = self._automatic or self.region is not None
        for apex in self._apexes(solver) if may_move else [self._first_apex()]:
            view = self._view(self._allowed(solver, apex))
            if not view.tells_classes_apart:
                continue
            found = view.clearest(solver)
            if separates(found.surface, self.samples):
                return found.surface
            if solver.exhausted:
                raise no_surface(replace(found, status=Status.LIMIT, reason=OUT_OF_BUDGET))
            if not (may_move or found.status.verified):
                raise no_surface(found)
            if not may_move and view.clearance(found.surface) >= -solver.tol:
                return found.surface
        place = "the apexes that were tried" if may_move else "this apex"
        raise IllPosedError(
            f"No cone at {place} holds the inside class and keeps the other out. Try the other "
            "class inside or another apex, or allow errors with the margin version."
        )

    def _apexes(self, solver: Solver) -> Iterator[Floats]:
        samples = self.samples
        if self._automatic:
            yield from _on_a_separating_plane(samples, solver)
        yield self._first_apex()
        if not polyhedral_separability(samples.X, samples.signs, 1):
            raise IllPosedError(
                "A sample of the outside class lies in the convex hull of the inside class, so no "
                "cone parts them; `polyhedral_separability` finds it. Try the other class inside, "
                "or allow errors with the margin version."
            )
        ends = list(self._outlying_apexes()) if self._automatic else []
        yield from ends
        for apex in [self._first_apex(), *ends]:
            yield pulled_apex(samples, solver, apex, partial(self._allowed, solver), self.search)

    def _first_cones(self, apex: Floats) -> list[Cone]:
        """Any mean direction of X+ less any of X− can stand for t, so later starts draw them."""
        view, random = self._view(apex), self.search.generator()
        draws = random.exponential(size=(self.search.n_init - 1, len(view.signs))) ** _SKEW
        axes = [view.contrast(weights) for weights in [np.ones(len(view.signs)), *draws]]
        if self._start and view.clearance(start := replace(self._start, apex=apex)) >= 0:
            axes[0] = start.direction if start.direction.any() else axes[0]
        return [Cone(apex, axis, 0.0) for axis in axes]

    def _best_cone(self, solver: Solver, near: Cone) -> SurfaceResult[Cone]:
        return self._view(near.apex).widest(solver, near.direction)

    def _state_apex_objective(self, program: HingeProgram, levels: Floats, unit: float) -> Affine:
        """Move the apex so that the cone clears the samples most, which leaves it room to widen."""
        samples, clearance = self.samples, program.variable()
        program.hinges(np.minimum(samples.signs, 0), samples.weights, None, clearance, levels)
        program.minimize(-clearance, unit=1.0)
        return -clearance


class _View:
    """The samples' directions from an apex. A sample at the apex has none, and is on every cone."""

    def __init__(self, samples: Samples, apex: Floats) -> None:
        seen = (apex != samples.X).any(axis=1)
        self.apex, self.signs = apex, samples.signs[seen]
        self._directions = unit_rows(samples.X[seen] - apex)

    def contrast(self, weights: Floats) -> Floats:
        """The mean direction of X+ less that of X−."""
        inside, outside = weights * (self.signs > 0), weights * (self.signs < 0)
        return np.asarray((inside / inside.sum() - outside / outside.sum()) @ self._directions)

    @property
    def tells_classes_apart(self) -> bool:
        """Whether t is other than 0, as it is if any cone separates strictly."""
        if np.unique(self.signs).size < 2:
            return False
        terms = np.abs(self._directions).mean(axis=0)
        return bool((np.abs(self.contrast(np.ones(len(self.signs)))) > TIE * terms).any())

    def clearance(self, cone: Cone) -> float:
        """The least −y (s − vᵀe), over the mean of its size: below 0 if the cone errs."""
        clearances = self.signs * (self._directions @ cone.direction - cone.slope)
        return float(clearances.min() / (np.abs(clearances).mean() or 1.0))

    def clearest(self, solver: Solver, *, flat: bool = False) -> SurfaceResult[Cone]:
        """The cone, or plane if `flat`, with the most clearance for tᵀv. It exists on any data."""
        program = self._program(self.contrast(np.ones(len(self.signs))), flat=flat)
        clearance = program.variable()
        program.hinges(self.signs, np.ones(len(self.signs)), None, clearance)
        program.minimize(-clearance, unit=SMALL_OBJECTIVE)
        return self._result(run(solver, program), program)

    def widest(self, solver: Solver, axis: Floats) -> SurfaceResult[Cone]:
        """The least s at axisᵀv = 1. There ‖v‖ ≥ 1 for a unit axis, so scaling lowers s further."""
        program = self._program(axis, flat=False)
        program.hinges(self.signs, np.ones(len(self.signs)), None, 0.0)
        program.minimize(program.bias, unit=SMALL_OBJECTIVE)
        return self._result(run(solver, program), program)

    @cached_property
    def _coordinates(self) -> Coordinates:
        """Whitened, since raw features can make the directions all but parallel.

        v stays in their span: a part outside it would lower s and classify nothing.
        """
        span = Coordinates.spanning(self._directions, np.zeros(self.apex.size))
        white = Coordinates.whitened(span.Z, np.zeros(span.Z.shape[1]))
        forward = span.restore(white.restore(np.eye(white.Z.shape[1]))).T
        return Coordinates(white.features, span.origin, forward=forward)

    def _program(self, axis: Floats, *, flat: bool) -> HingeProgram:
        """θ is v, and the bias is s."""
        program = HingeProgram(-self._coordinates.Z, intercept=not flat)
        program.require_zero(program.theta @ unit_rows(self._coordinates.of_points(axis)) - 1.0)
        if not flat:
            program.require_nonneg(program.bias)
        return program

    def _result(self, solution: Solution, program: HingeProgram) -> SurfaceResult[Cone]:
        v, s = solution.value(program.theta), max(float(solution.value(program.bias)), 0.0)
        cone = _unit_cone(self.apex, self._coordinates.restore(v), s)
        return SurfaceResult.at(solution, cone, cone.slope)


def _unit_cone(apex: Floats, v: Floats, s: float) -> Cone:
    length = float(np.linalg.norm(v)) or 1.0
    return Cone(apex, v / length, s / length)


def _on_a_separating_plane(samples: Samples, solver: Solver) -> list[Floats]:
    """A point of one, if there is one. It is a flat cone seen from one dimension higher."""
    middle = (samples.point("inside", "apex") + samples.point("outside", "apex")) / 2
    deviations = np.sqrt(samples.cleaned.variances)
    units = np.where(deviations > 0, deviations, 1.0) * np.sqrt(middle.size)
    lifted = replace(samples, X=np.column_stack([(samples.X - middle) / units, samples.signs**2]))
    view = _View(lifted, np.zeros(middle.size + 1))
    if not view.tells_classes_apart:
        return []
    plane = view.clearest(solver, flat=True).surface
    if not separates(plane, lifted):
        return []
    normal, offset = plane.direction[:-1], plane.direction[-1]
    return [middle - units * normal * offset / (normal @ normal)]


def _off_the_samples(
    widest: SurfaceResult[Cone], clearest: Cone, samples: Samples, tol: float
) -> SurfaceResult[Cone]:
    """The widest cone with just enough of the clearest added that no sample is left on it."""
    cone = widest.surface
    if not separates(clearest, samples):
        return widest.with_caveat(
            "Every separating cone at this apex passes through some samples, and rounding decides "
            "their class. Try another apex, or the margin version."
        )
    errors, room = samples.signs * cone.level(samples.X), -samples.signs * clearest.level(samples.X)
    share = max(tol, 2 * float(np.max(errors[room > 0] / room[room > 0])))
    v, s = cone.direction + share * clearest.direction, cone.slope + share * clearest.slope
    moved = _unit_cone(cone.apex, v, s)
    result = replace(widest, point=moved, objective=moved.slope)
    if widest.status.verified and (excess := moved.slope - cone.slope) > _ALLOWED_NARROWING * tol:
        reason = f"The gap is so thin that clearing the samples added {excess:.1e} to s."
        return replace(result, status=Status.INACCURATE, reason=reason)
    return result
