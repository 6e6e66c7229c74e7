"""Showing on a terminal that long work is still going."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

QUIET_SECONDS = 2.0  # shorter work ends before anyone wonders about it
_TICK_SECONDS = 0.5

_display = threading.Lock()


@contextmanager
def working(title: str) -> Iterator[None]:
    """Show the time so far on stderr, if that is a terminal and the work takes over two seconds.

    Where uses nest or overlap, only the first is shown.
    """
    on_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    if not on_terminal or not _display.acquire(blocking=False):
        yield
        return
    finished = threading.Event()
    clock = threading.Thread(target=_show, args=(title, perf_counter(), finished), daemon=True)
    try:
        clock.start()
        yield
    finally:
        finished.set()
        _display.release()
        if clock.is_alive():
            clock.join()  # so that its line is erased before the caller prints


def _show(title: str, started: float, finished: threading.Event) -> None:
    if finished.wait(QUIET_SECONDS):
        return
    from tqdm import tqdm  # here, so that short work does not pay for the import

    with tqdm(
        desc=title,
        initial=perf_counter() - started,
        bar_format="{desc}: {n:.0f} s",
        leave=False,
        ncols=80,  # tqdm would show nothing on a terminal that reports no size
        nrows=24,
    ) as line:
        while not finished.wait(_TICK_SECONDS):
            line.n = perf_counter() - started
            line.refresh()
