"""Optima that were computed independently of this package."""

from pathlib import Path

import numpy as np
import pytest
import scs
from sklearn.datasets import load_iris, load_wine

from conicsvm import (
    AllTogether,
    Benson,
    EpsilonConstraint,
    NoClassifierError,
    NotSeparableError,
    ideal_margins,
    imb,
    maximin,
    solve,
)

DNA = np.loadtxt(
    Path(__file__).parents[2] / "benchmarks/data/dna.csv.gz", str, delimiter=",", skiprows=1
)
DATA = {
    "example1": ([[0, 1], [1, 0], [2, 0], [0, 2]], [1, 1, 2, 3]),
    "example2": ([[0, 0], [1, 0], [0, 1]], [1, 2, 3]),
    "example3": ([[0, 1], [2, 0], [3, 0], [0, 3]], [1, 1, 2, 3]),
    "wine": load_wine(return_X_y=True),
    "dna": (DNA[:2000, :-1].astype(float), DNA[:2000, -1]),
}
FAR = [[0, 0], [1, 0], [100, 100]], [1, 2, 3]

# f_o, the margins of (O), and each pair's optimum of (ε-P2) with ε at those margins.
OPTIMA = {
    "example1": (12, [0.447214, 0.447214, 1.414214], [0.5, 0.5, 1.414214]),
    "example2": (12, [0.447214, 0.447214, 0.707107], [0.5, 0.5, 0.707107]),
    "example3": (8, [0.485071, 0.894427, 0.948683], [0.5, 1, 2.121320]),
    "wine": (24.861066, [0.362065, 0.428393, 0.291311], [0.387514, 0.945168, 0.308825]),
    "dna": (269.315315, [0.099469, 0.110516, 0.107602], [0.103321, 0.113166, 0.109633]),
}
IMB_ENDS = {
    "example1": [0.5, 0.5, 1.414214],
    "example2": [0.5, 0.5, 0.707107],
    "wine": [0.362065, 0.945166, 0.291311],
    "dna": [0.103321, 0.110516, 0.107602],
}


@pytest.mark.parametrize("name", DATA)
def test_all_together_and_epsilon_constraint(name, backend):
    objective, margins, widest = OPTIMA[name]
    result = solve(AllTogether(*DATA[name]), backend)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(objective, rel=1e-5)
    degenerate = name in ("example2", "example3")
    assert result.margins == pytest.approx(margins, rel=1e-3 if degenerate else 1e-5)
    for pair, expected in list(zip(result.pairs, widest, strict=True))[: 1 if name == "dna" else 3]:
        wider = solve(EpsilonConstraint(*DATA[name], pair=pair, epsilon=result.margins), backend)
        assert wider.status == "optimal"
        assert wider.objective == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", IMB_ENDS)
def test_imb(name, backend):
    result = imb(*DATA[name], backend=backend)
    assert result.status == "optimal"
    assert 1 <= result.steps <= 10
    assert result.margins == pytest.approx(IMB_ENDS[name], rel=1e-3)
    assert (result.margins >= result.history[0] * (1 - 1e-5)).all()


def test_ideal_margins():
    assert ideal_margins(*DATA["wine"]) == pytest.approx([0.387514, 1.328808, 0.308825], rel=1e-5)


@pytest.mark.parametrize(("name", "expected"), [("wine", 0.308825), ("dna", 0.107534)])
def test_maximin(name, expected):
    result = maximin(*DATA[name])
    assert result.status == "optimal"
    assert result.objective == result.margins.min() == pytest.approx(expected, rel=1e-5)


def test_soft_all_together(standardised_iris, backend):
    result = solve(AllTogether(*standardised_iris, C=1.0), backend)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(66.931481, rel=1e-6)


def test_soft_imb_agrees_across_backends(standardised_iris, backend):
    result = imb(*standardised_iris, C=1.0, backend=backend)
    gains = result.margins / result.history[0]
    assert result.status == "optimal"
    assert gains.min() >= 1 - 1e-5
    assert gains.max() >= 1.4
    assert result.margins == pytest.approx(imb(*standardised_iris, C=1.0).margins, rel=1e-3)
    assert solve(Benson(*standardised_iris, start=result)).objective / 3 < 1e-4


def test_a_far_class_needs_no_constant(backend):
    epsilon = solve(AllTogether(*FAR), backend).margins
    result = solve(EpsilonConstraint(*FAR, pair=(1, 3), epsilon=epsilon), backend)
    assert (result.status, result.bound_binding) == ("optimal", False)
    assert result.objective == pytest.approx(70.7107, rel=1e-5)
    assert imb(*FAR, backend=backend).status == "optimal"


def test_the_papers_constant_is_reported_when_it_binds():
    start = solve(AllTogether(*FAR))
    low, high = (
        solve(EpsilonConstraint(*FAR, pair=(1, 3), epsilon=start.margins, sigma_bound=bound))
        for bound in (10, 1000)
    )
    assert (low.objective, low.bound_binding) == (pytest.approx(7.775, rel=1e-3), True)
    assert (high.objective, high.bound_binding) == (pytest.approx(70.7107, rel=1e-5), False)
    assert solve(Benson(*FAR, start=start, sigma_bound=10)).bound_binding
    X, y = DATA["example1"]
    assert not solve(Benson(X, y, start=solve(AllTogether(X, y)), sigma_bound=10)).bound_binding


def test_epsilon_rounded_up_is_still_met(backend):
    model = EpsilonConstraint(*DATA["example1"], pair=(1, 2), epsilon=[0.5, 1.414214])
    assert solve(model, backend).objective == pytest.approx(0.5, rel=1e-5)


def test_an_impossible_epsilon_names_the_ideal_margin(backend):
    result = solve(EpsilonConstraint(*DATA["wine"], pair=(0, 1), epsilon={(2, 1): 0.4}), backend)
    assert result.status == "infeasible"
    with pytest.raises(NoClassifierError, match=r"\(1, 2\) has ε = 0.4 and ideal margin 0.30882"):
        _ = result.classifier


def test_inseparable_data_come_with_a_witness(backend):
    X, y = load_iris(return_X_y=True)
    result = solve(AllTogether(X, y), backend)
    assert result.status == "infeasible"
    with pytest.raises(NotSeparableError, match="C=") as caught:
        _ = result.classifier
    rows = caught.value.rows
    assert caught.value.classes == (1, 2)
    assert len(rows) <= 2 * 5 + 1
    assert solve(AllTogether(X[rows], y[rows])).status == "infeasible"


def test_the_witness_for_dna_is_its_conflicting_pair():
    with pytest.raises(NotSeparableError) as caught:
        _ = imb(DNA[:, :-1].astype(float), DNA[:, -1]).classifier
    assert caught.value.rows == [2674, 2960]


@pytest.mark.parametrize("C", [None, 1.0])
def test_the_compiled_tuple_goes_straight_to_a_solver(C):
    model = AllTogether(*DATA["wine"], C=C)
    A, b, c, K = model.compile()
    cone = {"z": K.zero, "l": K.nonneg, "q": list(K.soc)}
    x = scs.solve({"A": A, "b": b, "c": c}, cone, eps_abs=1e-8, eps_rel=1e-8, verbose=False)["x"]
    assert model.decode(x).coef == pytest.approx(solve(model).classifier.coef, abs=1e-3)
