"""What a column holds: numbers, categories, or something that no model should learn from."""

import math
import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

import numpy as np
import pandas as pd

from ..columns.cells import (
    CURRENCY,
    PERCENT,
    as_numbers,
    as_percentages,
    as_text,
    has_gaps,
    is_number,
    is_text,
    outline,
    quantity,
    strays,
)
from ..conic.arrays import Floats, Indices
from .errors import listing, quoted
from .options import ReadOptions
from .table import Table

EMPTY, CONSTANT, FREE_TEXT = "empty", "constant", "free text"
PADDED_CODE = re.compile(r"0\d{3,}")  # a postcode or an ID, whose zeros a number would not have

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|rowid|idx)($|[\W_])|^unnamed: 0)|[a-z]I[Dd]$")
_POSSIBLE_ID_NAME = re.compile(
    r"(?i)^#$|(^|[\W_])(index|row|rownames|no|nr|num|number|key|code|serial|sample|case|record"
    r"|obs|patient|subject|participant|customer|user|phone|account)\W*$"
)
_DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)\W*$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)(\w+, )?(\d{{4}}([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4(\d\d){{1,2}}"
    rf"|(\d\d?\.?[- ]{_MONTH}|{_MONTH} \d\d?),?[- ]\d{{2,4}})($|[ T,])"
)
_OPEN_RANGE = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(or )?more|- ?\d+)")

_DAY_2000, _DAY_2040 = 36_526, 51_136  # a spreadsheet's numbers for New Year's Day
_SAMPLE_ROWS = 10_000
FEW = 20  # so many different values are categories, however short the file
_MOST_CATEGORIES = 1_000  # more are closer to names than to kinds


def read_column(cells: pd.Series, decimal: str, marks: Collection[str]) -> tuple[pd.Series, str]:
    """The column as numbers and their unit, if its cells agree on that, or else as it is."""
    if cells.name.shown_as_percent:
        shown = as_percentages(cells, decimal, marks)
        if 2 * strays(shown).sum() < shown.count():  # or else it is a column of words
            return shown, PERCENT
    if not is_text(cells):
        return as_numbers(cells, "", decimal, marks), ""
    counts = cells.value_counts(sort=False)
    if cells.name.declared in ("nominal", "date") or any(map(PADDED_CODE.fullmatch, counts.index)):
        return cells, ""
    readings = {word: quantity(word, decimal) for word in counts.index}
    units = Counter(unit for value, unit in readings.values() if value and not math.isnan(value))
    # People leave out a currency sign, but 900 among 1.2k and 3.4k is on another scale.
    currency = next((unit for unit, _ in units.most_common() if re.fullmatch(CURRENCY, unit)), None)
    unit = currency or max(units, key=units.__getitem__, default="")
    bare = {word for word, (value, own) in readings.items() if not own and (currency or not value)}
    values = np.array(
        [v if own == unit or w in bare else np.nan for w, (v, own) in readings.items()]
    )
    odd, values = counts[np.isnan(values)], values[~np.isnan(values)]
    # A number with the other decimal mark is a fault to report, and no word.
    words = odd[[not is_number(word) or word.count(decimal) > 1 for word in odd.index]]
    are_levels = all(count > 1 or _OPEN_RANGE.fullmatch(word) for word, count in odd.items())
    if len(words) and are_levels and len(values) <= FEW and are_whole(values):
        return cells, ""  # as in 0, 1, 2, 3+
    if len(words) > max(0, min(3, len(values) - 1)) and 10 * words.sum() > counts.sum():
        return cells, ""
    return as_numbers(cells, unit, decimal, marks).mask(cells.isin(odd.index), np.inf), unit


def usual_spellings(counts: pd.Series) -> dict[str, str]:
    """For each word that has the outline of a commoner one, that one. `counts` is in that order."""
    first: dict[str, str] = {}
    usual = {word: first.setdefault(outline(word), word) for word in counts.index}
    return {word: common for word, common in usual.items() if word != common}


def as_feature(
    cells: pd.Series, raw: pd.Series, table: Table, options: ReadOptions
) -> tuple[pd.Series, str]:
    """A chosen column, read from `raw`, in its final form, and a note if that rests on a guess."""
    column = cells.name
    if is_text(cells):
        usual = {} if column.declared else usual_spellings(cells.value_counts())
        usual = {word: usual[word] for word in usual if len(word) > 2}  # Aa and aa are genotypes
        merged = listing([f"{quoted(word)} as {quoted(usual[word])}" for word in usual])
        note = f"In {column}, read {merged}. --categorical keeps them apart." if usual else ""
        return as_text(cells, (), lambda word: usual.get(word, word)), note
    if has_gaps(cells) and cells.min() == cells.max() != np.inf:
        # These are ticks and blanks, which filling would make constant.
        return as_text(table.written(column), options.marks), ""
    mark, days = "," if table.decimal == "." else ".", sample_of(cells)
    if is_text(raw) and not options.decimal and any(mark in word for word in raw.cat.categories):
        return cells, f"In {column}, {mark!r} groups thousands, unless you add --decimal {mark}"
    if len(days) and are_whole(days) and _DAY_2000 < days.min() < days.max() < _DAY_2040:
        return cells, f"If {column} holds dates as a spreadsheet's day numbers, --drop it."
    return cells, ""


@lru_cache(maxsize=1)
def _sample_rows(n_rows: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE_ROWS), False))


