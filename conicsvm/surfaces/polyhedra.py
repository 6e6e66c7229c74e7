"""Polyhedral and max-min separation."""

from dataclasses import dataclass, replace

import numpy as np

from ..conic import Solver
from ..conic.arrays import Floats, Indices
from ..models.coordinates import Coordinates
from .clusters import k_means, random_sectors, unit_rows
from .descent import Search, Start, descend
from .model import SurfaceModel, SurfaceResult
from .planes import Assignment, PlaneStep
from .samples import Samples
from .shapes import Polyhedra

RESTARTS = Search(n_init=3)  # one start often ends at a poor local optimum
# Tight clusterings lead to surfaces that classify better, so they come first. After them a longer
# search needs variety: single runs of k-means alternate with random sectors.
_TIGHT_STARTS, _TIGHT_TRIES = 3, 5


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginPolyhedra(SurfaceModel[Polyhedra]):
    """Minimise ½ Σ‖w_kj‖² + C Σ (1 + y_i g(x_i))₊, with g(x) = min_k max_j (w_kjᵀx + b_kj).

    One polyhedron gives the paper's (3.2) with C2 = 0, and more give max-min separation.
    `n_planes` is h. C = None is 1/σ²; see `Samples.spread`. It is a sequence of QPs.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    n_planes, n_polyhedra, C
        As above.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(MarginPolyhedra(samples, n_planes=4, C=10)).surface.coef.shape
    (1, 4, 2)
    """

    n_planes: int = 2
    n_polyhedra: int = 1
    C: float | None = None
    search: Search = RESTARTS

    kind = Polyhedra

    def __post_init__(self) -> None:
        super().__post_init__()
        require_planes(self._start, (self.n_polyhedra, self.n_planes))

    def _solve(self, solver: Solver) -> SurfaceResult[Polyhedra]:
        samples, C = self.samples, self.samples.price(self.C)
        coordinates = Coordinates.rigid(samples.X, samples.cleaned.centroid())
        step = PlaneStep(samples, coordinates, (self.n_polyhedra, self.n_planes), C)
        return replace(_search(step, solver, self.search, self._start), parameters={"C": C})


@dataclass(frozen=True, eq=False, kw_only=True)
class PolyhedronP(SurfaceModel[Polyhedra]):
    """Minimise z_P: the mean of (1 + g)₊ over X+ plus the mean of (1 − g)₊ over X−.

    Here g(x) = max_j (w_jᵀx + b_j) over `n_planes` planes. It is a sequence of LPs.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    n_planes
        The paper's h.
    search
        The starts and rounds of the local search.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> round(solve(PolyhedronP(samples, n_planes=4)).objective, 4)
    0.0
    """

    n_planes: int = 2
    search: Search = RESTARTS

    kind = Polyhedra

    def __post_init__(self) -> None:
        super().__post_init__()
        require_planes(self._start, (1, self.n_planes))

    def _solve(self, solver: Solver) -> SurfaceResult[Polyhedra]:
        samples, origin = self.samples, self.samples.cleaned.centroid()
        sizes = samples.count(samples.inside), samples.count(samples.outside)
        averaged = replace(samples, weights=samples.weights / np.where(samples.inside, *sizes))
        step = PlaneStep(
            averaged, Coordinates.whitened(samples.X, origin), (1, self.n_planes), None
        )
        return _search(step, solver, self.search, self._start)


def best_hyperplane(samples: Samples, solver: Solver, C: float | None) -> SurfaceResult[Polyhedra]:
    """The linear SVM, which a curved surface falls back on where distances say little."""
    return MarginPolyhedra(samples, n_planes=1, C=C).solve_with(solver)


def require_planes(start: Polyhedra | None, shape: tuple[int, int]) -> None:
    """Refuse a start that has other numbers of polyhedra and of planes in each."""
    if start and start.offset.shape != shape:
        raise ValueError(
            f"start has (polyhedra, planes) = {start.offset.shape}, but the model has {shape}."
        )


def _search(
    step: PlaneStep, solver: Solver, search: Search, start: Polyhedra | None
) -> SurfaceResult[Polyhedra]:
    random = search.generator()
    convex = step.shape == (1, 1)
    drawn = [
        _first_assignment(step.samples, step.shape, random, index)
        for index in range(1 if convex else search.n_init)
    ]
    if start:
        drawn[0] = Assignment.best_for(start, step.samples, start.plane_levels(step.samples.X))
    # The last start is the best single plane, so that no search ends above it.
    drawn.append(Assignment.one_plane(step.samples, step.shape))
    distinct: dict[bytes, Start[Polyhedra]] = {}
    for assignment in drawn:
        distinct.setdefault(assignment.key, Start(assignment, step))
    result = descend(list(distinct.values()), solver, search)
    return replace(result, optimum="global") if convex else result


def _first_assignment(
    samples: Samples, shape: tuple[int, int], random: np.random.Generator, start: int
) -> Assignment:
    """Split X+ into groups, and X− by its direction from each, for the start of this number."""
    tries = _TIGHT_TRIES if start < _TIGHT_STARTS else start % 2

    def split(points: Floats, weights: Floats, count: int) -> Indices:
        if count == 1:
            return np.zeros(len(points), dtype=int)
        if tries:
            return k_means(points, weights, count, random, tries)
        return random_sectors(points - points.mean(axis=0), count, random)

    Z = samples.for_clustering
    inside, inside_weights = Z[samples.inside], samples.weights[samples.inside]
    outside, outside_weights = Z[samples.outside], samples.weights[samples.outside]
    homes = split(inside, inside_weights, shape[0])
    walls = np.zeros((len(outside), shape[0]), dtype=int)
    for home in range(homes.max() + 1):
        middle = np.average(inside[homes == home], axis=0, weights=inside_weights[homes == home])
        walls[:, home] = split(unit_rows(outside - middle), outside_weights, shape[1])
    return Assignment(homes, walls, np.zeros((0, shape[1]), dtype=bool))
