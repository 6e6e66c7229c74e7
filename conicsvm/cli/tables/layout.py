"""How a delimited file is written, judged from its first rows: separator, header, decimal mark."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...columns.cells import folded, is_number, quantity
from .errors import DataFileError, quoted
from .labels import LABEL_NAMES
from .options import WHITESPACE, ReadOptions

Row = Sequence[str]

SEPARATORS = "\t;|,"
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"')


def find_separator(lines: Sequence[str]) -> str:
    """The separator that splits all rows alike, or else lays bare the most numbers.

    `csv.Sniffer` falls for decimal commas.
    """
    lines = [line for line in _QUOTED_CELL.sub("text", "".join(lines)).split("\n") if line.strip()]
    later = lines[len(lines) // 2 :]
    only_decimal_commas = all(
        len(words) > 1 and all(is_number(word) for word in words if "," in word)
        for words in map(str.split, later)
    )
    scores = {
        separator: (
            len({line.count(separator) for line in lines}) == 1,
            sum(is_number(cell.strip()) for line in later for cell in line.split(separator)),
        )
        for separator in (SEPARATORS[:-1] if only_decimal_commas else SEPARATORS)
        if 2 * sum(separator in line for line in later) >= max(len(later), 1)
    }
    return max(scores, key=scores.__getitem__, default=WHITESPACE)


def find_decimal(rows: Iterable[tuple[int, Row]], separator: str, options: ReadOptions) -> str:
    """The mark that most numbers need. 0,125 and 1,234.5 show which it is, but 1,250 does not."""
    if options.decimal:
        return options.decimal
    # Commas separate cells where they do not mark decimals, and semicolons where they do.
    doubtful = {",": "", ";": ".,"}.get(separator, ",")
    if options.trained_on and options.trained_on.decimal == ",":
        doubtful = ".,"
    votes, doubt = Counter[str](), ""
    for number, row in rows:
        for cell in (cell.strip() for cell in row if "." in cell or "," in cell):
            fitting = [mark for mark in ".," if not math.isnan(quantity(cell, mark)[0])]
            if len(fitting) == 1:
                votes.update(fitting)
            elif fitting and not doubt and set(cell) & set(doubtful):
                doubt = f"row {number}: the mark in {quoted(cell)}"
    if doubt and not votes:
        raise DataFileError(
            f"{doubt} may stand for decimals or thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
    return "," if votes[","] > votes["."] else "."


class Layout(NamedTuple):
    """The index of the first data row, one name for each column, and the rows passed over."""

    start: int
    names: list[str]
    skipped: list[int]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


class _Sample:
    """What data rows look like, learnt from the later rows, which are past any title."""

    def __init__(self, rows: Sequence[Row], marks: frozenset[str]) -> None:
        full = [row for row in rows if _filled(row) > 1] or rows
        later = full[len(full) // 2 :]
        self.rows, self.marks = rows, marks
        self.width = Counter(map(len, later)).most_common(1)[0][0]
        self.filled = sorted(map(_filled, later))[len(later) // 2]
        self.numeric = set()
        for place in range(self.width):
            cells = self.column(later, place)
            if cells and 2 * sum(map(is_number, cells)) >= len(cells):
                self.numeric.add(place)

    def column(self, rows: Sequence[Row], place: int) -> list[str]:
        return [row[place] for row in rows if place < len(row) and row[place] not in self.marks]

    def numbers_and_words(self, row: Row) -> tuple[int, int]:
        """What the row holds in the columns of numbers."""
        cells = [c for place, c in enumerate(row) if place in self.numeric and c not in self.marks]
        numbers = sum(map(is_number, cells))
        return numbers, len(cells) - numbers

    def recurring(self, row: Row) -> dict[int, bool]:
        """For each word above values that repeat, whether it does. A class would; a name not."""
        others = [other for other in self.rows if other != row]
        words = {p: c for p, c in enumerate(row) if p not in self.numeric or not is_number(c)}
        below = {p: self.column(others, p) for p, cell in words.items() if cell not in self.marks}
        return {
            place: words[place] in cells
            for place, cells in below.items()
            if words[place] in cells or len(set(cells)) < len(cells)
        }


def find_layout(rows: Sequence[Row], options: ReadOptions, spaced: bool) -> Layout:
    """Tell titles, header and data apart. In a `spaced` file, a title falls apart into words."""
    used = [index for index in range(options.skip_rows, len(rows)) if any(rows[index])]
    if not used:
        raise DataFileError("there are no rows of data.")
    sample = _Sample([rows[index] for index in used], options.marks)
    if spaced:
        rows = [row[1:] if row[:1] == ["#"] and len(row) > sample.width else row for row in rows]
        wide = [index for index in used if 0 <= sample.width - len(rows[index]) <= 1] or used
    else:
        wide = [index for index in used if 2 * _filled(rows[index]) > sample.filled] or used

    def is_data(row: Row) -> bool:
        numbers, words = sample.numbers_and_words(row)
        return numbers > 0 and not words and len(row) >= sample.width

    def is_units(row: Row) -> bool:
        numbers, words = sample.numbers_and_words(row)
        return words > 0 and not numbers and not any(sample.recurring(row).values())

    # The header is among the wide rows down to the first that plainly holds data.
    first_data = next((index for index in wide if is_data(rows[index])), wide[0])
    above = [index for index in wide if index < first_data] or [first_data]
    wordy = [index for index in above if index == above[0] or is_units(rows[index])]
    # Group names above the column names, and units below them, repeat themselves.
    top = max(reversed(wordy), key=lambda index: len(set(rows[index]) - {""}))
    below = [index for index in used if index > top]

    has_header = options.header
    if has_header is None:
        has_header = _is_header(rows[top], [rows[index] for index in below], sample, options)
    if has_header is None:
        raise DataFileError(
            f"row {top + 1} could be column names or data. Say which with --header or --no-header."
        )
    if not has_header:
        start = next((i for i in used if not _is_title(rows[i], sample, spaced)), used[0])
        return Layout(start, [""] * sample.width, [index for index in used if index < start])
    if not below:
        raise DataFileError(f"there are no rows of data below the header in row {top + 1}.")
    start = next((i for i in below if i >= first_data or not is_units(rows[i])), below[0])
    names = _names(rows[top], top + 1, [rows[index] for index in below if index >= start], sample)
    return Layout(start, names, [index for index in used if top != index < start])


def _is_title(row: Row, sample: _Sample, spaced: bool) -> bool:
    """Whether a row above a table with no header is surely not an incomplete row of data."""
    first = next(cell for cell in row if cell)
    if first.startswith("#") and len(row) != sample.width:
        return True
    if is_number(first) or first in sample.marks or any(sample.recurring(row).values()):
        return False
    numbers, words = sample.numbers_and_words(row)
    if spaced:
        return len(row) != sample.width and words >= numbers
    return _filled(row) < sample.filled and _filled(row) <= 1 + bool(words)


def _is_header(
    row: Row, below: Sequence[Row], sample: _Sample, options: ReadOptions
) -> bool | None:
    """Whether the row names the columns, or None if there is no telling."""
    numbers, words = sample.numbers_and_words(row)
    recurring = sample.recurring(row)
    if words and not numbers and not any(recurring.get(place) for place in sample.numeric):
        return True
    # A lone "y" is as likely to mean yes.
    known = {*map(folded, options.known_names), *LABEL_NAMES} - {"", "y"}
    if any(
        folded(c) in known and not (is_number(c) or recurring.get(p)) for p, c in enumerate(row)
    ):
        return True
    if not below:
        return not any(map(is_number, row))
    n_recurring = sum(recurring.values())
    if n_recurring and (numbers or 2 * n_recurring > len(recurring)):
        return False
    if numbers and not words:
        return None if _could_be_numbered_names(row, below) else False
    return True if not numbers and not n_recurring and len(below) >= 10 else None


def _could_be_numbered_names(row: Row, below: Sequence[Row]) -> bool:
    """Columns may be named 0, 1, 2, or by year or wavelength, in rising order."""

    def steps(cells: Row) -> set[float]:
        values = [quantity(cell, ".")[0] for cell in cells if is_number(cell)]
        found = {round(after - before, 6) for before, after in pairwise(values)}
        return found if len(values) > 2 and all(step > 0 for step in found) else set()

    if len(below) < 3 or row in below:
        return False
    if list(row) == [str(place) for place in range(len(row))]:
        return len(row) > 1  # as pandas writes a table without names
    unlike_the_rest = bool(steps(row)) and 4 * sum(map(bool, map(steps, below))) <= len(below)
    return unlike_the_rest and (len(steps(row)) == 1 or len(row) > 8)


def _names(header: Row, number: int, data: Sequence[Row], sample: _Sample) -> list[str]:
    names = [header[0].removeprefix("# "), *header[1:]]
    extents = (max(place for place, cell in enumerate(row, 1) if cell) for row in data)
    extent = Counter(extents).most_common(1)[0][0]
    if len(names) == extent - 1 and len({row[0] for row in data}) == len(data):
        names.insert(0, "")  # R's write.table gives its row names no heading
    if len(names) < extent:
        raise DataFileError(
            f"the header in row {number} has {len(names)} names, but the rows below have {extent} "
            "cells. Check --separator, or pass over that row with --skip-rows."
        )
    return names + [""] * (sample.width - len(names))
