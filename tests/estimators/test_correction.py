"""The shift of the intercepts, and probabilities."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import normalize

from conicsvm import GeometricMarginSVC, load, save
from conicsvm.estimators.calibration import probabilities
from conicsvm.estimators.held_out import Folds, row_keys
from conicsvm.models.data import LabelledData


def documents(count, seed):
    """Topics of very different sizes, each with its own leaning among 3,000 words."""
    topics = 0.3 * np.random.default_rng(0).dirichlet(np.full(3000, 0.05), 5) + 0.7 / 3000
    random = np.random.default_rng(seed)
    y = random.choice(5, count, p=[0.5, 0.25, 0.12, 0.08, 0.05])
    return sparse.csr_array(normalize(random.multinomial(40, topics[y]).astype(float))), y


(X, Y), (NEW_X, NEW_Y) = documents(180, 1), documents(2000, 2)


@cache
def fitted(**settings):
    return GeometricMarginSVC(**settings).fit(X, Y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_shift_regains_what_widening_loses_on_text(kernel):
    plain, default = fitted(kernel=kernel, method="functional"), fitted(kernel=kernel)
    unshifted = fitted(kernel=kernel, correct_intercepts=False)
    assert default.score(NEW_X, NEW_Y) > unshifted.score(NEW_X, NEW_Y) + 0.02
    assert default.score(NEW_X, NEW_Y) >= plain.score(NEW_X, NEW_Y)
    assert not unshifted.intercept_shift_.any() and not plain.intercept_shift_.any()
    assert default.intercept_ == pytest.approx(unshifted.intercept_ + default.intercept_shift_)
    assert default.margins_ == pytest.approx(unshifted.margins_)


def test_the_distance_is_that_of_the_classifier_that_predicts():
    model, row = fitted(), NEW_X[:1].toarray()
    (scores,), (distance,) = model.decision_function(row), model.boundary_distance(row)
    moves = np.delete(model.coef_ - model.coef_[scores.argmax()], scores.argmax(), axis=0)
    for factor, changes in ((0.99, False), (1.01, True)):
        moved = row + factor * distance * normalize(moves)
        assert (model.predict(moved) != model.predict(row)).any() == changes


def test_neither_the_order_of_the_rows_nor_threads_change_the_shift():
    order = np.random.default_rng(0).permutation(Y.size)
    shuffled = GeometricMarginSVC(n_jobs=2).fit(X[order], Y[order])
    assert shuffled.intercept_shift_ == pytest.approx(fitted().intercept_shift_, abs=5e-3)


def test_a_weight_is_a_repeated_row():
    weights = np.arange(Y.size) % 3
    rows = np.arange(Y.size).repeat(weights)
    weighted, repeated = (
        GeometricMarginSVC().fit(X, Y, weights),
        GeometricMarginSVC().fit(X[rows], Y[rows]),
    )
    assert weighted.intercept_shift_.any()
    assert weighted.intercept_shift_ == pytest.approx(repeated.intercept_shift_, abs=5e-3)


def test_a_precomputed_kernel_is_shifted_too():
    model = GeometricMarginSVC(kernel="precomputed").fit((X @ X.T).toarray(), Y)
    assert model.score((NEW_X @ X.T).toarray(), NEW_Y) > fitted(method="functional").score(
        NEW_X, NEW_Y
    )


@pytest.mark.parametrize("settings", [{"C": np.inf}, {"fit_intercept": False}])
def test_a_promise_about_the_intercepts_is_kept(settings):
    assert not fitted(**settings).intercept_shift_.any()


def test_a_narrow_table_needs_no_folds(monkeypatch):
    monkeypatch.setattr(Folds, "held_out", pytest.fail)
    assert not GeometricMarginSVC().fit(*load_iris(return_X_y=True)).intercept_shift_.any()


def test_ties_on_a_margin_of_a_categorical_table_need_no_folds(monkeypatch):
    monkeypatch.setattr(Folds, "held_out", pytest.fail)
    answers = np.random.default_rng(0).integers(2, size=(600, 12))
    X = np.tile(np.hstack([answers, 1 - answers]), 3)  # 72 columns of rank 13
    model = GeometricMarginSVC().fit(X, answers[:, 0] + answers[:, 1])
    assert model.baseline_support_.size > 300


def test_a_new_document_is_scaled_back_after_losing_its_unknown_words():
    shared, private = np.full((6, 1), 0.6), 0.8 * np.eye(6)
    for unused, share in ((0, 0.6), (1, 1.0)):
        rows = sparse.csr_array(np.hstack([shared, private, np.zeros((6, unused))]))
        folds = Folds.of(LabelledData.of(rows, np.arange(6) % 2), row_keys(rows))
        assert folds.known_lengths() == pytest.approx(share)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_about_as_good_as_logistic_regressions(classes):
    rows, y = make_classification(3000, 12, n_informative=6, n_classes=classes, random_state=0)
    models = GeometricMarginSVC(probability=True), LogisticRegression()
    ours, theirs = (each.fit(rows[:400], y[:400]).predict_proba(rows[400:]) for each in models)
    assert log_loss(y[400:], ours) < 1.1 * log_loss(y[400:], theirs)
    assert ours.sum(axis=1) == pytest.approx(1)


def test_probabilities_change_no_prediction_and_are_stored(tmp_path):
    save(fitted(probability=True), tmp_path / "model")
    found = (model := load(tmp_path / "model")).predict_proba(NEW_X)
    assert np.array_equal(found, fitted(probability=True).predict_proba(NEW_X))
    assert np.array_equal(found.argmax(axis=1), fitted().predict(NEW_X))
    assert np.array_equal(model.intercept_shift_, fitted().intercept_shift_)


def test_the_winner_is_the_most_probable_even_by_a_hair():
    assert probabilities(np.array([[0.0, 1e-300, -1.0]]), np.ones(3)).argmax() == 1


def test_probabilities_must_be_asked_for():
    model = GeometricMarginSVC().fit(*load_iris(return_X_y=True))
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=True"):
        model.set_params(probability=True).predict_proba(np.zeros((1, 4)))


def test_a_class_of_one_row_still_gets_probabilities():
    model = GeometricMarginSVC(probability=True).fit([[0.0], [1], [2], [5]], [0, 0, 1, 2])
    assert np.array_equal(model.predict_proba([[0], [5]]).argmax(axis=1), model.predict([[0], [5]]))
