"""What the readers of the formats hand on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..columns.cells import as_text, strays, tidy
from ..columns.matching import places_named
from .errors import DataFileError, listing, quoted


@dataclass(frozen=True)
class Column:
    """A column's position from 1, its name ("" for none), and the type that ARFF declares.

    A workbook's column is `shown_as_percent` if it stores 0.17 and displays 17%.
    """

    position: int
    name: str = ""
    declared: str = ""
    shown_as_percent: bool = False

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({quoted(self.name)})" if self.name else "")

    @property
    def title(self) -> str:
        """What the model calls the column."""
        return self.name or f"column {self.position}"


@dataclass(frozen=True)
class Table:
    """A file's cells, and each row's weight if it gives any.

    `frame` holds numbers, or text as `as_text` gives it, with NaN for a gap. Its index is the
    file's own row numbers and its columns are `Column`s, so that each cell knows where it is.
    """

    frame: pd.DataFrame
    parse_text: Callable[[Column], pd.Series] | None = None
    decimal: str = "."
    passed_over: tuple[int, ...] = ()
    weights: pd.Series | None = None

    @property
    def has_header(self) -> bool:
        """Whether the file names its columns."""
        return any(column.name for column in self.frame)

    def written(self, column: Column) -> pd.Series:
        """The column as the file spells it, with 007 and NA intact."""
        cells = self.parse_text(column) if self.parse_text else as_text(self.frame[column])
        return cells.reindex(self.frame.index).rename(column)

    def find(self, references: Iterable[str | None], option: str) -> list[Column]:
        """The columns that an option refers to, by name or by position."""
        columns, found = list(self.frame), []
        titles = [column.title for column in columns]
        for reference in filter(None, references):
            [places] = places_named(titles, [tidy(reference.removeprefix("name:"))])
            digits = reference.strip().removeprefix("position:")
            if digits.isdecimal() and 1 <= int(digits) <= len(columns):
                places = sorted({*places, int(digits) - 1})
            if len(places) > 1:
                choices = " or ".join(f"{option} position:{place + 1}" for place in places)
                raise DataFileError(f"{option} {reference} fits several columns. Use {choices}.")
            if not places:
                raise DataFileError(f"{option} {reference}: the columns are {listing(titles, 12)}.")
            found.append(columns[places[0]])
        return found

    def usable(self, inputs: pd.DataFrame, rows: pd.Series, drop_missing: bool) -> pd.Series:
        """The rows to go on with. A stray word among numbers stops all, unless they are dropped."""
        for column, cells in inputs.items():
            if drop_missing:
                rows = rows & np.asarray(cells.notna()) & ~strays(cells)
            elif (words := strays(cells) & rows.to_numpy()).any():
                raise DataFileError(
                    f"{first_cell(self.written(column), words)} is not a number like the rest, "
                    f"with the decimal mark {self.decimal!r}. Correct it, name it as a gap with "
                    "--missing TEXT, or pass over such rows with --drop-missing. To train on the "
                    f"column as categories, add --categorical {column.position}."
                )
        return rows


def first_cell(cells: pd.Series, chosen: Any) -> str:
    """Where the first of the chosen cells is, and what it holds."""
    place = chosen.argmax()
    return f"row {cells.index[place]}, {cells.name}: {quoted(str(cells.iloc[place]))}"
