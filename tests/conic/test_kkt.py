import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conicsvm import AllTogether, ConeProgram, Cones, solve
from conicsvm.conic import check_infeasibility, check_ray, check_solution

seeds = st.integers(0, 10_000)


def planted(seed):
    """A program over every kind of cone, with its exact solution."""
    random = np.random.default_rng(seed)
    cones = Cones(2, 8, (3, 4), (3,), 3, (0.2, 0.5, 0.9))
    A, x = random.normal(size=(cones.size, 5)), random.normal(size=5)
    point = random.normal(size=cones.size)
    s = cones.project(point)
    y = s - point
    return ConeProgram(A, A @ x + s, -x - A.T @ y, cones, np.eye(5)), x, y, s


@given(seeds)
def test_an_exact_solution_passes(seed):
    program, *solution = planted(seed)
    assert check_solution(program, *solution, tol=1e-10).passed


@given(seeds, st.integers(0, 2))
def test_a_perturbed_solution_is_rejected(seed, which):
    program, *solution = planted(seed)
    solution[which][seed % solution[which].size] += 1e-3
    assert not check_solution(program, *solution, tol=1e-6).passed


@given(seeds)
def test_a_solvable_program_has_no_certificate(seed):
    program, x, y, _ = planted(seed)
    for sign in (1, -1):
        assert not check_infeasibility(program, sign * y, 1e-6).passed
        assert not check_ray(program, sign * x, 1e-6).passed


def test_one_huge_row_does_not_hide_a_violated_one():
    program = ConeProgram([[1, 0], [-1, 0], [0, -1]], [0, -1, -1e6], [0, 1], Cones(nonneg=3))
    x, y = np.array([0.5, 1e6]), np.array([0.0, 0.0, 1.0])
    assert check_solution(program, x, y, np.zeros(3), 1e-6).primal > 0.1


def test_the_gap_is_relative_to_a_tiny_objective():
    program = ConeProgram([[-1]], [-1], [1e-9], Cones(nonneg=1))
    report = check_solution(program, np.array([1.1]), np.array([1e-9]), np.array([0.1]), 1e-6)
    assert report.gap == pytest.approx(0.1 / 1.1)


def test_a_thin_margin_is_not_a_certificate():
    program = AllTogether([[-1, 0], [-1e-6, 1], [1e-6, 1], [1, 0]], [0, 0, 1, 1]).program
    nearly = np.isin(program.rows.sample, [1, 2]).astype(float)
    assert not check_infeasibility(program, nearly, 1e-6).passed


def test_certificates_come_back_normalised(backend):
    infeasible = ConeProgram([[1], [-1]], [0, -5], [1], Cones(nonneg=2))
    assert infeasible.b @ solve(infeasible, backend).y == pytest.approx(-1)
    unbounded = ConeProgram([[-1]], [0], [-5], Cones(nonneg=1))
    assert unbounded.c @ solve(unbounded, backend).x == pytest.approx(-1)
