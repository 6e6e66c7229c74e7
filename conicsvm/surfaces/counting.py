"""The objective that counts samples and features, and its local search by LPs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..conic import Assembler, Features, KKTReport, Outcome, Solver, Status
from ..conic.arrays import Floats, Mask
from ..models.coordinates import Coordinates
from .descent import ONE_START, Move, Start, best_of, descend
from .errors import NoSurfaceError
from .hinges import SMALL_OBJECTIVE
from .model import SurfaceResult
from .planes import Assignment, PlaneStep
from .samples import Samples
from .scales import TIE
from .shapes import Polyhedra

# A count is approached by the hinge t over (its last value + width), in one LP for each width.
_WIDTHS = (1.0, 0.5, 0.25, 0.1, 0.05)
_FEATURES_KEPT = 0.7  # from one run of those LPs to the next, so that the runs are few
_STAGES_SHARE = 0.7  # of the time left, so that the best of them can still be checked
_NEGLIGIBLE = 1e-6  # of a unit margin; a weight that moves no level by more is rounding


@dataclass(frozen=True, eq=False)
class Counting:
    """Σ_j ‖w_j‖₁ + C · (the weight with y g > −1) + feature_price · (the features used)."""

    samples: Samples
    n_planes: int
    C: float
    feature_price: float

    @cached_property
    def _varying(self) -> Mask:
        return np.asarray(np.ptp(self.samples.X, axis=0) > 0)

    @cached_property
    def units(self) -> Floats:
        """The length of one coordinate, for each feature that varies.

        That is its deviation, but no less than the length at which it is too dear to be used.
        """
        least = 1 / (self.C * self.samples.weights.sum())
        return np.asarray(np.sqrt(self.samples.cleaned.variances[self._varying]).clip(least))

    @cached_property
    def coordinates(self) -> Coordinates:
        """The features that vary, centred and in their `units`."""
        return self._coordinates(self.samples, self._varying)

    def improved(self, solver: Solver, start: Polyhedra) -> SurfaceResult[Polyhedra]:
        """The best that LPs reach from `start`, and no worse than it or than a constant."""
        branch = solver.branch(time_share=_STAGES_SHARE)
        stages = [self.rescaled(surface) for surface in (start, *self._stages(branch, start))]
        solver.merge(branch)
        checked = self.descend(solver, min(stages, key=lambda stage: stage[1])[0])
        return best_of([checked, self._constant(solver.tol)], solver.tol)

    def _stages(self, solver: Solver, surface: Polyhedra) -> Iterator[Polyhedra]:
        """Reweighted LPs at ever smaller widths; if features cost, on ever fewer of those."""
        features = self._varying
        while features.any():
            for width in _WIDTHS:
                if solver.exhausted:
                    return
                try:
                    yield (surface := self._reweighted(solver, surface, features, width))
                except NoSurfaceError:
                    return
            sizes = self._sizes(surface)
            count = int(_FEATURES_KEPT * np.sum(sizes > _NEGLIGIBLE)) if self.feature_price else 0
            largest = np.flatnonzero(self._varying)[np.argsort(-sizes, kind="stable")[:count]]
            features = np.isin(np.arange(features.size), largest)

    def _sizes(self, surface: Polyhedra) -> Floats:
        """By how much one unit of each varying feature moves the planes."""
        return np.asarray(np.abs(self.coordinates.reduce(surface.coef[0])).sum(axis=0))

    def descend(self, solver: Solver, start: Polyhedra) -> SurfaceResult[Polyhedra]:
        """Fix the binaries at a surface and solve for its planes, until the binaries stay."""
        surface, objective = self.rescaled(start)
        try:
            result = descend([Start(surface, self._fixed_binaries)], solver, ONE_START)
        except NoSurfaceError as error:
            return SurfaceResult.at(error.outcome, surface, objective)
        if result.status.verified or result.objective < objective:
            return result
        return SurfaceResult.at(result, surface, objective)

    def rescaled(self, surface: Polyhedra) -> tuple[Polyhedra, float]:
        """The best multiple of the surface, without its negligible weights, and its objective.

        Scaling also takes the samples that a solver leaves just short of the margin clear of it.
        """
        samples, origin = self.samples, self.coordinates.origin
        offset = surface.plane_levels(origin[None])[0]
        reach = np.abs(samples.X - origin).max(axis=0)
        coef = np.where(np.abs(surface.coef) * reach > _NEGLIGIBLE, surface.coef, 0.0)
        used = coef.any(axis=2) | (offset > 0)
        planes = Polyhedra(origin, coef, np.where(used, offset, -np.inf))
        margins = -samples.signs * planes.level(samples.X) if used.any() else samples.signs
        order = np.argsort(-margins, kind="stable")[: np.count_nonzero(margins > 0)]
        values = np.abs(coef).sum() / margins[order] - self.C * np.cumsum(samples.weights[order])
        factor = (1 + TIE) / margins[order[values.argmin()]] if order.size else 1.0
        scaled = Polyhedra(origin, coef * factor, np.where(used, offset * factor, -1.0))
        return scaled, self._objective(scaled)

    def _objective(self, surface: Polyhedra) -> float:
        features = np.count_nonzero(surface.coef.any(axis=(0, 1)))
        given_up = self.samples.count(~self._kept(surface))
        return float(np.abs(surface.coef).sum() + self.C * given_up + self.feature_price * features)

    def _kept(self, surface: Polyhedra) -> Mask:
        return np.asarray(self.samples.signs * surface.level(self.samples.X) <= -1)

    def _constant(self, tol: float) -> SurfaceResult[Polyhedra]:
        """Give up the lighter class. With w = 0 and no multipliers, its LP has no residual."""
        samples, origin = self.samples, self.coordinates.origin
        offset = np.full((1, self.n_planes), -1.0)
        offset[0, 0] = 1 if samples.count(samples.inside) < samples.count(samples.outside) else -1
        surface = Polyhedra(origin, np.zeros((*offset.shape, origin.size)), offset)
        exact = Outcome(status=Status.OPTIMAL, objective=0.0, kkt=KKTReport(0, 0, 0, 0, tol, 0))
        return SurfaceResult.at(exact, surface, self._objective(surface))

    def _fixed_binaries(self, solver: Solver, surface: Polyhedra) -> Move[Polyhedra]:
        """The least Σ‖w‖₁ with the same samples kept by the same planes and features."""
        kept = self._kept(surface)
        samples = self.samples.subset(kept)
        if not (samples.inside.any() and samples.outside.any()):
            return Move(self._constant(solver.tol), surface, settled=True)
        features = np.any(surface.coef[0], axis=0) if self.feature_price else self._varying
        found = self._step(solver, samples, features, surface, 1.0, hard=True)
        better, objective = self.rescaled(found.result.surface)
        return Move(SurfaceResult.at(found.result, better, objective), better)

    def _reweighted(
        self, solver: Solver, surface: Polyhedra, features: Mask, width: float
    ) -> Polyhedra:
        """An LP in which a sample or a feature costs about its price at its present size."""
        samples = self.samples
        hinges = np.maximum(1 + samples.signs * surface.level(samples.X), 0.0)
        reweighted = replace(samples, weights=samples.weights / (hinges + width))
        factors = 1 + self.feature_price * self.units / (self._sizes(surface) + width)
        return self._step(solver, reweighted, features, surface, factors, hard=False).result.surface

    def _step(
        self,
        solver: Solver,
        samples: Samples,
        features: Mask,
        near: Polyhedra,
        factors: Floats | float,
        *,
        hard: bool,
    ) -> Move[Polyhedra]:
        costs = (factors / (self.C * self.units))[features[self._varying]]
        coordinates, shape = self._coordinates(samples, features), (1, self.n_planes)
        step = _OneNormStep(samples, coordinates, shape, None, costs=costs, hard=hard)
        assignment = Assignment.best_for(near, samples, near.plane_levels(samples.X))
        # The last surface is a vertex, from which an interior-point run takes ten times as long.
        return step(solver, replace(assignment, near=None))

    def _coordinates(self, samples: Samples, features: Mask) -> Coordinates:
        origin, units = self.samples.cleaned.centroid(), self.units[features[self._varying]]
        axes = sparse.eye_array(origin.size, format="csr")[np.flatnonzero(features)]
        Z = (samples.X - origin)[:, features] / units
        forward, backward = (axes / units[:, None]).T.tocsr(), (axes * units[:, None]).tocsr()
        return Coordinates(Features(Z), origin, 1.0, forward, backward)


@dataclass(frozen=True, eq=False)
class _OneNormStep(PlaneStep):
    """Minimise Σ costs · |weights| plus the loss, or if `hard` with no loss allowed."""

    costs: Floats = field(kw_only=True)
    hard: bool = field(kw_only=True)

    def _state_penalty(self, model: Assembler) -> float | None:
        unit = float(self.costs.min() if self.hard else self.samples.weights.mean())
        model.minimize((model.abs(model.weights) * (self.costs / unit)).sum(), unit=SMALL_OBJECTIVE)
        return None if self.hard else 1 / unit
