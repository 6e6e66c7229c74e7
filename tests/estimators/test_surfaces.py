"""The surface estimators as a user meets them."""

import numpy as np
import pytest
from joblib import parallel_config
from pytest import approx
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from surface_kinds import ESTIMATORS

from conicsvm import (
    ConicalClassifier,
    EllipsoidalClassifier,
    MaxMinClassifier,
    PolyhedralClassifier,
    PolyhedralConicClassifier,
    SphericalClassifier,
    TransductiveSVC,
)
from conicsvm.surfaces import DegenerateSurfaceWarning, IllPosedError, TooLargeError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SUPERVISED = [make() for make in ESTIMATORS if not hasattr(make(), "C_unlabelled")]
SEMISUPERVISED = [make() for make in ESTIMATORS if hasattr(make(), "C_unlabelled")]
RINGS = make_circles(80, noise=0.06, factor=0.4, random_state=0)


def blobs():
    y = np.arange(60) % 2
    return np.random.default_rng(0).normal(size=(60, 3)) * (1.5 - 0.7 * y[:, None]) + 2 * y[
        :, None
    ], y


def hidden(estimator, y):
    """The labels, with two thirds of them withheld from a semisupervised estimator."""
    return np.where(np.arange(len(y)) % 3, -1, y) if hasattr(estimator, "C_unlabelled") else y


@pytest.mark.parametrize("estimator", SUPERVISED + SEMISUPERVISED, ids=repr)
def test_defaults_do_not_depend_on_units(estimator):
    X, y = blobs()
    expected = clone(estimator).fit(X, hidden(estimator, y)).predict(X)
    assert np.mean(expected == y) > 0.8
    for moved in (X * 1e-8, X * 1e8, X + 1e9):
        fitted = clone(estimator).fit(moved, hidden(estimator, y))
        assert np.array_equal(fitted.predict(moved), expected)


@pytest.mark.parametrize("estimator", SUPERVISED + SEMISUPERVISED, ids=repr)
def test_raw_wdbc(estimator):
    X, y = load_breast_cancer(return_X_y=True)
    fitted = clone(estimator).fit(X, hidden(estimator, y))
    assert (fitted.status_, fitted.kkt_.passed) == ("optimal", True)
    assert fitted.score(X, y) > 0.8


@pytest.mark.parametrize("estimator", SUPERVISED, ids=repr)
def test_one_vs_rest(estimator):
    X, y = load_iris(return_X_y=True)
    assert OneVsRestClassifier(estimator).fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize("estimator", SUPERVISED + SEMISUPERVISED[1:], ids=repr)
def test_no_default_is_trivial_on_rings(estimator):
    X, y = RINGS
    fitted = clone(estimator).fit(X, hidden(estimator, y))
    assert fitted.inside_ == 1
    assert fitted.score(X, y) > 0.65


@pytest.mark.parametrize(
    "estimator", [PolyhedralClassifier(1, C=2), TransductiveSVC(C=2)], ids=repr
)
def test_one_plane_is_the_linear_svm(estimator):
    X, y = blobs()
    reference = SVC(kernel="linear", C=2, tol=1e-8).fit(X, y)
    assert estimator.fit(X, y).optimum_ == "global"
    assert estimator.decision_function(X) == approx(reference.decision_function(X), abs=1e-3)


def test_planes_are_readable():
    X, y = blobs()
    polyhedron, tsvm = PolyhedralClassifier(inside=0).fit(X + 7, y), TransductiveSVC().fit(X + 7, y)
    for fitted in (polyhedron, tsvm):
        planes = (X + 7) @ fitted.coef_.T + fitted.intercept_
        assert planes.max(axis=1) == approx(fitted.decision_function(X + 7))


@pytest.mark.parametrize("formulation", ["margin", "S1", "S2", "S3"])
def test_the_radius_is_the_decision_boundary(formulation):
    X, y = RINGS
    sphere = SphericalClassifier(formulation=formulation).fit(X, np.where(y, "core", "ring"))
    on_a_ray = sphere.center_ + np.outer([0.999, 1.001], [0.6, 0.8]) * sphere.radius_
    assert sphere.predict(on_a_ray).tolist() == ["core", "ring"]
    assert (sphere.margin_ > 0) == (formulation in ("margin", "S3"))


def test_a_sphere_that_would_bend_the_wrong_way_is_a_hyperplane():
    X = np.array([[-1.0, -3], [-1, 3], [1, 0]])
    sphere = SphericalClassifier(C=10, inside=0).fit(X, [0, 0, 1])
    assert (sphere.center_, sphere.radius_, sphere.margin_) == (None, np.inf, approx(1))


def test_restarts_depend_on_the_seed_and_not_on_the_workers():
    X, y = RINGS
    alone = MaxMinClassifier(n_init=4, random_state=3).fit(X, y)
    with parallel_config("loky"):
        shared = MaxMinClassifier(n_init=4, random_state=3, n_jobs=2).fit(X, y)
    assert shared.coef_ == approx(alone.coef_, abs=1e-9)
    assert MaxMinClassifier(n_init=4, random_state=4).fit(X, y).coef_ != approx(alone.coef_)


