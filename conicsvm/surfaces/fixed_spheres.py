"""The paper's spheres about a fixed centre, by one sort of the distances."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..conic import KKTReport, Outcome, Status
from ..conic.arrays import Floats, Mask
from .errors import IllPosedError
from .samples import Samples
from .shapes import Sphere

_PROBE = 1e-6  # of the largest squared distance


@dataclass(frozen=True, eq=False)
class Distances:
    """0 and the samples' squared distances d in rising order, with each class's weight at each.

    In terms of inner = r − q and outer = r + q, every objective here is convex with its kinks at
    these values, so its minimum is where a running sum of the weights changes sign.
    """

    center: Floats
    d: Floats
    inside: Floats
    outside: Floats

    @classmethod
    def of(cls, samples: Samples, center: Floats) -> Distances:
        """Sort the samples by their distance from `center`."""
        squares = np.append(np.sum((samples.X - center) ** 2, axis=1), 0.0)
        d, place = np.unique(squares, return_inverse=True)
        inside, outside = (
            np.bincount(place[:-1], samples.weights * rows, d.size).astype(float)
            for rows in (samples.inside, samples.outside)
        )
        return cls(center, d, inside, outside)

    def solve_s1(self, C: float, tol: float) -> tuple[Outcome, Sphere]:
        """Minimise z_S1 over r."""
        r = self._first(self._within - self._beyond >= -1 / C)
        return self._checked(r, r, tol, lambda a, b: b + C * self._loss(a, b), closed=True)

    def solve_s2(self, C: float, tol: float) -> tuple[Outcome, Sphere]:
        """Minimise z_S2 over r. Half its derivative is linear between the distances."""
        rises = (1 + C * (self._within + self._beyond))[:-1] * np.diff(self.d)
        slopes = np.append(0.0, np.cumsum(rises)) - C * self.inside @ self.d
        r = float(np.interp(0.0, slopes, self.d))
        return self._checked(r, r, tol, lambda a, b: b**2 + C * self._loss(a, b, 2), closed=True)

    def solve_s3(self, C: float, penalty: float, tol: float) -> tuple[Outcome, Sphere]:
        """Minimise λr + z_S3 over 0 ≤ q ≤ r."""
        least = self.margin_range(penalty)[0]
        if least * (1 - 1e-12) > C:
            raise IllPosedError(
                f"z_S3 is unbounded at C = {C:g}: the margin gains more than all the samples "
                f"outside can lose. Use C ≥ {least:.6g}.",
                (least, np.inf),
            )
        inner = self._first(C * self._beyond < (1 + penalty) / 2)
        outer = self._first(C * self._within >= (1 - penalty) / 2 * (1 - 1e-9))
        if inner > outer:
            inner = outer = self._first(self._within - self._beyond >= -penalty / C)

        def objective(a: float, b: float) -> float:
            return (penalty * (a + b) - (b - a)) / 2 + C * self._loss(a, b)

        return self._checked(inner, outer, tol, objective, closed=False)

    def margin_range(self, penalty: float) -> tuple[float, float]:
        """The C from which z_S3 is bounded, and below which it has q > 0."""
        errors = np.maximum(self._beyond / (1 + penalty), self._within / (1 - penalty))
        fewest = float(errors[:-1].min(initial=errors[-1]))
        return (1 - penalty) / (2 * float(self.outside.sum())), 0.5 / fewest if fewest else np.inf

    @property
    def _beyond(self) -> Floats:
        """The weight of X+ farther than each d."""
        return np.append(np.cumsum(self.inside[:0:-1])[::-1], 0.0)

    @property
    def _within(self) -> Floats:
        """The weight of X− no farther than each d."""
        return np.cumsum(self.outside)

    def _first(self, holds: Mask) -> float:
        return float(self.d[np.argmax(holds)])

    def _loss(self, inner: float, outer: float, power: int = 1) -> float:
        escaped, intruded = np.maximum(self.d - inner, 0.0), np.maximum(outer - self.d, 0.0)
        return float(self.inside @ escaped**power + self.outside @ intruded**power)

    def _checked(
        self,
        inner: float,
        outer: float,
        tol: float,
        objective: Callable[[float, float], float],
        *,
        closed: bool,
    ) -> tuple[Outcome, Sphere]:
        """The sphere, judged by the steepest descent from it; `closed` keeps q at 0.

        No solver ran, so the report's dual residual is that slope, relative to the steepest ascent.
        """
        step, value = _PROBE * self.d[-1], objective(inner, outer)
        directions = [(1, 1)] if closed else [(1, 1), (1, 0), (0, 1)]
        moves = [(inner + by * a, outer + by * b) for a, b in directions for by in (step, -step)]
        changes = [objective(a, b) - value for a, b in moves if 0 <= a <= b]
        size = max(*np.abs(changes), _PROBE * abs(value), np.finfo(float).tiny)
        kkt = KKTReport(0.0, max(0.0, -min(changes)) / size, 0.0, 0.0, tol, value)
        status = Status.OPTIMAL if kkt.passed else Status.INACCURATE
        reason = "" if kkt.passed else "Rounding in the distances hides the optimum."
        r, q = (outer + inner) / 2, (outer - inner) / 2
        sphere = Sphere(self.center, 1.0, np.zeros(self.center.size), -r, q)
        outcome = Outcome(status=status, objective=value, kkt=kkt, reason=reason)
        return outcome, replace(sphere, lift=sphere.margin**2)
