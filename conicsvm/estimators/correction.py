"""A fit's last step: the shift of its intercepts and its probabilities, from held-out scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..conic import Solver, Status
from ..conic.arrays import Floats, Matrix
from ..kernels.fit import KernelProblem
from ..models.data import LabelledData
from ..multiclass import AllTogether, NoClassifierError, Result, TrainingSet
from ..multiclass.margins import class_scores
from ..multiclass.widening.methods import Method
from .calibration import HeldOutScores
from .held_out import FOLD_TOL, Folds, Scorer, row_keys

# A row on a margin bends the classifier to itself. With under this share of such rows, or with
# fewer rows than that, held-out scores show no gain that would repay the folds.
_LEAST_SHARE_ON_MARGIN, _FEWEST_ROWS = 0.35, 100
_ON_MARGIN = 1e-2  # of a lead; sweeps leave a tenth of that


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
            most = int((self.samples.classes.size - 1) * width / _LEAST_SHARE_ON_MARGIN)
            if count > most and np.unique(row_keys(self.X[: 2 * most])).size > most:
                return False
        if count < _FEWEST_ROWS or (rows := self._folds.rows).size < _FEWEST_ROWS:
            return False
        if self.kernel is None and width >= rows.size:
            return True
        assert baseline is not None
        scores = class_scores(self.data, baseline.classifier)[:, rows]
        leads = scores[self._folds.codes, np.arange(rows.size)] - scores
        return bool((np.abs(leads - 1) < _ON_MARGIN).any(axis=0).mean() >= _LEAST_SHARE_ON_MARGIN)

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
        solver = Solver(tol=FOLD_TOL, time_limit=seconds if seconds < np.inf else None)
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
