"""A fitted surface's geometry, as attributes of its estimator."""

from typing import Any, cast

from ...conic.arrays import Floats
from ...surfaces import Polyhedra, Sphere
from .base import SurfaceClassifier


class FromSurface[Value](property):
    """A read-only attribute `name_` that gives `surface_.name`, or its entry at `index`."""

    def __init__(self, doc: str, index: int | None = None) -> None:
        self.__doc__, self._index = doc, index

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name.removesuffix("_")

    def __get__(self, estimator: Any, owner: type | None = None) -> Value:  # type: ignore[override]
        if estimator is None:
            return cast(Value, self)
        value = getattr(estimator._surface, self._name)
        return cast(Value, value if self._index is None else value[self._index])


class PolyhedronGeometry(SurfaceClassifier[Polyhedra]):
    """A classifier whose surface is one polyhedron."""

    coef_ = FromSurface[Floats]("The outward normals w_j, as rows; 0 for an unused plane.", 0)
    intercept_ = FromSurface[Floats]("b_j, with w_jᵀx + b_j ≤ 0 inside; −1 for an unused plane.", 0)
    margins_ = FromSurface[Floats]("1/‖w_j‖ for each plane.", 0)


class SphereGeometry(SurfaceClassifier[Sphere]):
    """A classifier whose surface is a sphere."""

    center_ = FromSurface[Floats | None]("x0, or None where the best surface is a hyperplane.")
    radius_ = FromSurface[float](
        "The radius R of the decision boundary; infinite for a hyperplane."
    )
    margin_ = FromSurface[float]("M: half the width of the margin zone.")
    r_ = FromSurface[float]("The paper's r. The margin zone is r − q < ‖x − x0‖² < r + q.")
    q_ = FromSurface[float]("The paper's q.")
