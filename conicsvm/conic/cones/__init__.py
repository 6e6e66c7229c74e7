"""The product cone K. A new kind is a `ConeKind`, a line in `KINDS` and a field below."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Indices, Mask, ratios
from .cone import ConeKind
from .exponential import Exponential
from .nonnegative import Nonnegative
from .power import Power
from .second_order import SecondOrder
from .semidefinite import Semidefinite
from .semidefinite import triangle as triangle
from .triples import Triples
from .zero import Zero

# In the order of their rows, with the linear kinds first.
KINDS: Mapping[str, type[ConeKind]] = {
    "zero": Zero,
    "nonneg": Nonnegative,
    "soc": SecondOrder,
    "psd": Semidefinite,
    "exp": Exponential,
    "power": Power,
}


@dataclass(frozen=True)
class Cones:
    """A product of cones, whose rows come in the order of the parameters.

    Parameters
    ----------
    zero, nonneg
        The numbers of rows with s = 0 and with s ≥ 0.
    soc
        The sizes of the second-order blocks (t, u), with ‖u‖ ≤ t.
    psd
        The sides of the semidefinite matrices. A block is the lower triangle by columns, with the
        off-diagonal entries times √2.
    exp
        The number of cones y·exp(x/y) ≤ z, each with the rows (x, y, z).
    power
        The α of each cone x^α·y^(1−α) ≥ |z|, with the same rows.

    Examples
    --------
    >>> Cones(nonneg=2, soc=(3,), psd=(2,)).size
    8
    """

    zero: int = 0
    nonneg: int = 0
    soc: tuple[int, ...] = ()
    psd: tuple[int, ...] = ()
    exp: int = 0
    power: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for kind, cone in KINDS.items():
            object.__setattr__(self, kind, cone.validated(getattr(self, kind)))

    @classmethod
    def holding(cls, dimensions: Mapping[str, list[Any]]) -> Cones:
        """The product of cones of these dimensions, by kind. Counts add up."""
        fields: dict[str, Any] = {
            kind: sum(given) if KINDS[kind].is_counted else given
            for kind, given in dimensions.items()
        }
        return cls(**fields)

    @cached_property
    def parts(self) -> Mapping[str, ConeKind]:
        """The kinds that are present, in the order of their rows."""
        parts, row = {}, 0
        for kind, cone in KINDS.items():
            if given := getattr(self, kind):
                parts[kind] = cone((given,) if cone.is_counted else given, row)
                row = parts[kind].rows.stop
        return parts

    @property
    def linear(self) -> int:
        """The number of zero and non-negative rows, which come first."""
        return self.zero + self.nonneg

    @property
    def triple_rows(self) -> int:
        """The number of rows of the exponential and power cones, which come last."""
        return 3 * (self.exp + len(self.power))

    @cached_property
    def _curved(self) -> list[ConeKind]:
        return [cone for cone in self.parts.values() if not cone.is_linear]

    @cached_property
    def block_sizes(self) -> Indices:
        """The number of rows of each cone that is not linear."""
        return np.array(sum((cone.sizes for cone in self._curved), ()), dtype=int)

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        return self.linear + int(self.block_sizes.sum())

    @property
    def kinds(self) -> frozenset[str]:
        """The names of the cones that are present."""
        return frozenset(self.parts)

    def pooled(self, values: Floats) -> Floats:
        """`values`, overwritten so that each block's rows all hold the block's maximum."""
        sizes = self.block_sizes
        if sizes.size:
            blocks = values[self.linear :]
            blocks[:] = np.repeat(np.maximum.reduceat(blocks, np.cumsum(sizes) - sizes), sizes)
        return values

    def envelope(self, vector: Floats) -> Floats:
        """How large each entry of a vector in the cone could be, given the diagonal entries.

        That is t in a second-order block, √(YᵢᵢYⱼⱼ) for Yᵢⱼ, and its own size in any other row.
        """
        sizes = np.abs(vector)
        for cone in self._curved:
            cone.envelope(sizes[cone.rows])
        return sizes

    def cleared(self, vector: Floats, rows: Mask) -> Floats:
        """A vector of K* with `rows` set to 0, and whatever else must go for it to stay there."""
        result = vector.copy()
        result[: self.linear][rows[: self.linear]] = 0.0
        for cone in self._curved:
            cone.clear(result[cone.rows], rows[cone.rows])
        return result

    def violations(self, vector: Floats, nearest: Floats, terms: Floats) -> Floats:
        """How far each row is from its cone, as a share of its `terms`.

        `nearest` is the vector's projection. The rows of a second-order or semidefinite block are
        all held to the block's largest terms.
        """
        shares = ratios(vector - nearest, self.pooled(terms.copy()))
        for cone in self._curved:
            if isinstance(cone, Triples):
                shares[cone.rows] = cone.violations(vector[cone.rows], terms[cone.rows])
        return shares

    def project(self, vector: Floats, *, dual: bool = False) -> Floats:
        """The nearest point of K, or of its dual K*, which is free on the zero rows."""
        nearest = np.empty(vector.size)
        for cone in self.parts.values():
            (cone.project_dual if dual else cone.project)(vector[cone.rows], nearest[cone.rows])
        return nearest
