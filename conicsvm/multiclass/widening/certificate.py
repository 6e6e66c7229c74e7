"""The proof that a classifier is Pareto optimal, from one number or two for each pair.

The sample rows, the budgets, an extension and the accuracy guard are all homogeneous. Summed with
their checked multipliers, they give every classifier

    Σ w_pq σ_pq  ≤  Σ u_pq ‖v_pq‖ + leftover,

where w is the sum's coefficient of σ, u is the norm of the multiplier of v_pq = w^p − w^q, and the
leftover is what the dual residual is worth. A *rival* of our classifier has all its margins or
wider ones. At our σ and ‖v‖, put λ = wσ and excess = (u − w · margin)₊ ‖v‖. A rival whose norms are
ρ times ours then has relative gains with

    Σ λ_pq ρ_pq gain_pq  ≤  Σ ρ_pq excess_pq + leftover.

Up to 30 classes, the test bounds the sum of the gains by dividing by the least λρ. It does so for
ρ = 1, and for rivals with *even* norms: if two classes have nearly merged, a rival that parts them
again has a huge ρ there, beside which its other gains would vanish. With more classes that would
take about ten digits, so the test bounds the λ-weighted mean of the gains, for ρ = 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...conic import Affine, Constraint, FactoredProgram, Solution
from ...conic.arrays import Floats, Mask
from ..formulation import Formulation
from ..margins import MeasuredClassifier

_GAIN_TOLERANCE = 1e-4  # relative, for each pair
# The pairs' tolerances add up only this far, or one pair among many could hide a large gain.
_POOLED_PAIRS = 10
# A rival with even norms may gain this many times the tolerance, which is still no more than 1%.
EVEN_ALLOWANCE = 10.0
_MOST_SUMMED_PAIRS = 30 * 29 // 2
_MEAN_GAIN_TOLERANCE = 1e-5  # as little as a margin may fall below its floor


def gain_tolerance(pairs: int) -> float:
    """The total relative gain of the margins that counts as none."""
    return _GAIN_TOLERANCE * min(pairs, _POOLED_PAIRS)


def tolerated_excess(normal: Floats, counted: Mask) -> float:
    """The most that the excesses and the leftover may sum to, where `normal` is λρ."""
    if not (least := normal[counted].min(initial=np.inf)) > 0:
        return 0.0
    if counted.size > _MOST_SUMMED_PAIRS and counted.any():
        return _MEAN_GAIN_TOLERANCE * float(normal[counted].sum())
    return gain_tolerance(counted.size) * float(least)


def even_ratios(norms: Floats, counted: Mask) -> Floats:
    """The ρ of a rival with even norms, or 1 where there are too many pairs to test for those."""
    if counted.size > _MOST_SUMMED_PAIRS or not counted.any():
        return np.ones(counted.size)
    # An indistinct pair's norm may be 0, so no pair grows by more than the least counted one.
    least = norms[counted].min()
    return np.asarray(least / np.fmax(norms, least))


@np.errstate(invalid="ignore")
def pareto_error(
    w: Floats,
    u: Floats,
    sigma: Floats,
    norms: Floats,
    held: Floats,
    counted: Mask,
    leftover: float = 0.0,
    ratios: Floats | float = 1.0,
) -> float:
    """The bound on a rival's gains over its tolerance, so that up to 1 passes.

    The arrays may be in any units in which `held` is σ/‖v‖ for the `counted` pairs. For the others,
    whose gains are of no interest, it is the margin that a rival must keep. `leftover` is a share
    of Σ λρ, and `ratios` are ρ.
    """
    # An infinite margin is held by v = 0, which is one of the homogeneous constraints.
    kept = np.where(np.isfinite(held), held * norms, 0.0)
    # A negative w is worst at the largest σ.
    normal = w * np.where((w < 0) & np.isfinite(sigma), np.maximum(sigma, kept), kept) * ratios
    excess = np.maximum(u * norms * ratios - normal, 0.0).sum() + leftover * normal[counted].sum()
    tolerated = tolerated_excess(normal, counted)
    return float(excess / tolerated) if tolerated > 0 and np.isfinite(excess) else np.inf


@dataclass(frozen=True, eq=False)
class Certificate:
    """The inequality's `w` and `u` in the user's units, and its `leftover` as a share of Σ wσ."""

    w: Floats
    u: Floats
    leftover: float

    @classmethod
    def of(
        cls,
        formulation: Formulation,
        solution: Solution,
        sigma: Affine,
        u: Floats,
        program: FactoredProgram | None = None,
    ) -> Certificate:
        """Read it from the checked answer to a formulation's program, whatever its last costs.

        `sigma` is the variable given to `separate`. `u` holds the norm of each pair's multiplier of
        `formulation.differences`. The objective and the constraints that are not homogeneous may
        involve the classifier only through those. If the dual side failed the check, the
        certificate proves nothing. `program` is the one solved, if its quadratic objective changed.
        """
        program, x, units = program or formulation.program, solution.x, formulation.sigma_units
        if not solution.kkt.proves_at_least(-np.inf):
            return cls(np.zeros(units.size), np.zeros(units.size), np.inf)
        y, rows = program.cones.project(solution.y, dual=True), program.rows
        core_y, row_y, _ = program.split(y)
        # Of the homogeneous constraints, only the sample rows and their budgets involve σ.
        prices, budgets = np.zeros(core_y.size), program.slacks.budget_rows
        prices[budgets] = core_y[budgets]
        offsets = rows.templates.fast_offset_transposed @ rows.template_totals(row_y)
        w = program.core.transposed_times(prices)[sigma.variable]
        w -= offsets[sigma.variable - (program.core_size - offsets.size)]
        # The checker's bound is the dual objective less what the residual is worth.
        dual_objective = float(-x @ program.quadratic_times(x) / 2 - program.b @ y)
        leftover = max(dual_objective + program.objective_constant - solution.kkt.bound, 0.0)
        size = float(w @ solution.value(sigma))
        share = leftover / size if size > 0 else np.inf
        return cls(w / units, u * formulation.unit / units, share)

    @classmethod
    def of_cones(
        cls,
        formulation: Formulation,
        solution: Solution,
        sigma: Affine,
        cones: Constraint,
        margins: Floats,
    ) -> Certificate:
        """As `of`, for the `cones` that `require_margins` returned for all the pairs' `margins`."""
        u, finite = np.zeros(margins.size), np.isfinite(margins)
        tails = np.linalg.norm(solution.dual(cones)[:, 1:], axis=1)
        u[finite] = tails * margins[finite] / formulation.unit
        return cls.of(formulation, solution, sigma, u)

    def normal(self, point: MeasuredClassifier) -> Floats:
        """λ, which is the front's normal in the logarithms of the margins."""
        return self.w * np.where(np.isfinite(point.sigma), point.sigma, 0.0)

    def error(
        self, point: MeasuredClassifier, floors: Floats, counted: Mask, ratios: Floats | float = 1.0
    ) -> float:
        """`pareto_error` at a point whose pairs that are not `counted` need only keep `floors`."""
        held = np.where(counted, point.margins, floors)
        sigma, norms = point.sigma, point.norms
        return pareto_error(self.w, self.u, sigma, norms, held, counted, self.leftover, ratios)

    def covers_even_rivals(self, point: MeasuredClassifier, floors: Floats, counted: Mask) -> bool:
        """Whether it bounds the gains of the point's rivals with even norms."""
        ratios = even_ratios(point.norms, counted)
        return self.error(point, floors, counted, ratios) <= EVEN_ALLOWANCE


def is_certified(
    point: MeasuredClassifier, floors: Floats, counted: Mask, certificates: Sequence[Certificate]
) -> bool:
    """Whether the point is Pareto optimal. Each kind of rival may have its own certificate."""
    plain = any(each.error(point, floors, counted) <= 1 for each in certificates)
    return plain and any(each.covers_even_rivals(point, floors, counted) for each in certificates)
