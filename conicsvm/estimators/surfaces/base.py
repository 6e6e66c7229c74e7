"""What the surface estimators share: labels, the fit, its report and prediction."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from ...conic import Backend, Solver
from ...conic.arrays import Floats, Mask, Matrix, dense
from ...conic.binary import Bounded, relative_gap
from ...conic.runtime.progress import working
from ...models.data import LabelledData, as_weights, require_class_count
from ...models.result import worst
from ...surfaces import DegenerateSurfaceWarning, Samples, Search, SurfaceModel
from ...surfaces.errors import IllPosedError, NoSurfaceError
from ...surfaces.model import SurfaceResult
from ...surfaces.shapes import Surface
from ..common import (
    ClassWeight,
    class_weighted,
    prediction_input,
    training_input,
    warn_if_unverified,
)

_CHUNK_ENTRIES = 1 << 20  # prediction centres X, so it takes a large X in parts


@dataclass(eq=False, repr=False, kw_only=True)
class SurfaceClassifier[Shape: Surface](ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A classifier that encloses one of two classes in a surface, or parts each from the rest.

    Each kind of surface has those of these parameters that apply to it.

    Other Parameters
    ----------------
    C
        The price of the loss. Unless said above, None is 1/σ², where σ is `Samples.spread`; that is
        1 for standardised data.
    inside
        The label of the enclosed class. None takes the class with the smaller total variance after
        standardising. With more than two classes it must be None.
    class_weight
        None, "balanced" or {label: weight}. Weights multiply each sample's loss, in every surface
        that the sample takes part in.
    n_init, max_rounds, random_state
        The starts of a local search, the programs allowed to each, and the seed of their random
        choices.
    n_jobs, verbose
        joblib workers for the starts, which do not change the result; a progress bar.
    backend, tol, time_limit
        As in `conicsvm.solve`. The time is for the whole fit.

    Attributes
    ----------
    classes_, inside_
        The labels, and the enclosed one.
    surface_
        The fitted surface; `surface_.level(X)` is at most 0 inside.
    objective_
        The chosen objective, recomputed from that surface.
    optimum_, history_
        "global" or "local", and the objective after each round of the best start.
    status_, kkt_
        The checker's verdict and residuals, for the program that gave the surface. The status is
        "limit" if `max_rounds` stopped the search.
    C_
        The C that was used, or None if the formulation has none.
    estimators_
        With more than two classes, a fitted copy for each, which tells it (1) from the rest (0) and
        holds the geometry, `surface_`, `inside_`, `history_` and `C_`. `objective_` is then their
        sum, and `status_` and `kkt_` are the worst.
    """

    C: float | None = None
    backend: str | Backend = "auto"
    tol: float = 1e-6
    time_limit: float | None = None

    # For each formulation, those parameters that it takes and another one does not.
    _formulations: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    # The cone and the semisupervised sphere have no such parameter, because more weight need not
    # give a class more room there.
    class_weight = cast(ClassWeight, None)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        shared = (SurfaceClassifier.__doc__ or "").partition("\n")[2]
        cls.__doc__ = f"{cls.__doc__ or ''}\n{shared}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getattr__(self, name: str) -> Any:
        parts = vars(self).get("estimators_")
        if parts and not name.startswith("_") and hasattr(parts[0], name):
            raise AttributeError(
                f"{name} describes one surface, and each of these {len(parts)} classes has its "
                f"own: use estimators_[i].{name} for classes_[i]."
            )
        return object.__getattribute__(self, name)

    @working("Fitting")
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the surfaces. Raises IllPosedError if a printed model is unbounded or trivial."""
        solver = Solver(self.backend, tol=self.tol, time_limit=self.time_limit)
        self._check_formulation()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # an earlier fit may have had another number of classes
        X, labels, labelled = self._training_input(X, y)
        weights = as_weights(1.0 if sample_weight is None else sample_weight, len(labels))
        data = class_weighted(LabelledData.of(X, labels, weights * labelled), self.class_weight)
        classes, weights = data.classes, np.where(labelled, np.asarray(data.weights), weights)
        require_class_count(classes, int(np.count_nonzero(data.codes >= 0)))

        def against_rest(label: Any) -> Samples:
            return Samples.of(X, np.where(labels == label, 1, -1) * labelled, weights)

        if classes.size == 2:
            results = [self._fit_surface(against_rest(classes[1]), classes, solver)]
        else:
            results = self._fit_each_class(against_rest, classes, solver)
        if bounds := [result.bound for result in results if isinstance(result, Bounded)]:
            self._report_bound(sum(bounds))
        warn_if_unverified(self, worst(results))
        for result in results:
            for caveat in result.caveats:
                warnings.warn(caveat, DegenerateSurfaceWarning, stacklevel=3)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The surface's function f, signed so that it is positive for `classes_[1]`.

        With more than two classes there is a column for each, positive on its side of its surface.
        """
        X = prediction_input(self, X)
        batches = gen_batches(X.shape[0], 1 + _CHUNK_ENTRIES // X.shape[1])
        return np.concatenate([self._scores(dense(X[rows])) for rows in batches])

    def predict(self, X: Any) -> NDArray[Any]:
        """The class on whose side of the surface a point lies; of several, the top scorer."""
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _scores(self, X: Floats) -> Floats:
        if len(self.classes_) > 2:
            return np.column_stack([part._scores(X) for part in self.estimators_])
        levels = self.surface_.level(X)
        levels[levels == 0] = -np.finfo(float).tiny  # the surface itself is inside
        return -levels if self.inside_ == self.classes_[1] else levels

    def _fit_surface(
        self, samples: Samples, classes: NDArray[Any], solver: Solver
    ) -> SurfaceResult[Shape]:
        """Fit one surface to samples whose sign is +1 for the second of the two classes."""
        second_inside = self._second_is_inside(classes, samples)
        model = self._model(samples if second_inside else samples.flipped())
        result = model.solve_with(solver)

        self.surface_: Shape = result.surface
        self.classes_, self.inside_ = classes, classes.tolist()[second_inside]
        self.objective_, self.history_ = result.objective, result.history
        self.status_, self.kkt_, self.optimum_ = str(result.status), result.kkt, result.optimum
        self.C_ = result.parameters.get("C")
        for name, value in result.parameters.items():
            setattr(self, f"{name}_", value)
        return result

    def _fit_each_class(
        self, against_rest: Callable[[Any], Samples], classes: NDArray[Any], solver: Solver
    ) -> list[SurfaceResult[Shape]]:
        """Fit a copy for each class, with that class as 1 and the rest as 0."""
        if getattr(self, "inside", None) is not None:
            raise ValueError(
                f"inside={self.inside!r} is for two classes. y has {classes.size}, and each gets a "
                "surface of its own: leave inside at None."
            )
        parts, results = [], []
        for done, label in enumerate(classes.tolist()):
            part, title = copy(self), f"Class {label!r} against the rest: "
            if self.class_weight is not None:
                part.class_weight = None  # it names the user's labels, and is in the weights
            # Equal shares of the time left, so that a slow class cannot starve the later ones.
            branch = solver.branch(time_share=1 / (classes.size - done))
            try:
                result = part._fit_surface(against_rest(label), np.arange(2), branch)
            except (IllPosedError, NoSurfaceError) as error:
                error.args = (title + str(error),)
                raise
            if isinstance(result, Bounded):
                part._report_bound(result.bound)
            caveats = tuple(title + caveat for caveat in result.caveats)
            reason = result.reason and title + result.reason
            parts.append(part)
            results.append(replace(result, reason=reason, caveats=caveats))
        self.classes_, self.estimators_ = classes, parts
        self.status_, self.kkt_ = str(worst(results).status), worst(results).kkt
        self.objective_ = sum(result.objective for result in results)
        self.optimum_ = "local" if any(each.optimum == "local" for each in results) else "global"
        return results

    def _report_bound(self, bound: float) -> None:
        self.bound_, self.gap_ = bound, relative_gap(self.objective_, bound)

    @abstractmethod
    def _model(self, samples: Samples) -> SurfaceModel[Shape]: ...

    def _build(
        self, model: type[SurfaceModel[Any]], samples: Samples, **renamed: Any
    ) -> SurfaceModel[Shape]:
        """The model, with each field taken from `renamed` or from the parameter of its name."""
        given = vars(self) | renamed
        return model(samples, **{f.name: given[f.name] for f in fields(model) if f.name in given})

    @property
    def _surface(self) -> Shape:
        check_is_fitted(self)
        return self.surface_

    def _training_input(self, X: Any, y: ArrayLike) -> tuple[Matrix, NDArray[Any], Mask]:
        X, labels = training_input(self, X, y)
        return X, labels, np.ones(len(labels), dtype=bool)

    def _second_is_inside(self, classes: NDArray[Any], samples: Samples) -> bool:
        if self.inside is None:
            return samples.inside_is_tighter()
        if self.inside not in classes.tolist():
            raise ValueError(
                f"inside={self.inside!r} is not one of the classes {classes.tolist()}."
            )
        return bool(self.inside == classes[1])

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral) and int(self.random_state) >= 0:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _check_formulation(self) -> None:
        """Refuse an unknown formulation, and a parameter that the chosen one would ignore."""
        if not (known := self._formulations):
            return
        if not isinstance(self.formulation, str) or self.formulation not in known:
            raise ValueError(f"formulation must be one of {list(known)}, not {self.formulation!r}.")
        ignored = set().union(*known.values()) - set(known[self.formulation])
        for name in sorted(ignored):
            given = np.asarray(getattr(self, name), dtype=object)
            if not np.array_equal(given, getattr(type(self), name)):
                takers = [formulation for formulation in known if name in known[formulation]]
                raise ValueError(
                    f"formulation={self.formulation!r} has no {name}; it belongs to {takers}."
                )


@dataclass(eq=False, repr=False, kw_only=True)
class LocalSearchClassifier[Shape: Surface](SurfaceClassifier[Shape]):
    """A classifier whose surface is the best that a descent from several starts finds."""

    n_init: int = 1
    max_rounds: int = 100
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False

    def _build(
        self, model: type[SurfaceModel[Any]], samples: Samples, **renamed: Any
    ) -> SurfaceModel[Shape]:
        running: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.verbose}
        search = Search(self.n_init, self.max_rounds, seed=self._seed(), **running)
        return super()._build(model, samples, search=search, **renamed)
