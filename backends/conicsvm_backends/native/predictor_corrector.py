"""One predictor-corrector step of Mehrotra's method.

With μ = (sᵀy + τκ) / (degree + 1), each direction solves the linearised embedding:

    predictor   residuals → 0,             ds + H dy = −s
    centring    σ = (1 − α)³, where α is the predictor's longest step within the cones
    corrector   residuals → σ · residuals, ds + H dy = −s − (ds′ ∘ dy′ − σμ) / y

Primes mark the predictor, and the last term is taken in scaled variables on second-order cones.
τ and κ are one more such pair; dτ is eliminated by one extra solve with the same factor.
"""

from dataclasses import dataclass, replace

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, largest

from .iterate import Iterate
from .newton import NewtonSystem
from .scaling import Scaling

_LEAST_FRACTION, _MOST_FRACTION = 0.99, 0.9999  # of the way to the boundary; more as σ falls
_SOC_FRACTION = 0.98  # second-order cones lose accuracy for good near their boundary
_REFINE_BELOW = 1e-2  # until the error is this small, the system is well conditioned
_REFINEMENTS = 4  # each costs a solve, and a factor that needs more is too poor to use
_HARMLESS = 0.1  # an error of this share of a residual does not slow its fall
_USABLE = 5  # times the harmless error; such a step can still halve the residual


@dataclass(frozen=True, eq=False)
class Direction:
    """A change in each part of an iterate."""

    x: Floats
    y: Floats
    s: Floats
    tau: float
    kappa: float


class NewtonDirections:
    """Directions from an iterate. `newton` must be factored for `scaling`.

    Unless the method is `embedded`, τ stays at 1.
    """

    def __init__(
        self,
        program: FactoredProgram,
        newton: NewtonSystem,
        scaling: Scaling,
        at: Iterate,
        *,
        embedded: bool,
    ) -> None:
        self._program, self._newton, self._at = program, newton, at
        self._zero, self._embedded = scaling.cone.zero, embedded
        if embedded:
            # The response to a change in τ, found as an offset from the iterate to keep its digits.
            dx, dy, A_dx = newton.solve(-at.r_x, 2 * at.s - at.r_y)
            self._along_tau = at.x + dx, at.y + dy, at.s - at.r_y - A_dx
            self._tau_gradient = program.c + 2 * at.Px
            self._tau_pivot = 2 * at.kappa - at.r_tau - self._tau_row(dx, dy)

    def _tau_row(self, dx: Floats, dy: Floats) -> float:
        return float(self._tau_gradient @ dx + self._program.b @ dy)

    def towards(self, reduction: float, shift: Floats, kappa_shift: float = 0.0) -> Direction:
        """The Newton direction that cuts the residuals by `reduction`, with ds + H dy = −shift."""
        at, tau = self._at, 0.0
        r_y = reduction * at.r_y
        dx, dy, A_dx = self._newton.solve(-reduction * at.r_x, shift - r_y)
        ds = -r_y - A_dx
        if self._embedded:
            numerator = reduction * at.r_tau - kappa_shift + self._tau_row(dx, dy)
            tau = float(np.divide(numerator, self._tau_pivot))
            along_x, along_y, along_s = self._along_tau
            dx, dy, ds = dx + tau * along_x, dy + tau * along_y, ds + tau * along_s
        ds[self._zero] = 0.0
        return Direction(dx, dy, ds, tau, -kappa_shift - at.kappa * tau)

    def refined(self, step: Direction, reduction: float, accuracy: float) -> tuple[Direction, bool]:
        """Remove the rounding error that an ill-conditioned factor leaves in the equations."""
        program, at, zero = self._program, self._at, self._zero
        harmless_x = _HARMLESS * max(largest(at.r_x), accuracy / _HARMLESS * at.dual_scale)
        harmless_y = _HARMLESS * max(largest(at.r_y), accuracy)
        best, least, r_y = step, np.inf, np.zeros(step.y.size)
        for _ in range(_REFINEMENTS):
            r_x = program.quadratic_times(step.x) + program.transposed_times(step.y)
            r_x += step.tau * program.c + reduction * at.r_x
            if zero.stop:
                r_y[zero] = program.core.times(step.x[: program.core_size])[zero]
                r_y[zero] += reduction * at.r_y[zero] - step.tau * program.b[zero]
            error = max(largest(r_x) / harmless_x, largest(r_y[zero]) / harmless_y)
            if not error < least:
                break
            best, least = step, error
            if error <= 1:
                break
            dx, dy, A_dx = self._newton.solve(-r_x, -r_y)
            A_dx[zero] = 0.0
            step = replace(step, x=step.x + dx, y=step.y + dy, s=step.s - A_dx)
        return best, least <= _USABLE


class PredictorCorrector:
    """The `direction` from an iterate, and the `length` that keeps it inside the cones.

    The step is `accurate` if it solves its equations well enough to make progress.
    """

    def __init__(
        self, directions: NewtonDirections, scaling: Scaling, at: Iterate, accuracy: float
    ) -> None:
        self._scaling, self._at = scaling, at
        affine = directions.towards(1.0, at.s, at.kappa)
        centring = (1 - self._length(affine)) ** 3
        target = centring * (at.gap + at.kappa) / (scaling.cone.degree + 1)
        shift = at.s + scaling.correction(affine.s, affine.y, target)
        kappa_shift = at.kappa + affine.tau * affine.kappa - target
        self.direction, self.accurate = directions.towards(1 - centring, shift, kappa_shift), True
        if min(at.errors.values()) <= _REFINE_BELOW:
            self.direction, self.accurate = directions.refined(
                self.direction, 1 - centring, accuracy
            )
        fraction = max(_LEAST_FRACTION, min(1 - centring, _MOST_FRACTION))
        fraction = _SOC_FRACTION if scaling.second_order else fraction
        self.length = self._length(self.direction, fraction)

    def end(self) -> tuple[Floats, Floats, Floats, float]:
        """x, y, s and κ after the step, divided by the new τ."""
        at, change, length = self._at, self.direction, self.length
        tau = 1 + length * change.tau
        x, y, s = at.x + length * change.x, at.y + length * change.y, at.s + length * change.s
        return x / tau, y / tau, s / tau, (at.kappa + length * change.kappa) / tau

    def _length(self, step: Direction, fraction: float = 1.0) -> float:
        """The length, at most 1, that goes `fraction` of the way to the cones' boundary."""
        in_cones = self._scaling.inverse_step_limit(step.s, step.y)
        return fraction / max(in_cones, -step.tau, -step.kappa / self._at.kappa, fraction)
