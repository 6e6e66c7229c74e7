"""A linear multiclass classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..conic import Features
from ..conic.arrays import Floats, as_matrix


@dataclass(frozen=True, eq=False)
class Classifier:
    """Predicts the class p with the largest score `coef[p] · x + intercept[p]` (w^p and b^p).

    Adding one vector to every class changes no prediction, so both are stored summing to zero.

    Parameters
    ----------
    coef, intercept
        A row of weights and an intercept for each class.
    classes
        Their labels.

    Examples
    --------
    >>> Classifier([[-1.0], [1.0]], [1.0, -1.0], ["low", "high"]).predict([[3.0]]).tolist()
    ['high']
    """

    coef: Floats
    intercept: Floats
    classes: NDArray[Any]

    def __post_init__(self) -> None:
        coef, intercept = np.array(self.coef, dtype=float), np.array(self.intercept, dtype=float)
        classes = np.array(self.classes)
        if coef.ndim != 2 or not coef.shape[:1] == intercept.shape == classes.shape:
            raise ValueError(
                "A classifier needs one row of coef and one intercept per class, but the shapes "
                f"are {coef.shape} and {intercept.shape} for {classes.size} classes."
            )
        coef -= coef.mean(axis=0)
        intercept -= intercept.mean()
        for name, array in {"coef": coef, "intercept": intercept, "classes": classes}.items():
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def decision_function(self, X: Any) -> Floats:
        """The m × k scores."""
        X = as_matrix(X)
        if X.shape[1] != self.coef.shape[1]:
            raise ValueError(
                f"X has {X.shape[1]} features, but the classifier has {self.coef.shape[1]}."
            )
        return Features(X).scores(self.coef).T + self.intercept

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row of X."""
        return np.asarray(self.classes[self.decision_function(X).argmax(axis=1)])
