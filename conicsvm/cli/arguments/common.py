"""Options that several commands take, and the types of their values."""

import argparse
import math
from collections.abc import Callable
from typing import Any


def plot_option(command: argparse.ArgumentParser, subject: str) -> None:
    """Where to save a picture of the subject."""
    command.add_argument("--plot", metavar="FILE", help=f"draw {subject} (.png, .svg or .pdf)")


def jobs_option(command: argparse.ArgumentParser) -> None:
    """How many processes to use."""
    command.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="processes; -1 for all cores (default: 1)"
    )


def backend_option(options: Any) -> None:
    """Which solver to use."""
    options.add_argument("--backend", metavar="NAME", help="one of `conicsvm backends`, or auto")


def margin_options(options: Any, default: str = "inf if the data are separable, else 1") -> None:
    """The price of slack, and the scaling that margins are measured in."""
    options.add_argument(
        "-C",
        "--C",
        type=positive,
        help=f"the price of a margin violation; inf is the hard margin (default: {default})",
    )
    options.add_argument(
        "--standardize", action="store_true", help="scale each feature to deviation 1 first"
    )


def positive(text: str) -> float:
    """A number above 0."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not value > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return value


def at_least(least: int) -> Callable[[str], int]:
    """The type of a whole number of `least` or more."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse
