"""Theorem 2.2: either answer proves itself."""

import numpy as np
import pytest
from oracles import in_hull
from pytest import approx
from scipy import sparse
from sklearn.datasets import load_breast_cancer

from conicsvm import solve
from conicsvm.surfaces import PolyhedronP, Samples, Search, polyhedral_separability

SQUARE = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (3, 0), (-3, 0), (0, 3), (0, -3)], float)
LABELS = np.repeat(["in", "out"], 4)


def proved(X, y, inside):
    """The answer, once its proof has been checked."""
    found, enclosed = polyhedral_separability(X, y, inside), np.asarray(y) == inside
    if found.separable:
        levels = found.polyhedron.level(X)
        assert levels[enclosed].max() <= -1 + 1e-9
        assert levels[~enclosed].min() >= 1 - 1e-9
    else:
        assert not (enclosed[found.row] or found.weights[~enclosed].any())
        assert (found.weights.min(), found.weights.sum()) == (0, approx(1))
        assert np.count_nonzero(found.weights) <= X.shape[1] + 1
        assert (abs(found.weights @ (X - X[found.row])) <= 1e-9 * np.ptp(X, axis=0)).all()
    return found


def test_a_square_and_the_points_around_it():
    polyhedron = proved(SQUARE, LABELS, "in").polyhedron
    samples = Samples.of(SQUARE, np.repeat([1, -1], 4))
    model = PolyhedronP(samples, n_planes=polyhedron.offset.size, start=polyhedron, search=Search())
    assert solve(model).objective == approx(0, abs=1e-6)
    assert not proved(SQUARE, LABELS, "out")
    assert polyhedral_separability(sparse.csr_array(SQUARE), LABELS, "in")


@pytest.mark.parametrize(
    ("point", "separable"),
    [
        ((0.5, 0), False),
        ((1, 0.3), False),
        ((1, 1), False),
        ((1 + 1e-6, 0.3), True),
        ((1e12, 0), True),
    ],
)
def test_one_more_point(point, separable):
    found = proved(np.vstack([SQUARE, point]), [*LABELS, "third"], "in")
    assert (found.separable, found.row) == (separable, None if separable else 8)


@pytest.mark.parametrize("seed", range(12))
def test_the_answer_is_that_of_an_lp_for_each_sample_in_any_units(seed):
    random, y = np.random.default_rng(seed), np.arange(30) % 2
    X = random.normal(size=(30, seed % 4 + 1)) * (2 - y[:, None]) + y[:, None]
    expected = not any(in_hull(point, X[y == 1]) for point in X[y == 0])
    X = np.column_stack([X, X[:, 0], np.ones(30)])
    assert (
        proved((X + 100) * 10.0 ** random.integers(-9, 9, X.shape[1]), y, 1).separable == expected
    )


def test_raw_wdbc():
    assert proved(*load_breast_cancer(return_X_y=True), 1)


@pytest.mark.parametrize(("y", "inside"), [(LABELS, "other"), (["in"] * 8, "in")])
def test_inside_must_be_one_of_several_classes(y, inside):
    with pytest.raises(ValueError, match="two or more classes"):
        polyhedral_separability(SQUARE, y, inside)
