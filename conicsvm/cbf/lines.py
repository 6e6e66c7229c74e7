"""A file's text, read as keywords and tables of numbers. Every refusal names its line."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..conic.arrays import Indices, Mask
from ..storage.files import PathLike

_MOST_BYTES = 2 * 10**9
# Real files compress 3- to 30-fold, since no two lines have the same indices.
_FREE_BYTES, _MOST_EXPANSION = 32 * 10**6, 100
_CHUNK_BYTES = 2**20
_CHUNK_LINES = 4096  # a chunk that does not parse is gone through again line by line
_LARGEST_NUMBER = 1e18  # leaves room below a program's limit for factors such as √2
_MOST_QUOTED = 40  # characters of a line
_GZIP_MAGIC = b"\x1f\x8b"
_BETWEEN_BLOCKS = re.compile(rb"(?:\s++|#[^\n]*+)*+")


class CbfError(ValueError):
    """The file is malformed or too large, or it holds what conicsvm cannot solve."""


def refuse(path: PathLike, line: int, complaint: str) -> NoReturn:
    """Raise CbfError about a line."""
    raise CbfError(f"{path}, line {line}: {complaint}") from None


def quoted(text: bytes) -> str:
    """The start of a line, for a message."""
    text = text.strip()
    return repr(text[:_MOST_QUOTED].decode(errors="replace") + "…" * (len(text) > _MOST_QUOTED))


@dataclass(frozen=True, eq=False)
class Table:
    """Consecutive lines of a file, from `first_line` on. Indexing gives a column by its name."""

    path: PathLike
    first_line: int
    rows: NDArray[np.void]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.rows[column]

    def refuse(self, row: int, complaint: str) -> NoReturn:
        """Raise CbfError about a row's line."""
        refuse(self.path, self.first_line + row, complaint)

    def require(self, valid: Mask, complaint: Callable[[int], str]) -> None:
        """Refuse the first row that is not valid."""
        if not valid.all():
            row = int(valid.argmin())
            self.refuse(row, complaint(row))

    def counts(self, column: str, least: int = 0) -> Indices:
        """A column of whole numbers."""
        values = self[column]
        whole = values.astype(np.int64)
        self.require(
            (whole == values) & (whole >= least),
            lambda row: (
                f"the {column} must be a whole number of {least} or more, not {values[row]:.15g}."
            ),
        )
        return whole

    def indices(self, column: str, sizes: Indices | int) -> Indices:
        """A column of places among `sizes` things."""
        places = self.counts(column)
        self.require(
            places < sizes,
            lambda row: (
                f"there is no {column} {places[row]}: the file declares "
                f"{np.broadcast_to(sizes, places.shape)[row]}, numbered from 0."
            ),
        )
        return places


class Lines:
    """A cursor in a file's text. `number` is that of the last line that was read."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.number = path, 0
        text = _read_text(path).removeprefix(codecs.BOM_UTF8)
        # The format ignores carriage returns, but they may be all that ends a file's lines.
        self._text = text.replace(b"\r", b"" if b"\n" in text else b"\n")
        self._stream, self.size = io.BytesIO(self._text), len(self._text)

    def refuse(self, complaint: str) -> NoReturn:
        """Raise CbfError about the last line that was read."""
        refuse(self.path, max(self.number, 1), complaint)

    def word(self) -> bytes:
        """The next line that is neither blank nor a comment; empty at the end of the file."""
        start = self._stream.tell()
        passed = _BETWEEN_BLOCKS.match(self._text, start)
        assert passed
        if self._stream.seek(passed.end()) < self.size:
            self.number += self._text.count(b"\n", start, passed.end()) + 1
        return self._stream.readline().strip()

    def table(self, keyword: str, count: int, *columns: str) -> Table:
        """The next lines. They hold numbers, apart from a column called "cone"."""
        if count > max(self.size - self._stream.tell(), 1):
            self.refuse(f"{keyword} announces {count:,} lines, more than the file has left.")
        layout = np.dtype([(name, "S24" if name == "cone" else float) for name in columns])
        first, chunks = self.number + 1, [np.zeros(0, layout)]
        while (left := first + count - 1 - self.number) > 0:
            lines = list(islice(self._stream, min(left, _CHUNK_LINES)))
            if not lines:
                self.refuse(f"the file ends here, but {keyword} needs {left:,} more of its lines.")
            if (rows := _parsed(lines, layout)) is None:
                bad = next(n for n, line in enumerate(lines) if _parsed([line], layout) is None)
                found = quoted(lines[bad]) if lines[bad].strip() else "a blank line"
                self.number += bad + 1
                self.refuse(
                    f"{keyword} needs a line with the {', '.join(columns)} here, not {found}."
                )
            chunks.append(rows)
            self.number += len(lines)
        table = Table(self.path, first, np.concatenate(chunks))
        in_range = [np.abs(table[name]) < _LARGEST_NUMBER for name in columns if name != "cone"]
        table.require(
            np.all(in_range, axis=0),
            lambda _: f"numbers must be finite, and below {_LARGEST_NUMBER:g} in size.",
        )
        return table


def _parsed(lines: list[bytes], layout: np.dtype[np.void]) -> NDArray[np.void] | None:
    """A row for each line, or None if some line does not give one."""
    if not lines[0].decode("latin1").strip():  # loadtxt warns if all the lines are blank
        return None
    try:
        rows = np.loadtxt(lines, layout, comments=None, ndmin=1, encoding="latin1")
    except ValueError:
        return None
    return rows if len(rows) == len(lines) else None


def _read_text(path: PathLike) -> bytes:
    """The file's content, which is decompressed if it is gzip, whatever its name."""
    with open(path, "rb") as file:
        content = _read_within(path, file, lambda: _MOST_BYTES)
    if not content.startswith(_GZIP_MAGIC):
        return content
    packed = io.BytesIO(content)
    with gzip.GzipFile(fileobj=packed) as text:
        return _read_within(
            path, text, lambda: min(_FREE_BYTES + _MOST_EXPANSION * packed.tell(), _MOST_BYTES)
        )


def _read_within(path: PathLike, stream: io.BufferedIOBase, limit: Callable[[], int]) -> bytes:
    content = io.BytesIO()
    try:
        while chunk := stream.read1(_CHUNK_BYTES):
            content.write(chunk)
            if content.tell() > limit():
                complaint = (
                    f"the text is too large. The limit is {_MOST_BYTES / 1e9:g} GB, and for gzip "
                    f"{_FREE_BYTES / 1e6:g} MB plus {_MOST_EXPANSION} times the compressed size."
                )
                break
        else:
            return content.getvalue()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        complaint = f"the gzip data are damaged or cut short ({error})."
    refuse(path, content.getvalue().count(b"\n") + 1, complaint)
