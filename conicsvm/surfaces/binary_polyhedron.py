"""The polyhedron that pays for each sample it gives up and for each feature it uses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..conic import Affine, Answer, Assembler, Claim, Solver
from ..conic.arrays import Floats
from ..conic.binary import SEARCH_SHARE, Bounded, search_verdict
from ..conic.runtime.memory import require_memory
from .counting import Counting
from .descent import Search, best_of
from .model import SurfaceModel, SurfaceResult
from .polyhedra import RESTARTS, MarginPolyhedra, require_planes
from .shapes import Polyhedra

# By default, giving up a whole class costs at least this many planes whose margin is σ. A count
# gives no credit for a near miss, so on few samples a constant would otherwise be the optimum.
_LEAST_CLASS_PRICE = 30.0
# Without a time limit. The nodes make a small fit repeatable, and the seconds end a large one.
_DEFAULT_NODES, _DEFAULT_SECONDS = 500, 10.0
# A binary counts as whole within 1e-6, which a larger M would turn into a whole unit margin.
_LARGEST_M = 1e6
_START_SHARE = 0.5  # of the time; the LPs after it gain more than its last rounds do
_ROOM = 1 + 1e-4  # above the best known objective, so that rounding cannot cut that point off
# The search sees that objective at this size, since a solver also stops at a small absolute gap.
_OBJECTIVE_SIZE = 100.0
_WORKING_COPIES = 20  # of the sample rows' entries, in expressions, matrices and the solver


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BinaryResult(Bounded, SurfaceResult[Polyhedra]):
    """A polyhedron, with the solver's `bound` on the optimum and the `gap` to it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class BinaryPolyhedron(SurfaceModel[Polyhedra]):
    """Minimise Σ_j ‖w_j‖₁ + C · (the weight given up) + `feature_price` · (the features used).

    A sample is given up if y_i g(x_i) > −1, for g = max_j (w_jᵀx + b_j). C = None is 1/σ, or more
    where a class weighs under 30; see `Samples.spread`. LPs first improve the margin polyhedron, or
    `start`. Branch and bound then visits up to `max_nodes` nodes, which may be 0. With neither that
    nor a time limit, it stops after 500 nodes or 10 seconds. `history` is the objective of the
    start, after the LPs, and at the end.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    n_planes, C, feature_price, max_nodes
        As above.
    search
        The search for the margin polyhedron.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> model = BinaryPolyhedron(samples, n_planes=4, C=10, max_nodes=0)
    >>> solve(model).surface.level(samples.X[samples.inside]).max() < 0
    np.True_
    """

    n_planes: int = 2
    C: float | None = None
    feature_price: float = 0.0
    max_nodes: int | None = None
    search: Search = RESTARTS

    kind = Polyhedra

    def __post_init__(self) -> None:
        super().__post_init__()
        require_planes(self._start, (1, self.n_planes))

    @cached_property
    def _counting(self) -> Counting:
        samples = self.samples
        lighter = min(samples.count(samples.inside), samples.count(samples.outside))
        C = self.C or max(1.0, _LEAST_CLASS_PRICE / lighter) / samples.spread
        return Counting(samples, self.n_planes, float(C), float(self.feature_price))

    def _solve(self, solver: Solver) -> BinaryResult:
        solver.require_search()
        if self.max_nodes != 0:
            rows, columns = self.samples.X.shape
            require_memory(
                _WORKING_COPIES * rows * columns * self.n_planes,
                f"A binary program on {rows:,} × {columns:,} values",
                "Use fewer samples or features, or max_nodes=0, which needs only LPs.",
            )
        counting, start = self._counting, self._start or self._margin_polyhedron(solver)
        best = counting.improved(solver, start)
        history = [counting.rescaled(start)[1], best.objective]
        answer, found = self._branch_and_bound(solver, best.objective * _ROOM)
        if found:
            best = best_of([best, counting.descend(solver, found)], solver.tol)
        verdict = search_verdict(best, answer, max(answer.bound, 0.0), solver.tol)
        fields: dict[str, Any] = {
            "optimum": "global" if verdict["status"].verified else "local",
            "history": np.array([*history, best.objective]),
            "parameters": {"C": counting.C},
        }
        return BinaryResult(**vars(best) | verdict | fields)

    def _margin_polyhedron(self, solver: Solver) -> Polyhedra:
        """Its programs are QPs, which a backend for binaries need not take."""
        C = self._counting.C / self.samples.spread
        branch = solver.branch(time_share=_START_SHARE).automatic()
        model = MarginPolyhedra(self.samples, n_planes=self.n_planes, C=C, search=self.search)
        result = model.solve_with(branch)
        solver.merge(branch)
        return result.surface

    def _branch_and_bound(self, solver: Solver, ceiling: float) -> tuple[Answer, Polyhedra | None]:
        """The search among the polyhedra whose objective is at most `ceiling`."""
        counting, samples, planes = self._counting, self.samples, self.n_planes
        coordinates, inside, outside = counting.coordinates, samples.inside, samples.outside
        M, Z = self._big_m(ceiling)[:, None], coordinates.Z
        if self.max_nodes == 0 or solver.exhausted:
            return Answer(Claim.LIMIT, message="no search was run"), None
        if M.max() > _LARGEST_M:
            return Answer(Claim.FAILED, message=f"no search was run: M is {M.max():.0e}"), None
        model = Assembler()
        w, b = model.variable(Z.shape[1], planes), model.variable(planes)
        given_up, walls = model.variable(len(Z)), model.variable(int(outside.sum()), planes)
        model.require_nonneg(given_up[inside].reshape(-1, 1) * M[inside] - 1 - (Z[inside] @ w + b))
        model.require_nonneg(Z[outside] @ w + b - 1 + (1 - walls) * M[outside])
        model.require_zero(walls.sum(axis=1) + given_up[outside] - 1)
        norms, binaries = model.norm1(w, axis=1) / counting.units, [given_up, walls.ravel()]
        objective = norms.sum() + given_up @ (counting.C * samples.weights)
        if self.feature_price:
            binaries.append(used := model.variable(Z.shape[1]))
            model.require_nonneg(used - norms / ceiling)
            objective += used.sum() * self.feature_price
        model.minimize(objective * (_OBJECTIVE_SIZE / ceiling))

        unlimited = self.max_nodes is None and solver.seconds_left == np.inf
        answer = solver.search(
            model.build(),
            Affine.concatenate(binaries).variable,
            max_nodes=_DEFAULT_NODES if unlimited else self.max_nodes,
            seconds=_DEFAULT_SECONDS if unlimited else SEARCH_SHARE * solver.seconds_left,
        )
        answer = replace(answer, bound=answer.bound * ceiling / _OBJECTIVE_SIZE)
        if answer.x is None:
            return answer, None
        coef = coordinates.restore(w.value(answer.x).T)
        return answer, Polyhedra(coordinates.origin, coef[None], b.value(answer.x)[None])

    def _big_m(self, ceiling: float) -> Floats:
        """For each sample, how far its row can fail in some optimum.

        A plane meets its row at another sample of the same class, and ‖w‖₁ ≤ `ceiling` bounds the
        change between the two. A plane that meets none can be a constant, which fails by 2.
        """
        X, reach = self.samples.X, np.zeros(len(self.samples.X))
        for members in (self.samples.inside, self.samples.outside):
            own = X[members]
            reach[members] = np.maximum(own - own.min(axis=0), own.max(axis=0) - own).max(axis=1)
        return np.maximum(ceiling * reach, 2.0)
