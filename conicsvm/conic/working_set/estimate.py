"""A cheap, rough solution that tells which sample rows are likely to bind."""

from __future__ import annotations

from dataclasses import dataclass
from time import perf_counter

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from ..arrays import Floats, Indices, largest
from ..factored.program import FactoredProgram
from ..factored.rows import SampleRows

_LARGEST_FACTORISATION = 450  # core variables; beyond this conjugate gradients are cheaper
_HESSIAN_WORK = 15_000_000  # multiplications; beyond this the Hessian is that of a sample
_MOST_STEPS = 30
_STIFFENING = 4.0


@dataclass(frozen=True, eq=False)
class Estimate:
    """Core variables u at which the objective balances a smooth penalty on each row.

    A row that falls short by v pulls with the force weight · clip(stiffness · v, 0, price), which
    estimates its multiplier. Rows strictly between those limits are "on the slope".
    """

    u: Floats
    stiffness: float


def can_estimate(program: FactoredProgram) -> bool:
    """Whether the program is a plain SVM: a quadratic, and rows that are hard or priced."""
    core, slacks = program.core, program.slacks
    return not (
        core.P is None or core.c.any() or core.cones.zero or slacks.has_budgets or slacks.any_shared
    )


def forces(program: FactoredProgram, shortfall: Floats, stiffness: float) -> tuple[Floats, int]:
    """The rows' forces, and the number of rows on the slope."""
    penalty = _Penalty(program, shortfall, stiffness)
    return penalty.force, penalty.sloped.size


@np.errstate(all="ignore")
def estimate(program: FactoredProgram, start: Estimate | None, deadline: float) -> Estimate:
    """Follow the minimum by Newton steps as the stiffness rises, until few rows are on the slope.

    The core's own constraints are ignored.
    """
    core, rows, slacks = program.core, program.rows, program.slacks
    reach = largest(program.at_least) or 1.0
    if start is None:
        typical_row = (float(np.sum(rows.features.sizes**2)) or 1.0) * slacks.row_weight.mean()
        stiffness = 30 * largest(core.quadratic_diagonal()) / typical_row
        start = Estimate(
            np.zeros(program.core_size), min(stiffness, slacks.row_price.min() / reach / 1.5)
        )
    # The dearer a solver's iterations, the more a sharp estimate saves.
    enough = 0.15 if program.core_size < 1000 else 0.01
    unsettled = 0.25 if program.core_size <= _LARGEST_FACTORISATION else 0.1
    u, newton = start.u, _Newton(program)
    penalty = _Penalty(program, program.at_least - rows.times(u), start.stiffness)
    sloped, force = penalty.sloped, penalty.force
    for _ in range(_MOST_STEPS):
        if perf_counter() > deadline:
            break
        Pu = core.quadratic_times(u)
        step = newton.step(penalty.stiffness, sloped, rows.transposed_times(force) - Pu)
        change = rows.times(step)
        promised = float(penalty.force @ change - Pu @ step)
        length = penalty.line_search(change, promised, float(step @ core.quadratic_times(step)))
        u = u + length * step
        penalty = _Penalty(program, penalty.shortfall - length * change, penalty.stiffness)
        count = penalty.sloped.size
        changed = count + sloped.size - 2 * np.count_nonzero(penalty.on_slope[sloped])
        sloped, force = penalty.sloped, penalty.force
        if changed <= unsettled * count + 2 and (length > 0.5 or not changed):
            depth = penalty.shortfall[sloped].sum() / max(count, 1) / reach
            if depth < 0.003 or (
                depth < enough and count < max(1.5 * u.size, 200) / min(1, 20 * depth)
            ):
                break
            # The best guess for the next step is that the same rows stay on the steeper slope.
            force[sloped] *= _STIFFENING
            penalty = _Penalty(program, penalty.shortfall, penalty.stiffness * _STIFFENING)
    return Estimate(u, penalty.stiffness) if np.isfinite(u).all() else start


