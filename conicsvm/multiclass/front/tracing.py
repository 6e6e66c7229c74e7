"""The trade-off between the pairs' geometric margins."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from tqdm import tqdm

from ...conic import Backend, Solver, Status
from ...conic.arrays import Floats
from ...conic.runtime.progress import QUIET_SECONDS
from ...conic.runtime.threads import one_blas_thread
from ...models.result import worst
from ..all_together import AllTogether
from ..classifier import Classifier
from ..epsilon_constraint import EpsilonConstraint, ideal_margins_on
from ..errors import NoClassifierError
from ..extension import Extend
from ..margins import LOSS_TOLERANCE, MeasuredClassifier
from ..pairs import Pair
from ..result import Result
from ..support import Support
from ..training_set import TrainingSet
from .points import FromEpsilon
from .result import ParetoFront
from .search import FrontSearch

_DEFAULT_POINTS = 50
_DEFAULT_FLOOR = 0.01


def pareto_front(
    X: Any,
    y: ArrayLike | None = None,
    *,
    C: float | None = None,
    n_points: int | None = None,
    floor: float | None = None,
    pair: Pair | None = None,
    epsilon: ArrayLike | Mapping[Pair, ArrayLike] | None = None,
    start: Classifier | Result | None = None,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    extend: Extend | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    backend: str | Backend = "auto",
    **settings: Any,
) -> ParetoFront:
    """Well-spread classifiers in which no geometric margin can widen without another narrowing.

    It finds the point of `imb`, and for each pair the point where its margin is widest. It then
    fills the widest gap between neighbours, again and again. Every point ends with IMB's check.

    Parameters
    ----------
    X, y, sample_weight, fit_intercept
        As in `AllTogether`.
    C
        Makes the margins soft, under the slack budgets of soft (O).
    n_points
        The most points to find, 50 by default. A small front has fewer distinct ones.
    floor
        The fraction of its margin in (O) that every pair keeps, 0.01 by default. With 1, every
        point is at least as good as (O).
    pair, epsilon
        An explicit grid instead. (ε-P2) widens `pair` for each row of `epsilon`, which is in pair
        order, with the pair's own column ignored or left out. {pair: values} stands for all
        combinations of the values. IMB then makes each solution Pareto optimal.
    start
        A classifier or result near the solution of (O). It only saves time.
    extend
        Adds constraints as in `AllTogether`, which must form a cone.
    n_jobs
        joblib's workers, under whichever joblib backend is active. It changes no result.
    progress
        Show a bar. By default one appears on a terminal after two seconds.
    **settings
        Those of `solve`. `time_limit` holds for the whole front, `max_iter` for each point.
    backend
        As in `solve`.

    Returns
    -------
    ParetoFront
        The points.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 9]], [0, 0, 1, 1, 2]
    >>> print(pareto_front(X, y, n_points=4).verified.all())
    True
    """
    _check_request(n_points, floor, pair, epsilon)
    solver = Solver(backend, **settings)
    data = TrainingSet.of(X, y, sample_weight, fit_intercept, extend)
    data.require_scale_free()
    base = AllTogether(data, C=C, start=start).solve_with(solver)
    first = _usable(base)
    grid = None if pair is None else _grid(data, first, pair, epsilon)
    origin = {"C": np.inf if C is None else C, "feature_names": _feature_names(X)}
    if len(data.pairs) == 1 or first.indistinct.all():
        ideal = np.where(first.indistinct, np.inf, first.margins)
        verdict = {"status": base.status, "reason": base.reason}
        return _front(solver, data, [base], base, ideal, **verdict, **origin)
    ideal = ideal_margins_on(solver, data, first.budgets, np.arange(len(data.pairs)))

    total = n_points or _DEFAULT_POINTS if grid is None else len(grid)
    hidden = None if progress is None else not progress
    delay = 0.0 if progress else QUIET_SECONDS
    grid_margins = None
    with (
        one_blas_thread(),
        tqdm(total=total, desc="Pareto front", unit="point", disable=hidden, delay=delay) as bar,
    ):
        search = FrontSearch(data, first, solver, n_jobs, bar)
        if grid is None or pair is None:
            search.spread(total, floor or _DEFAULT_FLOOR)
        else:
            grid_margins = _sweep(search, data.pairs.number(pair), grid, first, ideal)
    status, reason = _verdict(search)
    if not search.points and grid is not None and status == Status.OPTIMAL:
        raise NoClassifierError(f"No row of epsilon can be met. The ideal margins are {ideal}.")
    return _front(
        solver,
        data,
        search.points or [replace(base, status=status)],
        base,
        ideal,
        status=status,
        reason=reason,
        grid_epsilon=grid,
        grid_margins=grid_margins,
        **origin,
    )


def _check_request(n_points: Any, floor: Any, pair: Any, epsilon: Any) -> None:
    if (pair is None) != (epsilon is None):
        raise ValueError("An explicit grid needs both pair and epsilon.")
    if pair is not None and (n_points is not None or floor is not None):
        raise ValueError("An explicit grid fixes the points, so leave out n_points and floor.")
    if n_points is not None and not (isinstance(n_points, int | np.integer) and n_points > 0):
        raise ValueError(f"n_points must be a positive integer, not {n_points!r}.")
    if floor is not None and not 0 < floor <= 1:
        raise ValueError(f"floor must be above 0 and at most 1, but it is {floor!r}.")


def _feature_names(X: Any) -> NDArray[Any] | None:
    """A table's column names, if they are text, as scikit-learn keeps them."""
    names = list(getattr(X, "columns", ()))
    return (
        np.array(names, dtype=object)
        if names and all(isinstance(name, str) for name in names)
        else None
    )


