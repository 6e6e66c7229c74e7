"""The methods of GeometricMarginSVC, its preferences and its minimum margins."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import scale

from conicsvm import (
    Benson,
    Classifier,
    EpsilonConstraint,
    GeometricMarginSVC,
    NoClassifierError,
    solve,
)

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

WINE = load_wine(return_X_y=True)
IRIS = scale(load_iris().data), load_iris().target
WINE_BASELINE = [0.362065, 0.428393, 0.291311]


def on_wine(**settings):
    return GeometricMarginSVC(C=np.inf, **settings).fit(*WINE)


def further_gain(model, X, y):
    start = Classifier(model.coef_, model.intercept_, model.classes_)
    return solve(Benson(X, y, start=start, budgets=model.budgets_)).objective / len(model.pairs_)


@pytest.mark.parametrize(
    ("settings", "objective"),
    [
        ({"method": "functional"}, 24.861066),
        ({"method": "pareto"}, 1.321403),
        ({"method": "epsilon"}, 0.308825),
        ({"method": "epsilon", "pair": (2, 0)}, 0.945168),
        ({"method": "epsilon", "pair": (0, 2), "epsilon": 0.01}, 1.328808),
        ({"method": "maximin"}, 0.308825),
    ],
)
def test_objectives_on_wine(settings, objective):
    model = on_wine(**settings)
    assert model.objective_ == pytest.approx(objective, rel=1e-4)
    assert model.baseline_margins_ == pytest.approx(WINE_BASELINE, rel=1e-5)
    assert model.history_[-1] == pytest.approx(model.margins_)


def test_the_hybrid_keeps_the_widened_margin_and_is_pareto_optimal():
    model = on_wine(method="hybrid", pair=(0, 1))
    assert model.margins_[0] == pytest.approx(0.387514, rel=1e-4)
    assert further_gain(model, *WINE) < 1e-4


@pytest.mark.parametrize("C", [0.1, 1, 10])
def test_the_default_fit_widens_soft_margins_and_narrows_none(C):
    model = GeometricMarginSVC(C=C).fit(*IRIS)
    gains = model.margins_ / model.baseline_margins_
    assert model.status_ == "optimal"
    assert gains.min() >= 1 - 1e-5
    assert gains.max() >= 1.4
    assert further_gain(model, *IRIS) < 1e-4


def test_a_preferred_pair_gains_more():
    model = on_wine(pair_weights={(0, 1): 100})
    assert model.margins_[0] > 1.01 * on_wine().margins_[0]
    assert (model.margins_ >= model.baseline_margins_ * (1 - 1e-5)).all()


@pytest.mark.parametrize("method", ["pareto", "maximin"])
@pytest.mark.parametrize("floors", [[0.38, 0, 0], [0, 1.2, 0], [0, 1.1, 0.25], [0.1, 0.1, 0.1]])
def test_minimum_margins_hold_at_a_pareto_optimum(method, floors):
    model = on_wine(method=method, min_margins=floors)
    assert (model.margins_ >= floors).all()
    assert further_gain(model, *WINE) < 1e-4


def test_the_other_pairs_give_way_no_more_than_they_must():
    model = on_wine(min_margins={(0, 2): 1.2})
    share = (model.margins_ / model.baseline_margins_).min()
    greedier = EpsilonConstraint(
        *WINE, pair=(0, 2), epsilon=1.005 * share * model.baseline_margins_
    )
    assert share < 1
    assert solve(greedier).objective < 1.2


def test_a_soft_minimum_margin_may_be_the_ideal_one():
    ideal = GeometricMarginSVC().fit(*IRIS).ideal_margins(*IRIS)
    model = GeometricMarginSVC(min_margins={(0, 1): ideal[0]}).fit(*IRIS)
    assert model.margins_[0] == pytest.approx(ideal[0], rel=5e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_margins": {(0, 1): 0.5}}, r"\(0, 1\) asks for 0.5 .* 0.38751"),
        ({"min_margins": [0.38, 1.3, 0.3]}, r"at most 0\.\d+ times"),
        ({"method": "epsilon", "pair": (0, 2), "epsilon": 0.5}, "ideal margin"),
    ],
)
def test_unreachable_margins_are_explained(settings, message):
    with pytest.raises(NoClassifierError, match=message):
        on_wine(**settings)


def test_two_classes_check_their_minimum_margin():
    X, y = [[0.0], [2.0]], ["a", "b"]
    assert GeometricMarginSVC(np.inf, min_margins=1.0).fit(X, y).margins_ == pytest.approx([1.0])
    with pytest.raises(NoClassifierError, match=r"at most 0\.5 times"):
        GeometricMarginSVC(np.inf, min_margins=2.0).fit(X, y)


def with_a_twin_class():
    """Iris, and a small fourth class that lies inside the first."""
    X, y = IRIS
    inside = X[y == 0].mean(axis=0) + 0.01 * np.random.default_rng(0).normal(size=(3, 4))
    return np.vstack([X, inside]), np.append(y, [3, 3, 3])


@pytest.mark.parametrize("method", ["pareto", "hybrid", "maximin"])
def test_an_indistinct_pair_does_not_stop_the_others(method):
    model = GeometricMarginSVC(method=method).fit(*with_a_twin_class())
    counted = ~model.indistinct_
    assert model.pairs_[model.indistinct_].tolist() == [[0, 3]]
    assert (model.margins_[counted] / model.baseline_margins_[counted]).max() > 1.2
    assert np.isfinite(model.objective_)


def test_naming_an_indistinct_pair_is_an_error():
    with pytest.raises(ValueError, match="do not tell the pair"):
        GeometricMarginSVC(method="epsilon", pair=(0, 3)).fit(*with_a_twin_class())
    with pytest.raises(ValueError, match="do not tell the pair"):
        GeometricMarginSVC(method="epsilon", pair=(0, 1)).fit(np.ones((4, 1)), [0, 0, 1, 1])
