"""A fit's last step: the shift of its intercepts and its probabilities, from held-out scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.preprocessing import normalize

from ..conic import Solver, Status
from ..conic.arrays import Floats, Matrix, dense
from ..kernels.fit import KernelProblem
from ..models.data import LabelledData
from ..multiclass import AllTogether, NoClassifierError, Result, TrainingSet
from ..multiclass.margins import class_scores
from ..multiclass.widening.methods import Method
from .calibration import HeldOutScores
from .held_out import Folds, Scorer, row_keys
from .tuning import FOLDS


@dataclass(frozen=True, eq=False)
class Correction:
    """For the `result` of a fit to `samples`, whose features were `data`, perhaps under a `kernel`.

    `X` is what the user gave for those samples. The folds get the time that `solver` has left.
    """

    X: Matrix
    samples: LabelledData
    data: TrainingSet
    kernel: KernelProblem | None
    C: float
    result: Result
    solver: Solver
    n_jobs: int | None

    def intercept_shift(self) -> Floats:
        """What to add to the intercepts; zeros where held-out scores show no gain."""
        count = self.samples.classes.size
        if count < 3 or not self._is_flattered() or self._held_out is None:
            return np.zeros(count)
        folds = self._folds
        sizes, means = np.bincount(folds.codes, folds.weights), self._scores.mean(axis=0)
        return self._held_out.intercept_shift(np.column_stack([np.log(sizes), means]))

    def probability_slopes(self, shift: Floats) -> Floats:
        """See `calibration.probabilities`. Without folds, the training scores must serve."""
        assert self.result.point is not None
        folds = self._folds
        scores = self._held_out or HeldOutScores.of(self._scores, folds.codes, folds.weights)
        return scores.slopes(shift, self.result.point.sigma)

    def _is_flattered(self) -> bool:
        """Whether (O) leans on so many of the rows that their scores say little of new ones."""
        (count, width), baseline = self.X.shape, self.result.baseline
        if self.kernel is None:
            # There is at most about one row on a margin for each weight, so tall data end here.
            most = int((self.samples.classes.size - 1) * width / FOLDS.least_share_on_margin)
            if count > most and np.unique(row_keys(self.X[: 2 * most])).size > most:
                return False
        if count < FOLDS.fewest_rows or (rows := self._folds.rows).size < FOLDS.fewest_rows:
            return False
        if self.kernel is None and width >= rows.size:
            return True
        assert baseline is not None
        scores = class_scores(self.data, baseline.classifier)[:, rows]
        leads = scores[self._folds.codes, np.arange(rows.size)] - scores
        least = FOLDS.least_share_on_margin * rows.size
        if (np.abs(leads - 1) < FOLDS.on_margin).any(axis=0).sum() < least:
            return False
        # Categories put many rows on a margin by ties, but no more can bend it than it has weights.
        return self.kernel is not None or (len(scores) - 1) * _rank_bound(self.X[rows]) >= least

    @cached_property
    def _folds(self) -> Folds:
        # A precomputed kernel's columns are in the order of its rows, which is not to matter.
        is_precomputed = self.samples.X is not self.X
        keys = np.asarray(self.X.sum(axis=1)) if is_precomputed else row_keys(self.X)
        return Folds.of(self.samples, keys)

    @cached_property
    def _scores(self) -> Floats:
        """The distinct rows' scores in the fit itself."""
        return class_scores(self.data, self.result.classifier).T[self._folds.rows]

    @cached_property
    def _held_out(self) -> HeldOutScores | None:
        folds = self._folds
        is_held = folds.fold >= 0
        if self.solver.exhausted or not is_held.any():
            return None
        if (scores := folds.held_out(self._scores, self._fit_fold, self.n_jobs)) is None:
            return None
        if self.kernel is None:
            intercept = self.result.classifier.intercept
            scores = (scores - intercept) / folds.known_lengths()[:, None] + intercept
        return HeldOutScores.of(scores[is_held], folds.codes[is_held], folds.weights[is_held])

    def _fit_fold(self, rows: LabelledData) -> Scorer | None:
        """(O) on "auto", so that the shift is the same whichever backend made the fit."""
        if not (seconds := self.solver.seconds_left):
            return None
        solver = Solver(tol=FOLDS.tol, time_limit=seconds if seconds < np.inf else None)
        if self.kernel is None:
            data = TrainingSet(rows, fit_intercept=self.data.fit_intercept)
            result = AllTogether(data, C=self.C).solve_with(solver)
            is_usable = result.point is not None and result.status != Status.LIMIT
            return result.classifier.decision_function if is_usable else None
        try:
            fit = replace(self.kernel, samples=rows).fit(Method("functional"), solver)
        except NoClassifierError:
            return None
        if fit.result.status == Status.LIMIT:
            return None
        return lambda X: fit.expansion.scores(X) + fit.result.classifier.intercept


def _rank_bound(X: Matrix) -> int:
    """The rank of X, or its width where XᵀX would have more entries than X has."""
    if X.shape[1] ** 2 > (X != 0).sum():
        return int(X.shape[1])
    columns = normalize(X.astype(float), axis=0)
    return int(np.linalg.matrix_rank(dense(columns.T @ columns), hermitian=True))
