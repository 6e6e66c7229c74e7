"""Seeded problems for stress.py in which the answer must be Pareto optimal.

The oracle tries to widen each margin by 1% with the others held.
"""

import warnings
from types import SimpleNamespace

import numpy as np
from oracles import best_gain, narrowest_can_widen
from sklearn.exceptions import ConvergenceWarning
from stress_cases import Case

from conicsvm import AllTogether, Classifier, GeometricMarginSVC, imb, maximin, pareto_front, solve

_GAIN = 0.01


def _clusters(random):
    """X, y and C for a few small classes in which every pair can be told apart.

    Their distances may span orders of magnitude, and so may the features' units.
    """
    count, features = random.integers(3, 7), random.choice([2, 2, 3, 5])
    C = random.choice([None, None, 3.0])
    y = np.repeat(np.arange(count), random.choice([1, 2, 2, 6]) if C is None else 12)
    centres = 10 * random.normal(size=(count, features))
    if C is None and random.random() < 0.4:
        centres = np.cumsum(centres * 10 ** random.uniform(0, 2.5, (count, 1)), axis=0)
    X = centres[y] + random.normal(size=(y.size, features)) * (1 if C is None else 4)
    if random.random() < 0.3:
        X *= 10 ** random.uniform(-1, 1, features)
    base = solve(AllTogether(X, y, C=C))
    usable = base.status == "optimal" and not base.indistinct_pairs
    return (X, y, C) if usable else _clusters(random)


def _undominated(run, X, y):
    def gain(result):
        return best_gain(result.classifier, X, y, result.budgets)

    return Case(run, 1.0, value=gain, tolerance=_GAIN)


def pareto_point(random):
    X, y, C = _clusters(random)
    return _undominated(lambda **settings: imb(X, y, C=C, **settings), X, y)


def default_fit(random):
    X, y, C = _clusters(random)

    def run(**settings):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = GeometricMarginSVC(C=C or np.inf, **settings).fit(X, y)
        return SimpleNamespace(status=model.status_, model=model)

    def gain(fit):
        model = fit.model
        if model.accuracy_guarded_:  # then its rivals must also keep the samples correct
            return max(model.baseline_margins_ / model.margins_)
        classifier = Classifier(model.coef_, model.intercept_, model.classes_)
        return best_gain(classifier, X, y, model.budgets_)

    return Case(run, 1.0, value=lambda fit: max(gain(fit), 1.0), tolerance=_GAIN)


def uneven_pair_weights(random):
    X, y, C = _clusters(random)
    weights = 10 ** random.uniform(-4, 4, (y.max() + 1) * y.max() // 2)
    return _undominated(lambda **settings: imb(X, y, C=C, weights=weights, **settings), X, y)


def max_min(random):
    X, y, C = _clusters(random)

    def gain(result):
        beaten = narrowest_can_widen(result.classifier, X, y, result.budgets, 1.001)
        return np.inf if beaten else best_gain(result.classifier, X, y, result.budgets)

    return Case(lambda **settings: maximin(X, y, C=C, **settings), 1.0, value=gain, tolerance=_GAIN)


def small_front(random):
    X, y, C = _clusters(random)
    X, y = X[y < 4], y[y < 4]

    def gain(front):
        return max(best_gain(each, X, y, front.budgets) for each in front.classifiers)

    def run(**settings):
        return pareto_front(X, y, C=C, n_points=9, **settings)

    return Case(run, 1.0, value=gain, tolerance=_GAIN)


KINDS = {pareto_point: 10, default_fit: 10, uneven_pair_weights: 10, max_min: 12, small_front: 3}
