"""The options of the commands that work on cone programs."""

import argparse

from .common import jobs_option, margin_options, positive
from .data import data_options


def compare_options(command: argparse.ArgumentParser) -> None:
    """The options of `compare`."""
    command.add_argument(
        "--backend",
        action="append",
        metavar="NAME",
        help="a backend to compare; repeatable (default: all that are installed)",
    )
    command.add_argument(
        "--pair",
        nargs=2,
        metavar="CLASS",
        help="the pair that (ε-P2) widens (default: the narrowest under (O))",
    )
    command.add_argument(
        "--tol", type=positive, default=1e-6, help="the largest KKT residual (default: 1e-6)"
    )
    command.add_argument(
        "--time-limit", type=positive, default=60, metavar="S", help="for each row (default: 60 s)"
    )
    command.add_argument("--csv", metavar="FILE", help="write the table here, with every margin")
    jobs_option(command)
    margin_options(command)
    data_options(command)
