"""A cheap, rough solution that tells which sample rows are likely to bind.

With shortfalls v = at_least − Gu, slack weights ωᵢ and prices Cᵢ (∞ on a hard row), it minimises

    ½ uᵀPu + Σ ωᵢ hᵢ(vᵢ),    hᵢ′(v) = clip(ρv, 0, Cᵢ),

a Huber smoothing of the hinge that becomes exact as the penalty ρ grows. yᵢ = ωᵢ hᵢ′(vᵢ) estimates
row i's multiplier. The active rows have 0 < ρvᵢ < Cᵢ, and a Newton step solves

    (λP + ρ Σ_active ωᵢ gᵢgᵢᵀ) du = Gᵀy − Pu.

Little but P resists a step along a rare feature that no active row has. So the damping λ ≥ 1 rises
after a short step, as in Levenberg and Marquardt's method.
"""

from dataclasses import dataclass
from time import perf_counter

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from ..arrays import Floats, Indices, largest
from ..factored.program import FactoredProgram
from ..factored.rows import SampleRows
from . import wide
from .tuning import ESTIMATE


@dataclass(frozen=True, eq=False)
class Estimate:
    """Core variables u that roughly minimise the smoothed loss at the penalty ρ."""

    u: Floats
    penalty: float


def can_estimate(program: FactoredProgram) -> bool:
    """Whether the program is a plain SVM: a quadratic, and rows that are hard or priced."""
    core, slacks = program.core, program.slacks
    # Ignoring equalities spoils an estimate, but on wide data a rough guess alone does worse still.
    misleads = core.cones.zero and (program.guess is None or not wide.has_many_features(program))
    return core.is_quadratic and not (
        core.c.any() or misleads or slacks.has_budgets or slacks.any_shared
    )


def multipliers(program: FactoredProgram, shortfall: Floats, penalty: float) -> tuple[Floats, int]:
    """The rows' estimated multipliers, and the number of active rows."""
    loss = _SmoothedLoss(program, shortfall, penalty)
    return loss.y, loss.active.size


@np.errstate(all="ignore")
def estimate(program: FactoredProgram, start: Estimate | None, deadline: float) -> Estimate:
    """Follow the minimum by Newton steps as the penalty rises, until few rows are active.

    The core's own constraints are ignored.
    """
    core, rows, slacks = program.core, program.rows, program.slacks
    bound = largest(program.at_least) or 1.0
    if start is None:
        typical_row = (float(np.sum(rows.features.sizes**2)) or 1.0) * slacks.row_weight.mean()
        penalty = ESTIMATE.first_penalty * largest(core.quadratic_diagonal()) / typical_row
        penalty = min(penalty, slacks.row_price.min() / bound / ESTIMATE.first_width)
        start = Estimate(np.zeros(program.core_size), penalty)
    settled = (
        ESTIMATE.settled
        if program.core_size <= ESTIMATE.largest_factorisation
        else ESTIMATE.settled_by_cg
    )
    u, newton = start.u, _Newton(program)
    loss = _SmoothedLoss(program, program.at_least - rows.times(u), start.penalty)
    active, y = loss.active, loss.y
    last_y, from_rows = np.zeros(y.size), np.zeros(u.size)
    for _ in range(ESTIMATE.most_steps):
        if perf_counter() > deadline:
            break
        Pu = core.quadratic_times(u)
        # Gᵀy. Few multipliers change in a late step, which spares a scan of all the samples.
        from_rows, last_y = from_rows + rows.transposed_times(y - last_y), y
        step = newton.step(loss.penalty, active, from_rows - Pu)
        change = rows.times(step)
        decrease = float(loss.y @ change - Pu @ step)
        length = loss.line_search(change, decrease, float(step @ core.quadratic_times(step)))
        u = u + length * step
        newton.adapt(length)
        loss = _SmoothedLoss(program, loss.shortfall - length * change, loss.penalty)
        count = loss.active.size
        changed = count + active.size - 2 * np.count_nonzero(loss.is_active[active])
        active, y = loss.active, loss.y
        is_full = (length > ESTIMATE.full_step or not changed) and newton.damping == 1
        if is_full and changed <= settled * count + 2:
            if _is_sharp(loss.shortfall[active].sum() / max(count, 1) / bound, count, u.size):
                break
            # The next step assumes that the same rows stay active at the larger penalty.
            y[active] *= ESTIMATE.penalty_growth
            loss = _SmoothedLoss(program, loss.shortfall, loss.penalty * ESTIMATE.penalty_growth)
    return Estimate(u, loss.penalty) if np.isfinite(u).all() else start


def _is_sharp(shortfall: float, active: int, variables: int) -> bool:
    """Whether to stop, given the active rows' relative mean shortfall and their number."""
    few = max(ESTIMATE.active_per_variable * variables, ESTIMATE.few_active)
    limit = ESTIMATE.rough if variables < ESTIMATE.large_core else ESTIMATE.sharp
    return shortfall < ESTIMATE.tied or (
        shortfall < limit and active * min(1, shortfall / ESTIMATE.crowded) < few
    )


