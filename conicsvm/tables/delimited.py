"""CSV, TSV and whitespace-separated text, parsed by pandas."""

import csv
import io
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from ..columns.cells import as_text, is_number, is_text, tidy
from .errors import DataFileError
from .labels import SUMMARY_WORD
from .layout import find_decimal, find_layout, find_separator
from .options import WHITESPACE, ReadOptions
from .roles import PADDED_CODE
from .table import Column, Table

Content = Path | bytes

_SAMPLE_LINES, _SAMPLE_BYTES = 30, 10_000
_MOST_FOOTER_ROWS, _MOST_LABELS = 10, 26
_MOST_CELLS = 10**8  # in the first tenth as many characters, which only blank lines can reach
_REMARK = re.compile(r"([#*`(]|.*: ).*")


def open_text(content: Content, options: ReadOptions, errors: str = "strict") -> TextIO:
    """A file, or bytes that were unpacked from one, as text."""
    binary = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    return io.TextIOWrapper(binary, options.encoding or "utf-8-sig", errors)


def first_lines(content: Content, options: ReadOptions) -> list[str]:
    """Enough of the file to judge its form, however long its lines are."""
    with open_text(content, options) as text:
        return [*islice(text, options.skip_rows + _SAMPLE_LINES), *text.readlines(_SAMPLE_BYTES)]


def read_delimited(content: Content, options: ReadOptions) -> Table:
    """Read a table, working out whatever `options` leaves open."""
    lines = first_lines(content, options)
    separator = options.delimiter or find_separator(lines[options.skip_rows :], options)
    rows, lines_above = _split(lines, separator)
    start, names, skipped = find_layout(rows, options)
    # The first number with a mark may come late. With commas between cells, none is in doubt.
    later = () if separator == "," else _marked_rows(content, options, separator, len(lines))
    decimal = find_decimal(chain(enumerate(rows[start:], start + 1), later), separator, options)
    width, sep = len(names), r"\s+" if separator == WHITESPACE else separator
    _refuse_mostly_blank(content, options, width)
    padded = any(f"{separator} " in line for line in lines)  # skipping spaces slows pandas by half

    def parse(**settings: Any) -> pd.DataFrame:
        settings |= {"sep": sep, "decimal": decimal, "skipinitialspace": padded}
        return _parse(content, options, start, lines_above[start], **settings)

    def parse_text(places: list[int]) -> dict[int, pd.Series]:
        return dict(parse(names=range(width), usecols=places, dtype=object).items())

    # Making strings of every cell would be most of the reading time, so pandas parses the numbers,
    # except in codes and likely labels. Text keeps its marks for now, and so does the last column,
    # to tell a row of "?" from an empty one. A spare column shows up overlong rows.
    codes, words = _codes_and_words(rows[start:], names, options)
    gaps = {p: list(options.marks) if p < width - 1 else [""] for p in range(width + 1)}
    frame = parse(
        names=range(width + 1),
        # With `dtype`, pandas would store each column apart, and X would be one more copy.
        converters=dict.fromkeys(codes, sys.intern),
        na_values={place: marks for place, marks in gaps.items() if place not in codes + words},
    )
    if len(spare := as_text(frame.pop(width).dropna()).dropna()):
        raise _ragged(spare.index[0], f"has more than the table's {width} cells")
    written = {p: frame[p] for p in codes + words if pd.api.types.is_string_dtype(frame[p])}
    mixed = [place for place in range(width) if place not in written and is_text(frame[place])]
    written |= parse_text(mixed) if mixed else {}
    for place, cells in written.items():
        raw = pd.Categorical.from_codes(*pd.factorize(np.asarray(cells)))  # hashes each cell once
        written[place] = pd.Series(raw, cells.index)
        frame[place] = as_text(written[place])

    empty = frame[frame[0].isna()].isna().all(axis=1)
    if width == 1:  # an empty line between values is then a missing value
        frame = frame.loc[: frame.last_valid_index()]
    elif empty.any():
        frame = frame.drop(index=empty.index[empty])
    passed = _footer(frame, list(written))
    if len(written) == width:  # files that were joined end to end have their header again
        passed += frame.index[(frame.astype(object) == names).all(axis=1)].tolist()
    frame = frame.drop(index=passed) if passed else frame
    if separator == WHITESPACE and width > 1 and (short := frame[width - 1].isna()).any():
        raise DataFileError(
            f"row {short.idxmax()} has fewer than the table's {width} cells, and spaces do not "
            "show which is absent. Write ? for a missing value."
        )
    for place in written:
        frame[place] = as_text(frame[place], options.marks)
    frame.columns = [Column(position, name) for position, name in enumerate(names, 1)]

    def as_written(column: Column) -> pd.Series:
        place = column.position - 1
        return (written if place in written else parse_text([place]))[place]

    return Table(frame, as_written, decimal, tuple(sorted(skipped + passed)))


