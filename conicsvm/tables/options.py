"""What the user can say about a data file."""

from dataclasses import dataclass

from ..columns.cells import missing_marks
from ..columns.schema import Schema
from .errors import DataFileError

WHITESPACE = " "
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": WHITESPACE}


@dataclass(frozen=True)
class ReadOptions:
    """The options of arguments/data.py, and for prediction what the model was `trained_on`."""

    label: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    drop_missing: bool = False
    one_hot: bool = False
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    groups: str | None = None
    missing: tuple[str, ...] = ()
    header: bool | None = None
    skip_rows: int = 0
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    similar_labels: str | None = None
    unlabelled: str | None = None
    trained_on: Schema | None = None

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise DataFileError(
                f"--separator takes one character, 'tab' or 'space', not {self.separator!r}."
            )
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
    def marks(self) -> frozenset[str]:
        """Every cell text that stands for no value."""
        return missing_marks(self.missing)

    @property
    def known_names(self) -> list[str]:
        """The columns that an option or the model names. A row that holds one is a header."""
        features = self.trained_on.features if self.trained_on else ()
        named = [self.label or "", *self.drop, *self.keep, *self.id, *self.categorical]
        return [*named, *self.text, self.groups or ""] + [feature.name for feature in features]
