"""The distance to the boundary, against projections by CVXPY, and robust accuracy."""

from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier
from stress_kernels import polynomial_features
from timing import peak_megabytes

from conicsvm import (
    GeometricMarginSVC,
    PolyhedralClassifier,
    TransductiveSVC,
    boundary_distance,
    load,
    robust_accuracy,
)
from conicsvm.kernels.decimals import PreciseExpansion


def clouds(classes, rows=60, features=3, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return 2 * random.normal(size=(classes, features))[y] + random.normal(size=(rows, features)), y


def nearest_other_points(coef, intercept, X):
    """Each row's projection onto the union of the other classes' regions."""
    start, point = cp.Parameter(X.shape[1]), cp.Variable(X.shape[1])
    scores, objective = coef @ point + intercept, cp.Minimize(cp.norm(point - start))
    regions = [cp.Problem(objective, [scores[q] >= scores]) for q in range(len(coef))]
    nearest = []
    for start.value in X:
        others = np.delete(regions, np.argmax(coef @ start.value + intercept))
        found = [(region.solve(solver="CLARABEL"), point.value) for region in others]
        nearest.append(min(found, key=lambda each: each[0])[1])
    return np.array(nearest)


def projected(coef, intercept, X):
    return np.linalg.norm(nearest_other_points(coef, intercept, X) - X, axis=1)


def read_off(model, features):
    """Each class's weights and intercept, from the scores of the origin and the unit vectors."""
    scores = model.decision_function(np.eye(features + 1, features))
    scores = np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores
    return (scores[:-1] - scores[-1]).T, scores[-1]


def with_weights(coef, intercept):
    model = GeometricMarginSVC().fit(*clouds(3, features=np.shape(coef)[1]))
    model.classes_ = np.arange(len(coef))
    model.class_coef_, model.class_intercept_ = np.array(coef, float), np.array(intercept, float)
    return model


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize(
    "estimator",
    [
        GeometricMarginSVC(),
        LinearSVC(),
        LinearSVC(fit_intercept=False),
        LogisticRegression(),
        RidgeClassifier(),
        SGDClassifier(random_state=0),
        LinearDiscriminantAnalysis(),
        OneVsRestClassifier(LinearSVC()),
    ],
    ids=repr,
)
def test_the_distance_is_that_of_a_direct_projection(estimator, classes):
    model, X = clone(estimator).fit(*clouds(classes)), clouds(classes, rows=5, seed=1)[0]
    expected = projected(*read_off(model, 3), X)
    assert boundary_distance(model, X) == pytest.approx(expected, abs=1e-6)
    assert boundary_distance(model, sparse.coo_array(X)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("classes", [2, 5])
def test_a_step_just_short_keeps_the_prediction_and_one_just_past_changes_it(classes):
    X, y = clouds(classes, rows=30)
    model = GeometricMarginSVC().fit(X, y)
    distances, before = model.boundary_distance(X)[:, None], model.predict(X)

    def moved(directions, factor):
        units = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
        return model.predict(X + factor * distances * units)

    worst = nearest_other_points(*read_off(model, 3), X) - X
    assert (moved(worst, 1 + 1e-5) != before).all()
    for directions in [worst, *np.random.default_rng(0).normal(size=(50, *X.shape))]:
        assert (moved(directions, 1 - 1e-9) == before).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("settings", "kernel"),
    [
        ({"kernel": "rbf", "gamma": 0.3}, partial(rbf_kernel, gamma=0.3)),
        ({"kernel": "rbf", "gamma": 0.3, "n_components": 9}, partial(rbf_kernel, gamma=0.3)),
        ({"kernel": "poly", "gamma": 0.5, "coef0": 1}, partial(polynomial_kernel, gamma=0.5)),
        ({"kernel": laplacian_kernel}, laplacian_kernel),
    ],
    ids=["rbf", "nystroem", "poly", "function"],
)
def test_a_kernels_distance_is_a_projection_in_its_space(settings, kernel, classes, form):
    (X, y), new = clouds(classes, rows=24), clouds(classes, rows=4, seed=1)[0]
    model = GeometricMarginSVC(**settings).fit(form(X), y)
    landmarks = sparse.csr_array(model.expansion_.landmarks).toarray()
    values, vectors = np.linalg.eigh(kernel(np.vstack([new, landmarks])))
    images, spanning = np.split(vectors * np.sqrt(values.clip(min=0)), [len(new)])
    expected = projected(model.expansion_.coef @ spanning, model.class_intercept_, images)
    assert model.boundary_distance(form(new)) == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_kernel_that_needs_decimals_has_the_distances_of_explicit_features(classes):
    X, y = clouds(classes, features=2)
    model = GeometricMarginSVC(method="functional", kernel="poly", gamma=1.0).fit(X + 1e5, y)
    assert isinstance(model.expansion_, PreciseExpansion)
    features = polynomial_features(X + 1e5, 1.0, 3, 0.0)
    expected = GeometricMarginSVC(method="functional").fit(features, y).boundary_distance(features)
    assert model.boundary_distance(X + 1e5) == pytest.approx(expected, rel=1e-3)


def test_an_rbf_distance_bounds_the_step_in_the_features():
    (X, y), gamma = clouds(3, features=2), 0.5
    model = GeometricMarginSVC(kernel="rbf", gamma=gamma).fit(X, y)
    safe = np.sqrt(-np.log1p(-(model.boundary_distance(X) ** 2) / 2) / gamma)
    for angle in np.linspace(0, 2 * np.pi, 40):
        moved = X + np.outer(safe, [np.cos(angle), np.sin(angle)])
        assert (model.predict(moved) == model.predict(X)).all()


@pytest.mark.parametrize(
    ("coef", "intercept", "expected"),
    [
        ([[1], [-1], [0]], [0, 0, 0], [2, 0, 3]),  # all three tie at 0
        ([[1], [1], [-1]], [0, 0, 0], [2, 0, 3]),  # a copy of a class never wins
        ([[1], [1], [-1]], [0, 2, 0], [1, 1, 4]),
        ([[1], [1], [1]], [0, 1, 1], [np.inf] * 3),
    ],
)
def test_ties_and_equal_weights(coef, intercept, expected):
    assert with_weights(coef, intercept).boundary_distance([[-2], [0], [3]]).tolist() == expected


@pytest.mark.parametrize("name", ["geometric", "rbf", "sparse-poly"])
def test_a_file_of_version_1_gives_the_distances_that_its_margins_imply(name):
    estimator = load(Path(__file__).parents[1] / f"cli/models/version-1/{name}.model")
    model = estimator[-1] if hasattr(estimator, "steps") else estimator
    X = np.random.default_rng(0).normal(size=(9, model.n_features_in_))
    X = pd.DataFrame(X, columns=getattr(model, "feature_names_in_", None))
    scores = model.decision_function(X)
    scores = np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores
    first, second = np.triu_indices(len(model.classes_), 1)
    planes = abs(scores[:, first] - scores[:, second]) * model.margins_ / model.levels_
    winner = scores.argmax(axis=1)[:, None]
    expected = np.where((first == winner) | (second == winner), planes, np.inf).min(axis=1)
    assert model.boundary_distance(X) == pytest.approx(expected)


def test_a_hundred_classes_take_no_more_memory_than_predicting():
    random = np.random.default_rng(0)
    model = with_weights(random.normal(size=(100, 5)), random.normal(size=100))
    X = random.normal(size=(20_000, 5))
    needed = peak_megabytes(lambda: model.boundary_distance(X))
    assert needed < 1.2 * peak_megabytes(lambda: model.predict(X))


def test_sparse_and_single_precision_weights():
    X, y = clouds(3)
    model = LogisticRegression().fit(X.astype(np.float32), y)
    expected = projected(model.coef_, model.intercept_, X[:4])
    distances = boundary_distance(model.sparsify(), X[:4].astype(np.float32))
    assert distances == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("estimator", [SVC(kernel="linear"), TransductiveSVC()], ids=repr)
def test_two_classes_are_as_far_as_in_other_svms(estimator):
    X, y = clouds(2)
    expected = GeometricMarginSVC().fit(X, y).boundary_distance(X)
    assert boundary_distance(estimator.fit(X, y), X) == pytest.approx(expected, abs=1e-2)


class Cubed(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) ** 3


class Cautious(LogisticRegression):
    def predict(self, X):
        return (self.decision_function(X) > 4).astype(int)


@pytest.mark.parametrize(
    ("estimator", "classes", "message"),
    [
        (SVC(kernel="linear"), 3, "each pair"),
        (SVC(kernel="linear", decision_function_shape="ovo"), 3, "each pair"),
        (make_pipeline(StandardScaler(), NuSVC(kernel="linear")), 4, "each pair"),
        (OneVsOneClassifier(LinearSVC()), 3, "no coef_"),
        (SVC(), 2, "no coef_"),
        (PolyhedralClassifier(), 2, "shape"),
        (DecisionTreeClassifier(), 2, "decision_function"),
        (Ridge(), 2, "not a classifier"),
        (Cubed(), 3, "scores other than"),
        (Cautious(), 2, "largest score"),
    ],
)
def test_other_classifiers_are_refused(estimator, classes, message):
    X, y = clouds(classes)
    with pytest.raises(TypeError, match=message):
        robust_accuracy(estimator.fit(X, y), X, y, 0.1)


def test_several_labels_for_a_row_are_refused():
    X, y = clouds(3)
    with pytest.raises(TypeError, match="largest score"):
        boundary_distance(RidgeClassifier().fit(X, np.eye(3, dtype=int)[y]), X)


def test_robust_accuracy_counts_the_rows_that_are_right_and_far_enough():
    model, X, y = with_weights([[-1], [1]], [0, 0]), [[-3], [-1], [1], [2], [5]], [0, 0, 1, 0, 7]
    shares = [robust_accuracy(model, X, y, radius) for radius in (0, 1, 1.5, 3, np.inf)]
    assert shares == [model.score(X, y), 0.6, 0.2, 0.2, 0.0]
    assert robust_accuracy(model, X, y, 2, sample_weight=[4, 1, 1, 1, 1]) == 0.5


@pytest.mark.parametrize(
    ("y", "radius", "message"),
    [
        ([0, 1], -1, "radius"),
        ([0, 1], np.nan, "radius"),
        ([0, 1], [1, 2], "radius"),
        ([0], 1, "inconsistent"),
        (["0", "1"], 1, "string and number"),
    ],
)
def test_bad_arguments_are_named(y, radius, message):
    with pytest.raises(ValueError, match=message):
        robust_accuracy(with_weights([[-1], [1]], [0, 0]), [[-1], [1]], y, radius)


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        boundary_distance(LinearSVC(), [[0]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [GeometricMarginSVC(), LogisticRegression()], ids=repr)
def test_as_a_scorer_it_measures_a_pipeline_after_its_transformers(model):
    (X, y), folds = clouds(3), StratifiedKFold(3)
    table, labels = pd.DataFrame(1000 * X, columns=list("abc")), pd.Series(y).map("class {}".format)
    expected = []
    for train, test in folds.split(X, y):
        scaled = StandardScaler().fit(X[train]).transform(X)
        fitted = clone(model).fit(scaled[train], y[train])
        expected.append(robust_accuracy(fitted, scaled[test], y[test], 0.5))
    assert 0 < np.mean(expected) < 0.9

    pipeline, scorer = make_pipeline(StandardScaler(), model), partial(robust_accuracy, radius=0.5)
    assert cross_val_score(pipeline, table, labels, scoring=scorer, cv=folds).tolist() == expected
    grid = {f"{pipeline.steps[-1][0]}__fit_intercept": [True]}
    scorers = {"far": scorer, "right": "accuracy"}
    search = GridSearchCV(pipeline, grid, scoring=scorers, refit="far", cv=folds).fit(table, labels)
    assert search.best_score_ == pytest.approx(np.mean(expected))
    for wrapped in (search, FrozenEstimator(search.best_estimator_)):
        assert scorer(wrapped, table, labels) == search.score(table, labels)


class Sampler:
    def fit_resample(self, X, y):
        return X, y


def test_samplers_in_a_pipeline_are_passed_over():
    X, y = clouds(3)
    model = make_pipeline(StandardScaler(), "passthrough", GeometricMarginSVC()).fit(X, y)
    expected = model[-1].boundary_distance(model[0].transform(X))
    model.steps.insert(-1, ("sample", Sampler()))  # where imbalanced-learn's pipeline has one
    np.testing.assert_array_equal(boundary_distance(model, X), expected)
