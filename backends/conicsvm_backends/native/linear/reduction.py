"""How a program's core divides into `elements`, which are condensed, and the rest."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from conicsvm.conic import ConeProgram, Cones, FactoredProgram
from conicsvm.conic.arrays import Floats, Indices, Matrix, compact, dense, scale_rows
from conicsvm.conic.factored.locality import Locality, Partition
from conicsvm.conic.factored.templates import Combinations, RowTemplates

from ..scaling import ProductCone
from ..second_order import RankOneTerms
from .elements import Elements

_LONG_ROW = 20  # entries; storing the products of longer rows' entries takes too much memory
# Elements cost as much as this many operations of a dense factor, in calls and for each entry.
_ELEMENTS_OVERHEAD, _ENTRY_COST = 4e6, 10
_SMALL_ENTRIES = 5000  # up to here, Aᵀ diag(w) A is fastest on an array

# The working sets of one program have one core, so they share its analysis.
_KNOWN: WeakKeyDictionary[ConeProgram, Reduction] = WeakKeyDictionary()


class Reduction:
    """The `elements`, the variables that are `kept`, and the rest of the core on those variables.

    `semidefinite` holds the transposed rows of each such block.
    """

    @classmethod
    def of(cls, program: FactoredProgram) -> Reduction:
        """The reduction of this program, or of another of its working sets if that holds here."""
        known = _KNOWN.get(program.core)
        if known is None or not known._holds_for(program):
            known = _KNOWN[program.core] = cls(program)
        return known

    def __init__(self, program: FactoredProgram) -> None:
        core, cones, templates = program.core, program.core.cones, program.rows.templates
        self._all_templates = self.templates = templates
        self.elements = _worthwhile_elements(program)
        self.grouped = any(elements.grouped for elements in self.elements)
        is_kept = np.ones(program.core_size, dtype=bool)
        self.outside_elements = np.ones(cones.linear + len(cones.soc), dtype=bool)
        for elements in self.elements:
            is_kept &= ~elements.is_local
            self.outside_elements &= ~elements.holds_block
        self.kept = np.flatnonzero(is_kept)
        self._core_A = core.fast_A
        blocks = ProductCone(cones).semidefinite if cones.psd else []
        self.semidefinite = [compact(sparse.csr_array(core.A[each.rows].T)) for each in blocks]
        self.equalities = (
            dense(core.fast_A[: cones.zero]) if cones.zero else np.zeros((0, is_kept.size))
        )
        self.local_equalities = np.flatnonzero(self.equalities[:, ~is_kept].any(axis=1))
        self._rows: Indices | slice = slice(None)
        self._cone_rows: Indices | slice = slice(None)
        if self.elements:
            for elements in self.elements:
                elements.place_in(is_kept)
            first_other = is_kept.size - templates.offset.shape[1]
            self.templates = RowTemplates(templates.mix, templates.offset[:, is_kept[first_other:]])
            core = self._rest_of(core)
        self._P = None if core.P is None else core.P.tocoo()
        self._rank_one_terms = RankOneTerms(core) if core.cones.soc else None
        self._A = core.A.toarray() if np.prod(core.A.shape) <= _SMALL_ENTRIES else core.A.tocsr()
        self._products = _row_products(self._A)

    def _rest_of(self, core: ConeProgram) -> ConeProgram:
        cones, sizes = core.cones, np.array(core.cones.soc, dtype=int)
        linear = cones.zero + np.flatnonzero(self.outside_elements[cones.zero : cones.linear])
        self._cone_rows = np.flatnonzero(self.outside_elements[cones.linear :].repeat(sizes))
        self._rows = rows = np.r_[linear, cones.linear + self._cone_rows]
        rest = Cones(nonneg=linear.size, soc=tuple(sizes[self.outside_elements[cones.linear :]]))
        P = None if core.P is None else core.P[self.kept][:, self.kept]
        A = core.A[rows][:, self.kept]
        return ConeProgram.unchecked(A, core.b[rows], core.c[self.kept], rest, P)

    def _holds_for(self, program: FactoredProgram) -> bool:
        return (
            program.rows.templates is self._all_templates
            and not (self.grouped and program.slacks.any_shared)
            and all(elements.admits(program.template_budgets) for elements in self.elements)
        )

    def budgets(self, rows: Indices, of_template: Indices) -> tuple[Floats, Combinations]:
        """The budgets' core `rows` on the kept variables, and the sums of their templates."""
        charged = (rows[:, None] == of_template).astype(float)
        return dense(self._core_A[rows])[:, self.kept], Combinations(self.templates, charged)

    def add_rest(self, weights: Floats, rank_one: Floats, out: Floats) -> list[Floats]:
        """Add P and the blocks in no element to `out`, but for a term RᵀR, whose R is returned."""
        if self._P is not None:
            out[self._P.row, self._P.col] += self._P.data
        if self._products:
            places, products = self._products
            out.ravel()[places] += products @ weights[self._rows]
        elif self._A.shape[0]:
            out += dense(self._A.T @ scale_rows(self._A, weights[self._rows]))
        terms = self._rank_one_terms
        return [terms.along(rank_one[self._cone_rows])] if terms else []


def _worthwhile_elements(program: FactoredProgram) -> list[Elements]:
    """The elements whose elimination saves more of the dense factor than it costs."""
    size, templates = program.core_size, program.rows.templates
    others = templates.offset.shape[1]
    terms = len(program.core.cones.soc) + program.slacks.budget_rows.size

    def saving(eliminated: int) -> float:
        return (size**3 - (size - eliminated) ** 3) / 3 + terms * size**2 - _ELEMENTS_OVERHEAD

    if not program.core.b.size or program.cones.psd or saving(others) < 0:
        return []
    locality, found = Locality(program), []

    def accepted(partition: Partition | None, grouped: bool) -> Partition | None:
        if partition is None or (saved := saving(int((partition.of_variable >= 0).sum()))) < 0:
            return None
        elements = Elements(program, partition, locality.block_of_row, grouped)
        if _ENTRY_COST * elements.entries > saved or not elements.is_definite():
            return None
        found.append(elements)
        return partition

    # A slack that several rows share ties their groups together.
    groups = None if program.slacks.any_shared else accepted(locality.by_group(), grouped=True)
    accepted(locality.plain(groups), grouped=False)
    return found


def _row_products(A: Matrix) -> tuple[Indices, Matrix] | None:
    """For a sparse A, the non-zero places of Aᵀ diag(w) A and the map from w to their values."""
    if (
        isinstance(A, np.ndarray)
        or np.sum((counts := np.diff(A.indptr)) ** 2.0) > _LONG_ROW * A.nnz
    ):
        return None
    row = np.arange(A.shape[0]).repeat(counts)
    first = np.arange(A.nnz).repeat(counts[row])
    second = A.indptr[row[first]] + np.arange(first.size) - np.searchsorted(first, first)
    places, slot = np.unique(
        A.indices[first] * np.int64(A.shape[1]) + A.indices[second], return_inverse=True
    )
    layout = A.data[first] * A.data[second], (slot, row[first])
    return places, sparse.csr_array(layout, shape=(places.size, A.shape[0]))
