from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize

from conicsvm import AllTogether, GeometricMarginSVC, TrainingSet, solve
from conicsvm.multiclass.widening.accuracy_guard import AccuracyGuard


def test_widening_keeps_the_accuracy_on_unit_norm_wine():
    X, y = load_wine(return_X_y=True)
    X = normalize(X)
    plain, widened = GeometricMarginSVC(method="functional"), GeometricMarginSVC()
    assert widened.fit(X, y).score(X, y) >= plain.fit(X, y).score(X, y)
    assert widened.status_ == "optimal" and widened.accuracy_guarded_
    assert (widened.margins_ >= plain.margins_ * (1 - 1e-5)).all()
    assert (widened.margins_ > plain.margins_ * 1.01).any()
    assert cross_val_score(widened, X, y).mean() > cross_val_score(plain, X, y).mean() - 0.03


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(8))
def test_the_default_never_trains_far_below_the_plain_svm(seed):
    random = np.random.default_rng(seed)
    X, y = make_blobs(random.integers(10, 70, 4), 3, cluster_std=4, random_state=seed)
    settings = {"C": 10 ** random.uniform(-4.5, -3), "class_weight": [None, "balanced"][seed % 2]}
    plain = GeometricMarginSVC(method="functional", **settings).fit(X, y).score(X, y)
    assert GeometricMarginSVC(**settings).fit(X, y).score(X, y) >= plain - 0.02 - 2 / len(y)


def test_a_harmless_widening_is_left_alone(standardised_iris):
    assert not GeometricMarginSVC().fit(*standardised_iris).accuracy_guarded_


def test_giving_up_a_small_class_is_refused_though_it_costs_under_two_points():
    X, y = make_blobs([200, 200, 4], centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    data = TrainingSet(X, y)
    base = solve(AllTogether(data, C=1.0)).point
    guard, sunk = AccuracyGuard(data, base, [None]), base.classifier.intercept - [0, 0, 100]
    without = replace(base, classifier=replace(base.classifier, intercept=sunk))
    assert np.mean(without.classifier.predict(X) == y) > 0.99
    assert guard.accepts(base) and not guard.accepts(without)
