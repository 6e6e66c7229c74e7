"""What must hold on any separable data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

from conicsvm import (
    AllTogether,
    EpsilonConstraint,
    TrainingSet,
    available_backends,
    geometric_margins,
    ideal_margins,
    imb,
    solve,
)


@st.composite
def separable(draw, fewest=8, most=80):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    centres = random.normal(size=(draw(st.integers(2, 4)), draw(st.integers(2, 5))))
    X = np.vstack(
        [centres, 1.5 * random.normal(size=(draw(st.integers(fewest, most)), centres.shape[1]))]
    )
    distances = np.linalg.norm(X[:, None] - centres, axis=2)
    nearest, second = np.sort(distances, axis=1)[:, :2].T
    clear = (second - nearest > 0.1) | (nearest == 0)
    return X[clear], distances.argmin(axis=1)[clear]


def optimal(model, *arguments, **settings):
    result = solve(model, *arguments, **settings)
    assert result.status == "optimal"
    return result


@given(separable())
def test_margins_are_ordered_and_every_sample_is_right(data):
    result = optimal(AllTogether(*data))
    assert (result.classifier.predict(data[0]) == data[1]).all()
    assert (result.margins >= result.functional_margins * (1 - 1e-6)).all()
    assert (ideal_margins(*data) >= result.margins * (1 - 1e-6)).all()
    assert result.classifier.coef.sum(axis=0) == pytest.approx(0, abs=1e-9)


@given(separable())
def test_the_hybrid_never_falls_below_its_starts(data):
    base = optimal(AllTogether(*data))
    wider = optimal(EpsilonConstraint(*data, pair=base.pairs[-1], epsilon=base.margins))
    best = imb(*data, start=wider.classifier)
    assert best.status == "optimal"
    assert (wider.margins >= base.margins * (1 - 1e-5)).all()
    assert (best.margins >= wider.margins * (1 - 1e-5)).all()
    assert (best.margins <= ideal_margins(*data) * (1 + 1e-6)).all()


@given(separable())
def test_backends_agree(data):
    first, *others = (optimal(AllTogether(*data), name) for name in available_backends())
    for other in others:
        assert other.objective == pytest.approx(first.objective, rel=1e-5)
        assert other.margins == pytest.approx(first.margins, rel=1e-3)


@given(separable(), st.integers(-6, 6), st.integers(0, 100))
def test_margins_follow_the_geometry_alone(data, exponent, seed):
    (X, y), random = data, np.random.default_rng(seed)
    order, factor = random.permutation(len(y)), 10.0**exponent
    moved = (X @ ortho_group.rvs(X.shape[1], random_state=seed) + 1000) * factor
    names = np.array(["d", "c", "b", "a"])[y]
    before, after = optimal(AllTogether(X, y)), optimal(AllTogether(moved[order], names[order]))
    renamed = {
        frozenset(pair): margin for pair, margin in zip(after.pairs, after.margins, strict=True)
    }
    for (p, q), margin in zip(before.pairs, before.margins, strict=True):
        assert renamed[frozenset({"dcba"[p], "dcba"[q]})] == pytest.approx(
            margin * factor, rel=1e-3
        )


@given(separable(2500, 4000), st.sampled_from([None, 0.1, 10.0]))
def test_the_working_set_equals_the_full_solve(data, C):
    model = AllTogether(*data, C=C)
    reduced, full = optimal(model), optimal(model, working_set=False)
    assert reduced.objective == pytest.approx(full.objective, rel=1e-6)


@given(separable(), st.sampled_from([0.03, 1.0]))
def test_the_soft_margin_is_the_largest_that_meets_its_budget(data, C):
    X, y = data
    X = X + np.random.default_rng(0).normal(size=X.shape)
    result = imb(X, y, C=C)
    assert result.status == "optimal"
    assert (result.margins >= result.history[0] * (1 - 1e-5)).all()
    classifier = result.classifier
    assert geometric_margins(classifier, X, y, budgets=result.budgets) == pytest.approx(
        result.margins
    )
    scores = classifier.decision_function(X)
    for (p, q), margin, budget in zip(result.pairs, result.margins, result.budgets, strict=True):
        if (p, q) not in result.indistinct_pairs:
            lead = scores[:, p] - scores[:, q]
            signed = np.append(lead[y == p], -lead[y == q])
            level = margin * np.linalg.norm(classifier.coef[p] - classifier.coef[q])
            assert np.maximum(1 - signed / level, 0).sum() <= budget * (1 + 1e-5) + 1e-9
            assert np.maximum(1 - signed / (1.01 * level), 0).sum() > budget


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_one_hot_columns_are_solved_in_their_span(fit_intercept):
    random = np.random.default_rng(0)
    levels = random.integers(0, 3, (200, 8))
    X, y = np.eye(3)[levels].reshape(200, -1), (levels[:, 0] + (levels[:, 1] > 1)) % 3
    data = TrainingSet(X, y, fit_intercept=fit_intercept)
    assert data.coordinates.features.shape[1] == 17
    # A little noise makes the columns independent, and hardly moves the optimum.
    noisy = TrainingSet(X + 1e-7 * random.normal(size=X.shape), y, fit_intercept=fit_intercept)
    assert noisy.coordinates.features.shape[1] == 24
    reduced, whole = (solve(AllTogether(each, C=1.0)) for each in (data, noisy))
    assert reduced.status == "optimal"
    assert reduced.classifier.coef == pytest.approx(whole.classifier.coef, abs=1e-3)
