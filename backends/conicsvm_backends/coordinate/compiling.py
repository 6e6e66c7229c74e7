"""How the loops are compiled: once for each installation, and saying so on a terminal."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "nogil": True}
# A part allocates nothing, so it need not count references to the many arrays that it is given.
_PART = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
# Numba's cache notices a change only in a function's own file, and not in those of its parts. So
# the name under which it is kept depends on them all.
_VERSION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """The function as machine code, which is kept beside the source or in the user's cache."""
    function.__qualname__ += f"_{_VERSION:x}"
    try:
        kept: Function = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba can write to neither, so each process compiles for itself
        kept = numba.njit(**_OPTIONS)(function)
    return kept


def part[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only compiled ones call, and that is merged into them."""
    merged: Function = numba.njit(**_PART, **_OPTIONS)(function)
    return merged


def long_sum[Function: Callable[..., Any]](function: Function) -> Function:
    """A `part` whose sums may be reordered, so that they use vector instructions.

    That pays only on long runs of neighbouring numbers. On short or scattered ones it is slower.
    """
    options = _OPTIONS | {"fastmath": {"contract", "reassoc"}}
    merged: Function = numba.njit(**_PART, **options)(function)
    return merged


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells a terminal why the first fit is slow."""

    _is_due = True

    def on_start(self, event: Any) -> None:
        if self._is_due and event.data["dispatcher"].__module__.startswith(__package__):
            self._is_due = False
            if hasattr(sys.stderr, "isatty") and sys.stderr.isatty():
                print(
                    "\rconicsvm is compiling its loops, once for all later fits.", file=sys.stderr
                )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Notice())
