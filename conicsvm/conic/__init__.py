"""Cone programs: assembling them, solving them on any backend, and checking the answer."""

from .affine import Affine
from .assembler import Assembler
from .backend import Answer, Backend, BackendError, Claim, Settings
from .cones import Cones
from .conformance import check_backend
from .constraint import Constraint
from .epigraph import conic_form
from .factored import FactoredProgram
from .features import Features
from .kkt import KKTReport, check_infeasibility, check_ray, check_solution
from .memory import TooLargeError
from .program import ConeProgram, ConicForm, Program
from .registry import available_backends, get_backend
from .solution import Outcome, Solution, Status
from .solver import Solver, solve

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
