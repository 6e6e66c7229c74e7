"""The CSV file of a comparison, which gains each row as it finishes."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..storage.csv_text import as_csv, csv_lines, unguarded
from ..storage.files import PathLike, write_atomically
from .measure import COLUMNS, Row, key_of

_START_AGAIN = "To start afresh, name another file or delete this one."


class Journal:
    """The finished `rows` by their keys, kept in a file if there is a `path`.

    With `resume`, they start as the file's. Without it, a file that has any is refused, and so
    either way is a file that holds no comparison.
    """

    def __init__(self, path: PathLike | None, resume: bool) -> None:
        self._path = None if path is None else Path(path)
        earlier = _read(self._path) if self._path and self._path.is_file() else []
        if earlier and not resume:
            raise ValueError(
                f"{path} already holds finished runs ({len(earlier):,}). To keep them and make the "
                f"others, add --resume, or resume=True in Python. {_START_AGAIN}"
            )
        self.rows = {key_of(row): row for row in earlier}
        self._header: list[str] = []

    def require_same_setup(self, planned: Iterable[Row]) -> None:
        """Refuse to add to rows that were measured on other programs or with other settings."""
        earlier = self.rows.values()
        found = {
            "fingerprint": ("model", {row["model"]: row["fingerprint"] for row in earlier}),
            "time_limit": ("model", {row["model"]: row["time_limit"] for row in earlier}),
            "options": ("backend", {row["backend"]: row["options"] for row in earlier}),
        }
        for row in planned:
            for column, (owner, values) in found.items():
                if (value := values.get(row[owner], row[column])) != row[column]:
                    change = f"{column} {value}, not {row[column]}"
                    raise ValueError(
                        f"The rows for {row[owner]} in {self._path} were measured with "
                        f"{'other data' if column == 'fingerprint' else change}. {_START_AGAIN}"
                    )

    def add(self, row: Row) -> None:
        """Keep a row. It is appended, unless it brings a new column."""
        self.rows[key_of(row)] = row
        if self._path and row.keys() <= set(self._header):
            with self._path.open("ab") as file:
                file.write(csv_lines([[row.get(name) for name in self._header]]).encode())
        else:
            self._rewrite()

    def arrange(self, keys: Sequence[tuple[Any, ...]]) -> None:
        """Put these rows last and in this order, as parallel runs finish in any."""
        before = list(self.rows)
        for key in keys:
            self.rows[key] = self.rows.pop(key)
        if list(self.rows) != before:
            self._rewrite()

    def _rewrite(self) -> None:
        if self._path:
            rows = self.rows.values()
            self._header = list(dict.fromkeys(name for row in rows for name in row))
            lines = ([row.get(name) for name in self._header] for row in rows)
            write_atomically(self._path, as_csv(self._header, lines).encode())


def _read(path: Path) -> list[Row]:
    text = path.read_bytes().decode("utf-8-sig", errors="replace")
    try:
        lines = list(csv.reader(io.StringIO(text, newline="")))
    except csv.Error as error:
        raise ValueError(f"{path} is no comparison: {error}. {_START_AGAIN}") from error
    header, *records = [list(map(unguarded, cells)) for cells in lines if cells] or [list(COLUMNS)]
    if missing := [name for name in COLUMNS if name not in header]:
        raise ValueError(f"{path} is no comparison: it has no column {missing[0]}. {_START_AGAIN}")
    if records and not (text.endswith("\n") and len(records[-1]) == len(header)):
        records.pop()  # the process was killed while it wrote this one
    rows = []
    for number, cells in enumerate(records, start=2):
        try:
            rows.append(
                {name: _typed(name, cell) for name, cell in zip(header, cells, strict=True)}
            )
        except ValueError as error:
            raise ValueError(f"Row {number} of {path} is damaged. {_START_AGAIN}") from error
    return rows


def _typed(column: str, cell: str) -> Any:
    kind = COLUMNS.get(column, float)
    if kind is bool:
        return bool(["false", "true"].index(cell.lower()))
    return kind(cell or "nan") if kind is float else kind(cell)
