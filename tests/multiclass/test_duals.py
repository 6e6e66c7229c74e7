"""Multipliers and sensitivities, against stationarity, finite differences and libsvm."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from conicsvm import (
    AllTogether,
    EpsilonConstraint,
    GeometricMarginSVC,
    available_backends,
    imb,
    solve,
)


def assert_kkt(result, X, y, C, weights=1.0):
    """The optimality conditions of (O), written out in the user's units."""
    alpha, coef = result.multipliers, result.classifier.coef
    own, count = np.eye(len(coef), dtype=bool)[y], len(coef)
    assert result.status == "optimal"
    assert alpha.shape == own.shape and (alpha >= 0).all() and not alpha[own].any()
    signed = own * alpha.sum(axis=1, keepdims=True) - alpha
    assert signed.sum(axis=0) == pytest.approx(0, abs=1e-5 * alpha.sum())
    centred = X - X.mean(axis=0)
    assert signed.T @ centred == pytest.approx(2 * count * coef, abs=1e-3 * np.abs(coef).max())
    assert alpha.sum() - count * np.sum(coef**2) == pytest.approx(result.objective, rel=1e-4)
    if C:
        assert (count * C * weights * (1 + 1e-5) >= alpha.T).all()


@pytest.mark.parametrize("C", [None, 0.05])
def test_multipliers_satisfy_stationarity(wine, backend, C):
    X, y = 7 * scale(wine[0]) + 100, wine[1]
    assert_kkt(solve(AllTogether(X, y, C=C), backend), X, y, C)


@pytest.mark.parametrize("shape", [(3000, 4), (30, 80)])
def test_multipliers_survive_working_sets_spans_and_weights(shape):
    X, y = make_blobs(*shape, centers=4, cluster_std=5.0, random_state=0)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    result = solve(AllTogether(X, y, C=0.01, sample_weight=weights))
    assert_kkt(result, X, y, 0.01, weights)
    assert not result.multipliers[weights == 0].any()


@pytest.mark.parametrize("C", [None, 0.05])
def test_sensitivities_match_finite_differences_on_every_backend(wine, C):
    X, y = 7 * scale(wine[0]), wine[1]
    wide = imb(X, y, C=C and C / 49)
    epsilon, step = 0.99 * wide.margins, 1e-3

    def widened(epsilon, backend, **settings):
        model = EpsilonConstraint(X, y, pair=(0, 2), epsilon=epsilon, budgets=wide.budgets)
        return solve(model, backend, **settings)

    slopes = [
        np.subtract(*(widened(epsilon + way * move, "clarabel").objective for way in (1, -1)))
        / (2 * move.sum())
        for move in np.diag(step * epsilon)
    ]
    assert min(slopes) < -0.1 and slopes[1] == 0
    for backend in available_backends():
        assert widened(epsilon, backend).sensitivities == pytest.approx(slopes, rel=0.01, abs=1e-4)


def test_a_pair_with_room_to_spare_costs_nothing(wine):
    result = solve(EpsilonConstraint(*wine, pair=(0, 1), epsilon={(1, 2): 1e-3}))
    assert result.sensitivities == pytest.approx([0, 0, 0], abs=1e-4)
    assert result.multipliers is None


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_two_classes_have_the_dual_coefficients_of_svc(kernel):
    X, y = make_blobs(400, 3, centers=2, cluster_std=4.0, random_state=1)
    ours = GeometricMarginSVC(C=0.3, kernel=kernel).fit(X, y)
    theirs = SVC(C=0.3, kernel=kernel, tol=1e-9).fit(X, y)
    assert ours.support_.tolist() == sorted(theirs.support_)
    assert ours.dual_coef_ == pytest.approx(
        theirs.dual_coef_[:, theirs.support_.argsort()], abs=2e-3
    )


@pytest.mark.parametrize("method", ["functional", "pareto", "maximin"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_dual_coefficients_are_on_the_users_rows(standardised_iris, method, container):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 150, 300)
    X, y = (each[rows] for each in standardised_iris)
    weights, settings = rng.integers(0, 3, 300), {"class_weight": {1: 2.0}}
    model = GeometricMarginSVC(method=method, **settings).fit(container(X), y, weights)
    plain = GeometricMarginSVC(method="functional", **settings).fit(X, y, weights)
    assert model.dual_coef_ @ X[model.baseline_support_] == pytest.approx(plain.coef_, abs=1e-4)
    assert model.baseline_support_.tolist() == plain.support_.tolist()
    limits = (weights * np.where(y == 1, 2, 1))[model.baseline_support_] / 2
    assert (-model.dual_coef_ <= limits * (1 + 1e-5)).all()


@pytest.mark.parametrize("backend", ["auto", "clarabel"])
def test_dual_coefficients_rebuild_the_weights_of_raw_data_at_a_large_C(backend):
    X, y = make_classification(600, 12, n_informative=8, n_classes=4, random_state=1)
    X = X * np.logspace(0, 2, 12) + 100
    model = GeometricMarginSVC(C=1e4, method="functional", backend=backend).fit(X, y)
    rebuilt = model.dual_coef_ @ X[model.baseline_support_]
    assert rebuilt == pytest.approx(model.coef_, abs=1e-3 * np.abs(model.coef_).max())


def test_dual_coefficients_give_the_kernel_scores_of_the_baseline():
    X, y = make_blobs(500, 2, centers=3, cluster_std=2.0, random_state=0)
    plain = GeometricMarginSVC(kernel="rbf", gamma=0.3, method="functional").fit(X, y)
    model = GeometricMarginSVC(kernel="rbf", gamma=0.3).fit(X, y)
    scores = rbf_kernel(X, X[model.baseline_support_], gamma=0.3) @ model.dual_coef_.T
    assert scores + plain.intercept_ == pytest.approx(plain.decision_function(X), abs=1e-3)
