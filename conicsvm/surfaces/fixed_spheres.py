"""The paper's spheres about a fixed centre, by one sort of the distances."""

from dataclasses import dataclass, replace

import numpy as np

from ..conic import Affine, Assembler, Outcome, Status, check_solution
from ..conic.arrays import Floats, Mask
from .errors import IllPosedError
from .hinges import SMALL_OBJECTIVE
from .samples import Samples
from .scales import TIE
from .shapes import Sphere

_WIDEST_RANGE = 1e18  # a program refuses entries that are much larger


@dataclass(frozen=True, eq=False)
class Distances:
    """0 and the samples' squared distances d in rising order, with each class's weight at each.

    In terms of inner = r − q and outer = r + q, every objective here is convex with its kinks at
    these values, so its minimum is where a running sum of the weights changes sign. The same
    sums give the multipliers of the model's LP or QP, so the checker judges it as any other answer.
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
        """Minimise z_S1 over r. It is λr + z_S3 at λ = 1, where a margin gains nothing."""
        r = self._first(self._within - self._beyond >= -1 / C)
        return self._check_hinges(r, r, C, 1.0, tol), self._sphere(r, r)

    def solve_s2(self, C: float, tol: float) -> tuple[Outcome, Sphere]:
        """Minimise z_S2 over r. Half its derivative is linear between the distances."""
        rises = (1 + C * (self._within + self._beyond))[:-1] * np.diff(self.d)
        slopes = np.append(0.0, np.cumsum(rises)) - C * self.inside @ self.d
        r = float(np.interp(0.0, slopes, self.d))
        return self._check_squares(r, C, tol), self._sphere(r, r)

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
        outer = self._first(C * self._within >= (1 - penalty) / 2 * (1 - TIE))
        if inner > outer:
            inner = outer = self._first(self._within - self._beyond >= -penalty / C)
        return self._check_hinges(inner, outer, C, penalty, tol), self._sphere(inner, outer)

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

    def _sphere(self, inner: float, outer: float) -> Sphere:
        r, q = (outer + inner) / 2, (outer - inner) / 2
        sphere = Sphere(self.center, 1.0, np.zeros(self.center.size), -r, q)
        return replace(sphere, lift=sphere.margin**2)

    def _rows(self, unit: float) -> tuple[Floats, Floats, Floats]:
        """The distance in `unit`, the sign and the weight of each term of the loss, X+ first."""
        weights = np.append(self.inside, self.outside)
        used, signs = weights > 0, np.repeat([1.0, -1.0], self.d.size)
        return np.tile(self.d / unit, 2)[used], signs[used], weights[used]

    def _unit(self, outer: float) -> float:
        """The surface's own squared size, unless the farthest sample would then overflow a row."""
        return max(outer or float(self.d[1]), float(self.d[-1]) / _WIDEST_RANGE)

    def _check_hinges(
        self, inner: float, outer: float, C: float, penalty: float, tol: float
    ) -> Outcome:
        """Judge (inner, outer) as an optimum of the LP of λr + z_S3."""
        unit = self._unit(outer)
        d, signs, weights = self._rows(unit)
        prices, side = C * weights, (signs < 0).astype(int)
        costs, at = np.array([penalty + 1, penalty - 1]) / 2, np.array([inner, outer]) / unit
        model = Assembler()
        radii, errors = model.variable(2), model.variable(d.size)
        model.require_nonneg(errors + (radii[side] - d) * signs)
        model.require_nonneg(errors)
        model.require_nonneg(Affine.concatenate([radii[:1], radii[1:] - radii[:1]]))
        model.minimize(radii @ costs + errors @ prices, unit=SMALL_OBJECTIVE)

        # A violated row's multiplier is its price. Rows on the surface make up the balance.
        excess = signs * (d - at[side])
        least, spare = (np.bincount(side, prices * rows, 2) for rows in (excess > 0, excess == 0))
        push = -costs[1] if inner < outer else max(-costs[1], least[0] - penalty, least[1])
        totals = np.clip([penalty + push, push], least, least + spare)
        multipliers = np.where(excess == 0, (totals - least)[side], prices * (excess > 0))
        bounds = [penalty + totals[1] - totals[0], totals[1] + costs[1]]
        x = np.append(at, np.maximum(excess, 0.0))
        return _checked_outcome(
            model, x, np.concatenate([multipliers, prices - multipliers, bounds]), tol
        )

    def _check_squares(self, r: float, C: float, tol: float) -> Outcome:
        """Judge r as an optimum of the QP of z_S2, in which r ≥ 0 holds by itself."""
        unit = self._unit(r)
        d, signs, weights = self._rows(unit)
        model = Assembler()
        radius, errors = model.variable(1), model.variable(d.size)
        model.require_nonneg(errors + (radius - d) * signs)
        model.minimize(squares=Affine.concatenate([radius, errors * np.sqrt(C * weights)]))
        excess = np.maximum(signs * (d - r / unit), 0.0)
        return _checked_outcome(model, np.append(r / unit, excess), 2 * C * weights * excess, tol)


def _checked_outcome(model: Assembler, x: Floats, y: Floats, tol: float) -> Outcome:
    """The checker's verdict on the point x with the multipliers y."""
    program = model.build()
    kkt = check_solution(program, x, y, program.b - program.times(x), tol)
    status = Status.OPTIMAL if kkt.passed else Status.INACCURATE
    reason = "" if kkt.passed else "Rounding in the distances hides the optimum."
    return Outcome(status=status, objective=program.objective(x), kkt=kkt, reason=reason)
