"""One huge cell makes its feature look large. That must not excuse an error in the other rows."""

import numpy as np
import pytest
from scipy import sparse

from conicsvm import Assembler, solve
from conicsvm.conic import check_infeasibility, check_ray, check_solution

each_format = pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])


def program(kind, rows, price=None, costs=None):
    """The least ‖w‖², or costs · w, with row · w ≥ 1."""
    model = Assembler(kind(np.array(rows, dtype=float)), scores=1)
    model.sample_rows(np.arange(len(rows)), [1], at_least=1, price=price)
    model.minimize(squares=model.weights) if costs is None else model.minimize(
        model.weights @ costs
    )
    return model.build()


@each_format
def test_a_dual_residual_is_not_hidden(kind):
    # The optimum is (½, ½). This point is the optimum only if the first feature is left out.
    posed = program(kind, [[1, 1], [1e13, 2]])
    x, y, s = np.array([0.0, 1.0]), np.array([2.0, 0.0]), np.array([0.0, 1.0])
    assert not check_solution(posed, x, y, s, 1e-6).passed
    assert solve(posed).objective == pytest.approx(0.5)


@each_format
def test_a_violated_row_is_not_hidden(kind):
    posed = program(kind, [[1, 0], [0, 1], [1e13, 0]])
    x, y, s = np.array([1.0, 0.0]), np.array([2.0, 0.0, 0.0]), np.array([0.0, 0.0, 1e13 - 1])
    assert not check_solution(posed, x, y, s, 1e-6).passed
    assert solve(posed).objective == pytest.approx(2)


@each_format
def test_a_false_certificate_is_not_hidden(kind):
    posed = program(kind, [[1, 1], [1, -1], [1e13, 0]])
    assert not check_infeasibility(posed, np.array([1.0, 1.0, 0.0]), 1e-6).passed
    assert solve(posed).objective == pytest.approx(1)


@each_format
def test_a_false_ray_is_not_hidden(kind):
    posed = program(kind, [[-1, 1], [0, -1e-3], [1e13, 0]], costs=[-1, 0])
    assert not check_ray(posed, np.array([1.0, 0.0]), 1e-6).passed


@pytest.mark.parametrize("is_bounded", [False, True])
def test_a_column_scaled_by_its_wild_cell_hides_no_gain(is_bounded):
    model = Assembler([[1e-9, 1], [1, 2]], scores=1)
    model.sample_rows([0, 1], [1], at_least=1)
    model.minimize(squares=model.weights * [1e-9, 1])
    # The bound w₀ ≤ 0 makes the point the optimum; w₀ ≥ 0 leaves that at (5e8, ½).
    model.require_nonneg(model.weights[0, 0] * (-1 if is_bounded else 1))
    x, y, s = np.array([0.0, 1.0]), np.array([2.0, 0.0, 0.0]), np.array([0.0, 1.0, 0.0])
    assert check_solution(model.build(), x, y, s, 1e-6).passed == is_bounded
