"""The recipes of docs/recipes.md, against the same formulas written in CVXPY."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator
from tests.test_docs import ROOT, examples


def others(y):
    """1 for each sample and each class but its own."""
    return 1 - np.eye(y.max() + 1)[y]


def pairwise_hinges(scores, y):
    own = cp.sum(cp.multiply(1 - others(y), scores), axis=1, keepdims=True)
    return cp.sum(cp.multiply(others(y), cp.pos(1 - own + scores)))


def sparse_svm(W, b, scores, y, C):
    return cp.sum(cp.abs(W)) + C * pairwise_hinges(scores, y), []


def group_sparse_svm(W, b, scores, y, C):
    return cp.sum(cp.norm(W, axis=0)) + C * pairwise_hinges(scores, y), []


def lee_lin_wahba(W, b, scores, y, C):
    loss = cp.sum(cp.multiply(others(y), cp.pos(scores + 1 / y.max())))
    return cp.sum_squares(W) / 2 + C * loss, [cp.sum(W, axis=0) == 0, cp.sum(b) == 0]


def margins(scores, y):
    return cp.multiply(2 * y - 1, scores[:, 0])


def robust_svm(W, b, scores, y, C):
    loss = cp.sum(cp.pos(1 - margins(scores, y) + 0.1 * cp.norm(W[0])))
    return cp.sum_squares(W) / 2 + C * loss, []


def dwd(W, b, scores, y, C):
    slack = cp.Variable(y.size, nonneg=True)
    return cp.sum(cp.inv_pos(margins(scores, y) + slack) + C * slack), [cp.norm(W[0]) <= 1]


def logistic_regression(W, b, scores, y, C):
    return cp.sum_squares(W) / 2 + C * cp.sum(cp.logistic(-margins(scores, y))), []


MULTICLASS = [sparse_svm, group_sparse_svm, lee_lin_wahba]
BINARY = [robust_svm, dwd, logistic_regression]


def in_cvxpy(formula, X, y, C):
    """The problem, and its variables W and b."""
    count = 1 if formula in BINARY else y.max() + 1
    W, b = cp.Variable((count, X.shape[1])), cp.Variable((1, count))
    objective, constraints = formula(W, b, X @ W.T + np.ones((y.size, 1)) @ b, y, C)
    return cp.Problem(cp.Minimize(objective), constraints), W, b


@pytest.fixture(scope="module")
def recipes():
    namespace = {}
    for example in examples(ROOT / "docs" / "recipes.md")[:-1]:  # the last is a grid search
        exec(example, namespace)
    return namespace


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
    held = [W == weights, b[0] == intercepts]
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
