"""How a delimited file is written, judged from its first rows: separator, header, decimal mark."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, islice, takewhile, zip_longest
from statistics import median, mode

import numpy as np

from ..columns.cells import folded, is_number, quantity
from .errors import DataFileError, quoted
from .labels import LABEL_NAMES
from .options import WHITESPACE, ReadOptions

Row = Sequence[str]

_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"  # the unit separator of ASCII, which no text holds
_MOST_VOTERS = 2_000  # cells, on the decimal mark
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*"')


def find_separator(lines: Sequence[str], options: ReadOptions) -> str:
    """The separator that splits all rows alike, or else lays bare the most numbers.

    `csv.Sniffer` falls for decimal commas.
    """
    lines = [line for line in _QUOTED_CELL.sub("text", "".join(lines)).split("\n") if line.strip()]
    later = lines[len(lines) // 2 :]
    features = options.trained_on.features if options.trained_on else ()
    # Sentences have spaces and commas of their own, which part nothing in a file of one column.
    if len(features) == 1 and features[0].words:
        is_named = folded("".join(lines[:1])) == folded(features[0].name)
        if is_named or not any(all(mark in line for line in later) for mark in _SEPARATORS):
            return _NO_SEPARATOR
    only_decimal_commas = all(
        len(words) > 1 and all(is_number(word) for word in words if "," in word)
        for words in map(str.split, later)
    )
    scores = {
        separator: (
            len({line.count(separator) for line in lines}) == 1,
            sum(is_number(cell.strip()) for line in later for cell in line.split(separator)),
        )
        for separator in (_SEPARATORS[:-1] if only_decimal_commas else _SEPARATORS)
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
    marked = ((n, cell.strip()) for n, row in rows for cell in row if "." in cell or "," in cell)
    for number, cell in islice(marked, _MOST_VOTERS):
        fitting = [mark for mark in ".," if not math.isnan(quantity(cell, mark)[0])]
        if len(fitting) == 1 and (doubtful or fitting[0] in cell):
            votes.update(fitting)
        elif len(fitting) == 2 and not doubt and set(cell) & set(doubtful):
            doubt = f"row {number}: the mark in {quoted(cell)}"
    if doubt and not votes:
        raise DataFileError(
            f"{doubt} may stand for decimals or thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
    return "," if votes[","] > votes["."] else "."


class _Sample:
    """What data rows look like. The later rows show it, since they are past any title."""

    def __init__(self, rows: Sequence[Row], marks: frozenset[str]) -> None:
        full = [row for row in rows if len(set(row) - {""}) > 1] or rows
        later = full[len(full) // 2 :]
        self.rows, self.marks, self.width = rows, marks, mode(map(len, later))
        self.n_filled = median(sum(map(bool, row)) for row in later)
        self.words = [Counter(cells) for cells in zip_longest(*rows, fillvalue="")]
        filled = (
            [c for c in cells if c not in marks] for cells in zip_longest(*later, fillvalue="")
        )
        self.numeric = {p for p, c in enumerate(filled) if 2 * sum(map(is_number, c)) >= len(c) > 0}

    def votes(self, row: Row) -> tuple[int, int]:
        """How many of a row's cells speak for its being data, and how many against."""
        like, unlike, copies = 0, 0, self.rows.count(row)
        for place, cell in enumerate(row):
            if cell in self.marks:
                continue
            if (place in self.numeric and is_number(cell)) or self.words[place][cell] > copies:
                like += 1
            elif place in self.numeric:  # a plain word there outweighs a name that is also a class
                unlike += 1 if re.search(r"\d", cell) else 2
            else:  # a new word tells nothing where all are new
                unlike += any(n > 1 for w, n in self.words[place].items() if w not in self.marks)
        return like, unlike


def find_layout(rows: Sequence[Row], options: ReadOptions) -> tuple[int, list[str], list[int]]:
    """The index of the first row of data, the columns' names, and the rows passed over."""
    used = [index for index in range(options.skip_rows, len(rows)) if any(rows[index])]
    if not used:
        raise DataFileError("there are no rows of data.")
    sample = _Sample([rows[index] for index in used], options.marks)

    def is_remark(index: int) -> bool:
        """Whether the row has words, and none where or as the data have them."""
        like, unlike = sample.votes(rows[index])
        return unlike > like or not (like or options.marks.issuperset(rows[index]))

    def is_units(index: int) -> bool:
        cells = {cell for place, cell in enumerate(rows[index]) if place in sample.numeric}
        return bool(cells - options.marks) and not sample.votes(rows[index])[0]

    def n_names(index: int) -> int:
        """Titles, and groups or units beside the header, have fewer different cells than it has."""
        return len(set(rows[index]) - {""}) if len(rows[index]) <= sample.width + 1 else 0

    above = list(takewhile(is_remark, used))
    wide = [index for index in above if 2 * n_names(index) > sample.n_filled]
    top = max(wide or used[len(above) :][:1] or used, key=n_names)
    below = [index for index in used if index > top]
    has_header = options.header
    if has_header is None:
        has_header = _is_header(rows[top], [rows[index] for index in below], sample, options)
    if has_header is None:
        raise DataFileError(
            f"row {top + 1} could be column names or data. Say which with --header or --no-header."
        )
    if not has_header:
        return top, [""] * sample.width, [index + 1 for index in used if index < top]
    if not below:
        raise DataFileError(f"there are no rows of data below the header in row {top + 1}.")
    data = list(dropwhile(is_units, below)) or below
    names = _names(rows[top], top + 1, [rows[index] for index in data], sample.width)
    return data[0], names, [index + 1 for index in used if top != index < data[0]]


def _is_header(
    row: Row, below: Sequence[Row], sample: _Sample, options: ReadOptions
) -> bool | None:
    """Whether the row names the columns, or None if there is no telling."""
    like, unlike = sample.votes(row)
    known = {*map(folded, options.known_names), *LABEL_NAMES} - {"", "y"}  # y may mean yes
    if (unlike or not like) and any(folded(c) in known and not is_number(c) for c in row):
        return True
    if not below:
        return not any(map(is_number, row))
    if like > unlike or options.marks.issuperset(row):
        return None if _could_be_numbered_names(row, below) else False
    return True if unlike > like and (sample.numeric or (not like and len(below) >= 10)) else None


def _could_be_numbered_names(row: Row, below: Sequence[Row]) -> bool:
    """Columns may be named 0, 1, 2, as pandas does, or by rising years or wavelengths."""

    def rises(cells: Row) -> bool:
        steps = np.diff([quantity(cell, ".")[0] for cell in cells if is_number(cell)]).round(6)
        return len(steps) > 1 and steps.min() > 0 and (len(set(steps)) == 1 or len(steps) > 6)

    unlike_the_rest = rises(row) and 4 * sum(map(rises, below)) <= len(below)
    return len(below) > 2 and row not in below and (unlike_the_rest or row == ["0", "1"])


def _names(header: Row, number: int, data: Sequence[Row], width: int) -> list[str]:
    names = [header[0].removeprefix("# "), *header[1:]][header[0] == "#" and len(header) > width :]
    extent = mode(max(place for place, cell in enumerate(row, 1) if cell) for row in data)
    if len(names) == extent - 1 and len({row[0] for row in data}) == len(data):
        names.insert(0, "")  # R's write.table gives its row names no heading
    if len(names) < extent:
        raise DataFileError(
            f"the header in row {number} has {len(names)} names, but the rows below have {extent} "
            "cells. Check --separator, or pass over that row with --skip-rows."
        )
    return names + [""] * (width - len(names))