def _usable(base: Result) -> MeasuredClassifier:
    """(O)'s measured solution, which every point starts from."""
    if base.point is None or not (base.margins > 0).all():
        raise base.error or NoClassifierError(
            f"(O) ended {base.status}, without a positive margin for every pair. {base.reason}"
        )
    return base.point


def _grid(data: TrainingSet, first: MeasuredClassifier, pair: Pair, epsilon: Any) -> Floats:
    """One checked row of ε in pair order for each grid point."""
    if len(data.pairs) == 1:
        raise ValueError("epsilon bounds the other pairs' margins, but two classes have none.")
    if isinstance(epsilon, Mapping):
        axes = [np.atleast_1d(values) for values in epsilon.values()]
        rows = [dict(zip(epsilon, values, strict=True)) for values in product(*axes)]
    else:
        rows = list(epsilon) if np.ndim(epsilon) == 2 else []
    if not rows:
        raise ValueError("epsilon must have one row for each grid point, or be {pair: values}.")
    models = (
        EpsilonConstraint(data, pair=pair, epsilon=row, budgets=first.budgets) for row in rows
    )
    grid = np.array([model.epsilon for model in models])
    return np.where(first.indistinct & (grid == 0), first.margins, grid)


def _sweep(
    search: FrontSearch, pair: int, grid: Floats, first: MeasuredClassifier, ideal: Floats
) -> Floats:
    """The margins of (ε-P2) at each grid point."""
    possible = np.flatnonzero(~(grid > ideal * (1 + LOSS_TOLERANCE)).any(axis=1))
    found = search.run([FromEpsilon(pair, grid[row], first, grid[row]) for row in possible])
    margins = np.full(grid.shape, np.nan)
    for row, each in zip(possible, found, strict=False):  # time may run out
        if each.weak_margins is not None:
            margins[row] = each.weak_margins
    return margins


def _verdict(search: FrontSearch) -> tuple[Status, str]:
    if search.out_of_time:
        return Status.LIMIT, "The time ran out before the front was complete. Raise time_limit."
    doubted = [point for point in search.points if point.status != Status.OPTIMAL]
    if not doubted and not search.lost:
        return Status.OPTIMAL, ""
    example = (doubted or search.lost)[0]
    status = Status.LIMIT if example.status == Status.LIMIT else Status.INACCURATE
    counts = f"Unverified points: {len(doubted)}; not found: {len(search.lost)}."
    return status, f"{counts} {example.reason}"


def _front(
    solver: Solver,
    data: TrainingSet,
    points: list[Result],
    base: Result,
    ideal: Floats,
    **fields: Any,
) -> ParetoFront:
    first, support = _usable(base), Support.of_baseline(data, base)
    points = sorted(points, key=lambda point: point.margins[~first.indistinct].tolist())
    front = ParetoFront(
        objective=np.nan,
        kkt=worst(points).kkt,
        pairs=points[0].pairs,
        margins=np.array([point.margins for point in points]),
        classifiers=tuple(point.classifier for point in points),
        verified=np.array([point.status == Status.OPTIMAL for point in points]),
        baseline=first.margins,
        ideal=ideal,
        budgets=first.budgets,
        indistinct=first.indistinct,
        # The way from a neighbour to a point means nothing outside the search.
        results=tuple(
            replace(point, history=np.array([first.margins, point.margins])) for point in points
        ),
        supports=tuple(support.widened(data, point.point) for point in points if point.point),
        fit_intercept=data.fit_intercept,
        extend=data.extension.function if data.extension else None,
        **fields,
    )
    return solver.with_record(front)
