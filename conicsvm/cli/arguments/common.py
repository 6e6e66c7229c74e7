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


class _Once(argparse.Action):
    """An option for which a second value must not silently replace the first."""

    def __call__(self, parser: argparse.ArgumentParser, args: Any, value: Any, *_: Any) -> None:
        if getattr(args, self.dest) not in (None, value):
            parser.error(f"{self.option_strings[0]} takes one value here; `cv` and `fit` search")
        setattr(args, self.dest, value)


def margin_options(options: Any, search: bool = False) -> None:
    """The price of slack, or a list of them to `search`, and the scaling of the margins."""
    about = "the price of a margin violation; inf is the hard margin"
    if search:
        options.add_argument(
            "-C",
            "--C",
            type=lambda text: [positive(each) for each in text.split(",")],
            action="extend",
            default=[],
            help=f"{about}. Of several, as in -C 0.1,1,10, cross-validation picks the best",
        )
    else:
        about += " (default: inf if the data are separable, else 1)"
        options.add_argument("-C", "--C", type=positive, action=_Once, help=about)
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
