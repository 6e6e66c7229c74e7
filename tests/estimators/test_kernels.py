"""Kernels as explicit features."""

import re

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from stress_kernels import KINDS, optimum, polynomial_features, predicted_objective

from conicsvm import GeometricMarginSVC, NotSeparableError
from conicsvm.conic.runtime import memory
from conicsvm.kernels import decimals, fit
from conicsvm.kernels.embedding import float_embedding
from conicsvm.kernels.functions import Kernel
from conicsvm.multiclass.widening import reweighting
from conicsvm_backends.coordinate.samples import Samples

X, y = scale(load_iris().data)[::2], load_iris().target[::2]
MOONS, MOON = make_moons(200, noise=0.1, random_state=0)


@pytest.mark.parametrize(("kind", "rank"), [("rbf", 75), ("poly", 15)])
def test_the_features_reproduce_the_gram_matrix(kind, rank):
    kernel = Kernel(kind, 0.5, 2, 1.0)
    features = float_embedding(kernel, X).features
    gram = pairwise_kernels(X, metric=kind, filter_params=True, gamma=0.5, degree=2, coef0=1.0)
    assert features.shape == (75, rank)
    assert features @ features.T == pytest.approx(gram, abs=1e-9)
    assert float_embedding(kernel, X, X).features == pytest.approx(features, abs=1e-8)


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
    with pytest.raises(ValueError, match=r"1,000,000 rows, with .* GB.*n_components="):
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


@pytest.mark.parametrize(
    ("points", "labels", "settings", "objective"),
    [
        (MOONS + 100, MOON, {}, 75.01523),
        (sparse.csr_array(MOONS + 100), MOON, {}, 75.01523),
        (MOONS + 100, MOON, {"n_components": 30}, 75.01523),
        (load_iris().data + 1000, load_iris().target, {}, 1.775298),
    ],
    ids=["moons", "sparse", "nystroem", "iris"],
)
def test_a_polynomial_far_from_the_origin_reaches_its_optimum(points, labels, settings, objective):
    model = GeometricMarginSVC(method="functional", kernel="poly", **settings).fit(points, labels)
    dense = points.toarray() if sparse.issparse(points) else points
    features = polynomial_features(dense, model.expansion_.kernel.gamma, 3, 0.0)
    assert optimum(features, labels, 1.0) == pytest.approx(objective)
    assert (model.status_, model.objective_) == ("optimal", pytest.approx(objective))
    assert predicted_objective(model, points, labels) == pytest.approx(objective)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_an_optimal_fit_matches_explicit_features(kind, seed):
    case = kind(np.random.default_rng(seed))
    result = case.run()
    if result.status == "optimal" or kind.__name__ != "kernel_function":
        assert (result.status, result.objective) == ("optimal", pytest.approx(case.expected, 1e-5))


def test_widened_and_ideal_margins_are_those_of_explicit_features():
    points = X[:, 2:] + 300
    model = GeometricMarginSVC(kernel="poly", gamma=0.01, degree=2, method="maximin").fit(points, y)
    features = polynomial_features(points, 0.01, 2, 0.0)
    linear = GeometricMarginSVC(method="maximin").fit(features, y)
    assert model.objective_ == pytest.approx(linear.objective_, rel=1e-4)
    assert model.ideal_margins(points, y) == pytest.approx(linear.ideal_margins(features, y), 1e-4)


def test_new_rows_keep_their_digits():
    points = MOONS + 1e6
    model = GeometricMarginSVC(kernel="poly", gamma=1.0).fit(points[:100], MOON[:100])
    features = polynomial_features(points, 1.0, 3, 0.0)
    expected = GeometricMarginSVC().fit(features[:100], MOON[:100]).decision_function(features)
    assert model.decision_function(points) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("settings", [{"kernel": "poly", "coef0": 1}, {"kernel": "rbf"}])
def test_a_hard_margin_is_found_in_directions_that_floats_lose(settings):
    model = GeometricMarginSVC(C=np.inf, gamma=1e-6, **settings).fit(MOONS, MOON)
    assert model.status_ == "optimal"
    assert (model.decision_function(MOONS) * (2 * MOON - 1)).min() == pytest.approx(1)


def test_a_high_degree_reaches_its_optimum():
    settings = {"method": "functional", "kernel": "poly", "gamma": 1.0, "degree": 10}
    model = GeometricMarginSVC(**settings).fit(MOONS + 100, MOON)
    expected = optimum(polynomial_features(MOONS + 100, 1.0, 10, 0.0), MOON, 1.0)
    assert (model.status_, model.objective_) == ("optimal", pytest.approx(expected))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_features_that_defeat_the_solver_are_refined():
    model = GeometricMarginSVC(kernel="poly", degree=30).fit(MOONS + 100, MOON)
    assert model.score(MOONS + 100, MOON) == 1


