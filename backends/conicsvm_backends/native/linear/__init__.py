"""The Newton system, and the choice among four ways to factor it.

    P dx + Aᵀdy = r_x
    A dx − H dy = r_y

H is the cones' `Scaling`, and is 0 on equalities.

- `ColumnSpace`, the default, factors the normal equations in the core variables. A semidefinite
  block needs it.
- `RowSpace` factors a dense matrix in the kept rows, where those are fewer, as on wide data.
- `Separable` first factors small blocks of a penalty that separates by feature, as L1 does.
- `Augmented` factors the whole system by sparse LU: for a large program with no sample rows, or a
  small one whose normal equations lose their digits.
"""

from typing import Protocol

from conicsvm.conic import FactoredProgram
from conicsvm.conic.arrays import Floats
from conicsvm.conic.runtime.memory import require_memory

from ..scaling import Scaling
from ..tuning import FACTORISATION
from .augmented import Augmented
from .column_space import ColumnSpace
from .reduction import Reduction
from .row_space import RowSpace
from .separable import Separable


class NewtonSystem(Protocol):
    """One way to solve the system."""

    def factor(self, scaling: Scaling) -> None:
        """Prepare to solve with this H. Raises LinAlgError if the system is singular."""
        ...

    def solve(self, r_x: Floats, r_y: Floats) -> tuple[Floats, Floats, Floats]:
        """dx, dy and A dx."""
        ...


def fastest_system(program: FactoredProgram) -> NewtonSystem:
    """The cheapest factorisation for this program."""
    columns, cones = program.core_size, program.core.cones
    advice = 'Use backend="scs", or fewer features or classes.'
    if cones.psd:  # a block's H is dense, which only the normal equations can hold
        side = max(columns, int(cones.block_sizes.max()))
        require_memory(5 * side**2, f"A dense matrix of {side:,} rows", advice)
        return ColumnSpace(program)
    if not len(program.rows) and columns > FACTORISATION.largest_dense_core:
        return Augmented(program)
    rows = (
        len(program.rows) + len(cones.soc) + cones.linear + program.rows.templates.offset.shape[1]
    )
    weights = columns - program.rows.templates.offset.shape[1]
    most_unknowns = FACTORISATION.separable_share * weights
    if (
        weights > FACTORISATION.wide
        and len(program.rows) < most_unknowns
        and max(cones.soc, default=0) < FACTORISATION.wide
        and (separable := Separable.of(program, most_unknowns))
    ):
        return separable
    if (
        columns > FACTORISATION.wide
        and rows < FACTORISATION.row_share * columns
        and (system := RowSpace(program)).applies
    ):
        require_memory(3 * rows**2, f"A dense factor of {rows:,} rows", advice)
        return system
    kept = Reduction.of(program).kept.size
    require_memory(3 * kept**2, f"A dense factor of {kept:,} variables", advice)
    return ColumnSpace(program)


def stabler_system(program: FactoredProgram, current: NewtonSystem) -> NewtonSystem | None:
    """A more accurate factorisation than the current one, if there is an affordable one."""
    rows = program.rows
    entries = len(rows) * rows.features.shape[1] * rows.templates.terms[0].shape[1]
    affordable = (
        entries + program.core.A.nnz <= FACTORISATION.largest_expansion
        and program.b.size <= FACTORISATION.most_lu_rows
    )
    is_new = not (isinstance(current, Augmented) or program.cones.psd)
    return Augmented(program) if affordable and is_new else None
