"""Transposes, sparse constants, the rotated cone, and the norms that stand for variables."""

import numpy as np
import pytest
from scipy import sparse

from conicsvm import Assembler, Cones, solve
from conicsvm.conic import Affine


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (2, 3, 4)])
def test_a_transpose_is_numpy_s(shape):
    expression = 2 * Assembler().variable(*shape) + np.arange(np.prod(shape)).reshape(shape)
    x = np.random.default_rng(0).normal(size=expression.size)
    assert np.array_equal(expression.T.value(x), expression.value(x).T)


@pytest.mark.parametrize(
    "kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix]
)
@pytest.mark.parametrize("shape", [(3,), (3, 3)])
def test_a_sparse_constant_multiplies_from_either_side(kind, shape):
    matrix = np.array([[1, 0, 2], [0, 0, 0], [0, -3, 0], [4, 0, 5]])
    expression = Assembler().variable(*shape) + np.arange(3)
    x = np.random.default_rng(0).normal(size=expression.size)
    assert (kind(matrix) @ expression).value(x) == pytest.approx(matrix @ expression.value(x))
    assert (expression @ kind(matrix.T)).value(x) == pytest.approx(expression.value(x) @ matrix.T)


def test_a_huge_sparse_constant_stays_sparse():
    identity = sparse.eye_array(200_000)
    assert (identity @ Assembler().variable(200_000) @ identity).entry.size == 200_000


def test_a_bad_product_is_named():
    x = Assembler().variable(3)
    with pytest.raises(ValueError, match=r"shapes \(3,\) and \(2, 4\)"):
        x @ sparse.eye_array(2, 4)
    with pytest.raises(TypeError, match="not affine"):
        x @ x


def test_a_rotated_cone_reads_back_in_its_own_terms(backend):
    model = Assembler()
    first = model.variable(2)
    cones = model.require_rotated([[3, 4], [0, 2]], first, [5, 1])  # first ≥ ‖u‖² / (2 · second)
    model.minimize(first)
    solution = solve(model.build(), backend)
    assert solution.slack(cones) == pytest.approx(
        np.array([[2.5, 5, 3, 4], [2, 1, 0, 2]]), abs=1e-5
    )
    gradients = np.array([[1, 0.5, -0.6, -0.8], [1, 2, 0, -2]])
    assert solution.dual(cones) == pytest.approx(gradients, abs=1e-3)


def test_one_vector_with_many_bounds_is_refused():
    model = Assembler()
    x, bounds = model.variable(3), model.variable(3)
    with pytest.raises(ValueError, match="For a cone on each entry"):
        model.require_rotated(x, bounds, 1)
    assert model.require_rotated(x[..., None], bounds, 1).shape == (3, 3)


def test_the_norms_give_their_closed_forms():
    target, model = np.array([[3.0, -4.0], [0.3, -0.2]]), Assembler()
    x, v, u = (model.variable(2, 2) for _ in range(3))
    model.require_nonneg(1 - model.norm1(u, axis=1))
    penalty = model.abs(x).sum() + model.norm(v).sum()
    model.minimize(penalty, squares=(Affine.stack([x, v, u]) - target[..., None]) * 0.5**0.5)
    solution = solve(model.build(), tol=1e-8)
    assert solution.value(x) == pytest.approx(np.array([[2, -3], [0, 0]]), abs=1e-4)
    assert solution.value(v) == pytest.approx(np.array([[2.4, -3.2], [0, 0]]), abs=1e-4)
    assert solution.value(u) == pytest.approx(np.array([[0, -1], [0.3, -0.2]]), abs=1e-3)


def test_norms_nest():
    model = Assembler()
    x = model.variable(2, 2)
    model.require_zero(x - [[1, -2], [-1, 3]])
    model.minimize(model.norm(model.norm1(x, axis=1)), squares=model.norm1(x) + 1)
    assert solve(model.build()).objective == pytest.approx(5 + 64)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda model, x, size: model.minimize(-size),
        lambda model, x, size: model.minimize(squares=size - 1),
        lambda model, x, size: model.require_nonneg(size - 1),
        lambda model, x, size: model.require_zero(size - 1),
        lambda model, x, size: model.require_norm(x, size),
        lambda model, x, size: model.require_rotated(x, 1, size),
        lambda model, x, size: model.require_exp(x, 1, size),
        lambda model, x, size: model.require_power(size, 1, x, 0.5),
        lambda model, x, size: model.require_psd(size * np.eye(2)),
        lambda model, x, size: model.require_in(size + x, Cones(nonneg=2)),
        lambda model, x, size: model.abs(size + x),
        lambda model, x, size: model.budget(size),
        lambda model, x, size: model.sample_rows([0], [1], offset=size),
    ],
)
@pytest.mark.parametrize("norm", ["norm", "norm1"])
def test_a_norm_is_refused_where_it_would_not_be_convex(misuse, norm):
    model = Assembler([[1.0]], scores=1)
    x = model.variable(2)
    with pytest.raises(ValueError, match="not convex"):
        misuse(model, x, getattr(model, norm)(x))


@pytest.mark.parametrize("place", ["offset", "at_least", "weight"])
def test_a_variable_for_each_sample_is_refused_in_sample_rows(place):
    model = Assembler(np.eye(3), scores=1)
    with pytest.raises((TypeError, ValueError), match=r"a variable for each sample.*price"):
        model.sample_rows([0, 1, 2], [1], **{place: model.variable(3)})
