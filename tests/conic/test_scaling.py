"""A verdict depends neither on the units of rows and columns nor on their order."""

import numpy as np
import pytest
import stress_programs
from scipy import optimize, sparse

from conicsvm import AllTogether, ConeProgram, Cones, solve
from conicsvm.conic import Assembler, Features, check_infeasibility, check_ray, check_solution
from conicsvm.conic.quadratic import square_root
from conicsvm.models.coordinates import Coordinates

DOUBLING, FIRST = 2 * np.eye(40, k=-1) - np.eye(40), np.eye(40)[0]

# Minimise cᵀx with Ax ≤ b: A, b, c and the optimum.
PROGRAMS = {
    "rising chain": (DOUBLING, -FIRST, FIRST, 1.0),
    "capped chain": (-DOUBLING, FIRST, -FIRST[::-1], -(2.0**39)),
    "far bound": ([[-1, 0], [0, -1], [0, 1e-8]], [-1, 0, 1], [1, -1e-7], -9.0),
    "tiny free cost": ([[-1, 0]], [-1], [1, 1e-8], -np.inf),
    "tiny empty box": ([[-1, 0], [1, 0], [0, -1]], [-2e-8, 1e-8, -1], [0, 1], np.inf),
    "tiny empty wedge": ([[-1, 2e-8], [1, -1e-8], [0, -1]], [0, 0, -1], [0, 1], np.inf),
    "idle huge bounds": ([[-1, -1], [1, 0], [0, 1], [0, -1]], [-1, 1e15, 1e15, 0], [1, 2], 1.0),
    "empty box of 1e-16": ([[-1, 0], [1, 0], [0, -1]], [-2e-16, 1e-16, -1], [1, 1], np.inf),
    "free cost of 1e-16": ([[-1, 0], [0, 1]], [-1, 1], [1, 1e-16], -np.inf),
    "empty row": ([[-1], [0]], [-1, 0], [1], 1.0),
    "optimum of 0": ([[-1, 0], [0, -1], [1, 1]], [0, 0, 1], [1, 1], 0.0),
}


def linear(A, b, c):
    return ConeProgram(A, b, c, Cones(nonneg=len(b)))


