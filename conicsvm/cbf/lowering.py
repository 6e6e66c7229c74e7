"""The format's cones, written in conicsvm's. Below, u is a cone's entries in the file's order."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..conic import Cones
from ..conic.arrays import Floats, Indices, Mask, Matrix
from ..conic.cones import KINDS
from .blocks import Weights
from .lines import Table, quoted

# The least and the greatest size of each cone that takes no weights.
_SIZES = {
    **dict.fromkeys((b"F", b"L+", b"L-", b"L="), (0, np.inf)),
    b"Q": (1, np.inf),
    b"QR": (2, np.inf),
    **dict.fromkeys((b"EXP", b"EXP*"), (3, 3)),
}
_POWER = re.compile(rb"@(\d{1,15}):(POW\*?)")


class Lowering:
    """Builds a program's rows as combinations of numbered entries, which are affine expressions.

    A large power cone needs variables of its own. They become further entries, after the first
    `entries`.
    """

    def __init__(self, entries: int, weights: Mapping[str, Weights]) -> None:
        self.entries, self._weights = entries, weights
        self._terms: list[tuple[str, Indices, Indices, Floats]] = []
        self._row_counts = dict.fromkeys(KINDS, 0)
        self._soc: list[int] = []
        self._psd: list[int] = []
        self._alphas: list[float] = []

    def add_cones(self, table: Table, first_entry: int) -> None:
        """The cones that VAR or CON lists, which hold the entries from `first_entry` on."""
        names, sizes = table["cone"], table.counts("size")
        starts, is_other = first_entry + np.cumsum(sizes) - sizes, np.ones(len(table), dtype=bool)
        for name, (least, most) in _SIZES.items():
            if (chosen := names == name).any():
                _require_sizes(table, chosen, least, most)
                self._add(name, starts[chosen], sizes[chosen])
                is_other &= ~chosen
        if is_other.any():
            self._add_powers(table, is_other, starts, sizes)

    def add_matrices(self, sides: Indices, first_entry: int) -> None:
        """Semidefinite cones, whose packed entries run from `first_entry` on."""
        self._psd += sides.tolist()
        self._new_rows("psd", first_entry + np.arange((sides * (sides + 1) // 2).sum()))

    def finish(self) -> tuple[Matrix, Cones]:
        """The matrix from the entries to the rows, and the rows' cones."""
        counts = self._row_counts
        first_rows = dict(zip(counts, np.cumsum([0, *counts.values()]), strict=False))
        cones = Cones(
            zero=counts["zero"],
            nonneg=counts["nonneg"],
            soc=tuple(self._soc),
            psd=tuple(self._psd),
            exp=counts["exp"] // 3,
            power=tuple(self._alphas),
        )
        terms = [(rows + first_rows[kind], *rest) for kind, rows, *rest in self._terms]
        rows, entries, factors = map(np.concatenate, zip(*terms, strict=True))
        return sparse.csr_array((factors, (rows, entries)), (cones.size, self.entries)), cones

    def _add(self, name: bytes, starts: Indices, sizes: Indices) -> None:
        heads = np.cumsum(sizes) - sizes
        u = np.repeat(starts - heads, sizes) + np.arange(sizes.sum())
        match name:
            case b"L=":
                self._new_rows("zero", u)
            case b"L+" | b"L-":
                self._new_rows("nonneg", u, 1.0 if name == b"L+" else -1.0)
            case b"Q":
                self._soc += sizes.tolist()
                self._new_rows("soc", u)
            case b"QR":  # turned by 45°: ((u0 + u1)/√2, (u0 − u1)/√2, u2, …)
                self._soc += sizes.tolist()
                factors, half = np.ones(u.size), np.sqrt(0.5)
                factors[heads], factors[heads + 1] = half, -half
                rows = self._new_rows("soc", u, factors)
                self._add_terms("soc", rows[heads], starts + 1, half)
                self._add_terms("soc", rows[heads + 1], starts, half)
            case b"EXP":  # (u2, u1, u0)
                self._new_rows("exp", u.reshape(-1, 3)[:, ::-1])
            case b"EXP*":  # −u2·exp(u1/u2 − 1) ≤ u0 is (u2 − u1, −u2, u0)
                rows = self._new_rows("exp", u.reshape(-1, 3)[:, [2, 2, 0]], [1.0, -1.0, 1.0])
                self._add_terms("exp", rows[::3], starts + 1, -1.0)

    def _add_powers(self, table: Table, chosen: Mask, starts: Indices, sizes: Indices) -> None:
        """The `chosen` lines' cones. Those of one shape are lowered together."""
        shapes: dict[tuple[str, int, int], list[tuple[int, int]]] = {}
        for row in np.flatnonzero(chosen).tolist():
            keyword, entry = self._weights_named(table, row)
            weights = self._weights[keyword]
            if sizes[row] < (count := weights.counts[entry]):
                table.refuse(row, f"the cone has {count} weights, so its size is at least that.")
            shapes.setdefault((keyword, count, sizes[row]), []).append((row, weights.starts[entry]))
        for (keyword, count, size), members in shapes.items():
            rows, firsts = np.transpose(members)
            values = self._weights[keyword].values[firsts[:, None] + np.arange(count)]
            # Each weight's share of itself and those after it.
            shares = (values / np.cumsum(values[:, ::-1], axis=1)[:, ::-1])[:, :-1]
            if (lost := ((shares == 0) | (shares == 1)).any(axis=1)).any():
                table.refuse(rows[lost][0], "the cone's weights differ too much in size.")
            # Π (u_i/α_i)^α_i ≥ ‖w‖, the dual cone, is the cone itself with w times Π α_i^α_i.
            alphas = values / values.sum(axis=1, keepdims=True)
            factors = np.prod(alphas**alphas, axis=1) if "*" in keyword else np.ones(len(rows))
            u = starts[rows, None] + np.arange(size)
            self._bound_by_means(u[:, :count], u[:, count:], shares, factors[:, None])

    def _weights_named(self, table: Table, row: int) -> tuple[str, int]:
        name = table["cone"][row]
        if not (match := _POWER.fullmatch(name)):
            known = b", ".join(_SIZES).decode()
            table.refuse(row, f"the cone {quoted(name)} is not one of {known}, @k:POW, @k:POW*.")
        keyword, entry = f"{match[2].decode()}CONES", int(match[1])
        if entry >= (count := self._weights[keyword].counts.size):
            table.refuse(row, f"{keyword} has no entry {entry}: it has {count}, numbered from 0.")
        return keyword, entry

    def _bound_by_means(self, u: Indices, w: Indices, shares: Floats, factors: Floats) -> None:
        """Require factor·‖w‖ to be at most the weighted geometric mean of u, in each row.

        The mean is taken of two entries at a time: t_i ≤ u_i^share · t_{i+1}^(1 − share).
        """
        (cones, count), length = u.shape, w.shape[1]
        ones = np.ones((cones, 1))
        if not length:
            self._new_rows("nonneg", u)
            return
        if count == 1 or length > 1:
            norms = u if count == 1 else self._new_variables(cones, 1)
            self._soc += [1 + length] * cones
            self._new_rows(
                "soc", np.hstack([norms, w]), np.hstack([ones, factors.repeat(length, 1)])
            )
            w, factors = norms, ones
        if count > 1:
            t = np.hstack([w, self._new_variables(cones, count - 2), u[:, -1:]])
            scales = np.ones((cones, count - 1, 3))
            scales[:, :1, 2] = factors
            self._alphas += shares.ravel().tolist()
            self._new_rows("power", np.stack([u[:, :-1], t[:, 1:], t[:, :-1]], axis=-1), scales)

    def _new_variables(self, cones: int, each: int) -> Indices:
        first, self.entries = self.entries, self.entries + cones * each
        return np.arange(first, self.entries).reshape(cones, each)

    def _new_rows(self, kind: str, entries: Indices, factors: ArrayLike = 1.0) -> Indices:
        """A row for each entry. Returns their numbers among the rows of that kind."""
        rows = self._row_counts[kind] + np.arange(entries.size)
        self._row_counts[kind] += entries.size
        self._add_terms(kind, rows, entries, factors)
        return rows

    def _add_terms(self, kind: str, rows: Indices, entries: Indices, factors: ArrayLike) -> None:
        spread = np.broadcast_to(factors, entries.shape)
        self._terms.append((kind, rows, entries.ravel(), spread.ravel()))


def _require_sizes(table: Table, chosen: Mask, least: float, most: float) -> None:
    sizes, wanted = table["size"], f"{least}" if least == most else f"{least} or more"
    table.require(
        ~chosen | ((least <= sizes) & (sizes <= most)),
        lambda row: f"this cone's size must be {wanted}, not {sizes[row]:.0f}.",
    )
