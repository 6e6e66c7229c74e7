"""ConeKind programs: assembling them, solving them on any backend, and checking the answer."""

from .backend import Answer, Backend, BackendError, Claim, Settings
from .checking.certificates import check_infeasibility, check_ray
from .checking.optimality import check_solution
from .cones import Cones
from .conformance import check_backend
from .constraint import Constraint
from .epigraph import conic_form
from .factored.features import Features
from .factored.program import FactoredProgram
from .modelling.affine import Affine
from .modelling.assembler import Assembler
from .program import ConeProgram, ConicForm, Program
from .registry import available_backends, get_backend
from .runtime.memory import TooLargeError
from .solution import KKTReport, Outcome, Solution, Status
from .solver import Solver, solve
from .solving.tracking import Objective

__all__ = [
    "Affine",
    "Answer",
    "Assembler",
    "Backend",
    "BackendError",
    "Claim",
    "ConeProgram",
    "Cones",
    "ConicForm",
    "Constraint",
    "FactoredProgram",
    "Features",
    "KKTReport",
    "Objective",
    "Outcome",
    "Program",
    "Settings",
    "Solution",
    "Solver",
    "Status",
    "TooLargeError",
    "available_backends",
    "check_backend",
    "check_infeasibility",
    "check_ray",
    "check_solution",
    "conic_form",
    "get_backend",
    "solve",
]
