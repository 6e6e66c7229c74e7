"""Bad input is refused with its cause, and awkward input gives the same answer as plain input."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import ortho_group

from conicsvm import AllTogether, Benson, Classifier, EpsilonConstraint, imb, solve
from conicsvm.multiclass.starts import unless_widenable

X = np.array([[0.0, 1], [2, 0], [3, 0], [0, 3]])
y = [1, 1, 2, 3]
WRONG = Classifier([[1, 0], [0, 1], [0, 0]], [0, 0, 0], [1, 2, 3])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AllTogether(np.where(X == 2, np.nan, X), y), "NaN at row 1, column 0"),
        (
            lambda: AllTogether(sparse.csr_array(np.where(X == 2, np.inf, X)), y),
            "infinity at row 1",
        ),
        (lambda: AllTogether([["a", "b"]] * 4, y), "numbers only"),
        (lambda: AllTogether(X[:, 0], y), "one row per sample"),
        (lambda: AllTogether(X, [1, 1, 1, 1]), "At least 2 classes"),
        (lambda: AllTogether(X, y[:3]), "4 rows, but y has 3"),
        (lambda: AllTogether(X, [1, 2, np.nan, 1]), "NaN at row 2"),
        (lambda: AllTogether(X, ["a", None, "b", "a"]), "sortable"),
        (lambda: AllTogether(X, y, C=0), "C must be positive"),
        (lambda: AllTogether(X, y, sample_weight=[1, -1, 1, 1]), "at least 0"),
        (lambda: AllTogether(np.zeros((5000, 1)), np.arange(5000)), "5,000 classes.*an ID.*GB"),
        (lambda: EpsilonConstraint(X, y, pair=(0, 1), epsilon=0.1), r"labels of \[1, 2, 3\]"),
        (lambda: EpsilonConstraint(X, y, pair=(1, 2), epsilon=[1] * 4), "each of the 3 pairs"),
        (
            lambda: EpsilonConstraint(X, y, pair=(1, 2), epsilon=0, budgets=2),
            "do not tell the pair",
        ),
        (lambda: Benson(X, y, start=WRONG), "no positive margin between"),
        (lambda: AllTogether(np.zeros((10**6, 1)), np.arange(10**6) % 10**5), "GB.*Merge classes"),
        (lambda: imb(X, y, weights=0), "not all 0"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def wide_indices(matrix):
    matrix = sparse.hstack([matrix, sparse.csr_array((len(matrix), 300_000))], format="csr")
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.uint8),
        lambda X: X + 1e9,
        lambda X: np.broadcast_to(X.repeat(2, axis=1)[:, ::2], X.shape),
        lambda X: np.c_[X, np.full(4, 7.0)],
        lambda X: X @ ortho_group.rvs(50, random_state=0)[:2],
        wide_indices,
    ],
)
def test_other_forms_of_the_same_data_give_the_same_margins(change):
    result = imb(change(X), y)
    assert result.status == "optimal"
    assert result.margins == pytest.approx(imb(X, y).margins, rel=1e-3)


def test_weights_equal_repeats_and_can_empty_a_class(standardised_iris):
    features, labels = standardised_iris
    weights = np.random.default_rng(0).integers(3, size=150)
    labels = np.where(weights == 0, 9, labels)
    weighted = imb(features, labels, C=1.0, sample_weight=weights)
    repeated = imb(features.repeat(weights, axis=0), labels.repeat(weights), C=1.0)
    assert weighted.classifier.classes.tolist() == [0, 1, 2]
    assert weighted.margins == pytest.approx(repeated.margins, rel=1e-4)


def test_very_uneven_weights_keep_their_budgets(standardised_iris):
    features, labels = standardised_iris
    result = imb(features, labels, C=1.0, sample_weight=np.where(labels == 1, 1e3, 1e-4))
    assert result.status == "optimal"
    assert (result.margins >= result.history[0] * (1 - 1e-5)).all()


def test_an_indistinct_pair_is_held_while_the_others_widen():
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2, 3], [60, 3, 40, 40])
    features = random.normal(size=(143, 2)) + np.array([[0, 0], [0, 0], [4, 0], [9, 6]])[labels]
    result = imb(features, labels, C=1.0)
    assert result.status == "optimal"
    assert (0, 1) in result.indistinct_pairs
    assert (result.margins >= result.history[0] * (1 - 1e-5)).all()
    assert (result.margins > 1.1 * result.history[0]).any()


@pytest.mark.parametrize("half_width", [1e-4, 1e-6])
def test_a_thin_margin_is_found(half_width):
    points = np.random.default_rng(0).normal(size=(200, 3))
    points[:2] = [[1e-12, 0, 0], [-1e-12, 0, 0]]
    points[:, 0] += np.sign(points[:, 0]) * half_width
    result = solve(
        AllTogether(points @ ortho_group.rvs(3, random_state=0), points[:, 0] > 0), "native"
    )
    assert result.status == "optimal"
    assert result.margins[0] == pytest.approx(half_width, rel=1e-5)


def test_a_memory_mapped_file_is_never_copied(tmp_path):
    random = np.random.default_rng(0)
    mapped = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (200_000, 100))
    mapped[:] = random.random(mapped.shape, dtype=np.float32)
    labels = mapped[:, 0] > 0.5
    mapped[:, 0] += 0.2 * labels
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    result = solve(AllTogether(mapped, labels))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.status == "optimal"
    assert result.margins[0] == pytest.approx(0.1, rel=1e-2)
    assert peak < mapped.nbytes


def test_imb_is_not_optimal_where_it_cannot_start():
    base = solve(AllTogether(X, y))
    flat = replace(base, point=replace(base.point, margins=np.array([0.5, np.nan, 1.0])))
    assert unless_widenable(base) is None
    assert unless_widenable(flat).status == "inaccurate"
