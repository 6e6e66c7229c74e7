"""Choosing how to solve the Newton system."""

from typing import TypeAlias

from conicsvm.conic import FactoredProgram

from .column_space import ColumnSpace
from .row_space import RowSpace

NewtonSystem: TypeAlias = ColumnSpace | RowSpace

_LARGEST_SIDE = 20_000  # three dense matrices of this side take 10 GB


def newton_system(program: FactoredProgram) -> NewtonSystem:
    """The cheaper factorisation for this program."""
    columns = program.core_size
    others = program.rows.heads.offset.shape[1]
    rows = len(program.rows) + len(program.core.cones.soc) + others + program.core.cones.linear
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
