"""The scores that training rows would get if they had been left out, without widening again.

On wide data a row's own multiplier is much of its score, so training scores flatter. Three loose
fits of (O), each without a third of the rows, show by how much. A widened classifier is nearly a
linear mix T of (O)'s scores, so its own scores are lowered by T times that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from ..conic.arrays import Floats, Indices, Matrix
from ..models.data import LabelledData
from .tuning import FOLDS

type Scorer = Callable[[Matrix], Floats]
type FoldFit = Callable[[LabelledData], Scorer | None]  # None if a limit stopped it


def row_keys(X: Matrix) -> Floats:
    """A number for each row that equal rows share, and that rounding in X hardly changes."""
    direction = np.random.default_rng(0).normal(size=X.shape[1])
    # Unlike BLAS, einsum gives equal rows equal sums.
    return np.asarray(X @ direction if sparse.issparse(X) else np.einsum("ij,j->i", X, direction))


@dataclass(frozen=True, eq=False)
class Folds:
    """The distinct `rows` of `data`, with their total `weights` and the `fold` of each.

    They are sorted by class and key, and dealt out in turn. So neither the order of the rows nor
    the choice between a weight and a repeat matters. A class's only row is in no fold, marked −1.
    """

    data: LabelledData
    rows: Indices
    weights: Floats
    fold: Indices

    @classmethod
    def of(cls, data: LabelledData, keys: Floats) -> Folds:
        """The folds, given `row_keys`."""
        used = np.flatnonzero(data.codes >= 0)
        order = used[np.lexsort((keys[used], data.codes[used]))]
        is_new = np.append(True, (np.diff(keys[order]) != 0) | (np.diff(data.codes[order]) != 0))
        rows, given = order[is_new], np.ones(keys.size) if data.weights is None else data.weights
        weights = np.add.reduceat(given[order], np.flatnonzero(is_new))
        has_others = np.bincount(data.codes[rows])[data.codes[rows]] > 1
        return cls(
            data, rows, weights, np.where(has_others, np.arange(rows.size) % FOLDS.number, -1)
        )

    @property
    def codes(self) -> Indices:
        """The class of each distinct row."""
        return self.data.codes[self.rows]

    def known_lengths(self) -> Floats:
        """The share of each row's length that it would keep as a new row; usually 1.

        Rows of one length that use every column are TF-IDF on their own vocabulary. A new document
        loses its unknown words and is scaled back to that length, which makes its scores larger.
        """
        X, shares = self.data.X[self.rows].astype(float), np.ones(self.rows.size)
        squares = X * X
        totals = squares.sum(axis=1)
        is_normalised = np.allclose(
            totals[totals > 0], totals.max(), rtol=FOLDS.same_length, atol=0
        )
        if is_normalised and squares.sum(axis=0).all():
            for fold in range(FOLDS.number):
                known = squares @ ((self.fold != fold) @ squares > 0)
                rows = (self.fold == fold) & (known > 0)
                shares[rows] = np.sqrt(known[rows] / totals[rows])
        return shares

    def held_out(self, scores: Floats, fit: FoldFit, n_jobs: int | None) -> Floats | None:
        """The distinct rows' `scores` as if each were left out; None if some fold has no fit."""
        X, codes = self.data.X[self.rows], self.codes

        def scored_without(fold: int) -> Floats | None:
            kept = np.flatnonzero(self.fold != fold)
            score = fit(LabelledData(X[kept], self.data.classes, codes[kept], self.weights[kept]))
            return None if score is None else _centred(score(X))

        found = Parallel(n_jobs, prefer="threads")(
            map(delayed(scored_without), range(FOLDS.number))
        )
        if any(each is None for each in found):
            return None
        left_out = sum(each * (self.fold == fold)[:, None] for fold, each in enumerate(found))
        trained = (sum(found) - left_out) / (FOLDS.number - (self.fold >= 0))[:, None]
        optimism = (trained - left_out) * (self.fold >= 0)[:, None]
        return np.asarray(_centred(scores) - optimism @ _mix(trained, _centred(scores)))


def _centred(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _mix(given: Floats, wanted: Floats) -> Floats:
    """The T for which given · T is nearest to `wanted`, up to a constant."""
    given = given - given.mean(axis=0)
    gram = given.T @ given
    ridge = FOLDS.mix_ridge * gram.diagonal().mean() or 1.0
    return np.asarray(np.linalg.solve(gram + ridge * np.eye(len(gram)), given.T @ wanted))
