"""Blocks of sample rows as a model states them, and their merger into one factored program."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .affine import Affine
from .arrays import Floats, Indices, Mask
from .factored import FactoredProgram
from .features import Features
from .program import ConeProgram
from .rows import Heads, SampleRows
from .slacks import Slacks


@dataclass(frozen=True, eq=False)
class RowBlock:
    """J heads applied to the same samples; see `Assembler.sample_rows`."""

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
        if {bounds.shape, weights.shape} - {(), samples.shape}:
            raise ValueError("at_least and weight must be scalars or have one value per sample.")
        if not np.isfinite(bounds.sum() + weights.sum() + mix.sum() + (price or 0.0)):
            raise ValueError("Sample rows cannot hold NaN or infinity.")
        if weights.min() <= 0 or (price is not None and price <= 0):
            raise ValueError("A slack's price and weight must be positive; leave out free rows.")
        if shared and (budgets != budgets[0]).any():
            raise ValueError("Rows that share a slack must name the same budget.")
        soft = (budgets >= 0) | (price is not None)
        return cls(samples, mix, offset, bounds, price or 0.0, budgets, weights, soft, shared)


def factor(core: ConeProgram, features: Features, blocks: list[RowBlock]) -> FactoredProgram:
    """The program made of `core` and the blocks' rows, head after head."""
    mix = np.vstack([block.mix for block in blocks])
    offset = Affine.concatenate([block.offset for block in blocks])
    first_other = mix.shape[1] * features.shape[1]
    shifted = Affine(np.maximum(offset.index - first_other, 0), offset.weight, offset.constant)
    heads = Heads(mix, shifted.matrix(core.c.size - first_other))

    owners = [block for block in blocks for _ in block.mix]
    starts = np.cumsum([0, *(block.samples.size for block in owners)])
    index_type = np.int32 if features.shape[0] < 2**31 else np.int64
    sample = np.concatenate([block.samples for block in owners], dtype=index_type)
    if sample.min() < 0 or sample.max() >= features.shape[0]:
        raise ValueError(f"Sample numbers must lie between 0 and {features.shape[0] - 1}.")
    bounds = [block.at_least - shift for block, shift in zip(owners, offset.constant, strict=True)]
    rows = SampleRows(features, heads, starts, sample)
    slacks = _slacks(blocks, len(rows), first_budget=core.cones.zero)
    return FactoredProgram(core, rows, _filled(bounds, rows.counts), slacks)


def _slacks(blocks: list[RowBlock], row_count: int, first_budget: int) -> Slacks:
    if not any(block.soft.any() for block in blocks):
        nothing = np.zeros(0)
        return Slacks(np.broadcast_to(-1, row_count), nothing, nothing, np.zeros(0, dtype=int))
    of_row, count = [], 0
    groups: list[tuple[RowBlock, int]] = []
    for block in blocks:
        size = block.samples.size
        for head, soft in enumerate(block.soft):
            if soft and not (block.shared and head):
                groups.append((block, head))
                count += size
            of_row.append(np.arange(count - size, count) if soft else np.full(size, -1))
    sizes = np.array([block.samples.size for block, _ in groups])
    budgets = np.array([block.budget[head] for block, head in groups])
    return Slacks(
        of_row=np.concatenate(of_row),
        price=_filled([np.asarray(block.price) for block, _ in groups], sizes),
        weight=_filled([block.weight for block, _ in groups], sizes),
        budget=np.repeat(np.where(budgets < 0, -1, first_budget + budgets), sizes),
    )


def _filled(parts: list[Floats], sizes: Indices) -> Floats:
    """Concatenate scalars or vectors of the given sizes; one repeated value takes no memory."""
    if any(part.ndim for part in parts):
        pairs = zip(parts, sizes, strict=True)
        return np.concatenate([np.broadcast_to(part, size) for part, size in pairs])
    values = np.array(parts, dtype=float)
    if (values == values[0]).all():
        return np.broadcast_to(values[0], int(sizes.sum()))
    return np.repeat(values, sizes)
