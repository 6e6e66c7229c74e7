"""Newton's directions for the linearised embedding; `interior_point` has its residuals.

    P dx + Aᵀdy + c dτ = −ρ r_x,    A dx + ds − b dτ = −ρ r_y,    ds + H dy = −shift,

for the share ρ of the residuals that is to go. τ and κ are one more complementary pair, and dτ is
eliminated by one extra solve with the same factor.
"""

from typing import NamedTuple

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats, largest

from .iterate import Iterate
from .linear import NewtonSystem
from .scaling import Scaling
from .tuning import REFINEMENT


class Direction(NamedTuple):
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
        harmless_x = REFINEMENT.harmless * max(
            largest(at.r_x), accuracy / REFINEMENT.harmless * at.dual_scale
        )
        harmless_y = REFINEMENT.harmless * max(largest(at.r_y), accuracy)
        best, least, r_y = step, np.inf, np.zeros(step.y.size)
        for _ in range(REFINEMENT.refinements):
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
            step = step._replace(x=step.x + dx, y=step.y + dy, s=step.s - A_dx)
        return best, least <= REFINEMENT.usable