def assert_right(result, optimum):
    assert result.status == {np.inf: "infeasible", -np.inf: "unbounded"}.get(optimum, "optimal")
    assert result.objective == pytest.approx(optimum, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_small_row_or_column_counts(name, backend):
    *parts, optimum = PROGRAMS[name]
    assert_right(solve(linear(*parts)), optimum)
    if (result := solve(linear(*parts), backend, max_iter=5000)).status.verified:
        assert_right(result, optimum)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("seed", range(3))
def test_other_units_and_another_order_give_the_same_answer(name, seed):
    A, b, c, optimum = map(np.array, PROGRAMS[name])
    random = np.random.default_rng(seed)
    rows, columns = (10.0 ** random.uniform(-8, 3, size) for size in A.shape)
    order = random.permutation(len(b))
    program = linear((rows[:, None] * A * columns)[order], (rows * b)[order], c * columns)
    assert_right(solve(program), float(optimum))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_small_row_or_column_counts_beside_sample_rows(name, backend):
    A, b, c, optimum = map(np.array, PROGRAMS[name])
    model = Assembler([[1.0], [2.0]], scores=1)
    x = model.variable(len(c))
    for row, bound in zip(A, b, strict=True):
        model.require_nonneg(bound - (x * row).sum())
    model.sample_rows([0, 1], mix=[1], at_least=1)
    model.minimize((x * c).sum() + model.weights.sum())
    if (result := solve(model.build(), backend, max_iter=2000)).status.verified:
        assert_right(result, float(optimum) + 1)


def network(free_share, size=60):
    """A shortest path as an LP. All but two entries of b are 0, and so are some of the costs."""
    random = np.random.default_rng(0)
    tails = np.tile(np.arange(size), 3)
    heads = (tails + np.repeat([1, 3, 7], size)) % size
    E, identity = np.eye(size)[:, tails] - np.eye(size)[:, heads], np.eye(3 * size)
    b = np.zeros(4 * size + 1)
    b[0], b[size // 2] = 1, -1
    c = random.uniform(1, 2, 3 * size) * (random.random(3 * size) > free_share)
    optimum = optimize.linprog(c, A_eq=E, b_eq=b[:size]).fun
    A = np.vstack([E, np.zeros(3 * size), -identity])
    return {"A": A, "b": b, "c": c, "P": 0 * identity}, Cones(size + 1, 3 * size), optimum


@pytest.mark.parametrize("free_share", [0.1, 0.8], ids=["costly", "optimum of 0"])
@pytest.mark.parametrize("level", [1e-30, 1e-15])
@pytest.mark.parametrize("where", ["A", "b", "c", "P", "AbcP"])
def test_rounding_noise_changes_neither_the_units_nor_the_answer(where, level, free_share):
    parts, cones, optimum = network(free_share)
    clean, random = ConeProgram(cones=cones, **parts).equilibration, np.random.default_rng(1)
    for name in where:
        noise = level * random.normal(size=parts[name].shape) * (parts[name] == 0)
        if name == "A":
            noise *= parts["A"].any(axis=1, keepdims=True) & (random.random(noise.shape) < 0.05)
        parts[name] = parts[name] + (np.diag(np.abs(noise[0])) if name == "P" else noise)
    program = ConeProgram(cones=cones, **parts)
    assert_right(result := solve(program), optimum)
    assert len(result.attempts) == 1
    assert np.ptp(np.log2(program.equilibration.columns / clean.columns)) <= 2
    assert program.equilibration.is_mild


@pytest.mark.parametrize("where", ["A", "b", "c", "P", "AbcP"])
@pytest.mark.parametrize("seed", range(4))
def test_rounding_noise_in_other_units_leaves_a_planted_optimum(where, seed):
    case = stress_programs.noisy_optimum(np.random.default_rng(seed), where)
    assert_right(case.run(), case.expected)


def test_noise_that_wide_columns_make_look_real_is_found():
    case = stress_programs.noise_everywhere(np.random.default_rng([251, *b"noise_everywhere"]))
    assert_right(case.run(), case.expected)


def test_noise_neither_proves_infeasibility_nor_hides_it():
    def program(gap):  # x₀ = x₁ twice over, and x₀ + x₁ ≥ 1
        return ConeProgram([[1, -1], [-1, 1], [-1, -1]], [1e-17, -gap, -1], [1, 1], Cones(2, 1))

    assert_right(solve(program(3e-17)), 1.0)
    assert not check_infeasibility(program(3e-17), np.array([1.0, 1.0, 0.0]), 1e-6).passed
    assert_right(solve(program(1e-5)), np.inf)


def test_a_tiny_bound_on_an_exponential_is_not_noise():
    # The largest x with exp(x) ≤ z ≤ e⁻⁴⁰ and x ≤ −39.
    A, b = [[1, 0], [0, 1], [-1, 0], [0, 0], [0, -1]], [-39, np.exp(-40), 0, 1, 0]
    assert_right(solve(ConeProgram(A, b, [-1, 0], Cones(nonneg=2, exp=1))), 40.0)


def test_near_answers_are_rejected():
    def program(name):
        return linear(*PROGRAMS[name][:3])

    def passes(name, x, y):
        posed, x = program(name), np.array(x, dtype=float)
        s = np.maximum(posed.b - posed.A @ x, 0.0)
        return check_solution(posed, x, np.array(y, dtype=float), s, 1e-6).passed

    assert not check_infeasibility(program("rising chain"), 0.5 ** np.arange(40), 1e-6).passed
    assert not check_ray(program("capped chain"), 2.0 ** np.arange(40), 1e-6).passed
    assert passes("far bound", [1, 1e8], [1, 0, 10])
    assert not passes("far bound", [1, 0], [1, 0, 0])
    assert not passes("tiny free cost", [1, 0], [1])
    assert not passes("tiny empty box", [1.5e-8, 1], [0, 0, 1])
    assert not passes("tiny empty wedge", [1.5e-8, 1], [0, 0, 1])


def test_a_solution_that_fades_away_is_verified(backend):
    # The least ‖x‖ with x₀ = 1 and xᵢ₊₁ = xᵢ/2, whose tail is lost in any solver's noise.
    size = 100
    steps = sparse.eye_array(size, size + 1) - sparse.eye_array(size, size + 1, k=-1) / 2
    A = sparse.vstack([steps, -sparse.csr_array(np.roll(np.eye(size + 1), 1, axis=0))])
    b, c = np.eye(1, 2 * size + 1), np.eye(size + 1)[-1]
    assert_right(solve(ConeProgram(A, b, c, Cones(size, 0, (size + 1,))), backend), (4 / 3) ** 0.5)


def test_clearing_keeps_a_vector_in_its_cone():
    cones, vector = Cones(nonneg=1, soc=(2,), psd=(2,)), np.array([1, 3, 2, 4, 1, 9.0])
    assert cones.envelope(vector).tolist() == pytest.approx([1, 3, 3, 4, 6, 9])
    assert cones.cleared(vector, np.arange(6) == 2).tolist() == [1, 0, 0, 4, 1, 9]
    assert cones.cleared(vector, np.arange(6) == 4).tolist() == [1, 3, 2, 0, 0, 9]


@pytest.mark.parametrize(
    "P", [[[1e12, 1], [1, -1]], [[1e12, 1], [1, 0]], [[1e12, 2], [2, 1e-12]], [[1e14, 1], [2, 1]]]
)
def test_a_large_entry_does_not_excuse_a_bad_quadratic(P):
    with pytest.raises(ValueError, match="P must be"):
        ConeProgram(np.eye(2), [1, 1], [0, 0], Cones(nonneg=2), P)


def test_a_square_root_keeps_a_small_variable():
    P = np.array([[1e12, 0.5], [0.5, 1e-12]])
    root = square_root(sparse.csc_array(P))
    np.testing.assert_allclose((root.T @ root).toarray(), P, rtol=1e-12)


@pytest.mark.parametrize("shuffled", [False, True])
def test_row_order_does_not_change_a_status(shuffled):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(12_000, 3)), random.integers(2, size=12_000)
    X[::2, 0] = 0.0
    order = random.permutation(len(X)) if shuffled else slice(None)
    assert solve(AllTogether(X[order], y[order])).status == "infeasible"


def test_sizes_and_centres_come_from_all_rows():
    X = np.full((30_000, 3), [0.0, 1e6, 0.1])
    X[1, 0], X[::4, 1] = 5.0, 1e6 + 4
    np.testing.assert_allclose(Features.of(X).sizes, np.sqrt((X**2).mean(axis=0)))
    assert Coordinates.centred(X).origin.tolist() == [0.0, 1e6 + 1, 0.1]
