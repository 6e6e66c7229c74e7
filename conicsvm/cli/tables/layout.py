"""Where the table starts, and whether it has a header, judged from a file's first rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .cells import folded, is_number
from .errors import DataFileError
from .options import ReadOptions
from .roles import LABEL_NAMES

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    """The index of the first data row, one name per column ("" for none), and rows passed over."""

    start: int
    names: list[str]
    skipped: Sequence[int] = ()


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _extent(row: Row) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


class _Body:
    """What data rows look like, learnt from the later rows, which are past any title."""

    def __init__(self, rows: Sequence[Row], missing_marks: frozenset[str]) -> None:
        self.missing_marks = missing_marks
        full = [row for row in rows if _filled(row) > 1] or rows
        later = full[len(full) // 2 :]
        self.width = Counter(map(len, later)).most_common(1)[0][0]
        self.filled = sorted(map(_filled, later))[len(later) // 2]
        self.numeric: set[int] = set()
        for place in range(self.width):
            cells = [cell for cell in self.column(later, place) if cell not in missing_marks]
            if cells and 2 * sum(map(is_number, cells)) >= len(cells):
                self.numeric.add(place)

    @staticmethod
    def column(rows: Sequence[Row], place: int) -> list[str]:
        return [row[place] for row in rows if place < len(row)]

    def is_wide(self, row: Row) -> bool:
        """Whether the row spans the table, unlike a title or a line of export details."""
        return 2 * _filled(row) > self.filled

    def count_numbers_and_words(self, row: Row) -> tuple[int, int]:
        """What the row holds in the columns of numbers."""
        cells = [cell for place, cell in enumerate(row) if place in self.numeric]
        cells = [cell for cell in cells if cell not in self.missing_marks]
        numbers = sum(map(is_number, cells))
        return numbers, len(cells) - numbers

    def is_data(self, row: Row) -> bool:
        """Whether the row has numbers where they belong."""
        numbers, words = self.count_numbers_and_words(row)
        return self.is_wide(row) and numbers > 0 and not words and len(row) >= self.width

    def recurring_words(self, row: Row, below: Sequence[Row]) -> list[bool]:
        """For each word in a text column, whether it comes again: a class does, a name does not."""
        below = [other for other in below if other != row]
        return [
            cell in self.column(below, place)
            for place, cell in enumerate(row)
            if place not in self.numeric and cell not in self.missing_marks
        ]


def find_layout(
    rows: Sequence[Row], options: ReadOptions, known_names: Collection[str], spaced: bool
) -> Layout:
    """Tell titles, header and data apart. In a `spaced` file, a title falls apart into words."""
    used = [index for index in range(options.skip_rows, len(rows)) if any(rows[index])]
    if not used:
        raise DataFileError("there are no rows of data.")
    body = _Body([rows[index] for index in used], options.missing_marks)
    if spaced:
        rows = [row[1:] if row[:1] == ["#"] and len(row) > body.width else row for row in rows]

    def spans_table(row: Row) -> bool:
        return len(row) in (body.width, body.width - 1) if spaced else body.is_wide(row)

    # The header is among the wide rows down to the first that plainly holds data.
    wide = [index for index in used if spans_table(rows[index])] or used
    first_data = next((index for index in wide if body.is_data(rows[index])), wide[0])
    above = [index for index in wide if index < first_data] or [first_data]
    wordy = [index for index in above if not body.count_numbers_and_words(rows[index])[0]]
    # Group names above the column names, and units below them, repeat themselves.
    candidate = max(reversed(wordy or above[:1]), key=lambda i: len(set(rows[i]) - {""}))

    has_header = options.header
    if has_header is None:
        below = [rows[index] for index in used if index > candidate]
        has_header = _is_header(rows[candidate], candidate + 1, below, body, known_names)
    if has_header:
        start = candidate + 1
        while start in wordy and not any(body.recurring_words(rows[start], rows[first_data:])):
            start += 1
        names = _names(rows[candidate], candidate + 1, [r for r in rows[start:] if any(r)], body)
    else:
        start = next((i for i in used if not _is_title(rows[i], body, spaced)), used[0])
        names = [""] * body.width
    skipped = [i for i in used if i < start and not (has_header and i == candidate)]
    return Layout(start, names, skipped)


def _is_title(row: Row, body: _Body, spaced: bool) -> bool:
    """Whether a row above a table with no header is surely not an incomplete row of data."""
    first = next(cell for cell in row if cell)
    if first.startswith("#") and len(row) != body.width:
        return True
    if is_number(first) or first in body.missing_marks:
        return False
    numbers, words = body.count_numbers_and_words(row)
    if spaced:
        return len(row) != body.width and words >= numbers
    return _filled(row) < body.filled and (_filled(row) == 1 or (words > 0 and _filled(row) == 2))


def _is_header(
    row: Row, number: int, below: Sequence[Row], body: _Body, known_names: Collection[str]
) -> bool:
    numbers, words = body.count_numbers_and_words(row)
    recurring = body.recurring_words(row, below)
    if any(recurring):
        return False
    if words and not numbers:
        return True
    # A lone "y" is as likely to mean yes.
    expected = {folded(name) for name in known_names} | (LABEL_NAMES - {"y"})
    if any(folded(cell) in expected and not is_number(cell) for cell in row if cell):
        return True
    if not below:
        return not any(map(is_number, row))
    if not words and numbers and not _could_be_numbered_names(row, below, body):
        return False
    if not body.numeric and len(below) >= 10:
        return True
    raise DataFileError(
        f"row {number} could be column names or data. Say which with --header or --no-header."
    )


def _could_be_numbered_names(row: Row, below: Sequence[Row], body: _Body) -> bool:
    """Columns may be named 0, 1, 2, or by year or wavelength, in rising order."""

    def rising_numbers(cells: Row) -> list[float]:
        plain = [cell for cell in cells if cell.replace(".", "", 1).isdecimal()]
        values = [float(cell) for cell in plain]
        complete = len(plain) == sum(map(is_number, cells))
        return values if complete and all(a < b for a, b in pairwise(values)) else []

    if list(row) == [str(place) for place in range(len(row))] and row not in below:
        return len(row) > 1 and len(below) >= 3  # as pandas writes a table without names
    values = rising_numbers(row)
    if len(values) < 3 or len(below) < 3:
        return False
    if 4 * sum(bool(rising_numbers(other)) for other in below) > len(below):
        return False
    evenly_spaced = len({round(b - a, 6) for a, b in pairwise(values)}) == 1
    return evenly_spaced or len(values) >= 8


def _names(header: Row, number: int, data: Sequence[Row], body: _Body) -> list[str]:
    if not data:
        raise DataFileError(f"there are no rows of data below the header in row {number}.")
    names = [header[0].removeprefix("# "), *header[1:]]
    extent = Counter(map(_extent, data)).most_common(1)[0][0]
    first_cells = body.column(data, 0)
    if len(names) == extent - 1 and len(set(first_cells)) == len(first_cells):
        # R's write.table gives its row names no heading.
        names.insert(0, "")
    if len(names) < extent:
        raise DataFileError(
            f"the header in row {number} has {len(names)} names, but the rows below have {extent} "
            "cells. Check --separator, or pass over that row with --skip-rows."
        )
    return names + [""] * (body.width - len(names))
