"""From a file's blocks to a program.

All the coefficients go into one matrix. Its rows are the objective, the constraints and the packed
PSD constraints; its columns are the constant, the variables and the packed PSD variables.
"""

import numpy as np
from scipy import sparse

from ..conic import ConeProgram
from ..conic.arrays import Floats, Indices, Matrix
from ..storage.files import PathLike
from .blocks import COEFFICIENTS, Blocks
from .lines import Lines, Table
from .lowering import Lowering
from .problem import CbfProblem


def read_cbf(path: PathLike, relax_integers: bool = False) -> CbfProblem:
    """The problem in a file of the Conic Benchmark Format, which may be gzipped.

    Parameters
    ----------
    path
        The file.
    relax_integers
        Read integer variables as continuous ones.

    Returns
    -------
    CbfProblem
        A model for `solve`, whose objective has the file's sense.

    Raises
    ------
    CbfError
        If the file is malformed, too large or unsupported.

    Examples
    --------
    >>> write_cbf(ConeProgram([[-1.0]], [-2.0], [1.0], Cones(nonneg=1)), "least.cbf")
    >>> round(solve(read_cbf("least.cbf")).objective, 4)
    2.0
    """
    blocks = Blocks(Lines(path))
    integers = _integers(blocks, relax_integers)
    rows = _Axis("constraint", blocks.counts["CON"], blocks.sides["PSDCON"])
    columns = _Axis("variable", blocks.counts["VAR"], blocks.sides["PSDVAR"])

    # The cones hold the matrix's rows, which are the first entries, and the variables themselves.
    lowering = Lowering(rows.size + columns.size, blocks.weights)
    for keyword, axis, first in [("CON", rows, 0), ("VAR", columns, rows.size)]:
        if keyword in blocks.tables:
            lowering.add_cones(blocks.tables[keyword], first + 1)
        lowering.add_matrices(axis.sides, first + 1 + axis.scalars)
    lowering.entries = max(lowering.entries, rows.size + 2)  # a program needs a variable
    combinations, cones = lowering.finish()

    width = lowering.entries - rows.size
    matrix = _coefficients(blocks, rows, columns, width)
    s = (combinations @ sparse.vstack([matrix, sparse.eye_array(width, format="csr")])).tocsc()
    objective = matrix[:1].toarray().ravel() * (-1.0 if blocks.maximize else 1.0)
    program = ConeProgram(-s[:, 1:], s[:, :1].toarray(), objective[1:], cones)
    program.objective_constant = float(objective[0])
    sides = tuple(columns.sides.tolist())
    return CbfProblem(program, blocks.maximize, columns.scalars, sides, integers)


def _integers(blocks: Blocks, relax: bool) -> tuple[int, ...]:
    if not (table := blocks.tables.get("INT")):
        return ()
    variables = table.indices("variable", blocks.counts["VAR"])
    _require_distinct(table, variables, "variable")
    if not relax:
        table.refuse(
            -2,
            "the file has integer variables, and conicsvm solves continuous problems. "
            "relax_integers=True, or --relax-integers, makes them continuous.",
        )
    return tuple(variables.tolist())


class _Axis:
    """The matrix's rows or its columns: one of its own, then the scalars, then packed matrices."""

    def __init__(self, name: str, scalars: int, sides: Indices) -> None:
        self._name, self.scalars, self.sides = name, scalars, sides
        self._starts = np.cumsum(np.append(1 + scalars, sides * (sides + 1) // 2))
        self.size = int(self._starts[-1])

    def places(self, table: Table, columns: tuple[str, ...]) -> tuple[Indices, Floats | float]:
        """Where each of a block's coefficients lies, and the factor that packing gives it."""
        if self._name in columns:
            return 1 + table.indices(self._name, self.scalars), 1.0
        if f"PSD {self._name}" not in columns:
            return np.zeros(len(table), dtype=int), 1.0
        matrix = table.indices(f"PSD {self._name}", self.sides.size)
        side = self.sides[matrix]
        given = table.indices("row", side), table.indices("column", side)
        row, column = np.maximum(*given), np.minimum(*given)
        packed = column * side - column * (column + 1) // 2 + row
        # An off-diagonal coefficient counts twice in ⟨F, X⟩, and the packed X has a √2 already.
        return self._starts[matrix] + packed, np.where(row == column, 1.0, np.sqrt(2.0))


def _coefficients(blocks: Blocks, rows: _Axis, columns: _Axis, width: int) -> Matrix:
    parts = [(np.zeros(0), np.zeros(0, dtype=int), np.zeros(0, dtype=int))]
    for keyword, table in blocks.tables.items():
        if keyword in COEFFICIENTS:
            row, row_factor = rows.places(table, COEFFICIENTS[keyword])
            column, column_factor = columns.places(table, COEFFICIENTS[keyword])
            _require_distinct(table, row * width + column, "coefficient")
            parts.append((table["value"] * (row_factor * column_factor), row, column))
    values, row, column = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_array((values, (row, column)), shape=(rows.size, width))


def _require_distinct(table: Table, keys: Indices, noun: str) -> None:
    if np.diff(np.sort(keys)).all():
        return
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    table.require(
        first[which] == np.arange(keys.size),
        lambda row: (
            f"this {noun} was given already, on line {table.first_line + first[which[row]]}."
        ),
    )
