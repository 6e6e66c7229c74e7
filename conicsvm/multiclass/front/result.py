"""A set of Pareto optimal classifiers, and the choice of one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...conic import Outcome
from ...conic.arrays import Floats, Mask
from ..classifier import Classifier
from ..extension import Extend
from ..pairs import Pair, Pairs, PerPair
from ..result import Result
from ..support import Support


@dataclass(frozen=True, eq=False)
class FrontPoint:
    """One classifier of a front, with its row number there and its margins in pair order.

    `GeometricMarginSVC.from_point` makes it a fitted estimator.
    """

    index: int
    classifier: Classifier
    margins: Floats
    front: ParetoFront = field(repr=False)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ParetoFront(Outcome):
    """Classifiers of which none has all its margins at least as wide as another's.

    `margins` has a row for each of `classifiers` and a column for each of `pairs`. `verified`
    marks the rows that the checker showed to be Pareto optimal; if some are not, or a limit ended
    the search, `status` is not "optimal" and `reason` says why. `kkt` is the worst point's
    report, and `objective` is NaN. `baseline` holds the margins of
    (O), `ideal` each pair's widest on its own, and `budgets` the slack budgets μ. The pairs marked
    `indistinct` stay at (O)'s margin and take no part in any comparison.

    `results` has each point's own result, and `supports` its rows on or inside a margin. `C`,
    `fit_intercept`, `extend` and `feature_names` record what the front was traced with.

    After an explicit grid, `grid_epsilon` has a row of ε for each grid point, and `grid_margins`
    the margins of its weakly Pareto optimal solution of (ε-P2), or NaN if it has none.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> front = pareto_front(X, y, n_points=4)
    >>> print(front.status, front.margins.shape[1])
    optimal 3
    """

    pairs: tuple[Pair, ...]
    margins: Floats
    classifiers: tuple[Classifier, ...]
    verified: Mask
    baseline: Floats
    ideal: Floats
    budgets: Floats
    indistinct: Mask
    results: tuple[Result, ...]
    supports: tuple[Support, ...]
    C: float
    fit_intercept: bool
    extend: Extend | None
    feature_names: NDArray[Any] | None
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
        return FrontPoint(index, self.classifiers[index], self.margins[index], self)

    def __iter__(self) -> Iterator[FrontPoint]:
        return (self[index] for index in range(len(self)))

    def compromise(self, weights: PerPair = 1.0) -> FrontPoint:
        """The point that minimises max ω_pq · (1 − margin/ideal), over the verified ones if any.

        `weights` are ω: an array in pair order, or {pair: weight} with 1 for other pairs.
        """
        return self.best(np.zeros(len(self)), weights)

    def best(self, scores: ArrayLike, weights: PerPair = 1.0) -> FrontPoint:
        """The point with the highest of `scores`, over the verified ones if any.

        Ties, which are common on few validation rows, go to the best `compromise` under `weights`.
        A point whose score is NaN comes last.
        """
        merit = np.asarray(scores, dtype=float)
        if merit.shape != (len(self),) or np.isnan(merit).all():
            raise ValueError(
                f"The front needs one score for each of its {len(self)} points, and not all NaN, "
                f"but the scores are {merit}."
            )
        counted = ~self.indistinct
        omega = Pairs(self.classifiers[0].classes).weights(weights)[counted]
        margins = self.margins[:, counted]
        shortfall = omega * (1 - margins / np.fmax(self.ideal[counted], margins.max(axis=0)))
        worst = shortfall.max(axis=1, initial=0.0)
        order = np.lexsort((shortfall.sum(axis=1), worst, -merit, ~self.verified, np.isnan(merit)))
        return self[int(order[0])]

    def to_frame(self) -> Any:
        """The margins as a pandas DataFrame, with a column "p vs q" for each pair."""
        import pandas as pd

        frame = pd.DataFrame(self.margins.copy(), columns=[f"{p} vs {q}" for p, q in self.pairs])
        return frame.rename_axis("point")

    def __repr__(self) -> str:
        text = f"<ParetoFront: {self.status}, {len(self)} points, {len(self.pairs)} pairs>"
        return f"{text} {self.reason}".strip()

    __str__ = __repr__
