"""Max-min separation on the samples that conic functions find to be near the boundary."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..conic import Solver
from ..conic.arrays import Mask
from ..models.sequence import Round, iterate
from .conic_functions import SoftConicFunctions
from .errors import NoSurfaceError
from .model import SurfaceResult
from .polyhedra import MarginPolyhedra
from .shapes import Polyhedra


class _Border(NamedTuple):
    """The rows for the next fit, and the last fit."""

    rows: Mask
    fit: SurfaceResult[Polyhedra] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ConicMaxMin(MarginPolyhedra):
    """The objective of `MarginPolyhedra`, searched on a growing part of the samples.

    The first part is the half of each class that is nearest, by |g|, to the surface of
    `SoftConicFunctions` with a function for each polyhedron. After each fit, the other samples that
    have a loss join it. When none has, the objective on the part is that on all. `history` is the
    objective on each part.

    Parameters
    ----------
    samples, start, n_planes, n_polyhedra, C, search
        As in `MarginPolyhedra`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(ConicMaxMin(samples, C=10)).optimum
    'local'
    """

    n_polyhedra: int = 2

    def _solve(self, solver: Solver) -> SurfaceResult[Polyhedra]:
        samples, C = self.samples, self.samples.price(self.C)
        # The part grows in every round, so the rounds never run out.
        first = _Border(self._nearest_halves(solver))
        path = iterate(self._fit_and_grow, first, solver, len(samples.X))
        fits = [border.fit for border in path.states if border.fit]
        if not fits:
            return SurfaceResult.at(path.outcome, None, np.nan)
        surface = fits[-1].surface
        return replace(
            fits[-1],
            status=path.outcome.status,
            reason=path.outcome.reason,
            objective=float(
                np.sum(surface.coef**2) / 2 + C * samples.loss(surface.level(samples.X))
            ),
            history=np.array([fit.objective for fit in fits]),
        )

    def _nearest_halves(self, solver: Solver) -> Mask:
        samples = self.samples
        functions = SoftConicFunctions(
            samples, n_functions=self.n_polyhedra, C=self.C, seed=self.search.seed
        )
        distances = np.abs(functions._solve(solver).surface.level(samples.X))
        rows = np.zeros(len(distances), dtype=bool)
        for members in (samples.inside, samples.outside):
            rows |= members & (distances <= np.median(distances[members]))
        return rows

    def _fit_and_grow(self, solver: Solver, border: _Border) -> Round[_Border]:
        samples = self.samples
        model = MarginPolyhedra(
            samples.subset(border.rows),
            n_planes=self.n_planes,
            n_polyhedra=self.n_polyhedra,
            C=samples.price(self.C),
            start=border.fit or self.start,
            search=replace(self.search, n_init=1) if border.fit else self.search,
        )
        try:
            fit = model._solve(solver)
        except NoSurfaceError as error:
            return Round(error.outcome)
        missed = ~border.rows & (1 + samples.signs * fit.surface.level(samples.X) > 0)
        return Round(fit, _Border(border.rows | missed, fit), last=not missed.any())
