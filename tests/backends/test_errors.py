"""What counts as a solver's failure, what as a bad option, and what passes through."""

import subprocess
import sys
from asyncio import CancelledError
from types import SimpleNamespace

import numpy as np
import pytest

from conicsvm import AllTogether, BackendError, ConeProgram, Cones, check_backend, solve
from conicsvm.conic import available_backends, get_backend
from conicsvm.conic.solving import plan
from conicsvm_backends.native import interior_point

LP = ConeProgram(
    [[1, 0], [0, 2], [3, 2], [-1, 0], [0, -1]], [4, 12, 18, 0, 0], [-3, -5], Cones(0, 5)
)
ENTRIES = {
    "native": "conicsvm_backends.native.interior_point.Goal",
    "clarabel": "clarabel.DefaultSolver",
    "ecos": "ecos.solve",
    "scs": "scs.SCS",
    "cvxpy:CLARABEL": "clarabel.DefaultSolver",
    "cvxpy:SCS": "scs.solve",
}


class PanicException(BaseException):
    pass


def raising(error):
    def throw(*_, **__):
        raise error

    return throw


def installed(name):
    if ":" not in name and name not in available_backends():
        pytest.skip(f"{name} is not installed")
    return name


@pytest.mark.parametrize("name", ENTRIES)
@pytest.mark.parametrize("error", [TimeoutError, IndexError, CancelledError])
def test_a_callers_exception_or_a_bug_passes_through(name, error, monkeypatch):
    monkeypatch.setattr(ENTRIES[installed(name)], raising(error()))
    with pytest.raises(error):
        solve(LP, name)


def test_a_timeout_that_cvxpy_wraps_passes_through(monkeypatch):
    monkeypatch.setattr("osqp.OSQP.setup", raising(TimeoutError()))
    with pytest.raises(TimeoutError):
        solve(LP, "cvxpy:OSQP", options={"max_iter": 100})


@pytest.mark.parametrize("error", [TimeoutError, CancelledError])
def test_a_callers_exception_passes_through_a_third_party_backend(error):
    other = SimpleNamespace(name="other", capabilities={"nonneg"}, solve=raising(error()))
    with pytest.raises(error):
        solve(LP, other)


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("clarabel", PanicException("index out of bounds")),
        ("cvxpy:CLARABEL", PanicException("index out of bounds")),
        ("ecos", RuntimeError("Internal problem occurred in ECOS")),
        ("scs", ValueError("ScsWork allocation error!")),
    ],
)
def test_a_solvers_own_failure_is_a_status(name, error, monkeypatch):
    monkeypatch.setattr(ENTRIES[installed(name)], raising(error))
    result = solve(LP, name)
    assert result.status == "failed" and str(error) in result.reason


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clarabel", {"max_iter": -1}),
        ("clarabel", {"max_iter": "many"}),
        ("clarabel", {"direct_solve_method": "guess"}),
        ("ecos", {"feastol": -1.0}),
        ("ecos", {"max_iters": -1}),
        ("ecos", {"max_iters": 10**30}),
        ("scs", {"eps_abs": -1.0}),
        ("scs", {"alpha": 3.0}),
        ("scs", {"linear_solver": "guess"}),
        ("scs", {"linear_solver": "cudss"}),
        ("cvxpy:CLARABEL", {"no_such_option": 1}),
        ("cvxpy:SCS", {"max_iters": -1}),
        ("cvxpy:OSQP", {"eps_abs": -1.0}),
        ("cvxpy:OSQP", {"max_iter": "many"}),
    ],
)
def test_a_bad_option_value_is_refused(name, options):
    with pytest.raises(BackendError, match="option"):
        solve(LP, installed(name), options=options)


def test_a_failure_is_not_blamed_on_good_options(monkeypatch):
    import clarabel

    real = clarabel.DefaultSolver

    def fragile(P, *rest):
        return (raising(PanicException()) if P.shape[0] > 1 else real)(P, *rest)

    monkeypatch.setattr(clarabel, "DefaultSolver", fragile)
    assert solve(LP, "clarabel", options={"max_iter": 50}).status == "failed"


def test_clarabel_runs_past_200_iterations():
    result = solve(LP, "clarabel", max_iter=5000, options={"max_step_fraction": 0.05})
    assert result.status == "optimal" and result.objective == pytest.approx(-36)
    assert result.attempts[0].iterations > 200


def test_ecos_is_given_the_whole_iteration_limit(monkeypatch):
    ecos, limits = pytest.importorskip("ecos"), []
    real = ecos.solve
    monkeypatch.setattr(
        ecos, "solve", lambda *a, **k: limits.append(k["max_iters"]) or real(*a, **k)
    )
    solve(LP, "ecos", max_iter=5000)
    assert limits == [5000]


def test_max_iter_overrides_the_native_default(monkeypatch):
    monkeypatch.setattr(interior_point, "RUN", interior_point.RUN._replace(default_iterations=1))
    assert solve(LP, "native", max_iter=100).attempts[0].message == "solved"


def test_a_huge_iteration_limit_is_no_limit(backend):
    assert solve(LP, backend, max_iter=10**12).status == "optimal"


@pytest.mark.parametrize(
    ("A", "b", "status"), [([[1], [-1]], [0, -1], "infeasible"), ([[1], [1]], [0, 1], "unbounded")]
)
def test_the_bridge_settles_infeasible_or_unbounded(A, b, status, monkeypatch):
    from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL

    for own in ("PrimalInfeasible", "DualInfeasible"):
        monkeypatch.setitem(CLARABEL.STATUS_MAP, own, "infeasible_or_unbounded")
    assert solve(ConeProgram(A, b, [1], Cones(nonneg=2)), "cvxpy:CLARABEL").status == status


@pytest.mark.parametrize("name", ["cvxpy:CLARABEL", "cvxpy:OSQP"])
def test_the_bridge_reports_a_limit_with_its_last_point(name):
    result = solve(LP, name, options={"max_iter": 2})
    assert result.status == "limit" and np.isfinite(result.x).all()


def test_a_linear_solver_is_refused_a_quadratic(wine):
    assert get_backend("cvxpy:SCIPY").capabilities == {"zero", "nonneg", "no_certificates"}
    assert "quadratic" in check_backend("cvxpy:CLARABEL")
    assert "quadratic" in get_backend("cvxpy:OSQP").capabilities
    with pytest.raises(BackendError, match=r"no quadratic objective.*'native'"):
        solve(AllTogether(*wine), "cvxpy:SCIPY")
    assert solve(LP, "cvxpy:SCIPY").objective == pytest.approx(-36)


def test_auto_does_without_scs(monkeypatch):
    monkeypatch.setattr(plan, "is_installed", lambda name: name != "scs")
    identity = np.eye(25)[np.triu_indices(25)]
    result = solve(ConeProgram(identity[:, None], identity, [-1], Cones(psd=(25,))))
    assert (result.backend, result.objective) == ("clarabel", pytest.approx(-1))


def test_ecos_is_not_loaded_until_it_solves():
    code = """
import contextlib, sys
from conicsvm import BackendError, ConeProgram, Cones, solve
from conicsvm.cli.main import main
main(["backends"])
program = ConeProgram([[1], [0], [1]], [1, 0, 1], [-1], Cones(psd=(2,)))
solve(program)
with contextlib.suppress(BackendError):
    solve(program, "native")
assert not {"ecos", "_ecos"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
