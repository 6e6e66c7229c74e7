"""Guaranteed minimum margins for named pairs of classes."""

from contextlib import suppress

import numpy as np

from ...conic import Solver, Status
from ...conic.arrays import Floats
from ..epsilon_constraint import ideal_margins_on
from ..errors import NoClassifierError
from ..margins import LOSS_TOLERANCE, MeasuredClassifier
from ..result import Result
from ..training_set import TrainingSet
from .max_min import widen_narrowest

_HEADROOM = 1 + 2 * LOSS_TOLERANCE  # what the Benson steps that follow may lose
_LEAST_SHARE = 1e-3  # of its wanted margin, which every pair keeps
_SHARE_TOLERANCE = 1e-3  # each further digit of the share would cost a max-min search


class _Unverified(Exception):
    """Ends the search for the largest share at a solve that the checker did not pass."""


def falls_short(margins: Floats, floors: Floats) -> bool:
    """Whether some margin is below its floor, or so near that a later step might take it below."""
    return bool((margins < floors * _HEADROOM).any())


def meet_floors(
    solver: Solver, data: TrainingSet, start: MeasuredClassifier, floors: Floats, wanted: Floats
) -> Result:
    """A classifier with margins ≥ max(floors, s · wanted), for the largest share s ≤ 1.

    Raises NoClassifierError if the floors are out of reach. The result is only weakly Pareto
    optimal, and misses the floors only if it is unverified.
    """
    from scipy.optimize import brentq  # slow to import, and needed only here

    held = start.indistinct
    if (stuck := np.flatnonzero(held & (floors > start.margins))).size:
        raise NoClassifierError(
            f"The data do not tell the pair {data.pairs.labels[stuck[0]]} apart at this C, so its "
            f"margin stays at {start.margins[stuck[0]]:.6g}, below min_margins. Raise C."
        )
    aims = floors * _HEADROOM
    tried: dict[float, Result] = {}

    def ratio(share: float) -> float:
        """The largest factor by which all the targets for this share can be met."""
        if share not in tried:
            nearest = min(tried, key=lambda other: abs(other - share), default=None)
            near = start if nearest is None else tried[nearest].point or start
            tried[share] = widen_narrowest(solver, data, near, np.maximum(aims, share * wanted))
        if tried[share].status != Status.OPTIMAL and tried[share].objective < 1:
            raise _Unverified
        return tried[share].objective

    enough = 1.0
    with suppress(_Unverified):
        if ratio(1.0) < 1:
            if (most := ratio(_LEAST_SHARE)) < 1 - 4 * LOSS_TOLERANCE:
                raise unreachable(solver, data, start.budgets, floors, most * _HEADROOM)
            # Floors on the very edge of what is possible leave no headroom.
            enough = min(1.0, most * (1 - LOSS_TOLERANCE / 2))
            if ratio(1.0) < enough:
                brentq(lambda s: ratio(s) - enough, _LEAST_SHARE, 1.0, rtol=_SHARE_TOLERANCE)
    met = [share for share, result in tried.items() if result.objective >= enough]
    best = tried[max(met)] if met else tried[min(tried)]
    last = tried[next(reversed(tried))]
    if last.status == Status.OPTIMAL or last.objective >= enough:
        return Result.on(data, best, best.point, status=Status.OPTIMAL, reason="")
    doubt = "The other pairs may have given way too far" if met else "min_margins may not be met"
    return Result.on(data, last, best.point, reason=f"{doubt}. {last.reason}")


def unreachable(
    solver: Solver, data: TrainingSet, budgets: Floats, floors: Floats, reached: float
) -> NoClassifierError:
    """The error for floors of which only the fraction `reached` can be met."""
    named = np.flatnonzero(floors)
    ideal = ideal_margins_on(solver, data, budgets, named)
    details = "; ".join(
        f"{data.pairs.labels[pair]} asks for {floors[pair]:.6g} and its ideal margin, with no "
        f"other pair to count, is {ideal[pair]:.6g}"
        for pair in named.tolist()
    )
    softer = "a smaller C" if budgets.any() else "a soft margin"
    return NoClassifierError(
        f"No classifier meets min_margins: at most {reached:.6g} times them can be met. "
        f"The pair {details}. Ask for less, or use {softer}."
    )
