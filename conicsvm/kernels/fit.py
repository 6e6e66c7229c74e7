"""A fit under a kernel: on its values if sweeps will do, and otherwise on explicit features.

Either way it is refined until it holds for the kernel itself; see `rounding`.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..conic import Solver, Status
from ..conic.arrays import Indices, Matrix
from ..conic.runtime import memory
from ..conic.runtime.memory import TooLargeError
from ..conic.solver import OUT_OF_BUDGET
from ..models.data import LabelledData, require_class_count
from ..multiclass import AllTogether, NoClassifierError, NotSeparableError, Result, TrainingSet
from ..multiclass.margins import class_scores
from ..multiclass.widening.methods import Method
from .decimals import PreciseExpansion, precise_embedding
from .embedding import FINEST_RANK_TOLERANCE, Embedding, float_embedding
from .functions import Kernel, KernelExpansion
from .rounding import lost_bound, near_rows
from .values import implicit_embedding, require_support

_MOST_REFINEMENTS = 6  # each is a whole fit, so their number bounds the time
_SAFETY = 0.03  # a refinement aims at this share of the allowed error, as multipliers change
_BLIND_STEP = 1e-16  # how much finer to look when there is no classifier to say what is needed
_CHECKED_ROWS = 256  # a sample shows rounding in the scores, at a fraction of a prediction's cost
# The square of a float's precision: no two rows differ by less, relative to their squared length.
_SMALLEST_SPREAD = 1e-32
_FEW_SAMPLES = 300  # the features of this many are quicker to compute than Numba is to import
_PILOT_ROWS = 2000  # a fit on this many takes a fraction of a second
# Explicit features span the samples that clear a margin by less than this share of its σ: at (O)'s
# optimum, and where the margins are still to move.
_EXACT_ROOM, _WIDENING_ROOM = 1e-3, 0.45
_SECONDS_PER_VALUE = 1e-8  # to turn a kernel's values into features, which no limit can cut short
_MOST_SPANNED = 0.75  # of the samples; where more are that near, any may be needed


@dataclass(frozen=True, eq=False)
class KernelFit:
    """A result, the data that it refers to, and its classifier in terms of the kernel.

    `error` is the share of its size by which the features' error could change it.
    """

    data: TrainingSet
    result: Result
    expansion: KernelExpansion
    error: float

    def unverified(self, status: Status, reason: str) -> KernelFit:
        """The same classifier with this status."""
        return replace(self, result=replace(self.result, status=status, reason=reason))


@dataclass(frozen=True, eq=False)
class KernelProblem:
    """The samples under a kernel, or under its Nyström approximation on `landmarks`."""

    kernel: Kernel
    samples: LabelledData
    landmarks: Matrix | None
    C: float
    fit_intercept: bool

    @property
    def X(self) -> Matrix:
        """The samples' rows."""
        return self.samples.X

    def fit(self, method: Method, solver: Solver) -> KernelFit:
        """The method's classifier, which is "optimal" only if it is so for the kernel."""
        require_class_count(self.samples.classes, self.X.shape[0])
        is_few = self.X.shape[0] <= _FEW_SAMPLES
        if self.landmarks is not None or is_few:
            return self._on_features(method, solver, None)
        self._refuse_vast_support(solver)
        # Where sweeps cannot give the answer, their (O) still tells which samples matter.
        can_sweep = solver.may_sweep and method.needs_no_cones(self.samples.classes.size)
        swept = self._on_values(method if can_sweep else Method("functional"), solver, can_sweep)
        if swept is None:
            return self._on_features(method, solver, None)
        is_solved = swept.result.status == Status.OPTIMAL
        if can_sweep and is_solved and swept.error <= solver.tol:
            return swept
        is_final = is_solved and (can_sweep or method.name == "functional")
        near = near_rows(swept.data, swept.result, _EXACT_ROOM if is_final else _WIDENING_ROOM)
        spanned = near if 0 < near.size <= _MOST_SPANNED * self.X.shape[0] or is_final else None
        values = self.X.shape[0] * (self.X.shape[0] if spanned is None else spanned.size)
        if solver.exhausted or solver.seconds_left < _SECONDS_PER_VALUE * values:
            return swept.unverified(Status.LIMIT, OUT_OF_BUDGET)
        try:
            fit = self._on_features(method, solver, spanned)
        except TooLargeError as error:
            if not can_sweep:
                raise
            return swept.unverified(Status.INACCURATE, f"The sweeps gave no proof. {error}")
        except NoClassifierError:
            if not solver.exhausted:
                raise
            return swept.unverified(Status.LIMIT, OUT_OF_BUDGET)
        if fit.result.status == Status.LIMIT and self._is_worse(fit, swept):
            return swept.unverified(Status.LIMIT, OUT_OF_BUDGET)
        return fit

    def _is_worse(self, fit: KernelFit, other: KernelFit) -> bool:
        """Whether a fit's (O) is further from the optimum. A hard one's objective does not tell."""
        assert fit.result.baseline and other.result.baseline
        own, others = fit.result.baseline, other.result.baseline
        if own.status == Status.OPTIMAL:
            return False
        return bool(np.isinf(self.C) or not own.objective <= others.objective)

    def _refuse_vast_support(self, solver: Solver) -> None:
        """Raise TooLargeError if a fit on a sample shows that the support will not fit in memory.

        The share of samples inside a margin changes little with their number m, and even on clean
        data the support grows about as √m.
        """
        count, samples = self.X.shape[0], self.samples
        if count <= 2 * _PILOT_ROWS or 4 * count**2 <= memory.installed_bytes():
            return
        rows = np.random.default_rng(0).choice(np.flatnonzero(samples.codes >= 0), _PILOT_ROWS)
        weights = None if samples.weights is None else samples.weights[rows]
        part = LabelledData.of(self.X[rows], samples.codes[rows], weights)
        if part.classes.size < 2:
            return
        ratio = count / _PILOT_ROWS
        pilot = replace(self, samples=part)
        if fit := pilot._on_values(Method("functional"), solver.branch(), False):
            errors, support = (near_rows(fit.data, fit.result, room).size for room in (-1.0, 0.0))
            require_support(count, int(max(errors * ratio, support * ratio**0.5)))

    def _on_values(self, method: Method, solver: Solver, is_answer: bool) -> KernelFit | None:
        """The fit by sweeps, if they give a classifier. Unless it `is_answer`, any backend may."""
        embedding = implicit_embedding(self.kernel, self.X)
        data = self._training_set(embedding)
        sweeper = (solver if is_answer else solver.automatic()).sweeping()
        result = method.run(sweeper, data, self.C)
        solver.merge(sweeper)
        if isinstance(result.error, NotSeparableError) and self._are_equal(result.error.rows):
            raise result.error
        if result.point is None:
            return None
        fit = self._judged(embedding, data, result, method)
        if not self.kernel.is_known_definite:
            float_embedding(self.kernel, fit.expansion.landmarks)  # which refuses any other
        return fit

    def _on_features(self, method: Method, solver: Solver, spanned: Indices | None) -> KernelFit:
        """The fit on explicit features, which at first span the rows `spanned` or else all."""
        embedding: Embedding | None = float_embedding(
            self.kernel, self.X, self.landmarks, spanned=spanned
        )
        fit = refusal = None
        for refinement in range(_MOST_REFINEMENTS + 1):
            assert embedding is not None
            data = self._training_set(embedding)
            result, refusal = self._run(method, solver, data)
            if embedding.spanned is not None and (refusal or result.point is None):
                if solver.exhausted:
                    break
                embedding = float_embedding(self.kernel, self.X)  # the span may be to blame
                continue
            if result.point is not None:
                latest = self._judged(embedding, data, result, method)
                fit = None if refusal else latest
                if latest.error <= solver.tol:
                    break
                needed = embedding.error() * max(
                    solver.tol / latest.error * _SAFETY, _BLIND_STEP**4
                )
            elif isinstance(refusal, NotSeparableError):
                if self._settles(embedding, refusal):
                    break
                needed = self._inseparable_resolution(embedding)
                refusal = self._qualified(refusal, embedding)
            else:  # columns of rounding error can defeat a solver
                needed = embedding.error() * _BLIND_STEP
            if refinement == _MOST_REFINEMENTS or solver.exhausted:
                break
            if (embedding := self._refined(embedding, needed, data, result, solver)) is None:
                break
        if fit is None:
            raise refusal or result.missing_classifier
        if fit.error > solver.tol and fit.result.status == Status.OPTIMAL:
            reason = (
                f"Rounding in the kernel's values could change the result by {fit.error:.1g} of "
                "its size. Standardise X, lower C, or choose a gamma that suits the data's spread."
            )
            return fit.unverified(Status.LIMIT if solver.exhausted else Status.INACCURATE, reason)
        return fit

    def _judged(
        self, embedding: Embedding, data: TrainingSet, result: Result, method: Method
    ) -> KernelFit:
        expansion = embedding.expand(result.classifier.coef)
        lost = lost_bound(embedding, data, result, self.C, method.name == "functional")
        error = np.maximum(lost, self._score_error(data, result, expansion))
        return KernelFit(data, result, expansion, float(np.nan_to_num(error, nan=np.inf)))

    def _training_set(self, embedding: Embedding) -> TrainingSet:
        samples = replace(self.samples, X=embedding.features)
        return TrainingSet(samples, fit_intercept=self.fit_intercept)

    def _run(
        self, method: Method, solver: Solver, data: TrainingSet
    ) -> tuple[Result, NoClassifierError | None]:
        """The method's result. If it refuses, (O)'s, which tells if the features are to blame."""
        try:
            result = method.run(solver, data, self.C)
        except NoClassifierError as refusal:
            base = AllTogether(data, C=self.C).solve_with(solver)
            return replace(base, history=base.margins[None]), refusal
        return result, result.error

    def _refined(
        self, coarse: Embedding, needed: float, data: TrainingSet, result: Result, solver: Solver
    ) -> Embedding | None:
        """Finer features: a wider span, all that floats can give, or all the digits needed."""
        spanned = coarse.spanned
        try:
            if spanned is not None:
                if np.isinf(coarse.error(near_rows(data, result, 0.0))):
                    near = near_rows(data, result, _WIDENING_ROOM)
                    return float_embedding(self.kernel, self.X, spanned=np.union1d(spanned, near))
                spanned = spanned if coarse.floats_hold_more else None
            if coarse.floats_hold_more or coarse.spanned is not None:
                return float_embedding(
                    self.kernel, self.X, self.landmarks, FINEST_RANK_TOLERANCE, spanned=spanned
                )
        except TooLargeError:
            return None
        if callable(self.kernel.kind):
            return None
        return precise_embedding(
            self.kernel,
            self.X,
            self.landmarks,
            needed,
            centred=data.fit_intercept,
            rank=coarse.features.shape[1],
            interrupted=lambda: solver.exhausted,
        )

    def _score_error(self, data: TrainingSet, result: Result, expansion: KernelExpansion) -> float:
        """How far the predicted scores are from those that were checked, in units of σ."""
        rows, classifier = (
            slice(None, None, 1 + self.X.shape[0] // _CHECKED_ROWS),
            result.classifier,
        )
        checked = class_scores(data, classifier).T[rows] - classifier.intercept
        assert result.point is not None
        sigma = result.point.sigma
        sigma = sigma[np.isfinite(sigma) & (sigma > 0)]
        # A large score is far from every boundary, so its error is measured against its own size.
        sizes = np.abs(checked).max(axis=1, keepdims=True) + (sigma.min() if sigma.size else 1.0)
        return float((np.abs(expansion.scores(self.X[rows]) - checked) / sizes).max())

    def _inseparable_resolution(self, embedding: Embedding) -> float:
        """Where to look next for a direction that separates the classes."""
        if self.kernel.kind != "poly":
            return embedding.error() * _BLIND_STEP
        # A polynomial has finitely many directions, and this resolution shows them all.
        return max(self.kernel.largest(self.X) * _SMALLEST_SPREAD**self.kernel.degree, 1e-250)

    def _are_equal(self, numbers: list[int]) -> bool:
        rows = self.X[numbers].astype(float)
        return bool(abs(rows - rows[[0] * rows.shape[0]]).max() == 0)

    def _settles(self, embedding: Embedding, refusal: NotSeparableError) -> bool:
        """Whether rows that these features cannot separate are inseparable for the kernel too."""
        if self._are_equal(refusal.rows):
            return True
        finest = self._inseparable_resolution(embedding)
        return self.kernel.kind == "poly" and embedding.error() <= 2 * finest

    def _qualified(self, refusal: NotSeparableError, embedding: Embedding) -> NoClassifierError:
        """The refusal, claiming no more than the features show."""
        limit = f"A margin below {np.sqrt(embedding.error()):.1g} would be lost in rounding."
        if self.kernel.kind == "rbf" and self.landmarks is None:  # it separates any distinct rows
            return NoClassifierError(f"No hard margin was found. {limit} Use a soft one: C=1.0.")
        return NotSeparableError(f"{refusal} {limit}", refusal.classes, refusal.rows)


def fitted_features(expansion: KernelExpansion, X: Matrix, exact: bool, *, centred: bool) -> Matrix:
    """The training rows X as features of a fitted kernel, which may not be `exact`."""
    kernel, landmarks = expansion.kernel, expansion.landmarks
    if not isinstance(expansion, PreciseExpansion):
        # An exact fit's landmarks span its own support, but not that of other classifiers.
        return float_embedding(
            kernel, X, None if exact else landmarks, FINEST_RANK_TOLERANCE
        ).features
    embedding = precise_embedding(kernel, X, landmarks, expansion.resolution, centred=centred)
    if embedding is None:
        raise ValueError(f"{X.shape[0]:,} rows are too many for the digits that this kernel needs.")
    return embedding.features