class _Penalty:
    """The rows' forces at one point."""

    def __init__(self, program: FactoredProgram, shortfall: Floats, stiffness: float) -> None:
        self.shortfall, self.stiffness = shortfall, stiffness
        self._price, self._weight = program.slacks.row_price, program.slacks.row_weight
        self.force = stiffness * shortfall
        np.clip(self.force, 0.0, self._price, out=self.force)
        self.on_slope = (self.force > 0) & (self.force < self._price)
        self.sloped = np.flatnonzero(self.on_slope)
        self.force *= self._weight

    def line_search(self, change: Floats, promised: float, curvature: float) -> float:
        """The length, at most 1, at which the objective stops falling along a step."""
        if not promised > 0:
            return 0.0
        moving = np.flatnonzero((self.shortfall > 0) | (self.shortfall > change))
        change, weight, first = change[moving], self._weight[moving], self.force[moving]
        pull = self.stiffness * weight * self.shortfall[moving]
        rate, limit = self.stiffness * weight * change, self._price[moving] * weight
        low, high, length = 0.0, 1.0, 1.0
        for _ in range(20):
            force = np.minimum(np.maximum(pull - length * rate, 0.0), limit)
            slope = length * curvature - promised + (first - force) @ change
            if abs(slope) < 0.1 * promised or (slope < 0 and length == 1.0):
                break
            low, high = (length, high) if slope < 0 else (low, length)
            length -= float(slope / (curvature + (rate * ((force > 0) & (force < limit))) @ change))
            length = length if low < length < high else (low + high) / 2
        return float(length)


class _Newton:
    """Newton steps on the penalised objective."""

    def __init__(self, program: FactoredProgram) -> None:
        self._core, self._rows, self._weight = program.core, program.rows, program.slacks.row_weight
        diagonal = program.core.quadratic_diagonal()
        self._free, self._curvature = diagonal == 0, largest(diagonal)
        self._per_template = max(
            2 * program.rows.features.shape[1],
            _HESSIAN_WORK
            // (len(program.rows.templates) * (1 + program.rows.features.shape[1]) ** 2),
        )
        self._P = (
            sparse.coo_array(program.core.P) if diagonal.size <= _LARGEST_FACTORISATION else None
        )
        self._hessian = np.empty((0, 0) if self._P is None else self._P.shape, np.float32)

    def step(self, stiffness: float, sloped: Indices, descent: Floats) -> Floats:
        """The step for the Hessian of the `sloped` rows."""
        rows, weights = self._rows.subset(sloped), stiffness * self._weight[sloped]
        # The ridge keeps an intercept in place while no row on the slope involves it.
        ridge = self._free * min(stiffness, self._curvature)
        if self._P is None:
            return self._by_conjugate_gradients(rows, weights, ridge, descent)
        sample, copies = rows.thinned(self._per_template)
        gathered = rows.subset(sample).gather()
        while True:  # single precision is twice as fast, and will do unless the data are awkward
            hessian = gathered.gram(weights[sample] * copies, out=self._hessian)
            hessian[self._P.row, self._P.col] += self._P.data
            hessian.flat[:: ridge.size + 1] += ridge
            solve = lapack.get_lapack_funcs("posv", (hessian,))
            factor, step, failed = solve(hessian.T, descent, lower=True)
            if hessian.dtype == np.float64:
                return np.zeros(ridge.size) if failed else np.asarray(step)
            if not failed and (factor.diagonal() ** 2 > 1e-4 * hessian.diagonal()).all():
                return np.asarray(step, dtype=float)
            self._hessian = np.empty(hessian.shape)

    def _by_conjugate_gradients(
        self, rows: SampleRows, weights: Floats, ridge: Floats, descent: Floats
    ) -> Floats:
        rows = rows.on_own_samples()

        def times(v: Floats) -> Floats:
            pull = rows.transposed_times(weights * rows.times(v))
            return self._core.quadratic_times(v) + pull + ridge * v

        shape = ridge.size, ridge.size
        return np.asarray(
            cg(LinearOperator(shape, times, dtype=float), descent, rtol=0.07, maxiter=50)[0]
        )
