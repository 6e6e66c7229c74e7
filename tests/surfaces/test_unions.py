"""Several ellipsoids, and max-min separation from conic functions."""

import cvxpy as cp
import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import make_moons

from conicsvm import EllipsoidalClassifier, MaxMinClassifier, solve
from conicsvm.surfaces import QuadricUnion, Samples, Search

X = np.random.default_rng(0).uniform(-3, 3, size=(120, 2))
CENTRES = np.array([(-1.5, -1.0), (1.5, 1.0)])
Y = (np.linalg.norm(X[:, None] - CENTRES, axis=2).min(axis=1) < 1.2).astype(int)


def test_the_union_is_cvxpys_optimum_for_its_homes():
    weights = np.arange(len(Y)) % 3 + 1
    samples, search = Samples.of(X, 2 * Y - 1, weights), Search(min_decrease=0)
    result = solve(QuadricUnion(samples, C=2, curvature_penalty=3, search=search))
    homes, d = result.surface.part_levels(X).argmin(axis=1), X - weights @ X / weights.sum()
    Q, u, c = [cp.Variable((2, 2)) for _ in "12"], cp.Variable((2, 2)), cp.Variable(2)
    f = cp.vstack([cp.sum(cp.multiply(d @ Q[k], d), axis=1) + d @ u[k] + c[k] for k in (0, 1)])
    loss = (weights * Y) @ cp.pos(1 + f[homes, np.arange(len(Y))])
    loss += (weights * (1 - Y)) @ cp.pos(1 - cp.min(f, axis=0))
    size = 3 * sum(map(cp.sum_squares, Q)) + cp.sum_squares(u)
    definite = [rule for each in Q for rule in (each >> 0, each == each.T)]
    least = cp.Problem(cp.Minimize(size / 2 + 2 * loss), definite).solve(cp.CLARABEL)
    assert (result.status, result.objective) == ("optimal", approx(least, rel=1e-5))
    assert (np.diff(result.history) < 0).all()


@pytest.mark.parametrize("diagonal", [False, True])
def test_two_ellipsoids_find_two_discs(diagonal):
    fitted = EllipsoidalClassifier(2, C=100, diagonal=diagonal, inside=1).fit(X, Y)
    assert (fitted.optimum_, fitted.score(X, Y) > 0.98) == ("local", True)
    assert np.sort(fitted.center_, axis=0) == approx(CENTRES, abs=0.3)
    assert np.mean(fitted.semi_axes_, axis=1) == approx([1.2, 1.2], abs=0.2)
    assert fitted.matrix_.shape == (2, 2, 2)


def test_more_ellipsoids_than_needed_are_no_worse_than_one():
    y = np.linalg.norm(X, axis=1) < 1.5
    one, five = (EllipsoidalClassifier(count).fit(X, y) for count in (1, 5))
    assert five.objective_ == approx(one.objective_)
    assert len(five.center_) == 1


def test_a_union_starts_from_another():
    samples = Samples.of(X, 2 * Y - 1)
    first = solve(QuadricUnion(samples, C=10))
    again = solve(QuadricUnion(samples, n_quadrics=3, C=10, start=first))
    assert again.history[0] <= first.objective * (1 + 1e-6)
    with pytest.raises(ValueError, match="start has 2 quadrics"):
        QuadricUnion(samples, n_quadrics=1, start=first)


def test_the_conic_start_ends_with_the_objective_on_all_samples():
    X, y = make_moons(300, noise=0.15, random_state=0)
    fitted = MaxMinClassifier(C=10, init="conic").fit(X, y)
    loss = np.maximum(1 - (2 * y - 1) * fitted.decision_function(X), 0).sum()
    assert fitted.objective_ == approx(np.sum(fitted.coef_**2) / 2 + 10 * loss)
    assert fitted.objective_ == approx(fitted.history_[-1])
    assert (fitted.status_, fitted.score(X, y) > 0.97) == ("optimal", True)
