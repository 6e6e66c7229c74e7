"""The HiGHS backend, and programs with binaries."""

import os
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import stress_binary
from pytest import approx

from conicsvm import Assembler, BackendError, available_backends, check, check_backend, solve
from conicsvm.conic.binary import BinaryProgram


def knapsack(values, sizes, room):
    """Whole items, and sand of worth 0.1 for the room that they leave."""
    model = Assembler()
    taken, sand = model.variable(len(values)), model.variable()
    fits = model.require_nonneg(room - sizes @ taken - sand)
    model.require_nonneg(sand)
    model.minimize(5 - taken @ values - sand * 0.1)
    return BinaryProgram(model.build(), taken), taken, fits


def test_it_conforms_and_is_listed_only_for_linear_programs():
    assert {"linear", "infeasible rows", "unbounded rows"} <= set(check_backend("highs"))
    assert set(available_backends(linear=True)) - set(available_backends()) == {"highs"}


@pytest.mark.parametrize("backend", ["auto", "highs"])
def test_a_knapsack_against_every_choice(backend):
    values, sizes = np.random.default_rng(0).uniform(1, 2, (2, 9))
    choices = np.array([each for each in product([0, 1], repeat=9) if sizes @ each <= 6])
    objectives = 5 - choices @ values - 0.1 * (6 - choices @ sizes)
    program, taken, fits = knapsack(values, sizes, 6)
    result = solve(program, backend)
    assert (result.status, result.kkt.passed) == ("optimal", True)
    assert [result.objective, result.bound] == approx([objectives.min()] * 2)
    assert result.value(taken).tolist() == choices[objectives.argmin()].tolist()
    assert result.dual(fits) == approx(0.1)


def test_a_search_in_another_process_gives_its_point():
    values = np.arange(1.0, 251)
    program, taken, _ = knapsack(values, np.ones(250), 3.5)
    assert np.flatnonzero(solve(program).value(taken)).tolist() == [247, 248, 249]


def test_a_search_out_of_nodes_keeps_its_point_and_bound():
    random, model = np.random.default_rng(0), Assembler()
    sizes, taken = random.integers(100, size=(3, 18)), model.variable(18)
    model.minimize(model.norm1(sizes @ taken - sizes.sum(axis=1) // 2) + 1)
    result = solve(BinaryProgram(model.build(), taken), max_iter=2)
    assert result.status == "limit"
    assert result.bound < result.objective < np.inf


@pytest.mark.parametrize(("total", "status"), [(0.5, "inaccurate"), (3, "infeasible")])
def test_only_a_certificate_makes_it_infeasible(total, status):
    model = Assembler()
    pair = model.variable(2)
    model.require_zero(pair.sum() - total)
    assert solve(BinaryProgram(model.build(), pair)).status == status


def test_mistakes_are_named():
    program, taken, _ = knapsack(np.ones(2), np.ones(2), 1)
    with pytest.raises(ValueError, match="not an expression"):
        BinaryProgram(program.program, taken.sum())
    with pytest.raises(ValueError, match="places from 0 to 2"):
        BinaryProgram(program.program, [3])
    with pytest.raises(BackendError, match="no binary variables"):
        solve(program, "native")
    with pytest.raises(TypeError, match="No KKT report covers binaries"):
        check(program, np.zeros(3), np.zeros(2))
    for refused in (program, program.program):
        with pytest.raises(BackendError, match="refused its options"):
            solve(refused, "highs", options={"no_such_option": 1})


@pytest.mark.parametrize("unit", [1e-15, 1e-7, 1e-5, 1e12])
def test_the_unit_of_the_costs_changes_no_choice(unit):
    model = Assembler()
    taken = model.variable(3)
    model.require(taken @ [4, 3, 2] <= 5)
    model.minimize(-taken @ [5, 4, 3] * unit)
    result = solve(BinaryProgram(model.build(), taken))
    assert (result.status, result.value(taken).tolist()) == ("optimal", [0, 1, 1])
    assert [result.objective / unit, result.bound / unit] == approx([-7, -7])


@pytest.mark.parametrize("kind", stress_binary.KINDS)
def test_programs_in_bad_units_against_every_choice(kind):
    for seed in range(5):
        case = kind(np.random.default_rng(seed))
        result = case.run()
        assert (result.status, result.objective / case.expected) == ("optimal", approx(1))


def test_costs_that_no_unit_can_resolve_are_not_optimal():
    model = Assembler()
    taken = model.variable(4)
    model.require(taken @ [4, 3, 2, 1] <= 5)
    model.minimize(taken @ [-5e-15, -4e-15, -3e-15, 1e15])
    result = solve(BinaryProgram(model.build(), taken))
    assert result.status == "inaccurate" and result.bound <= -7e-15


def test_decimals_that_fill_the_room_fit():
    model = Assembler()
    taken = model.variable(2)
    model.require(taken @ [0.1, 0.2] <= 0.3)
    model.minimize(-taken.sum())
    result = solve(BinaryProgram(model.build(), taken))
    assert (result.status, result.objective) == ("optimal", -2)


@pytest.mark.parametrize(
    "options", [{"node_limit": 100}, {"mip_rel_gap": 1e-9}, {"maxiter": 100, "presolve": False}]
)
def test_the_search_and_the_lp_each_get_their_own_options(options):
    result = solve(knapsack([5, 4, 3], np.array([4, 3, 2]), 5.5)[0], "highs", options=options)
    assert (result.status, result.objective) == ("optimal", approx(5 - 7 - 0.05))


@pytest.mark.parametrize("options", [{"node_limit": 1}, {"mip_rel_gap": 0.99}])
def test_an_option_that_stops_the_search_is_a_limit(options):
    random, model = np.random.default_rng(0), Assembler()
    sizes, taken = random.integers(100, size=(3, 18)), model.variable(18)
    above = model.variable()  # a constant would not count in the solver's gap
    model.require(above >= model.norm1(sizes @ taken - sizes.sum(axis=1) // 2) + 1)
    model.minimize(above)
    result = solve(BinaryProgram(model.build(), taken), "highs", options=options)
    assert (result.status, result.kkt.passed) == ("limit", True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_worker_does_not_wait_for_its_parents_threads():
    code = """
import os, signal
import numpy as np
from conicsvm import Assembler, solve
from conicsvm.conic import BinaryProgram
from conicsvm_backends import highs

milp = highs.milp  # with the pool that it has on a larger machine
highs.milp = lambda *args, options, **rest: milp(*args, options=options | {"threads": 2}, **rest)
values, sizes = np.random.default_rng(0).uniform(1, 2, (2, 30))
highs.milp(-values, integrality=1, bounds=(0, 1), constraints=(sizes, 0, 12), options={})
model = Assembler()
taken = model.variable(30)
model.require(taken @ sizes <= 12)
model.minimize(-taken @ values)
if not os.fork():
    signal.alarm(30)
    os._exit(solve(BinaryProgram(model.build(), taken)).status != "optimal")
assert os.wait()[1] == 0
"""
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | paths)
