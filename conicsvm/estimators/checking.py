"""`check`: judging a solver's point, or a fitted classifier, under one of our models."""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ..conic import KKTReport, Status, solve
from ..conic import check as check_point
from ..multiclass import Classifier, Result
from ..multiclass.margins import require_same_problem
from .robustness import linear_form


@dataclass(frozen=True)
class ClassifierCheck:
    """How a classifier does under a model.

    Attributes
    ----------
    objective
        The model's objective at the classifier, with the least slacks that it needs.
    violation
        The most by which it breaks a constraint; 0 if it breaks none.
    optimum
        The model's verified optimum, or NaN if none was verified.
    gap
        By how much the objective is worse than that, as a share of it. Only a classifier that
        breaks a constraint can be better.
    tol
        The largest violation and gap that pass.
    """

    objective: float
    violation: float
    optimum: float
    gap: float
    tol: float

    @property
    def passed(self) -> bool:
        """Whether the classifier is optimal, to the tolerance."""
        return bool(self.violation <= self.tol and self.gap <= self.tol)

    def __str__(self) -> str:
        return (
            f"objective {self.objective:.9g} against the optimum {self.optimum:.9g}: gap "
            f"{self.gap:.1e}, violation {self.violation:.1e} "
            f"({'within' if self.passed else 'beyond'} {self.tol:g})"
        )


@overload
def check(model_or_program: Any, x: Any, *, tol: float = 1e-6) -> ClassifierCheck: ...
@overload
def check(
    model_or_program: Any, x: ArrayLike, y: ArrayLike, s: ArrayLike | None = None, tol: float = 1e-6
) -> KKTReport: ...
def check(
    model_or_program: Any,
    x: Any,
    y: ArrayLike | None = None,
    s: ArrayLike | None = None,
    tol: float = 1e-6,
) -> KKTReport | ClassifierCheck:
    """Judge an answer that came from elsewhere: a solver's point, or a classifier.

    Parameters
    ----------
    model_or_program
        A model, a program, or the tuple (A, b, c, K) of `compile()`.
    x
        A solver's x for that tuple. For `AllTogether` and `EpsilonConstraint` it may instead be a
        `Classifier`, a result, or a fitted linear scikit-learn classifier, with no y.
    y, s
        The rest of the point, with Ax + s = b and Aᵀy + c = 0. By default s is the point of K that
        is nearest to b − Ax.
    tol
        The largest relative error that passes.

    Returns
    -------
    KKTReport or ClassifierCheck
        The first for a point, and the second for a classifier, which costs a solve.

    Raises
    ------
    TypeError
        If the classifier is not linear, or the model cannot judge one.
    ValueError
        If the sizes or the classes are not the model's.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X, y = [[0.0], [1.0], [3.0]], [0, 0, 1]
    >>> check(AllTogether(X, y, C=1.0), SVC(kernel="linear").fit(X, y), tol=1e-3).passed
    True
    """
    if not (isinstance(x, Classifier | Result) or hasattr(x, "predict")):
        return check_point(model_or_program, x, y, s, tol)  # type: ignore[arg-type]
    model, classifier = model_or_program, _as_classifier(x)
    if not hasattr(model, "assess"):
        raise TypeError(
            f"AllTogether and EpsilonConstraint can judge a classifier, but not a "
            f"{type(model).__name__}."
        )
    require_same_problem(model.data, classifier)
    objective, violation = model.assess(classifier)
    # The optimum's own error must not decide a gap of the size `tol`.
    for accuracy in (tol / 10, tol):
        if (best := solve(model, tol=min(accuracy, 1e-6))).status.verified:
            break
    optimum = best.objective if best.status == Status.OPTIMAL else np.nan
    gap = (optimum - objective if model.is_maximised else objective - optimum) / (abs(optimum) or 1)
    return ClassifierCheck(objective, violation, optimum, gap, tol)


def _as_classifier(given: Any) -> Classifier:
    if isinstance(given, Classifier | Result):
        return given if isinstance(given, Classifier) else given.classifier
    coef, intercept = linear_form(given)
    if len(coef) == 1:  # the one score is the second class's lead
        coef, intercept = np.pad(coef, [(1, 0), (0, 0)]), np.append(0.0, intercept)
    return Classifier(coef, intercept, given.classes_)
