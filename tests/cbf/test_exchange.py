"""Files with a planted optimum, in every cone of the format; and models written and read back."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import milp

from conicsvm import AllTogether, Assembler, Benson, ConeProgram, Cones, solve
from conicsvm.cbf import CbfError, read_cbf, write_cbf
from conicsvm.conic import BinaryProgram

NAMES = ["F", "L+", "L-", "L=", "Q", "QR", "EXP", "EXP*", "POW", "POW*"]


def complementary(name, random, weights):
    """A cone's name in the file, a point of its boundary, and a normal there in the dual cone."""
    v = random.normal(size=random.integers(0, 3))
    if name.startswith("POW"):
        given = random.uniform(0.5, 3, random.integers(1, 5))
        alpha, u = given / given.sum(), random.uniform(0.5, 2, given.size)
        mean, direction = np.prod(u**alpha), v / np.linalg.norm(v)
        pair = np.r_[u, mean * direction], np.r_[alpha * mean / u, -direction]
        pair = pair if v.size else (np.r_[0, u[1:]], np.eye(u.size)[0])
        weights[name].append(given)
        name = f"@{len(weights[name]) - 1}:{name}"
    elif name.startswith("EXP"):
        r = random.uniform(-1, 1)
        pair = [np.exp(r), 1, r], [1, (r - 1) * np.exp(r), -np.exp(r)]
    else:
        norm = np.linalg.norm(v)
        pair = {
            "F": ([1, -2], [0, 0]),
            "L=": ([0, 0], [1, -2]),
            "L+": ([1, 0], [0, 2]),
            "L-": ([-1, 0], [0, -2]),
            "Q": (np.r_[norm, v], np.r_[norm, -v]),
            "QR": (np.r_[1, norm**2 / 2, v], np.r_[norm**2 / 2, 1, -v]),
        }[name]
    return name, *(pair[::-1] if name.endswith("*") else pair)


def planted(variables, constraints, sides, sign, seed):
    """A problem whose optimality conditions hold at a known point: text, objective, optimum."""
    random, weights = np.random.default_rng(seed), {"POW": [], "POW*": []}
    var = [complementary(name, random, weights) for name in variables]
    con = [complementary(name, random, weights) for name in constraints]
    x, reduced, g, y = (
        np.concatenate([each[n] for each in part]) for part in (var, con) for n in (1, 2)
    )

    def symmetric(*shape):
        matrices = random.normal(size=shape)
        return matrices + matrices.swapaxes(-1, -2)

    def orthogonal(side):
        v = random.normal(size=side)
        return np.outer(v, v), v @ v * np.eye(side) - np.outer(v, v)

    (X, S), (G, Y) = map(orthogonal, sides)
    A, F, H = (
        random.normal(size=(g.size, x.size)),
        symmetric(g.size, *X.shape),
        symmetric(x.size, *G.shape),
    )
    c, C = reduced + y @ A + np.tensordot(H, Y), S + np.tensordot(y, F, 1)

    def lines(keyword, values):
        is_matrix = keyword[-6] in "FHD"
        # An entry off the diagonal may come from either triangle.
        kept = [
            f"{' '.join(map(str, place))} {value}"
            for place, value in np.ndenumerate(values)
            if not is_matrix
            or (place[-2] >= place[-1]) == (sum(place[-2:]) % 3 > 0 or place[-2] == place[-1])
        ]
        return [keyword, len(kept), *kept]

    text = ["VER", 3, "OBJSENSE", "MIN" if sign > 0 else "MAX"]
    for name, cones in weights.items():
        text += [f"{name}CONES", f"{len(cones)} {sum(map(len, cones))}"]
        text += [number for cone in cones for number in (len(cone), *cone)]
    for keyword, part, side in [("VAR", var, sides[0]), ("CON", con, sides[1])]:
        text += [
            f"PSD{keyword}",
            1,
            side,
            keyword,
            f"{sum(len(s) for _, s, _ in part)} {len(part)}",
        ]
        text += [f"{name} {len(s)}" for name, s, _ in part]
    text += [*lines("OBJACOORD", sign * c), *lines("OBJFCOORD", sign * C[None]), "OBJBCOORD", 7]
    text += lines("ACOORD", A) + lines("FCOORD", F[:, None]) + lines("HCOORD", H[None])
    text += lines("BCOORD", g - A @ x - np.tensordot(F, X))
    text += lines("DCOORD", (G - np.tensordot(x, H, 1))[None])

    def objective(x, X):
        return sign * (c @ x + np.sum(C * X)) + 7

    return "\n".join(map(str, text)), objective, objective(x, X)


def assert_read_and_rewritten(folder, text, objective, optimum):
    (folder / "given.cbf").write_text(text)
    problem = read_cbf(folder / "given.cbf")
    write_cbf(problem, folder / "again.cbf.gz")
    again = read_cbf(folder / "again.cbf.gz")
    np.testing.assert_allclose(again.program.A.toarray(), problem.program.A.toarray(), rtol=1e-15)
    for each in (again, problem):
        solution = solve(each, tol=1e-5)
        assert solution.objective == pytest.approx(optimum, rel=1e-5, abs=1e-5)
    x, (X,) = problem.decode(solution.x)
    assert objective(x, X) == pytest.approx(solution.objective)


