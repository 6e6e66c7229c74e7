"""Weka's ARFF, dense or sparse.

SciPy and liac-arff each refuse valid files: tabs, comments after a row, weights, ranges and dates.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from ..columns.cells import as_numbers, as_text, is_text, tidy
from .errors import DataFileError, listing
from .options import ReadOptions
from .table import Column, Table, first_cell

Lines = Iterator[tuple[int, str]]
Attributes = dict[Column, list[str]]  # with the values of the nominal ones

_OTHER_TOKENS = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]"""
_WORD = r"[^\s,{}%](?:[^\s,{}%]|%(?=\S))*"
_WORDS = re.compile(f"{_OTHER_TOKENS}|{_WORD}")
# Weka splits at spaces too, but other programs leave values such as `New York` unquoted.
_PHRASES = re.compile(f"{_OTHER_TOKENS}|{_WORD}(?: +{_WORD})*")
_MORE_THAN_CSV = re.compile(r"""['"%{]""")
_TYPE = re.compile(r"(?i)numeric|real|integer|string|date|\{")
_BLANKS = "".join(map(chr, range(33)))  # to Weka, every control character is a space
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MOST_SPARSE_CELLS = 10**9  # each column is looked at whole, so the time grows with the cells


def looks_like_arff(lines: Sequence[str]) -> bool:
    """Whether the first line that is no comment declares a relation."""
    statements = (line.strip().lower() for line in lines if line.strip()[:1] not in ("", "%"))
    return next(statements, "").startswith("@relation")


def read_arff(text: Iterable[str], options: ReadOptions) -> Table:
    """Read the declarations and the rows."""
    numbered = enumerate((line.strip(_BLANKS) for line in text), 1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes, rows, weights = _declarations(lines), dict(lines), {}
    if not (attributes and rows):
        raise DataFileError("an ARFF file needs @attribute lines, a @data line and rows of data.")
    for number, line in rows.items():
        if "{" in line[1:] and (tokens := _tokens(line))[-3::2] == ["{", "}"]:
            rows[number], weights[number] = line[: line.rindex("{", 0, line.rfind("}"))], tokens[-2]
    is_sparse = any(line.startswith("{") for line in rows.values())
    frame = (_sparse_rows if is_sparse else _dense_rows)(rows, attributes)
    for column, values in attributes.items():
        if is_text(frame[column]):
            # ARFF has one mark for a missing value, so a class may be called NA.
            marks = {"?"}.difference(values).union(options.missing)
            frame[column] = cells = as_text(frame[column], marks)
            if values and (undeclared := cells.notna() & ~cells.isin(values)).any():
                where = first_cell(cells, undeclared)
                raise DataFileError(f"{where} is not among the declared values {listing(values)}.")
    counts = pd.to_numeric(pd.Series(weights, list(rows), object).fillna("1"), errors="coerce")
    if (unfit := ~counts.between(0, np.inf, inclusive="left")).any():
        raise DataFileError(f"the weight of row {unfit.idxmax()} is not a number of 0 or more.")
    return Table(frame, weights=counts if weights else None)


def _tokens(line: str, form: re.Pattern[str] = _WORDS) -> list[str]:
    tokens = [token for token in form.findall(line) if token[0] != "%"]
    "".join(tokens).encode()  # raises UnicodeError for bytes that could not be decoded
    return tokens


def _unquoted(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return token


def _declarations(lines: Lines) -> Attributes:
    attributes: Attributes = {}
    for number, line in lines:
        keyword, *rest = _tokens(line) or [""]
        if keyword.lower() == "@data":
            break
        if keyword.lower() != "@attribute":
            continue
        kind = _TYPE.match(rest[1]) if len(rest) > 1 else None
        if kind is None:
            raise DataFileError(f"row {number} is no numeric, nominal, string or date attribute.")
        values = []
        if kind[0] == "{":
            tokens = _tokens(line, _PHRASES if "," in line else _WORDS)
            while "}" not in tokens:  # a long list may go on over several lines
                tokens += _tokens(next(lines, (0, "}"))[1], _PHRASES)
            values = [tidy(_unquoted(t)) for t in tokens[tokens.index("{") + 1 : tokens.index("}")]]
        declared = {"{": "nominal", "string": "string", "date": "date"}.get(kind[0].lower())
        column = Column(len(attributes) + 1, tidy(_unquoted(rest[0])), declared or "numeric")
        attributes[column] = values
    return attributes


def _values(number: int, line: str, width: int) -> list[str]:
    tokens = _tokens(line)
    if len(tokens) != width and len(tokens := _tokens(line, _PHRASES)) != width:
        raise DataFileError(f"row {number} has {len(tokens)} values for {width} attributes.")
    return [_unquoted(token) for token in tokens]


def _dense_rows(rows: dict[int, str], attributes: Attributes) -> pd.DataFrame:
    """The rows as pandas parses them. Most are CSV as they stand, and the others are made so."""
    width, lines = len(attributes), []
    for number, line in rows.items():
        if line.count(",") != width - 1 or _MORE_THAN_CSV.search(line):
            line = ",".join('"' + v.replace('"', '""') + '"' for v in _values(number, line, width))
        lines.append(line)
    numeric = [column.position - 1 for column in attributes if column.declared == "numeric"]
    frame = pd.read_csv(
        io.BytesIO("\n".join(lines).encode()),
        names=range(width),
        dtype=dict.fromkeys(set(range(width)).difference(numeric), object),
        na_values={place: ["", "?", "NaN"] for place in numeric},
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    return frame.set_axis(list(rows)).set_axis(list(attributes), axis=1)


def _sparse_rows(rows: dict[int, str], attributes: Attributes) -> pd.DataFrame:
    """Rows of `{index value, ...}`. A value that is left out is 0, or the first declared one."""
    width = len(attributes)
    if len(rows) * width > _MOST_SPARSE_CELLS:
        raise DataFileError(f"it has over {_MOST_SPARSE_CELLS:,} cells. Save it as LIBSVM.")
    indices = list(map(str, range(width)))
    known, given = set(indices), defaultdict[str, dict[int, str]](dict)
    for place, (number, line) in enumerate(rows.items()):
        if line[0] == "{":
            *tokens, end = _tokens(line)
            if end != "}" or len(tokens) % 2 == 0 or not known.issuperset(tokens[1::2]):
                raise DataFileError(f"row {number} is not {{index value, ...}} below {width}.")
            pairs = zip(tokens[1::2], map(_unquoted, tokens[2::2]), strict=True)
        else:
            pairs = zip(indices, _values(number, line, width), strict=True)
        for index, value in pairs:
            given[index][place] = value
    columns = {}
    for index, (column, values) in zip(indices, attributes.items(), strict=True):
        places, cells = list(given[index]), np.array(list(given[index].values()), dtype=object)
        if column.declared == "numeric" or values == ["0", "1"]:
            numbers = np.zeros(len(rows))
            numbers[places] = as_numbers(pd.Series(cells), "", ".", ["?"])
            columns[column] = pd.arrays.SparseArray(numbers, fill_value=0.0)
        else:
            words = np.full(len(rows), values[0] if values else "", dtype=object)
            words[places] = cells
            columns[column] = pd.Categorical(words)
    return pd.DataFrame(columns, index=list(rows))
