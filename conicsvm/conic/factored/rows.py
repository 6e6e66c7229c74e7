"""Sample rows in factored form: the many constraints that each involve one sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, Matrix
from .features import Features
from .gathered import GatheredRows
from .kernel import KernelFeatures
from .templates import RowTemplates

_SELECTOR_ROWS = 1_000_000  # beyond this, a loop over templates saves storing an index per row
_MANY_SAMPLES = 10_000  # a scan of fewer is too quick to be worth avoiding
_COPY_COST = 8  # copying a sample out costs about as much as scanning this many


@dataclass(frozen=True, eq=False)
class SampleRows:
    """The matrix G whose row r applies one template to the features of `sample[r]`.

    Rows are sorted by template: those of h run from `starts[h]` to `starts[h + 1]`, and name
    each sample at most once.
    """

    features: Features
    templates: RowTemplates
    starts: Indices
    sample: Indices
    gathered: GatheredRows | None = None

    @classmethod
    def of(cls, gathered: GatheredRows) -> SampleRows:
        """Rows that keep their gathered form, which is fastest for repeated products."""
        samples = np.arange(gathered.Z.shape[0])
        return cls(Features(gathered.Z), gathered.templates, gathered.starts, samples, gathered)

    def __len__(self) -> int:
        return len(self.sample)

    @cached_property
    def counts(self) -> Indices:
        """The number of rows of each template."""
        return np.diff(self.starts)

    @cached_property
    def template(self) -> Indices:
        """The template of each row."""
        return np.repeat(np.arange(len(self.templates)), self.counts)

    def runs(self) -> Iterator[tuple[int, slice]]:
        """Each template that has rows, with those rows."""
        starts = self.starts.tolist()
        for template in np.flatnonzero(self.counts).tolist():
            yield template, slice(starts[template], starts[template + 1])

    def template_totals(self, values: Floats) -> Floats:
        """The sum of `values` over each template's rows."""
        totals = np.zeros(len(self.templates))
        used = self.counts > 0
        totals[used] = np.add.reduceat(values, self.starts[:-1][used])
        return totals

    def subset(self, rows: Indices) -> SampleRows:
        """The given rows, which must be in increasing order."""
        starts = np.searchsorted(rows, self.starts)
        return SampleRows(self.features, self.templates, starts, self.sample[rows])

    def on_own_samples(self) -> SampleRows:
        """The same rows, with a copy of the features of only the samples that they name."""
        samples, renumbered = np.unique(self.sample, return_inverse=True)
        return SampleRows(
            Features(self.features.take(samples)), self.templates, self.starts, renumbered
        )

    def thinned(self, per_template: int) -> tuple[Indices, Floats]:
        """At most `per_template` evenly spread rows of each, and how many rows each stands for."""
        kept = np.minimum(self.counts, per_template)
        stride = np.repeat(self.counts / np.maximum(kept, 1), kept)
        rank = np.arange(stride.size) - np.repeat(np.cumsum(kept) - kept, kept)
        return np.repeat(self.starts[:-1], kept) + (rank * stride).astype(int), stride

    def times(self, u: Floats) -> Floats:
        """Gu, by one scan of the features."""
        if self.gathered:
            return self.gathered.times(u)
        weights, offsets = self.templates.split(u)
        scores = self.features.scores(weights)
        values = offsets.repeat(self.counts)
        if len(self) <= _SELECTOR_ROWS:
            values += self._selector @ scores.ravel()
            return values
        for template, rows in self.runs():
            for score in np.flatnonzero(mix := self.templates.mix[template]):
                values[rows] += mix[score] * scores[score].take(self.sample[rows])
        return values

    def transposed_times(self, y: Floats) -> Floats:
        """Gᵀy, by one scan of the features, or of the few samples on which y is not zero."""
        if self.gathered:
            return self.gathered.transposed_times(y)
        shape = self.templates.mix.shape[1], self.features.shape[0]
        is_rare = shape[1] > _MANY_SAMPLES and _COPY_COST * np.count_nonzero(y) < shape[1]
        if is_rare and not isinstance(
            self.features, KernelFeatures
        ):  # which skip the others anyway
            support = np.flatnonzero(y)
            return self.subset(support).on_own_samples().transposed_times(y[support])
        if len(self) <= _SELECTOR_ROWS:
            amounts = (self._selector_transposed @ y).reshape(shape)
        else:
            amounts = np.zeros(shape)
            for template, rows in self.runs():
                for score in np.flatnonzero(mix := self.templates.mix[template]):
                    amounts[score][self.sample[rows]] += mix[score] * y[rows]
        others = self.templates.fast_offset_transposed @ self.template_totals(y)
        return np.concatenate([self.features.combine(amounts).ravel(), others])

    def gather(self) -> GatheredRows:
        """The same rows with their features copied side by side."""
        return self.gathered or GatheredRows(
            self.templates, self.starts, self.features.take(self.sample)
        )

    @cached_property
    def _selector(self) -> Matrix:
        """The sparse map from the K × m scores to the rows."""
        scores, coefficients = self.templates.terms
        samples = self.features.shape[0]
        cells = (scores * samples).repeat(self.counts, axis=0) + self.sample[:, None]
        data, starts = coefficients.repeat(self.counts, axis=0), np.arange(len(self) + 1)
        shape = len(self), self.templates.mix.shape[1] * samples
        return sparse.csr_array((data.ravel(), cells.ravel(), starts * scores.shape[1]), shape)

    @cached_property
    def _selector_transposed(self) -> Matrix:
        return self._selector.T
