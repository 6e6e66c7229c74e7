"""Answers from CVXPY, SciPy and plain NumPy, which share no code with conicsvm."""

import warnings
from contextlib import suppress
from functools import cache
from itertools import combinations, product

import cvxpy as cp
import numpy as np
from scipy.optimize import LinearConstraint, linprog, minimize

_HELD = 1e-7  # the relative loss that still counts as holding a margin


def _leads(coef, intercept, X, codes, p, q):
    """By how much each sample of the classes p and q prefers its own class to the other."""
    rows = (codes == p) | (codes == q)
    signs = np.where(codes[rows] == p, 1.0, -1.0)
    return (signs[:, None] * X[rows]) @ (coef[p] - coef[q]) + signs * (intercept[p] - intercept[q])


def _level(leads, budget):
    """The largest σ with Σ (σ − lead)₊ ≤ budget · σ, or 0 if there is none."""
    if not budget:
        return leads.min()
    excess, sums = np.arange(1, leads.size + 1) - budget, np.cumsum(np.sort(leads))
    bounding = excess > 1e-5 * budget
    level = (sums[bounding] / excess[bounding]).min(initial=np.inf)
    return level if np.maximum(level - leads, 0).sum() <= budget * level * (1 + 1e-5) else 0.0


def margins_of(coef, intercept, X, y, budgets=None):
    """The geometric margins of a linear classifier, in pair order."""
    codes = np.unique(y, return_inverse=True)[1]
    pairs = list(combinations(range(len(coef)), 2))
    budgets = np.zeros(len(pairs)) if budgets is None else budgets
    return np.array(
        [
            _level(_leads(coef, intercept, X, codes, p, q), budget)
            / np.linalg.norm(coef[p] - coef[q])
            for (p, q), budget in zip(pairs, budgets, strict=True)
        ]
    )


def all_together_objective(X, y, C, sample_weight=None, fit_intercept=True):
    """The optimum of (O); infinite if a hard margin is impossible, or None if CVXPY cannot tell."""
    classes, codes = np.unique(y, return_inverse=True)
    count, own = classes.size, np.eye(classes.size)[codes]
    coef, intercept = cp.Variable((count, X.shape[1])), cp.Variable((1, count))
    scores = X @ coef.T + np.ones((len(X), 1)) @ intercept * float(fit_intercept)
    leads = cp.sum(cp.multiply(own, scores), axis=1, keepdims=True) @ np.ones((1, count)) - scores
    objective = sum(cp.sum_squares(coef[p] - coef[q]) for p, q in combinations(range(count), 2))
    constraints = [cp.sum(coef, axis=0) == 0, cp.sum(intercept) == 0]
    if np.isinf(C):
        constraints.append(leads[own == 0] >= 1)
    else:
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        objective += count * C * cp.sum(weights @ cp.pos(1 - own - leads))
    problem = cp.Problem(cp.Minimize(objective), constraints)
    with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):
        problem.solve(cp.CLARABEL, tol_gap_abs=1e-12)
    return problem.value if problem.status in (cp.OPTIMAL, cp.INFEASIBLE) else None


def _rival(X, y, floors, budgets, pair=None):
    """Coefficients and intercepts with margins of at least `floors`, and that of `pair` widest."""
    classes, codes = np.unique(y, return_inverse=True)
    coef, intercept = cp.Variable((classes.size, X.shape[1])), cp.Variable(classes.size)
    sigma = cp.Variable(len(floors))
    constraints = [
        coef[0] == 0,
        intercept[0] == 0,
        sigma >= 1 if pair is None else sigma[pair] == 1,
    ]
    objective = cp.sum(sigma)
    for number, (p, q) in enumerate(combinations(range(classes.size), 2)):
        leads, norm = _leads(coef, intercept, X, codes, p, q), cp.norm(coef[p] - coef[q])
        if budgets[number]:
            slack = cp.sum(cp.pos(sigma[number] - leads))
            constraints.append(slack <= budgets[number] * sigma[number])
        else:
            constraints.append(leads >= sigma[number])
        if number == pair:
            objective = floors[pair] * norm
        else:
            constraints.append(floors[number] * norm <= sigma[number])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
        except cp.SolverError:
            return None
    return None if coef.value is None else (coef.value, intercept.value)


def _normalised(classifier, X):
    """X centred and of size 1, and the classifier's coefficients and intercepts on that."""
    X = np.asarray(X, dtype=float)
    centre = X.mean(axis=0)
    size = (X - centre).std()
    own = classifier.coef * size, classifier.coef @ centre + classifier.intercept
    return (X - centre) / size, own


def narrowest_can_widen(classifier, X, y, budgets, factor):
    """Whether some classifier has every margin above `factor` times this one's narrowest."""
    X, own = _normalised(classifier, X)
    target = factor * margins_of(*own, X, y, budgets).min()
    rival = _rival(X, y, np.full(len(budgets), target * (1 + 1e-4)), budgets)
    return rival is not None and bool(margins_of(*rival, X, y, budgets).min() >= target)


def best_gain(classifier, X, y, budgets=None, pairs=None):
    """The largest factor by which one margin can widen while every other margin is held.

    It solves one program for each of `pairs`, by default all. A rival counts by its recomputed
    margins alone, so a gain above 1 is a proof that the classifier is dominated.
    """
    X, own = _normalised(classifier, X)
    floors = margins_of(*own, X, y, budgets)
    budgets = np.zeros(floors.size) if budgets is None else budgets
    best = 1.0
    for pair in range(floors.size) if pairs is None else pairs:
        if (rival := _rival(X, y, floors * (1 - _HELD / 2), budgets, pair)) is None:
            continue
        # The rival may merge two classes, which a little of the classifier itself parts again.
        for share in np.geomspace(1e-6, 1, 7) * np.abs(rival[0]).max() / np.abs(own[0]).max():
            blend = (part + share * ours for part, ours in zip(rival, own, strict=True))
            ratios = margins_of(*blend, X, y, budgets) / floors
            if ratios.min() >= 1 - _HELD:
                best = max(best, ratios[pair])
    return float(best)


