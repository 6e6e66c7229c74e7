"""The native backend against Clarabel, on each structure of a hinge program."""

import numpy as np
import pytest

from conicsvm.conic import Assembler, solve


def hinge_model(
    seed, *, scores=1, hard=False, side=0, guess=False, samples=60, price=1.0, l1=False
):
    """Weighted hinges, of which those inside share a slack among the scores."""
    random = np.random.default_rng(seed)
    X, weights = random.normal(size=(samples, 6)), random.uniform(0.5, 2, samples)
    inside = X[:, 0] + random.normal(size=samples) > 0
    model = Assembler(X, scores)
    bias, mix = model.variable(scores), np.eye(scores)
    soft = {"at_least": 1, "price": price}
    model.sample_rows(inside, mix, bias, weight=weights[inside], shared=scores > 1, **soft)
    for score in range(scores):
        rows = np.flatnonzero(~inside)[score::scores]
        model.sample_rows(rows, -mix[score], -bias[score], weight=weights[rows], **soft)
    if hard:
        model.sample_rows([0, 1], mix[0], bias[0], at_least=2)
        model.require_nonneg(model.weights[0, 1:3] - 0.5)
    if side:
        entries = model.weights[0][np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])]
        model.require_psd(entries)
        model.require_psd(np.eye(2) / 2 - entries[:2, :2])
    if guess:
        model.suggest(model.weights, random.normal(size=(scores, 6)))
    if l1:
        model.minimize(model.norm1(model.weights), unit=1.0)
    else:
        model.minimize(squares=model.weights)
    return model


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "structure",
    [
        {},
        {"price": 1e3},
        {"price": 1e-3},
        {"scores": 3},
        {"l1": True},
        {"scores": 2, "hard": True, "guess": True},
        {"side": 3},
        {"side": 3, "samples": 3000},
    ],
    ids=str,
)
def test_the_optimum_is_that_of_clarabel(seed, structure):
    model = hinge_model(seed, **structure)
    program = model.build()
    ours, oracle = solve(program, "native", polish=False), solve(program, "clarabel")
    assert ours.status == "optimal"
    assert ours.objective == pytest.approx(oracle.objective, rel=1e-6)
    assert ours.value(model.weights) == pytest.approx(oracle.value(model.weights), abs=1e-3)


def test_an_infeasible_program_is_proved_so():
    model = hinge_model(0, hard=True)
    model.require_nonneg(-model.weights[0, 1])
    assert solve(model.build(), "native").status == "infeasible"


def test_it_stops_at_the_limit_of_iterations():
    solution = solve(hinge_model(0).build(), "native", max_iter=3)
    assert (solution.status, solution.iterations) == ("limit", 3)


@pytest.mark.parametrize(
    "restrict",
    [
        lambda model: model.require_zero(model.weights[0, 0]),
        lambda model: model.require_norm(model.weights[0], 1.0),
        lambda model: model.sample_rows([0, 1], [1], at_least=1, budget=model.budget(1.0)),
    ],
)
def test_a_matrix_goes_with_the_other_constraints(restrict):
    restrict(model := hinge_model(0, side=3))
    ours, oracle = solve(program := model.build(), "native"), solve(program, "clarabel")
    assert ours.status == oracle.status == "optimal"
    assert ours.objective == pytest.approx(oracle.objective, rel=1e-6)


def test_auto_takes_it_for_a_small_matrix():
    assert [each.backend for each in solve(hinge_model(0, side=3).build()).attempts] == ["native"]
