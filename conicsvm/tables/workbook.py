"""Excel workbooks. `pandas.read_excel` would turn an error such as #REF! into an empty cell."""

import csv
import io
import re
import warnings
from collections import Counter
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from ..columns.cells import folded
from .delimited import read_delimited
from .errors import DataFileError, listing, require_modest_expansion
from .layout import find_decimal
from .options import ReadOptions
from .table import Table

Rows = list[tuple[Any, ...]]

_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].')  # of a number format; a % there scales nothing


def read_workbook(content: bytes, options: ReadOptions) -> Table:
    """Read one sheet. It goes on as delimited text, so titles and headers are judged alike."""
    sheets, percentages = _load_sheets(content)
    sheet = _choose_sheet(sheets, options.sheet)
    rows = sheets[sheet]
    width = max(map(len, rows))
    require_modest_expansion(len(content), len(rows) * width)
    stored_as_text = ([cell if isinstance(cell, str) else "" for cell in row] for row in rows)
    decimal = find_decimal(enumerate(stored_as_text, 1), "\t", options)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t")
    for row in rows:
        cells = [repr(c).replace(".", decimal) if isinstance(c, float) else c for c in row]
        writer.writerow(cells + [None] * (width - len(row)))
    tabbed = replace(options, separator="tab", decimal=decimal, encoding=None)
    table = read_delimited(text.getvalue().encode(), tabbed)
    table.frame.columns = [
        replace(column, shown_as_percent=column.position in percentages[sheet])
        for column in table.frame
    ]
    return table


def _load_sheets(content: bytes) -> tuple[dict[str, Rows], dict[str, set[int]]]:
    """Each sheet's values, and the positions of its columns of percentages."""
    import openpyxl

    sheets, percentages = {}, {}
    try:
        members = ZipFile(io.BytesIO(content)).infolist()
        require_modest_expansion(len(content), sum(member.file_size for member in members))
        # openpyxl warns of styles and extensions that it would not write back.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record too small a size
                sheets[sheet.title], percentages[sheet.title] = _read_sheet(sheet)
    except DataFileError:
        raise
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise DataFileError(
            f"this is not a readable .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    return sheets, percentages


def _read_sheet(sheet: Any) -> tuple[Rows, set[int]]:
    """The values, and the positions of the columns that show most numbers as percentages."""
    rows, formats, votes = [], Counter[tuple[int, str]](), Counter[int]()
    for row in sheet.iter_rows():
        rows.append(tuple(cell.value for cell in row))
        formats.update((c.column, c.number_format) for c in row if type(c.value) in (int, float))
    for (position, number_format), count in formats.items():
        votes[position] += count if "%" in _LITERAL_TEXT.sub("", number_format or "") else -count
    return rows, set(+votes)


def _choose_sheet(sheets: dict[str, Rows], wanted: str | None) -> str:
    used = [name for name, rows in sheets.items() if any(c is not None for r in rows for c in r)]
    # A sheet of notes has no two rows of several cells.
    tables = [n for n in used if sum(len(row) - row.count(None) > 1 for row in sheets[n]) > 1]
    chosen = tables or used
    if wanted is not None:
        by_position = [name for place, name in enumerate(sheets, 1) if str(place) == wanted]
        chosen = [name for name in used if folded(name) == folded(wanted)] or by_position
    if len(chosen) != 1 or chosen[0] not in used:
        raise DataFileError(
            f"the sheets with data are {listing(used, 12) or 'none'}. Choose one with --sheet."
        )
    return chosen[0]
