"""The Conic Benchmark Format, in which cone programs go to and come from other solvers."""

from .lines import CbfError as CbfError
from .problem import CbfProblem as CbfProblem
from .reader import read_cbf as read_cbf
from .writer import write_cbf as write_cbf
