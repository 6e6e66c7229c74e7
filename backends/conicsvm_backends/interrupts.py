"""Keeping Ctrl-C alive while SCS sets up."""

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_POLL_SECONDS = 1e-3  # the longest that SCS keeps the signal

# `signal.signal` works only in the main thread, which is busy in SCS; Python's C API works in any.
_get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ("PyOS_setsig", ctypes.pythonapi)
)


@contextmanager
def reclaiming_ctrl_c() -> Iterator[None]:
    """Put Python's handler back the first time that a library replaces it.

    SCS takes the signal for its set-up and then forgets any press. Blocking the signal is no
    remedy, as it would then reach SCS's handler through one of BLAS's threads.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    ours, finished = _get_handler(signal.SIGINT), threading.Event()

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS):
            if _get_handler(signal.SIGINT) != ours:
                _set_handler(signal.SIGINT, ours)
                return

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        watcher.start()
        yield
    finally:
        finished.set()
        if watcher.is_alive():
            watcher.join()
        signal.signal(signal.SIGINT, handler)  # `ours` may have been another thread's SCS's
