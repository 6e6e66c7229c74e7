"""Each of the native backend's factorisations solves the same linear system."""

import numpy as np
import pytest
from scipy import sparse

from conicsvm import AllTogether, Assembler, Benson, solve
from conicsvm_backends.native.augmented import Augmented
from conicsvm_backends.native.column_space import ColumnSpace
from conicsvm_backends.native.row_space import RowSpace
from conicsvm_backends.native.scaling import ProductCone, Scaling


def noisy(samples, features):
    random = np.random.default_rng(0)
    y = np.arange(samples) % 3
    return random.normal(size=(samples, features)) + y[:, None], y


def soft_benson(samples, features):
    X, y = noisy(samples, features)
    return Benson(X, y, start=solve(AllTogether(X, y, C=0.01))).program


def shared_slacks():
    X, y = noisy(30, 4)
    model = Assembler(X, scores=2)
    model.sample_rows(y == 0, -np.eye(2), -model.variable(2), at_least=1, price=1.0, shared=True)
    model.sample_rows(y > 0, [1, 0], at_least=1)
    model.minimize(squares=model.weights)
    return model.build()


PROGRAMS = {
    "hard": lambda: AllTogether(*noisy(12, 20)).program,
    "soft": lambda: AllTogether(*noisy(30, 4), C=1.0).program,
    "budgets": lambda: soft_benson(30, 4),
    "large blocks": lambda: soft_benson(150, 110),
    "shared": shared_slacks,
}


@pytest.mark.parametrize("system", [ColumnSpace, RowSpace, Augmented])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_step_solves_the_newton_equations(system, name):
    program, random = PROGRAMS[name](), np.random.default_rng(1)
    cone = ProductCone(program.cones)
    s, y = (cone.apply(np.exp, 0.1 * random.normal(size=program.b.size)) for _ in range(2))
    scaling, newton = Scaling(cone, s, y), system(program)
    r_x, r_y = random.normal(size=program.c.size), random.normal(size=program.b.size)
    newton.factor(scaling)
    dx, dy, moved = newton.solve(r_x, r_y)
    cones = slice(program.cones.zero, None)
    assert moved == pytest.approx(program.A @ dx, abs=1e-7)
    assert program.quadratic_times(dx) + program.A.T @ dy == pytest.approx(r_x, abs=1e-6)
    assert scaling.inverse(moved - r_y)[cones] == pytest.approx(dy[cones], abs=1e-6)
    assert moved[cone.zero] == pytest.approx(r_y[cone.zero], abs=1e-6)
    assert scaling.inverse(s)[cones] == pytest.approx(y[cones])


def test_row_space_declines_an_objective_that_weighs_features_differently():
    model = Assembler(np.eye(3), scores=1)
    model.sample_rows([0, 1], [1], at_least=1)
    model.minimize(squares=model.weights * [1, 2, 3])
    assert not RowSpace(model.build()).applies


def test_sparse_text_is_solved_in_row_space():
    X = sparse.random_array((300, 30_000), density=0.002, format="csr", rng=0)
    model = AllTogether(X, np.arange(300) % 3, C=1.0)
    result = solve(model, "native")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(solve(model, "clarabel").objective, rel=1e-6)
