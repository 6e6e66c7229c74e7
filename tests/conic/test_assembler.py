import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from conicsvm import (
    Assembler,
    BackendError,
    BinaryProgram,
    ConeProgram,
    Cones,
    read_cbf,
    solve,
    write_cbf,
)
from conicsvm.conic import Affine, conic_form
from conicsvm.conic.factored import features, rows


def random_program(seed, count=40):
    """Every kind of core row and of sample row at once."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, 3)) * (random.random((count, 3)) < 0.7)
    model = Assembler(sparse.csr_array(X) if seed % 2 else X, scores=2)
    v = model.variable(3)
    model.require_zero(v.sum() - 1)
    model.require_norm(model.weights, v[:2] + 50)
    budgets = model.budget(v[1:] + 100)
    first, second, third = np.array_split(random.permutation(count), 3)
    weight = random.uniform(1, 2, second.size)
    model.sample_rows(first, random.normal(size=(2, 2)), v[:2], at_least=-30)
    model.sample_rows(second, [[1, 0], [1, -1]], -v[2], at_least=1, budget=budgets, weight=weight)
    model.sample_rows(second, [0, 1], 0.5, at_least=weight, price=2.0)
    model.sample_rows(third, np.eye(2), v[0], at_least=1, price=0.5, shared=True)
    model.minimize(v[0], squares=Affine.concatenate([model.weights.ravel(), v - 1]))
    return model.build()


def assert_products_match(program, seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=program.c.size), random.normal(size=program.b.size)
    assert program.times(x) == pytest.approx(program.A @ x)
    assert program.transposed_times(y) == pytest.approx(program.A.T @ y)
    assert program.quadratic_times(x) == pytest.approx(program.P @ x)


@given(st.integers(0, 1000))
def test_factored_products_equal_the_expanded_matrix(seed):
    assert_products_match(random_program(seed), seed)


def test_products_in_chunks_equal_the_expanded_matrix(monkeypatch):
    monkeypatch.setattr(features, "_COPY_ENTRIES", 10)
    monkeypatch.setattr(features, "_CHUNK_ENTRIES", 20)
    monkeypatch.setattr(rows, "_SELECTOR_ROWS", 0)
    assert_products_match(random_program(2), 2)


@given(st.integers(0, 1000))
def test_the_working_set_equals_the_full_solve(seed):
    program = random_program(seed, count=450)
    reduced, full = solve(program, "clarabel"), solve(program, "native", working_set=False)
    assert reduced.status == full.status
    assert reduced.attempts[0].rows < full.attempts[0].rows
    assert reduced.objective == pytest.approx(full.objective, rel=1e-6)


def test_the_conic_form_has_the_same_minimiser():
    program = random_program(0)
    x = solve(ConeProgram(*conic_form(program))).x
    assert program.objective(x[: program.c.size]) == pytest.approx(solve(program).objective)


def test_expressions_follow_numpy():
    random = np.random.default_rng(0)
    variable, x = Assembler().variable(3, 4), random.normal(size=12)
    left, right = random.normal(size=(2, 3)) * [1, 0, 1], random.normal(size=(4, 5))
    for formula in [
        lambda v: left @ v @ right,
        lambda v: left[0] @ v,
        lambda v: v @ right[:, 0],
        lambda v: (2 - v[:, None, 1:] * right[:3, :3].T / 3).sum(1),
        lambda v: v[[2, 0], [1, 1]] + v.sum(),
        lambda v: v.reshape(4, 3)[..., -1] - v.ravel()[::3],
    ]:
        assert formula(variable).value(x) == pytest.approx(formula(x.reshape(3, 4)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"samples": [0, 0]}, "twice"),
        ({"samples": [0, 9]}, "between 0 and 2"),
        ({"mix": [1, 1]}, "2 columns"),
        ({"at_least": [1, 2, 3]}, "one value per sample"),
        ({"at_least": np.nan}, "NaN"),
        ({"price": 0.0}, "positive"),
    ],
)
def test_bad_sample_rows_are_refused(arguments, message):
    model = Assembler(np.eye(3), scores=1)
    with pytest.raises(ValueError, match=message):
        model.sample_rows(**{"samples": [0, 1], "mix": [1], **arguments})
        model.build()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"b": [np.nan, 0]}, "b holds NaN"),
        ({"b": [1e25, 0]}, "beyond"),
        ({"cones": Cones(nonneg=3)}, "3 rows"),
        ({"P": [[1, 0], [1, 1]]}, "symmetric"),
        ({"P": [[1, 2], [2, 1]]}, "semidefinite"),
    ],
)
def test_bad_programs_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ConeProgram(**{"A": np.eye(2), "b": [1, 1], "c": [1, 1], "cones": Cones(2), **arguments})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model, x, foreign: model.require_nonneg(foreign), "another Assembler"),
        (lambda model, x, foreign: x + foreign, "another Assembler"),
        (lambda model, x, foreign: model.require_norm(x, foreign[0]), "another Assembler"),
        (lambda model, x, foreign: model.minimize(squares=foreign), "another Assembler"),
        (lambda model, x, foreign: model.suggest(foreign, 1.0), "another Assembler"),
        (lambda model, x, foreign: model.sample_rows([0], [1], foreign[0]), "another Assembler"),
        (lambda model, x, foreign: model.sample_rows([True, False], [1]), "3 samples"),
        (lambda model, x, foreign: model.sample_rows([0.5], [1]), "row numbers"),
        (lambda model, x, foreign: model.sample_rows([0], [1], budget=0), "budget"),
        (lambda model, x, foreign: model.require_psd(x), "square"),
        (lambda model, x, foreign: model.suggest(2 * x, 1.0), "not an expression"),
        (lambda model, x, foreign: [model.minimize(x), model.minimize(-x)], "already set"),
    ],
)
def test_a_mistake_that_would_build_another_model_is_refused(mistake, message):
    model = Assembler(np.eye(3), scores=1)
    with pytest.raises(ValueError, match=message):
        mistake(model, model.variable(2), Assembler().variable(2))


def test_an_expression_stores_only_its_non_zeros():
    model = Assembler()
    x, t = model.variable(2000), model.variable(2000)
    assert Affine.concatenate([t.sum(), x]).coefficient.size == 4000


def test_the_objective_keeps_its_constant():
    model = Assembler()
    x = model.variable()
    model.require_zero(x)
    model.minimize(2.0, squares=x - 3)
    solution = solve(model.build())
    assert solution.status == "optimal"
    assert (solution.objective, solution.kkt.bound) == pytest.approx((11, 11))


def test_a_constant_that_cancels_the_rest_does_not_hide_a_gap(backend):
    model = Assembler()
    x = model.variable(2)
    model.require_nonneg(999.0 - x[0])
    model.minimize(squares=x - 1000)
    solution = solve(model.build(), backend)
    assert not solution.status.verified or solution.objective == pytest.approx(1, abs=1e-3)


def test_multipliers_are_the_optimums_slopes():
    def solved(shifts):
        model = Assembler([[-1.0], [1.0], [3.0]], scores=1)
        bias, v, t = model.variable(), model.variable(2), model.variable()
        matrix = t * np.eye(2) + [[0, 1], [1, 0]] + shifts[4] * np.ones((2, 2))
        handles = [
            model.require_norm(v, t + shifts[0]),
            model.sample_rows([2, 1], [[2], [1]], bias + shifts[1], at_least=1),
            model.require_nonneg(v[0] - 3 + shifts[2]),
            model.require_zero(v[1] - 4 + shifts[3]),
        ]
        model.sample_rows([0], [-1], -bias, at_least=1, price=9.0)
        handles.append(model.require_psd(matrix - 4.5 * np.eye(2)))
        model.minimize(t + v[0], squares=Affine.concatenate([model.weights[0], v]))
        return solve(model.build(), "clarabel", tol=1e-9), handles

    solution, (cone, rows, bound, equality, matrix) = solved(np.zeros(5))
    duals = [solution.dual(cone)[0], *(solution.dual(each) for each in (rows, bound, equality))]
    slopes = [(solved(1e-5 * step)[0].objective - solution.objective) / 1e-5 for step in np.eye(5)]
    expected = [-np.sum(dual) for dual in (*duals, solution.dual(matrix))]
    assert slopes == pytest.approx(expected, abs=2e-3)
    assert np.trace(solution.dual(matrix)) == pytest.approx(1)
    assert solution.slack(rows) == pytest.approx(np.array([[5, 1], [2, 0]]), abs=1e-6)
    with pytest.raises(ValueError, match="not part"):
        solution.dual(solved(np.zeros(5))[1][0])


def test_squares_of_single_terms_add_up_on_the_diagonal():
    model = Assembler()
    x = model.variable(3)
    model.minimize(squares=x[[2, 0, 2]] * [1.0, 2.0, 3.0] + [1.0, -1.0, 2.0])
    program = model.build()
    assert program.P.toarray() == pytest.approx(np.diag([8.0, 0.0, 20.0]))
    assert program.c == pytest.approx([-4.0, 0.0, 14.0])
    assert program.objective_constant == 6.0


def test_a_semidefinite_variable_finds_the_largest_eigenvalue():
    matrix = np.array([[2.0, 1.0, 0.0], [1.0, 3.0, -1.0], [0.0, -1.0, 1.0]])
    model = Assembler()
    X = model.variable(3, 3, psd=True)
    model.require(X.trace() == 1)
    model.maximize((matrix @ X).trace())
    solution, (values, vectors) = solve(model.build()), np.linalg.eigh(matrix)
    assert solution.objective == pytest.approx(values[-1], rel=1e-6)
    leading = np.outer(vectors[:, -1], vectors[:, -1])
    np.testing.assert_allclose(solution.value(X), leading, atol=1e-4)


def test_a_maximum_with_squares_and_signs(tmp_path):
    model = Assembler()
    x = model.variable(2, nonneg=True)
    model.maximize(np.array([2.0, -2.0]) @ x + 5, less_squares=x)
    solution = solve(model.build())
    assert solution.objective == pytest.approx(6.0)
    np.testing.assert_allclose(solution.value(x), [1, 0], atol=1e-5)
    write_cbf(model.build(), tmp_path / "most.cbf")
    assert solve(read_cbf(tmp_path / "most.cbf")).objective == pytest.approx(6.0, rel=1e-5)


def test_a_maximum_over_binaries_has_its_bound_above():
    model = Assembler()
    x = model.variable(3)
    model.require(np.array([2.0, 3.0, 4.0]) @ x <= 6)
    model.maximize(np.array([3.0, 4.0, 5.0]) @ x)
    solution = solve(BinaryProgram(model.build(), x))
    assert solution.status == "optimal"
    assert (solution.objective, solution.bound, solution.gap) == pytest.approx((8, 8, 0), abs=1e-6)


def test_binaries_with_a_cone_get_advice_that_works():
    model = Assembler()
    x = model.variable(2)
    model.require_norm(x, 1.2)
    model.maximize(x.sum())
    program = BinaryProgram(model.build(), x)
    with pytest.raises(BackendError, match="Solve its `relaxation`"):
        solve(program)
    assert solve(program.relaxation).objective == pytest.approx(1.2 * 2**0.5)


def test_a_conflict_names_its_constraints():
    model = Assembler()
    x = model.variable(3, nonneg=True, name="x")
    model.require(x[0] <= 9, name="capacity")
    model.require(model.abs(x[1]) <= 7, name="stock")
    debt = model.require(x.sum() == -1, name="debt")
    model.minimize(x[0])
    solution = solve(model.build())
    assert [str(each) for each in solution.conflict] == ["debt", "x is non-negative"]
    assert solution.conflict[0] is debt
    assert "debt; x is non-negative" in str(solution)


def test_likely_slips_get_the_assemblers_own_errors():
    model = Assembler(np.eye(3))
    with pytest.raises(TypeError, match=r"as in variable\(2, 3\)"):
        model.variable((2, 3))
    with pytest.raises(ValueError, match="square matrix"):
        model.variable(2, 3, symmetric=True)
    with pytest.raises(TypeError, match="price=1, weight="):
        model.sample_rows([0, 1], [1.0], price=np.ones(2))
    with pytest.raises(TypeError, match=r"np\.sum takes no expression"):
        np.sum(model.variable(2))


def test_a_start_saves_iterations_and_must_fit():
    X = np.random.default_rng(0).normal(size=(6000, 5))
    signed = X * np.sign(X[:, 0] + 0.2 * np.sin(99 * X[:, 1]))[:, None]

    def sparse_svm(price):
        model = Assembler(signed, scores=1)
        model.sample_rows(np.arange(len(X)), [1.0], at_least=1.0, price=price)
        model.minimize(model.norm1(model.weights.ravel()))
        return model.build()

    cold, earlier = solve(sparse_svm(0.11)), solve(sparse_svm(0.1))
    warm = solve(sparse_svm(0.11), start=earlier)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-6)
    assert warm.iterations < cold.iterations
    (other := Assembler()).minimize(squares=other.variable(2))
    with pytest.raises(ValueError, match=r"start has \d+ variables"):
        solve(other.build(), start=earlier)
