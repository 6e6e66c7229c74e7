"""`extend=`, against deleted features and against CVXPY."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

from conicsvm import (
    AllTogether,
    Benson,
    EpsilonConstraint,
    GeometricMarginSVC,
    NoClassifierError,
    NotSeparableError,
    TrainingSet,
    ideal_margins,
    imb,
    load,
    maximin,
    pareto_front,
    save,
    solve,
)

FORBIDDEN = [1, 4, 12]


def forbid(m):
    m.require_zero(m.coef[:, FORBIDDEN])


def without(X):
    return np.delete(X, FORBIDDEN, axis=1)


def assert_same(extended, deleted, rel):
    assert extended.status == deleted.status == "optimal"
    assert extended.objective == pytest.approx(deleted.objective, rel=rel)
    coef = extended.classifier.coef
    assert coef[:, FORBIDDEN] == pytest.approx(0, abs=1e-6 * np.abs(coef).max())


@pytest.mark.parametrize("C", [None, 0.1])
@pytest.mark.parametrize("backend", ["native", "clarabel"])
def test_forbidding_features_equals_deleting_them(wine, backend, C):
    X, y = scale(wine[0]) + 10, wine[1]
    base = solve(AllTogether(without(X), y, C=C), backend)
    extended = solve(AllTogether(X, y, C=C, extend=forbid), backend)
    assert_same(extended, base, 1e-5)
    assert without(extended.classifier.coef) == pytest.approx(base.classifier.coef, abs=1e-3)

    task = {"pair": (0, 2), "epsilon": 0.9 * base.margins, "budgets": base.budgets}
    assert_same(
        solve(EpsilonConstraint(X, y, **task, extend=forbid), backend),
        solve(EpsilonConstraint(without(X), y, **task), backend),
        1e-4,
    )
    widened = imb(X, y, C=C, extend=forbid, backend=backend)
    expected = imb(without(X), y, C=C, backend=backend)
    assert_same(widened, expected, 1e-3)
    assert widened.margins == pytest.approx(expected.margins, rel=1e-3)


def test_the_other_models_obey_it_too(wine):
    X, y = wine
    data = TrainingSet(X, y)
    assert_same(maximin(data, C=1, extend=forbid), maximin(without(X), y, C=1), 1e-3)
    assert solve(AllTogether(data)).objective == pytest.approx(solve(AllTogether(X, y)).objective)

    base, short = solve(AllTogether(data, extend=forbid)), solve(AllTogether(without(X), y))
    step = solve(Benson(data, start=base, extend=forbid))
    assert_same(step, solve(Benson(without(X), y, start=short)), 1e-2)

    ideal = ideal_margins(without(X), y)
    assert ideal_margins(data, extend=forbid) == pytest.approx(ideal, rel=1e-4)
    # Not `forbid`, for which each worker would import this module and CVXPY.
    front = pareto_front(
        data, n_points=5, extend=lambda m: m.require_zero(m.coef[:, FORBIDDEN]), n_jobs=2
    )
    assert front.status == "optimal" and front.ideal == pytest.approx(ideal, rel=1e-4)
    for each in front.classifiers:
        assert each.coef[:, FORBIDDEN] == pytest.approx(0, abs=1e-6 * np.abs(each.coef).max())


def test_a_forbidden_feature_in_huge_units_does_not_leak(standardised_iris, backend):
    X, y = standardised_iris
    telling = np.column_stack([X, 1e7 * (y == 1)])
    model = AllTogether(telling, y, C=1.0, extend=lambda m: m.require_zero(m.coef[:, 4]))
    result, expected = solve(model, backend), solve(AllTogether(X, y, C=1.0))
    assert result.status != "optimal" or result.objective == pytest.approx(expected.objective, 1e-5)
    assert result.status == "optimal" or backend == "scs"


def oracle(X, y, C, change):
    """The optimum of soft (O) with the penalty and constraints that `change` returns."""
    count = y.max() + 1
    coef, intercept = cp.Variable((count, X.shape[1])), cp.Variable(count)
    scores, own = X @ coef.T + intercept[None], np.eye(count)[y]
    leads = cp.sum(cp.multiply(scores, own), axis=1, keepdims=True) - scores
    loss = count * (cp.sum_squares(coef) + C * cp.sum(cp.multiply(1 - own, cp.pos(1 - leads))))
    penalty, constraints = change(coef, intercept)
    centred = [cp.sum(coef, axis=0) == 0, cp.sum(intercept) == 0]
    return cp.Problem(cp.Minimize(loss + penalty), constraints + centred).solve(cp.CLARABEL)


def lasso(m):
    m.minimize(2 * m.norm1(m.coef) + 1, squares=m.intercept - 1)


def bounded(m):
    m.require_norm(m.coef, 0.05)
    m.require_nonneg(m.intercept[0] - 2)


def ordered(m):
    m.require_nonneg(m.coef[0] - m.coef[1])
    m.require_zero(m.coef[2, 0] - m.coef[2, -1])


def first_rows_favour_the_last_class(m):
    mix = np.array([-1.0, 0.0, 1.0])
    m.sample_rows([0, 1, 2], mix, mix @ m.intercept, at_least=2, price=5)


CHANGES = {
    lasso: lambda X: lambda w, b: (2 * cp.sum(cp.abs(w)) + 1 + cp.sum_squares(b - 1), []),
    bounded: lambda X: lambda w, b: (0, [cp.norm(w, axis=1) <= 0.05, b[0] >= 2]),
    ordered: lambda X: lambda w, b: (0, [w[0] >= w[1], w[2, 0] == w[2, -1]]),
    first_rows_favour_the_last_class: lambda X: (
        lambda w, b: (5 * cp.sum(cp.pos(2 - X[:3] @ (w[2] - w[0]) - b[2] + b[0])), [])
    ),
}


def tall():
    X, y = make_blobs(1500, 4, centers=3, cluster_std=4.0, random_state=0)
    return X + 30, y


def wide():
    return make_blobs(24, 60, centers=3, cluster_std=20.0, random_state=0)


def one_hot():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 4, (200, 6))
    return np.eye(4)[values].reshape(200, -1), (values[:, :2].sum(axis=1) + (values[:, 5] > 2)) % 3


@pytest.mark.parametrize("data", [tall, wide, one_hot])
@pytest.mark.parametrize("extend", CHANGES)
def test_constraints_and_penalties_agree_with_cvxpy(data, extend):
    X, y = data()
    result = solve(AllTogether(X, y, C=0.5, extend=extend))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(oracle(X, y, 0.5, CHANGES[extend](X)), rel=1e-5)


@pytest.mark.parametrize("data", [wide, one_hot])
def test_the_other_columns_may_still_be_reduced(data):
    X, y = data()
    X = np.hstack([X, X[:, 13:]])
    model = AllTogether(X, y, C=0.5, extend=forbid)
    assert model.data.coordinates.features.shape[1] < X.shape[1]
    assert_same(solve(model), solve(AllTogether(without(X), y, C=0.5)), 1e-5)
    assert_same(imb(X, y, C=0.5, extend=forbid), imb(without(X), y, C=0.5), 1e-3)


def test_an_empty_sparse_column_can_be_constrained():
    X = sparse.hstack([sparse.eye_array(1200), sparse.csr_array((1200, 1))], format="csr")
    model = AllTogether(X, np.arange(1200) % 2, extend=lambda m: m.require_zero(m.coef[1, -1] - 3))
    result = solve(model)
    assert result.classifier.coef[:, -1] == pytest.approx([-3, 3])
    assert result.objective == pytest.approx(1200 + 36)


def test_widening_keeps_a_cone_with_variables_of_its_own(wine, backend):
    def dominated(m):
        m.require_norm(m.coef[:, :6].ravel(), bound := m.variable())
        m.require_nonneg(m.coef[0, 12] - bound)

    result = imb(scale(wine[0]), wine[1], extend=dominated, backend=backend)
    coef = result.classifier.coef
    assert result.status == "optimal" and (result.margins >= result.history[0] * 0.99999).all()
    assert np.linalg.norm(coef[:, :6]) == pytest.approx(coef[0, 12], rel=1e-4)


WIDENINGS = [
    imb,
    maximin,
    pareto_front,
    ideal_margins,
    lambda X, y, extend: EpsilonConstraint(X, y, pair=(0, 1), epsilon=0.1, extend=extend),
    lambda X, y, extend: Benson(X, y, start=solve(AllTogether(X, y)), extend=extend),
    lambda X, y, extend: GeometricMarginSVC(extend=extend).fit(X, y),
]


@pytest.mark.parametrize("widening", WIDENINGS)
@pytest.mark.parametrize(("extend", "cause"), [(bounded, "not a cone"), (lasso, "penalty")])
def test_widening_refuses_what_depends_on_the_scale(wine, widening, extend, cause):
    with pytest.raises(ValueError, match=f"{cause}.*scale free"):
        widening(*wine, extend=extend)


def test_a_start_must_meet_the_constraints(wine):
    free = imb(*wine)
    with pytest.raises(ValueError, match="start breaks"):
        imb(*wine, start=free, extend=forbid)
    with pytest.raises(ValueError, match="start breaks"):
        solve(Benson(*wine, start=free, extend=forbid))


def test_infeasibility_names_its_cause(wine):
    contradictory = solve(AllTogether(*wine, extend=lambda m: m.require_nonneg(m.coef[:, 0] - 1)))
    with pytest.raises(NoClassifierError, match="whatever the data"):
        _ = contradictory.classifier
    blind = solve(AllTogether(*wine, extend=lambda m: m.require_zero(m.coef[:, 1:])))
    with pytest.raises(NotSeparableError, match="under the constraints of extend") as refusal:
        _ = blind.classifier
    X, y = (each[refusal.value.rows] for each in wine)
    assert solve(AllTogether(X[:, :1], y)).status == "infeasible"


def test_the_estimator(wine, tmp_path):
    X, y = scale(wine[0]), wine[1]
    model = clone(GeometricMarginSVC(extend=forbid)).fit(X, y)
    expected = GeometricMarginSVC().fit(without(X), y)
    assert model.status_ == "optimal"
    assert model.margins_ == pytest.approx(expected.margins_, rel=1e-2)
    assert model.ideal_margins(X, y) == pytest.approx(expected.ideal_margins(without(X), y), 1e-3)

    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.decision_function(X) == model.decision_function(X)).all()
    assert (loaded.dual_coef_ == model.dual_coef_).all()
    with pytest.raises(TypeError, match="holds no function"):
        loaded.fit(X, y)

    sparse_fit = GeometricMarginSVC(C=0.05, method="functional", extend=lasso).fit(X, y)
    assert (np.abs(sparse_fit.coef_) < 1e-6).sum() > 10
    with pytest.raises(ValueError, match="linear kernel"):
        GeometricMarginSVC(kernel="rbf", extend=forbid).fit(X, y)


@pytest.mark.parametrize(
    "extend",
    [
        lambda m: m.coef[:, FORBIDDEN] == 0,
        lambda m: [m.coef[:, FORBIDDEN] >= 0, m.coef[:, FORBIDDEN] <= 0],
        lambda m: (m.coef[:, column] == 0 for column in FORBIDDEN),
        lambda m: {column: [m.coef[:, column] == 0] for column in FORBIDDEN},
        lambda m: (m.require(m.coef[:, 1] == 0), None, m.coef[:, FORBIDDEN[1:]] == 0),
    ],
)
def test_returned_constraints_hold(extend, wine):
    X, y = scale(wine[0]), wine[1]
    deleted = solve(AllTogether(without(X), y, C=1.0))
    assert solve(AllTogether(X, y, C=1.0, extend=extend)).objective == pytest.approx(
        deleted.objective, rel=1e-5
    )


@pytest.mark.parametrize(
    "extend", [lambda m: [False], lambda m: m.norm1(m.coef), lambda m: m.classes == 0]
)
def test_a_returned_value_that_would_change_nothing_is_refused(extend, wine):
    with pytest.raises(TypeError, match="would change nothing"):
        solve(AllTogether(*wine, extend=extend))
