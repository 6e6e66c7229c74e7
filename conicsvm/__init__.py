"""Margin classifiers as cone programs: any solver, every answer checked."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names are imported on first use, so that the command line and `import conicsvm` start at once.
_NAMES = {
    "conic": [
        "Assembler",
        "BackendError",
        "ConeProgram",
        "Cones",
        "Status",
        "TooLargeError",
        "available_backends",
        "check_backend",
        "solve",
    ],
    "multiclass": [
        "AllTogether",
        "Benson",
        "Classifier",
        "EpsilonConstraint",
        "NoClassifierError",
        "NotSeparableError",
        "TrainingSet",
        "functional_margins",
        "geometric_margins",
        "ideal_margins",
        "imb",
        "maximin",
    ],
    "multiclass.front": ["ParetoFront", "pareto_front"],
    "estimators.geometric": ["GeometricMarginSVC"],
    "estimators.plots": [
        "MarginHeatmapDisplay",
        "ParetoFrontDisplay",
        "ProgressDisplay",
        "RegionsDisplay",
    ],
    "estimators.surfaces": [
        "ConicalClassifier",
        "EllipsoidalClassifier",
        "MaxMinClassifier",
        "PolyhedralClassifier",
        "PolyhedralConicClassifier",
        "SemiSupervisedPolyhedralClassifier",
        "SemiSupervisedSphericalClassifier",
        "SphericalClassifier",
        "TransductiveSVC",
    ],
    "cli.model_file": ["load", "save"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from .conic import *  # noqa: F403
    from .multiclass import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'conicsvm' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
