"""What the text of one cell means: a number in some notation, a word, or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from .errors import DataFileError, quoted
from .options import ReadOptions

_PLAIN = {
    mark: re.compile(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII)
    for mark in ".,"
}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’]\d{{3}})+([{mark}]\d*)?", re.ASCII)
    for mark, other in (".,", ",.")
}
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
_MINUS_SIGN = "\u2212"


@dataclass(frozen=True)
class Notation:
    """How one file writes numbers and missing cells."""

    missing_marks: frozenset[str]
    decimal: str = "."
    # Only the user's word turns 1,234 into a thousand and more.
    decimal_is_stated: bool = False

    def number(self, cell: str) -> float:
        """The cell's value, or NaN if it is not a number in this notation."""
        cell = cell.replace(_MINUS_SIGN, "-")
        if _PLAIN[self.decimal].fullmatch(cell):
            return float(cell.replace(",", "."))
        if _GROUPED[self.decimal].fullmatch(cell) and (
            self.decimal_is_stated or not _EITHER_MARK.fullmatch(cell)
        ):
            return float(re.sub(rf"[^-\d{self.decimal}]", "", cell).replace(",", "."))
        return math.nan


def tidy(cell: str) -> str:
    """Remove differences that nobody sees: outer and no-break spaces, how accents are stored."""
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE).strip())


def folded(name: str) -> str:
    """A name with letter case and spacing set aside."""
    return " ".join(tidy(name).casefold().split())


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    cell = cell.replace(_MINUS_SIGN, "-")
    return any(form.fullmatch(cell) for form in (*_PLAIN.values(), *_GROUPED.values()))


def find_notation(
    cells: Iterable[tuple[int, int, str]], options: ReadOptions, doubtful_marks: str
) -> Notation:
    """Work out the decimal mark from (row, column, text) cells.

    A mark in `doubtful_marks` may as well group thousands in this kind of file, so it counts
    only where it cannot, as in 0,125 or 1,5.
    """
    if options.decimal:
        return Notation(options.missing_marks, options.decimal, decimal_is_stated=True)
    votes = {".": 0, ",": 0}
    doubt = None
    for row, column, cell in cells:
        marks = [mark for mark in votes if mark in cell]
        if not marks or not is_number(cell):
            continue
        mark = max(marks, key=cell.rfind)
        if mark in doubtful_marks and _EITHER_MARK.fullmatch(cell):
            doubt = doubt or f"row {row}, column {column}: in {quoted(cell)}, {mark!r}"
        elif cell.count(mark) == 1:
            votes[mark] += 1
    if doubt and not any(votes.values()):
        raise DataFileError(
            f"{doubt} may mark decimals or thousands. "
            "Name the decimal mark with --decimal , or --decimal ."
        )
    return Notation(options.missing_marks, "," if votes[","] > votes["."] else ".")
