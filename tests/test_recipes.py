"""The recipes of docs/recipes.md, against the same formulas written in CVXPY."""

import cvxpy as cp
import pytest
from recipes import BINARY, MULTICLASS, in_cvxpy, load_recipes, logistic_regression
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator


@pytest.fixture(scope="module")
def recipes():
    return load_recipes()


def data_for(formula):
    X, y = (load_breast_cancer if formula in BINARY else load_wine)(return_X_y=True)
    return scale(X[::2]), y[::2]


@pytest.mark.parametrize("C", [0.1, 10.0])
@pytest.mark.parametrize("formula", MULTICLASS + BINARY)
def test_a_recipe_agrees_with_cvxpy(recipes, formula, C):
    X, y = data_for(formula)
    weights, intercepts, solution = recipes[formula.__name__](X, y, C)
    problem, W, b = in_cvxpy(formula, X, y, C)
    optimum = problem.solve("CLARABEL")
    assert solution.objective == pytest.approx(optimum, rel=1e-6)
    assert weights == pytest.approx(W.value, abs=2e-3)
    # An intercept need not be unique, so ours is put into CVXPY's objective.
    held = [weights == W, b[0] == intercepts]
    assert cp.Problem(problem.objective, held).solve("CLARABEL") == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("formula", MULTICLASS + BINARY)
def test_a_recipe_takes_sparse_features(recipes, formula):
    X, y = data_for(formula)
    X, recipe = X * (X > 0.5), recipes[formula.__name__]
    expected = recipe(X, y)[2].objective
    assert recipe(sparse.csr_matrix(X), y)[2].objective == pytest.approx(expected, rel=1e-6)


def test_logistic_regression_agrees_with_scikit_learn(recipes):
    X, y = data_for(logistic_regression)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, y)
    assert recipes["logistic_regression"](X, y)[0] == pytest.approx(peer.coef_, abs=1e-4)


def test_the_estimator_passes_the_checks_of_scikit_learn(recipes, monkeypatch):
    estimator = recipes["GroupSparseSVC"]
    estimator.__module__ = __name__  # so that pickle finds it
    monkeypatch.setitem(globals(), estimator.__name__, estimator)
    check_estimator(estimator(), on_skip=None)