@pytest.mark.parametrize("name", NAMES)
def test_each_cone_has_its_meaning(tmp_path, name):
    for seed in range(4):
        case = planted([name, "F"], [name] * 2, (2, 3), (-1) ** seed, seed)
        assert_read_and_rewritten(tmp_path, *case)


cone_lists = st.lists(st.sampled_from(NAMES), min_size=1, max_size=5)


@settings(max_examples=30)
@given(
    cone_lists,
    cone_lists,
    st.tuples(*[st.integers(1, 4)] * 2),
    st.sampled_from([1, -1]),
    st.integers(0, 999),
)
def test_mixed_cones_keep_their_optimum(tmp_path, variables, constraints, sides, sign, seed):
    assert_read_and_rewritten(tmp_path, *planted(variables, constraints, sides, sign, seed))


@pytest.fixture
def rewritten(tmp_path):
    def write_and_read(model):
        write_cbf(model, tmp_path / "model.cbf")
        return read_cbf(tmp_path / "model.cbf")

    return write_and_read


@pytest.mark.parametrize("C", [None, 0.1])
def test_a_model_keeps_its_objective_and_its_classifier(rewritten, wine, backend, C):
    model = AllTogether(*wine, C=C)
    own, solution = solve(model), solve(rewritten(model), backend)
    assert solution.objective == pytest.approx(own.objective, rel=1e-5)
    np.testing.assert_allclose(model.decode(solution.x).coef, own.classifier.coef, atol=2e-3)


def test_a_maximised_model_stays_so(rewritten, wine):
    model = Benson(*wine, start=solve(AllTogether(*wine)))
    assert (problem := rewritten(model)).maximize
    assert solve(problem).objective == pytest.approx(solve(model).objective, rel=1e-5)


@pytest.mark.parametrize("size", [1e-4, 1.0, 1e5])
def test_a_quadratic_keeps_its_value_and_constant_at_any_scale(rewritten, size):
    model = Assembler()
    x = model.variable(2)
    model.require_nonneg(x.sum() - 5 * size)
    model.minimize(size**2, squares=x - [size, 0])  # the nearest point is (3, 2) times the size
    solution = solve(rewritten(model.build()))
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(9 * size**2, rel=1e-5, abs=0)


def test_a_program_needs_no_constraints(rewritten):
    program = ConeProgram(np.zeros((0, 1)), [], [-4.0], Cones(), P=[[2.0]])
    assert solve(rewritten(program)).objective == pytest.approx(-4)
    assert solve(rewritten(ConeProgram(np.zeros((0, 1)), [], [1.0], Cones()))).status == "unbounded"


def test_what_cannot_be_written_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "kept.cbf").write_text("kept")
    with pytest.raises(TypeError, match="A list is neither"):
        write_cbf([1.0], path)
    assert path.read_text() == "kept"


@pytest.mark.parametrize("scale", [None, -2.0])
def test_binaries_are_written_as_bounded_integers(scale, tmp_path):
    model = Assembler()
    sand, taken = model.variable(), model.variable(3)
    model.require(taken @ [4, 3, 2] + sand == 5.5, sand >= 0)
    model.minimize(1 - taken @ [5, 4, 3] - sand / 10)
    binary, path = BinaryProgram(model.build(), taken), tmp_path / "knapsack.cbf"
    write_cbf(SimpleNamespace(program=binary, objective_scale=scale) if scale else binary, path)
    with pytest.raises(CbfError, match="integer variables"):
        read_cbf(path)
    read = read_cbf(path, relax_integers=True)
    assert read.integers == (1, 2, 3)
    # The two small items and an eighth of the large one; in whole items, the two and some sand.
    assert solve(read).objective == pytest.approx((1 - 7 - 5 / 8) * (scale or 1))
    A, b, c, cones = read.compile()
    rows = A, np.where(np.arange(b.size) < cones.zero, b, -np.inf), b
    whole = milp(c, integrality=[0, 1, 1, 1], bounds=(-np.inf, np.inf), constraints=rows)
    assert whole.x == pytest.approx([0.5, 0, 1, 1])


def test_the_bounds_of_binaries_leave_other_cones_as_they_are(tmp_path):
    model = Assembler()
    x = model.variable(3)
    model.require(model.norm(x[1:]) <= 5)
    model.minimize(-10 * x[1] - x[2], squares=x[0] + 2)
    write_cbf(BinaryProgram(model.build(), x[:2]), tmp_path / "mixed.cbf")
    relaxed = solve(read_cbf(tmp_path / "mixed.cbf", relax_integers=True))
    assert relaxed.objective == pytest.approx(4 - 10 - 24**0.5)
