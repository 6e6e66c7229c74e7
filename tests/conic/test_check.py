"""`check`, on points from solvers that are called here and not through a backend."""

import clarabel
import numpy as np
import pytest
from scipy import sparse

from conicsvm import AllTogether, Assembler, Benson, ConeProgram, Cones, check, solve
from conicsvm.conic import conic_form

DISC = ConeProgram([[0, 0], [-1, 0], [0, -1]], [1, 0, 0], [3, 4], Cones(soc=(3,)))
ON_DISC = [-0.6, -0.8], [5, 3, 4], [1, -0.6, -0.8]


def by_scs(A, b, c, K, accuracy=1e-10):
    cone = {"z": K.zero, "l": K.nonneg, "q": list(K.soc), "ep": K.exp}
    settings = {"eps_abs": accuracy, "eps_rel": accuracy, "verbose": False}
    found = pytest.importorskip("scs").solve({"A": A, "b": b, "c": c}, cone, **settings)
    return found["x"], found["y"], found["s"]


def by_clarabel(A, b, c, K, P=None):
    cones = [clarabel.ZeroConeT(K.zero), clarabel.NonnegativeConeT(K.nonneg)]
    cones += [*map(clarabel.SecondOrderConeT, K.soc), *[clarabel.ExponentialConeT()] * K.exp]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_abs, settings.tol_gap_rel = False, 1e-10, 1e-10
    P = sparse.csc_array((c.size, c.size)) if P is None else sparse.triu(P, format="csc")
    found = clarabel.DefaultSolver(P, c, A, b, cones, settings).solve()
    return found.x, found.z, found.s


def by_ecos(A, b, c, K):
    ecos, cone = pytest.importorskip("ecos"), {"l": K.nonneg, "q": list(K.soc)}
    equalities = (A[: K.zero], b[: K.zero]) if K.zero else ()
    settings = {"abstol": 1e-10, "reltol": 1e-10, "verbose": False}
    found = ecos.solve(c, A[K.zero :], b[K.zero :], cone, *equalities, **settings)
    return found["x"], np.concatenate([found["y"], found["z"]]), None


# The objective of each compiles to a norm, to a rotated cone, and to itself.
MODELS = {
    "hard": lambda X, y: AllTogether(X[:100], y[:100]),
    "soft": lambda X, y: AllTogether(X, y, C=1.0),
    "widening": lambda X, y: Benson(X, y, start=solve(AllTogether(X, y, C=1.0))),
}


@pytest.mark.parametrize("solver", [by_scs, by_clarabel, by_ecos])
@pytest.mark.parametrize("name", MODELS)
def test_a_solver_s_optimum_passes_and_a_perturbed_one_fails(name, solver, standardised_iris):
    model = MODELS[name](*standardised_iris)
    x, y, s = solver(*model.compile())
    for subject in (model, model.program, model.compile()):
        assert check(subject, x, y, s).passed
    assert check(model, x, y).passed
    for place in (0, -1):  # the last variable is the one that `compile` may have added
        moved = np.array(x)
        moved[place] += 1e-2
        assert not check(model, moved, y).passed
    assert not check(model, x, np.multiply(y, 1.001), s).passed


def test_a_rough_answer_gets_residuals_of_its_own_size(standardised_iris):
    model = AllTogether(*standardised_iris, C=1.0)
    point = by_scs(*model.compile(), accuracy=1e-3)
    assert not check(model, *point).passed
    assert check(model, *point, tol=0.5).passed


def test_a_point_from_a_solver_that_took_p_is_checked_on_the_quadratic(standardised_iris):
    program = AllTogether(*standardised_iris, C=1.0).program
    x, y, s = by_clarabel(program.A, program.b, program.c, program.cones, program.P)
    report = check(program, x, y, s)
    assert report.passed
    assert report.bound == pytest.approx(solve(program).objective, rel=1e-6)
    assert not check(program, np.multiply(x, 1.001), y).passed


@pytest.mark.parametrize("solver", [by_scs, by_clarabel])
def test_the_added_cone_goes_before_the_exponential_ones(solver):
    model = Assembler()
    x, z = model.variable(), model.variable()
    model.require_exp(x, 1, z)
    model.minimize(z - 2 * x + 7, squares=x)
    program = model.build()
    report = check(program, *solver(*conic_form(program)))
    assert report.passed
    assert report.bound == pytest.approx(solve(program).objective, rel=1e-6)


def test_lists_and_columns_are_vectors():
    assert check(DISC, *ON_DISC, tol=1e-12).passed
    assert check(DISC, *(np.c_[vector] for vector in ON_DISC), tol=1e-12).passed


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e300])
def test_a_point_that_is_not_finite_fails(which, value):
    point = [np.array(vector, dtype=float) for vector in ON_DISC]
    point[which][1] = value
    assert check(DISC, *point).worst == np.inf
    assert which == 2 or check(DISC, *point[:2]).worst == np.inf


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((DISC, [0], [0, 0, 0]), ValueError, "x has 1 entries, but A has 2 columns"),
        ((DISC, [0, 0], [0, 0]), ValueError, "y has 2 entries, but A has 3 rows"),
        ((DISC, [0, 0], [0, 0, 0], [0]), ValueError, "s has 1 entries"),
        ((DISC, np.eye(2), [0, 0, 0]), ValueError, "x must be a vector"),
        ((DISC, None, [0, 0, 0]), TypeError, "x must hold real numbers, but it is None"),
        ((DISC, [0, 0], [1j, 0, 0]), TypeError, "y must hold real numbers"),
        ((DISC, *ON_DISC, 0.0), ValueError, "tol must lie between"),
        (("disc", *ON_DISC), TypeError, "not a str"),
        (((np.eye(2), [1, 1], [1, 1], Cones(1, 1)), [0, 0], [0]), ValueError, "1 equalities come"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        check(*arguments)
