"""A cone program that keeps its sample rows in factored form."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix, column_maxima, largest
from ..cones import Cones
from ..constraint import Constraint
from ..program import ConeProgram, Program
from .features import Features
from .metric import MetricCore, Quadratic
from .rows import SampleRows
from .slacks import Slacks
from .templates import RowTemplates


@dataclass(frozen=True, eq=False)
class FactoredProgram(Program):
    """A `core` program in u, plus the sample rows Gu + ξ ≥ `at_least` and ξ ≥ 0.

    The variables are u and then ξ. The rows are the core's zero rows, the sample rows, the bounds
    on ξ, and the rest of the core's. `guess` is a rough u, which tells what rows may bind.
    `first_rows` says where each of an assembler's constraints lies.
    """

    core: ConeProgram
    rows: SampleRows
    at_least: Floats
    slacks: Slacks
    objective_unit: float | None = None
    objective_constant: float = 0.0
    guess: Floats | None = None
    first_rows: Mapping[Constraint, int | Indices] = field(default_factory=dict)
    objective_scale: float = 1.0
    _absolute_rows: SampleRows | None = None

    @classmethod
    def of(cls, program: Program) -> FactoredProgram:
        """Any program in this form; a plain one has no sample rows."""
        if isinstance(program, FactoredProgram):
            return program
        core = ConeProgram.unchecked(program.A, program.b, program.c, program.cones, program.P)
        templates = RowTemplates(np.zeros((0, 0)), sparse.csr_array((0, core.c.size)))
        values, indices = np.zeros(0), np.zeros(0, dtype=int)
        rows = SampleRows(Features(np.zeros((1, 0))), templates, np.zeros(1, dtype=int), indices)
        slacks = Slacks(indices, values, values, indices)
        return cls(core, rows, values, slacks, program.objective_unit, program.objective_constant)

    @property
    def core_size(self) -> int:
        """The number of core variables."""
        return self.core.c.size

    @cached_property
    def template_budgets(self) -> Indices:
        """The core row to which each template's slacks are charged, or −1."""
        budgets, used = np.full(len(self.rows.templates), -1), self.rows.counts > 0
        if self.slacks.has_budgets:
            # A template has at most one budget, so its first row tells which.
            slack = self.slacks.of_row[self.rows.starts[:-1][used]]
            budgets[used] = np.where(slack < 0, -1, self.slacks.budget[slack])
        return budgets

    @cached_property
    def side_part(self) -> tuple[Indices, Indices]:
        offset = self.rows.templates.offset
        unused = np.flatnonzero(column_maxima(self.rows.templates.fast_offset) == 0)
        return self._core_rows[: self.core.cones.linear], unused + self.core_size - offset.shape[1]

    @property
    def _core_rows(self) -> Indices:
        rows = np.arange(self.core.b.size)
        rows[self.core.cones.zero :] += len(self.rows) + len(self.slacks)
        return rows

    @property
    def is_plain(self) -> bool:
        return not len(self.rows)

    @property
    def is_quadratic(self) -> bool:
        return self.core.is_quadratic

    @cached_property
    def expanded_entries(self) -> float:
        """About how many entries `A` has, without building it."""
        rows = self.rows
        scores = rows.counts @ np.count_nonzero(rows.templates.mix, axis=1)
        return float(self.core.A.nnz + rows.features.entries_per_sample * scores)

    def split(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        """A vector over all rows, as its core rows, sample rows and slack bounds."""
        first = self.core.cones.zero
        second = first + len(self.rows)
        third = second + len(self.slacks)
        core = np.concatenate([vector[:first], vector[third:]]) if first else vector[third:]
        return core, vector[first:second], vector[second:third]

    def join(self, core: Floats, rows: Floats, bounds: Floats) -> Floats:
        """The inverse of `split`."""
        if not core.size + bounds.size:
            return rows
        zero = self.core.cones.zero
        return np.concatenate([core[:zero], rows, bounds, core[zero:]])

    @cached_property
    def cones(self) -> Cones:  # type: ignore[override]
        added = len(self.rows) + len(self.slacks)
        return replace(self.core.cones, nonneg=self.core.cones.nonneg + added)

    @cached_property
    def b(self) -> Floats:  # type: ignore[override]
        return self.join(self.core.b, -self.at_least, np.zeros(len(self.slacks)))

    @cached_property
    def c(self) -> Floats:  # type: ignore[override]
        return np.concatenate([self.core.c, self.slacks.cost])

    @cached_property
    def P(self) -> Matrix | None:  # type: ignore[override]
        if (P := self.core.P) is None:
            return None
        starts = np.pad(P.indptr, (0, len(self.slacks)), mode="edge")
        return sparse.csc_array((P.data, P.indices, starts), shape=(self.c.size,) * 2)

    @cached_property
    def A(self) -> Matrix:
        """The expanded matrix, built only for a solver that asks for it."""
        slacks, zero, size = self.slacks, self.core.cones.zero, self.core_size
        core, (entries, rows, columns) = self.core.A.tocoo(), self.rows.gather().entries()
        place = self._core_rows
        soft, budgeted = np.flatnonzero(slacks.of_row >= 0), np.flatnonzero(slacks.budget >= 0)
        each = np.arange(len(slacks))
        parts = [
            (core.data, place[core.row], core.col),
            (-entries, zero + rows, columns),
            (-np.ones(soft.size), zero + soft, size + slacks.of_row[soft]),
            (-np.ones(each.size), zero + len(self.rows) + each, size + each),
            (slacks.weight[budgeted], place[slacks.budget[budgeted]], size + budgeted),
        ]
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        return sparse.csc_array((values, (rows, columns)), shape=(self.b.size, self.c.size))

    def times(self, x: Floats) -> Floats:
        u, xi = x[: self.core_size], x[self.core_size :]
        core, values = self.core.times(u), self.rows.times(u)
        if xi.size:
            core += self.slacks.spent(xi, core.size)
            values += self.slacks.spread(xi)
        return self.join(core, np.negative(values, out=values), -xi)

    def transposed_times(self, y: Floats) -> Floats:
        core, rows, bounds = self.split(y)
        u = self.core.transposed_times(core) - self.rows.transposed_times(rows)
        if not bounds.size:
            return u
        return np.concatenate([u, self.slacks.charged(core) - self.slacks.collect(rows) - bounds])

    def quadratic_times(self, x: Floats) -> Floats:
        return self._padded(self.core.quadratic_times(x[: self.core_size]))

    def quadratic_terms(self, x: Floats) -> Floats:
        return self._padded(self.core.quadratic_terms(x[: self.core_size]))

    def quadratic_diagonal(self) -> Floats:
        return self._padded(self.core.quadratic_diagonal())

    @property
    def with_exact_terms(self) -> FactoredProgram:
        features = self.rows.features.absolute
        rows = SampleRows(features, self._magnitudes, self.rows.starts, self.rows.sample)
        return replace(self, _absolute_rows=rows)

    # Otherwise the next three take each feature at its typical size, which spares a scan.

    def row_terms(self, x: Floats) -> Floats:
        u, xi = np.abs(x[: self.core_size]), np.abs(x[self.core_size :])
        if self._absolute_rows:
            rows = self._absolute_rows.times(u)
        else:
            weights, offsets = self._magnitudes.split(u)
            per_template = self._magnitudes.mix @ (weights @ self.rows.features.sizes) + offsets
            rows = np.repeat(per_template, self.rows.counts)
        if xi.size:
            rows += self.slacks.spread(xi)
        return self.join(self.core.row_terms(u) + self.slacks.spent(xi, self.core.b.size), rows, xi)

    def column_terms(self, y: Floats) -> Floats:
        core, rows, bounds = self.split(np.abs(y))
        if self._absolute_rows:
            u = self._absolute_rows.transposed_times(rows)
        else:
            totals = self.rows.template_totals(rows)
            weights = np.outer(totals @ self._magnitudes.mix, self.rows.features.sizes).ravel()
            u = np.concatenate([weights, self._magnitudes.fast_offset_transposed @ totals])
        xi = self.slacks.charged(core) + self.slacks.collect(rows) + bounds
        return np.concatenate([u + self.core.column_terms(core), xi])

    def column_sizes(self) -> Floats:
        templates = self.rows.templates
        weights = np.outer(column_maxima(templates.mix), self.rows.features.sizes).ravel()
        u = np.concatenate([weights, column_maxima(templates.fast_offset)])
        return np.concatenate([np.maximum(u, self.core.column_sizes()), np.ones(len(self.slacks))])

    def completed(self, u: Floats) -> Floats:
        """The core variables, followed by the least slacks that they need."""
        return np.append(u, self.slacks.needed(self.at_least - self.rows.times(u)))

    def merit(self, u: Floats, tol: float) -> tuple[float, float]:
        """The worst violation at the core variables u, but at least `tol`, and the objective."""
        shortfall, core = self.at_least - self.rows.times(u), self.core
        xi = self.slacks.needed(shortfall)
        s = core.b - core.times(u) - self.slacks.spent(xi, core.b.size)
        violation = float(shortfall.max(where=self.slacks.of_row < 0, initial=tol))
        return max(violation, largest(s - core.cones.project(s))), self.objective(np.append(u, xi))

    def with_costs(self, c: Floats) -> FactoredProgram:
        """The same program with other costs of the core variables."""
        core = copy(self.core)
        core.c = c
        return replace(self, core=core)

    def with_objective(self, objective: Quadratic) -> FactoredProgram:
        """The same program with another objective of the core variables."""
        core, weights = self.core, np.zeros(self.core_size - objective.cost.size)
        P = sparse.diags_array(np.append(weights, objective.curvature), format="csc")
        rest = ConeProgram.unchecked(
            core.A, core.b, np.append(weights, objective.cost), core.cones, P
        )
        return replace(self, core=MetricCore(rest, objective.metric, self.rows.features))

    def without_objective(self) -> FactoredProgram:
        free = replace(self.slacks, price=np.zeros(len(self.slacks)))
        return replace(
            self,
            core=self.core.without_objective(),
            slacks=free,
            objective_unit=None,
            objective_constant=0.0,
        )

    @cached_property
    def _magnitudes(self) -> RowTemplates:
        return RowTemplates(np.abs(self.rows.templates.mix), abs(self.rows.templates.offset))

    def _padded(self, u: Floats) -> Floats:
        return np.concatenate([u, np.zeros(len(self.slacks))]) if len(self.slacks) else u
