"""From a certificate of infeasibility to a few samples that cannot be separated."""

import numpy as np
from scipy import sparse

from ..conic import FactoredProgram
from ..conic.arrays import Floats, column_maxima
from .errors import NotSeparableError
from .training_set import TrainingSet

_ROWS_SHOWN = 12
_NOISE = 1e-12  # a multiplier this small, relative to the largest, is rounding error
_EXACT = 1e-8  # the residual up to which the vertex is itself a certificate


def not_separable(data: TrainingSet, program: FactoredProgram, y: Floats) -> NotSeparableError:
    """The error for hard (O) with the checked certificate y.

    An interior-point certificate spreads over every row at fault. A vertex of the set of
    certificates has at most one row more than there are variables, and NNLS ends at a vertex.
    """
    from scipy.optimize import nnls  # slow to import, and needed only here

    multipliers = program.split(y)[1]
    support = np.flatnonzero(multipliers > _NOISE * multipliers.max())
    entries, *places = program.rows.subset(support).gather().entries()
    G = sparse.csr_array((entries, tuple(places)), shape=(support.size, program.core_size))
    sizes = column_maxima(G)
    balance = (G[:, sizes > 0] @ sparse.diags_array(1 / sizes[sizes > 0])).toarray().T
    system = np.vstack([balance, np.ones(support.size)])
    vertex, residual = nnls(
        system, np.append(np.zeros(len(balance)), 1.0), maxiter=50 * support.size
    )
    if residual < _EXACT:
        support = support[vertex > _NOISE / 10]
    rows = np.unique(program.rows.sample[support]).tolist()
    at_fault = [np.isin(members, rows).any() for members in data.members]
    classes = data.classes[at_fault].tolist()
    shown = ", ".join(map(str, rows[:_ROWS_SHOWN])) + (", …" if len(rows) > _ROWS_SHOWN else "")
    return NotSeparableError(
        f"The classes {', '.join(map(repr, classes))} are not linearly separable"
        f"{' under the constraints of extend' if data.extension else ''}: no classifier "
        f"gets these {len(rows)} rows right (counting from 0): {shown}. "
        "Use a soft margin, such as C=1.0.",
        classes,
        rows,
    )
