"""The HiGHS backend, and programs with binaries."""

from itertools import product

import numpy as np
import pytest
from pytest import approx

from conicsvm import Assembler, BackendError, available_backends, check_backend, solve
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
    for refused in (program, program.program):
        with pytest.raises(BackendError, match="refused its options"):
            solve(refused, "highs", options={"no_such_option": 1})
