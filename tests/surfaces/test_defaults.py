"""The defaults on data with wild cells and mixed units."""

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from stress_surfaces import default_margin_surface
from surface_kinds import ESTIMATORS

from conicsvm import (
    ConicalClassifier,
    EllipsoidalClassifier,
    MaxMinClassifier,
    PolyhedralClassifier,
    PolyhedralConicClassifier,
    SemiSupervisedPolyhedralClassifier,
    SphericalClassifier,
    TransductiveSVC,
    solve,
)
from conicsvm.surfaces import DegenerateSurfaceWarning, LiftedQuadric, MarginCone, Samples

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RANDOM = np.random.default_rng(0)
Y = np.arange(120) % 2
SIGNS = 2 * Y - 1
BLOBS = RANDOM.normal(size=(120, 3)) + 5 * Y[:, None]
NOISE = RANDOM.random((120, 4))


def with_cells(rows, value, X=BLOBS):
    X = X.copy()
    X[rows, -1] = value
    return X


WINE, CULTIVAR = load_wine(return_X_y=True)
AWKWARD = {
    "9999": (with_cells(0, 9999), Y),
    "1e6 in the other class": (with_cells(3, 1e6), Y),
    "-1e9 unlabelled": (with_cells(1, -1e9), Y),
    "9999 in both classes": (with_cells(slice(6), 9999), Y),
    "9999 in a constant column": (with_cells(0, 9999, np.c_[BLOBS, 0 * Y]), Y),
    "wide noise": (np.c_[BLOBS, 1e3 * NOISE[:, 0]], Y),
    "mostly wide noise": (np.c_[BLOBS, 1e6 * NOISE], Y),
    "one wide feature": (BLOBS * [1e6, 1, 1], Y),
    "one tiny feature": (BLOBS * [1e-6, 1, 1], Y),
    "tiny noise": (np.c_[BLOBS, 1e-9 * NOISE], Y),
    "raw wine": (WINE, (CULTIVAR == 0).astype(int)),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("estimator", [make() for make in ESTIMATORS], ids=repr)
def test_a_default_fit_is_accurate_and_verified(estimator, name):
    X, y = AWKWARD[name]
    hidden = (np.arange(len(y)) % 3 > 0) & hasattr(estimator, "C_unlabelled")
    fitted = clone(estimator).fit(X, np.where(hidden, -1, y))
    assert fitted.status_ == "optimal"
    assert fitted.score(X, y) >= 0.95


IRIS, SPECIES = load_iris(return_X_y=True)


def libsvm_plane(X, y, C):
    """The linear SVM, and its objective."""
    plane = SVC(kernel="linear", C=C, tol=1e-6).fit(X, y)
    loss = np.maximum(1 - (2 * y - 1) * plane.decision_function(X), 0).sum()
    return plane, np.sum(plane.coef_**2) / 2 + C * loss


@pytest.mark.parametrize("inside", [0, 1])
@pytest.mark.parametrize("species", [0, 2])
@pytest.mark.parametrize(
    "estimator",
    [
        ConicalClassifier(),
        PolyhedralClassifier(),
        MaxMinClassifier(),
        MaxMinClassifier(init="conic"),
        PolyhedralConicClassifier(1),
        SphericalClassifier(),
        EllipsoidalClassifier(),
        EllipsoidalClassifier(2, diagonal=True),
    ],
    ids=repr,
)
def test_no_surface_is_worse_than_the_plane_that_it_contains(estimator, species, inside):
    y = np.equal(SPECIES, species).astype(int)
    fitted = clone(estimator).set_params(inside=inside).fit(IRIS, y)
    assert fitted.objective_ <= libsvm_plane(IRIS, y, fitted.C_)[1] * (1 + 1e-5)
    assert fitted.score(IRIS, y) >= 0.96


@pytest.mark.parametrize("seed", range(4))
def test_unlabelled_samples_do_not_lead_a_polyhedron_above_the_supervised_plane(seed):
    y, is_shown = np.equal(SPECIES, 2).astype(int), np.random.default_rng(seed).random(150) < 0.2
    fitted = SemiSupervisedPolyhedralClassifier(inside=1).fit(IRIS, np.where(is_shown, y, -1))
    plane, objective = libsvm_plane(IRIS[is_shown], y[is_shown], fitted.C_)
    doubt = np.maximum(1 - np.abs(plane.decision_function(IRIS[~is_shown])), 0).sum()
    assert fitted.objective_ <= (objective + fitted.C_unlabelled_ * doubt) * (1 + 1e-4)


@pytest.mark.parametrize("estimator", [SphericalClassifier(), ConicalClassifier()], ids=repr)
def test_a_rare_class_among_the_other_is_given_up_at_a_constants_cost(estimator):
    y = (np.arange(120) < 12).astype(int)
    with pytest.warns(DegenerateSurfaceWarning, match="10% of the weight.*balanced"):
        fitted = clone(estimator).set_params(inside=1).fit(NOISE, y)
    assert fitted.status_ == "optimal"
    assert fitted.objective_ == approx(2 * 12 * fitted.C_, rel=1e-4)


def test_one_call_gives_the_cone_at_the_first_apex():
    samples = Samples.of(BLOBS, SIGNS)
    once = solve(MarginCone(samples), "clarabel", one_call=True)
    fixed = solve(MarginCone(samples, apex="outside"))
    assert (once.status, once.objective) == ("optimal", approx(fixed.objective, rel=1e-5))


def test_standardised_data_have_unit_spread():
    assert Samples.of(StandardScaler().fit_transform(BLOBS), SIGNS).spread == approx(1)


@pytest.mark.parametrize(
    "X",
    [
        with_cells(0, 1e9),
        np.c_[BLOBS, 1e9 * NOISE],
        np.c_[BLOBS, 1e-9 * NOISE],
        np.c_[BLOBS, NOISE < 0.02],
        np.c_[BLOBS, 1e9 * (NOISE < 0.02)],
        np.c_[BLOBS, np.where(Y, 0.1 + 0.2, 0.3)],
    ],
)
def test_what_tells_nothing_leaves_the_spread_alone(X):
    assert Samples.of(X, SIGNS).spread == approx(BLOBS.std(axis=0).mean(), rel=0.02)


@pytest.mark.parametrize("name", AWKWARD)
def test_defaults_follow_a_rescaling_and_read_weights_as_repeats(name):
    X, y = AWKWARD[name]
    repeats = np.arange(len(y)) % 3 + 1
    weighted = Samples.of(X, 2 * y - 1, repeats)
    moved = Samples.of(np.repeat(X + 64, repeats, axis=0) * 1e-7, np.repeat(2 * y - 1, repeats))
    assert moved.spread * 1e7 == approx(weighted.spread)
    assert moved.point("inside", "") * 1e7 - 64 == approx(weighted.point("inside", ""), abs=1e-9)


def test_a_wild_cell_moves_neither_a_centre_nor_the_choice_of_the_inside():
    X = with_cells(1, 1e6, BLOBS * np.where(Y, 0.5, 1)[:, None])
    sphere = SphericalClassifier(formulation="S1", center="inside").fit(X, Y)
    assert sphere.inside_ == 1
    assert sphere.center_ == approx(X[3::2].mean(axis=0), abs=0.03)


def test_a_small_class_far_away_is_not_wild():
    y = np.arange(120) < 3
    samples = Samples.of(NOISE + 1e4 * y[:, None], 2 * y - 1)
    assert np.array_equal(samples.cleaned.X, samples.X)


def test_a_quadric_that_is_sure_of_every_sample_has_the_hard_margin_objective():
    """The classes are 2e6 apart in one column, so the best f is that column over 1e6."""
    X = np.c_[NOISE[:, 0] + Y, 1e6 * SIGNS]
    result = solve(LiftedQuadric(Samples.of(X, SIGNS)))
    assert (result.status, result.objective * 1e12) == ("optimal", approx(0.5, rel=1e-4))


@pytest.mark.parametrize(("rare_labels", "common_labels"), [(1, 49), (5, 5)])
@pytest.mark.parametrize("gap", [8, 200])
def test_the_balanced_tsvm_finds_a_rare_class(gap, rare_labels, common_labels):
    y = (np.arange(500) < 10).astype(int)
    X = np.random.default_rng(0).normal(size=(500, 2)) + gap * y[:, None]
    shown = np.full(500, -1)
    shown[:rare_labels], shown[-common_labels:] = 1, 0
    assert TransductiveSVC().fit(X, shown).score(X, y) == 1


@pytest.mark.parametrize("backend", ["auto", "native", "clarabel"])
@pytest.mark.parametrize("seed", [19, 37, 105, 208, 246, 472, 649])
def test_a_verified_margin_surface_is_as_good_as_cvxpys(seed, backend):
    """These draws have wild cells, or a C so large that it magnifies rounding."""
    case = default_margin_surface(np.random.default_rng([seed, *b"default_margin_surface"]))
    result = case.run(backend=backend)
    if result.status != "optimal":
        assert seed not in (19, 37, 208, 472, 649) or backend != "auto"
    else:
        assert result.objective <= case.expected * (1 + 1e-4)