def test_inseparable_rows_are_still_named():
    with pytest.raises(NotSeparableError, match=r"C=1\.0\.$"):
        GeometricMarginSVC(C=np.inf, kernel="poly", degree=2).fit(MOONS + 100, MOON)
    with pytest.raises(NotSeparableError, match=r"0, 2\. Use a soft margin, such as C=1\.0\.$"):
        GeometricMarginSVC(C=np.inf, kernel="rbf").fit([[0], [1], [0]], [0, 0, 1])
    with pytest.raises(NotSeparableError, match="lost in rounding"):
        GeometricMarginSVC(C=np.inf, kernel=lambda A, B: A @ B.T).fit(MOONS, MOON)


@pytest.mark.parametrize("kernel", [lambda A, B: (A @ B.T) ** 3, "poly"], ids=["function", "large"])
def test_a_fit_that_cannot_have_more_digits_is_unverified(kernel, monkeypatch):
    monkeypatch.setattr(decimals, "_MOST_PRODUCTS", 0)
    with pytest.warns(ConvergenceWarning, match="Rounding in the kernel's values"):
        model = GeometricMarginSVC(kernel=kernel).fit(MOONS + 100, MOON)
    assert model.status_ == "inaccurate"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rbf_is_exact_between_neighbours_far_from_the_centre(form):
    points = np.vstack([MOONS[:50], MOONS[:50] + 1e7])
    expected = np.exp(-((points[:, None] - points) ** 2).sum(axis=2))
    assert Kernel("rbf")(form(points), form(points)) == pytest.approx(expected, abs=1e-13)


def blobs(rows=450, classes=4, seed=0):
    """More rows than are embedded whole, of which about half lie clear of every margin."""
    labels = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, 5)) + 3 * np.eye(classes, 5)[
        labels
    ], labels


def on_all_features(model, points, labels, weights=None):
    """The same model as a linear one, on a factor of scikit-learn's whole Gram matrix."""
    settings = {name: getattr(model, name) for name in ("gamma", "degree", "coef0")}
    gram = pairwise_kernels(points, metric=model.kernel, filter_params=True, **settings)
    values, vectors = np.linalg.eigh(gram)
    features = (vectors * np.sqrt(values.clip(0)))[:, values > 1e-11]
    shared = {name: getattr(model, name) for name in ("C", "method", "fit_intercept")}
    return GeometricMarginSVC(**shared).fit(features, labels, weights), features


@pytest.mark.parametrize("C", [0.05, 1.0, 300.0])
def test_two_classes_on_their_support_are_svc(C):
    points, labels = make_moons(1500, noise=0.25, random_state=0)
    ours = GeometricMarginSVC(C=C, kernel="rbf", tol=1e-8).fit(points, labels)
    theirs = SVC(C=C, tol=1e-9).fit(points, labels)
    assert ours.status_ == "optimal"
    expected = theirs.decision_function(points)
    assert ours.decision_function(points) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"C": np.inf},
        {"fit_intercept": False},
        {"backend": "native"},
        {"kernel": "poly", "coef0": 1.0},
    ],
    ids=str,
)
def test_a_fit_on_the_support_has_the_optimum_of_all_the_features(settings):
    points, labels = blobs()
    weights = np.random.default_rng(1).integers(0, 4, len(labels))
    model = GeometricMarginSVC(**{"kernel": "rbf", "gamma": 0.2, "method": "functional"} | settings)
    model.fit(points, labels, weights)
    linear, features = on_all_features(model, points, labels, weights)
    assert (model.status_, model.objective_) == ("optimal", pytest.approx(linear.objective_))
    expected = linear.decision_function(features)
    assert model.decision_function(points) == pytest.approx(expected, abs=1e-3)
    assert len(model.expansion_.landmarks) < 200


@pytest.mark.parametrize(
    "settings", [{}, {"C": np.inf}, {"C": 20.0, "fit_intercept": False}], ids=str
)
def test_widening_by_sweeps_reaches_the_margins_of_all_the_features(settings):
    points, labels = blobs(330, seed=2)
    weights = np.random.default_rng(1).integers(1, 4, len(labels))
    model = GeometricMarginSVC(kernel="rbf", gamma=0.2, **settings).fit(points, labels, weights)
    linear, _ = on_all_features(model, points, labels, weights)
    assert model.status_ == "optimal"
    assert model.margins_ == pytest.approx(linear.margins_, rel=5e-3)
    assert model.baseline_margins_ == pytest.approx(linear.baseline_margins_, rel=1e-5)


