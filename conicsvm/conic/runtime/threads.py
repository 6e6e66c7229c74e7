"""Keeping BLAS to one thread where more would be slower.

NumPy and SciPy each bring a pool of threads that spin while idle. A solver alternates between the
two on small matrices, and then runs several times slower than on one thread.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users = 0
_limit: Any = None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so overlapping solves share one, and the last to end lifts it."""
    global _users, _limit
    with _lock:
        if not _users:
            _limit = _pools().limit(limits=1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.restore_original_limits()


@cache
def _pools() -> Any:
    return ThreadpoolController().select(user_api="blas")
