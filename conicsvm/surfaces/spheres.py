"""Spherical separation. With a free centre, each model is one convex program.

Put t = r − ‖x0‖². Then ‖x − x0‖² − r = ‖x‖² − 2xᵀx0 − t is affine in (x0, t), so the programs'
variables are θ = −2x0 and the bias −t. Every loss is then convex, and so is r = t + ‖x0‖².

Only the constraint r ≥ 0, or q ≤ r, is not convex, and it is dropped. If the optimum broke it, all
m samples of X+ would be in error, since no squared distance is negative. But then:

- In z_S1, raising r by a small δ costs δ, saves Cmδ and leaves X− alone. With Cm > 1 that gains.
- z_S2 has ρ² in place of r², with ρ ≥ r. Raising r to 0 leaves ρ = 0 and lowers the loss.
- In z_S3, raising r − q by δ with r + q held costs (1 + λ)δ/2, saves Cmδ and leaves X− alone. If q
  is already 0, raising r alone costs λδ. With Cm ≥ (1 + λ)/2 neither step loses, and a C at which
  the printed model is bounded meets that for λ = 0.

So an optimum of the relaxation meets the dropped constraint, and is a global optimum of the model.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..conic import Affine, Outcome, Solver
from ..conic.arrays import Floats, Mask
from ..models.coordinates import Coordinates
from . import sphere_prices as prices
from .fixed_spheres import Distances
from .hinges import SMALL_OBJECTIVE, HingeProgram, objective_factor, run
from .model import SurfaceModel, SurfaceResult
from .samples import Samples
from .shapes import Sphere
from .wild_cells import vouched, without_far_rows

_FLAT = 1e-2  # backends are asked for this share of tol, so a smaller curvature is their rounding
_MARGIN_SHARE = 0.3  # see `margin_price`: a clear margin that still leaves most samples outside it


@dataclass(frozen=True, eq=False, kw_only=True)
class _SphereModel(SurfaceModel[Sphere]):
    """`center` is None for a free centre, or a point, or "inside" for the centroid of X+."""

    C: float | None = None
    center: ArrayLike | str | None = None

    kind = Sphere

    def _origin(self) -> Floats:
        return self.samples.point("inside" if self.center is None else self.center, "center")


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginSphere(_SphereModel):
    """Minimise ½(μκ² + ‖w‖²) + C Σ (1 + y_i f(x_i))₊, f = κ‖x − c‖² + wᵀ(x − c) + b, over κ ≥ 0.

    c is the centroid of X+; a fixed `center` is c, with w = 0. It is one QP, bounded on any data.
    For C = None and `curvature_penalty` (μ) = None, see `margin_parameters`.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C, center, curvature_penalty
        As in `SphericalClassifier`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(MarginSphere(samples, C=10)).surface.level(samples.X[samples.inside]).max() < 0
    np.True_
    """

    curvature_penalty: float | None = None

    def _solve(self, solver: Solver) -> SurfaceResult[Sphere]:
        C, mu = prices.margin_parameters(self.samples, self.C, self.curvature_penalty)
        return without_far_rows(
            self.samples, solver, lambda rows: self._best_sphere(solver, rows, C, mu)
        )

    def _best_sphere(
        self, solver: Solver, rows: Mask, C: float, mu: float
    ) -> SurfaceResult[Sphere]:
        samples = self.samples if rows.all() else self.samples.subset(rows)
        coordinates = Coordinates.rigid(samples.X, self._origin())
        area = coordinates.Z.shape[1] * coordinates.scale**2 + prices.least_area(samples, C, mu)
        squares = np.sum(coordinates.Z**2, axis=1) * coordinates.scale**2 / area
        free = self.center is None
        program = HingeProgram(
            np.column_stack([squares, coordinates.Z]) if free else squares[:, None]
        )
        program.require_nonneg(program.theta[0])
        stiffness = np.ones(program.theta.size)
        stiffness[0] = mu * (coordinates.scale / area) ** 2
        price = C * coordinates.scale**2
        program.unit_margin(samples.signs, samples.weights, price, stiffness)
        if self._start:
            program.suggest_levels(self._start.level(samples.X))
        solution = run(solver, program)

        theta = solution.value(program.theta)
        linear = coordinates.restore(theta[1:]) if free else np.zeros(coordinates.origin.size)
        bias = float(solution.value(program.bias))
        sphere = Sphere(coordinates.origin, max(float(theta[0]), 0) / area, linear, bias, 1.0)

        def objective(sphere: Sphere) -> float:
            size_term = (mu * sphere.curvature**2 + linear @ linear) / 2
            return float(size_term + C * samples.loss(sphere.level(samples.X)))

        # An interior-point method leaves κ just above 0 where the optimum is a hyperplane. But at
        # a wild cell even so small a κ can matter.
        if theta[0] <= _FLAT * solver.tol * np.linalg.norm(theta):
            flat = replace(sphere, curvature=0.0)
            sphere = flat if objective(flat) <= objective(sphere) * (1 + solver.tol) else sphere
        if self.samples.extreme[rows].any():
            recomputed = objective(sphere) * coordinates.scale**2 * objective_factor(price)
            solution = vouched(solution, recomputed)
        parameters = {"C": C, "curvature_penalty": mu}
        return SurfaceResult.at(solution, sphere, objective(sphere), parameters=parameters)


@dataclass(frozen=True, eq=False)
class SphereS1(_SphereModel):
    """Minimise z_S1 = r + C Σ (y_i (‖x_i − x0‖² − r))₊ over r ≥ 0. It needs C·m > 1; None is 1.

    A free centre is one QP, and a fixed one is found by sorting.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C, center
        As in `SphericalClassifier`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> round(solve(SphereS1(samples, C=10)).objective, 4)
    0.5
    """

    def _solve(self, solver: Solver) -> SurfaceResult[Sphere]:
        samples, C, origin = self.samples, self.C or 1.0, self._origin()
        prices.require_radius(samples, C)
        if self.center is None:
            program = SphereProgram(Coordinates.rigid(samples.X, origin))
            program.charge(samples.signs, samples.weights, C, radius_penalty=1.0)
            outcome, sphere = program.solve(solver, self._start)
        else:
            outcome, sphere = Distances.of(samples, origin).solve_s1(C, solver.tol)
        objective = sphere.r + C * samples.loss(sphere.excess(samples.X), margin=0.0)
        return SurfaceResult.at(outcome, sphere, objective, parameters={"C": C})


@dataclass(frozen=True, eq=False)
class SphereS2(_SphereModel):
    """Minimise z_S2 = r² + C Σ (y_i (‖x_i − x0‖² − r))₊² over r ≥ 0. C = None is 1.

    A free centre is one SOCP, and a fixed one is found by sorting.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C, center
        As in `SphericalClassifier`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(SphereS2(samples)).optimum
    'global'
    """

    def _solve(self, solver: Solver) -> SurfaceResult[Sphere]:
        samples, C, origin = self.samples, self.C or 1.0, self._origin()
        if self.center is None:
            program = SphereProgram(Coordinates.rigid(samples.X, origin))
            program.charge_squares(samples.signs, samples.weights, C)
            outcome, sphere = program.solve(solver)
        else:
            outcome, sphere = Distances.of(samples, origin).solve_s2(C, solver.tol)
        errors = np.maximum(samples.signs * sphere.excess(samples.X), 0.0)
        objective = sphere.r**2 + C * samples.weights @ errors**2
        return SurfaceResult.at(outcome, sphere, objective, parameters={"C": C})


@dataclass(frozen=True, eq=False, kw_only=True)
class SphereS3(_SphereModel):
    """Minimise λr + z_S3 = λr − q + C Σ (y_i (‖x_i − x0‖² − r) + q)₊ over 0 ≤ q ≤ r.

    `radius_penalty` is λ. At 0 this is the printed model, one LP, which is bounded only for some
    data and C; None is then C = 1. For 0 < λ < 1 it is one QP, and C = None chooses a C that gives
    a margin. A fixed centre is found by sorting.

    Parameters
    ----------
    samples, start
        As in `SurfaceModel`.
    C, center, radius_penalty
        As in `SphericalClassifier`.

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, 1], [5, 0], [-5, 0], [0, 5], [0, -5]]
    >>> samples = Samples.of(X, [1, 1, 1, -1, -1, -1, -1])
    >>> solve(SphereS3(samples, radius_penalty=0.1)).optimum
    'global'
    """

    radius_penalty: float = 0.0

    def _solve(self, solver: Solver) -> SurfaceResult[Sphere]:
        samples, origin, penalty = self.samples, self._origin(), self.radius_penalty
        prices.require_radius_penalty(penalty)
        C = self.C or (
            prices.margin_price(samples, solver, penalty, _MARGIN_SHARE) if penalty else 1.0
        )
        if self.center is None:
            prices.require_bounded(samples, solver, C, penalty)
            program = SphereProgram(Coordinates.rigid(samples.X, origin), with_margin=True)
            program.charge(samples.signs, samples.weights, C, penalty)
            outcome, sphere = program.solve(solver, self._start)
        else:
            fixed = Distances.of(samples, origin)
            outcome, sphere = fixed.solve_s3(C, penalty, solver.tol)
        objective = s3_objective(sphere, samples, C, penalty)
        result = SurfaceResult.at(outcome, sphere, objective, parameters={"C": C})
        if sphere.band or not result.status.verified:
            return result
        free = self.center is None
        span = prices.free_range(samples, solver, penalty) if free else fixed.margin_range(penalty)
        return result.with_caveat(prices.no_margin(C, *span))


def s3_objective(
    sphere: Sphere, samples: Samples, C: float, radius_penalty: float, C_unlabelled: float = 0.0
) -> float:
    """λr + z_S3, with the term of the unlabelled samples if there are any."""
    excess, q = sphere.excess(samples.X), sphere.q
    loss = C * samples.loss(excess, q) + C_unlabelled * samples.unlabelled_loss(excess, q)
    return radius_penalty * sphere.r - q + loss


class SphereProgram(HingeProgram):
    """The paper's spheres with a free centre. Rescaling the data leaves their C as it is."""

    def __init__(self, coordinates: Coordinates, *, with_margin: bool = False) -> None:
        super().__init__(coordinates.Z)
        self._coordinates = coordinates
        self._squared_norms = np.sum(coordinates.Z**2, axis=1)
        self._band = self.variable() if with_margin else Affine.of(0.0)
        if with_margin:
            self.require_nonneg(self._band)

    def charge(self, signs: Floats, weights: Floats, C: float, radius_penalty: float) -> None:
        """Minimise λr − q + C Σ weight · (y e + q)₊."""
        self.hinges(signs, weights, C, self._band, known=self._squared_norms)
        squares = self.theta * (np.sqrt(radius_penalty) / 2) if radius_penalty else None
        self.minimize(
            self.bias * -radius_penalty - self._band, squares=squares, unit=SMALL_OBJECTIVE
        )

    def charge_squares(self, signs: Floats, weights: Floats, C: float) -> None:
        """Minimise ρ² + C Σ weight · (y e)₊² with ρ ≥ r. Squared slacks need plain rows."""
        # Lengths are in units of a typical one here, which keeps the cone's two sides alike.
        unit = float(self._squared_norms.mean())
        errors, bound = self.variable(signs.size), self.variable()
        excess = (self._coordinates.Z @ self.theta + self.bias + self._squared_norms) / unit
        self.require_nonneg(errors - excess * signs)
        self.require_square(self.theta / (2 * np.sqrt(unit)), bound + self.bias / unit)
        self.minimize(squares=Affine.concatenate([bound, errors * np.sqrt(C * weights)]))

    def _start_near(self, sphere: Sphere) -> None:
        origin, unit = self._coordinates.origin, sphere.curvature * self._coordinates.scale**2
        linear = sphere.linear + 2 * sphere.curvature * (origin - sphere.origin)
        self.suggest(self.theta, self._coordinates.reduce(linear) / unit)
        self.suggest(self.bias, sphere.excess(origin[None])[0] / unit)
        self.suggest(self._band, sphere.band / unit)

    def solve(self, solver: Solver, near: Sphere | None = None) -> tuple[Outcome, Sphere]:
        """The checked solution and its sphere, in the user's units. `near` only saves time."""
        if near and near.curvature:
            self._start_near(near)
        solution, area = run(solver, self), self._coordinates.scale**2
        theta, bias = solution.value(self.theta), float(solution.value(self.bias))
        r, q = float(theta @ theta) / 4 - bias, float(solution.value(self._band))
        q = q if q > solver.tol * float(self._squared_norms.mean()) else 0.0
        # Where r − q < 0 is optimal too, as at the least C, raising it to 0 costs nothing.
        if r < q:
            middle = max(r + q, 0.0) / 2
            bias, q = bias + r - middle, middle if q else 0.0
        linear = self._coordinates.restore(theta) * area
        sphere = Sphere(self._coordinates.origin, 1.0, linear, bias * area, q * area)
        return solution, replace(sphere, lift=sphere.margin**2)
