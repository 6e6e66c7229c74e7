"""Kernels as explicit features."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from conicsvm import GeometricMarginSVC
from conicsvm.estimators.kernels import Kernel, KernelMap

X, y = scale(load_iris().data)[::2], load_iris().target[::2]


@pytest.mark.parametrize(("kind", "rank"), [("rbf", 75), ("poly", 15)])
def test_the_features_reproduce_the_gram_matrix(kind, rank):
    kernel_map, features = KernelMap.spanning(Kernel(kind, 0.5, 2, 1.0), X)
    gram = pairwise_kernels(X, metric=kind, filter_params=True, gamma=0.5, degree=2, coef0=1.0)
    assert features.shape == (75, rank)
    assert features @ features.T == pytest.approx(gram, abs=1e-9)
    assert kernel_map.transform(X) == pytest.approx(features, abs=1e-8)


def test_the_dot_product_as_a_function_gives_the_linear_margins():
    linear = GeometricMarginSVC().fit(X, y)
    model = GeometricMarginSVC(kernel=lambda A, B: A @ B.T).fit(X, y)
    assert model.margins_ == pytest.approx(linear.margins_, rel=1e-3)
    assert model.ideal_margins(X, y) == pytest.approx(linear.ideal_margins(X, y), rel=1e-4)
    assert not hasattr(model, "coef_")


def test_margins_are_distances_in_the_kernels_space():
    model = GeometricMarginSVC(C=np.inf, kernel="rbf", gamma=1.0).fit(X, y)
    gram, scores = rbf_kernel(model.expansion_.landmarks, gamma=1.0), model.decision_function(X)
    for (p, q), margin in zip(model.pairs_, model.margins_, strict=True):
        difference = model.expansion_.coef[p] - model.expansion_.coef[q]
        nearest = np.abs(scores[:, p] - scores[:, q])[np.isin(y, [p, q])].min()
        assert nearest / np.sqrt(difference @ gram @ difference) == pytest.approx(margin)


def test_n_components_is_scikit_learns_nystroem_map():
    settings = {"gamma": 0.3, "n_components": 20, "random_state": 4}
    ours = GeometricMarginSVC(method="functional", kernel="rbf", **settings).fit(X, y)
    theirs = make_pipeline(Nystroem(**settings), GeometricMarginSVC(method="functional")).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)
    assert len(ours.expansion_.landmarks) == 20


def test_rbf_does_not_mind_a_distant_origin():
    model = GeometricMarginSVC(method="functional", kernel="rbf")
    expected = model.fit(X, y).decision_function(X)
    assert model.fit(X + 1e7, y).decision_function(X + 1e7) == pytest.approx(expected, abs=1e-4)


def test_an_exact_kernel_on_a_million_rows_is_refused():
    rows = np.arange(10**6)
    with pytest.raises(ValueError, match=r"1,000,000 rows needs about 32,000.0 GB.*n_components="):
        GeometricMarginSVC(kernel="rbf").fit(rows[:, None], rows % 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda A, B: np.tanh(A @ B.T), "positive semidefinite"),
        (lambda A, B: rbf_kernel(A, B + 1), "symmetric"),
        (lambda A, B: 0 * A @ B.T, "zero"),
        (lambda A, B: 1.0, "one value for each pair of rows"),
        (lambda A, B: np.nan * A @ B.T, "NaN"),
    ],
)
def test_a_function_that_is_no_kernel_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        GeometricMarginSVC(kernel=function).fit(X, y)


def test_the_native_backend_verifies_widening_under_an_exact_kernel():
    random = np.random.default_rng(0)
    y = np.arange(150) % 5
    X = random.normal(size=(150, 6)) + 1.5 * np.eye(5, 6)[y]
    assert GeometricMarginSVC(kernel="rbf", backend="native").fit(X, y).status_ == "optimal"
