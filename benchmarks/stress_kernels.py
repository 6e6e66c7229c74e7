"""Seeded kernel problems for stress.py, with optima from explicit features and CVXPY.

The oracle shares nothing with the estimator: it forms no Gram matrix, but writes out each kernel's
monomials and orthogonalises them in 150-digit arithmetic.
"""

import warnings
from collections import Counter
from contextlib import suppress
from decimal import Decimal, localcontext
from itertools import combinations, combinations_with_replacement
from math import factorial, prod
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from stress_cases import Case

from conicsvm import GeometricMarginSVC, NoClassifierError

DIGITS = 150
_decimals = np.frompyfunc(Decimal, 1, 1)


def _monomials(points, degree):
    """The features whose inner product is (x·z)^degree."""
    return [
        points[:, list(powers)].prod(axis=1)
        * (Decimal(factorial(degree)) / prod(map(factorial, Counter(powers).values()))).sqrt()
        for powers in combinations_with_replacement(range(points.shape[1]), degree)
    ]


def _rotated(columns, centred):
    """The same rows in an orthonormal basis in which rounding to floats is harmless."""
    rows = np.array(columns).T
    rows, rotated = rows - rows[0] * int(centred), []
    while len(rotated) < min(rows.shape):
        lengths = (rows * rows).sum(axis=1)
        if lengths.max() < 1e-60:
            break
        direction = rows[lengths.argmax()] / lengths.max().sqrt()
        rotated.append(rows @ direction)
        rows = rows - np.outer(rotated[-1], direction)
    return np.array(rotated, dtype=float).T


def polynomial_features(X, gamma, degree, coef0, centred=True):
    """Features of (γ x·z + coef0)^degree."""
    with localcontext(prec=DIGITS):
        points = _decimals(X) * Decimal(gamma).sqrt()
        if coef0:
            points = np.column_stack([points, np.full(len(X), Decimal(coef0).sqrt())])
        return _rotated(_monomials(points, degree), centred)


def rbf_features(X, gamma, centred=True, order=5):
    """Features of exp(−γ‖x − z‖²) for a tiny γ, from the series of exp(2γ x·z)."""
    with localcontext(prec=DIGITS):
        points = _decimals(X)
        points = (points - points[0]) * (2 * Decimal(gamma)).sqrt()
        height = np.exp(-(points * points).sum(axis=1) / 2)
        terms = [
            height * column / Decimal(factorial(degree)).sqrt()
            for degree in range(1, order + 1)
            for column in _monomials(points, degree)
        ]
        return _rotated([height, *terms], centred)


def optimum(features, y, C, fit_intercept=True):
    """The least objective of soft (O) on the features, or None if CVXPY is not sure of it."""
    count = y.max() + 1
    # In these units no column is above 1 and no weight costs more than C.
    sizes = np.maximum(np.abs(features).max(axis=0), C**-0.5)
    weights, bias = cp.Variable((features.shape[1], count - 1)), cp.Variable((1, count - 1))
    scores = (features / sizes) @ weights + fit_intercept * np.ones((len(y), 1)) @ bias
    lead, cost = np.eye(count, count - 1), 0
    for p, q in combinations(range(count), 2):
        difference = lead[p] - lead[q]
        cost += cp.sum_squares(cp.multiply(weights @ difference, C**-0.5 / sizes))
        for own, sign in ((p, 1), (q, -1)):
            cost += count * cp.sum(cp.pos(1 - sign * scores[y == own] @ difference))
    problem = cp.Problem(cp.Minimize(cost))
    # Clarabel's regularisation can hide a large weight, so two strengths of it have to agree.
    values = [_least(problem, regularisation) for regularisation in (1e-8, 1e-13)]
    # A tiny objective is known only to the absolute tolerance.
    return C * values[1] if values[1] > 1e-3 and abs(values[0] / values[1] - 1) < 1e-7 else None


def _least(problem, regularisation):
    settings = {"tol_gap_abs": 1e-11, "static_regularization_constant": regularisation}
    with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):
        problem.solve("CLARABEL", warm_start=False, **settings)
        if problem.status == "optimal":
            return problem.value
    return np.nan


def predicted_objective(model, X, y):
    """(O)'s objective, with the slacks that the model's own predictions need."""
    scores = model.decision_function(X)
    scores = np.column_stack([np.zeros(len(y)), scores]) if scores.ndim == 1 else scores
    slacks = np.maximum(1 - scores[np.arange(len(y)), y, None] + scores, 0).sum() - len(y)
    return model.objective_ + scores.shape[1] * model.C * (slacks - model.budgets_.sum())


def _rings(random, columns):
    """Two or three noisy shells, which no hyperplane separates."""
    X = random.normal(size=(random.integers(30, 80), columns))
    lengths = np.linalg.norm(X - 0.5, axis=1) + 0.3 * random.normal(size=len(X))
    return X, lengths.argsort().argsort() * random.integers(2, 4) // len(X)


def _case(X, y, features, **parameters):
    known = optimum(features, y, parameters["C"], parameters["fit_intercept"])

    def run(**settings):
        model = GeometricMarginSVC(method="functional", **parameters, **settings)
        try:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(X, y)
        except NoClassifierError as error:
            return SimpleNamespace(status="failed", objective=np.nan, kkt=error)
        objective = predicted_objective(model, X, y)
        return SimpleNamespace(status=model.status_, objective=objective, kkt=model.kkt_)

    return known and Case(run, known)


def _polynomial(random, X, y, *, as_function=False):
    gamma, degree = 10.0 ** random.integers(-2, 1), int(random.integers(2, 8 - X.shape[1]))
    coef0, centred = float(random.choice([0, 1, 100])), bool(random.random() < 0.7)
    kernel = {"kernel": "poly", "gamma": gamma, "degree": degree, "coef0": coef0}
    if as_function:
        kernel = {"kernel": lambda A, B: (gamma * A @ B.T + coef0) ** degree}
    features = polynomial_features(X, gamma, degree, coef0, centred)
    return _case(X, y, features, C=10.0 ** random.integers(-1, 3), fit_intercept=centred, **kernel)


def shifted_polynomial(random):
    X, y = _rings(random, random.integers(1, 4))
    shift = 10.0 ** random.integers(0, 5) * random.choice([-1, 0.3, 1], X.shape[1])
    return _polynomial(random, X + shift, y) or shifted_polynomial(random)


def uneven_polynomial(random):
    X, y = _rings(random, random.integers(2, 4))
    scales = 10.0 ** random.uniform(-2, 3, X.shape[1])
    return _polynomial(random, (X + random.choice([0, 5])) * scales, y) or uneven_polynomial(random)


def flat_rbf(random):
    """A tiny γ, with a C at which the linear or the quadratic terms count."""
    X, y = _rings(random, random.integers(1, 3))
    X, gamma = X + random.choice([0, 1e4]), 10.0 ** -random.integers(4, 11)
    C, centred = gamma ** -float(random.integers(1, 3)), bool(random.random() < 0.7)
    features = rbf_features(X, gamma, centred)
    case = _case(X, y, features, C=C, fit_intercept=centred, kernel="rbf", gamma=gamma)
    return case or flat_rbf(random)


def kernel_function(random):
    """A function gives floats alone, so a fit that needs more digits has to end unverified."""
    X, y = _rings(random, 2)
    case = _polynomial(random, X + random.choice([0, 0, 3, 100]), y, as_function=True)
    return case or kernel_function(random)


# How often each kind is drawn.
KINDS = {shifted_polynomial: 6, uneven_polynomial: 4, flat_rbf: 4, kernel_function: 2}