def sample_of(cells: pd.Series) -> Floats:
    """Filled cells from all over the column, in order, with codes standing in for words."""
    values = np.asarray(cells.values.codes if is_text(cells) else cells.values)[
        _sample_rows(len(cells))
    ]
    return values[values >= 0 if is_text(cells) else np.isfinite(values)].astype(np.float64)


def are_whole(values: Floats) -> bool:
    """Whether no value has a fraction."""
    return bool((values == np.round(values)).all())


def reason_to_set_aside(cells: pd.Series) -> str:
    """In a word or two, why the column should be no feature; or "" if it should."""
    values = sample_of(cells)
    if (values == values[:1]).all() and len(pd.unique(np.asarray(cells))) < 2:
        return "" if strays(cells).any() else CONSTANT if cells.count() else EMPTY
    if is_text(cells):
        return _unfit_text(cells)
    if len(values) < 4 or not are_whole(values):
        return ""
    # A spreadsheet counts days from 1900, so its dates have five digits, and other forms more.
    if _DATE_NAME.search(cells.name.name) and values.min() >= 10_000:
        return "dates"
    return "IDs" if _numbers_identify(cells, values) else ""


def _unfit_text(cells: pd.Series) -> str:
    counts = cells.value_counts()
    counts, n_filled = counts[counts > 0], cells.count()
    words = counts.index[:_MOST_CATEGORIES].tolist()
    if cells.name.declared == "date" or 2 * sum(map(bool, map(_DATE.match, words))) > len(words):
        return "dates"
    are_sentences = np.mean([len(word.split()) for word in words]) > 4
    if are_sentences and cells.name.declared != "nominal" and 3 * (counts == 1).sum() > len(counts):
        return FREE_TEXT
    most = (min if _ID_NAME.search(cells.name.name) else max)(FEW, n_filled / 2)
    if len(counts) > most or len(counts) >= max(4, 0.9 * len(cells)):
        return "mixed units" if all(quantity(word, ".")[1] for word in words) else "IDs"
    return f"over {_MOST_CATEGORIES:,} categories" if len(counts) > _MOST_CATEGORIES else ""


def _numbers_identify(cells: pd.Series, values: Floats) -> bool:
    name, n_values, n_distinct = cells.name.name, len(values), len(pd.unique(values))
    with np.errstate(invalid="ignore"):  # a stray word stands as infinity
        steps = np.diff(np.asarray(cells.iloc[:_SAMPLE_ROWS], dtype=np.float64))
    mostly_distinct, mostly_counts = n_distinct >= 0.9 * n_values, np.mean(steps == 1) >= 0.9
    if _ID_NAME.search(name):
        return True
    if _POSSIBLE_ID_NAME.search(name) and (mostly_distinct or (mostly_counts and n_distinct > FEW)):
        return True
    if not mostly_distinct or n_values < 10:
        return bool(cells.name.position == 1 and (steps == 1).all())
    # Measurements packed this closely would repeat by chance. Row numbers never do, in any order.
    expected_repeats = n_values**2 / (2 * (np.ptp(values) + 1))
    if n_distinct == n_values and (expected_repeats >= 10 or mostly_counts):
        return True
    if not name and cells.name.position == 1:  # elsewhere these are as likely to be prices
        return bool(np.median(values) >= 100_000 or (steps > 0).all())
    return bool(values.min() >= 10**7 and len({len(f"{value:.0f}") for value in values}) == 1)