class _SmoothedLoss:
    """The multipliers y and the active rows at one point."""

    def __init__(self, program: FactoredProgram, shortfall: Floats, penalty: float) -> None:
        self.shortfall, self.penalty = shortfall, penalty
        self._price, self._weight = program.slacks.row_price, program.slacks.row_weight
        self.y = penalty * shortfall
        np.clip(self.y, 0.0, self._price, out=self.y)
        self.is_active = (self.y > 0) & (self.y < self._price)
        self.active = np.flatnonzero(self.is_active)
        self.y *= self._weight

    def line_search(self, change: Floats, decrease: float, curvature: float) -> float:
        """The length, at most 1, at which the objective stops falling along a step."""
        if not decrease > 0:
            return 0.0
        moving = np.flatnonzero((self.shortfall > 0) | (self.shortfall > change))
        change, weight, first = change[moving], self._weight[moving], self.y[moving]
        unclipped = self.penalty * weight * self.shortfall[moving]
        rate, limit = self.penalty * weight * change, self._price[moving] * weight
        low, high, length = 0.0, 1.0, 1.0
        for _ in range(ESTIMATE.line_steps):
            y = np.minimum(np.maximum(unclipped - length * rate, 0.0), limit)
            slope = length * curvature - decrease + (first - y) @ change
            if abs(slope) < ESTIMATE.line_tolerance * decrease or (slope < 0 and length == 1.0):
                break
            low, high = (length, high) if slope < 0 else (low, length)
            length -= float(slope / (curvature + (rate * ((y > 0) & (y < limit))) @ change))
            length = length if low < length < high else (low + high) / 2
        return float(length)


class _Newton:
    """Newton steps on the penalised objective."""

    def __init__(self, program: FactoredProgram) -> None:
        self._core, self._rows, self._weight = program.core, program.rows, program.slacks.row_weight
        diagonal, self.damping = program.core.quadratic_diagonal(), 1.0
        self._free, self._curvature = diagonal == 0, largest(diagonal)
        width, templates = self._rows.features.shape[1], len(self._rows.templates)
        self._per_template = max(2 * width, ESTIMATE.hessian_work // (templates * (1 + width) ** 2))
        self._P = (
            sparse.coo_array(program.core.P)
            if diagonal.size <= ESTIMATE.largest_factorisation
            else None
        )
        self._hessian = np.empty((0, 0) if self._P is None else self._P.shape, np.float32)

    def adapt(self, length: float) -> None:
        """Change the damping after a step of this length."""
        if length < ESTIMATE.short_step:
            self.damping *= ESTIMATE.short_step / max(
                length, ESTIMATE.short_step / ESTIMATE.most_damping_rise
            )
        else:
            self.damping = max(self.damping / ESTIMATE.damping_fall, 1.0)

    def step(self, penalty: float, active: Indices, descent: Floats) -> Floats:
        """The step for the Hessian of the `active` rows."""
        rows, weights = self._rows.subset(active), penalty * self._weight[active]
        # The ridge keeps an intercept in place while no active row involves it.
        ridge = self._free * min(penalty, self._curvature) * self.damping
        if self._P is None:
            return self._by_conjugate_gradients(rows, weights, ridge, descent)
        sample, copies = rows.thinned(self._per_template)
        gathered = rows.subset(sample).gather()
        while True:  # single precision is twice as fast, and will do unless ill-conditioned
            hessian = gathered.gram(weights[sample] * copies, out=self._hessian)
            hessian[self._P.row, self._P.col] += self.damping * self._P.data
            hessian.flat[:: ridge.size + 1] += ridge
            solve = lapack.get_lapack_funcs("posv", (hessian,))
            factor, step, failed = solve(hessian.T, descent, lower=True)
            if hessian.dtype == np.float64:
                return np.zeros(ridge.size) if failed else np.asarray(step)
            if (
                not failed
                and (factor.diagonal() ** 2 > ESTIMATE.least_pivot * hessian.diagonal()).all()
            ):
                return np.asarray(step, dtype=float)
            self._hessian = np.empty(hessian.shape)

    def _by_conjugate_gradients(
        self, rows: SampleRows, weights: Floats, ridge: Floats, descent: Floats
    ) -> Floats:
        rows = rows.on_own_samples()

        def times(v: Floats) -> Floats:
            from_rows = rows.transposed_times(weights * rows.times(v))
            return self.damping * self._core.quadratic_times(v) + from_rows + ridge * v

        hessian = LinearOperator((ridge.size, ridge.size), times, dtype=float)
        return np.asarray(
            cg(hessian, descent, rtol=ESTIMATE.cg_tolerance, maxiter=ESTIMATE.cg_steps)[0]
        )
