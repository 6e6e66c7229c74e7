"""The blocks of a file: what each keyword holds, and in which order they may come."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ..conic.arrays import Floats, Indices
from .lines import Lines, Table, quoted

_LATEST_VERSION = 4
# A few bytes can declare any number of variables and rows, and each takes about 100 bytes of
# memory. A sparse semidefinite program does have far more of them than its file has lines.
_FREE_ENTRIES, _ENTRIES_PER_BYTE, _MOST_ENTRIES = 10**6, 10, 10**8

# The columns of each block of coefficients, before the value.
COEFFICIENTS = {
    "OBJFCOORD": ("PSD variable", "row", "column"),
    "OBJACOORD": ("variable",),
    "OBJBCOORD": (),
    "FCOORD": ("constraint", "PSD variable", "row", "column"),
    "ACOORD": ("constraint", "variable"),
    "BCOORD": ("constraint",),
    "HCOORD": ("PSD constraint", "variable", "row", "column"),
    "DCOORD": ("PSD constraint", "row", "column"),
}
_STRUCTURE = ("VER", "POWCONES", "POW*CONES", "OBJSENSE", "PSDVAR", "VAR", "INT", "PSDCON", "CON")


@dataclass(frozen=True, eq=False)
class Weights:
    """The power cones' weights: entry k has the `counts[k]` `values` from `starts[k]` on."""

    values: Floats = field(default_factory=lambda: np.zeros(0))
    starts: Indices = field(default_factory=lambda: np.zeros(0, dtype=int))
    counts: Indices = field(default_factory=lambda: np.zeros(0, dtype=int))


class Blocks:
    """The first instance of a file.

    `tables` has the lines of VAR, CON, INT and the blocks of coefficients. By keyword, `counts` has
    the number of variables and of constraints, `sides` the matrices' sides, and `weights` the
    power cones'.
    """

    def __init__(self, lines: Lines) -> None:
        self.maximize = False
        self.tables: dict[str, Table] = {}
        self.counts = {"VAR": 0, "CON": 0}
        self.sides: dict[str, Indices] = defaultdict(lambda: np.zeros(0, dtype=int))
        self.weights: dict[str, Weights] = defaultdict(Weights)
        self._lines, self._declared = lines, 0.0
        self._seen: dict[str, int] = {}
        while (word := lines.word()) not in (b"", b"CHANGE"):
            self._read(self._keyword(word))
        for keyword in ("VER", "OBJSENSE"):
            if keyword not in self._seen:
                lines.refuse(f"the file ends without the {keyword} block that CBF requires.")
        if word:
            message = f"{lines.path}, line {lines.number}: the instances after CHANGE are not read."
            warnings.warn(message, stacklevel=3)

    def _keyword(self, word: bytes) -> str:
        lines, seen, keyword = self._lines, self._seen, word.decode("latin1")
        if not seen and keyword != "VER":
            lines.refuse(f"CBF is ASCII text that starts with VER, not with {quoted(word)}.")
        if keyword not in (*_STRUCTURE, *COEFFICIENTS):
            lines.refuse(
                f"{quoted(word)} is no keyword that conicsvm reads. If it belongs to "
                f"{list(seen)[-1]}, that block announces too few lines."
            )
        if keyword in seen:
            lines.refuse(f"{keyword} was given already, on line {seen[keyword]}.")
        if keyword in _STRUCTURE and seen.keys() & COEFFICIENTS:
            lines.refuse(f"{keyword} must come before the coefficients.")
        seen[keyword] = lines.number
        return keyword

    def _read(self, keyword: str) -> None:
        lines = self._lines
        match keyword:
            case "VER":
                if not 1 <= (version := self._heading(keyword, "version")[0]) <= _LATEST_VERSION:
                    lines.refuse(f"CBF has the versions 1 to {_LATEST_VERSION}, not {version}.")
            case "OBJSENSE":
                if (sense := lines.word()) not in (b"MIN", b"MAX"):
                    lines.refuse(f"OBJSENSE is MIN or MAX, not {quoted(sense)}.")
                self.maximize = sense == b"MAX"
            case "POWCONES" | "POW*CONES":
                self.weights[keyword] = self._weights(keyword)
            case "VAR" | "CON":
                self.counts[keyword], self.tables[keyword] = self._cones(keyword)
            case "PSDVAR" | "PSDCON":
                table = self._counted(keyword, "side")
                self.sides[keyword] = table.counts("side", least=1)
                self._declare(table, table["side"] * (table["side"] + 1) / 2)
            case "INT":
                self.tables[keyword] = self._counted(keyword, "variable")
            case "OBJBCOORD":
                self.tables[keyword] = lines.table(keyword, 1, "value")
            case _:
                self.tables[keyword] = self._counted(keyword, *COEFFICIENTS[keyword], "value")

    def _heading(self, keyword: str, *columns: str) -> list[int]:
        table = self._lines.table(keyword, 1, *columns)
        return [int(table.counts(column)[0]) for column in columns]

    def _counted(self, keyword: str, *columns: str) -> Table:
        return self._lines.table(keyword, self._heading(keyword, "count")[0], *columns)

    def _cones(self, keyword: str) -> tuple[int, Table]:
        total, count = self._heading(keyword, "total size", "number of cones")
        table = self._lines.table(keyword, count, "cone", "size")
        self._declare(table, table.counts("size").astype(float))
        if (found := table["size"].sum()) != total:
            table.refuse(-1, f"{keyword} announces {total:,} entries; its cones have {found:,.0f}.")
        return total, table

    def _weights(self, keyword: str) -> Weights:
        cones, total = self._heading(keyword, "number of cones", "number of weights")
        table = self._lines.table(keyword, cones + total, "number")
        table.require(table["number"] > 0, lambda _: "weights and their counts must be positive.")
        numbers, heads, row = table["number"].tolist(), [], 0
        while row < len(numbers):
            if not numbers[row].is_integer():
                table.refuse(row, f"a cone's number of weights must be whole, not {numbers[row]}.")
            heads.append(row)
            row += 1 + int(numbers[row])
        if (len(heads), row) != (cones, len(numbers)):
            table.refuse(-1, f"the lines below do not hold {cones} cones with {total} weights.")
        starts = np.array(heads, dtype=int) + 1
        return Weights(table["number"], starts, table["number"][starts - 1].astype(int))

    def _declare(self, table: Table, entries: Floats) -> None:
        """Count each line's variables or rows against the limit, before anything is built."""
        limit = min(_FREE_ENTRIES + _ENTRIES_PER_BYTE * self._lines.size, _MOST_ENTRIES)
        totals = self._declared + np.cumsum(entries)
        table.require(
            totals <= limit,
            lambda row: (
                f"the program is too large, with {totals[row]:,.0f} variables and rows so far. A "
                f"file may declare {_FREE_ENTRIES:,} and {_ENTRIES_PER_BYTE} more for each byte of "
                f"its text, up to {_MOST_ENTRIES:,}: for this one, {limit:,}."
            ),
        )
        self._declared += entries.sum()
