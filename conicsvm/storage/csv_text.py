"""CSV in which text stays text: no cell is a formula to a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The table's text. NaN is an empty cell."""
    return csv_lines([header]) + csv_lines(rows)


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """The rows' text, with an apostrophe before each cell that looks like a formula."""
    # The writer quotes a cell that holds a carriage return only if lines end with one.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_inert, row) for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def unguarded(cell: str) -> str:
    """A cell that was read back, without the apostrophe that `csv_lines` gave it."""
    return cell[1:] if cell.startswith("'") and _looks_like_formula(cell[1:]) else cell


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _looks_like_formula(cell):
        return f"'{cell}"
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _looks_like_formula(text: str) -> bool:
    return text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text)
