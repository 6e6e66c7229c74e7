"""Seeded cases for the surfaces' defaults, on data with wild cells and mixed units; see stress.py.

A convex model is held against CVXPY's model of its documented objective. An estimator is held
against the labels of well separated blobs.
"""

import warnings
from contextlib import suppress
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
from oracles import in_hull, least_binary_objective
from stress_cases import Case
from surface_kinds import DISCRETE, ESTIMATORS

import conicsvm
from conicsvm import solve
from conicsvm.surfaces import (
    BinaryPolyhedron,
    HardCone,
    LiftedQuadric,
    MarginCone,
    MarginPolyhedra,
    MarginSphere,
    Samples,
    SoftConicFunctions,
    SphereS1,
    SphereS2,
    SphereS3,
    polyhedral_separability,
)

PLANTED_ACCURACY = 0.95


def _blobs(random, gap):
    """Two blobs that lie `gap` deviations apart in each of their three to five columns."""
    y = np.arange(random.integers(150, 240)) % 2
    return random.normal(size=(y.size, random.integers(3, 6))) + gap * y[:, None], y


def _spoiled(random, X):
    """X with one kind of fault, and then a common rescaling and shift."""
    X, count = X.copy(), len(X)
    size = random.choice([9999.0, 1e6, 1e9])
    match random.integers(5):
        case 0:
            X[random.integers(count), 0] = size * random.choice([-1, 1])
        case 1:
            X[random.choice(count, 6, replace=False), 0] = size
        case 2:
            noise = random.random((count, random.integers(1, 6)))
            X = np.hstack([X, noise * size ** random.choice([-1, 1])])
        case 3:
            X *= 10.0 ** random.integers(-3, 4, X.shape[1])
        case _:
            X = np.hstack([X, size * (random.random((count, 4)) < 0.02)])
    return (X + random.choice([0, 100])) * 10.0 ** random.integers(-4, 5)


def _least_margin_objective(features, signs, weights, C, penalties, nonneg):
    """The least ½ Σ penalty · θ² + C Σ weight · (1 + y θ·z)₊ that CVXPY reaches, in two scalings.

    Each value is recomputed at a feasible point, so the true optimum is no larger.
    """
    values, sizes = [], np.abs(features)
    for units in (np.median(sizes, axis=0), sizes.max(axis=0)):
        units = np.maximum(units, np.sqrt(penalties / C) / 10)
        scaled = cp.Variable(units.size)
        loss = weights @ cp.pos(1 + cp.multiply(signs, (features / units) @ scaled))
        size = cp.sum_squares(cp.multiply(np.sqrt(penalties / C / 2) / units, scaled))
        problem = cp.Problem(cp.Minimize(size + loss), [scaled[nonneg] >= 0] if nonneg else [])
        with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):
            problem.solve(cp.CLARABEL)
        if scaled.value is not None:
            theta = scaled.value / units
            theta[nonneg] = np.maximum(theta[nonneg], 0.0)
            hinges = np.maximum(1 + signs * (features @ theta), 0.0)
            values.append(penalties @ theta**2 / 2 + C * weights @ hinges)
    return min(values)


def default_margin_surface(random):
    """A convex margin model at its default C, μ and centre: no point of CVXPY's may beat it."""
    X, y = _blobs(random, random.choice([1.0, 2.0, 5.0]))
    X, signs, weights = _spoiled(random, X), 2.0 * y - 1, random.integers(1, 4, y.size)
    samples, (count, size) = Samples.of(X, signs, weights), X.shape
    C, mu, ones = samples.spread**-2, size * samples.spread**2, np.ones((count, 1))
    d, plain = X - samples.point("inside", "center"), [1.0] * size
    match random.integers(5):
        case 0:
            model, parts = MarginPolyhedra(samples, n_planes=1), [d, ones]
            penalties, nonneg = [*plain, 0], []
        case 1:
            model, parts = MarginSphere(samples), [np.sum(d**2, axis=1), d, ones]
            penalties, nonneg = [mu, *plain, 0], [0]
        case 2:
            model = SoftConicFunctions(samples, n_functions=1)
            parts, penalties, nonneg = [np.abs(d).sum(axis=1), d, ones], [1, *plain, 0], [0]
        case 3:
            d = X - samples.point("outside", "apex")
            model, parts = MarginCone(samples, apex="outside"), [np.linalg.norm(d, axis=1), d]
            penalties, nonneg = [1, *plain], [0]
        case _:
            d = X - samples.cleaned.centroid()
            model, parts = LiftedQuadric(samples, diagonal=True), [d**2, d, ones]
            penalties, nonneg = [*[mu] * size, *plain, 0], list(range(size))
    features, penalties = np.column_stack(parts), np.array(penalties, dtype=float)
    least = _least_margin_objective(features, signs, weights, C, penalties, nonneg)
    return Case(
        lambda **settings: solve(model, **settings),
        least,
        value=lambda result: max(result.objective, least),
        tolerance=1e-4,
    )


