"""An extension's values and multipliers, and the check of a classifier from elsewhere."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from conicsvm import AllTogether, Classifier, EpsilonConstraint, check, solve

X, y = load_iris(return_X_y=True)
X = X * [1, 10, 100, 0.1]  # so that the user's units are far from the program's


def capped(cap, kept):
    def extend(model):
        kept["gap"] = gap = model.variable()
        model.require(gap == model.coef[2, 2] - model.coef[1, 2])
        kept["cap"] = model.require(gap <= cap)

    return extend


@pytest.mark.parametrize("backend", ["auto", "clarabel"])
def test_a_multiplier_is_the_slope_of_the_objective(backend):
    def solved(cap, kept):
        return solve(AllTogether(X, y, C=1.0, extend=capped(cap, kept)), backend, tol=1e-8)

    result, step = solved(0.01, kept := {}), 1e-5
    slope = (solved(0.01 - step, {}).objective - solved(0.01 + step, {}).objective) / (2 * step)
    assert slope > 1
    assert result.dual(kept["cap"]) == pytest.approx(slope, rel=1e-3)
    assert result.value(kept["gap"]) == pytest.approx(0.01, rel=1e-5)


def test_a_multiplier_is_the_slope_of_a_margin():
    wine, labels = load_wine(return_X_y=True)

    def solved(shift, kept):
        def extend(model):
            lead = model.coef[0] - model.coef[1]
            kept["rule"] = model.require(lead[0] <= shift * lead[12])

        model = EpsilonConstraint(
            scale(wine), labels, pair=(0, 1), epsilon=[0.01] * 3, extend=extend
        )
        return solve(model, tol=1e-8)

    result, step = solved(0.0, kept := {}), 1e-3
    slope = (solved(step, {}).objective - solved(-step, {}).objective) / (2 * step)
    lead = result.classifier.coef[0, 12] - result.classifier.coef[1, 12]
    assert result.dual(kept["rule"]) * lead == pytest.approx(slope, rel=1e-2)


def test_a_result_without_an_extension_says_so():
    with pytest.raises(ValueError, match="with extend="):
        solve(AllTogether(X, y, C=1.0)).value(None)


def test_a_classifiers_objective_is_the_one_in_the_definition():
    model, fitted = AllTogether(X, y, C=0.5), LogisticRegression(max_iter=9999).fit(X, y)
    scores = fitted.decision_function(X)
    hinges = np.maximum(1 - scores[np.arange(150), y, None] + scores, 0).sum() - 150
    squares = sum(
        np.sum((fitted.coef_[p] - fitted.coef_[q]) ** 2) for p, q in combinations(range(3), 2)
    )
    report = check(model, fitted)
    assert report.objective == pytest.approx(squares + 3 * 0.5 * hinges)
    assert report.gap == pytest.approx(report.objective / solve(model).objective - 1, rel=1e-4)
    assert not report.passed
    assert check(model, solve(model), tol=1e-5).passed


def test_libsvm_solves_our_model_for_two_classes():
    fitted = SVC(C=1.0, kernel="linear", tol=1e-9).fit(scale(X[50:]), y[50:])
    assert check(AllTogether(scale(X[50:]), y[50:], C=1.0), fitted, tol=1e-4).passed


def test_a_broken_constraint_fails_whatever_the_objective():
    hard = AllTogether(X[:100], y[:100])
    best = solve(hard).classifier
    halved = check(hard, Classifier(best.coef / 2, best.intercept / 2, best.classes))
    assert (halved.violation, halved.gap) == pytest.approx((0.5, -0.75), abs=1e-4)
    free = solve(AllTogether(X, y, C=1.0))
    report = check(AllTogether(X, y, C=1.0, extend=capped(0.01, {})), free)
    assert report.violation > 1e-3
    assert not (halved.passed or report.passed)


def test_a_classifier_that_is_not_linear_is_refused():
    with pytest.raises(TypeError, match="has no coef_"):
        check(AllTogether(X[:100], y[:100]), SVC().fit(X[:100], y[:100]))


def test_a_comparison_is_no_handle():
    kept = []
    result = solve(
        AllTogether(X, y, C=1.0, extend=lambda m: kept.append(m.coef[0, 0] <= 1) or kept)
    )
    with pytest.raises(TypeError, match="handle that `require` returned"):
        result.dual(kept[0])
