"""A set of Pareto optimal classifiers, and the choice of one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...conic import Outcome
from ...conic.arrays import Floats, Mask
from ..classifier import Classifier
from ..pairs import Pair, Pairs, PerPair


@dataclass(frozen=True, eq=False)
class FrontPoint:
    """One classifier of a front, with its row number there and its margins in pair order."""

    index: int
    classifier: Classifier
    margins: Floats


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ParetoFront(Outcome):
    """Classifiers of which none has all its margins at least as wide as another's.

    `margins` has a row for each of `classifiers` and a column for each of `pairs`. `verified`
    marks the rows that the checker showed to be Pareto optimal; if some are not, or a limit ended
    the search, `status` is not "optimal" and `reason` says why. `kkt` is the worst point's
    report, and `objective` is NaN. `baseline` holds the margins of
    (O), `ideal` each pair's widest on its own, and `budgets` the slack budgets μ. The pairs marked
    `indistinct` stay at (O)'s margin and take no part in any comparison.

    After an explicit grid, `grid_epsilon` has a row of ε for each grid point, and `grid_margins`
    the margins of its weakly Pareto optimal solution of (ε-P2), or NaN if it has none.
    """

    pairs: tuple[Pair, ...]
    margins: Floats
    classifiers: tuple[Classifier, ...]
    verified: Mask
    baseline: Floats
    ideal: Floats
    budgets: Floats
    indistinct: Mask
    grid_epsilon: Floats | None = None
    grid_margins: Floats | None = None

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __len__(self) -> int:
        return len(self.classifiers)

    def __getitem__(self, index: int) -> FrontPoint:
        index = range(len(self))[index]
        return FrontPoint(index, self.classifiers[index], self.margins[index])

    def compromise(self, weights: PerPair = 1.0) -> FrontPoint:
        """The point that minimises max ω_pq · (1 − margin/ideal), over the verified ones if any.

        `weights` are ω: an array in pair order, or {pair: weight} with 1 for other pairs.
        """
        counted = ~self.indistinct
        omega = Pairs(self.classifiers[0].classes).weights(weights)[counted]
        margins = self.margins[:, counted]
        shortfall = omega * (1 - margins / np.fmax(self.ideal[counted], margins.max(axis=0)))
        worst = shortfall.max(axis=1, initial=0.0)
        return self[int(np.lexsort((shortfall.sum(axis=1), worst, ~self.verified))[0])]

    def to_frame(self) -> Any:
        """The margins as a pandas DataFrame, with a column "p vs q" for each pair."""
        import pandas as pd

        frame = pd.DataFrame(self.margins.copy(), columns=[f"{p} vs {q}" for p, q in self.pairs])
        return frame.rename_axis("point")

    def __repr__(self) -> str:
        text = f"<ParetoFront: {self.status}, {len(self)} points, {len(self.pairs)} pairs>"
        return f"{text} {self.reason}".strip()

    __str__ = __repr__
