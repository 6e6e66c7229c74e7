"""The estimators by the names that `--model` and the model file use. These names never change."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """An estimator, which is imported only when it is used, so that --help starts at once."""

    class_name: str
    summary: str
    surface: bool = True
    semisupervised: bool = False

    @property
    def estimator_class(self) -> Any:
        """The scikit-learn estimator."""
        module = "surfaces" if self.surface else "geometric"
        return resolve_name(f"{__package__}.{module}:{self.class_name}")


KINDS = {
    "geometric": Kind("GeometricMarginSVC", "one margin for each pair of classes", surface=False),
    "polyhedral": Kind("PolyhedralClassifier", "one class inside a few planes"),
    "max-min": Kind("MaxMinClassifier", "a piecewise linear boundary"),
    "polyhedral-conic": Kind("PolyhedralConicClassifier", "one class inside a union of polyhedra"),
    "spherical": Kind("SphericalClassifier", "one class inside a sphere"),
    "ellipsoidal": Kind("EllipsoidalClassifier", "one class inside an ellipsoid"),
    "conical": Kind("ConicalClassifier", "one class inside a cone"),
    "transductive": Kind("TransductiveSVC", "a plane that avoids unlabelled rows", True, True),
    "semi-polyhedral": Kind(
        "SemiSupervisedPolyhedralClassifier", "planes that avoid unlabelled rows", True, True
    ),
    "semi-spherical": Kind(
        "SemiSupervisedSphericalClassifier", "a sphere that avoids unlabelled rows", True, True
    ),
}
