"""Mehrotra's predictor-corrector method on the homogeneous self-dual embedding."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings
from conicsvm.conic.arrays import Floats, largest

from .newton import newton_system
from .scaling import Layout, Scaling
from .starts import cold_start, warm_start

_MOST_ITERATIONS = 200
_PATIENCE = 6  # iterations without progress, once rounding error has taken over


@dataclass(frozen=True)
class _Step:
    x: Floats
    y: Floats
    s: Floats
    tau: float
    kappa: float


class InteriorPoint:
    """One solve.

    The embedding adds τ and κ so that one method finds optima (κ → 0) and certificates (τ → 0).
    Each iterate is divided by its τ, so a certificate shows as an iterate that grows without end.
    """

    def __init__(self, program: FactoredProgram, settings: Settings) -> None:
        self._deadline = perf_counter() + (settings.time_limit or np.inf)
        self._program, self._settings = program, settings
        self._layout = Layout(program.cones)
        self._newton = newton_system(program)
        self._b_size, self._c_size = largest(program.b), largest(program.c)
        columns = program.column_sizes()
        self._column_sizes = np.where(columns > 0, columns, 1.0)

    @np.errstate(all="ignore")
    def solve(self) -> Answer:
        """Iterate until an optimum or a certificate is accurate enough, or progress ends."""
        start, layout = self._settings.start, self._layout
        if start and start.claim == Claim.SOLVED and layout.degree:
            self._x, self._y, self._s = warm_start(self._program, layout, start)
        else:
            self._x, self._y, self._s = cold_start(self._program, layout, self._newton)
        self._kappa = float(self._s @ self._y) / layout.degree if layout.degree else 1.0
        limit = min(self._settings.max_iter or _MOST_ITERATIONS, _MOST_ITERATIONS)
        best, least_error, idle = Answer(Claim.FAILED), np.inf, 0
        for iteration in range(limit + 1):
            error, claim = self._measure()
            if self._settings.verbose:
                print(f"{iteration:3d}  objective {self._objective:+.9e}  error {error:.1e}")
            current = Answer(claim, self._x, self._y, self._s, iteration, claim.value)
            if error <= self._settings.accuracy:
                return current
            if iteration == limit or perf_counter() > self._deadline:
                return replace(current, claim=Claim.LIMIT, message="limit reached")
            idle = 0 if error < 0.9 * least_error or least_error > 1e-5 else idle + 1
            if error < least_error:
                best, least_error = current, error
            if idle == _PATIENCE or not self._advance():
                break
        claim = Claim.STALLED if best.claim == Claim.SOLVED else best.claim
        return replace(best, claim=claim, iterations=iteration, message="no further progress")

    def _measure(self) -> tuple[float, Claim]:
        """The iterate's relative error as a solution or as a certificate, whichever is least."""
        program, x, y, s = self._program, self._x, self._y, self._s
        self._Px, pull, moved = (
            program.quadratic_times(x),
            program.transposed_times(y),
            program.times(x),
        )
        self._r_x, self._r_y = self._Px + pull + program.c, moved + s - program.b
        curvature, cost, price = float(x @ self._Px), float(program.c @ x), float(program.b @ y)
        self._r_tau = self._kappa + cost + price + curvature
        self._objective, self._gap = curvature / 2 + cost, float(s @ y)

        tiny = 1e-4 * self._b_size * self._c_size if not curvature else 1e-300
        unit = (
            program.objective_unit if program.objective_unit is not None else min(tiny or 1.0, 1e-4)
        )
        size = max(abs(self._objective), abs(curvature / 2 + price), unit, 1e-300)
        gradient = max(self._c_size, largest(self._Px)) or 1.0
        self._dual_scale = max(min(gradient, size / (largest(x) or 1.0)), 1e-4 * gradient)
        primal = largest(self._r_y) / (min(self._b_size, 1.0) or 1.0)
        gap = (self._gap + abs(x @ self._r_x) + abs(y @ self._r_y)) / size
        # Residuals need only pass the check, but a small gap buys accurate margins.
        errors = [
            (max(0.1 * primal, 0.1 * largest(self._r_x) / self._dual_scale, gap), Claim.SOLVED)
        ]
        if price < 0:
            residual = largest(pull / self._column_sizes) * self._b_size / -price
            errors.append((100 * residual, Claim.INFEASIBLE))
        if cost < 0:
            residual = max(largest(moved + s), largest(self._Px)) * self._c_size / -cost
            errors.append((1000 * residual, Claim.UNBOUNDED))
        return min(errors)

    def _advance(self) -> bool:
        """Take one step; False if none can be computed."""
        scaling = Scaling(self._layout, self._s, self._y)
        try:
            self._newton.factor(scaling)
        except np.linalg.LinAlgError:
            return False
        # The response to a change in τ, found as an offset from the iterate to keep its digits.
        dx, dy, moved = self._newton.solve(-self._r_x, 2 * self._s - self._r_y)
        self._along_tau = dx, dy, -self._r_y - moved
        self._tau_gradient = self._program.c + 2 * self._Px
        self._tau_pivot = 2 * self._kappa - self._r_tau - self._tau_row(dx, dy)

        affine = self._direction(1.0, self._s, self._kappa)
        centring = (1 - self._length(scaling, affine)) ** 3
        target = centring * (self._gap + self._kappa) / (self._layout.degree + 1)
        shift = self._s + scaling.correction(affine.s, affine.y, target)
        kappa_shift = self._kappa + affine.tau * affine.kappa - target
        step = self._refined(self._direction(1 - centring, shift, kappa_shift), 1 - centring)
        # Second-order cones lose accuracy for good once an iterate comes too near their boundary.
        fraction = 0.98 if self._layout.second_order else max(0.99, 1 - max(centring, 1e-4))
        length = self._length(scaling, step, fraction)
        if not (length > 1e-7 and np.isfinite(step.tau)):
            return False
        tau = 1 + length * step.tau
        self._x = (self._x + length * step.x) / tau
        self._y = (self._y + length * step.y) / tau
        self._s = (self._s + length * step.s) / tau
        self._kappa = (self._kappa + length * step.kappa) / tau
        return True

    def _tau_row(self, dx: Floats, dy: Floats) -> float:
        return float(self._tau_gradient @ dx + self._program.b @ dy)

    def _direction(self, reduction: float, shift: Floats, kappa_shift: float) -> _Step:
        """The Newton step that cuts the residuals by `reduction`, with ds + H dy = −shift."""
        r_y = reduction * self._r_y
        dx, dy, moved = self._newton.solve(-reduction * self._r_x, shift - r_y)
        numerator = reduction * self._r_tau - kappa_shift + self._tau_row(dx, dy)
        tau = float(np.divide(numerator, self._tau_pivot))
        along_x, along_y, along_s = self._along_tau
        ds = tau * (self._s + along_s) - r_y - moved
        ds[self._layout.zero] = 0.0
        dx, dy = dx + tau * (self._x + along_x), dy + tau * (self._y + along_y)
        return _Step(dx, dy, ds, tau, -kappa_shift - self._kappa * tau)

    def _refined(self, step: _Step, reduction: float) -> _Step:
        """Remove the rounding error that an ill-conditioned factor leaves in the dual equation."""
        program = self._program
        allowed = 0.1 * max(largest(self._r_x), self._settings.accuracy * self._dual_scale)
        best, least = step, np.inf
        for _ in range(4):
            error = program.quadratic_times(step.x) + program.transposed_times(step.y)
            error += step.tau * program.c + reduction * self._r_x
            if not (size := largest(error)) < least:
                break
            best, least = step, size
            if size <= allowed:
                break
            dx, dy, moved = self._newton.solve(-error, np.zeros(step.y.size))
            moved[self._layout.zero] = 0.0
            step = replace(step, x=step.x + dx, y=step.y + dy, s=step.s - moved)
        return best

    def _length(self, scaling: Scaling, step: _Step, fraction: float = 1.0) -> float:
        """The step length, at most 1, that goes `fraction` of the way to the cones' boundary."""
        overshoot = max(scaling.overshoot(step.s, step.y), -step.tau, -step.kappa / self._kappa)
        return fraction / max(overshoot, fraction)
