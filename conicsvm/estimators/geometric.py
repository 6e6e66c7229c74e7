"""The multiobjective multiclass SVM as a scikit-learn classifier."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..conic import Backend, Features, Solver
from ..conic.arrays import Floats, Matrix
from ..conic.runtime.progress import working
from ..kernels.fit import KernelProblem, fitted_features
from ..kernels.functions import (
    Kernel,
    KernelExpansion,
    KernelFunction,
    nystroem_rows,
    resolve_gamma,
)
from ..kernels.precomputed import PRECOMPUTED, PrecomputedExpansion, looked_up
from ..models.data import LabelledData
from ..multiclass import Result, TrainingSet, ideal_margins
from ..multiclass.extension import Extend
from ..multiclass.front import FrontPoint
from ..multiclass.margins import mismatch
from ..multiclass.pairs import Pair, Pairs, PerPair
from ..multiclass.support import Support
from ..multiclass.widening.methods import Method
from .boundary import distances_from_scores
from .calibration import probabilities
from .common import (
    ClassWeight,
    class_weighted,
    prediction_input,
    training_input,
    warn_if_unverified,
)
from .correction import Correction
from .one_class import is_constant, one_class_scores, warn_of_one_class

_MERGED_ENTRIES = 1 << 14  # up to here, sorting the rows costs nothing beside a solve

# Each kernel setting's default, and the kernels that read it.
_KERNEL_SETTINGS = {
    "gamma": ("scale", ("rbf", "poly")),
    "degree": (3, ("poly",)),
    "coef0": (0.0, ("poly",)),
    "n_components": (None, ("rbf", "poly", "function", PRECOMPUTED)),
}


class GeometricMarginSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A multiclass SVM that widens the geometric margin between each pair of classes.

    Every method first solves (O): minimise Σ_{p<q} ‖w^p − w^q‖² + k·C·Σ weight_i · ξ_iq, where
    ξ_iq is the hinge loss of sample i against another class q, and the intercept is free. A pair's
    slacks there sum to its budget μ_pq. Its margin d_pq is the largest σ/‖w^p − w^q‖ for which
    Σ weight · (σ − signed score difference)₊ ≤ μ_pq · σ over its samples; for a hard margin, that
    is the distance from its hyperplane to its nearest sample. With two classes, every method gives
    the classifier of scikit-learn's `SVC`.

    Parameters
    ----------
    C
        The price of slack; `np.inf` is the hard margin, which may raise NotSeparableError.
    method
        What to do with (O)'s solution, and what `objective_` is.

        - "functional": nothing; (O)'s objective.
        - "pareto": maximise Σ ω_pq · log(log(d_pq / (O)'s) + 1e-4), narrowing none; Σ ω_pq · d_pq.
        - "epsilon": maximise the margin of `pair` with the others at least `epsilon`; that margin.
        - "hybrid": "epsilon", then widen until no margin can gain for free; Σ ω_pq · d_pq.
        - "maximin": maximise the narrowest margin, then widen the others likewise; that margin.
    kernel
        "linear", "rbf", "poly", or a function of two matrices that returns their Gram matrix. With
        "precomputed", X is the kernel's values against the training rows, as in `SVC`.
    backend
        As in `solve`.
    pair
        Two class labels; by default the pair that (O) leaves narrowest.
    epsilon
        As in `EpsilonConstraint`; by default (O)'s margins.
    pair_weights
        The preferences ω, as {pair: weight} with 1 for other pairs, or in pair order.
    min_margins
        Margins to guarantee, as {pair: margin}, in pair order, or one for all pairs. If need be the
        other pairs give way, by the smallest common factor. Margins that cannot be reached raise
        NoClassifierError.
    proportions
        "maximin" maximises the least margin/proportion; given like `pair_weights`.
    gamma, degree, coef0
        As in `SVC`.
    n_components
        The number of landmarks of a Nyström approximation; None is the exact kernel.
    random_state
        Chooses those landmarks.
    class_weight
        {label: weight} or "balanced"; it multiplies the sample weights.
    correct_intercepts
        Let "pareto" shift the intercepts where held-out scores show a real gain, as on text. It
        needs three classes and a finite C, and no `min_margins` or `extend`.
    probability
        Give the model `predict_proba`, at the cost of three loose fits of (O).
    n_jobs
        The number of threads for those fits.
    extend
        A function that adds constraints to a linear model, as in `AllTogether`. They must form a
        cone, unless the method is "functional", which takes penalties too.
    warm_start
        Begin a linear fit at the last one, if it had the same classes and features.
    tol, time_limit, max_iter, verbose, options
        As in `solve`, over all the programs of a fit.
    fit_intercept
        False holds every intercept at 0.

    Attributes
    ----------
    classes_
        The labels that have samples of positive weight.
    pairs_
        The two labels of each pair, in the order of all per-pair arrays.
    coef_, intercept_
        w^p and b^p; with two classes, one row holding their difference.
    intercept_shift_
        The correction that `intercept_` includes. The margins, `status_` and `kkt_` describe the
        classifier before it, and every method the one that predicts.
    expansion_
        With a kernel, the landmarks and coefficients that stand in for `coef_`.
    support_
        The rows that lie on or inside the margin of some pair, or that (O)'s weights need.
    dual_coef_, baseline_support_
        The multipliers of (O), signed as in `SVC`, and their rows. `dual_coef_ @
        X[baseline_support_]` is (O)'s `coef_`. With "functional", or two classes, those rows are
        `support_`.
    margins_, baseline_margins_
        The margins d, and those of (O).
    levels_, budgets_
        σ and μ.
    indistinct_
        Marks the pairs that the data do not tell apart. They stay at (O)'s margin.
    accuracy_guarded_
        Whether "pareto" would have cost training accuracy, or most of a class, and so kept every
        row that (O) classifies correctly correct.
    history_
        The margins of (O) and after each step, one row each.
    status_, kkt_
        The checker's verdict, and its report on the last program. Any status but "optimal" comes
        with a ConvergenceWarning. Widening ends when a checked dual bound rules out any further
        gain, so `kkt_.passed` may then be false.
    n_iter_
        The solver's iterations over all programs.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = GeometricMarginSVC(C=1.0).fit(*load_iris(return_X_y=True))
    >>> print(model.status_, model.predict([[5.0, 3.5, 1.4, 0.2]]))
    optimal [0]
    """

    def __init__(
        self,
        C: float = 1.0,
        method: str = "pareto",
        kernel: str | KernelFunction = "linear",
        backend: str | Backend = "auto",
        *,
        pair: Pair | None = None,
        epsilon: PerPair | None = None,
        pair_weights: PerPair | None = None,
        min_margins: PerPair | None = None,
        proportions: PerPair | None = None,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_components: int | None = None,
        random_state: Any = 0,
        fit_intercept: bool = True,
        class_weight: ClassWeight = None,
        correct_intercepts: bool = True,
        probability: bool = False,
        n_jobs: int | None = None,
        extend: Extend | None = None,
        warm_start: bool = False,
        tol: float = 1e-6,
        time_limit: float | None = None,
        max_iter: int | None = None,
        verbose: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.C = C
        self.method = method
        self.kernel = kernel
        self.backend = backend
        self.pair = pair
        self.epsilon = epsilon
        self.pair_weights = pair_weights
        self.min_margins = min_margins
        self.proportions = proportions
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_components = n_components
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.correct_intercepts = correct_intercepts
        self.probability = probability
        self.n_jobs = n_jobs
        self.extend = extend
        self.warm_start = warm_start
        self.tol = tol
        self.time_limit = time_limit
        self.max_iter = max_iter
        self.verbose = verbose
        self.options = options

    @working("Fitting")
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on the rows of X. An integer weight is the same as repeating the row."""
        self._check_settings()
        method = Method(
            self.method,
            self.pair,
            self.epsilon,
            self.pair_weights,
            self.min_margins,
            self.proportions,
        )
        solver = Solver(**self._solver_settings())
        given = LabelledData.of(*training_input(self, X, y), sample_weight)
        # NotSeparableError cites rows by their numbers, and so may an extension.
        keeps_rows = np.isinf(self.C) or self.extend is not None or self.kernel == PRECOMPUTED
        merged = not keeps_rows and math.prod(given.X.shape) <= _MERGED_ENTRIES
        samples = given.distinct() if merged else given
        weighted = class_weighted(samples, self.class_weight)
        method = replace(method, sample_weight=samples.weights)

        if self.kernel == "linear":
            data, kernel, expansion = self._training_set(weighted), None, None
            result = method.run(solver, data, self.C, self._start_for(data))
        else:
            kernel = self._kernel_problem(given, samples, weighted)
            fit = kernel.fit(method, solver)
            data, result, expansion = fit.data, fit.result, fit.expansion
            if self.kernel == PRECOMPUTED:
                expansion = PrecomputedExpansion.of(expansion)
        result = solver.with_record(result)
        if result.point is None or result.baseline is None:
            raise result.missing_classifier
        support = Support.of_baseline(data, result.baseline)
        if result.point is not result.baseline.point:
            support = support.widened(data, result.point)
        self._keep(result, support.unmerged(given, weighted), expansion)
        rows = kernel.samples if kernel else weighted
        self._correct(
            Correction(weighted.X, rows, data, kernel, self.C, result, solver, self.n_jobs)
        )
        warn_if_unverified(self, result)
        if (scores := one_class_scores(self._scores, weighted)) is not None:
            if self.fit_intercept and is_constant(scores, self.indistinct_):
                self._keep_constant(scores.mean(axis=0))
            warn_of_one_class(self, weighted, scores, self.C)
        return self

    @classmethod
    def from_point(cls, point: FrontPoint) -> Self:
        """A point of a `pareto_front` as a fitted estimator, without solving anything.

        Its parameters ask for margins in the point's proportions. A clone therefore reaches the
        point's margins again on the same data, and makes the same trade-off on other data.
        """
        if not isinstance(point, FrontPoint):
            raise TypeError(
                f"from_point takes one point of a front, such as front[0], not {point!r}."
            )
        front, proportions = point.front, np.where(point.front.indistinct, 1.0, point.margins)
        model = cls(
            front.C,
            "maximin",
            proportions=proportions,
            fit_intercept=front.fit_intercept,
            extend=front.extend,
        )
        result = replace(front.results[point.index], objective=1.0)
        model._keep(result, front.supports[point.index], None)
        model.n_features_in_ = point.classifier.coef.shape[1]
        if front.feature_names is not None:
            model.feature_names_in_ = front.feature_names.copy()
        warn_if_unverified(model, result)
        return model

    def decision_function(self, X: Any) -> Floats:
        """Each class's score; with two classes, the lead of `classes_[1]`."""
        scores = self._scores(prediction_input(self, X))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest score."""
        best = self._scores(prediction_input(self, X)).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(lambda self: self.probability)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, with `probability=True`. The largest is that of `predict`."""
        scores = self._scores(prediction_input(self, X))
        if self.probability_slopes_ is None:
            raise NotFittedError("This model was fitted without probability=True. Fit it again.")
        return probabilities(scores, self.probability_slopes_)

    def boundary_distance(self, X: Any) -> Floats:
        """Each row's Euclidean distance to the nearest point that is classified otherwise.

        With a kernel it is measured in the kernel's space, like the margins. It is 0 on a boundary,
        and infinite if the model predicts one class everywhere.
        """
        scores = self._scores(prediction_input(self, X))
        norms = self.expansion_.pair_norms if self.expansion_ else pdist(self.class_coef_)
        return distances_from_scores(scores, norms)

    def ideal_margins(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Floats:
        """Each pair's widest margin if no other pair counted, given the training data again."""
        features, labels = prediction_input(self, X), np.ravel(y)
        if (expansion := self.expansion_) is not None:
            if isinstance(expansion, PrecomputedExpansion):
                kernel, features = looked_up(features)
                expansion = KernelExpansion(kernel, features[expansion.landmarks], expansion.coef)
            exact = self.n_components is None or self.n_components >= features.shape[0]
            features = fitted_features(expansion, features, exact, centred=self.fit_intercept)
        weighted = class_weighted(
            LabelledData.of(features, labels, sample_weight), self.class_weight
        )
        data = self._training_set(weighted)
        if not np.array_equal(data.classes, self.classes_):
            raise ValueError(f"y has the classes {data.classes}, but the fit had {self.classes_}.")
        return ideal_margins(data, budgets=self.budgets_, **self._solver_settings())

    @property
    def coef_(self) -> Floats:
        """The weights of the features, which only the linear kernel has."""
        check_is_fitted(self)
        if self.class_coef_ is None:
            raise AttributeError("coef_ exists only for the linear kernel; see expansion_.")
        return _binary_form(self.class_coef_)

    @property
    def intercept_(self) -> Floats:
        """The constant terms of the scores."""
        check_is_fitted(self)
        return _binary_form(self.class_intercept_)

    @property
    def intercept_shift_(self) -> Floats:
        """The part of `intercept_` that held-out scores added."""
        check_is_fitted(self)
        shift = self.class_shift_
        return _binary_form(np.zeros(self.classes_.size) if shift is None else shift)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "status_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == PRECOMPUTED
        return tags

    def _training_set(self, samples: LabelledData) -> TrainingSet:
        return TrainingSet.of(samples, None, None, self.fit_intercept, self.extend)

    def _solver_settings(self) -> dict[str, Any]:
        names = ("backend", "tol", "time_limit", "max_iter", "verbose", "options")
        return {name: getattr(self, name) for name in names}

    def _check_settings(self) -> None:
        if not (isinstance(self.C, Real) and self.C > 0):
            raise ValueError(f"C must be positive, or np.inf for a hard margin, not {self.C!r}.")
        for name in ("fit_intercept", "warm_start", "correct_intercepts", "probability"):
            if not isinstance(flag := getattr(self, name), bool | np.bool_):
                raise ValueError(f"{name} must be True or False, not {flag!r}.")
        if self.kernel != "linear":
            Kernel(self.kernel)
            if self.extend is not None:
                raise ValueError("extend constrains coef, which only the linear kernel has.")
        count = self.n_components
        if self.kernel != "linear" and not (
            count is None or (isinstance(count, Integral) and count > 0)
        ):
            raise ValueError(f"n_components must be a positive integer or None, not {count!r}.")
        kind = "function" if callable(self.kernel) else self.kernel
        for name, (default, readers) in _KERNEL_SETTINGS.items():
            # Not an error, since a grid search over kernels and their settings is common.
            if kind not in readers and getattr(self, name) != default:
                warnings.warn(f"{name} has no effect on the {kind} kernel.", stacklevel=4)

    def _start_for(self, data: TrainingSet) -> Result | None:
        """The last fit's result, if a warm start is wanted and it suits these data."""
        last: Result | None = getattr(self, "_last_linear_result", None)
        if self.warm_start and last and not mismatch(data, last.classifier):
            return last
        return None

    def _kernel_problem(
        self, given: LabelledData, samples: LabelledData, weighted: LabelledData
    ) -> KernelProblem:
        """The problem on the `weighted` samples. Any Nyström landmarks are `given` rows."""
        if self.kernel == PRECOMPUTED:
            kernel, rows = looked_up(given.X)
            given, weighted = replace(given, X=rows), replace(weighted, X=rows)
        elif callable(self.kernel):
            kernel = Kernel(self.kernel)
        else:
            gamma = resolve_gamma(self.gamma, samples.X, samples.weights)
            kernel = Kernel(self.kernel, gamma, self.degree, self.coef0)
        landmarks = None
        if self.n_components is not None and self.n_components < samples.X.shape[0]:
            candidates = np.flatnonzero(given.codes >= 0)
            landmarks = given.X[nystroem_rows(candidates, self.n_components, self.random_state)]
        return KernelProblem(kernel, weighted, landmarks, self.C, self.fit_intercept)

    def _keep(self, result: Result, support: Support, expansion: KernelExpansion | None) -> None:
        classifier = result.classifier
        assert result.point is not None
        self.classes_ = classifier.classes.copy()
        self.pairs_ = self.classes_[Pairs(self.classes_).codes]
        self.class_coef_ = None if expansion else classifier.coef.copy()
        self.class_intercept_ = classifier.intercept.copy()
        self.class_shift_: Floats | None = None
        self.probability_slopes_: Floats | None = None
        self.expansion_ = expansion
        self.support_, self.baseline_support_ = support.rows.copy(), support.baseline_rows.copy()
        self.dual_coef_ = _binary_form(support.dual_coef).copy()
        if self.warm_start:
            self._last_linear_result = None if expansion else result
        self.margins_, self.levels_ = result.margins, result.point.sigma
        self.history_, self.baseline_margins_ = result.history, result.history[0].copy()
        self.budgets_, self.indistinct_ = result.budgets, result.point.indistinct
        self.accuracy_guarded_ = result.accuracy_guarded
        self.objective_, self.n_iter_ = result.objective, result.iterations
        self.status_, self.kkt_ = str(result.status), result.kkt

    def _correct(self, correction: Correction) -> None:
        # A shift would undo what these promise.
        is_bound = self.min_margins is not None or self.extend is not None or np.isinf(self.C)
        may_shift = self.correct_intercepts and self.fit_intercept and not is_bound
        shift = np.zeros(self.classes_.size)
        if may_shift and self.method == "pareto":
            self.class_shift_ = shift = correction.intercept_shift()
            self.class_intercept_ = self.class_intercept_ + shift
        if self.probability:
            self.probability_slopes_ = correction.probability_slopes(shift)

    def _keep_constant(self, scores: Floats) -> None:
        """Set w to exactly 0, since its noise would put a boundary at some vast distance."""
        if self.expansion_:
            self.expansion_ = self.expansion_.zeroed()
        else:
            self.class_coef_ = np.zeros_like(self.class_coef_)
        self.class_intercept_ = scores

    def _scores(self, X: Matrix) -> Floats:
        if self.expansion_ is not None:
            return self.expansion_.scores(X) + self.class_intercept_
        assert self.class_coef_ is not None
        return Features(X).scores(self.class_coef_).T + self.class_intercept_


def _binary_form(per_class: Floats) -> Floats:
    """scikit-learn gives two classes one score, which is positive for the second."""
    return per_class[1:] - per_class[:1] if len(per_class) == 2 else per_class