def test_progress_goes_to_standard_error(capsys):
    PolyhedralClassifier(n_init=2, verbose=True).fit(*RINGS)
    assert "start" in capsys.readouterr().err


@pytest.mark.parametrize("estimator", SEMISUPERVISED, ids=repr)
def test_unlabelled_marks(estimator):
    X, y = blobs()
    with pytest.raises(ValueError, match="-1 means unlabelled"):
        clone(estimator).fit(X, 2 * y - 1)
    with pytest.raises(ValueError, match="No sample has a label"):
        clone(estimator).fit(X, np.full(len(y), -1))
    partial = hidden(estimator, y)
    numbers = clone(estimator).fit(X, partial)
    assert numbers.C_unlabelled_ == approx(numbers.C_ / 2)
    for kind in (object, str):
        words = clone(estimator).fit(X, np.array(["a", "b", -1], dtype=kind)[partial])
        assert words.classes_.tolist() == ["a", "b"]
        assert words.objective_ == numbers.objective_


def test_unlabelled_samples_turn_the_plane_into_the_gap():
    random, y = np.random.default_rng(0), np.arange(120) % 2
    X = np.column_stack([random.uniform(-3, 3, 120), random.normal(3 * y - 1.5, 0.3)])
    X[:2] = [-1, -1.5], [1, 1.5]
    assert SVC(kernel="linear").fit(X[:2], y[:2]).score(X, y) < 0.95
    assert TransductiveSVC(C=10).fit(X, np.where(np.arange(120) < 2, y, -1)).score(X, y) == 1


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (SphericalClassifier(formulation="S4"), "formulation must be one of"),
        (SphericalClassifier(C=-1), "C must be"),
        (SphericalClassifier(inside=7), "not one of the classes"),
        (SphericalClassifier(center=[1, 2, 3]), "center must have 2"),
        (SphericalClassifier(formulation="S3", radius_penalty=1), "below 1"),
        (SphericalClassifier(radius_penalty=0.1), "has no radius_penalty"),
        (PolyhedralClassifier(formulation="P", C=2), "has no C"),
        (PolyhedralClassifier(n_planes=0), "n_planes must be"),
        (MaxMinClassifier(n_init=1.5), "n_init must be"),
        (EllipsoidalClassifier(center_region=(np.zeros(2), np.ones(2))), "has no center_region"),
        (EllipsoidalClassifier(backend="highs"), "psd"),
        (ConicalClassifier(formulation="C", gamma=None), "gamma must be"),
        (ConicalClassifier(formulation="hard", C=1), "has no C"),
        (EllipsoidalClassifier(0), "n_ellipsoids must be"),
        (EllipsoidalClassifier(2, formulation="E"), "has no n_ellipsoids"),
        (PolyhedralClassifier(feature_price=1), "has no feature_price"),
        (PolyhedralClassifier(formulation="binary", feature_price=-1), "feature_price must be"),
        (PolyhedralClassifier(formulation="binary", max_nodes=0.5), "max_nodes must be"),
        (MaxMinClassifier(init="random"), "init must be"),
        (ConicalClassifier(apex="middle"), "apex must be"),
    ],
)
def test_a_bad_parameter_is_named(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(*RINGS)


def test_ill_posed_models_say_so():
    X, y = RINGS
    with pytest.raises(IllPosedError, match="in both classes"):
        PolyhedralConicClassifier(formulation="hard").fit([*X, X[0]], [*y, 1 - y[0]])
    flat = np.column_stack([X, X.sum(axis=1)])
    with pytest.raises(IllPosedError, match="2 of 3 dimensions"):
        EllipsoidalClassifier(formulation="min_volume").fit(flat, y)
    thick = EllipsoidalClassifier(formulation="min_volume", thickness=0.01).fit(flat, y)
    assert thick.semi_axes_[-1] == approx(0.01)
    assert thick.score(flat, y) == 1
    with pytest.warns(DegenerateSurfaceWarning, match="every sample lies outside"):
        ConicalClassifier(apex="outside").fit(X, y)
    with pytest.warns(DegenerateSurfaceWarning, match="on the cone itself"):
        ConicalClassifier(formulation="C", apex=0, inside=1).fit(np.c_[X, y - 1], y)


def test_a_job_too_large_is_refused_with_the_alternative():
    X = np.random.default_rng(0).random((1000, 1000))
    with pytest.raises(TooLargeError, match=r"GB.*diagonal=True"):
        EllipsoidalClassifier().fit(X, np.arange(1000) % 2)


def test_an_unverified_fit_warns_and_says_why():
    with pytest.warns(ConvergenceWarning, match="ran out"):
        fitted = PolyhedralClassifier(time_limit=1e-9).fit(*RINGS)
    assert fitted.status_ == "limit"


def test_a_search_out_of_rounds_warns_and_names_the_limit():
    with pytest.warns(ConvergenceWarning, match="max_rounds"):
        fitted = PolyhedralClassifier(n_planes=3, n_init=1, max_rounds=1).fit(*blobs())
    assert (fitted.status_, fitted.kkt_.passed) == ("limit", True)
