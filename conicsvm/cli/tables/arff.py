"""Weka's ARFF: SciPy reads the declarations and pandas the rows.

SciPy's own row reader takes its quoting from the first row, knows only ASCII and names no row
in its errors.
"""

import io
import re
from collections.abc import Sequence

from .cells import Notation, tidy
from .delimited import Body, read_columns
from .errors import DataFileError, listing, quoted
from .options import ReadOptions
from .table import Column, Indices, Table

_DATA_MARK = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_FREE_TEXT_TYPE = re.compile(
    r"""^(@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(?:string|date)\b.*$""", re.IGNORECASE | re.MULTILINE
)
_ANY_VALUE = "?"


def looks_like_arff(lines: Sequence[str]) -> bool:
    """Whether the first line that is no comment declares a relation."""
    statements = (line.strip().lower() for line in lines if line.strip()[:1] not in ("", "%"))
    return next(statements, "").startswith("@relation")


def read_arff(text: str, options: ReadOptions) -> Table:
    """Read a dense ARFF file."""
    mark = _DATA_MARK.search(text)
    if mark is None:
        raise DataFileError("this ARFF file has no @data line.")
    header, rows = text[: mark.end()], re.sub(r"(?m)^[ \t]*%.*$", "", text[mark.end() :])
    if not rows.strip():
        raise DataFileError("there are no rows of data.")
    if rows.lstrip().startswith("{"):
        raise DataFileError("sparse ARFF is not supported. Save the data as LIBSVM or dense ARFF.")
    names, declared_values = _read_declarations(header)
    opening_quote = re.search(r"""(?m)(?:^|[,\t])\s*(['"])""", rows)
    dialect = {
        "sep": "\t" if "\t" in rows and "," not in rows else ",",
        "quotechar": opening_quote[1] if opening_quote else "'",
        "escapechar": "\\",
    }
    body = Body(
        lambda: io.StringIO(rows), 0, header.count("\n"), Notation(_marks(options)), dialect
    )
    columns, row_numbers = read_columns(body, names, sample=(), nominal=declared_values.keys())
    for place, values in declared_values.items():
        if values != [_ANY_VALUE]:
            _refuse_undeclared(columns[place], values, row_numbers)
    return Table(columns, row_numbers, label_is_last=True)


def _marks(options: ReadOptions) -> frozenset[str]:
    """ARFF has one mark for a missing value, so a class may be called NA."""
    return frozenset(("", "?", *options.missing))


def _unquoted(word: str) -> str:
    return tidy(word.replace("\\", "").strip().strip("'\""))


def _read_declarations(header: str) -> tuple[list[str], dict[int, list[str]]]:
    """The attributes' names, and the values of the nominal ones by place."""
    from scipy.io import arff

    header = "\n".join(line.strip() for line in header.splitlines())
    # SciPy refuses string attributes. They and dates are text here, like nominal ones.
    header = _FREE_TEXT_TYPE.sub(rf"\1{{{_ANY_VALUE}}}", header)
    try:
        _, meta = arff.loadarff(io.StringIO(header + "\n"))
    except (arff.ArffError, ValueError, NotImplementedError) as error:
        raise DataFileError(f"the ARFF declarations cannot be read: {error}") from error
    if not meta.names() or "relational" in meta.types():
        raise DataFileError("an ARFF file needs numeric, nominal, string or date attributes.")
    nominal = {
        place: [_unquoted(value) for value in meta[name][1]]
        for place, name in enumerate(meta.names())
        if meta[name][0] == "nominal"
    }
    return [_unquoted(name) for name in meta.names()], nominal


def _refuse_undeclared(column: Column, values: list[str], row_numbers: Indices) -> None:
    # SciPy splits a quoted value at its commas when the list starts with an unquoted one.
    declared = {*values, *column.notation.missing_marks}
    for code, value in enumerate(column.texts.values):
        if value not in declared and not all(_unquoted(p) in declared for p in value.split(",")):
            raise DataFileError(
                f"row {row_numbers[column.texts.examples[code]]}, {column}: "
                f"{quoted(value)} is not among the declared values {listing(values)}."
            )
