"""The exponential and power cones: their geometry, and what the checker makes of near misses."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from conicsvm import Assembler, BackendError, ConeProgram, Cones, check, solve
from conicsvm.conic import check_infeasibility, check_ray

COUNT = 40
ALPHAS = np.resize([0.001, 0.1, 0.3, 0.5, 0.9, 0.999], COUNT)
both_kinds = pytest.mark.parametrize(
    "cones", [Cones(exp=COUNT), Cones(power=ALPHAS)], ids=["exp", "power"]
)
seeds = st.integers(0, 10_000)
EXP_X_BELOW_Z = [[-1, 0], [0, 0], [0, -1]]  # with b = (0, 1, 0)


def points(seed, orders):
    """Rows of any size within these orders of 1, and many that are 0."""
    random = np.random.default_rng(seed)
    sizes = 10 ** random.uniform(-orders, orders, 3 * COUNT) * (random.random(3 * COUNT) < 0.85)
    return random.normal(size=3 * COUNT) * sizes


def is_in(cones, vector, slack, *, dual=False):
    """The textbook inequalities, once each row has moved inwards by `slack`."""
    (x, y, z), slack = vector.reshape(-1, 3).T, slack[::3]
    with np.errstate(all="ignore"):
        if cones.power:
            x, y = (x / ALPHAS, y / (1 - ALPHAS)) if dual else (x, y)
            return (x + slack) ** ALPHAS * (y + slack) ** (1 - ALPHAS) >= abs(z) - slack
        if dual:
            x, y, z = x - y, -x, z
        on_face = (x <= slack) & (abs(y) <= slack) & (z >= -slack)
        return on_face | ((y > 0) & (y * np.exp((x - slack) / y) <= z + slack))


@both_kinds
@given(seed=seeds, orders=st.sampled_from([0, 3, 20, 150]))
def test_a_point_is_split_between_the_cone_and_its_polar(cones, seed, orders):
    vector = points(seed, orders)
    size = cones.pooled(np.abs(vector)) + 1e-300
    primal, dual = cones.project(vector) / size, cones.project(-vector, dual=True) / size
    # By Moreau's theorem these four facts hold for the projections alone.
    assert primal - dual == pytest.approx(vector / size, abs=1e-13)
    assert (primal * dual).reshape(-1, 3).sum(axis=1) == pytest.approx(0, abs=1e-13)
    assert is_in(cones, primal, np.full(size.size, 1e-13)).all()
    assert is_in(cones, dual, np.full(size.size, 1e-13), dual=True).all()


@both_kinds
def test_the_projection_is_cvxpy_s(cones):
    vector, s = points(0, 0), cp.Variable(3 * COUNT)
    rows = s[::3], s[1::3], s[2::3]
    member = cp.ExpCone(*rows) if cones.exp else cp.PowCone3D(*rows, ALPHAS)
    cp.Problem(cp.Minimize(cp.sum_squares(s - vector)), [member]).solve("CLARABEL")
    assert cones.project(vector) == pytest.approx(s.value, abs=1e-3)


@both_kinds
@given(seed=seeds)
def test_clearing_keeps_a_multiplier_in_the_dual_cone(cones, seed):
    rows = np.random.default_rng(seed).random(3 * COUNT) < 0.3
    cleared = cones.cleared(cones.project(points(seed, 0), dual=True), rows)
    assert not cleared[rows].any()
    assert is_in(cones, cleared, np.full(rows.size, 1e-13), dual=True).all()


@pytest.mark.parametrize(
    ("cones", "point", "share"),
    [
        (Cones(exp=1), [1, 1, 3], 0.0),
        (Cones(exp=1), [-1, 0, 0], 0.0),
        (Cones(exp=1), [1e-300, 0, 1e300], 1.0),  # however near the face y = 0
        (Cones(exp=1), [-1, -1e-300, 1], 1.0),
        (Cones(exp=1), [30, 1, 1e9], 0.1828),  # 30(1 − share) = (1 + share) log 10⁹
        (Cones(power=(0.5,)), [1e20, 0, 1e-10], 1.0),
        (Cones(power=(0.5,)), [1e12, 1e-12, 3], 0.5),
    ],
)
def test_a_violation_is_a_share_of_each_row_s_own_size(cones, point, share):
    point = np.array(point, dtype=float)
    found = cones.violations(point, cones.project(point), np.abs(point))
    assert found == pytest.approx(share, rel=0.02)


def test_a_large_row_does_not_excuse_a_point_outside_the_cone():
    def passes(z):  # as the largest x ≤ 30 with exp(x) ≤ z
        program = ConeProgram([[1], [-1], [0], [0]], [30, 0, 1, z], [-1], Cones(nonneg=1, exp=1))
        return check(program, [30], [1, 0, 0, 0]).passed

    assert passes(np.exp(30.001))
    assert not passes(np.exp(29.99))
    assert not passes(1e9)


def test_the_same_holds_beside_sample_rows():
    def passes(z):
        model = Assembler([[1.0]], scores=1)
        x = model.variable()
        model.sample_rows([0], [1], at_least=1)
        model.require_nonneg(30 - x)
        model.require_exp(x, 1, z)
        model.minimize(-x, squares=model.weights)
        return check(model.build(), [1, 30], [2, 1, 0, 0, 0]).passed

    assert passes(np.exp(30.001))
    assert not passes(np.exp(29.99))


def test_a_steep_cone_is_no_certificate():
    # x ≥ 30 and exp(x) ≤ z can be met, but this y misses Aᵀy = 0 by only 1e-13.
    y, cones = np.array([1, -1, 29, np.exp(-30)]), Cones(nonneg=1, exp=1)
    feasible = ConeProgram([[-1, 0], *EXP_X_BELOW_Z], [-30, 0, 1, 0], [0, 0], cones)
    assert not check_infeasibility(feasible, y, 1e-6).passed
    capped = ConeProgram([[-1], [-1], [0], [0]], [-30, 0, 1, 1e12], [0], cones)
    assert check_infeasibility(capped, y, 1e-6).passed


def test_a_multiplier_in_the_cone_and_not_in_its_dual_is_no_certificate():
    program = ConeProgram(np.zeros((3, 1)), [-1, 1, 1], [0], Cones(exp=1))
    assert not check_infeasibility(program, np.array([1.0, 0.3, 0.5]), 1e-6).passed
    assert not check_infeasibility(program, np.array([-1.0, -5.0, 0.0]), 1e-6).passed


def test_a_direction_near_the_flat_face_is_no_ray():
    program = ConeProgram(EXP_X_BELOW_Z, [0, 1, 0], [-1, 1e-13], Cones(exp=1))
    assert not check_ray(program, np.array([1e-10, 1.0]), 1e-6).passed
    # |z| ≤ √(x · 1) in place of exp(x) ≤ z.
    program = ConeProgram(EXP_X_BELOW_Z, [0, 1, 0], [1e-13, -1], Cones(power=(0.5,)))
    assert not check_ray(program, np.array([1.0, 1e-10]), 1e-6).passed


def test_a_softmax_has_its_closed_form(backend):
    a, model = np.array([0.0, 1.0, -2.0, -30.0]), Assembler()
    p, entropy = model.variable(4), model.variable(4)
    total, cones = model.require_zero(p.sum() - 1), model.require_exp(entropy, p, 1)
    model.minimize(-entropy - a * p)
    if backend == "native":
        with pytest.raises(BackendError, match=r"no exp cone.*'clarabel'"):
            solve(model.build(), backend)
        return
    solution = solve(model.build(), backend)
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(-logsumexp(a), rel=1e-6)
    assert solution.slack(cones)[:, 1] == pytest.approx(np.exp(a - logsumexp(a)), abs=1e-4)
    assert solution.dual(total) == pytest.approx(1 - logsumexp(a), abs=1e-4)


@pytest.mark.parametrize("p", [1.2, 3.0])
def test_a_p_norm_regression_is_cvxpy_s(p):
    random, model = np.random.default_rng(0), Assembler()
    X, y = random.normal(size=(60, 4)), random.normal(size=60)
    w, loss = model.variable(4), model.variable(60)
    model.require_power(loss, 1, X @ w - y, alpha=1 / p)
    model.minimize(loss)
    norm = cp.Problem(cp.Minimize(cp.pnorm(X @ cp.Variable(4) - y, p))).solve("CLARABEL")
    assert solve(model.build()).objective == pytest.approx(norm**p, rel=1e-6)


def test_the_cones_work_beside_a_working_set_of_sample_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 3)) + 0.7
    model = Assembler(X, scores=1)
    bound = model.variable(1, 3)
    model.sample_rows(np.arange(900), [1], at_least=1, price=0.1)
    model.require_exp(model.weights, 1, bound)
    model.minimize(bound, squares=model.weights)
    solution, w = solve(model.build()), cp.Variable(3)
    objective = cp.sum(cp.exp(w) + w**2) + 0.1 * cp.sum(cp.pos(1 - X @ w))
    assert solution.status == "optimal"
    assert solution.attempts[0].rows < 1800
    expected = cp.Problem(cp.Minimize(objective)).solve("CLARABEL")
    assert solution.objective == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("alpha", [0.0, 1.0, -0.5, np.nan])
def test_an_exponent_must_lie_between_0_and_1(alpha):
    with pytest.raises(ValueError, match="strictly between 0 and 1"):
        Cones(power=(0.5, alpha))
