"""What the format readers hand on: columns of cells, or a sparse matrix with labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import Notation, folded, tidy
from .errors import DataFileError, listing, quoted

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Texts:
    """A column's cells as written: row i holds ``values[codes[i]]``."""

    codes: Indices
    values: list[str]

    @classmethod
    def of(cls, cells: Any) -> Self:
        """Collect cells, with NaN for an empty cell. Each distinct one is tidied only once."""
        codes, distinct = pd.factorize(pd.Series(cells), use_na_sentinel=False)
        tidied = ["" if pd.isna(cell) else tidy(str(cell)) for cell in distinct]
        merged, values = pd.factorize(np.array(tidied, dtype=object))
        return cls(merged[codes], list(values))

    @cached_property
    def examples(self) -> Indices:
        """For each value, the first row that holds it."""
        rows = np.empty(len(self.values), dtype=np.intp)
        rows[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return rows

    def take(self, rows: Mask) -> "Texts":
        """The given rows, forgetting values that only other rows hold."""
        if rows.all():
            return self
        codes, used = pd.factorize(self.codes[rows])
        return Texts(codes, [self.values[code] for code in used])

    def among(self, values: frozenset[str]) -> Mask:
        """Which rows hold one of the values."""
        return np.array([value in values for value in self.values], dtype=bool)[self.codes]


@dataclass(frozen=True, eq=False)
class Column:
    """One column. `name` is empty if the file gives none, and `position` counts from 1.

    `parsed` holds the values where the format's library read them all as numbers. The text is
    fetched on demand, because making strings of every cell would be most of the reading time.
    `frame` is a DataFrame that holds exactly `parsed` at this position, if there is one.
    """

    position: int
    name: str
    notation: Notation
    parsed: Floats | None
    fetch_texts: Callable[[], Texts]
    declared_nominal: bool = False
    frame: Any = None

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({quoted(self.name)})" if self.name else "")

    @property
    def title(self) -> str:
        """What reports and the model file call the column."""
        return self.name or f"column {self.position}"

    @cached_property
    def texts(self) -> Texts:
        """The cells as written."""
        return self.fetch_texts()

    @cached_property
    def numbers(self) -> Floats:
        """The cells' values, with NaN wherever there is no number."""
        if self.parsed is not None:
            return self.parsed
        distinct = np.array([self.notation.number(value) for value in self.texts.values])
        return np.where(self.missing, np.nan, distinct[self.texts.codes])

    @cached_property
    def not_numbers(self) -> Mask:
        """Which cells hold no finite number."""
        return ~np.isfinite(self.numbers)

    @cached_property
    def missing(self) -> Mask:
        """Which cells are empty or marked as missing."""
        if self.parsed is None:
            return self.texts.among(self.notation.missing_marks)
        return np.isnan(self.parsed) if self.not_numbers.any() else self.not_numbers

    @cached_property
    def is_empty(self) -> bool:
        """Whether no cell holds a value."""
        return bool(self.missing.all())

    @cached_property
    def is_text(self) -> bool:
        """Whether this is a column of words, as against numbers with the odd bad cell."""
        if self.declared_nominal or self.parsed is not None:
            return self.declared_nominal
        return bool(2 * np.isfinite(self.numbers).sum() < (~self.missing).sum())

    @property
    def first_word(self) -> int:
        """The index of the first cell that is neither missing nor a number."""
        return int((self.not_numbers & ~self.missing).argmax())

    def cell(self, index: int) -> str:
        """The text of one cell."""
        return self.texts.values[int(self.texts.codes[index])]


@dataclass(frozen=True)
class Table:
    """Columns of equal length, with each row's number in the file for messages."""

    columns: Sequence[Column]
    row_numbers: Indices
    notes: tuple[str, ...] = ()
    # ARFF puts the class last by convention.
    label_is_last: bool = False

    @property
    def has_header(self) -> bool:
        """Whether the file names its columns."""
        return any(column.name for column in self.columns)

    @cached_property
    def _by_title(self) -> dict[str, list[Column]]:
        index: dict[str, list[Column]] = {}
        for column in self.columns:
            index.setdefault(folded(column.title), []).append(column)
        return index

    def named(self, name: str) -> list[Column]:
        """The columns of that name. Letter case counts only where it tells columns apart."""
        similar = self._by_title.get(folded(name), [])
        return [column for column in similar if column.title == tidy(name)] or similar

    def find(self, reference: str, option: str) -> Column:
        """The column that an option refers to, by name or by position."""
        found = self.named(reference.removeprefix("name:"))
        digits = reference.strip().removeprefix("position:")
        if digits.isdecimal() and 1 <= int(digits) <= len(self.columns):
            found = list(dict.fromkeys([*found, self.columns[int(digits) - 1]]))
        if len(found) == 1:
            return found[0]
        if found:
            choices = " or ".join(f"{option} position:{column.position}" for column in found)
            raise DataFileError(f"{option} {reference} fits {listing(found)}. Use {choices}.")
        names = [column.name for column in self.columns if column.name]
        raise DataFileError(
            f"{option} {reference}: there is no such column. Give a position from 1 to "
            f"{len(self.columns)}"
            + (f", or a name: {listing(names, 12)}." if names else "; the file has no header.")
        )


@dataclass(frozen=True)
class SparseTable:
    """A LIBSVM file. Column j of the CSR `matrix` holds the values written with index j."""

    matrix: Any
    labels: Column
    row_numbers: Indices
