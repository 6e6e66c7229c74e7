"""Finding the variables that only a few constraints involve, such as those of one pair of classes.

A block is one of the core's inequality rows or cones. An element is a set of blocks, and a variable
is local to it if no block or template outside it involves the variable. There are two kinds:

- A group's element holds a group of templates, and blocks that see the weights W only through that
  group's mix · W. A pair of classes with its σ, its budget and its cone is one.
- A plain element holds blocks that involve few variables in all, such as t ≥ |w|.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..arrays import Floats, Indices, Mask
from .program import FactoredProgram
from .templates import RowTemplates

NONE, MANY = -1, -2  # in place of an element's number
# Local variables of one element. A group with more has them per feature, as plain elements do.
_MOST_GROUP_LOCAL, _MOST_PLAIN_LOCAL = 8, 64
_WIDEST_PLAIN = 128  # variables of a plain element; all elements are padded to the widest
_PARALLEL = 1e-14  # the relative difference between two mixes that rounding error can explain


@dataclass(frozen=True, eq=False)
class Entries:
    """Entries of the core's inequality rows, with the block of each."""

    block: Indices
    row: Indices
    column: Indices
    value: Floats

    def __getitem__(self, chosen: Mask) -> Entries:
        return Entries(
            self.block[chosen], self.row[chosen], self.column[chosen], self.value[chosen]
        )


@dataclass(frozen=True, eq=False)
class Partition:
    """`count` elements: the element of each block and of each local variable, or else NONE.

    `on_features` are the blocks' entries on mix · W, where a column is a feature, and
    `on_variables` the rest.
    """

    count: int
    of_block: Indices
    of_variable: Indices
    on_features: Entries
    on_variables: Entries


