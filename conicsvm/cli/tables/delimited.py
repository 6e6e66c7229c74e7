"""CSV, TSV and whitespace-separated text, parsed by pandas."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from ...columns.cells import as_text, is_number, is_text, tidy
from .errors import DataFileError
from .labels import SUMMARY_WORD
from .layout import SEPARATORS, find_decimal, find_layout, find_separator
from .options import WHITESPACE, ReadOptions
from .roles import PADDED_CODE
from .table import Column, Table

Content = Path | bytes

_SAMPLE_LINES, _FEWEST_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 30, 50_000
_MOST_FOOTER_ROWS = 10
_REMARK = re.compile(r"[#*`(]|.*: |(\S+ ){3}")
_RAGGED_ADVICE = "Put quotes around text that holds the separator, or check --separator."


def open_text(content: Content, options: ReadOptions, errors: str = "strict") -> TextIO:
    """A file, or bytes that were unpacked from one, as text."""
    binary = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
    return io.TextIOWrapper(binary, options.encoding or "utf-8-sig", errors)


def first_lines(content: Content, options: ReadOptions) -> list[str]:
    """Enough of the file to judge its form: fewer lines if they are long."""
    with open_text(content, options) as text:
        lines = list(islice(text, options.skip_rows))
        n_lines = n_characters = 0
        for line in text:
            lines.append(line)
            n_lines += bool(line.strip(SEPARATORS + " \n"))
            n_characters += len(line)
            long = n_characters > _SAMPLE_CHARACTERS
            if n_lines >= (_FEWEST_SAMPLE_LINES if long else _SAMPLE_LINES):
                break
    return lines


def read_delimited(content: Content, options: ReadOptions) -> Table:
    """Read a table, working out whatever `options` leaves open."""
    lines = first_lines(content, options)
    separator = options.delimiter or find_separator(lines[options.skip_rows :])
    rows, line_ends = _split(lines, separator)
    start, names, skipped = find_layout(rows, options, spaced=separator == WHITESPACE)
    decimal = find_decimal(enumerate(rows[start:], start + 1), separator, options)
    width, sep = len(names), r"\s+" if separator == WHITESPACE else separator

    def parse(**settings: Any) -> pd.DataFrame:
        above = start, [0, *line_ends][start]
        return _parse(content, options, *above, sep=sep, decimal=decimal, **settings)

    def parse_text(places: list[int]) -> dict[int, pd.Series]:
        return dict(parse(names=range(width), usecols=places, dtype=object).items())

    # Making strings of every cell would be most of the reading time, so numbers are parsed at once.
    # The last column keeps its marks, to tell a row of "?" from an empty one, and a spare column
    # shows up overlong rows, which pandas does not always report.
    worded = _likely_text(rows[start:], names, options)
    gaps = {p: list(options.marks) if p < width - 1 else [""] for p in range(width + 1)}
    frame = parse(
        names=range(width + 1),
        dtype=dict.fromkeys(worded, object),
        na_values={place: marks for place, marks in gaps.items() if place not in worded},
    )
    if len(spare := as_text(frame.pop(width).dropna()).dropna()):
        raise _overlong(spare.index[0], width)
    mixed = [place for place in range(width) if place not in worded and is_text(frame[place])]
    written = {place: frame[place] for place in worded} | (parse_text(mixed) if mixed else {})
    for place, cells in written.items():
        frame[place] = as_text(cells)

    frame = _without_empty_rows(frame)
    footer = _footer(frame, list(written))
    frame = frame.iloc[: len(frame) - len(footer)].copy(deep=False)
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

    return Table(frame, as_written, decimal, (*(index + 1 for index in skipped), *footer))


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
            f"row {len(rows) + 1} cannot be split ({error}). {_RAGGED_ADVICE}"
        ) from error
    return rows, line_ends


def _likely_text(
    sample: Sequence[Sequence[str]], names: list[str], options: ReadOptions
) -> set[int]:
    """The places of words, codes and probable labels, which would need a second pass."""
    places = set()
    for place, name in enumerate(names):
        cells = {row[place] for row in sample if place < len(row)} - options.marks
        may_be_label = place in (0, len(names) - 1) or options.label in (name, str(place + 1))
        if (
            (may_be_label and 2 * len(cells) <= len(sample))
            or (cells and not any(map(is_number, cells)))
            or any(map(PADDED_CODE.fullmatch, cells))
        ):
            places.add(place)
    return places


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
                skipinitialspace=True,
                keep_default_na=False,
                **settings,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            unseen, message = 0 if by_path else rows_above, str(error).strip()
            if unclosed := re.search(r"inside string starting at row (\d+)", message):
                row = unseen + int(unclosed[1]) + 1
                raise DataFileError(
                    f"row {row} opens a quotation mark that is never closed."
                ) from error
            if overlong := re.search(r"fields in line (\d+)", message):
                raise _overlong(unseen + int(overlong[1]), len(settings["names"]) - 1) from error
            raise DataFileError(f"the rows form no table ({message}). {_RAGGED_ADVICE}") from error
    frame.index += rows_above + 1
    return frame


def _overlong(row: int, width: int) -> DataFileError:
    return DataFileError(f"row {row} has more than the table's {width} cells. {_RAGGED_ADVICE}")


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = frame.iloc[:, 0].isna().to_numpy(copy=True)
    empty[empty] = frame[empty].isna().all(axis=1)
    if empty.all():
        raise DataFileError("there are no rows of data.")
    if frame.shape[1] == 1:  # an empty line between values is then a missing value
        empty[slice(*np.flatnonzero(~empty)[[0, -1]])] = False
    return frame[~empty] if empty.any() else frame


def _footer(frame: pd.DataFrame, text_places: list[int]) -> list[int]:
    """The last rows, if they have empty cells and a word such as Total, or only a remark."""

    def is_footer(row: pd.Series) -> bool:
        words = {place: row[place] for place in text_places if place in row}
        remark = len(row) == 1 < frame.shape[1] - 1
        return len(row) < frame.shape[1] and any(
            (SUMMARY_WORD.fullmatch(word) or (remark and _REMARK.match(word)))
            and word not in frame[place].iloc[: len(frame) // 2].array  # it would be a category
            for place, word in words.items()
        )

    last_rows = (row.dropna() for _, row in frame.iloc[:1:-1].head(_MOST_FOOTER_ROWS).iterrows())
    return sorted(int(row.name) for row in takewhile(is_footer, last_rows))
