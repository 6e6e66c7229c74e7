"""What one cell means: a number as people type it, a word, or nothing."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SPREADSHEET_ERRORS = ("#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!")
CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺]"
PERCENT = "%"
TRUTH_VALUES = {"false": 0, "true": 1}  # by their outlines

_MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
_PERCENT_DECIMALS = 12  # rounding there makes 100 × 0.07 the 7 that was typed
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})
_QUANTITY = {
    decimal: re.compile(
        rf"""(?P<before>[-+(]?) (?:(?P<currency>{CURRENCY}) \s? (?P<sign>[-+(]?))?
        (?=[{decimal}]?\d)
        (?P<whole>[1-9]\d{{0,2}} (?:[{group} '’]\d{{2,3}})* [{group} '’]\d{{3}} | \d*)
        (?:[{decimal}](?P<fraction>\d*))? (?P<exponent>[eE][-+]?\d+)?
        (?:\s? (?P<unit>{CURRENCY} | % | °?[^\W\d_]{{1,6}}(?:/\w{{1,3}})?))? (?P<after>[-)]?)""",
        re.VERBOSE,
    )
    for decimal, group in (".,", ",.")
}
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}  # accountants put a debt in brackets


def missing_marks(stated: Collection[str]) -> frozenset[str]:
    """Every text that stands for no value, given the user's own marks, if any."""
    return frozenset(("", "?", *SPREADSHEET_ERRORS, *(stated or _MISSING_WORDS)))


def tidy(cell: str) -> str:
    """Remove differences that nobody sees: outer and no-break spaces, how accents are stored."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return cell.strip()


def folded(name: str) -> str:
    """A name with letter case, spacing and the width of its letters set aside."""
    return " ".join(unicodedata.normalize("NFKC", tidy(name)).casefold().split())


def outline(word: str) -> str:
    """What a word shares with its slips of the keyboard: another letter case, or a period."""
    return folded(word).rstrip(".")


def quantity(cell: str, decimal: str) -> tuple[float, str]:
    """The value and unit of a cell such as $1,250.50, 17% or 3 kg. Words have the value NaN."""
    parts = _QUANTITY[decimal].fullmatch(cell.replace("\u2212", "-").replace("\uff0e", "."))
    part = parts.groupdict("") if parts else {}
    if not part or (sign := _SIGNS.get(part["before"] + part["sign"] + part["after"])) is None:
        return math.nan, ""
    whole = "".join(filter(str.isdecimal, part["whole"]))
    value = float(f"{sign}{whole}.{part['fraction']}{part['exponent']}")
    return value, part["currency"] + part["unit"]


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark, bare or with a sign such as $ or %."""
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():  # most are, and this is quick
        return True
    readings = (quantity(cell, decimal) for decimal in ".,")
    return any(not math.isnan(value) and not unit.isalpha() for value, unit in readings)


def is_text(cells: pd.Series) -> bool:
    """Whether the column holds anything but numbers."""
    return cells.dtype.kind not in "iuf"


def has_gaps(cells: pd.Series) -> bool:
    """`Series.hasnans` at a tenth of its cost, which adds up over thousands of columns."""
    return bool(pd.isna(cells.values).any())


def as_text(
    cells: pd.Series, marks: Collection[str] = (), spell: Callable[[str], str] = str
) -> pd.Series:
    """The cells as a categorical of tidy strings in order of appearance, with NaN for a mark.

    `spell` may rewrite each different string, and gives "" to make it a gap.
    """
    codes, distinct = pd.factorize(cells)
    words = [f"{c:.15g}" if isinstance(c, float) else tidy(str(c)) for c in distinct.tolist()]
    spelled = [None if word in marks else spell(word) or None for word in words]
    merged, names = pd.factorize(np.array(spelled, dtype=object))
    text = pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(names, dtype=object))
    return pd.Series(text, cells.index, name=cells.name)


def as_numbers(cells: pd.Series, unit: str, decimal: str, marks: Collection[str]) -> pd.Series:
    """The cells' values, with NaN for a gap and infinity for a word or for another unit."""
    if is_text(cells):
        text = as_text(cells, marks).cat
        readings = [quantity(cell, decimal) for cell in text.categories]
        # Where training had bare numbers, a currency sign cannot put them on another scale.
        agrees = re.compile(f"({re.escape(unit) or CURRENCY})?").fullmatch
        values = [v if agrees(own) and not math.isnan(v) else np.inf for v, own in readings]
        cells = pd.Series(np.append(values, np.nan)[text.codes], cells.index, name=cells.name)
    marked = [quantity(mark, decimal)[0] for mark in marks if mark[-1:].isdecimal()]  # as -999
    return cells.mask(cells.isin(marked)) if marked else cells


def bare_numbers(cells: pd.Series, decimal: str, marks: Collection[str]) -> pd.Series:
    """The values of the cells that are numbers with no unit, and NaN for the others."""
    values = as_numbers(cells, "", decimal, marks).astype(np.float64)
    return values.where(np.isfinite(values))


def as_percentages(cells: pd.Series, decimal: str, marks: Collection[str]) -> pd.Series:
    """`as_numbers` for a column in which 0.17 is 17%, as a spreadsheet stores it."""
    shown = (100 * bare_numbers(cells, decimal, marks)).round(_PERCENT_DECIMALS)
    return shown.fillna(as_numbers(cells, PERCENT, decimal, marks).astype(np.float64))


def strays(cells: pd.Series) -> NDArray[np.bool_]:
    """Which cells `as_numbers` could not read. Text has none."""
    return (
        np.zeros(len(cells), bool) if is_text(cells) else np.isinf(np.asarray(cells.values, float))
    )
