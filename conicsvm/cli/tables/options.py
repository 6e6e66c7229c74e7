"""What the user can say about a data file."""

from dataclasses import dataclass

from .errors import DataFileError

WHITESPACE = " "
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": WHITESPACE}
_MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")


@dataclass(frozen=True)
class ReadOptions:
    """One field per command-line option. A column is a header name or a position from 1.

    Attributes:
        label: ``--label COL``, the column of classes.
        drop: ``--drop COL``, columns to leave out.
        keep: ``--keep COL``, columns that are features although they look like IDs.
        drop_missing: ``--drop-missing``, leave out rows with a missing or non-numeric cell.
        one_hot: ``--one-hot``, give each value of a text column a 0/1 feature.
        categorical: ``--categorical COL``, columns to one-hot encode even if they hold numbers.
        missing: ``--missing TEXT``, what marks a missing cell, in place of NA, NaN and the like.
            An empty cell and ``?`` always do.
        header: ``--header`` or ``--no-header``; None works it out.
        skip_rows: ``--skip-rows N``, rows to pass over at the top of a table.
        separator: ``--separator CHAR``, one character, ``tab`` or ``space``.
        decimal: ``--decimal MARK``, ``.`` or ``,``. The other mark then groups thousands.
        sheet: ``--sheet NAME``, the sheet of a workbook, by name or position.
        encoding: ``--encoding NAME``; UTF-8 if None.
        similar_labels: ``--similar-labels merge`` or ``keep``, for labels such as Yes and yes.
        unlabelled: ``--unlabelled TEXT``, a label that stands for none.
    """

    label: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    drop_missing: bool = False
    one_hot: bool = False
    categorical: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    header: bool | None = None
    skip_rows: int = 0
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    similar_labels: str | None = None
    unlabelled: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise DataFileError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise DataFileError(
                f"--separator takes one character, 'tab' or 'space', not {self.separator!r}."
            )
        if self.skip_rows < 0:
            raise DataFileError(f"--skip-rows takes a count of rows, not {self.skip_rows}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataFileError(
                f"--encoding {self.encoding} is unknown. Common ones: utf-8, utf-16, cp1252."
            ) from None

    @property
    def delimiter(self) -> str | None:
        """The separator as a character."""
        return _NAMED_SEPARATORS.get(self.separator or "", self.separator)

    @property
    def missing_marks(self) -> frozenset[str]:
        """Every cell text that stands for no value."""
        return frozenset(("", "?", *(self.missing or _MISSING_WORDS)))

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column that an option mentions."""
        label = () if self.label is None else (self.label,)
        return (*label, *self.drop, *self.keep, *self.categorical)
