"""The options of the commands that work on cone programs."""

import argparse

from .common import at_least, backend_option, jobs_option, margin_options, plot_option, positive
from .data import data_options

_TOL = "the largest KKT residual"


def compare_options(command: argparse.ArgumentParser) -> None:
    """The options of `compare`."""
    add = command.add_argument
    add(
        "--backend",
        action="append",
        metavar="NAME",
        help="a backend to compare; repeatable (default: all that are installed)",
    )
    add(
        "--mode",
        action="append",
        choices=["fast", "equal"],
        help="fast is conicsvm's own path; equal gives each solver the whole program, in one call "
        "and with no polishing; repeatable (default: fast)",
    )
    add("--tol", type=positive, action="append", help=f"{_TOL}; repeatable (default: 1e-6)")
    add("--repeats", type=at_least(1), default=1, metavar="N", help="of each run (default: 1)")
    add("--time-limit", type=positive, default=60, metavar="S", help="for each run (default: 60 s)")
    add("--csv", metavar="FILE", help="write each run here as it ends, with every margin")
    add("--resume", action="store_true", help="keep the runs that --csv has, and make the others")
    add("--summary", metavar="FILE", help="write the summary as Markdown (.md) or LaTeX (.tex)")
    plot_option(command, "the performance profiles")
    jobs_option(command)
    _relax_option(command)
    _model_options(command)
    add("more", nargs="*", metavar="FILE.cbf", help="DATA may be a CBF file, and more may follow")


def export_options(command: argparse.ArgumentParser) -> None:
    """The options of `export`."""
    add = command.add_argument
    add("--out", metavar="FILE", help="the file, gzipped if it ends in .gz (default: stdout)")
    add("--model", choices=["O", "SOCP1", "eps-P2"], default="O", help="(default: O)")
    _model_options(command)


def solve_options(command: argparse.ArgumentParser) -> None:
    """The options of `solve`."""
    add = command.add_argument
    add("file", metavar="FILE.cbf", help="in the Conic Benchmark Format; it may be gzipped")
    backend_option(command)
    add("--tol", type=positive, default=1e-6, help=f"{_TOL} (default: 1e-6)")
    add("--time-limit", type=positive, metavar="S", help="seconds for the solver")
    add("--max-iter", type=at_least(1), metavar="N", help="iterations for the solver")
    _relax_option(command)


def _relax_option(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--relax-integers",
        action="store_true",
        help="make a CBF file's integer variables continuous",
    )


def _model_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--pair",
        nargs=2,
        metavar="CLASS",
        help="the pair that (ε-P2) widens (default: the narrowest under (O))",
    )
    margin_options(command)
    data_options(command)
