"""The error for a user's mistake, and wording shared by its messages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class DataFileError(ValueError):
    """A data file cannot be read as asked. The message says where, and what settles it."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start every message with the file it is about."""
    try:
        yield
    except DataFileError as error:
        raise DataFileError(f"{source}: {error}") from error


def listing(items: Sequence[object], limit: int = 6) -> str:
    """Join the first few items, so that a wide file does not flood the terminal."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def quoted(cell: str, limit: int = 40) -> str:
    """Show a cell on one line, with control characters made visible."""
    return repr(cell if len(cell) <= limit else cell[:limit] + "...")


def require_modest_expansion(packed: int, unpacked: int) -> None:
    """Refuse a small file that stands for a huge one, before it fills the memory."""
    # Real tables pack to a hundredth of their size at best, and bombs to a thousandth or less.
    if unpacked > 200 * packed + 50 * 10**6:
        raise DataFileError("it unpacks to over 200 times its size plus 50 MB. Give it as text.")
