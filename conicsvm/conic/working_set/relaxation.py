"""A program on some of its sample rows, and the way back to the whole.

A row is gᵢ · u + ξᵢ ≥ bᵢ, and its slack has the weight ωᵢ. It is kept, dropped, or merged with
others of its template into one row whose slack has the weight Ω = Σ ωᵢ:

    Σ (ωᵢ / Ω) gᵢ · u + ξ ≥ Σ (ωᵢ / Ω) bᵢ

The hinge of a mean is at most the mean of the hinges, so this is a relaxation. It is exact where
the dropped rows hold and the merged rows all need their slack. A dropped row's multiplier is then
0, and a merged row's is ωᵢ / Ω times the mean's.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix
from ..backend import Answer, Claim
from ..factored.gathered import GatheredRows
from ..factored.program import FactoredProgram
from ..factored.rows import SampleRows
from ..factored.slacks import Slacks


class Relaxation:
    """`whole` on the `kept` and `merged` rows. A merged row shares its slack with none of them."""

    def __init__(self, whole: FactoredProgram, kept: Indices, merged: Indices) -> None:
        self.whole, self._kept, self._merged = whole, kept, merged
        rows, slacks = whole.rows, whole.slacks
        kept_rows = rows.subset(kept)
        template, Z = kept_rows.template, rows.features.take(kept_rows.sample)
        at_least, slack = whole.at_least[kept], slacks.of_row[kept]
        self._order = np.arange(kept.size)
        if merged.size:
            merged_rows, weight = rows.subset(merged), slacks.weight[slacks.of_row[merged]]
            templates = np.flatnonzero(merged_rows.counts)
            self._group_sizes, starts = merged_rows.counts[templates], merged_rows.starts[templates]
            totals = np.add.reduceat(weight, starts)
            self._share = weight / np.repeat(totals, self._group_sizes)
            csr = self._share, merged_rows.sample, np.append(starts, merged.size)
            means = sparse.csr_array(csr, shape=(templates.size, rows.features.shape[0]))
            template = np.concatenate([template, templates])
            self._order = order = np.argsort(template, kind="stable")
            mean_bounds = np.add.reduceat(self._share * whole.at_least[merged], starts)
            # A merged row borrows the slack of its first member, with the weight of them all.
            borrowed = slacks.of_row[merged[starts]]
            template, Z = template[order], _stack(Z, rows.features.combine(means))[order]
            at_least = np.concatenate([at_least, mean_bounds])[order]
            slack = np.concatenate([slack, borrowed])[order]

        soft = slack >= 0
        self._slacks, renumbered = np.unique(slack[soft], return_inverse=True)
        of_row = np.full(slack.size, -1)
        of_row[soft] = renumbered
        weights = slacks.weight[self._slacks]
        if merged.size:
            weights[np.searchsorted(self._slacks, borrowed)] = totals
        starts = np.searchsorted(template, np.arange(len(rows.templates) + 1))
        own_rows = SampleRows.of(GatheredRows(rows.templates, starts, Z))
        self.program = replace(
            whole,
            rows=own_rows,
            at_least=at_least,
            slacks=Slacks(of_row, slacks.price[self._slacks], weights, slacks.budget[self._slacks]),
        )

    def lift(self, answer: Answer, shortfall: Floats | None) -> Answer:
        """The answer on the whole program; `shortfall` is at_least − Gu for all its rows."""
        if answer.x is None or answer.y is None or answer.s is None:
            return answer
        whole, slacks, size = self.whole, self.whole.slacks, self.whole.core_size
        core_y, row_y, bound_y = self.program.split(answer.y)
        y = self.on_all_rows(row_y)
        # A dropped slack stays at 0, and its bound takes up its whole cost.
        bounds = slacks.charged(core_y) + (answer.claim != Claim.INFEASIBLE) * slacks.cost
        bounds[self._slacks] = bound_y
        xi = np.zeros(len(slacks))
        xi[self._slacks] = answer.x[size:]
        core_s = self.program.split(answer.s)[0]
        if self._merged.size:
            own = slacks.of_row[self._merged]
            bounds[own] = self.on_all_rows(self.program.slacks.spread(bound_y))[self._merged]
            if shortfall is not None:
                xi[own] = np.maximum(shortfall[self._merged], 0.0)
        x, y = np.concatenate([answer.x[:size], xi]), whole.join(core_y, y, bounds)
        if shortfall is None:
            return replace(answer, x=x, y=y, s=np.zeros(y.size))
        surplus = np.subtract(slacks.spread(xi), shortfall, out=shortfall)
        np.maximum(surplus, 0.0, out=surplus)
        if slacks.has_budgets:
            room = whole.core.b - whole.core.times(x[:size]) - slacks.spent(xi, core_s.size)
            budgets = self.program.slacks.budget_rows
            core_s = core_s.copy()
            core_s[budgets] = np.maximum(room[budgets], 0.0)
        return replace(answer, x=x, y=y, s=whole.join(core_s, surplus, np.maximum(xi, 0.0)))

    def near(self, u: Floats, core_y: Floats, row_y: Floats) -> Answer:
        """A point of our program, from core variables and multipliers of the whole's rows."""
        program, slacks = self.program, self.program.slacks
        y = row_y[self._kept]
        if self._merged.size:
            starts = np.cumsum(self._group_sizes) - self._group_sizes
            y = np.concatenate([y, np.add.reduceat(row_y[self._merged], starts)])[self._order]
        xi = slacks.needed(program.at_least - program.rows.times(u))
        x, bounds = (
            np.concatenate([u, xi]),
            slacks.cost + slacks.charged(core_y) - slacks.collect(y),
        )
        return Answer(
            Claim.SOLVED, x, program.join(core_y, y, bounds), program.b - program.times(x)
        )

    def likely_multipliers(self, rows: Indices, y: Floats) -> Floats:
        """What the whole's `rows` would get if they were violated, judging by our multipliers y.

        That is the cost of a soft row's slack, and for a hard row all that its template has now.
        """
        core_y, row_y, _ = self.program.split(y)
        slacks, slack = self.whole.slacks, self.whole.slacks.of_row[rows]
        template = np.searchsorted(self.whole.rows.starts, rows, side="right") - 1
        likely = self.program.rows.template_totals(row_y)[template]
        soft = slack[slack >= 0]
        price = slacks.price[soft] + np.append(core_y, 0.0)[slacks.budget[soft]]
        likely[slack >= 0] = price * slacks.weight[soft]
        return likely

    def far_rows(self, earlier: Answer, latest: Answer, motions: float, widths: float) -> Indices:
        """The whole's kept rows that two iterates show to be far from their hinge.

        Far is beyond so many times a row's recent motion, and the barrier's width at the hinge.
        """
        assert earlier.x is not None and latest.x is not None and latest.s is not None
        program, size = self.program, self.program.core_size
        _, surplus, xi = program.split(latest.s)
        xi = program.slacks.spread(xi)
        motion = np.abs(program.rows.times(latest.x[:size] - earlier.x[:size]))
        typical = program.rows.template_totals(motion) / np.maximum(program.rows.counts, 1)
        motion = np.maximum(motion, typical[program.rows.template])
        far = np.abs(surplus - xi) > np.maximum(motions * motion, widths * np.minimum(surplus, xi))
        return self._kept[far[np.argsort(self._order)[: self._kept.size]]]

    def carried_over(self, other: Relaxation, point: Answer) -> Answer:
        """Another relaxation's point as one of ours, with NaN for rows that it does not keep."""
        assert point.x is not None and point.y is not None and point.s is not None
        old, new = other.program, self.program
        _, before, now = np.intersect1d(other._kept, self._kept, True, return_indices=True)
        old_rows, new_rows = np.argsort(other._order)[before], np.argsort(self._order)[now]
        soft = old.slacks.of_row[old_rows] >= 0
        old_slacks, new_slacks = (
            old.slacks.of_row[old_rows[soft]],
            new.slacks.of_row[new_rows[soft]],
        )

        def of_slacks(values: Floats) -> Floats:
            moved = np.full(len(new.slacks), np.nan)
            moved[new_slacks] = values[old_slacks]
            return moved

        def of_rows(vector: Floats) -> Floats:
            (core, rows, bounds), moved = old.split(vector), np.full(len(new.rows), np.nan)
            moved[new_rows] = rows[old_rows]
            return new.join(core, moved, of_slacks(bounds))

        x = np.append(point.x[: old.core_size], of_slacks(point.x[old.core_size :]))
        return replace(point, x=x, y=of_rows(point.y), s=of_rows(point.s))

    def on_all_rows(self, values: Floats) -> Floats:
        """Multipliers of our rows, with those of merged rows shared out among their members."""
        unsorted, spread = np.empty(values.size), np.zeros(len(self.whole.rows))
        unsorted[self._order] = values
        spread[self._kept] = unsorted[: self._kept.size]
        if self._merged.size:
            means = unsorted[self._kept.size :]
            spread[self._merged] = self._share * np.repeat(means, self._group_sizes)
        return spread


def _stack(top: Matrix, bottom: Matrix) -> Matrix:
    if sparse.issparse(top):
        return sparse.vstack([top, bottom], format="csr")
    return np.vstack([top, bottom])
