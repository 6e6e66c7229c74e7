"""Surfaces that also keep unlabelled samples out of their margin.

An unlabelled term (margin − |f|)₊ is the lesser of two hinges, one for each side. Each round
fixes the sides from the last surface and solves the supervised program, so no round is worse.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..conic import Solver
from ..conic.arrays import Floats, Mask
from ..models.coordinates import Coordinates
from . import sphere_prices as prices
from .descent import ONE_START, DescentStep, Move, Search, Start, descend
from .model import SurfaceModel, SurfaceResult
from .planes import Assignment, PlaneStep
from .polyhedra import MarginPolyhedra, best_hyperplane, require_planes
from .samples import Samples
from .shapes import Polyhedra, Sphere, Surface
from .spheres import SphereProgram, s3_objective

_WARM_UP = (0.01, 0.1)  # C2 rises through these shares, since the first sides are only guesses
_SUPERVISED_STARTS = 3  # every start derives from the supervised surface, so it must be a good one
_TILT = 0.5  # random tilts are this share of the levels' deviation, so the levels still dominate


@dataclass(frozen=True, eq=False, kw_only=True)
class _SemiSupervisedModel[Shape: Surface](SurfaceModel[Shape]):
    """`C` is the paper's C1 and `C_unlabelled` its C2, for which None is C1 · p/k."""

    C: float | None = None
    C_unlabelled: float | None = None
    search: Search = ONE_START

    takes_unlabelled = True

    @property
    def _labelled(self) -> Samples:
        return self.samples.subset(~self.samples.unlabelled)

    def _descend(
        self,
        solver: Solver,
        C: float,
        supervised: SurfaceResult[Shape],
        levels: Floats,
        step_for: Callable[[float], DescentStep[Shape]],
        state_for: Callable[[Mask], object],
        state_at: Callable[[Shape], object],
        plane: Shape | None = None,
    ) -> SurfaceResult[Shape]:
        """Descend from the sides that the supervised `levels` give, and from other cuts of them.

        A user's start takes the place of the first. The last start is `plane`, so that the search
        does not end above it.
        """
        samples, unlabelled = self.samples, self.samples.unlabelled
        if not unlabelled.any():
            return replace(supervised, parameters={"C": C, "C_unlabelled": 0.0})
        price = self.C_unlabelled or C * samples.count(~unlabelled) / samples.count(unlabelled)
        step, warm_up = step_for(price), tuple(step_for(share * price) for share in _WARM_UP)
        starts = [Start(state_for(levels[unlabelled] > 0), step, warm_up)]
        if self._start:
            starts = [Start(state_at(self._start), step)]
        # A warm-up would lead every other start back to the supervised sides.
        starts += [Start(state_for(beyond), step) for beyond in self._cuts(levels[unlabelled])]
        starts += [Start(state_at(plane), step)] if plane else []
        result = descend(starts, solver, self.search)
        return replace(result, parameters={"C": C, "C_unlabelled": price})

    def _cuts(self, levels: Floats) -> Iterator[Mask]:
        """Sides from the levels, tilted at random and cut at evenly spaced ranks."""
        count, random = self.search.n_init - 1, self.search.generator()
        X = self.samples.X[self.samples.unlabelled]
        for share in (np.arange(count) + 0.5) / count:
            tilt = (X - X[0]) @ random.normal(size=(X.shape[1], *levels.shape[1:]))
            tilted = levels + _TILT * tilt * levels.std(axis=0) / (tilt.std() or 1.0)
            ranks = tilted.argsort(axis=0).argsort(axis=0)
            yield ranks >= int(share * (len(X) + 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class SemiSupervisedPolyhedron(_SemiSupervisedModel[Polyhedra]):
    """(3.2): minimise ½ Σ‖w_j‖² + C1 Σ (1 + y_i g(x_i))₊ + C2 Σ_j Σ_u (1 − |w_jᵀx_u + b_j|)₊.

    g is the largest of the `n_planes` planes. One plane is the TSVM, with f = −g, and may have
    `balance`: the mean of f over the unlabelled samples then lies between the mean of the labels
    and the value that the supervised plane gives it. C = None is 1/σ²; see `Samples.spread`.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C, C_unlabelled
        The paper's C1 and C2. For the latter, None is C1 times the number of labelled over
        unlabelled samples.
    n_planes, balance
        As above.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [5, 0], [-5, 0], [0, 5], [0, 1]]
    >>> samples = Samples.of(X, [1, 1, -1, -1, -1, 0])
    >>> solve(SemiSupervisedPolyhedron(samples, n_planes=3, C=10)).optimum
    'local'
    """

    n_planes: int = 2
    balance: bool = False

    kind = Polyhedra

    def __post_init__(self) -> None:
        super().__post_init__()
        require_planes(self._start, (1, self.n_planes))
        if self.balance and self.n_planes > 1:
            raise ValueError("The balance constraint is linear only for n_planes=1.")

    def _solve(self, solver: Solver) -> SurfaceResult[Polyhedra]:
        samples, C = self.samples, self.samples.price(self.C)
        search = replace(self.search, n_init=max(self.search.n_init, _SUPERVISED_STARTS))
        model = MarginPolyhedra(
            self._labelled, n_planes=self.n_planes, C=C, search=search, start=self.start
        )
        supervised = model.solve_with(solver)
        levels = supervised.surface.plane_levels(samples.X)
        first = Assignment.best_for(supervised.surface, samples, levels)
        coordinates = Coordinates.rigid(samples.X, samples.cleaned.centroid())
        balanced = self.balance and samples.unlabelled.any()
        balance = self._balance(supervised.surface) if balanced else None
        return self._descend(
            solver,
            C,
            replace(supervised, caveats=()),
            levels[:, 0],
            lambda price: PlaneStep(samples, coordinates, (1, self.n_planes), C, price, balance),
            lambda beyond: replace(first, beyond=beyond),
            lambda start: Assignment.best_for(start, samples, start.plane_levels(samples.X)),
            self._supervised_plane(solver, C),
        )

    def _supervised_plane(self, solver: Solver, C: float) -> Polyhedra | None:
        """The linear SVM, as a polyhedron whose other planes hold everything."""
        if self.n_planes == 1 or not self.samples.unlabelled.any():  # it is a start already
            return None
        if not (plane := best_hyperplane(self._labelled, solver, C).point):
            return None
        others = (0, 0), (0, self.n_planes - 1)
        offset = np.pad(plane.offset, others, constant_values=-1.0)
        return replace(plane, coef=np.pad(plane.coef, (*others, (0, 0))), offset=offset)

    def _balance(self, supervised: Polyhedra) -> tuple[Floats, float, float]:
        """The unlabelled samples' centroid, and the range of g there.

        The mean label alone is the right level only if f is near ±1 on every sample. A large class
        that lies well beyond the margin has a mean beyond 1, and only a flat f could then match it.
        """
        labelled, middle = self._labelled, self.samples.cleaned.centroid(self.samples.unlabelled)
        ends = (
            -float(np.average(labelled.signs, weights=labelled.weights)),
            float(supervised.level(middle[None])[0]),
        )
        return middle, min(ends), max(ends)


@dataclass(frozen=True, eq=False, kw_only=True)
class SemiSupervisedSphere(_SemiSupervisedModel[Sphere]):
    """Minimise λr − q + C1 Σ (y_i e_i + q)₊ + C2 Σ_u (q − |e_u|)₊, e = ‖x − x0‖² − r, 0 ≤ q ≤ r.

    `radius_penalty` is λ. At 0 this is the printed model, which is unbounded whenever a hyperplane
    separates the labelled samples; None is then C1 = 1. Otherwise None chooses a C1 with a margin.
    For λ = None, see `semisupervised_parameters`.

    Parameters
    ----------
    samples, start, C, C_unlabelled, search
        As in `SemiSupervisedPolyhedron`.
    radius_penalty
        λ.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [5, 0], [-5, 0], [0, 5], [0, 1]]
    >>> samples = Samples.of(X, [1, 1, -1, -1, -1, 0])
    >>> solve(SemiSupervisedSphere(samples)).optimum
    'local'
    """

    radius_penalty: float | None = None

    kind = Sphere

    def _solve(self, solver: Solver) -> SurfaceResult[Sphere]:
        samples = self.samples
        C, penalty = prices.semisupervised_parameters(samples, solver, self.C, self.radius_penalty)
        prices.require_bounded(self._labelled, solver, C, penalty)
        coordinates = Coordinates.rigid(samples.X, samples.cleaned.centroid(samples.inside))
        no_sides = np.zeros(np.count_nonzero(samples.unlabelled), dtype=bool)
        supervised = self._round(
            coordinates, C, penalty, 0.0, solver, (no_sides, self._start)
        ).result
        result = self._descend(
            solver,
            C,
            supervised,
            supervised.surface.excess(samples.X),
            lambda price: partial(self._round, coordinates, C, penalty, price),
            lambda beyond: (beyond, supervised.surface),
            lambda start: (start.excess(samples.X[samples.unlabelled]) > 0, start),
        )
        result = replace(result, parameters={**result.parameters, "radius_penalty": penalty})
        if result.surface.band or not result.status.verified:
            return result
        return result.with_caveat(
            f"The sphere has no margin (q = 0) at C = {C:g}, so the unlabelled samples had no "
            "effect. Lower C or C_unlabelled."
        )

    def _round(
        self,
        coordinates: Coordinates,
        C: float,
        penalty: float,
        price: float,
        solver: Solver,
        state: tuple[Mask, Sphere | None],
    ) -> Move[Sphere]:
        samples, unlabelled, (beyond, near) = self.samples, self.samples.unlabelled, state
        signs, weights = samples.signs.copy(), samples.weights.copy()
        if price:
            signs[unlabelled] = np.where(beyond, -1.0, 1.0)
            weights[unlabelled] *= price / C
        program = SphereProgram(coordinates, with_margin=True)
        program.charge(signs, weights, C, penalty)
        outcome, sphere = program.solve(solver, near)
        objective = s3_objective(sphere, samples, C, penalty, price)
        following = sphere.excess(samples.X[unlabelled]) > 0
        result = SurfaceResult.at(outcome, sphere, objective)
        return Move(result, (following, sphere), settled=np.array_equal(following, beyond))
