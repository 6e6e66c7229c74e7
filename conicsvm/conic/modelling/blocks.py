"""Blocks of sample rows as a model states them, and their merger into one factored program."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices, Mask, packed_nonzeros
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


def factor(
    core: ConeProgram, features: Features, blocks: list[RowBlock]
) -> tuple[FactoredProgram, list[Indices]]:
    """The program of `core` and the blocks' rows, and the first row of each block's templates."""
    mix = np.vstack([block.mix for block in blocks])
    # Templates with one mix up to sign become neighbours, so that they can share a Gram matrix.
    scores, values = packed_nonzeros(mix)
    keys = np.hstack([values * np.sign(values[:, :1]), scores])
    order = np.lexsort(keys.T) if keys.size else np.arange(len(mix))
    layout = _Layout(blocks, order)

    offset = Affine.concatenate([block.offset for block in blocks])[order]
    first_other = mix.shape[1] * features.shape[1]
    shifted = replace(offset, variable=np.maximum(offset.variable - first_other, 0))
    templates = RowTemplates(mix[order], shifted.matrix(core.c.size - first_other))

    starts = np.append(0, layout.sizes.cumsum())
    index_type: type = np.int32 if features.shape[0] < 2**31 else np.int64
    sample: Indices = np.concatenate(
        [blocks[each].samples for each in layout.block], dtype=index_type
    )
    if sample.min() < 0 or sample.max() >= features.shape[0]:
        raise ValueError(f"Sample numbers must lie between 0 and {features.shape[0] - 1}.")
    rows = SampleRows(features, templates, starts, sample)
    if len(rows) * core.c.size <= _FEW_ENTRIES:
        rows = replace(rows, gathered=rows.gather())
    at_least = layout.filled([block.at_least for block in blocks], less=offset.constant)
    program = FactoredProgram(core, rows, at_least, layout.slacks(first_budget=core.cones.zero))
    ends = np.cumsum([len(block.mix) for block in blocks])
    return program, np.split(core.cones.zero + starts[order.argsort()], ends[:-1])


class _Layout:
    """The blocks' templates in the given `order`: each one's `block`, `number` there, and size."""

    def __init__(self, blocks: list[RowBlock], order: Indices) -> None:
        self._blocks, self._order = blocks, order
        counts = np.array([len(block.mix) for block in blocks])
        self.block = np.arange(len(blocks)).repeat(counts)[order]
        self.number = order - (counts.cumsum() - counts)[self.block]
        self.sizes = np.array([block.samples.size for block in blocks])[self.block]

    def filled(
        self, parts: list[Floats], chosen: Indices | slice = slice(None), less: Floats | float = 0.0
    ) -> Floats:
        """Each block's part, on the rows of the chosen templates. One value takes no memory.

        A part is a scalar, or has a value for each sample or for each row.
        """
        block, sizes = self.block[chosen], self.sizes[chosen]
        if not any(part.ndim for part in parts):
            values = np.array(parts)[block] - less
            is_one = (values == values[0]).all()
            return np.broadcast_to(values[0], int(sizes.sum())) if is_one else values.repeat(sizes)
        tables = [
            np.broadcast_to(part, (len(each.mix), each.samples.size))
            for part, each in zip(parts, self._blocks, strict=True)
        ]
        places = zip(block.tolist(), self.number[chosen].tolist(), strict=True)
        values = np.concatenate([tables[owner][number] for owner, number in places])
        return values - np.repeat(less, sizes) if np.any(less) else values

    def slacks(self, first_budget: int) -> Slacks:
        """A slack for each row of a soft template, or of the first that a block's rows share."""
        blocks, sizes = self._blocks, self.sizes
        soft = np.concatenate([block.soft for block in blocks])[self._order]
        if not soft.any():
            nothing = np.zeros(0)
            return Slacks(
                np.broadcast_to(-1, sizes.sum()), nothing, nothing, np.zeros(0, dtype=int)
            )
        own, firsts = np.arange(soft.size), np.unique(self.block, return_index=True)[1]
        is_shared = np.array([block.shared for block in blocks])[self.block]
        leader = np.where(is_shared, firsts[self.block], own)
        leaders = np.flatnonzero(soft & (leader == own))
        first_slack = np.zeros(soft.size, dtype=int)
        first_slack[leaders] = sizes[leaders].cumsum() - sizes[leaders]
        of_row = np.arange(sizes.sum())
        if leaders.size < soft.size:
            of_row += (first_slack[leader] - (sizes.cumsum() - sizes)).repeat(sizes)
            of_row[~soft.repeat(sizes)] = -1
        budgets = np.concatenate([block.budget for block in blocks])[self._order][leaders]
        return Slacks(
            of_row=of_row,
            price=self.filled([np.asarray(block.price, dtype=float) for block in blocks], leaders),
            weight=self.filled([block.weight for block in blocks], leaders),
            budget=np.where(budgets < 0, -1, first_budget + budgets).repeat(sizes[leaders]),
        )
