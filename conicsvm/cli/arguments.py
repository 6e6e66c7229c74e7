"""The commands and their options. This module imports no library, so that --help is instant."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NoReturn

from ..estimators.kinds import KINDS

_EXAMPLES = """examples:
  conicsvm compare wine
  conicsvm fit data.csv --label species --out species.model --plot margins.png
  conicsvm predict species.model new.csv

`conicsvm COMMAND --help` lists a command's options."""
_MODELS = "models:\n" + "\n".join(f"  {name:<18}{kind.summary}" for name, kind in KINDS.items())


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # With abbreviations, a new option could change what an old script means.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See `{self.prog} --help`.\n")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("conicsvm", version("conicsvm"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """The parser of the whole command line."""
    parser = _Parser(
        prog="conicsvm",
        description="Margin classifiers as cone programs: any solver, every answer checked.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary, add_options in [
        ("fit", "train a classifier and report its margins", _fit),
        ("predict", "classify the rows of a file with a stored model", _predict),
        ("cv", "estimate a model's accuracy by cross-validation", _cv),
        ("front", "show the trade-off between the margins of the class pairs", _front),
        ("compare", "solve the multiclass models on every backend", _compare),
        ("backends", "list the installed solvers", lambda _: None),
    ]:
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        add_options(command)
    return parser


def _fit(command: argparse.ArgumentParser) -> None:
    command.add_argument("--out", metavar="MODEL", help="store the model in this file")
    _plot(command, "the margins, or the regions if there are two features")
    _model(command)


def _predict(command: argparse.ArgumentParser) -> None:
    command.add_argument("model_file", metavar="MODEL", help="a file written by `fit --out`")
    command.add_argument("--scores", action="store_true", help="add each class's score")
    command.add_argument("--out", metavar="FILE", help="write to this file instead of stdout")
    _data(command, training=False)


def _cv(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--folds", type=_at_least(2), default=5, metavar="N", help="how many (default: 5)"
    )
    _jobs(command)
    _model(command)


def _front(command: argparse.ArgumentParser) -> None:
    _plot(command, "the front")
    command.add_argument("--points", type=_at_least(2), metavar="N", help="at most (default: 50)")
    command.add_argument(
        "--floor",
        type=_positive,
        metavar="SHARE",
        help="the share of its margin under (O) that every pair keeps (default: 0.01)",
    )
    command.add_argument("--csv", metavar="FILE", help="write every point's margins here")
    _jobs(command)
    _margin_choice(command)
    _backend(command)
    _data(command)


def _compare(command: argparse.ArgumentParser) -> None:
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
        "--tol", type=_positive, default=1e-6, help="the largest KKT residual (default: 1e-6)"
    )
    command.add_argument(
        "--time-limit", type=_positive, default=60, metavar="S", help="for each row (default: 60 s)"
    )
    command.add_argument("--csv", metavar="FILE", help="write the table here, with every margin")
    _jobs(command)
    _margin_choice(command)
    _data(command)


def _plot(command: argparse.ArgumentParser, subject: str) -> None:
    command.add_argument("--plot", metavar="FILE", help=f"draw {subject} (.png, .svg or .pdf)")


def _jobs(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="processes; -1 for all cores (default: 1)"
    )


def _backend(options: Any) -> None:
    options.add_argument("--backend", metavar="NAME", help="one of `conicsvm backends`, or auto")


def _margin_choice(options: Any, default: str = "inf if the data are separable, else 1") -> None:
    options.add_argument(
        "-C",
        "--C",
        type=_positive,
        help=f"the price of a margin violation; inf is the hard margin (default: {default})",
    )
    options.add_argument(
        "--standardize", action="store_true", help="scale each feature to deviation 1 first"
    )


def _model(command: argparse.ArgumentParser) -> None:
    command.epilog = _MODELS
    group = command.add_argument_group("model")
    add = group.add_argument
    add("--model", choices=KINDS, default="geometric", metavar="KIND", help="default: geometric")
    _margin_choice(group, "the model's own")
    add("--method", help="for geometric: pareto (default), functional, maximin, epsilon or hybrid")
    add("--kernel", help="for geometric: linear (default), rbf or poly")
    add("--inside", metavar="CLASS", help="the class that a surface encloses")
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other parameter of the estimator, such as n_planes=3; repeatable",
    )
    add("--unlabelled", metavar="TEXT", help="a label that stands for none, such as 0 or -1")
    add("--seed", type=_at_least(0), default=0, metavar="N", help="for restarts and folds")
    _backend(group)
    _data(command)


def _data(command: argparse.ArgumentParser, training: bool = True) -> None:
    command.add_argument(
        "data",
        metavar="DATA",
        help="a CSV, TSV, text, xlsx, ARFF or LIBSVM file, or wine, iris, digits or wdbc",
    )
    add = command.add_argument_group("columns (COL is a name, or a position from 1)").add_argument
    many: dict[str, Any] = {"action": "append", "default": [], "metavar": "COL"}
    add("--label", metavar="COL", help="the column of classes")
    add("--drop", **many, help="leave out a column, such as an ID; repeatable")
    if training:
        add("--keep", **many, help="train on a column although it looks like an ID")
        add("--one-hot", action="store_true", help="give each value of a text column a feature")
        add("--categorical", **many, help="one-hot encode a column, even one of numbers")
        add("--similar-labels", choices=["merge", "keep"], help="for labels such as Yes and yes")
    add(
        "--drop-missing",
        action="store_true",
        help=f"{'leave out' if training else 'predict nothing for'} rows with an unusable cell",
    )
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="what marks a missing value, in place of NA, NaN and NULL; repeatable",
    )

    add = command.add_argument_group("file layout (usually worked out)").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether the columns have names")
    add("--skip-rows", type=_at_least(0), default=0, metavar="N", help="pass over the first rows")
    add("--separator", metavar="CHAR", help="one character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or position")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")


def _positive(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not value > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return value


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse
