"""Seeded problems with known answers, for stress.py.

Each generator takes a random generator and returns a `Case`. The answer is planted, or follows by
an invariance from a well-conditioned twin, or is the best objective that any backend reaches.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from datasets import random_separable
from scipy import sparse
from scipy.stats import ortho_group

from conicsvm import AllTogether, ConeProgram, Cones, EpsilonConstraint, imb, maximin, solve
from conicsvm.surfaces import LiftedQuadric, MarginSphere, Samples, SphereS1


@dataclass(frozen=True)
class Case:
    """`run(**settings)` should end with `status`, and `value(result)` should equal `expected`.

    With `expected` None, the value is a feasible point's objective, so no backend may beat another.
    """

    run: Callable
    expected: float | None = None
    status: str = "optimal"
    value: Callable = lambda result: result.objective
    tolerance: float = 1e-5


def _base(random):
    classes, features = random.integers(2, 6), random.integers(2, 9)
    X, y = random_separable(
        random.integers(15, 300), features, classes, 0.1, random.integers(2**31)
    )
    return (X, y) if np.unique(y).size > 1 else _base(random)


def _twin(random, X, y, changed, changed_y=None, factor=1.0, **keywords):
    """A random model on the changed data, whose margins are `factor` times those on X."""
    changed_y = y if changed_y is None else changed_y
    C = random.choice([None, None, 0.3, 10.0])
    base = solve(AllTogether(X, y, C=C), "clarabel", tol=1e-8, working_set=False)
    C_changed = C and C / factor**2
    kind = random.choice(["O", "epsilon", "imb", "maximin"]) if not base.indistinct_pairs else "O"
    if kind == "O":
        model = AllTogether(changed, changed_y, C=C_changed, **keywords)
        return Case(lambda **settings: solve(model, **settings), base.objective / factor**2)
    if kind == "epsilon":
        shared = {"pair": base.pairs[random.integers(len(base.pairs))], "budgets": base.budgets}
        epsilon = base.margins * random.choice([0.5, 0.99])
        known = solve(EpsilonConstraint(X, y, epsilon=epsilon, **shared), "clarabel").objective
        model = EpsilonConstraint(
            changed, changed_y, epsilon=epsilon * factor, **shared, **keywords
        )
        return Case(lambda **settings: solve(model, **settings), known * factor, tolerance=1e-4)
    method = imb if kind == "imb" else maximin
    known = method(X, y, C=C, backend="clarabel").objective
    return Case(
        lambda **settings: method(changed, changed_y, C=C_changed, **keywords, **settings),
        known * factor,
        tolerance=1e-2 if kind == "imb" else 1e-4,  # IMB may stop anywhere within its gain bound
    )


def scaled(random):
    X, y = _base(random)
    factor = 10.0 ** random.integers(-8, 9)
    return _twin(random, X, y, X * factor, factor=factor)


def shifted(random):
    X, y = _base(random)
    shift = random.choice([-1e9, 1e6, 1e9], X.shape[1])
    return _twin(random, X + shift - shift, y, X + shift)


def other_dtypes(random):
    X, y = _base(random)
    if random.random() < 0.5:
        return _twin(random, X.astype(np.float32).astype(float), y, X.astype(np.float32))
    return _twin(
        random, np.round(X * 100) / 100, y, np.round(X * 100).astype(np.int16), factor=100.0
    )


def boolean(random):
    X = np.unique(random.random((20, 40)) < 0.3, axis=0)
    y = np.arange(len(X)) % 3
    return _twin(random, X.astype(float), y, X)


def redundant_columns(random):
    X, y = _base(random)
    # Splitting a column into two collinear ones of the same total length changes no margin.
    changed = np.column_stack([X[:, 1:], 0.6 * X[:, 0], 0.8 * X[:, 0], np.full(len(X), 7.0)])
    return _twin(random, X, y, changed)


def repeated_rows(random):
    X, y = _base(random)
    weight = np.full(2 * len(X), 0.5)
    return _twin(random, X, y, np.vstack([X, X]), np.tile(y, 2), sample_weight=weight)


def zero_weights(random):
    X, y = _base(random)
    extra = random.normal(size=(10, X.shape[1]))
    labels = np.append(y, [y[0]] * 5 + [99] * 5)
    weight = np.append(np.ones(len(X)), np.zeros(10))
    return _twin(random, X, y, np.vstack([X, extra]), labels, sample_weight=weight)


def very_wide(random):
    X, y = _base(random)
    X, y = X[:40], y[:40]
    if np.unique(y).size < 2:
        return very_wide(random)
    return _twin(random, X, y, X @ np.linalg.qr(random.normal(size=(2000, X.shape[1])))[0].T)


def sparse_wide_indices(random):
    X, y = _base(random)
    changed = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 300))], format="csr")
    changed.indices, changed.indptr = (
        changed.indices.astype(np.int64),
        changed.indptr.astype(np.int64),
    )
    return _twin(random, X, y, changed)


def read_only_strided(random):
    X, y = _base(random)
    changed = np.repeat(X, 2, axis=1)[:, ::2]
    changed.flags.writeable = False
    return _twin(random, X, y, changed)


def _slab(random, half_width, scales, counts):
    """Two classes whose widest slab has the given half-width along the first axis."""
    y = np.repeat([0, 1], counts)
    X = random.normal(size=(y.size, len(scales))) * scales
    X[:, 0] = np.where(y, 1, -1) * (np.abs(X[:, 0]) + half_width)
    X[0], X[-1] = X[-1], X[-1]
    X[0, 0], X[-1, 0] = -half_width, half_width
    return X, y


def _margin_case(random, X, y, margin):
    kind = random.choice(["O", "epsilon", "imb"])
    if kind == "imb":
        return Case(lambda **settings: imb(X, y, **settings), margin)
    model = AllTogether(X, y) if kind == "O" else EpsilonConstraint(X, y, pair=(0, 1), epsilon=0.0)
    return Case(lambda **settings: solve(model, **settings), margin, value=lambda r: r.margins[0])


def thin_margin(random):
    half_width, features = 10.0 ** -random.integers(2, 7), random.integers(2, 8)
    X, y = _slab(random, half_width, np.ones(features), random.integers(10, 400, 2))
    return _margin_case(random, X @ ortho_group.rvs(features, random_state=random), y, half_width)


def uneven_columns(random):
    scales = random.permutation(np.geomspace(1e-3, 1e3, random.integers(2, 7)))
    X, y = _slab(random, 0.1 * scales[0], scales, random.integers(10, 400, 2))
    return _margin_case(random, X, y, 0.1 * scales[0])


def imbalanced(random):
    return _margin_case(random, *_slab(random, 0.05, np.ones(4), [1, 10_000]), 0.05)


def one_feature(random):
    """Classes along a line, where every pair can have its ideal margin at once."""
    points = np.cumsum(random.uniform(0.1, 2, 2 * random.integers(2, 5)))
    y = np.arange(points.size) // 2
    model = EpsilonConstraint(points[:, None], y, pair=(0, 1), epsilon=0.01)
    return Case(lambda **settings: solve(model, **settings), (points[2] - points[1]) / 2)


def one_sample_per_class(random):
    """The corners of a simplex, each 1/√2 from the hyperplane between it and another."""
    count = random.integers(2, 12)
    X = ortho_group.rvs(count, random_state=random)
    return Case(lambda **settings: maximin(X, np.arange(count), **settings), 0.5**0.5)


def hundred_classes(random):
    X = random.normal(size=(100, 6))
    model = AllTogether(X / np.linalg.norm(X, axis=1, keepdims=True), np.arange(100), C=1.0)
    return Case(lambda **settings: solve(model, **settings))


def far_class(random):
    far = 10.0 ** random.integers(1, 7)
    X, y = np.array([[0, 0], [1, 0], [far, far]]), [1, 2, 3]
    X = X @ ortho_group.rvs(2, random_state=random)
    if random.random() < 0.5:
        return Case(
            lambda **settings: imb(X, y, **settings),
            far / 2**0.5,
            value=lambda r: r.margins[1],
            tolerance=1e-3,
        )
    epsilon = solve(AllTogether(X, y)).margins
    model = EpsilonConstraint(X, y, pair=(1, 3), epsilon=epsilon)
    return Case(lambda **settings: solve(model, **settings), far / 2**0.5)


def extreme_C(random):
    X, y = _base(random)
    X = X + random.choice([0.0, 0.5]) * random.normal(size=X.shape)
    model = AllTogether(X, y, C=10.0 ** random.integers(-6, 9))
    return Case(lambda **settings: solve(model, **settings))


def conflicting_labels(random):
    X, y = _base(random)
    X, y = np.vstack([X, X[0]]) * 10.0 ** random.integers(-8, 9), np.append(y, y[y != y[0]][0])
    model = (
        AllTogether(X, y)
        if random.random() < 0.7
        else EpsilonConstraint(X, y, pair=np.unique(y)[:2], epsilon=0.0)
    )
    return Case(lambda **settings: solve(model, **settings), status="infeasible")


def epsilon_too_large(random):
    X = np.array([[0, 0], [1, 0], [0, 1]]) * (size := 10.0 ** random.integers(-4, 5))
    epsilon = {(1, 3): size * 0.5 * random.choice([1.001, 1.1, 10])}
    model = EpsilonConstraint(X, [1, 2, 3], pair=(1, 2), epsilon=epsilon)
    return Case(lambda **settings: solve(model, **settings), status="infeasible")


def planted_program(random):
    """A cone program with unevenly scaled rows, built around an optimum or a certificate."""
    cones = Cones(
        int(random.integers(3)),
        int(random.integers(5, 30)),
        tuple(random.integers(2, 6, random.integers(3))),
    )
    size, status = random.integers(3, 8), random.choice(["optimal", "infeasible", "unbounded"])
    A, x, point = (
        random.normal(size=(cones.size, size)),
        random.normal(size=size),
        random.normal(size=cones.size),
    )
    s = cones.project(point)
    y = s - point  # in K*, and orthogonal to s
    root = random.normal(size=(2, size)) * (random.random() < 0.5 and status == "optimal")
    P, b = root.T @ root, A @ x + s
    c = -P @ x - A.T @ y
    if status == "infeasible":
        A -= np.outer(y, y @ A) / (y @ y)
        b = b - y * (b @ y + 1) / (y @ y)
    elif status == "unbounded":
        A -= np.outer(A @ x + s, x) / (x @ x)
        b, c = cones.project(random.normal(size=cones.size)), -x
    rows = cones.pooled(10.0 ** random.uniform(-3, 3, cones.size))
    program = ConeProgram(A * rows[:, None], b * rows, c, cones, P)
    optimum = x @ P @ x / 2 + c @ x if status == "optimal" else None
    return Case(lambda **settings: solve(program, **settings), optimum, status)


def convex_surface(random):
    """A sphere or a diagonal ellipsoid, on shifted data in other units."""
    X = random.normal(size=(random.integers(20, 200), random.integers(2, 5)))
    lengths = np.linalg.norm(X, axis=1) + 0.3 * random.normal(size=len(X))
    signs, factor = np.where(lengths < np.median(lengths), 1, -1), 10.0 ** random.integers(-6, 7)
    samples = Samples.of((X + 1000) * factor, signs)
    if random.random() < 0.5:
        known = solve(SphereS1(Samples.of(X, signs), C=1.0), "clarabel").objective * factor**2
        return Case(lambda **settings: solve(SphereS1(samples, C=1.0), **settings), known)
    model = (
        MarginSphere(samples) if random.random() < 0.5 else LiftedQuadric(samples, diagonal=True)
    )
    return Case(lambda **settings: solve(model, **settings))


def noisy_imb(random):
    """Soft IMB on few, uneven and overlapping classes; no margin may end below its start."""
    count, features = random.integers(3, 6), random.choice([1, 2, 4, 10])
    y = np.append(
        np.arange(count),
        random.choice(count, random.choice([6, 30, 100]), p=random.dirichlet([2] * count)),
    )
    X = (
        random.normal(size=(y.size, features))
        + random.choice([0, 0.5, 2]) * random.normal(size=(count, features))[y]
    )
    C = random.choice([0.01, 1.0, 100.0])

    def worst_ratio(result):
        start = result.history[0] if len(result.history) else np.full(len(result.pairs), np.nan)
        short = ~(result.margins >= start)
        return np.min(result.margins[short] / start[short], initial=1.0)

    return Case(lambda **settings: imb(X, y, C=C, **settings), 1.0, value=worst_ratio)


# How often each kind is drawn.
KINDS = {
    **dict.fromkeys([scaled, shifted, thin_margin, uneven_columns, extreme_C, planted_program], 12),
    **dict.fromkeys([far_class, conflicting_labels, other_dtypes, convex_surface, noisy_imb], 6),
    **dict.fromkeys([redundant_columns, repeated_rows, zero_weights, very_wide], 4),
    **dict.fromkeys([boolean, sparse_wide_indices, read_only_strided, imbalanced], 2),
    **dict.fromkeys([one_feature, one_sample_per_class, epsilon_too_large], 2),
    hundred_classes: 1,
}
