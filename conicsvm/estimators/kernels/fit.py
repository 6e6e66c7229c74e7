"""A fit on a kernel's features, refined until it holds for the kernel itself.

The features' Gram matrix differs from the kernel's by a matrix E, of dropped directions and
rounding. A classifier on the features is one for the kernel too, so only its optimality is in
doubt: the multipliers α that prove it lose αᵀEα of their dual bound.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...conic import Solver, Status
from ...conic.arrays import Floats, Indices, Matrix
from ...conic.runtime.memory import TooLargeError
from ...models.data import LabelledData, require_class_count
from ...multiclass import AllTogether, NoClassifierError, NotSeparableError, Result, TrainingSet
from ...multiclass.all_together import ClaimedOptimum, SolvedTrainingSet
from ...multiclass.classifier import Classifier
from ...multiclass.support import support_rows
from ...multiclass.widening.claimed import checked_widening
from ...multiclass.widening.methods import Method
from .decimals import PreciseExpansion, precise_embedding
from .dual import Dual, DualPoint
from .embedding import FINEST_RANK_TOLERANCE, Embedding, float_embedding
from .functions import Kernel, KernelExpansion
from .support import solve_dual
from .widening import widened_point

_MOST_REFINEMENTS = 6  # each is a whole fit, so their number bounds the time
_SAFETY = 0.03  # a refinement aims at this share of the allowed error, as multipliers change
_BLIND_STEP = 1e-16  # how much finer to look when there is no classifier to say what is needed
_CHECKED_ROWS = 256  # a sample shows rounding in the scores, at a fraction of a prediction's cost
# The square of a float's precision: no two rows differ by less, relative to their squared length.
_SMALLEST_SPREAD = 1e-32
_FEW_SAMPLES = 300  # the features of this many are quicker to compute than their support
_MANY_SAMPLES = 4000  # from here, even a rough support is quicker than the features of them all
# The features span the samples that clear a margin by less than this share of its σ: at (O)'s
# optimum, at a rough point, and where widening is still to move the margins.
_EXACT_ROOM, _ROUGH_ROOM, _WIDENING_ROOM = 1e-3, 0.2, 0.45
_MOST_SPANNED = 0.75  # of the samples; where more are that near, widening may need any


@dataclass(frozen=True, eq=False)
class KernelFit:
    """A result, the features that it refers to, and its classifier in terms of the kernel."""

    features: Floats
    data: TrainingSet
    result: Result
    expansion: KernelExpansion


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

    @cached_property
    def _dual(self) -> Dual:
        return Dual.of(self.samples.codes, self.samples.weights, self.C, self.fit_intercept)

    def fit(self, method: Method, solver: Solver, *, own_steps: bool) -> KernelFit:
        """The method's classifier, which is "optimal" only if it is so for the kernel.

        With `own_steps`, answers found in the kernel's space may stand in for a backend's.
        """
        require_class_count(self.samples.classes, self.X.shape[0])
        spanned, optimum = self._support(method, solver)
        if own_steps and optimum and (widened := self._widened(method, solver, optimum)):
            return widened
        embedding: Embedding | None = float_embedding(
            self.kernel, self.X, self.landmarks, spanned=spanned
        )
        fit = refusal = None
        for refinement in range(_MOST_REFINEMENTS + 1):
            assert embedding is not None
            data = self._training_set(embedding, optimum if own_steps else None)
            result, refusal = self._run(method, solver, data)
            if embedding.spanned is not None and (refusal or result.point is None):
                if solver.exhausted:
                    break
                embedding = float_embedding(self.kernel, self.X)  # the span may be to blame
                continue
            if result.point is not None:
                latest, error = self._judged(embedding, data, result, method)
                fit = None if refusal else latest
                if error <= solver.tol:
                    break
                needed = embedding.error() * max(solver.tol / error * _SAFETY, _BLIND_STEP**4)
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
        if error > solver.tol and fit.result.status == Status.OPTIMAL:
            reason = (
                f"Rounding in the kernel's values could change the result by {error:.1g} of its "
                "size. Standardise X, lower C, or choose a gamma that suits the data's spread."
            )
            status = Status.LIMIT if solver.exhausted else Status.INACCURATE
            return replace(fit, result=replace(fit.result, status=status, reason=reason))
        return fit

    def _support(self, method: Method, solver: Solver) -> tuple[Indices | None, DualPoint | None]:
        """The rows that the features should span, or None for all, and (O)'s optimum if found."""
        samples = self.samples
        if self.landmarks is not None or self.X.shape[0] <= _FEW_SAMPLES:
            return None, None
        dual = self._dual
        point, exact = solve_dual(self.kernel, self.X, dual, lambda: solver.exhausted)
        if point is None or not (exact or self.X.shape[0] > _MANY_SAMPLES):
            return None, None
        if not exact:
            return dual.nearest(point, _ROUGH_ROOM), None
        room = _EXACT_ROOM
        if method.name != "functional" and samples.classes.size > 2:
            room = _WIDENING_ROOM
        near = point.support | dual.near(point.scores, room)
        near |= room == _WIDENING_ROOM and near.mean() > _MOST_SPANNED
        return np.flatnonzero(near), point

    def _widened(self, method: Method, solver: Solver, optimum: DualPoint) -> KernelFit | None:
        """The plain "pareto" method without a backend, or None unless that passes every check."""
        plain = method.name == "pareto" and method.pair_weights is method.min_margins is None
        if not plain or self.samples.classes.size == 2:
            return None
        dual, kernel = self._dual, self.kernel
        found = widened_point(kernel, self.samples, dual, optimum, self.C, lambda: solver.exhausted)
        if found is None:
            return None
        near = found.near | optimum.support | dual.near(optimum.scores, _EXACT_ROOM)
        embedding = float_embedding(kernel, self.X, spanned=np.flatnonzero(near))
        data = self._training_set(embedding, optimum)
        base, claim = (
            AllTogether(data, C=self.C).solve_with(solver),
            found.claim(data, embedding.features),
        )
        if (
            result := checked_widening(data, base, claim, method.sample_weight, solver.tol)
        ) is None:
            return None
        fit, error = self._judged(embedding, data, result, method)
        return fit if error <= solver.tol else None

    def _judged(
        self, embedding: Embedding, data: TrainingSet, result: Result, method: Method
    ) -> tuple[KernelFit, float]:
        """The fit, and the share of its size by which the features' error could change it."""
        fit = KernelFit(embedding.features, data, result, embedding.expand(result.classifier.coef))
        lost = _lost_bound(embedding, data, result, self.C, method.name == "functional")
        return fit, float(np.nan_to_num(np.maximum(lost, self._score_error(fit)), nan=np.inf))

    def _training_set(self, embedding: Embedding, optimum: DualPoint | None) -> TrainingSet:
        samples = replace(self.samples, X=embedding.features)
        if optimum is None or embedding.spanned is None:
            return TrainingSet(samples, fit_intercept=self.fit_intercept)
        data = SolvedTrainingSet(samples, fit_intercept=self.fit_intercept)
        coef = self._dual.coefficients(optimum.alpha) @ embedding.features
        # The dual is that of (O) divided by 2k.
        multipliers = 2 * samples.classes.size * optimum.alpha
        data.claim = ClaimedOptimum(Classifier(coef, optimum.intercept, data.classes), multipliers)
        return data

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
                if np.isinf(coarse.error(_near_rows(coarse, data, result, 0.0))):
                    near = _near_rows(coarse, data, result, _WIDENING_ROOM)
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

    def _score_error(self, fit: KernelFit) -> float:
        """How far the predicted scores are from those that were checked, in units of σ."""
        rows = slice(None, None, 1 + self.X.shape[0] // _CHECKED_ROWS)
        checked = fit.features[rows] @ fit.result.classifier.coef.T
        assert fit.result.point is not None
        sigma = fit.result.point.sigma
        sigma = sigma[np.isfinite(sigma) & (sigma > 0)]
        # A large score is far from every boundary, so its error is measured against its own size.
        sizes = np.abs(checked).max(axis=1, keepdims=True) + (sigma.min() if sigma.size else 1.0)
        return float((np.abs(fit.expansion.scores(self.X[rows]) - checked) / sizes).max())

    def _inseparable_resolution(self, embedding: Embedding) -> float:
        """Where to look next for a direction that separates the classes."""
        if self.kernel.kind != "poly":
            return embedding.error() * _BLIND_STEP
        # A polynomial has finitely many directions, and this resolution shows them all.
        return max(self.kernel.largest(self.X) * _SMALLEST_SPREAD**self.kernel.degree, 1e-250)

    def _settles(self, embedding: Embedding, refusal: NotSeparableError) -> bool:
        """Whether rows that these features cannot separate are inseparable for the kernel too."""
        rows = self.X[refusal.rows].astype(float)
        if abs(rows - rows[[0] * rows.shape[0]]).max() == 0:
            return True
        finest = self._inseparable_resolution(embedding)
        return self.kernel.kind == "poly" and embedding.error() <= 2 * finest

    def _qualified(self, refusal: NotSeparableError, embedding: Embedding) -> NoClassifierError:
        """The refusal, claiming no more than the features show."""
        limit = f"A margin below {np.sqrt(embedding.error()):.1g} would be lost in rounding."
        if self.kernel.kind == "rbf" and self.landmarks is None:  # it separates any distinct rows
            return NoClassifierError(f"No hard margin was found. {limit} Use a soft one: C=1.0.")
        return NotSeparableError(f"{refusal} {limit}", refusal.classes, refusal.rows)


def fitted_features(expansion: KernelExpansion, X: Matrix, exact: bool, *, centred: bool) -> Floats:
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


def _near_rows(embedding: Embedding, data: TrainingSet, result: Result, room: float) -> Indices:
    """The rows that clear some margin by less than the share `room` of its σ."""
    assert result.point is not None
    classifier = result.classifier
    scores = classifier.coef @ embedding.features.T + classifier.intercept[:, None]
    return support_rows(scores, data.members, result.point.sigma * (1 + room))


def _lost_bound(
    embedding: Embedding, data: TrainingSet, result: Result, C: float, functional: bool
) -> float:
    """The share of (O)'s objective, or of a widened margin, that E could account for.

    At (O)'s optimum the multipliers sum to twice the squared norms plus the cost of the slacks,
    none exceeds the price of a slack, and only support vectors have any. A widening is judged by
    the same sums, pair by pair.
    """
    count = data.classes.size
    price = count * C * (1.0 if data.weights is None else data.weights.max())
    costs = count * C * result.budgets if np.isfinite(C) else np.zeros(len(data.pairs))
    assert result.point is not None
    support = _near_rows(embedding, data, result, 0.0)
    entry, norm = embedding.error(support), embedding.error_norm(support)
    with np.errstate(divide="ignore"):
        squares = result.point.norms**2 if functional else result.history[0] ** -2.0
    squares = np.where(np.isfinite(squares), squares, 0.0)

    def lost(total: Floats) -> Floats:
        return np.asarray(total * np.fmin(entry * total, norm * price * (count - 1)) / (2 * count))

    objective = squares.sum() + costs.sum()
    share = float(lost(objective + squares.sum()) / objective) if objective else np.inf
    if functional:
        return share
    counted = ~result.point.indistinct & (squares > 0)
    # A margin changes by half as much as the squared norm.
    return float((lost(2 * squares + costs)[counted] / (2 * squares[counted])).max(initial=share))
