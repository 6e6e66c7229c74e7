"""Choosing how to solve the Newton system."""

from typing import TypeAlias

from conicsvm.conic import FactoredProgram

from .augmented import Augmented
from .column_space import ColumnSpace
from .row_space import RowSpace

NewtonSystem: TypeAlias = ColumnSpace | RowSpace | Augmented

_LARGEST_SIDE = 20_000  # three dense matrices of this side take 10 GB
_LARGEST_EXPANSION = 200_000  # entries; beyond this sparse LU is too slow to be a remedy


def fastest_system(program: FactoredProgram) -> NewtonSystem:
    """The cheapest factorisation for this program."""
    columns, cones = program.core_size, program.core.cones
    if not len(program.rows) and columns > 500:
        return Augmented(program)
    rows = len(program.rows) + len(cones.soc) + cones.linear + program.rows.heads.offset.shape[1]
    if columns > 250 and rows < min(0.9 * columns, _LARGEST_SIDE):
        system = RowSpace(program)
        if system.applies:
            return system
    if columns > _LARGEST_SIDE:
        raise MemoryError(
            f"a dense factor of {columns:,} variables needs about {24 * columns**2 / 1e9:,.0f} GB; "
            'use backend="scs", or fewer features or classes'
        )
    return ColumnSpace(program)


def steadier_system(program: FactoredProgram, current: NewtonSystem) -> NewtonSystem | None:
    """A more accurate factorisation than the current one, if there is an affordable one."""
    entries = (
        len(program.rows) * program.rows.features.shape[1] * program.rows.heads.terms[0].shape[1]
    )
    affordable = entries + program.core.A.nnz <= _LARGEST_EXPANSION and program.b.size <= 5000
    return Augmented(program) if affordable and not isinstance(current, Augmented) else None
