"""Choosing a point of a front, and that point as an estimator."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler

from conicsvm import (
    GeometricMarginSVC,
    Status,
    choose_point,
    load,
    pareto_front,
    robust_accuracy,
    save,
    score_points,
)

RAW, CODES = load_wine(return_X_y=True, as_frame=True)
RAW, LABELS = RAW.iloc[:, :4], CODES.map("cultivar {}".format)
SCALED = StandardScaler().set_output(transform="pandas").fit_transform(RAW)
X, X_CHECK, Y, Y_CHECK = train_test_split(SCALED, LABELS, random_state=0)


@pytest.fixture(scope="module")
def front():
    return pareto_front(X, Y, C=1.0, n_points=6)


@pytest.mark.filterwarnings("error")
def test_a_point_is_a_fitted_estimator_like_any_other(front, tmp_path):
    point, usual = front[1], GeometricMarginSVC().fit(X, Y)
    model = GeometricMarginSVC.from_point(point)
    assert vars(model).keys() == vars(usual).keys()
    assert model.baseline_margins_ == pytest.approx(usual.baseline_margins_, 1e-4)
    assert model.ideal_margins(X, Y) == pytest.approx(front.ideal, 1e-4)
    assert np.array_equal(model.history_, [front.baseline, point.margins])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X.iloc[:, ::-1])

    save(model, tmp_path / "point.model")
    loaded = load(tmp_path / "point.model")
    assert np.array_equal(loaded.predict(X_CHECK), point.classifier.predict(X_CHECK))
    assert np.array_equal(loaded.proportions, point.margins)


def test_a_clone_reaches_the_point_again_and_fits_other_data(front):
    for point in front:
        model = GeometricMarginSVC.from_point(point)
        again = clone(model).fit(X, Y)
        assert (again.margins_ > point.margins * (1 - 1e-4)).all()
        assert again.objective_ == pytest.approx(model.objective_, abs=1e-4)
        assert len(np.setxor1d(again.support_, model.support_)) <= 2
    assert cross_val_score(model, X, Y, cv=3, error_score="raise").min() > 0.6


@pytest.mark.parametrize("settings", [{}, {"C": 0.5, "fit_intercept": False}])
def test_the_one_point_of_two_classes_is_their_svm(settings):
    points, labels = [[0, 1], [1, 2], [3, 0], [4, 1]], [0, 0, 1, 1]
    model = GeometricMarginSVC.from_point(pareto_front(points, labels, **settings)[0])
    usual = GeometricMarginSVC(**{"C": np.inf} | settings).fit(points, labels)
    for fitted in (model, clone(model).fit(points, labels)):
        assert fitted.coef_ == pytest.approx(usual.coef_, abs=1e-5)
        assert np.array_equal(fitted.support_, usual.support_)


def test_points_are_scored_by_any_scorer(front):
    predictions = [point.classifier.predict(X_CHECK) for point in front]
    weights = np.arange(len(Y_CHECK))
    right = [np.average(each == Y_CHECK, weights=weights) for each in predictions]
    assert score_points(front, X_CHECK, Y_CHECK, sample_weight=weights) == pytest.approx(right)
    f1 = [f1_score(Y_CHECK, each, average="macro") for each in predictions]
    assert score_points(front, X_CHECK, Y_CHECK, "f1_macro") == pytest.approx(f1)

    scorer = partial(robust_accuracy, radius=0.5)
    scores = score_points(front, X_CHECK, Y_CHECK, scorer)
    assert (
        scores.min() < scores.max() == scores[choose_point(front, X_CHECK, Y_CHECK, scorer).index]
    )


def test_ties_go_to_the_compromise_and_doubtful_points_come_last(front):
    assert choose_point(front, X, Y, lambda *_: 1.0).index == front.compromise().index
    last, scores = len(front) - 1, np.arange(len(front), dtype=float)
    assert front.best(scores).index == last
    assert front.best([*scores[:-1], np.nan]).index == last - 1
    assert replace(front, verified=scores < last).best(scores).index == last - 1


def test_an_unverified_point_warns(front):
    results = tuple(replace(each, status=Status.INACCURATE) for each in front.results)
    with pytest.warns(ConvergenceWarning, match="inaccurate"):
        GeometricMarginSVC.from_point(replace(front, results=results)[0])


def test_mistakes_are_named(front):
    with pytest.raises(TypeError, match="one point"):
        GeometricMarginSVC.from_point(front)
    with pytest.raises(ValueError, match="one scorer"):
        choose_point(front, X, Y, ["accuracy", "f1_macro"])
    with pytest.raises(ValueError, match="not all NaN"):
        choose_point(front, X, Y, lambda *_: np.nan)
    with pytest.raises(ValueError, match="above 0"):
        GeometricMarginSVC(method="maximin", proportions=[1, 0, 1]).fit(X, Y)
