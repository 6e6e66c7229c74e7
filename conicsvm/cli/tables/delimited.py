"""CSV, TSV and whitespace-separated text, parsed by pandas."""

import csv
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from .cells import Notation, find_notation, is_number, tidy
from .errors import DataFileError, listing
from .layout import find_layout
from .options import WHITESPACE, ReadOptions
from .table import Column, Mask, Table, Texts

OpenText = Callable[[], TextIO]

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 50_000
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_SEPARATORS = "\t;|,"
_RAGGED_ADVICE = "Put quotes around text that holds the separator, or check --separator."


@dataclass(frozen=True)
class Body:
    """The data rows of a delimited file, and how to parse them."""

    open_text: OpenText
    lines_above: int
    rows_above: int
    notation: Notation
    dialect: dict[str, Any]
    # Given the path of a plain file, pandas reads it on several cores.
    path: Path | None = None

    def parse(self, width: int, **settings: Any) -> Any:
        """One frame row per file row, empty ones included, so that row numbers stay true."""
        with self.open_text() as text, warnings.catch_warnings():
            # Columns of mixed types are read again as text.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for _ in range(self.lines_above):
                text.readline()
            # pandas miscounts the rows to skip if they end in a bare CR or span lines.
            by_path = self.path and text.newlines != "\r" and self.lines_above == self.rows_above
            skipped = self.rows_above if by_path else 0
            try:
                return pd.read_csv(
                    self.path if by_path else text,
                    encoding=text.encoding,
                    skiprows=skipped,
                    header=None,
                    # A spare column shows up overlong rows, which pandas does not always report.
                    names=range(width + 1),
                    index_col=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    decimal=self.notation.decimal,
                    **self.dialect,
                    **settings,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                raise self._explain(str(error), width, self.rows_above - skipped) from error

    def _explain(self, message: str, width: int, unseen_rows: int) -> DataFileError:
        if unclosed := re.search(r"inside string starting at row (\d+)", message):
            row = unseen_rows + int(unclosed[1]) + 1
            return DataFileError(f"row {row} opens a quotation mark that is never closed.")
        if overlong := re.search(r"fields in line (\d+)", message):
            return _overlong(unseen_rows + int(overlong[1]), width)
        return DataFileError(
            f"the rows from row {self.rows_above + 1} on do not form {width} columns "
            f"({message.strip()}). {_RAGGED_ADVICE}"
        )


def _overlong(row: int, width: int) -> DataFileError:
    return DataFileError(f"row {row} has more than the table's {width} cells. {_RAGGED_ADVICE}")


def first_lines(open_text: OpenText, options: ReadOptions) -> list[str]:
    """Enough of the file to judge its form: fewer lines if they are long."""
    with open_text() as text:
        lines = list(islice(text, options.skip_rows))
        n_lines = n_characters = 0
        for line in text:
            lines.append(line)
            n_lines += bool(line.strip(_SEPARATORS + " \n"))
            n_characters += len(line)
            if n_lines >= (30 if n_characters > _SAMPLE_CHARACTERS else _SAMPLE_LINES):
                break
    return lines


def read_delimited(
    open_text: OpenText,
    options: ReadOptions,
    known_names: Collection[str],
    notation: Notation | None = None,
    path: Path | None = None,
) -> Table:
    """Read a table, working out whatever `options` leaves open."""
    lines = first_lines(open_text, options)
    separator = options.delimiter or _find_separator(lines[options.skip_rows :])
    rows, line_ends = _split(lines, separator)
    spaced = separator == WHITESPACE
    layout = find_layout(rows, options, known_names, spaced)
    data = rows[layout.start :]
    if notation is None:
        cells = (
            (row_number, position, cell)
            for row_number, row in enumerate(data, layout.start + 1)
            for position, cell in enumerate(row, 1)
        )
        # Semicolons come from countries that write a thousand as 1.000.
        notation = find_notation(cells, options, ".," if separator == ";" else ",")
    dialect = {"sep": r"\s+" if spaced else separator}
    body = Body(open_text, [0, *line_ends][layout.start], layout.start, notation, dialect, path)
    columns, row_numbers = read_columns(body, layout.names, data)
    if spaced:
        _refuse_short_rows(columns[-1], row_numbers)
    skipped = [index + 1 for index in layout.skipped]
    notes = (f"Passed over as titles or units: row {listing(skipped)}.",) if skipped else ()
    return Table(columns, row_numbers, notes)


def read_columns(
    body: Body, names: Sequence[str], sample: Sequence[Sequence[str]], nominal: Collection[int] = ()
) -> tuple[list[Column], Any]:
    """Parse the body into columns and row numbers, leaving out empty rows.

    `sample` holds the first rows, which tell where a second pass for the cells' text can be spared.
    """
    width = len(names)
    seen = [{row[place] for row in sample if place < len(row)} for place in range(width)]
    worded = {*nominal, *(p for p in range(width) if seen[p] and not any(map(is_number, seen[p])))}
    marks = list(body.notation.missing_marks)
    # The last column keeps its marks, so that a row of "?" is not taken for an empty one.
    na_values = {p: [""] if p in worded or p >= width - 1 else marks for p in range(width + 1)}
    frame = body.parse(width, dtype=dict.fromkeys(nominal, object) or None, na_values=na_values)

    def parse_texts(places: list[int]) -> dict[int, Texts]:
        # `usecols` cannot name the spare column, which most rows do not have.
        strings = body.parse(width - 1, usecols=places, dtype=object, na_filter=False)
        return {place: Texts.of(strings[place]) for place in places}

    texts: dict[int, Texts] = {}
    parsed: dict[int, Any] = {}
    mixed = []
    for place in range(width):
        cells = frame[place]
        if cells.dtype.kind in "iuf":
            parsed[place] = cells.to_numpy(dtype=np.float64)
        elif place in worded and pd.api.types.infer_dtype(cells) in ("string", "empty"):
            texts[place] = Texts.of(cells)
        else:
            mixed.append(place)
    if mixed:
        texts |= parse_texts(mixed)

    spare = frame[width].dropna().astype(str).str.strip()
    if (spare != "").any():
        raise _overlong(body.rows_above + int((spare != "").idxmax()) + 1, width)
    empty = _empty_rows(len(frame), parsed.values(), texts.values())
    if empty.all():
        raise DataFileError("there are no rows of data.")
    if width == 1:
        # With one column, an empty line between values is a missing value.
        first, last = np.flatnonzero(~empty)[[0, -1]]
        empty[first:last] = False
    kept: Mask | slice = ~empty if empty.any() else slice(None)

    def fetch_texts(place: int) -> Texts:
        if place in parsed and (
            spelled := _spelled(frame[place][kept], seen[place], body.notation)
        ):
            return spelled
        return (texts if place in texts else parse_texts([place]))[place].take(~empty)

    numeric_marks = [n for n in map(body.notation.number, marks) if not np.isnan(n)]
    columns = []
    for place, name in enumerate(names):
        numbers = parsed[place][kept] if place in parsed else None
        if numbers is not None and numeric_marks:
            numbers = np.where(np.isin(numbers, numeric_marks), np.nan, numbers)
        fetch = partial(fetch_texts, place)
        home = frame if place in parsed and not (numeric_marks or empty.any()) else None
        column = Column(place + 1, name, body.notation, numbers, fetch, place in nominal, home)
        columns.append(column)
    return columns, (body.rows_above + 1 + np.arange(len(frame)))[kept]


def _spelled(numbers: Any, seen: Collection[str], notation: Notation) -> Texts | None:
    """A column of numbers as text, if its first cells show how all of them are written."""
    if numbers.dtype.kind == "i" and all(map(_PLAIN_INTEGER.fullmatch, seen)):
        return Texts.of(numbers)
    spellings = {notation.number(cell): cell for cell in seen if cell}
    codes, values = pd.factorize(numbers, use_na_sentinel=False)
    if values.hasnans or len(spellings) < sum(map(bool, seen)) or not values.isin(spellings).all():
        return None
    return Texts(codes, [spellings[value] for value in values])


def _empty_rows(n_rows: int, parsed: Iterable[Any], texts: Iterable[Texts]) -> Mask:
    empty = np.ones(n_rows, dtype=bool)
    for numbers in parsed:
        if empty.any():
            empty &= np.isnan(numbers)
    for column in texts:
        empty &= column.among(frozenset([""]))
    return empty


def _refuse_short_rows(last: Column, row_numbers: Any) -> None:
    """Without separators a gap moves later cells to the left, where they would be misread."""
    if last.position > 1 and last.missing.any():
        short = last.texts.among(frozenset([""]))
        if short.any():
            raise DataFileError(
                f"row {row_numbers[short.argmax()]} has fewer than the table's {last.position} "
                "cells, and spaces do not show which is absent. Write ? for a missing value."
            )


def _split(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends: a quoted cell may span lines."""
    if separator == WHITESPACE:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = [], []
    try:
        for row in reader:
            rows.append([tidy(cell) for cell in row])
            line_ends.append(reader.line_num)
    except csv.Error as error:
        raise DataFileError(
            f"row {len(rows) + 1} cannot be split into cells ({error}). "
            "Look for a quotation mark that is never closed, or give --separator."
        ) from error
    return rows, line_ends


def _find_separator(lines: Sequence[str]) -> str:
    """The separator that lays bare the most numbers; `csv.Sniffer` falls for decimal commas."""
    lines = [line for line in lines if line.strip()]
    later = lines[len(lines) // 2 :]
    words = [line.split() for line in later]
    only_decimal_commas = all(
        len(row) > 1 and all(is_number(word) for word in row if "," in word) for row in words
    )
    numbers_found = {}
    for separator in _SEPARATORS:
        splits_most = 2 * sum(separator in line.strip(" ") for line in later) >= max(len(later), 1)
        if splits_most and not (separator == "," and only_decimal_commas):
            rows, _ = _split(later, separator)
            numbers_found[separator] = sum(is_number(cell) for row in rows for cell in row)
    return max(numbers_found, key=numbers_found.__getitem__, default=WHITESPACE)
