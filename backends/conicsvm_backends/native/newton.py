"""Choosing how to solve the Newton system."""

from typing import TypeAlias

from conicsvm.conic import FactoredProgram
from conicsvm.conic.runtime.memory import require_memory

from .augmented import Augmented
from .column_space import ColumnSpace
from .row_space import RowSpace

NewtonSystem: TypeAlias = ColumnSpace | RowSpace | Augmented

_LARGEST_EXPANSION = 200_000  # entries; beyond this sparse LU is too slow to be a remedy


def fastest_system(program: FactoredProgram) -> NewtonSystem:
    """The cheapest factorisation for this program."""
    columns, cones = program.core_size, program.core.cones
    if not len(program.rows) and columns > 500:
        return Augmented(program)
    rows = (
        len(program.rows) + len(cones.soc) + cones.linear + program.rows.templates.offset.shape[1]
    )
    advice = 'Use backend="scs", or fewer features or classes.'
    if columns > 250 and rows < 0.9 * columns and (system := RowSpace(program)).applies:
        require_memory(3 * rows**2, f"A dense factor of {rows:,} rows", advice)
        return system
    require_memory(3 * columns**2, f"A dense factor of {columns:,} variables", advice)
    return ColumnSpace(program)


def steadier_system(program: FactoredProgram, current: NewtonSystem) -> NewtonSystem | None:
    """A more accurate factorisation than the current one, if there is an affordable one."""
    entries = (
        len(program.rows)
        * program.rows.features.shape[1]
        * program.rows.templates.terms[0].shape[1]
    )
    affordable = entries + program.core.A.nnz <= _LARGEST_EXPANSION and program.b.size <= 5000
    return Augmented(program) if affordable and not isinstance(current, Augmented) else None
