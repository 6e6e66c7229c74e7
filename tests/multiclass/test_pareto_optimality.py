"""Points called Pareto optimal, against an oracle that tries to widen each margin in CVXPY."""

import numpy as np
import pytest
from oracles import best_gain, margins_of
from sklearn.datasets import make_blobs

from conicsvm import AllTogether, Classifier, GeometricMarginSVC, imb, maximin, solve

CORNERS = [[-5, -17], [-8, -14], [39, -9], [37, -7], [-16, -30], [-20, -32], [-2, -39], [-2, -41]]


def two_rows_a_class(seed):
    random = np.random.default_rng(seed)
    count = random.integers(4, 7)
    while True:
        centres = np.repeat(random.integers(-40, 41, (count, 2)), 2, axis=0)
        X, y = centres + random.integers(-2, 3, centres.shape), np.arange(2 * count) // 2
        if solve(AllTogether(X, y)).status == "optimal":
            return X, y


def test_the_oracle_sees_that_the_plain_svm_is_dominated(wine):
    base = solve(AllTogether(*wine))
    assert best_gain(base.classifier, *wine) == pytest.approx(0.945168 / 0.428393, rel=1e-3)


def test_a_pair_that_max_min_nearly_merges_hides_no_gain():
    y = np.arange(8) // 2
    result = maximin(CORNERS, y)
    assert result.status == "optimal" and result.objective == pytest.approx(8.32, abs=0.01)
    assert best_gain(result.classifier, CORNERS, y) < 1.001
    model = GeometricMarginSVC(C=np.inf, method="maximin").fit(CORNERS, y)
    assert model.margins_ == pytest.approx(result.margins, rel=1e-3)


@pytest.mark.parametrize("seed", [6, 17, 23, 30])
def test_max_min_is_undominated(seed):
    X, y = two_rows_a_class(seed)
    result = maximin(X, y)
    assert result.status == "optimal" and best_gain(result.classifier, X, y) < 1.003


@pytest.mark.parametrize("weight", [1e-6, 1e4, 1e8])
def test_a_heavy_pair_hides_no_gain_in_a_light_one(wine, weight):
    result = imb(*wine, weights={(0, 1): weight})
    assert result.status == "optimal" and best_gain(result.classifier, *wine) < 1.003
    assert result.margins[1] > 0.69


def fitted_classifier(model):
    return Classifier(model.coef_, model.intercept_, model.classes_)


@pytest.mark.parametrize("seed", [2, 6, 17, 23])
def test_the_default_hard_fit_is_undominated(seed):
    X, y = two_rows_a_class(seed)
    model = GeometricMarginSVC(C=np.inf).fit(X, y)
    assert model.status_ == "optimal" and best_gain(fitted_classifier(model), X, y) < 1.003
    assert (model.margins_ >= model.baseline_margins_ * (1 - 1e-5)).all()


def test_one_run_on_a_working_set_is_undominated():
    X, y = make_blobs(900, 3, centers=4, cluster_std=2.0, random_state=0)
    model = GeometricMarginSVC().fit(X, y)
    assert model.status_ == "optimal" and len(model.history_) == 2
    assert best_gain(fitted_classifier(model), X, y, model.budgets_) < 1.003
    measured = margins_of(model.coef_, model.intercept_, X, y, model.budgets_)
    assert (measured >= model.baseline_margins_ * (1 - 1e-5)).all()


def test_a_pair_whose_margin_has_no_bound_is_indistinct():
    X, y = make_blobs(300, 4, centers=5, cluster_std=3, random_state=1)
    X[y == 4] = X[y == 3] + 0.01  # their budget falls short of all their rows by 2e-6 of it
    result = imb(X, y, C=1e-4)
    assert result.indistinct_pairs == ((3, 4),)
    assert result.status == "optimal"
