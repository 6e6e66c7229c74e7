"""Dual coordinate ascent against CVXPY and the other backends, and its place in "auto"."""

import _thread
import threading
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from oracles import all_together_objective
from scipy import sparse
from sklearn.datasets import load_wine, make_blobs, make_classification
from sklearn.preprocessing import normalize, scale

from conicsvm import (
    AllTogether,
    Assembler,
    EpsilonConstraint,
    GeometricMarginSVC,
    check_backend,
    solve,
)
from conicsvm.conic import BackendError, Settings
from conicsvm.conic.backend import Aim
from conicsvm.multiclass.widening.bargain import BargainProblem
from conicsvm_backends.coordinate import CoordinateBackend
from conicsvm_backends.coordinate.structure import HingeProgram

WINE = scale(load_wine().data), load_wine().target


def table(seed, rows=40, features=15, classes=4):
    random, y = np.random.default_rng(seed), np.arange(rows) % classes
    X = random.normal(size=(rows, features)) + random.normal(size=(classes, features))[y]
    return X * (random.random(X.shape) < 0.5), y


def documents(rows, words, classes):
    """Unit rows of twelve words, of which four are typical of the class."""
    random, y = np.random.default_rng(0), np.arange(rows) % classes
    typical = 20 * y[:, None] + random.integers(30, size=(rows, 4))
    used = np.hstack([typical, random.integers(words, size=(rows, 8))])
    places = np.arange(rows).repeat(12), used.ravel()
    return normalize(sparse.csr_matrix((np.ones(used.size), places), shape=(rows, words))), y


def swept(model, **settings):
    result = solve(model, backend="coordinate", **settings)
    assert {attempt.backend for attempt in result.attempts} == {"coordinate"}
    return result


def test_it_conforms():
    assert check_backend("coordinate")


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("C", [1e-4, 0.1, 10.0, np.inf])
@pytest.mark.parametrize(
    "keywords", [{}, {"fit_intercept": False}, {"sample_weight": np.arange(40) % 3 + 0.5}], ids=list
)
def test_it_finds_the_optimum_of_an_independent_model(container, C, keywords):
    X, y = table(0)
    result = swept(AllTogether(container(X), y, C=C, **keywords))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(all_together_objective(X, y, C, **keywords), rel=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_empty_rows_and_duplicates_with_other_labels(container):
    X, y = table(1)
    X[:6] = 0
    X, y = np.vstack([X, X[:20]]), np.append(y, y[1:21])
    result = swept(AllTogether(container(X), y, C=1.0))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(all_together_objective(X, y, 1.0), rel=1e-5)


@pytest.mark.parametrize("backend", ["coordinate", "auto"])
@pytest.mark.parametrize("features", [15, 60])
def test_a_row_with_two_labels_makes_a_hard_margin_infeasible(backend, features):
    X, y = table(2, features=features)
    X[0] = X[1]
    assert solve(AllTogether(X, y), backend=backend).status == "infeasible"


def test_a_large_C_under_a_kernel_ends_without_a_long_tail():
    X, y = make_blobs(1500, centers=4, cluster_std=1.2, random_state=3)
    ours, theirs = (
        GeometricMarginSVC(100, "functional", "rbf", name).fit(X, y)
        for name in ("coordinate", "native")
    )
    assert ours.objective_ == pytest.approx(theirs.objective_, rel=1e-5) and ours.n_iter_ < 25


def test_the_intercepts_of_uneven_classes_arrive_at_a_tiny_C():
    X, y = documents(900, 2000, 12)
    result = swept(AllTogether(X, np.sqrt(10 * y).astype(int), C=1e-3))
    assert result.status == "optimal" and result.iterations < 20


def test_it_takes_a_users_hinge_model_with_shared_slacks():
    def crammer_singer(X, y):
        identity = np.eye(y.max() + 1)
        model = Assembler(X, scores=len(identity))
        for own, unit in enumerate(identity):
            leads = unit - np.delete(identity, own, axis=0)
            model.sample_rows(y == own, leads, at_least=1, price=1.0, shared=True)
        model.minimize(squares=model.weights * 0.5**0.5)
        return model.build()

    small, large = crammer_singer(*table(3)), solve(crammer_singer(*documents(1500, 3000, 8)))
    expected = solve(small, backend="clarabel").objective
    assert swept(small).objective == pytest.approx(expected, rel=1e-5)
    assert large.status == "optimal" and [each.backend for each in large.attempts] == ["coordinate"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"C": np.inf},
        {"pair_weights": [3, 1, 0.5]},
        {"class_weight": {0: 3.0}},
        {"kernel": "rbf"},
    ],
    ids=list,
)
def test_it_reaches_the_default_point_of_the_other_backends(settings):
    ours, theirs = (
        GeometricMarginSVC(backend=name, **settings).fit(*WINE)
        for name in ("coordinate", "clarabel")
    )
    assert ours.status_ == theirs.status_ == "optimal"
    assert ours.margins_ == pytest.approx(theirs.margins_, rel=1e-2)
    assert (ours.margins_ > ours.baseline_margins_).all()


