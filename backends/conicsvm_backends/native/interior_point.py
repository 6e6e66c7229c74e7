"""Mehrotra's predictor-corrector method on the homogeneous self-dual embedding."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from conicsvm.conic import Answer, Claim, FactoredProgram, Settings
from conicsvm.conic.arrays import Floats, largest

from .newton import fastest_system, steadier_system
from .scaling import Layout, Scaling
from .starts import cold_start, warm_start

_MOST_ITERATIONS = 200
_PATIENCE = 5  # iterations without progress, once rounding error has taken over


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
        # A plain QP nearly always has an optimum, so τ stays at 1 until steps get short.
        self._embedded = program.core.P is None or bool(program.cones.soc)
        self._layout = Layout(program.cones)
        self._newton = fastest_system(program)
        self._b_size, self._c_size = largest(program.b), largest(program.c)
        columns = program.column_sizes()
        rows = program.row_terms(np.ones(columns.size))
        self._row_sizes = program.cones.pooled(np.where(rows > 0, np.minimum(rows, 1.0), 1.0))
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
        settings, idle = self._settings, 0
        best: dict[Claim, tuple[float, Answer]] = {}
        for iteration in range(_MOST_ITERATIONS):
            errors = self._measure()
            claim = min(errors, key=errors.__getitem__)
            if settings.verbose:
                print(f"{iteration:3d}  {self._objective:+.9e}  {claim} to {errors[claim]:.1e}")
            current = Answer(claim, self._x, self._y, self._s, iteration, claim.value)
            if errors[claim] <= settings.accuracy:
                return current
            if iteration == settings.max_iter or perf_counter() > self._deadline:
                return replace(current, claim=Claim.LIMIT, message="limit reached")
            idle += 1
            self._embedded |= iteration >= 20
            for kind, error in errors.items():
                if error < (least := best[kind][0] if kind in best else np.inf):
                    best[kind] = error, replace(current, claim=kind)
                    idle *= error > 0.9 * least
            nearly_done = any(error < 1e-5 for error, _ in best.values())
            if idle > (_PATIENCE if nearly_done else 8 * _PATIENCE) or not self._advance():
                break
        if not best:
            return Answer(Claim.FAILED, message="no finite starting point")
        # A solution that is nearly right outranks a certificate: thin margins resemble both.
        _, answer = min(
            best.values(), key=lambda each: each[0] * (1e-3 if each[1].claim == Claim.SOLVED else 1)
        )
        claim = Claim.STALLED if answer.claim == Claim.SOLVED else answer.claim
        return replace(answer, claim=claim, iterations=iteration, message="no further progress")

    def _measure(self) -> dict[Claim, float]:
        """The iterate's relative error as a solution, and as each certificate that it could be."""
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
        primal = largest(self._r_y / self._row_sizes) / (min(self._b_size, 1.0) or 1.0)
        gap = (
            self._gap + 0.1 * (np.abs(x) @ np.abs(self._r_x) + np.abs(y) @ np.abs(self._r_y))
        ) / size
        # Residuals need only pass the check, but a small gap buys accurate margins.
        residual = max(primal, largest(self._r_x) / self._dual_scale)
        errors = {Claim.SOLVED: max(0.1 * residual, gap)}
        if price < 0:
            errors[Claim.INFEASIBLE] = (
                100 * largest(pull / self._column_sizes) * self._b_size / -price
            )
        if cost < 0:
            residual = max(largest((moved + s) / self._row_sizes), largest(self._Px))
            errors[Claim.UNBOUNDED] = 1000 * residual * self._c_size / -cost
        self._error, self._least_error = errors[Claim.SOLVED], min(errors.values())
        return errors

    def _advance(self) -> bool:
        """Take one step; False if none can be computed."""
        scaling = Scaling(self._layout, self._s, self._y)
        step, length, accurate = self._predict_and_correct(scaling)
        if length < 0.05 and not self._embedded:
            self._embedded = True
            step, length, accurate = self._predict_and_correct(scaling)
        # A point that will pass the check anyway is not worth a slower factorisation.
        troubled = not (accurate and length > 1e-4) and self._error > 10 * self._settings.accuracy
        if troubled and (steadier := steadier_system(self._program, self._newton)):
            self._newton = steadier
            step, length, _ = self._predict_and_correct(scaling)
        if step is None or not (length > 1e-7 and np.isfinite(step.tau)):
            return False
        tau = 1 + length * step.tau
        self._x = (self._x + length * step.x) / tau
        self._y = (self._y + length * step.y) / tau
        self._s = (self._s + length * step.s) / tau
        self._kappa = (self._kappa + length * step.kappa) / tau
        return True

    def _predict_and_correct(self, scaling: Scaling) -> tuple[_Step | None, float, bool]:
        """A step, its length, and whether it solves its equations well enough to make progress."""
        try:
            self._newton.factor(scaling)
        except np.linalg.LinAlgError:
            return None, 0.0, False
        if self._embedded:
            # The response to a change in τ, found as an offset from the iterate to keep its digits.
            dx, dy, moved = self._newton.solve(-self._r_x, 2 * self._s - self._r_y)
            self._along_tau = self._x + dx, self._y + dy, self._s - self._r_y - moved
            self._tau_gradient = self._program.c + 2 * self._Px
            self._tau_pivot = 2 * self._kappa - self._r_tau - self._tau_row(dx, dy)
        affine = self._direction(1.0, self._s, self._kappa)
        centring = (1 - self._length(scaling, affine)) ** 3
        target = centring * (self._gap + self._kappa) / (self._layout.degree + 1)
        shift = self._s + scaling.correction(affine.s, affine.y, target)
        kappa_shift = self._kappa + affine.tau * affine.kappa - target
        step, error = self._refined(self._direction(1 - centring, shift, kappa_shift), 1 - centring)
        # Second-order cones lose accuracy for good once an iterate comes too near their boundary.
        fraction = 0.98 if self._layout.second_order else max(0.99, 1 - max(centring, 1e-4))
        return step, self._length(scaling, step, fraction), error <= 5

    def _tau_row(self, dx: Floats, dy: Floats) -> float:
        return float(self._tau_gradient @ dx + self._program.b @ dy)

    def _direction(self, reduction: float, shift: Floats, kappa_shift: float) -> _Step:
        """The Newton step that cuts the residuals by `reduction`, with ds + H dy = −shift."""
        r_y = reduction * self._r_y
        dx, dy, moved = self._newton.solve(-reduction * self._r_x, shift - r_y)
        ds, tau = -r_y - moved, 0.0
        if self._embedded:
            numerator = reduction * self._r_tau - kappa_shift + self._tau_row(dx, dy)
            tau = float(np.divide(numerator, self._tau_pivot))
            along_x, along_y, along_s = self._along_tau
            dx, dy, ds = dx + tau * along_x, dy + tau * along_y, ds + tau * along_s
        ds[self._layout.zero] = 0.0
        return _Step(dx, dy, ds, tau, -kappa_shift - self._kappa * tau)

    def _refined(self, step: _Step, reduction: float) -> tuple[_Step, float]:
        """Remove the rounding error that an ill-conditioned factor leaves in the equations.

        Also returns what is left of it, as a multiple of what is harmless.
        """
        program, zero, accuracy = self._program, self._layout.zero, self._settings.accuracy
        allowed = 0.1 * max(largest(self._r_x), 10 * accuracy * self._dual_scale)
        allowed_zero = 0.1 * max(largest(self._r_y), accuracy)
        if self._least_error > 1e-2:  # far from the end the system is well conditioned
            return step, 0.0
        best, least, r_y = step, np.inf, np.zeros(step.y.size)
        for _ in range(4):
            r_x = program.quadratic_times(step.x) + program.transposed_times(step.y)
            r_x += step.tau * program.c + reduction * self._r_x
            if zero.stop:
                r_y[zero] = program.core.times(step.x[: program.core_size])[zero]
                r_y[zero] += reduction * self._r_y[zero] - step.tau * program.b[zero]
            if (
                not (error := max(largest(r_x) / allowed, largest(r_y[zero]) / allowed_zero))
                < least
            ):
                break
            best, least = step, error
            if error <= 1:
                break
            dx, dy, moved = self._newton.solve(-r_x, -r_y)
            moved[zero] = 0.0
            step = replace(step, x=step.x + dx, y=step.y + dy, s=step.s - moved)
        return best, least

    def _length(self, scaling: Scaling, step: _Step, fraction: float = 1.0) -> float:
        """The step length, at most 1, that goes `fraction` of the way to the cones' boundary."""
        overshoot = max(scaling.overshoot(step.s, step.y), -step.tau, -step.kappa / self._kappa)
        return fraction / max(overshoot, fraction)
