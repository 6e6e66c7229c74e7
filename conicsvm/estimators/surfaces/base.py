"""What the surface estimators share: labels, the fit, its report and prediction."""

from __future__ import annotations

import inspect
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, Generic, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ...conic import solve
from ...conic.arrays import Floats, Mask, Matrix, dense
from ...surfaces import DegenerateSurfaceWarning, Samples, Search, SurfaceModel
from ...surfaces.model import Shape
from ..common import (
    ClassWeight,
    combined_weights,
    prediction_input,
    training_input,
    warn_if_unverified,
)

_CHUNK_ENTRIES = 1 << 20  # prediction centres X, so it takes a large X in parts

_SHARED_DOC = """
    Common parameters, where the class has them
    -------------------------------------------
    inside : the label of the enclosed class. None takes the class with the smaller total variance
        after standardising.
    class_weight : None, "balanced" or {label: weight}. Weights multiply each sample's loss.
    n_init, max_rounds, random_state : the starts of a local search, the programs allowed to each,
        and the seed of their random choices.
    n_jobs, verbose : joblib workers for the starts, which do not change the result; a progress bar.
    backend, tol, time_limit : as in `conicsvm.solve`.

    Common attributes
    -----------------
    classes_, inside_ : the two labels, and the enclosed one.
    surface_ : the fitted surface; `surface_.level(X)` is at most 0 inside.
    objective_ : the chosen objective, recomputed from that surface.
    optimum_, history_ : "global" or "local", and the objective after each round of the best start.
    status_, kkt_ : the checker's verdict and residuals. A local search gives its last program's.
    C_ : the C that was used, or None if the formulation has none.
    """


class SurfaceClassifier(ClassifierMixin, BaseEstimator, ABC, Generic[Shape]):  # type: ignore[misc]
    """A binary classifier that encloses one class in a surface."""

    # For each formulation, those parameters that it takes and another one does not.
    _formulations: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    # Not a parameter of the two models in which a heavier class need not get more room.
    class_weight: ClassWeight = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = f"{inspect.cleandoc(cls.__doc__ or '')}\n\n{inspect.cleandoc(_SHARED_DOC)}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the surface. Raises IllPosedError if a printed model is unbounded or trivial here."""
        self._check_formulation()
        X, labels, labelled = self._training_input(X, y)
        weights = np.ones(len(labels))
        if sample_weight is not None:
            weights[:] = combined_weights(labels, sample_weight)
        if self.class_weight is not None:
            given = weights[labelled]
            weights[labelled] = combined_weights(labels[labelled], given, self.class_weight)
        classes = _two_classes(labels[labelled & (weights > 0)])
        signs = np.where(labels == classes[1], 1, -1) * labelled
        samples = Samples.of(X, signs, weights)
        second_inside = self._second_is_inside(classes, samples)
        model = self._model(samples if second_inside else samples.flipped())
        result = solve(model, self.backend, tol=self.tol, time_limit=self.time_limit)

        self.surface_: Shape = result.surface
        self.classes_, self.inside_ = classes, classes.tolist()[second_inside]
        self.objective_, self.history_ = result.objective, result.history
        self.status_, self.kkt_, self.optimum_ = str(result.status), result.kkt, result.optimum
        self.C_ = result.parameters.get("C")
        for name, value in result.parameters.items():
            setattr(self, f"{name}_", value)
        warn_if_unverified(self, result)
        for caveat in result.caveats:
            warnings.warn(caveat, DegenerateSurfaceWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The surface's function f, signed so that it is positive for `classes_[1]`."""
        X = prediction_input(self, X)
        step = 1 + _CHUNK_ENTRIES // X.shape[1]
        parts = (dense(X[start : start + step]) for start in range(0, X.shape[0], step))
        levels = np.concatenate([self.surface_.level(part) for part in parts])
        levels[levels == 0] = -np.finfo(float).tiny  # the surface itself is inside
        return -levels if self.inside_ == self.classes_[1] else levels

    def predict(self, X: Any) -> NDArray[Any]:
        """The enclosed class for points within the surface, and the other class elsewhere."""
        second = self.decision_function(X) > 0
        return np.asarray(self.classes_[second.astype(int)])

    @abstractmethod
    def _model(self, samples: Samples) -> SurfaceModel[Shape]: ...

    @property
    def _surface(self) -> Shape:
        check_is_fitted(self)
        return self.surface_

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments as they are."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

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

    def _search(self) -> Search:
        return Search(
            self.n_init,
            self.max_rounds,
            seed=self._seed(),
            n_jobs=self.n_jobs,
            progress=self.verbose,
        )

    def _check_formulation(self) -> None:
        """Refuse an unknown formulation, and a parameter that the chosen one would ignore."""
        if not (known := self._formulations):
            return
        if not isinstance(self.formulation, str) or self.formulation not in known:
            raise ValueError(f"formulation must be one of {list(known)}, not {self.formulation!r}.")
        defaults = inspect.signature(type(self).__init__).parameters
        for name in sorted(set().union(*known.values()) - set(known[self.formulation])):
            if name in defaults and not np.array_equal(
                np.asarray(getattr(self, name), dtype=object), defaults[name].default
            ):
                takers = [formulation for formulation in known if name in known[formulation]]
                raise ValueError(
                    f"formulation={self.formulation!r} has no {name}; it belongs to {takers}."
                )


def _two_classes(labels: NDArray[Any]) -> NDArray[Any]:
    classes = np.unique(labels)
    if classes.size > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {classes.size} classes: wrap the "
            "estimator in OneVsRestClassifier, or use GeometricMarginSVC."
        )
    if classes.size < 2:
        raise ValueError(
            f"A surface separates two classes, but only {classes.size} class has labelled samples "
            f"of positive weight: {classes.tolist()}."
        )
    return classes