def test_it_refuses_what_it_does_not_take():
    with pytest.raises(BackendError, match=r"coordinate backend has no soc cone.*'native'"):
        swept(EpsilonConstraint(*WINE, pair=(0, 1), epsilon=0.1))
    with pytest.raises(BackendError, match="does not take constraints other than sample rows"):
        swept(AllTogether(*WINE, C=1.0, extend=lambda m: [m.coef[0, 0] >= 1]))
    with pytest.raises(BackendError, match="no options: sweeps"):
        swept(AllTogether(*WINE, C=1.0), options={"sweeps": 3})


@pytest.mark.parametrize("limit", [{"max_iter": 2}, {"time_limit": 1e-9}], ids=list)
def test_a_limit_returns_a_useful_classifier(limit):
    X, y = documents(600, 1000, 5)
    with pytest.warns(match="limit"):
        model = GeometricMarginSVC(backend="coordinate", **limit).fit(X, y)
    assert model.status_ == "limit" and model.n_iter_ <= 2 and model.score(X, y) > 0.8


def test_ctrl_c_ends_the_sweeps():
    X, y = make_classification(20_000, 30, n_informative=10, n_classes=5, random_state=0)
    swept(AllTogether(*WINE, C=1.0))
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        swept(AllTogether(X, y, C=1e4), time_limit=20)


def test_a_start_saves_rounds_and_arrays_may_be_read_only():
    X, y = table(4, rows=300, features=100)
    X.flags.writeable = False
    cold = swept(AllTogether(X, y, C=0.01))
    warm = swept(AllTogether(X, y, C=0.01, start=cold))
    assert warm.objective == pytest.approx(cold.objective, rel=1e-5)
    assert warm.iterations < cold.iterations


def test_a_steering_is_told_the_products_of_the_weights_and_not_of_the_intercepts():
    X, y = documents(60, 200, 4)
    program, grams = AllTogether(X, y.clip(max=2), C=1.0).program, []
    aim = Aim(HingeProgram.of(program).objective, gap=np.inf, error=np.inf)
    steering = SimpleNamespace(aim=aim, update=lambda gram, others: grams.append(gram))
    answer = CoordinateBackend().solve(program, Settings(max_iter=1, steering=steering))
    weights = program.rows.templates.split(answer.x[: program.core_size])[0]
    assert grams[-1] == pytest.approx(weights @ weights.T, rel=1e-5)


def test_auto_sweeps_on_text_and_never_forms_the_pairs_vectors():
    X, y = documents(800, 20_000, 80)
    GeometricMarginSVC(backend="coordinate").fit(*documents(100, 200, 3))  # which compiles
    tracemalloc.start()
    model = GeometricMarginSVC().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.status_ == "optimal" and (model.margins_ > model.baseline_margins_).all()
    assert model.n_iter_ < 40  # nearly every row binds, which a fixed order of steps cannot bear
    assert peak < 8 * np.unique(X.indices).size * len(model.pairs_)


def test_auto_changes_method_where_sweeps_prove_slow():
    X, y = make_classification(300, 120, n_informative=30, n_classes=8, random_state=0)
    result = solve(AllTogether(X * np.logspace(0, 3, 120), y, C=1.0))
    first, last = result.attempts[0], result.attempts[-1]
    assert (first.backend, first.message) == ("coordinate", "sweeps too slow")
    assert (last.backend, result.status) == ("native", "optimal")


def test_auto_sweeps_on_few_documents_in_many_classes():
    result = solve(AllTogether(*documents(200, 3000, 20), C=1.0))
    assert [each.backend for each in result.attempts] == ["coordinate"]


def test_a_widening_that_no_route_can_finish_keeps_its_classifier(monkeypatch):
    X, y = documents(1500, 5000, 20)
    monkeypatch.setattr(BargainProblem, "is_solved", lambda *arguments: False)
    with pytest.warns(match="did not reach the bargaining point"):
        model = GeometricMarginSVC().fit(X, y)
    assert model.status_ == "inaccurate" and (model.margins_ > model.baseline_margins_).all()