def test_a_widening_that_stops_short_is_caught_by_the_checker(monkeypatch):
    points, labels = blobs(330)
    model = GeometricMarginSVC(kernel="rbf")
    expected = model.fit(points, labels).margins_
    lax = reweighting.REWEIGHTING._replace(gap_share=1e9, misfit_share=1e9, bargain_share=1e9)
    monkeypatch.setattr(reweighting, "REWEIGHTING", lax)
    assert model.fit(points, labels).margins_ == pytest.approx(expected, rel=5e-3)
    with pytest.warns(ConvergenceWarning, match="did not reach the bargaining point"):
        GeometricMarginSVC(backend="coordinate").fit(points, labels)


def test_a_backend_and_ideal_margins_reach_beyond_the_first_support(monkeypatch):
    monkeypatch.setattr(fit, "_WIDENING_ROOM", 0.01)
    points, labels = blobs()
    model = GeometricMarginSVC(kernel="rbf", gamma=0.2, backend="native").fit(points, labels)
    linear, features = on_all_features(model, points, labels)
    assert (model.status_, model.margins_) == ("optimal", pytest.approx(linear.margins_, rel=5e-3))
    expected = linear.ideal_margins(features, labels)
    assert model.ideal_margins(points, labels) == pytest.approx(expected, rel=1e-4)


def test_sweeps_on_a_wrong_gram_matrix_are_caught_by_the_checker(monkeypatch):
    points, labels = blobs()
    model = GeometricMarginSVC(kernel="rbf", method="functional")
    expected = model.fit(points, labels).objective_
    products = Samples.products
    monkeypatch.setattr(Samples, "products", lambda *given: 1.01 * products(*given))
    model.fit(points, labels)
    assert (model.status_, model.objective_) == ("optimal", pytest.approx(expected))


@pytest.mark.parametrize("rows", [120, 450])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_precomputed_kernel_is_the_kernel(rows, form):
    (points, labels), new = blobs(rows), blobs(40, seed=5)[0]
    expected = GeometricMarginSVC(kernel="rbf", gamma=0.2).fit(points, labels)
    model = GeometricMarginSVC(kernel="precomputed").fit(
        form(rbf_kernel(points, gamma=0.2)), labels
    )
    assert model.status_ == "optimal"
    assert model.margins_ == pytest.approx(expected.margins_, rel=5e-3)
    values = form(rbf_kernel(new, points, gamma=0.2))
    assert model.decision_function(values) == pytest.approx(
        expected.decision_function(new), abs=0.02
    )
    assert model.boundary_distance(values) == pytest.approx(
        expected.boundary_distance(new), abs=0.02
    )


def test_a_precomputed_kernel_is_split_by_cross_validation():
    ours = cross_val_score(GeometricMarginSVC(kernel="precomputed"), rbf_kernel(X, gamma=0.2), y)
    assert (
        ours.tolist() == cross_val_score(GeometricMarginSVC(kernel="rbf", gamma=0.2), X, y).tolist()
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (X, "must be square"),
        (np.tanh(X @ X.T), "semidefinite"),
        (rbf_kernel(X, X + 1), "symmetric"),
    ],
)
def test_a_matrix_that_is_no_kernel_is_refused(values, message):
    with pytest.raises(ValueError, match=message):
        GeometricMarginSVC(kernel="precomputed").fit(values, y)


@pytest.mark.parametrize("limit", [{"time_limit": 1e-4}, {"max_iter": 2}], ids=str)
def test_a_limit_returns_a_classifier_without_the_whole_gram_matrix(limit, monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: 300e6)
    points, labels = make_moons(8000, noise=0.1, random_state=0)
    with pytest.warns(ConvergenceWarning, match="ran out"):
        model = GeometricMarginSVC(kernel="rbf", **limit).fit(points, labels)
    assert model.status_ == "limit"
    assert model.score(points, labels) > 0.8


def test_only_the_support_has_to_fit_in_memory(monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: 100e6)
    points, labels = make_moons(8000, noise=0.1, random_state=0)  # its Gram matrix takes 512 MB
    assert GeometricMarginSVC(kernel="rbf").fit(points, labels).status_ == "optimal"
    noise = np.random.default_rng(0).normal(size=(8000, 20))
    with pytest.raises(ValueError, match=r"8,000 rows.*n_components=") as refusal:
        GeometricMarginSVC(kernel="rbf", gamma=1.0, C=10).fit(noise, labels)
    advised = int(re.search(r"n_components=(\d+)", str(refusal.value))[1])
    model = GeometricMarginSVC(kernel="rbf", n_components=advised, random_state=0)
    assert model.fit(noise, labels).status_ == "optimal"
