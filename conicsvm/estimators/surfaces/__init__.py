"""scikit-learn classifiers that separate classes by nonlinear surfaces."""

from .curved import ConicalClassifier, EllipsoidalClassifier, SphericalClassifier
from .polyhedral import MaxMinClassifier, PolyhedralClassifier, PolyhedralConicClassifier
from .semisupervised import (
    SemiSupervisedPolyhedralClassifier,
    SemiSupervisedSphericalClassifier,
    TransductiveSVC,
)

__all__ = [
    "ConicalClassifier",
    "EllipsoidalClassifier",
    "MaxMinClassifier",
    "PolyhedralClassifier",
    "PolyhedralConicClassifier",
    "SemiSupervisedPolyhedralClassifier",
    "SemiSupervisedSphericalClassifier",
    "SphericalClassifier",
    "TransductiveSVC",
]
