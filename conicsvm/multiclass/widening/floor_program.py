"""The classifiers whose margins are at least the floors θ, as the constraints of a program:

    θ_pq ‖v_pq‖ ≤ t_pq ≤ σ_pq,    the sample rows and budgets,    mean σ = 1,

with each σ measured against that of a start. Where t is as small as it can be, σ/t is the factor by
which a margin is wider than its floor. The objective is left to the caller.
"""

import numpy as np

from ...conic import Solution
from ...conic.arrays import Floats, Mask
from ..benson import Restriction
from ..formulation import Formulation
from ..margins import MeasuredClassifier
from ..training_set import TrainingSet
from .certificate import EVEN_ALLOWANCE, Certificate, even_ratios, tolerated_excess

# The share by which floors are lowered, so that a classifier on them has an interior around it.
FLOOR_ROOM = 1e-6
# Some margins are widest only in the limit, as other pairs' σ go to 0. A run stops at this share.
LEAST_SIGMA = 1e-5
FOLLOW_GAP = 3.0  # per pair; at a larger gap the iterate's margins mean nothing
_GAP_SHARE = 0.15  # of the excess that a certificate may have; the rest is for the costs' lag
_GAP_PLAY = 1.5  # the factor by which the gap may miss its share


class FloorProgram:
    """The constraints, in the units of `start`. No σ falls below the share `least_sigma` of it."""

    def __init__(
        self,
        data: TrainingSet,
        start: MeasuredClassifier,
        floors: Floats,
        restriction: Restriction | None,
        least_sigma: float,
    ) -> None:
        self.floors, self._budgets = floors, start.budgets
        self.formulation = formulation = Formulation.around(data, start)
        assembler, count = formulation.assembler, len(floors)
        self.sigma = formulation.relative_sigma(least=least_sigma)[0]
        self.t = assembler.variable(count)
        assembler.suggest(self.t, 1.0)
        assembler.require_nonneg(self.sigma - self.t)
        formulation.separate(self.sigma, budgets=start.budgets)
        if restriction:
            restriction(formulation, self.sigma)
        self._cones = formulation.require_margins(floors, self.t, np.ones(count, dtype=bool))
        assembler.require_nonneg(self.t[np.isinf(floors)])

    @np.errstate(divide="ignore", invalid="ignore")
    def excess_prices(
        self, normal: Floats, sigma: Floats, margins: Floats, counted: Mask
    ) -> Floats:
        """What a unit of each pair's excess would add to the certificate's error, at an iterate.

        The first row is for rivals like the iterate, and the second for those with even norms. The
        gap adds σ/(number of pairs) of itself to each excess.
        """
        ratios = even_ratios(sigma * self.formulation.sigma_units / margins, counted)
        plain = np.full(sigma.size, 1 / tolerated_excess(normal, counted))
        even = ratios / (EVEN_ALLOWANCE * tolerated_excess(normal * ratios, counted))
        return np.stack([plain, even])

    def measure(self, solution: Solution) -> MeasuredClassifier | None:
        """The solution's classifier with its margins, or None if it has no point."""
        return self.formulation.measure(solution, self._budgets)

    @np.errstate(divide="ignore", invalid="ignore")
    def margins(self, solution: Solution) -> Floats:
        """The counted pairs' margins as θσ/t, which a solver's error in a budget cannot spoil."""
        return self.floors * solution.value(self.sigma) / solution.value(self.t)

    def certificate(self, solution: Solution) -> Certificate:
        """What the solution's multipliers prove."""
        return Certificate.of_cones(
            self.formulation, solution, self.sigma, self._cones, self.floors
        )


class HeldGap:
    """The gap at which to hold a steered run, so that its end can be certified."""

    def __init__(self) -> None:
        self._gap = np.inf

    def update(self, prices: Floats, sigma: Floats) -> float:
        """The gap for an iterate with these `excess_prices` and σ."""
        wanted = _GAP_SHARE * sigma.size / float((prices @ sigma).max())
        # The prices move with σ, and σ with the gap, so following them closely would never end.
        if not 1 / _GAP_PLAY < wanted / self._gap < _GAP_PLAY:
            self._gap = wanted
        return self._gap
