"""The commands and their options. This package imports no library, so that --help is instant."""

import argparse
from typing import Any, NoReturn

from .programs import compare_options, export_options, solve_options
from .training import cv_options, fit_options, front_options, predict_options

_EXAMPLES = """examples:
  conicsvm compare wine
  conicsvm fit data.csv --label species --out species.model --plot margins.png
  conicsvm predict species.model new.csv

`conicsvm COMMAND --help` lists a command's options."""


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
        ("fit", "train a classifier and report its margins", fit_options),
        ("predict", "classify the rows of a file with a stored model", predict_options),
        ("cv", "estimate a model's accuracy by cross-validation", cv_options),
        ("front", "show the trade-off between the margins of the class pairs", front_options),
        ("compare", "run the multiclass models, or CBF files, on every backend", compare_options),
        ("export", "write a multiclass model's program as a CBF file", export_options),
        ("solve", "solve a CBF file, and check the answer", solve_options),
        ("backends", "list the installed solvers", lambda _: None),
    ]:
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        command.add_argument("--json", action="store_true", help="print the result as JSON")
        add_options(command)
    return parser
