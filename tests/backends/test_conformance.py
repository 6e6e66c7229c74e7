import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from conicsvm import AllTogether, BackendError, ConeProgram, Cones, check_backend, solve
from conicsvm.conic import get_backend, registry

SDP = ConeProgram([[1], [0], [1]], [1, 0, 1], [-1], Cones(psd=(2,)))


def test_each_backend_conforms(backend):
    ran = check_backend(backend)
    assert {"infeasible cone", "unbounded cone", "hinge slacks"} <= set(ran)
    for case, cone in {"semidefinite": "psd", "exponential": "exp", "power": "power"}.items():
        assert (case in ran) == (cone in get_backend(backend).capabilities)


def test_the_cvxpy_bridge_conforms_and_trains(wine):
    assert {"every cone", "infeasible power"} <= set(check_backend("cvxpy:CLARABEL"))
    result = solve(AllTogether(*wine), "cvxpy:CLARABEL")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(24.861066, rel=1e-5)


def test_an_adapter_with_the_wrong_dual_sign_does_not_conform():
    class Flipped:
        name, capabilities = "flipped", get_backend("clarabel").capabilities

        def solve(self, program, settings):
            answer = get_backend("clarabel").solve(program, settings)
            return replace(answer, y=-answer.y)

    with pytest.raises(AssertionError, match="second-order: inaccurate"):
        check_backend(Flipped())


def test_a_missing_cone_names_the_backends_that_have_it():
    with pytest.raises(BackendError, match=r"no psd cone.*'native' or 'clarabel' or 'scs'"):
        solve(SDP, "highs")
    assert solve(SDP).objective == pytest.approx(-1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gurobi", "Choose from auto, native"),
        ("cvxpy:NOSUCH", "no solver 'NOSUCH'"),
        (3, "not a backend"),
    ],
)
def test_an_unknown_backend_is_refused(name, message):
    with pytest.raises(BackendError, match=message):
        solve(SDP, name)


def test_a_missing_solver_names_the_remedy(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda _: None)
    with pytest.raises(BackendError, match="pip install ecos"):
        registry._load.__wrapped__("ecos")


def test_an_unknown_option_is_refused(backend, wine):
    with pytest.raises(BackendError, match="option"):
        solve(AllTogether(*wine), backend, options={"no_such_option": 1})


def test_a_backend_plugs_in_by_entry_point(tmp_path, monkeypatch, wine):
    (tmp_path / "plugged.py").write_text(
        "from conicsvm_backends.native import NativeBackend\n"
        "class Plugged(NativeBackend):\n    name = 'plugged'\n"
    )
    (info := tmp_path / "plugged-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugged\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[conicsvm.backends]\nplugged = plugged:Plugged\n")
    monkeypatch.syspath_prepend(tmp_path)
    result = solve(AllTogether(*wine), "plugged")
    assert (result.backend, result.status) == ("plugged", "optimal")


@pytest.mark.parametrize("first", ["conicsvm", "conicsvm_backends.native"])
def test_importing_loads_no_solver_or_large_library(first):
    heavy = "{'scs', 'ecos', 'clarabel', 'cvxpy', 'sklearn', 'pandas', 'matplotlib'}"
    code = f"import {first}, sys; from conicsvm import imb; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_small_fit_loads_no_numba_and_a_display_no_matplotlib_until_it_draws():
    code = (
        "import sys, conicsvm, sklearn.datasets as sets;"
        "conicsvm.GeometricMarginSVC().fit(*sets.load_wine(return_X_y=True));"
        "conicsvm.RegionsDisplay;"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_clarabel_keeps_the_order_of_a_large_semidefinite_block():
    matrix = np.random.default_rng(0).normal(size=(5, 5))
    matrix += matrix.T
    columns, rows = np.triu_indices(5)
    packed = matrix[rows, columns] * np.where(rows == columns, 1, 2**0.5)
    program = ConeProgram(np.c_[rows == columns], packed, [-1], Cones(psd=(5,)))
    assert -solve(program, "clarabel").objective == pytest.approx(np.linalg.eigvalsh(matrix)[0])
