"""Whether a solver that expands a program and factors it sparsely would fit in memory."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ..factored.program import FactoredProgram
from ..program import Program
from ..runtime.memory import installed_bytes

_BYTES_PER_ENTRY = 100  # of A: our copies while expanding it, and the solver's own
_BYTES_PER_FILL = 16  # a value and its index
_DENSE_DEGREE = 10  # times √size; the minimum-degree orderings call a longer row dense


def sparse_factor_fits(program: Program) -> bool:
    """Whether A and a bound on the factor of [P Aᵀ; A 0] fit. A is built only if it fits."""
    factored = FactoredProgram.of(program)
    room = (installed_bytes() - _BYTES_PER_ENTRY * factored.expanded_entries) / _BYTES_PER_FILL
    return bool(room > 0 and (factored.core_size**2 / 2 < room or _banded_fill(program) < room))


def _banded_fill(program: Program) -> int:
    """The entries of the factor in a banded order, which a solver's own order should beat."""
    graph = sparse.block_array([[program.P, program.A.T], [program.A, None]], format="csr")
    size = graph.shape[0]
    # A variable that is in most rows, such as a bias, goes last and fills one row of the factor.
    thin = np.flatnonzero(np.diff(graph.indptr) <= _DENSE_DEGREE * np.sqrt(size))
    graph = graph[thin][:, thin]
    place = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    first, links = place.copy(), graph.tocoo()
    np.minimum.at(first, links.row, place[links.col])
    return int((place - first).sum() + (size - thin.size) * size)
