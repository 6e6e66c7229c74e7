"""A start saves work and never changes what is promised."""

import numpy as np
import pytest
from oracles import best_gain
from sklearn.datasets import load_iris, make_classification

import conicsvm
from conicsvm import AllTogether, Classifier, EpsilonConstraint, GeometricMarginSVC, maximin, solve

X, y = make_classification(
    1500, 8, n_informative=6, n_classes=4, n_clusters_per_class=1, class_sep=2.0, random_state=3
)
IRIS = load_iris(return_X_y=True)


def test_a_warm_sweep_takes_fewer_iterations_to_the_same_margins():
    # Where margins gain little, a cold widening already takes as few steps as the gap allows.
    X, y = make_classification(
        1500, 8, n_informative=6, n_classes=4, n_clusters_per_class=1, class_sep=3.0, random_state=3
    )
    warm = GeometricMarginSVC(warm_start=True).fit(X, y)
    saved = 0
    for C in (1.3, 1.7, 2.2):
        cold = GeometricMarginSVC(C=C).fit(X, y)
        assert warm.set_params(C=C).fit(X, y).status_ == "optimal"
        assert warm.baseline_margins_ == pytest.approx(cold.baseline_margins_, rel=1e-3)
        assert warm.margins_ == pytest.approx(cold.margins_, rel=2e-3)
        saved += cold.n_iter_ - warm.n_iter_
    assert saved > 0


def test_a_warm_fit_is_pareto_optimal():
    model = GeometricMarginSVC(C=0.1, warm_start=True).fit(*IRIS).set_params(C=10.0).fit(*IRIS)
    classifier = Classifier(model.coef_, model.intercept_, model.classes_)
    assert best_gain(classifier, *IRIS, model.budgets_) < 1.003


@pytest.mark.parametrize(
    ("earlier", "kernel"),
    [
        ((X[:200], y[:200]), "linear"),
        ((X[:200, :4], y[:200] % 3), "linear"),
        ((X[:200, :4], y[:200] % 3), "rbf"),
        ((1e6 * IRIS[0] + 1e8, IRIS[1]), "linear"),
    ],
)
def test_a_fit_on_other_data_leaves_no_trace(earlier, kernel):
    model = GeometricMarginSVC(kernel=kernel, warm_start=True).fit(*earlier)
    model.set_params(kernel="linear").fit(*IRIS)
    assert model.status_ == "optimal"
    assert model.margins_ == pytest.approx(GeometricMarginSVC().fit(*IRIS).margins_, rel=1e-2)


def test_a_saved_model_refits(tmp_path):
    conicsvm.save(GeometricMarginSVC(warm_start=True).fit(*IRIS), tmp_path / "iris.model")
    model = conicsvm.load(tmp_path / "iris.model")
    assert model.warm_start and model.fit(*IRIS).status_ == "optimal"


@pytest.mark.parametrize("scale", [0.0, 1.0, -1e6])
def test_any_start_leads_to_the_same_optimum(scale):
    base = solve(AllTogether(X, y, C=1.0))
    start = Classifier(scale * base.classifier.coef, base.classifier.intercept, np.arange(4))
    again = solve(AllTogether(X, y, C=1.0, start=start))
    assert again.status == "optimal" and again.objective == pytest.approx(base.objective, rel=1e-5)

    settings = {"pair": (0, 1), "epsilon": 0.9 * base.margins, "budgets": base.budgets}
    cold, warm = (solve(EpsilonConstraint(X, y, start=each, **settings)) for each in (None, start))
    assert warm.status == "optimal" and warm.objective == pytest.approx(cold.objective, rel=1e-4)


def test_maximin_reaches_the_same_optimum_from_another_start():
    cold, warm = (
        maximin(*IRIS, C=1.0, start=each) for each in (None, solve(AllTogether(*IRIS, C=9)))
    )
    assert warm.objective == pytest.approx(cold.objective, rel=1e-3)


def test_a_start_for_other_data_is_refused():
    with pytest.raises(ValueError, match="has classes"):
        AllTogether(X, y, C=1.0, start=solve(AllTogether(*IRIS, C=1.0)))
