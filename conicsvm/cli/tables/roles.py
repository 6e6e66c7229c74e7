"""What a column holds: numbers, categories, or something that no model should learn from."""

import math
import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache

import numpy as np
import pandas as pd

from ...columns.cells import CURRENCY, as_numbers, is_number, is_text, quantity
from ...conic.arrays import Floats, Indices

EMPTY, CONSTANT = "empty", "constant"
PADDED_CODE = re.compile(r"0\d\d+")  # a postcode or an ID, whose zeros a number would not have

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

_SAMPLE_ROWS = 10_000
FEW = 20  # so many different values are categories, however short the file
_MOST_CATEGORIES = 1_000  # more are closer to names than to kinds


def read_column(cells: pd.Series, decimal: str, marks: Collection[str]) -> tuple[pd.Series, str]:
    """The column as numbers and their unit, if its cells agree on that, or else as it is."""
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
    values = np.array(
        [
            v if u == unit or (not u and (currency or not v)) else np.nan
            for v, u in readings.values()
        ]
    )
    odd, values = counts[np.isnan(values)], values[~np.isnan(values)]
    words = odd[[not is_number(word) for word in odd.index]]  # as against the other decimal mark
    are_levels = all(count > 1 or _OPEN_RANGE.fullmatch(word) for word, count in odd.items())
    if len(words) and are_levels and len(values) <= FEW and are_whole(values):
        return cells, ""  # as in 0, 1, 2, 3+
    if len(words) > max(0, min(3, len(values) - 1)) and 10 * words.sum() > counts.sum():
        return cells, ""
    return as_numbers(cells, unit, decimal, marks).mask(cells.isin(odd.index), np.inf), unit


@lru_cache(maxsize=1)
def _sample_rows(n_rows: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE_ROWS), False))


def sample_of(cells: pd.Series) -> Floats:
    """Filled cells from all over the column, in order, with codes standing in for words."""
    values = np.asarray(cells.cat.codes if is_text(cells) else cells)[_sample_rows(len(cells))]
    return values[values >= 0 if is_text(cells) else np.isfinite(values)].astype(np.float64)


def are_whole(values: Floats) -> bool:
    """Whether no value has a fraction."""
    return bool((values == np.round(values)).all())


def reason_to_set_aside(cells: pd.Series) -> str:
    """In a word or two, why the column should be no feature; or "" if it should."""
    values = sample_of(cells)
    if len(pd.unique(values)) < 2 and (n_distinct := len(pd.unique(np.asarray(cells)))) < 2:
        return EMPTY if not n_distinct or cells.hasnans else CONSTANT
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
        return "free text"
    if len(counts) >= max(4, 0.9 * n_filled) or len(counts) > max(FEW, n_filled / 2):
        return "IDs"
    if _ID_NAME.search(cells.name.name) and len(counts) > min(FEW, n_filled / 2):
        return "IDs"
    return f"over {_MOST_CATEGORIES:,} categories" if len(counts) > _MOST_CATEGORIES else ""


def _numbers_identify(cells: pd.Series, values: Floats) -> bool:
    name, n_values, n_distinct = cells.name.name, len(values), len(pd.unique(values))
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
    if n_distinct == n_values and (expected_repeats >= 5 or mostly_counts):
        return True
    # With a name to go by, long or rising numbers are as likely to be prices.
    return not name and bool(np.median(values) >= 100_000 or (steps > 0).all())
