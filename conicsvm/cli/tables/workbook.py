"""Excel workbooks. `pandas.read_excel` would turn an error such as #REF! into an empty cell."""

import csv
import io
import warnings
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from ...columns.cells import folded
from .delimited import read_delimited
from .errors import DataFileError, listing, require_modest_expansion
from .layout import find_decimal
from .options import ReadOptions
from .table import Table

Rows = list[tuple[Any, ...]]


def read_workbook(content: bytes, options: ReadOptions) -> Table:
    """Read one sheet. It goes on as delimited text, so titles and headers are judged alike."""
    rows = _choose_sheet(_load_sheets(content), options.sheet)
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
    return read_delimited(text.getvalue().encode(), tabbed)


def _load_sheets(content: bytes) -> dict[str, Rows]:
    import openpyxl

    sheets = {}
    try:
        members = ZipFile(io.BytesIO(content)).infolist()
        require_modest_expansion(len(content), sum(member.file_size for member in members))
        # openpyxl warns of styles and extensions that it would not write back.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record too small a size
                sheets[sheet.title] = list(sheet.iter_rows(values_only=True))
    except DataFileError:
        raise
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise DataFileError(
            f"this is not a readable .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    return sheets


def _choose_sheet(sheets: dict[str, Rows], wanted: str | None) -> Rows:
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
    return sheets[chosen[0]]
