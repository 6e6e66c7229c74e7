"""scikit-learn classifiers that separate two classes by a nonlinear surface."""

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