def bargaining_margins(base, X, y, budgets, weights=1.0):
    """The margins that maximise Σ weights · log(log(margin / base's margin) + 1e-4), by SLSQP.

    The variables are each class's coefficients and intercept, each pair's σ and log gain, and a
    slack for each sample and other class, so it suits only a few dozen samples.
    """
    X, (coef, intercept) = np.asarray(X, dtype=float), (base.coef, base.intercept)
    floors, codes = margins_of(coef, intercept, X, y, budgets), np.unique(y, return_inverse=True)[1]
    pairs, weights = list(combinations(range(len(coef)), 2)), np.broadcast_to(weights, floors.shape)
    first, second = np.transpose(pairs)

    def leads(coef, intercept):
        return [_leads(coef, intercept, X, codes, p, q) for p, q in pairs]

    pair = np.repeat(np.arange(len(pairs)), [each.size for each in leads(coef, intercept)])
    soft = np.flatnonzero(budgets[pair])
    ends = np.cumsum([coef.size, intercept.size, len(pairs), len(pairs)])

    def linear_surplus(z):
        W, b, sigma, _, slacks = np.split(z, ends)
        rows = np.concatenate(leads(W.reshape(coef.shape), b)) - sigma[pair]
        rows[soft] += slacks
        unspent = budgets * sigma - np.bincount(pair[soft], slacks, len(pairs))
        return np.concatenate([rows, unspent[budgets > 0]])

    def room(z):
        W, _, sigma, gains, _ = np.split(z, ends)
        W = W.reshape(coef.shape)
        return sigma - floors * np.exp(gains) * np.linalg.norm(W[first] - W[second], axis=1)

    def room_slopes(z):
        W, _, _, gains, _ = np.split(z, ends)
        signs = np.eye(len(coef))[first] - np.eye(len(coef))[second]
        v, margins = signs @ W.reshape(coef.shape), floors * np.exp(gains)
        norms, slopes = np.linalg.norm(v, axis=1), np.zeros((len(pairs), z.size))
        on_weights = np.einsum("p,pc,pf->pcf", -margins / norms, signs, v)
        slopes[:, : ends[0]] = on_weights.reshape(len(pairs), -1)
        slopes[:, ends[1] : ends[3]] = np.hstack([np.eye(len(pairs)), np.diag(-margins * norms)])
        return slopes

    def loss_and_slopes(z):
        shares, gains = weights / (10 * weights.sum()), z[ends[2] : ends[3]] + 1e-4
        return -shares @ np.log(gains), np.pad(-shares / gains, (ends[2], z.size - ends[3]))

    slacks = np.maximum(1 - np.concatenate(leads(coef, intercept)), 0)[soft]
    point = np.r_[coef.ravel(), intercept, np.ones(len(pairs)), np.zeros(len(pairs)), slacks]
    # At σ = 0 a pair's classes would merge, and any gain would seem to hold.
    least = np.r_[np.full(ends[1], -np.inf), np.full(len(pairs), 0.01), 0 * point[ends[2] :]]
    identity = np.eye(point.size)
    surplus = LinearConstraint(np.column_stack([*map(linear_surplus, identity)]), 0.0)
    unit_scale = LinearConstraint(identity[ends[1] : ends[2]].mean(axis=0), 1.0, 1.0)
    for reach in [0.1, 0.3, 0.3, 1.0, 1.0]:  # a long first step can leave SLSQP stranded
        point = minimize(
            loss_and_slopes,
            point,
            method="SLSQP",
            jac=True,
            bounds=np.column_stack([np.maximum(point - reach, least), point + reach]),
            constraints=[surplus, unit_scale, {"type": "ineq", "fun": room, "jac": room_slopes}],
            options={"maxiter": 100, "ftol": 1e-12},
        ).x
    return floors * np.exp(point[ends[2] : ends[3]])


def in_hull(point, X):
    """Whether the point is a weighted mean of the rows of X."""
    system = np.vstack([X.T, np.ones(len(X))])
    return linprog(np.zeros(len(X)), A_eq=system, b_eq=np.append(point, 1.0)).status == 0


def least_binary_objective(X, signs, weights, planes, C, feature_price):
    """The binary polyhedron's optimum, by an LP for each plane of every choice of the binaries."""

    @cache
    def least_norm(inside, outside, features):
        if not (inside and outside):
            return 0.0
        rows = [*inside, *outside]
        Z, ones = X[np.ix_(rows, np.flatnonzero(features))], np.ones((len(rows), 1))
        A, costs = signs[rows, None] * np.hstack([Z, -Z, ones, -ones]), [1] * 2 * Z.shape[1]
        found = linprog([*costs, 0, 0], A, -ones)
        return found.fun if found.status == 0 else np.inf

    least = np.inf
    subsets = list(product([0, 1], repeat=X.shape[1])) if feature_price else [(1,) * X.shape[1]]
    # A sample's choice is −1 if it is given up, and otherwise its plane, or 0 for one of X+.
    for choice in map(np.array, product(*(range(-1, 1 if y > 0 else planes) for y in signs))):
        inside = tuple(np.flatnonzero((signs > 0) & (choice == 0)))
        walls = [tuple(np.flatnonzero((signs < 0) & (choice == j))) for j in range(planes)]
        for features in subsets:
            norms = sum(least_norm(inside, wall, features) for wall in walls)
            least = min(least, norms + C * weights @ (choice < 0) + feature_price * sum(features))
    return least
