"""scikit-learn classifiers that separate classes by nonlinear surfaces."""

from .curved import ConicalClassifier as ConicalClassifier
from .curved import EllipsoidalClassifier as EllipsoidalClassifier
from .curved import SphericalClassifier as SphericalClassifier
from .polyhedral import MaxMinClassifier as MaxMinClassifier
from .polyhedral import PolyhedralClassifier as PolyhedralClassifier
from .polyhedral import PolyhedralConicClassifier as PolyhedralConicClassifier
from .semisupervised import SemiSupervisedPolyhedralClassifier as SemiSupervisedPolyhedralClassifier
from .semisupervised import SemiSupervisedSphericalClassifier as SemiSupervisedSphericalClassifier
from .semisupervised import TransductiveSVC as TransductiveSVC