def _marked_rows(
    content: Content, options: ReadOptions, separator: str, lines_above: int
) -> Iterator[tuple[int, list[str]]]:
    """The later rows that hold a point or a comma, with their numbers."""
    with open_text(content, options) as text:
        for number, line in islice(enumerate(text, 1), lines_above, None):
            if "." in line or "," in line:
                yield number, line.split(None if separator == WHITESPACE else separator)


def _refuse_mostly_blank(content: Content, options: ReadOptions, width: int) -> None:
    """pandas gives every line its cells, so a few bytes of blank lines could fill the memory."""
    with open_text(content, options) as text:
        if text.read(_MOST_CELLS // 10).count("\n") * width > _MOST_CELLS:
            raise DataFileError(f"its blank lines stand for over {_MOST_CELLS:,} cells.")


def _split(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines above each: a quoted cell may span lines."""
    if separator == WHITESPACE:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [([tidy(cell) for cell in row], reader.line_num) for row in reader]
    except csv.Error as error:
        raise _ragged(reader.line_num, f"cannot be split ({error})") from error
    return [cells for cells, _ in rows], [0, *(end for _, end in rows)]


def _codes_and_words(
    rows: Sequence[Sequence[str]], names: list[str], options: ReadOptions
) -> tuple[list[int], list[int]]:
    """The places of columns that parsing would spoil, as 007 or TRUE, and of plain text."""
    codes, words = [], []
    for place, name in enumerate(names):
        cells = {row[place] for row in rows if place < len(row)} - options.marks
        may_be_label = place in (0, len(names) - 1) or name == options.label
        if cells and not any(is_number(c) or c.lower() in ("true", "false") for c in cells):
            words.append(place)
        elif any(map(PADDED_CODE.fullmatch, cells)) or (
            may_be_label and len(cells) <= _MOST_LABELS
        ):
            codes.append(place)
    return codes, words


def _parse(
    content: Content, options: ReadOptions, rows_above: int, lines_above: int, **settings: Any
) -> pd.DataFrame:
    """The rows of data by their numbers in the file, empty ones included."""
    with open_text(content, options) as text, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again
        warnings.simplefilter("error", pd.errors.ParserWarning)
        for _ in range(lines_above):
            text.readline()
        # Given a path, pandas reads on several cores, but it miscounts the rows to skip if they
        # end in a bare CR or span lines.
        by_path = isinstance(content, Path) and text.newlines != "\r" and lines_above == rows_above
        try:
            frame = pd.read_csv(
                content if by_path else text,
                encoding=text.encoding,
                compression=None,
                skiprows=rows_above if by_path else 0,
                index_col=False,
                skip_blank_lines=False,
                keep_default_na=False,
                **settings,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            # pandas names an overlong line counted from 1, or an open quote's row counted from 0.
            kind, count = [("line", 1), *re.findall(r"(line|row) (\d+)", str(error))][-1]
            row = int(count) + (kind == "row") + (0 if by_path else rows_above)
            fault = "opens a quotation mark" if kind == "row" else "has more than the table's cells"
            raise _ragged(row, fault) from error
    return frame.set_axis(frame.index + rows_above + 1)


def _ragged(row: int, fault: str) -> DataFileError:
    advice = "Put a pair of quotes around text that holds the separator, or check --separator."
    return DataFileError(f"row {row} {fault}. {advice}")


def _footer(frame: pd.DataFrame, text_places: list[int]) -> list[int]:
    """The last rows, if they have empty cells and start or end with Total, or are a remark."""

    def is_footer(row: pd.Series) -> bool:
        form = _REMARK if len(row) == 1 < frame.shape[1] - 1 else SUMMARY_WORD
        ends = {*row.index[:1], *row.index[-1:]}.intersection(text_places)
        found = (form.fullmatch(row[p]) and (frame[p] == row[p]).sum() == 1 for p in ends)
        return len(row) < frame.shape[1] and any(found)

    last_rows = (row.dropna() for _, row in frame.iloc[:1:-1].head(_MOST_FOOTER_ROWS).iterrows())
    return [int(row.name) for row in takewhile(is_footer, last_rows)]
