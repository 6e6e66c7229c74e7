"""A `cvxpy.Problem` through `solve`, with CVXPY's own solve as the oracle."""

from functools import cache

import cvxpy as cp
import numpy as np
import pytest
from cvxpy_problems import KINDS, ON_SAMPLES, regression_data, svm, svm_with_slacks

from conicsvm import available_backends, compare_solvers, read_cbf, solve, write_cbf
from conicsvm.conic.cvxpy_problem import CvxpyProblem
from conicsvm.conic.registry import get_backend

BACKENDS = [name for name in available_backends() if name != "coordinate"]


class Spy:
    """The native backend, which keeps the programs that it is given."""

    name, capabilities = "spy", get_backend("native").capabilities

    def __init__(self):
        self.programs = []

    def solve(self, program, settings):
        self.programs.append(program)
        return get_backend("native").solve(program, settings)


def solved_by_cvxpy(problem):
    problem.solve("CLARABEL")
    return problem


@cache
def oracle(name):
    return solved_by_cvxpy(KINDS[name]())


def assert_same_answer(result, problem, expected):
    assert result.status == problem.status == expected.status
    assert problem.value == pytest.approx(expected.value, rel=1e-5, abs=1e-6)
    assert result.objective == pytest.approx(expected.value, rel=1e-5, abs=1e-6)
    if result.status != "optimal":
        assert all(variable.value is None for variable in problem.variables())
        return
    pairs = list(zip(problem.variables(), expected.variables(), strict=True))
    for own, other in zip(problem.constraints, expected.constraints, strict=True):
        pairs += zip(own.dual_variables, other.dual_variables, strict=True)
    for own, other in pairs:
        size = max(np.abs(other.value).max(), 1)
        np.testing.assert_allclose(own.value, other.value, atol=2e-3 * size)


@pytest.mark.parametrize("name", KINDS)
def test_values_and_duals_are_cvxpys_on_every_backend_that_has_the_cones(name):
    cones = CvxpyProblem(KINDS[name]()).program.cones.kinds
    able = [each for each in BACKENDS if cones <= get_backend(each).capabilities]
    assert len(able) >= 2
    for backend in ["auto", *able]:
        problem = KINDS[name]()
        assert_same_answer(solve(problem, backend), problem, oracle(name))


@pytest.mark.parametrize("make", ON_SAMPLES, ids=lambda make: make.__name__)
def test_a_loss_over_samples_is_solved_without_its_own_variables(make):
    data = regression_data(np.random.default_rng(1), 1201, 6)
    result = solve(problem := make(*data))
    assert_same_answer(result, problem, solved_by_cvxpy(make(*data)))
    assert result.kkt.passed
    assert solve(make(*data), spy := Spy()).status == "optimal"
    assert max(each.core_size for each in spy.programs) <= 7


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_named_backend_gets_the_sample_rows_too(backend):
    data = regression_data(np.random.default_rng(2), 1500, 4)
    result = solve(problem := svm_with_slacks(*data), backend)
    assert_same_answer(result, problem, solved_by_cvxpy(svm_with_slacks(*data)))
    assert {each.backend for each in result.attempts} == {backend}


def test_sample_rows_that_cannot_hold_are_infeasible():
    X, y = regression_data(np.random.default_rng(3), 1500, 4)
    w = cp.Variable(4)
    rows = [cp.multiply(np.sign(y), X @ w) >= 1, w <= 1e3]
    result = solve(cp.Problem(cp.Minimize(cp.sum_squares(w)), rows))
    assert result.status == "infeasible"
    assert [each.id for each in result.conflict] == [rows[0].id]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["infeasible_lp", "infeasible_ball"])
def test_the_conflict_leaves_out_a_constraint_that_takes_no_part(name, backend):
    problem = KINDS[name]()
    first, _, last = problem.constraints
    assert [each.id for each in solve(problem, backend).conflict] == [first.id, last.id]


def test_a_changed_parameter_is_seen_and_a_start_changes_no_answer():
    problem = KINDS["lasso"]()
    earlier = solve(problem)
    problem.parameters()[0].value = 5.0
    warm = solve(problem, start=earlier)
    assert warm.objective < earlier.objective
    assert warm.objective == pytest.approx(problem.solve("CLARABEL"), rel=1e-6)


def test_a_start_for_sample_rows_changes_no_answer():
    X, y = regression_data(np.random.default_rng(4), 3000, 4)
    warm = solve(svm(1.1 * X, y), start=solve(svm(X, y)))
    assert warm.objective == pytest.approx(solved_by_cvxpy(svm(1.1 * X, y)).value, rel=1e-6)


def test_a_solve_without_a_point_clears_the_earlier_values():
    x, least = cp.Variable(), cp.Parameter(value=0.0)
    problem = cp.Problem(cp.Minimize(x), [x >= least, x <= 1])
    assert solve(problem).status == "optimal"
    least.value = 2.0
    assert solve(problem).status == "infeasible"
    assert x.value is None


@pytest.mark.parametrize("name", ["production", "portfolio", "most_entropy", "max_cut"])
def test_a_cbf_file_has_the_problems_own_optimum(name, tmp_path):
    write_cbf(KINDS[name](), tmp_path / "problem.cbf")
    found = solve(read_cbf(tmp_path / "problem.cbf"))
    assert found.objective == pytest.approx(oracle(name).value, rel=1e-5)


def test_a_comparison_takes_problems():
    table = compare_solvers({"mine": KINDS["portfolio"]()}, ["native", "scs"], repeats=1)
    assert table["success"].all()
    np.testing.assert_allclose(table["objective"], oracle("portfolio").value, rtol=1e-5)


def test_what_no_report_covers_is_refused():
    whole = cp.Variable(integer=True)
    with pytest.raises(ValueError, match="integer variables"):
        solve(cp.Problem(cp.Minimize(whole), [whole >= 0.5]))
    with pytest.raises(cp.DCPError):
        solve(cp.Problem(cp.Maximize(cp.square(cp.Variable()))))