class Locality:
    """Finds the elements of a program without semidefinite cones."""

    def __init__(self, program: FactoredProgram) -> None:
        core, cones = program.core, program.core.cones
        self._templates, self._budget = program.rows.templates, program.template_budgets
        self._size, self._width = program.core_size, program.rows.features.shape[1]
        self._first_other = self._size - self._templates.offset.shape[1]
        self._blocks = cones.linear + len(cones.soc)
        self.block_of_row = np.arange(self._blocks).repeat(
            np.r_[[1] * cones.linear, cones.soc].astype(int)
        )
        A = core.A.tocoo()
        entries = Entries(self.block_of_row[A.row], A.row, A.col, A.data)
        self._entries = entries[(A.row >= cones.zero) & (A.data != 0)]
        offset = self._templates.offset.tocoo()
        self._offsets = offset.row, self._first_other + offset.col
        self._linear, self._entangled = cones.linear, np.zeros(self._size, dtype=bool)
        if core.P is not None:
            P = core.P.tocoo()
            self._entangled[P.row[P.row != P.col]] = True
        self._eligible = (np.arange(self._size) >= self._first_other) & ~self._entangled

    def by_group(self) -> Partition | None:
        """One element for each group of templates, if some of them have local variables."""
        templates, entries = self._templates, self._entries
        if not self._width or not templates.mix.any(axis=1).all() or not len(templates):
            return None
        on_weights = entries.column < self._first_other
        others, budgeted = entries[~on_weights], np.flatnonzero(self._budget >= 0)
        features, group = _through_mixes(entries[on_weights], templates, self._width)
        of_block = _agreed(
            np.r_[features.block, self._budget[budgeted]],
            np.r_[group, templates.group[budgeted]],
            self._blocks,
        )
        # A budget over several groups ties all the variables of their templates together.
        of_template = templates.group.copy()
        of_template[budgeted] = of_block[self._budget[budgeted]]
        template, offset = self._offsets
        # Blocks that do not involve W join the element of their variables, and may bring it more.
        while True:
            elements = np.r_[of_block[others.block], of_template[template]]
            of_variable = _agreed(np.r_[others.column, offset], elements, self._size)
            of_variable[(of_variable < 0) | ~self._eligible] = NONE
            offered = _agreed(others.block, of_variable[others.column], self._blocks)
            if not (joining := (of_block == NONE) & (offered != NONE)).any():
                break
            of_block[joining] = offered[joining]
        local = np.bincount(of_variable[of_variable >= 0])
        if not 0 < local.max(initial=0) <= _MOST_GROUP_LOCAL:
            return None
        elementd = of_block >= 0
        return Partition(
            len(templates.groups) - 1,
            np.where(elementd, of_block, NONE),
            of_variable,
            features[elementd[features.block]],
            others[elementd[others.block]],
        )

    def plain(self, groups: Partition | None) -> Partition | None:
        """The plain elements among the blocks that `groups` leaves, if there are any."""
        entries, eligible = self._entries, self._eligible.copy()
        taken = np.zeros(self._blocks, dtype=bool) if groups is None else groups.of_block >= 0
        taken[self._budget[self._budget >= 0]] = True
        eligible[self._offsets[1]] = eligible[entries.column[taken[entries.block]]] = False
        return self._small_parts(entries, eligible)

    def separated(self) -> Partition | None:
        """Plain elements without shared variables, which hold every cone and the short rows."""
        entries = self._entries
        if self._entangled.any():
            return None
        is_long = np.bincount(entries.row, minlength=self.block_of_row.size) > _MOST_PLAIN_LOCAL
        is_long[self._budget[self._budget >= 0]] = True
        is_long[self._linear :] = False
        parts = self._small_parts(entries[~is_long[entries.row]], np.ones(self._size, dtype=bool))
        return parts if parts and (parts.of_block[self._linear :] >= 0).all() else None

    def _small_parts(self, entries: Entries, eligible: Mask) -> Partition | None:
        """The small ones among the sets of blocks that eligible variables connect."""
        links = entries[eligible[entries.column]]
        if not links.row.size:
            return None
        nodes = self._size + self._blocks
        graph = sparse.coo_array(
            (links.value**2, (links.column, self._size + links.block)), (nodes,) * 2
        )
        count, part = connected_components(graph, directed=False)
        of_variable, of_block = part[: self._size], part[self._size :]
        local = np.bincount(of_variable[np.unique(links.column)], minlength=count)
        involved = np.unique(of_block[entries.block] * np.int64(self._size) + entries.column)
        sizes = np.maximum(
            np.bincount(involved // self._size, minlength=count),
            np.bincount(of_block, minlength=count) // 2,
        )
        if not (
            small := (local > 0) & (local <= _MOST_PLAIN_LOCAL) & (sizes <= _WIDEST_PLAIN)
        ).any():
            return None
        number = np.where(small, np.cumsum(small) - 1, NONE)
        inside = small[of_block[entries.block]]
        return Partition(
            int(small.sum()),
            number[of_block],
            number[of_variable],
            entries[np.zeros(inside.size, dtype=bool)],
            entries[inside],
        )


def _agreed(owners: Indices, elements: Indices, count: int) -> Indices:
    """For each owner, the one element that is named for it, or else NONE or MANY."""
    named = elements != NONE
    owners, elements = owners[named], elements[named]
    agreed = np.full(count, NONE)
    agreed[owners] = elements
    agreed[owners[agreed[owners] != elements]] = MANY
    return agreed


def _through_mixes(
    entries: Entries, templates: RowTemplates, width: int
) -> tuple[Entries, Indices]:
    """Write what a row takes of one feature's weights as a multiple of some group's mix.

    Returns those multiples, and the group of each: MANY if there is none.
    """
    mixes = templates.group_mix
    score, feature = np.divmod(entries.column, width)
    _, first, cell = np.unique(
        entries.row * np.int64(width) + feature, return_index=True, return_inverse=True
    )
    # Parallel vectors, divided by their first entry, have one product with any probe.
    probe: Floats = np.random.default_rng(0).normal(size=mixes.shape[1:])
    leading = mixes[np.arange(len(mixes)), np.argmax(mixes != 0, axis=1)]
    known = mixes @ probe / leading
    order = np.argsort(known)
    sought = np.bincount(cell, entries.value * probe[score]) / entries.value[first]
    group = order[np.searchsorted((known[order][1:] + known[order][:-1]) / 2, sought)]
    multiple = entries.value[first] / leading[group]
    error = np.abs(multiple[cell] * mixes[group[cell], score] / entries.value - 1)
    matches = np.bincount(cell) == np.count_nonzero(mixes, axis=1)[group]
    matches[cell[error > _PARALLEL]] = False
    cells = Entries(entries.block[first], entries.row[first], feature[first], multiple)
    return cells, np.where(matches, group, MANY)
