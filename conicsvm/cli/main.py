"""The entry point: run one command, and turn what goes wrong into a message and a status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .arguments import build_parser
from .console import tell
from .mistakes import is_mistake

MISTAKE, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write redirected output in a code page that lacks most labels' letters.
        sys.stdout.reconfigure(encoding="utf-8")
    args = build_parser().parse_args(argv)
    try:
        # A command's libraries take a second to import, which --help must not wait for.
        command = import_module(f".commands.{args.command}", __package__)
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            command.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # As under `| head`. Python would otherwise complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except Exception as error:
        message = str(error) or "out of memory"
        if not is_mistake(error):
            # --set passes any value to the estimator, where NumPy may be the first to refuse it.
            if not (isinstance(error, ValueError) and getattr(args, "set", None)):
                raise
            message = f"A value of --set {', '.join(args.set)} is unfit: {error}"
        tell(f"conicsvm {args.command}: error: {message}")
        return MISTAKE
    return 0


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    tell(f"Warning: {message}")
