"""Each of the native backend's factorisations solves the same linear system."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from conicsvm import AllTogether, Assembler, Benson, TrainingSet, solve
from conicsvm.conic import Affine
from conicsvm.conic.solving.plan import plan
from conicsvm.multiclass.formulation import Formulation
from conicsvm_backends.native.linear import fastest_system, reduction
from conicsvm_backends.native.linear.augmented import Augmented
from conicsvm_backends.native.linear.column_space import ColumnSpace
from conicsvm_backends.native.linear.row_space import RowSpace
from conicsvm_backends.native.linear.separable import Separable
from conicsvm_backends.native.scaling import ProductCone, Scaling


def noisy(samples, features):
    random = np.random.default_rng(0)
    y = np.arange(samples) % 3
    return random.normal(size=(samples, features)) + y[:, None], y


def soft_benson(samples, features, extend=None):
    X, y = noisy(samples, features)
    return Benson(X, y, start=solve(AllTogether(X, y, C=0.01)), extend=extend).program


def rows_on_weights(model):
    model.require_zero(model.coef[0, 1] - model.coef[1, 2])
    model.require_nonneg(model.coef[:, 0] + model.intercept)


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
    "rows on weights": lambda: AllTogether(*noisy(30, 4), C=1.0, extend=rows_on_weights).program,
    "rows on weights, and cones": lambda: soft_benson(30, 4, rows_on_weights),
}


@pytest.mark.parametrize("system", [ColumnSpace, RowSpace, Augmented])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_step_solves_the_newton_equations(system, name):
    assert_solves_the_newton_equations(system, PROGRAMS[name]())


def assert_solves_the_newton_equations(system, program):
    cone, random = ProductCone(program.cones), np.random.default_rng(1)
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


def test_weights_that_only_the_objective_curves_separate():
    model = AllTogether(*noisy(12, 200), extend=lambda m: m.require_nonneg(m.coef[0] - m.coef[1]))
    assert isinstance(fastest_system(model.program), Separable)
    assert_solves_the_newton_equations(fastest_system, model.program)


def pairs(extra=None, features=3, spread=1.0, form=np.asarray):
    """Five classes, with a σ, a t and a cone for each of their ten pairs, and some budgets."""
    random = np.random.default_rng(0)
    data = TrainingSet(form(random.normal(size=(150, features))), np.arange(150) % 5)
    formulation = Formulation(data, 1.0, np.geomspace(1, spread, 10))
    model, sigma = formulation.assembler, formulation.relative_sigma()[0]
    t = model.variable(10)
    model.require_nonneg(sigma - t)
    formulation.separate(sigma, budgets=np.arange(10.0) % 3)
    formulation.require_margins(random.uniform(1, 2, 10), t, np.ones(10, dtype=bool))
    squares = extra(model, formulation, sigma, t) if extra else None
    model.minimize(t - sigma, squares=squares)
    return model.build()


def least_of_all(model, _, sigma, t):
    model.require_nonneg(t - model.variable())


def tied_pairs(model, _, sigma, t):
    model.require_norm(sigma[:2], t[2])


def equalities(model, formulation, sigma, t):
    model.require_zero(formulation.differences[0] - t[1])
    model.require_zero(formulation.differences[4])
    model.require_zero(t[2:4] - sigma[5:7])


def squares(model, _, sigma, t):
    return Affine.concatenate([t[:1] - t[1:2], sigma, model.weights.ravel()])


def boxes(model, formulation, sigma, t):
    model.require_nonneg(t[:, None] - formulation.differences)


def cone_per_feature(model, _, sigma, t):
    model.require_norm(model.weights[np.arange(4), np.arange(3)[:, None]], model.variable(3))


def joint_budget(model, formulation, sigma, t):
    (number,) = model.budget(1.0)
    model.sample_rows([0, 1], np.eye(4)[:2], -t[:2], budget=number)


def sum_of_free_variables(model, _, sigma, t):
    first, second = model.variable(), model.variable()
    model.require_nonneg(t[0] + first + second)
    model.require_zero(first - second)


def lasso(shared):
    X, y = noisy(30, 4)
    model = Assembler(X, scores=2)
    bounds = model.variable(2, 4)
    model.require_nonneg(bounds - model.weights)
    model.require_nonneg(bounds + model.weights)
    model.sample_rows(y == 0, -np.eye(2), -model.variable(2), at_least=1, price=1.0, shared=shared)
    model.minimize(bounds)
    return model.build()


# Each program, and how many of its variables are local.
LOCAL = {
    "pairs": (pairs, 20),
    "tree of scores": (lambda: pairs(spread=300.0), 20),
    "wide": (lambda: pairs(features=101), 20),
    "sparse": (lambda: pairs(form=sparse.csr_array), 20),
    "least of all": (lambda: pairs(least_of_all), 20),
    "tied pairs": (lambda: pairs(tied_pairs), 17),
    "equalities": (lambda: pairs(equalities), 20),
    "squares": (lambda: pairs(squares), 18),
    "boxes": (lambda: pairs(boxes), 20),
    "cone per feature": (lambda: pairs(cone_per_feature), 23),
    "joint budget": (lambda: pairs(joint_budget), 18),
    "sum of free variables": (lambda: pairs(sum_of_free_variables), 0),
    "lasso": (lambda: lasso(shared=False), 8),
    "lasso with shared slacks": (lambda: lasso(shared=True), 8),
}


@pytest.fixture
def free_elements(monkeypatch):
    """Local variables are eliminated even from programs too small to gain by it."""
    monkeypatch.setattr(reduction, "_ELEMENTS_OVERHEAD", -np.inf)


@pytest.mark.usefixtures("free_elements")
@pytest.mark.parametrize("name", LOCAL)
def test_local_variables_are_found_and_eliminated(name):
    build, local = LOCAL[name]
    program = build()
    assert_solves_the_newton_equations(ColumnSpace, program)
    assert program.core_size - reduction.Reduction.of(program).kept.size >= local
    assert local or not reduction.Reduction.of(program).grouped


@pytest.mark.usefixtures("free_elements")
def test_a_budget_that_appears_in_a_later_working_set_is_respected():
    whole = pairs(joint_budget)
    joint = whole.slacks.budget == whole.slacks.budget.max()
    unaware = replace(whole.slacks, budget=np.where(joint, -1, whole.slacks.budget))
    assert_solves_the_newton_equations(ColumnSpace, replace(whole, slacks=unaware))
    assert_solves_the_newton_equations(ColumnSpace, whole)


def test_a_step_with_many_classes_has_a_factor_of_the_size_of_all_together():
    X, y = np.random.default_rng(0).normal(size=(96, 8)), np.arange(96) % 12
    model = AllTogether(X, y, C=1.0)
    step = Benson(X, y, start=solve(model))
    assert reduction.Reduction.of(step.program).kept.size == model.program.core_size


def sparse_model(penalty, X, y):
    """A three-class SVM with a penalty that drops features, or with a bound on that penalty."""
    model, features = Assembler(X, scores=3), X.shape[1]
    weights, bias = model.weights, model.variable(3)
    for own in range(3):
        mix = np.eye(3)[own] - np.delete(np.eye(3), own, axis=0)
        charge = {"budget": model.budget(1.0)[0]} if penalty == "bounded" else {"price": 1.0}
        model.sample_rows(y == own, mix, mix @ bias, at_least=1, **charge)
    if penalty == "group":
        sizes = model.variable(features)
        model.require_norm(weights[np.arange(3), np.arange(features)[:, None]], sizes)
    else:
        terms = weights[:, 1:] - weights[:, :-1] if penalty == "fused" else weights
        sizes = model.variable(*terms.shape)
        model.require_nonneg(sizes - terms)
        model.require_nonneg(sizes + terms)
    if penalty == "bounded":
        model.require_nonneg(50 - sizes.sum())
        model.require_zero(bias.sum())
    model.minimize(sizes, squares=weights if penalty == "elastic" else None)
    return model.build()


@pytest.mark.parametrize("density", [0.03, 1.0])
@pytest.mark.parametrize("penalty", ["l1", "group", "elastic", "bounded"])
def test_a_penalty_that_separates_is_solved_on_the_rows_of_wide_data(penalty, density):
    X = sparse.random_array((18, 120), density=density, format="csr", rng=0)
    program = sparse_model(penalty, X if density < 1 else X.toarray(), np.arange(18) % 3)
    assert isinstance(fastest_system(program), Separable)
    result = solve(program, "native")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(solve(program, "clarabel").objective, rel=1e-6)


@pytest.mark.parametrize(
    ("penalty", "backend"), [("l1", "native"), ("group", "native"), ("fused", "clarabel")]
)
def test_wide_data_go_to_a_sparse_solver_unless_the_penalty_separates(penalty, backend):
    assert next(plan(sparse_model(penalty, *noisy(9, 800)))).name == backend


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
