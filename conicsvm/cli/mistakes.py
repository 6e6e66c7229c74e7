"""Telling a user's mistake, which needs one line, from a bug, which needs its traceback."""

import linecache
import re
import sys
import traceback
from pathlib import Path

_INPUT_CHECKERS = ("conicsvm", "conicsvm_backends", "sklearn")
_FRAME = re.compile(r'^  File "(.+)", line (\d+)', re.MULTILINE)


def is_mistake(error: Exception) -> bool:
    """Whether the error is about the user's input, files or machine.

    A ValueError is so if a `raise` statement of conicsvm or scikit-learn made it: those check
    input and name the remedy. One that escapes from NumPy or from Python itself is a bug.
    """
    if isinstance(error, TimeoutError) and error.errno is None:
        return False  # a caller's alarm, and not the file system's
    if isinstance(error, OSError | MemoryError):
        return True
    if not isinstance(error, ValueError):
        return False
    if type(error).__module__.partition(".")[0] in _INPUT_CHECKERS:
        return True
    file, line = _origin(error)
    packages = [sys.modules[name] for name in _INPUT_CHECKERS if name in sys.modules]
    in_checker = any(Path(file).is_relative_to(package.__path__[0]) for package in packages)
    return in_checker and linecache.getline(file, line).lstrip().startswith("raise ")


def _origin(error: Exception) -> tuple[str, int]:
    """The file and line where the error began. From a worker process, they come only as text."""
    if type(error.__cause__).__name__ == "_RemoteTraceback":
        text = str(error.__cause__)
    else:
        text = "".join(traceback.format_tb(error.__traceback__))
    file, line = _FRAME.findall(text)[-1]
    return file, int(line)
