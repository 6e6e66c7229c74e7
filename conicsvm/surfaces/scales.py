"""The sizes that defaults follow. Neither an outlier nor a column's unit may decide them.

A "wild" cell is one value far from the rest of its column, such as 9999 for "missing".
"""

import numpy as np

from ..conic.arrays import Floats, Mask

# A wild cell lies this many median deviations out; the tails of real measurements end sooner.
_WILD = 50.0
TIE = 1e-9  # sums that differ by this share are equal, so that rounding decides no comparison
_ROUNDING = 64 * np.finfo(float).eps  # values this close, relative to their size, are equal
_ENOUGH_ROWS = 400  # this many rows of a class give its median to within σ/16
_CHANCE = 1.63  # Kolmogorov's statistic exceeds this once in a hundred times by chance


def without_wild_cells(X: Floats, signs: Floats, weights: Floats) -> Floats:
    """X, with each cell that is wildly far from both classes' medians moved to a median.

    Each class has its own median, so that a small class far away is not taken for wild. X itself
    is returned if no cell is wild.
    """
    rows = _some_rows(signs)
    some, shares = X[rows], weights[rows, None]
    middle = _medians(some, shares, np.True_)
    deviations = np.abs(some - middle)
    moved = deviations > _ROUNDING * np.abs(middle)
    typical = _medians(deviations, shares, moved)
    # The few cells that differ in a mostly constant column may all be wild, so its typical
    # deviation is capped by that of the other columns.
    varying, mostly_constant = moved.any(axis=0), weights[rows] @ moved < shares.sum() / 2
    if not varying.any():
        return X
    others = varying if mostly_constant.all() else ~mostly_constant
    usual = np.quantile(typical[others], 0.5, method="lower")
    typical[mostly_constant] = np.where(varying, np.minimum(typical, usual), usual)[mostly_constant]
    reach = _WILD * typical + _ROUNDING * np.abs(middle)
    columns = np.flatnonzero(np.maximum(X.max(axis=0) - middle, middle - X.min(axis=0)) > reach)
    if not columns.size:
        return X
    cells, reach = X[:, columns], reach[columns]
    inside, outside = (
        _medians(some[:, columns], shares, signs[rows, None] == sign) for sign in (1, -1)
    )
    wild = (np.abs(cells - inside) > reach) & (np.abs(cells - outside) > reach)
    medians = np.select(
        [signs[:, None] > 0, signs[:, None] < 0], [inside, outside], middle[columns]
    )
    cleaned = X.copy()
    cleaned[:, columns] = np.where(wild, medians, cells)
    return cleaned if wild.any() else X


def informative_spread(X: Floats, signs: Floats, weights: Floats, variances: Floats) -> float:
    """σ, with 1/σ² the mean of 1/variance over the columns, weighted by what each tells of y.

    A classifier that puts a_j on the standardised column j has ‖w‖² = Σ a_j²/variance_j, so
    C = 1/σ² lets it pay for its weights as C = 1 does on standardised data. For a_j this takes the
    Kolmogorov distance between the classes, less what chance explains if any column beats chance.
    """
    varying = np.sqrt(variances) > _ROUNDING * np.abs(X[0])
    if not varying.any():
        return float(np.sqrt(variances.max())) or 1.0
    variances = variances[varying]
    if np.ptp(variances) <= TIE * variances.max():  # standardised: the weights make no difference
        return float(np.sqrt(variances.mean()))
    rows = _some_rows(signs) & (signs != 0)
    signs, weights = signs[rows], weights[rows]
    shares = weights / np.where(signs > 0, weights[signs > 0].sum(), -weights[signs < 0].sum())
    distances = _kolmogorov_distances(X[rows][:, varying], shares)
    beyond_chance = np.maximum(distances - _CHANCE * np.linalg.norm(shares), 0.0)
    relevance = (beyond_chance if beyond_chance.any() else distances + _ROUNDING) ** 2
    return float(np.average(1 / variances, weights=relevance) ** -0.5)


def _some_rows(signs: Floats) -> Mask:
    """Enough rows of each sign, evenly spaced."""
    chosen = np.zeros(signs.size, dtype=bool)
    for sign in (1, -1, 0):
        rows = np.flatnonzero(signs == sign)
        chosen[rows[np.linspace(0, rows.size - 1, min(rows.size, _ENOUGH_ROWS), dtype=int)]] = True
    return chosen


def _medians(values: Floats, weights: Floats, counted: Mask | np.bool_) -> Floats:
    """Each column's lower weighted median over its `counted` cells."""
    counted, columns = np.broadcast_to(counted, values.shape), np.arange(values.shape[1])
    if not np.ptp(weights):  # sorting the values alone is several times faster
        ordered = np.sort(np.where(counted, values, np.inf), axis=0)
        return np.asarray(ordered[(counted.sum(axis=0) - 1) // 2, columns])
    order = np.argsort(values, axis=0)
    totals = np.cumsum((weights * counted)[order, columns], axis=0)
    halfway = np.argmax(totals >= totals[-1] * (0.5 - TIE), axis=0)
    return np.asarray(values[order[halfway, columns], columns])


def _kolmogorov_distances(values: Floats, shares: Floats) -> Floats:
    """Each column's largest running sum of the signed shares, taken between distinct values."""
    order = np.argsort(values, axis=0)
    rises = np.diff(np.take_along_axis(values, order, axis=0), axis=0) > 0
    return np.asarray(np.max(np.abs(np.cumsum(shares[order], axis=0)[:-1]) * rises, axis=0))
