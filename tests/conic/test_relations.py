"""`==`, `<=` and `>=` on expressions, against CVXPY."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

from conicsvm import Assembler, solve

TARGET, CAPS = np.array([3.0, -2.0, 1.0, 2.0]), np.array([0.5, 1.0, 1.0, 0.3])


@pytest.mark.parametrize(
    "constraints",
    [
        lambda x: [x.sum() == 1, x >= 0, x <= CAPS],
        lambda x: [1 == x.sum(), 0 <= x, CAPS >= x],  # noqa: SIM300
        lambda x: [x[0] == 2 * x[1] + 1, x[2:] <= x[1], np.float64(-5) <= x[1]],
        lambda x: [CAPS[:2] == x[:2], x[2:] >= (CAPS[2:] < 1) * 3],
    ],
)
def test_the_optimum_and_the_multipliers_are_cvxpy_s(constraints):
    theirs = constraints(z := cp.Variable(4))
    cp.Problem(cp.Minimize(cp.sum_squares(z - TARGET)), theirs).solve("CLARABEL")
    model = Assembler()
    handles = model.require(constraints(x := model.variable(4)))
    model.minimize(squares=x - TARGET)
    solution = solve(model.build())
    assert solution.value(x) == pytest.approx(z.value, abs=1e-5)
    for handle, constraint in zip(handles, theirs, strict=True):
        assert solution.dual(handle) == pytest.approx(constraint.dual_value, abs=1e-4)


def test_norms_masks_and_series_take_part():
    model = Assembler()
    x = model.variable(2)
    ball = model.require(model.norm(x) <= 5)
    model.require(pd.Series([9.0, 3.0]) >= x, x >= np.array([True, False]))
    model.minimize(-x @ [1, 10])
    solution = solve(model.build())
    assert solution.value(x) == pytest.approx([4, 3], abs=1e-5)
    assert solution.dual(ball) == pytest.approx(5 / 4, abs=1e-4)
    assert {x: "kept"}[x] == "kept"
    with pytest.raises(ValueError, match="not convex"):
        model.require(model.norm(x) >= 1)
    with pytest.raises(ValueError, match="another Assembler"):
        Assembler().require(x == 0)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda m, x: m.require_zero(x.sum() == 1), "Give it to `require`"),
        (lambda m, x: m.require_nonneg([x >= 0]), "Give it to `require`"),
        (lambda m, x: m.minimize(x[0] <= 1), "Give it to `require`"),
        (lambda m, x: x * (x >= 0), "Give it to `require`"),
        (lambda m, x: np.all(x == 0), "Give it to `require`"),
        (lambda m, x: m.require(0 <= x <= 1), "no truth value"),
        (lambda m, x: m.require(x >= 0 and x <= 1), "no truth value"),
        (lambda m, x: m.require(x > 0), "No cone program"),
        (lambda m, x: m.require(CAPS > x), "No cone program"),  # noqa: SIM300
        (lambda m, x: m.require(x != 0), "No cone program"),
        (lambda m, x: m.require(x), "type Affine"),
        (lambda m, x: m.require([x >= 0, sum(x[i] for i in []) == 0]), "type bool"),
        (lambda m, x: m.require(CAPS >= 0), "type ndarray"),
        (lambda m, x: m.require_zero(False), "bool is not"),
        (lambda m, x: m.require_nonneg(CAPS >= 1), "bool is not"),
        (lambda m, x: m.require_norm(x, np.True_), "bool is not"),
        (lambda m, x: m.budget([True]), "bool is not"),
        (lambda m, x: m.minimize(True), "bool is not"),
    ],
)
def test_no_constraint_can_vanish(mistake, cause):
    model = Assembler()
    with pytest.raises(TypeError, match=cause):
        mistake(model, model.variable(4))
