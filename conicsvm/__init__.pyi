from .cbf import CbfError as CbfError
from .cbf import read_cbf as read_cbf
from .cbf import write_cbf as write_cbf
from .comparison import PerformanceProfileDisplay as PerformanceProfileDisplay
from .comparison import TimeAccuracyDisplay as TimeAccuracyDisplay
from .comparison import compare_solvers as compare_solvers
from .comparison import format_table as format_table
from .comparison import summarize_comparison as summarize_comparison
from .conic import Assembler as Assembler
from .conic import BackendError as BackendError
from .conic import BinaryProgram as BinaryProgram
from .conic import ConeProgram as ConeProgram
from .conic import Cones as Cones
from .conic import Status as Status
from .conic import TooLargeError as TooLargeError
from .conic import available_backends as available_backends
from .conic import check_backend as check_backend
from .conic import solve as solve
from .estimators.checking import check as check
from .estimators.geometric import GeometricMarginSVC as GeometricMarginSVC
from .estimators.one_class import OneClassWarning as OneClassWarning
from .estimators.robustness import boundary_distance as boundary_distance
from .estimators.robustness import robust_accuracy as robust_accuracy
from .estimators.selection import choose_point as choose_point
from .estimators.selection import score_points as score_points
from .estimators.surfaces import ConicalClassifier as ConicalClassifier
from .estimators.surfaces import EllipsoidalClassifier as EllipsoidalClassifier
from .estimators.surfaces import MaxMinClassifier as MaxMinClassifier
from .estimators.surfaces import PolyhedralClassifier as PolyhedralClassifier
from .estimators.surfaces import PolyhedralConicClassifier as PolyhedralConicClassifier
from .estimators.surfaces import (
    SemiSupervisedPolyhedralClassifier as SemiSupervisedPolyhedralClassifier,
)
from .estimators.surfaces import (
    SemiSupervisedSphericalClassifier as SemiSupervisedSphericalClassifier,
)
from .estimators.surfaces import SphericalClassifier as SphericalClassifier
from .estimators.surfaces import TransductiveSVC as TransductiveSVC
from .multiclass import AllTogether as AllTogether
from .multiclass import Benson as Benson
from .multiclass import Classifier as Classifier
from .multiclass import EpsilonConstraint as EpsilonConstraint
from .multiclass import NoClassifierError as NoClassifierError
from .multiclass import NotSeparableError as NotSeparableError
from .multiclass import TrainingSet as TrainingSet
from .multiclass import functional_margins as functional_margins
from .multiclass import geometric_margins as geometric_margins
from .multiclass import ideal_margins as ideal_margins
from .multiclass import imb as imb
from .multiclass import maximin as maximin
from .multiclass.front import ParetoFront as ParetoFront
from .multiclass.front import pareto_front as pareto_front
from .plots import MarginHeatmapDisplay as MarginHeatmapDisplay
from .plots import ParetoFrontDisplay as ParetoFrontDisplay
from .plots import ProgressDisplay as ProgressDisplay
from .plots import RegionsDisplay as RegionsDisplay
from .plots import RobustAccuracyDisplay as RobustAccuracyDisplay
from .storage.archive import ModelFileError as ModelFileError
from .storage.archive import load as load
from .storage.archive import save as save
from .surfaces import polyhedral_separability as polyhedral_separability
