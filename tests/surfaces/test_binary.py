"""The mixed-binary polyhedron, and what its status, bound and gap promise."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from stress_surfaces import few_binaries

from conicsvm import BackendError, PolyhedralClassifier, solve
from conicsvm.conic import Answer, Claim
from conicsvm.surfaces import BinaryPolyhedron, DegenerateSurfaceWarning, Samples
from conicsvm_backends.highs import HighsBackend

X = np.array([(-1, 0), (1, 0), (0, 0), (5, 0), (-3, 0), (3, 0), (4, 0), (0, 2)], dtype=float)
SIGNS = np.repeat([1, -1], 4)
SAMPLES = Samples.of(X, SIGNS)


def counted(fitted, X, y, C, feature_price=0.0):
    """The objective, from the public attributes alone."""
    margins = np.where(y == fitted.classes_[1], 1, -1) * fitted.decision_function(X)
    features = fitted.coef_.any(axis=0).sum()
    return np.abs(fitted.coef_).sum() + C * np.sum(margins < 1) + feature_price * features


class Searching(HighsBackend):
    """HiGHS, with its search's answer changed."""

    def __init__(self, change):
        self.change = change

    def search(self, program, binaries, settings):
        self.settings = settings
        return self.change(super().search(program, binaries, settings))


@pytest.mark.parametrize(
    ("planes", "price", "optimum", "given_up", "features", "backend"),
    [
        (1, 2, 26.5, 2, [0, 1], "highs"),
        (2, 2, 17.5, 1, [0, 1], "auto"),
        (3, 2, 17.0, 1, [0, 1], "highs"),
        (3, 10, 32.0, 2, [0], "auto"),
    ],
)
def test_tiny_cases(planes, price, optimum, given_up, features, backend):
    fitted = PolyhedralClassifier(
        planes, formulation="binary", C=10, feature_price=price, inside=1, backend=backend
    ).fit(X, SIGNS)
    assert (fitted.status_, fitted.optimum_, fitted.kkt_.passed) == ("optimal", "global", True)
    assert [fitted.objective_, fitted.bound_] == approx([optimum] * 2, rel=1e-6)
    assert counted(fitted, X, SIGNS, 10, price) == approx(optimum, rel=1e-6)
    assert np.sum(SIGNS * fitted.decision_function(X) < 1) == given_up
    assert np.flatnonzero(fitted.coef_.any(axis=0)).tolist() == features


@pytest.mark.parametrize("seed", range(2))
def test_the_optimum_is_that_of_an_enumeration(seed):
    case = few_binaries(np.random.default_rng(seed))
    result = case.run()
    assert (result.status, result.objective) == ("optimal", approx(case.expected, rel=1e-5))


def test_without_a_search_it_is_accurate_sparse_and_no_worse_than_its_start():
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="gap of 100"):
        fitted = PolyhedralClassifier(formulation="binary", feature_price=60, max_nodes=0).fit(X, y)
    assert (fitted.status_, fitted.optimum_, fitted.kkt_.passed) == ("limit", "local", True)
    assert fitted.objective_ == approx(counted(fitted, X, y, fitted.C_, 60))
    assert fitted.objective_ < counted(PolyhedralClassifier().fit(X, y), X, y, fitted.C_, 60) / 2
    assert fitted.score(X, y) > 0.96
    assert fitted.coef_.any(axis=0).sum() < 12


def test_a_given_start_survives_a_lack_of_time():
    best = solve(BinaryPolyhedron(SAMPLES, C=10))
    rushed = solve(BinaryPolyhedron(SAMPLES, C=10, start=best), time_limit=1e-9)
    assert rushed.status == "limit"
    assert rushed.objective <= best.objective * (1 + 1e-6)


@pytest.mark.parametrize(
    ("settings", "max_nodes", "expected"),
    [
        ({}, None, (500, 10)),
        ({}, 7, (7, None)),
        ({"time_limit": 1e3}, None, (None, approx(950, 0.1))),
    ],
)
def test_the_search_has_limits_unless_the_user_sets_one(settings, max_nodes, expected):
    backend = Searching(lambda answer: answer)
    solve(BinaryPolyhedron(SAMPLES, n_planes=1, max_nodes=max_nodes), backend, **settings)
    assert (backend.settings.max_iter, backend.settings.time_limit) == expected


@pytest.mark.parametrize(
    ("change", "status", "gap"),
    [
        (lambda answer: replace(answer, claim=Claim.LIMIT, bound=answer.bound / 2), "limit", 0.5),
        (lambda answer: replace(answer, bound=answer.bound / 2), "inaccurate", 0.5),
        (lambda answer: replace(answer, bound=answer.bound * 2), "inaccurate", np.inf),
        (lambda answer: Answer(Claim.INFEASIBLE), "inaccurate", 1),
    ],
    ids=["stopped", "faked margin", "false bound", "no point"],
)
def test_only_a_closed_gap_is_optimal(change, status, gap):
    result = solve(BinaryPolyhedron(SAMPLES, C=10), Searching(change))
    assert (result.status, result.optimum, result.gap) == (status, "local", approx(gap))
    assert result.objective == approx(13.5)
    assert "solver's word" in str(result)


def test_a_huge_m_gets_no_search_and_no_bound():
    result = solve(BinaryPolyhedron(Samples.of([*X, (0, 1e9)], [*SIGNS, -1]), C=10))
    assert (result.status, result.bound, result.objective) == ("inaccurate", 0, approx(13.5))
    assert "M is" in result.reason


def test_a_small_price_gives_up_the_lighter_class():
    with pytest.warns(DegenerateSurfaceWarning, match="every sample lies outside"):
        fitted = PolyhedralClassifier(formulation="binary", C=0.01, inside=1).fit(X[1:], SIGNS[1:])
    assert (fitted.status_, fitted.objective_) == ("optimal", approx(0.03))


def test_the_default_price_is_not_trivial_on_few_samples():
    fitted = PolyhedralClassifier(formulation="binary", inside=1).fit(X, SIGNS)
    assert (fitted.status_, fitted.score(X, SIGNS)) == ("optimal", 7 / 8)


def test_the_bounds_of_several_classes_add_up():
    X, y = (part[::10] for part in load_iris(return_X_y=True))
    fitted = PolyhedralClassifier(1, formulation="binary", C=5).fit(X, y)
    assert fitted.bound_ == approx(sum(part.bound_ for part in fitted.estimators_))
    assert (fitted.status_, fitted.gap_) == ("optimal", approx(0, abs=1e-5))


def test_a_backend_without_binaries_is_refused():
    with pytest.raises(BackendError, match="no binary variables"):
        solve(BinaryPolyhedron(SAMPLES), "clarabel")