def sorted_sphere(random):
    """A printed sphere about a fixed centre, with many tied distances, against CVXPY."""
    X, y = _blobs(random, 1.0)
    X, signs, weights = np.round(2 * X) / 2, 1.0 - 2 * y, random.integers(1, 4, y.size)
    samples, C = Samples.of(X, signs, weights), random.choice([0.02, 0.1, 1.0])
    r, q = cp.Variable(nonneg=True), cp.Variable(nonneg=True)
    errors, penalty = cp.multiply(signs, np.sum(X**2, axis=1) - r), random.choice([0.0, 0.3])
    model, objective = [
        (SphereS1(samples, C=C, center=0), r + C * weights @ cp.pos(errors)),
        (SphereS2(samples, C=C, center=0), r**2 + C * weights @ cp.pos(errors) ** 2),
        (
            SphereS3(samples, C=C, center=0, radius_penalty=penalty),
            penalty * r - q + C * weights @ cp.pos(errors + q),
        ),
    ][random.integers(3)]
    least = cp.Problem(cp.Minimize(objective), [q <= r]).solve(cp.CLARABEL)
    return Case(lambda **settings: solve(model, **settings), least)


def _planted(make, X, y, shown):
    def run(**settings):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fitted = make(**settings).fit(X, shown)
        report = {"status": fitted.status_, "objective": fitted.objective_, "kkt": fitted.kkt_}
        recalls = [fitted.score(X[y == label], y[y == label]) for label in (0, 1)]
        return SimpleNamespace(**report, accuracy=np.mean(recalls))

    return Case(run, 1.0, value=lambda result: result.accuracy, tolerance=1 - PLANTED_ACCURACY)


def default_surface_estimator(random):
    """Every estimator's default separates blobs that have wild cells or mixed units."""
    X, y = _blobs(random, 6.0)
    make = ESTIMATORS[random.integers(len(ESTIMATORS))]
    hidden = (np.arange(y.size) % 3 > 0) & hasattr(make(), "C_unlabelled")
    return _planted(make, _spoiled(random, X), y, np.where(hidden, -1, y))


def rare_class_transduction(random):
    """The balanced TSVM finds a 2% class, whatever share of the labels that class has."""
    y = (np.arange(400) < 8).astype(int)
    X = random.normal(size=(y.size, random.integers(2, 8))) + random.choice([8, 50]) * y[:, None]
    shown = np.full(y.size, -1)
    shown[: random.integers(1, 5)], shown[-random.integers(5, 60) :] = 1, 0
    return _planted(conicsvm.TransductiveSVC, X, y, shown)


def discrete_surface_estimator(random):
    """The same for the hard cone and the binary polyhedron."""
    X, y = _blobs(random, 6.0)
    return _planted(DISCRETE[random.integers(len(DISCRETE))], _spoiled(random, X), y, y)


def few_binaries(random):
    """The binary polyhedron on six weighted points in mixed units, against every choice."""
    X = random.normal(size=(6, 2)) * 10.0 ** random.integers(-1, 2, 2)
    signs, weights, unit = (
        np.repeat([1, -1], 3),
        random.integers(1, 4, 6),
        10.0 ** random.integers(-4, 5),
    )
    planes, C, price = random.integers(1, 4), random.choice([1, 10, 100]), random.choice([0, 2])
    least = least_binary_objective(X, signs, weights, planes, C, price)
    samples = Samples.of((X + random.choice([0, 100])) * unit, signs, weights)
    model = BinaryPolyhedron(samples, n_planes=planes, C=C / unit, feature_price=price / unit)
    return Case(lambda **settings: solve(model, **settings), least / unit)


def planar_hard_cone(random):
    """In the plane, the widest cone fills the angle that X− leaves free."""
    half, turn = random.uniform(0.05, 1.5), random.uniform(0, 2 * np.pi)
    inside = random.uniform(-0.9 * half, 0.9 * half, 20)
    outside = np.append([-half, half], random.uniform(half, 2 * np.pi - half, 20))
    angles, unit = np.append(inside, outside) + turn, 10.0 ** random.integers(-4, 5)
    X = np.column_stack([np.cos(angles), np.sin(angles)]) * 10 ** random.uniform(-2, 2, (42, 1))
    apex = random.normal(size=2)
    samples = Samples.of((X + apex) * unit, np.repeat([1, -1], [20, 22]))
    model = HardCone(samples, apex=apex * unit)
    return Case(lambda **settings: solve(model, **settings), np.cos(half), tolerance=1e-4)


def hull_membership(random):
    """Theorem 2.2 on spoiled data, against an LP for each sample of the data as they were."""
    X, y = _blobs(random, random.choice([1.0, 2.0, 3.0]))
    X, y = X[:60], y[:60]
    separable = not any(in_hull(point, X[y == 1]) for point in X[y == 0])
    X = (X + random.choice([0, 1e4])) * 10.0 ** random.integers(-8, 9, X.shape[1])
    return Case(
        lambda **_: SimpleNamespace(status="optimal", found=polyhedral_separability(X, y, 1)),
        1.0,
        value=lambda result: float(result.found.separable == separable),
    )


KINDS = {
    discrete_surface_estimator: 1,
    few_binaries: 1,
    planar_hard_cone: 1,
    hull_membership: 1,
    default_margin_surface: 4,
    default_surface_estimator: 4,
    sorted_sphere: 1,
    rare_class_transduction: 1,
}
