"""Finding sample rows in a plain program: many hinges or inequalities over few variables.

A modelling language writes each sample's loss with variables of its own. They go in two stages.

1. A variable that one row decides, be it an equality or the only inequality that stops it from
   improving everything else, is solved for. So goes |r| inside a hinge, or half of r = u − v.
2. A priced variable that is only bounded on one side is the largest of its bounds f_j. It becomes
   f_0 + ξ with ξ ≥ 0, which leaves hinge rows ξ ≥ f_j − f_0 that share the slack ξ. Two that
   cannot both fail, as the sides of a tube cannot, get a slack each, which is faster to solve.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Mask, Matrix, compact, scale_rows
from ..program import ConeProgram, Program
from .features import Features
from .program import FactoredProgram
from .rows import SampleRows
from .slacks import Slacks
from .substitution import Substitution
from .templates import RowTemplates


class _Tuning(NamedTuple):
    """Which programs are searched for sample rows, and how far."""

    fewest_rows: int = 1000  # a general solver ends a smaller program before the search has paid
    longest_own_column: int = 32  # entries; a variable in more rows is no single sample's
    # The variables that are left get a dense factor, so they must be few, and fewer than the rows.
    most_variables: int = 1500
    rows_per_variable: int = 3
    long_share: float = 0.25  # of the entries; with two features, a hinge has as many of its own
    most_nesting: int = 3  # of functions within a sample's loss
    rounding: float = 1e-13  # of a row's size; scaling leaves opposite rows this far from it
    small_objective: float = 1e-4  # of a slack's cost; an optimum below it counts as 0


_SEARCH = _Tuning()


@dataclass(frozen=True, eq=False)
class Recognition:
    """A plain program after the substitutions `steps`, of which the last leaves the slacks."""

    steps: list[Substitution]

    @staticmethod
    def is_worth_trying(program: Program) -> bool:
        """Whether a few long columns hold most of a large program's entries."""
        if program.cones.nonneg < _SEARCH.fewest_rows:
            return False
        lengths = np.diff(program.A.indptr)
        long = lengths[lengths > _SEARCH.longest_own_column]
        return bool(
            long.size <= _SEARCH.most_variables and long.sum() > _SEARCH.long_share * lengths.sum()
        )

    @classmethod
    def of(cls, program: Program) -> Recognition | None:
        """The program's sample rows, if it has many over few variables."""
        steps: list[Substitution] = []
        while len(steps) < _SEARCH.most_nesting and (step := _decided_variables(program)).rows.size:
            steps.append(step)
            program = step.reduced
        found = cls([*steps, _hinge_variables(program)])
        left = found.steps[-1].other_variables.size
        if not 0 < left <= _SEARCH.most_variables:
            return None
        is_tall = found._sample_rows.size >= max(
            _SEARCH.fewest_rows / 2, _SEARCH.rows_per_variable * left
        )
        return found if is_tall and found._features.nnz else None

    @cached_property
    def _slack_columns(self) -> Matrix:
        return sparse.csr_array(self.steps[-1].slack_columns)

    @cached_property
    def _A(self) -> Matrix:
        return self.steps[-1].reduced.A.tocsr()

    @cached_property
    def _sample_rows(self) -> Indices:
        """The inequalities that have a slack, or are more than a bound on one variable."""
        cones = self.steps[-1].reduced.cones
        is_sample = (np.diff(self._slack_columns.indptr) > 0) | (np.diff(self._A.indptr) > 1)
        return cones.zero + np.flatnonzero(is_sample[cones.zero : cones.linear])

    @cached_property
    def _units(self) -> Floats:
        """What to divide each sample row by, so that its slack has the coefficient 1."""
        coefficients = -self._slack_columns[self._sample_rows].sum(axis=1)
        return np.where(coefficients > 0, coefficients, 1.0)

    @cached_property
    def _features(self) -> Matrix:
        return scale_rows(self._A[self._sample_rows], -1 / self._units)

    @cached_property
    def _order(self) -> tuple[Indices, int]:
        """The variables with those of the sample rows first, and the number of those."""
        is_unused = np.bincount(self._features.indices, minlength=self._A.shape[1]) == 0
        return np.argsort(is_unused, kind="stable"), int(np.count_nonzero(~is_unused))

    @cached_property
    def _at_least(self) -> Floats:
        return np.asarray(-self.steps[-1].reduced.b[self._sample_rows] / self._units)

    @cached_property
    def _slacks(self) -> tuple[Indices, Indices]:
        """Each sample row's slack or −1, and the ξ of which each slack is a part."""
        entries = self._slack_columns[self._sample_rows].tocsc()
        of_row, lengths = np.full(self._sample_rows.size, -1), np.diff(entries.indptr)
        of_row[entries.indices] = np.repeat(np.arange(lengths.size), lengths)
        paired = np.flatnonzero(lengths == 2)
        first, second = (entries.indices[entries.indptr[paired] + side] for side in (0, 1))
        together, alone = self._features[first] + self._features[second], self._features[first]
        is_tube = abs(together).sum(axis=1) <= _SEARCH.rounding * abs(alone).sum(axis=1)
        is_tube &= self._at_least[first] + self._at_least[second] < 0
        of_row[second[is_tube]] = lengths.size + np.arange(is_tube.sum())
        return of_row, np.append(np.arange(lengths.size), paired[is_tube])

    @cached_property
    def program(self) -> FactoredProgram:
        """The same program, with each sample row's coefficients as a sample of its own."""
        last, chosen, (order, width) = self.steps[-1], self._sample_rows, self._order
        reduced, count = last.reduced, chosen.size
        rest = np.delete(np.arange(reduced.b.size), chosen)
        core = ConeProgram.unchecked(
            sparse.csc_array(self._A[rest][:, order]),
            reduced.b[rest],
            reduced.c[order],
            replace(reduced.cones, nonneg=reduced.cones.nonneg - count),
            None if reduced.P is None else reduced.P[:, order][order],
        )
        Z = compact(self._features if width == order.size else self._features[:, order[:width]])
        templates = RowTemplates(np.ones((1, 1)), sparse.csr_array((1, order.size - width)))
        rows = SampleRows(Features.of(Z), templates, np.array([0, count]), np.arange(count))
        of_row, costs = self._slacks[0], last.slack_costs[self._slacks[1]]
        price = float(costs.mean()) if costs.size else 0.0  # a hinge's cost is never 0
        slacks = Slacks(of_row, np.full(costs.size, price), costs / price, np.full(costs.size, -1))
        unit = _SEARCH.small_objective * price or None
        return FactoredProgram(core, rows, self._at_least, slacks, unit, reduced.objective_constant)

    def core_variables(self, x: Floats) -> Floats:
        """The core variables of `program`, at a point of the plain one."""
        for step in self.steps:
            x = x[step.other_variables]
        return x[self._order[0]]

    def restore(self, x: Floats, y: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
        """The plain program's point, from one of `program`."""
        program, chosen = self.program, self._sample_rows

        def on_rows(vector: Floats, factors: Floats, added: Floats | float = 0.0) -> Floats:
            core, rows, _ = program.split(vector)
            return np.insert(core, chosen - np.arange(chosen.size), (rows + added) * factors)

        (u, parts), (of_row, whole) = np.split(x, [program.core_size]), self._slacks
        xi = np.bincount(whole, parts)
        other_part = np.append(xi[whole] - parts, 0.0)[of_row]
        y, s = on_rows(y, 1 / self._units), on_rows(s, self._units, other_part)
        point = self.steps[-1].restore(u[np.argsort(self._order[0])], y, s, xi)
        for step in reversed(self.steps[:-1]):
            point = step.restore(*point)
        return point


def _own_entries(program: Program) -> tuple[Indices, Indices, Floats]:
    """The rows, columns and values of the variables that are in a few linear rows and not in P."""
    lengths = np.diff(program.A.indptr)
    own = np.flatnonzero(
        (lengths <= _SEARCH.longest_own_column) & (program.quadratic_diagonal() == 0)
    )
    entries = program.A[:, own].tocoo()
    in_cone = np.bincount(entries.col, entries.row >= program.cones.linear, own.size) > 0
    kept = ~in_cone[entries.col] & (entries.data != 0)
    return entries.row[kept], own[entries.col[kept]], entries.data[kept]


def _decided_variables(program: Program) -> Substitution:
    """Stage 1, for as many variables as can go at once."""
    rows, columns, values = _own_entries(program)

    def count(chosen: Mask) -> Indices:
        return np.bincount(columns[chosen], minlength=program.c.size)[columns]

    # An inequality stops its variable from moving in the direction of its coefficient's sign.
    alike = np.where(values > 0, count(values > 0), count(values < 0))
    is_equality = rows < program.cones.zero
    is_only_stop = (alike == 1) & (program.c[columns] * values <= 0) & (count(is_equality) == 0)
    candidates = np.flatnonzero(is_equality | is_only_stop)
    for keys in (columns, rows):
        candidates = candidates[np.unique(keys[candidates], return_index=True)[1]]
    return _independent(program, rows[candidates], columns[candidates])


def _independent(program: Program, rows: Indices, variables: Indices) -> Substitution:
    """The substitution of those variables whose rows hold none of the others."""
    is_alone = np.diff(sparse.csr_array(program.A[:, variables])[rows].indptr) == 1
    return Substitution(program, rows[is_alone], variables[is_alone])


def _hinge_variables(program: Program) -> Substitution:
    """Stage 2, with each variable's shortest row as f_0."""
    rows, columns, values = _own_entries(program)
    is_bound = (rows >= program.cones.zero) & (program.c[columns] * values < 0)
    is_hinge = np.bincount(columns, ~is_bound, program.c.size)[columns] == 0
    rows, columns = rows[is_hinge], columns[is_hinge]
    # A sample row has one slack.
    is_crowded = np.bincount(rows, minlength=program.b.size)[rows] > 1
    is_hinge = np.bincount(columns, is_crowded, program.c.size)[columns] == 0
    is_hinge &= np.bincount(columns, minlength=program.c.size)[columns] > 1
    rows, columns = rows[is_hinge], columns[is_hinge]
    by_length = np.argsort(np.bincount(program.A.indices)[rows], kind="stable")
    first = by_length[np.unique(columns[by_length], return_index=True)[1]]
    return Substitution(program, rows[first], columns[first])
