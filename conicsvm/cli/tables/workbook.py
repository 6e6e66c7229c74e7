"""Excel workbooks, read by openpyxl."""

import csv
import io
import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from .cells import find_notation, folded, tidy
from .delimited import read_delimited
from .errors import DataFileError, listing
from .options import ReadOptions
from .table import Table


def read_workbook(content: bytes, options: ReadOptions, known_names: Collection[str]) -> Table:
    """Read one sheet. It goes on as delimited text, so titles and headers are judged alike."""
    rows = _choose_sheet(_load_sheets(content), options.sheet)
    numbers_stored_as_text = (
        (row_number, position, tidy(cell))
        for row_number, row in enumerate(rows, 1)
        for position, cell in enumerate(row, 1)
        if isinstance(cell, str)
    )
    notation = find_notation(numbers_stored_as_text, options, doubtful_marks=",")
    width = max(map(len, rows))
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in rows:
        cells = [repr(c).replace(".", notation.decimal) if isinstance(c, float) else c for c in row]
        writer.writerow(cells + [None] * (width - len(row)))
    tabbed = text.getvalue()
    return read_delimited(
        lambda: io.StringIO(tabbed), replace(options, separator="tab"), known_names, notation
    )


def _load_sheets(content: bytes) -> dict[str, list[tuple[Any, ...]]]:
    import openpyxl

    sheets = {}
    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it would not write back.
            warnings.simplefilter("ignore", UserWarning)
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                # Some programs record a wrong size, which would cut the table short.
                sheet.reset_dimensions()
                sheets[sheet.title] = list(sheet.iter_rows(values_only=True))
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise DataFileError(
            f"this is not a readable .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    return sheets


def _choose_sheet(
    sheets: dict[str, list[tuple[Any, ...]]], wanted: str | None
) -> list[tuple[Any, ...]]:
    used = [name for name, rows in sheets.items() if any(c is not None for r in rows for c in r)]
    if not used:
        raise DataFileError("the workbook has no data.")
    if wanted is None:
        if len(used) > 1:
            raise DataFileError(f"there is data on sheets {listing(used)}. Choose with --sheet.")
        return sheets[used[0]]
    matches = [name for name in sheets if folded(name) == folded(wanted)] or [
        name for position, name in enumerate(sheets, 1) if str(position) == wanted
    ]
    if not matches or matches[0] not in used:
        raise DataFileError(f"--sheet {wanted}: the sheets with data are {listing(used, 12)}.")
    return sheets[matches[0]]
