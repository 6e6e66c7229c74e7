"""Seeded hinge problems for stress.py, of kinds that trouble sweeps. CVXPY gives the answers."""

import warnings
from types import SimpleNamespace

import numpy as np
from oracles import all_together_objective, best_gain
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from stress_cases import Case

from conicsvm import AllTogether, Classifier, GeometricMarginSVC, OneClassWarning, solve


def _table(random, least_classes=2):
    """Overlapping classes in a narrow or a wide table, which is often mostly zeros."""
    count, features = random.integers(least_classes, 6), random.choice([3, 15, 60])
    y = np.arange(random.integers(4 * count, 70)) % count
    X = random.normal(size=(y.size, features)) + random.normal(size=(count, features))[y]
    return X * (random.random(X.shape) < random.choice([0.2, 1.0])), y


def _against_cvxpy(random, X, y, C=None):
    C = random.choice([0.05, 1.0, 20.0]) if C is None else C
    weights = random.integers(0, 4, len(y)) + 0.5 if random.random() < 0.3 else None
    keywords = {"sample_weight": weights, "fit_intercept": random.random() < 0.8}
    expected = all_together_objective(X, y, C, **keywords)
    model = AllTogether(sparse.csr_array(X) if random.random() < 0.5 else X, y, C=C, **keywords)
    status = "infeasible" if expected == np.inf else "optimal"
    return Case(lambda **settings: solve(model, **settings), expected, status)


def duplicates(random):
    """Rows that repeat, exactly or nearly, and not always with their label."""
    X, y = _table(random)
    again = random.integers(len(y), size=len(y))
    labels = np.where(random.random(len(y)) < 0.3, y, y[again])
    copies = X[again] * (1 + random.choice([0.0, 1e-6, 1e-3]) * random.normal(size=X.shape))
    return _against_cvxpy(random, np.vstack([X, copies]), np.append(y, labels))


def empty_rows(random):
    X, y = _table(random)
    X[1:][random.random(len(y) - 1) < 0.3] = 0
    return _against_cvxpy(random, X, y)


def wild_cells(random):
    X, y = _table(random)
    X.flat[random.integers(X.size, size=2)] = 10.0 ** random.integers(2, 6)
    return _against_cvxpy(random, X, y)


def rare_classes(random):
    X, y = _table(random)
    y[:3] = y.max() + np.array([1, 2, 2])
    return _against_cvxpy(random, X, y)


def hard_margins(random):
    """Wide tables are mostly separable, unless a row is a mean of another class's."""
    X, y = _table(random)
    if random.random() < 0.4:
        X[0] = X[y == 1][: random.integers(1, 4)].mean(axis=0)
    return _against_cvxpy(random, X, y, np.inf)


def extreme_prices(random):
    return _against_cvxpy(random, *_table(random), 10.0 ** random.choice([-5, -3, 3, 5]))


def wide_default_fit(random):
    """The default point, from which no margin may gain 1% with the others held."""
    X, y = _table(random, least_classes=3)
    X, y = np.vstack([X, X[:3]]), np.append(y, y[1:4])
    C = random.choice([0.1, 1.0, 10.0])
    if solve(AllTogether(X, y, C=C)).indistinct_pairs:
        return wide_default_fit(random)

    def run(**settings):
        with warnings.catch_warnings():
            for category in ConvergenceWarning, OneClassWarning:
                warnings.simplefilter("ignore", category)
            model = GeometricMarginSVC(C=C, **settings).fit(X, y)
        return SimpleNamespace(status=model.status_, model=model)

    def gain(fit):
        model = fit.model
        loss = max(model.baseline_margins_ / model.margins_)
        if model.accuracy_guarded_:  # then its rivals must also keep the samples correct
            return max(loss, 1.0)
        classifier = Classifier(model.coef_, model.intercept_, model.classes_)
        return max(best_gain(classifier, X, y, model.budgets_), loss, 1.0)

    return Case(run, 1.0, value=gain, tolerance=0.01)


KINDS = dict.fromkeys(
    [duplicates, empty_rows, wild_cells, rare_classes, hard_margins, extreme_prices], 5
) | {wide_default_fit: 4}
