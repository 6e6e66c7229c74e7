"""Blocks of sample rows as a model states them, and their merger into one factored program."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices, Mask
from ..factored.features import Features
from ..factored.program import FactoredProgram
from ..factored.rows import SampleRows
from ..factored.slacks import Slacks
from ..factored.templates import RowTemplates
from ..program import ConeProgram
from .affine import Affine

# Up to this many entries, the solver and the checker gain by sharing one gathered copy of the rows.
_FEW_ENTRIES = 45_000


@dataclass(frozen=True, eq=False)
class RowBlock:
    """J templates applied to the same samples; see `Assembler.sample_rows`."""

    samples: Indices
    mix: Floats
    offset: Affine
    at_least: Floats
    price: float
    budget: Indices
    weight: Floats
    soft: Mask
    shared: bool

    @classmethod
    def of(
        cls,
        samples: Indices,
        mix: Floats,
        offset: Affine,
        at_least: ArrayLike,
        price: float | None,
        budget: ArrayLike | None,
        weight: ArrayLike,
        shared: bool,
    ) -> RowBlock:
        """Validate a block's arguments."""
        bounds, weights = np.asarray(at_least, dtype=float), np.asarray(weight, dtype=float)
        budgets = np.full(len(mix), -1 if budget is None else budget, dtype=int)
        if not ((samples[1:] > samples[:-1]).all() or np.unique(samples).size == samples.size):
            raise ValueError("A block of sample rows names a sample twice.")
        per_row = not shared and weights.shape == (len(mix), samples.size)
        if {bounds.shape, () if per_row else weights.shape} - {(), samples.shape}:
            raise ValueError("at_least and weight must be scalars or have one value per sample.")
        if not np.isfinite(bounds.sum() + weights.sum() + mix.sum() + (price or 0.0)):
            raise ValueError("Sample rows cannot hold NaN or infinity.")
        if weights.min() <= 0 or (price is not None and price <= 0):
            raise ValueError("A slack's price and weight must be positive; leave out free rows.")
        if shared and (budgets != budgets[0]).any():
            raise ValueError("Rows that share a slack must name the same budget.")
        soft = (budgets >= 0) | (price is not None)
        return cls(samples, mix, offset, bounds, price or 0.0, budgets, weights, soft, shared)

    def weight_of(self, template: int) -> Floats:
        """The weights of one template's slacks."""
        return np.asarray(self.weight[template] if self.weight.ndim == 2 else self.weight)


def factor(
    core: ConeProgram, features: Features, blocks: list[RowBlock]
) -> tuple[FactoredProgram, list[Indices]]:
    """The program of `core` and the blocks' rows, and the first row of each block's templates."""
    mix = np.vstack([block.mix for block in blocks])
    # Templates with one mix up to sign become neighbours, so that they can share a Gram matrix.
    leading = np.take_along_axis(mix, np.argmax(mix != 0, axis=1)[:, None], axis=1)
    order = np.lexsort((mix * np.sign(leading)).T)
    listed = [(block, template) for block in blocks for template in range(len(block.mix))]
    owners = [listed[place] for place in order]

    offset = Affine.concatenate([block.offset for block in blocks])[order]
    first_other = mix.shape[1] * features.shape[1]
    shifted = replace(offset, variable=np.maximum(offset.variable - first_other, 0))
    templates = RowTemplates(mix[order], shifted.matrix(core.c.size - first_other))

    starts = np.cumsum([0, *(block.samples.size for block, _ in owners)])
    index_type: type = np.int32 if features.shape[0] < 2**31 else np.int64
    sample: Indices = np.concatenate([block.samples for block, _ in owners], dtype=index_type)
    if sample.min() < 0 or sample.max() >= features.shape[0]:
        raise ValueError(f"Sample numbers must lie between 0 and {features.shape[0] - 1}.")
    rows = SampleRows(features, templates, starts, sample)
    if len(rows) * core.c.size <= _FEW_ENTRIES:
        rows = replace(rows, gathered=rows.gather())
    bounds = [block.at_least - b for (block, _), b in zip(owners, offset.constant, strict=True)]
    slacks = _slacks(owners, len(rows), first_budget=core.cones.zero)
    firsts, ends = (
        core.cones.zero + starts[order.argsort()],
        np.cumsum([len(b.mix) for b in blocks]),
    )
    program = FactoredProgram(core, rows, _filled(bounds, rows.counts), slacks)
    return program, np.split(firsts, ends[:-1])


def _slacks(owners: list[tuple[RowBlock, int]], row_count: int, first_budget: int) -> Slacks:
    if not any(block.soft[template] for block, template in owners):
        nothing = np.zeros(0)
        return Slacks(np.broadcast_to(-1, row_count), nothing, nothing, np.zeros(0, dtype=int))
    of_row, count = [], 0
    first_slack: dict[tuple[RowBlock, int], int] = {}
    for block, template in owners:
        size, group = block.samples.size, (block, 0 if block.shared else template)
        if block.soft[template] and group not in first_slack:
            first_slack[group], count = count, count + size
        of_row.append(
            first_slack[group] + np.arange(size) if block.soft[template] else np.full(size, -1)
        )
    sizes = np.array([block.samples.size for block, _ in first_slack])
    budgets = np.array([block.budget[template] for block, template in first_slack])
    return Slacks(
        of_row=np.concatenate(of_row),
        price=_filled([np.asarray(block.price) for block, _ in first_slack], sizes),
        weight=_filled([block.weight_of(template) for block, template in first_slack], sizes),
        budget=np.repeat(np.where(budgets < 0, -1, first_budget + budgets), sizes),
    )


def _filled(parts: list[Floats], sizes: Indices) -> Floats:
    """Concatenate scalars or vectors of the given sizes; one repeated value takes no memory."""
    if any(part.ndim for part in parts):
        pairs = zip(parts, sizes, strict=True)
        return np.concatenate([part if part.ndim else part.repeat(size) for part, size in pairs])
    values = np.array(parts, dtype=float)
    if (values == values[0]).all():
        return np.broadcast_to(values[0], int(sizes.sum()))
    return np.repeat(values, sizes)
