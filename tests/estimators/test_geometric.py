"""GeometricMarginSVC as a scikit-learn estimator."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from conicsvm import GeometricMarginSVC, NotSeparableError

IRIS, SPECIES = scale(load_iris().data), load_iris().target
DNA = Path(__file__).parents[2] / "benchmarks" / "data" / "dna.csv.gz"


@pytest.mark.filterwarnings("ignore:n_components has no effect")
@parametrize_with_checks([GeometricMarginSVC(), GeometricMarginSVC(kernel="rbf")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["functional", "pareto", "maximin"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_two_classes_match_svc(kernel, method):
    X, y = IRIS[50:], SPECIES[50:]
    ours = GeometricMarginSVC(C=2.0, method=method, kernel=kernel).fit(X, y)
    theirs = SVC(C=2.0, kernel=kernel, tol=1e-10).fit(X, y)
    assert ours.decision_function(IRIS) == pytest.approx(theirs.decision_function(IRIS), abs=1e-4)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-4)
    assert set(theirs.support_) <= set(ours.support_)
    assert len(ours.support_) <= len(theirs.support_) + 1  # one row of iris is repeated
    assert len(ours.history_) == 1


def test_weights_match_svc():
    X, y, weights = IRIS[50:], SPECIES[50:], np.random.default_rng(0).uniform(0.2, 3, 100)
    ours = GeometricMarginSVC(class_weight={1: 3.0}).fit(X, y, weights)
    theirs = SVC(kernel="linear", class_weight={1: 3.0}, tol=1e-10).fit(X, y, weights)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-4)


@pytest.mark.parametrize(
    ("their_C", "published"), [(2**-6, 94.77), (2**-4, 95.11), (2**-2, 93.76), (1, 92.41)]
)
def test_published_accuracies_on_dna(their_C, published):
    """Wang and Scott (ICML 2021), whose C is half of ours."""
    table = pd.read_csv(DNA)
    X, y = table.iloc[:, :-1], table["label"]
    model = GeometricMarginSVC(2 * their_C, "functional", fit_intercept=False)
    right = (model.fit(X[:2000], y[:2000]).predict(X[2000:]) == y[2000:]).sum()
    assert abs(right - round(published / 100 * 1186)) <= 1
    assert not model.intercept_.any()


def test_search_over_a_pipeline_and_calibration():
    X, y = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), GeometricMarginSVC())
    search = GridSearchCV(pipeline, {"geometricmarginsvc__C": [0.1, 1]}, cv=3, n_jobs=2).fit(X, y)
    assert search.best_score_ > 0.94
    assert search.best_estimator_[-1].feature_names_in_.tolist() == X.columns.tolist()
    calibrated = CalibratedClassifierCV(pipeline, cv=3, ensemble=False).fit(X, y)
    assert (calibrated.predict_proba(X).argmax(axis=1) == y).mean() > 0.97


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_sparse_input_and_pickling(kernel, index_type):
    X = np.where(np.abs(IRIS) > 0.4, IRIS, 0.0)[::2]
    thin = sparse.csr_array(X)
    thin.indices, thin.indptr = thin.indices.astype(index_type), thin.indptr.astype(index_type)
    model = GeometricMarginSVC(kernel=kernel, method="functional")
    expected = model.fit(X, SPECIES[::2]).decision_function(X)
    restored = pickle.loads(pickle.dumps(model.fit(thin, SPECIES[::2])))
    assert restored.decision_function(thin) == pytest.approx(expected, abs=1e-4)
    assert restored.decision_function(X) == pytest.approx(expected, abs=1e-4)
    assert restored.kkt_.passed


def test_hard_margins_are_the_distances_to_support_vectors():
    X, y = load_wine(return_X_y=True)
    model = GeometricMarginSVC(C=np.inf).fit(X, y)
    scores = model.decision_function(X)
    for (p, q), margin in zip(model.pairs_, model.margins_, strict=True):
        distances = np.abs(scores[:, p] - scores[:, q]) / np.linalg.norm(
            model.coef_[p] - model.coef_[q]
        )
        in_pair = np.flatnonzero(np.isin(y, [p, q]))
        assert distances[in_pair].min() == pytest.approx(margin)
        assert in_pair[distances[in_pair].argmin()] in model.support_
    assert len(model.support_) < 40


def test_an_inseparable_hard_margin_names_the_users_rows():
    X, y = [[5.0], [0.0], [9.0], [0.0]], ["a", "a", "a", "b"]
    with pytest.raises(NotSeparableError, match="C=") as caught:
        GeometricMarginSVC(C=np.inf).fit(X, y)
    assert caught.value.rows == [1, 3]


def test_a_class_of_weight_zero_is_left_out():
    model = GeometricMarginSVC(class_weight={0: 0.0}).fit(IRIS, SPECIES)
    assert model.classes_.tolist() == [1, 2]
    assert model.support_.min() >= 50
    assert set(model.predict(IRIS)) == {1, 2}


def test_balanced_class_weights_count_the_sample_weights():
    weights = np.where(SPECIES == 1, 4.0, 1.0)
    model = GeometricMarginSVC(method="functional", class_weight="balanced")
    evened = GeometricMarginSVC(C=2.0, method="functional").fit(IRIS, SPECIES)
    assert model.fit(IRIS, SPECIES, weights).objective_ == pytest.approx(evened.objective_)


@pytest.mark.parametrize("method", ["functional", "pareto", "hybrid", "maximin"])
def test_an_unverified_fit_warns_with_the_reason(method):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = GeometricMarginSVC(method=method, max_iter=4).fit(IRIS, SPECIES)
    assert model.status_ == "limit"
    assert model.score(IRIS, SPECIES) > 0.8


def test_a_memory_mapped_matrix_is_not_copied(tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(2, size=100_000)
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (len(y), 200))
    X[:] = random.random(X.shape, dtype=np.float32)
    X[:, 0] += 3 * y
    tracemalloc.start()
    model = GeometricMarginSVC().fit(X, y)
    accuracy, peak = model.score(X, y), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy == 1
    assert peak < 0.75 * X.nbytes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"C": 0}, "C must be positive"),
        ({"C": None}, "np.inf"),
        ({"method": "best"}, "method must be one of"),
        ({"pair": (0, 1)}, "no use for pair; 'epsilon' or 'hybrid'"),
        ({"method": "functional", "min_margins": 0.1}, "no use for min_margins"),
        ({"min_margins": {(0, 7): 0.1}}, "two different class labels"),
        ({"min_margins": np.inf}, "finite"),
        ({"pair_weights": [1, 2]}, "each of the 3 pairs"),
        ({"kernel": "sigmoid"}, "kernel must be"),
        ({"kernel": "rbf", "gamma": -1}, "gamma must be"),
        ({"kernel": "poly", "degree": 1.5}, "degree must be"),
        ({"kernel": "rbf", "n_components": 0}, "n_components must be"),
        ({"class_weight": {5: 2.0}}, r"names \[5\]"),
        ({"class_weight": {0: -1.0}}, "at least 0"),
        ({"class_weight": "even"}, "balanced"),
        ({"fit_intercept": "no"}, "True or False"),
        ({"backend": "nothing"}, "Unknown backend"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        GeometricMarginSVC(**settings).fit(IRIS, SPECIES)


def test_a_kernel_setting_without_effect_warns():
    with pytest.warns(UserWarning, match="gamma has no effect on the linear kernel"):
        GeometricMarginSVC(gamma=2.0, method="functional").fit(IRIS, SPECIES)


def test_large_decision_values_match_svc():
    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    ours = GeometricMarginSVC(method="functional").fit(X, y).decision_function(X)
    theirs = SVC(kernel="linear", tol=1e-9).fit(X, y).decision_function(X)
    assert ours == pytest.approx(theirs, abs=1e-4)
