"""The samples as the dual sees them: centred, and with one more feature for the intercepts."""

import numpy as np
from scipy import sparse

from conicsvm.conic import Features
from conicsvm.conic.arrays import Floats, Indices, Matrix
from conicsvm.conic.factored.kernel import KernelFeatures

from . import scans
from .records import DENSE, GRAM, SPARSE, Table, Terms
from .tuning import SAMPLES


def terms_of(matrix: Matrix, dtype: type = np.float64) -> Terms:
    """A matrix in the form that the compiled loops take."""
    rows = sparse.csr_array(matrix)
    return Terms(
        rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), rows.data.astype(dtype)
    )


class Samples:
    """The vectors z̃ = (z − centre, √τ). Without intercepts, the centre and τ are 0.

    Free intercepts make any centre give the same classifier. One near the mean shortens the
    samples, and so lengthens the steps. It is the mean of the samples `typical`.
    """

    def __init__(
        self, features: Features, typical: Indices, scores: int, has_intercepts: bool
    ) -> None:
        self._features, count = features, features.shape[0]
        shares = np.zeros((1, count))
        shares[0, typical] = has_intercepts / typical.size
        self.centre = features.spanned(shares)[0]
        self._along = features.scores(self.centre[None])[0]
        self._centre_square = float(shares[0] @ self._along)
        squares = np.maximum(features.squares - 2 * self._along + self._centre_square, 0.0)
        size = float(squares.mean()) or 1.0
        swept = typical.size if isinstance(features, KernelFeatures) else count
        self.tau = (
            has_intercepts
            * size
            * SAMPLES.tau_share
            * min(1, SAMPLES.samples_per_score * scores / swept)
        )
        self.first_tau = self.tau
        self.squares = np.maximum(squares + self.tau, SAMPLES.shortest * size)
        self._place = np.full(count, -1)
        self._rows, self._entries = np.zeros((0, 0), np.float32), terms_of([[]], np.float32)
        self.kind = GRAM if isinstance(features, KernelFeatures) else DENSE
        if self.kind == GRAM:
            self._amounts, self._scores = (
                sparse.csr_array((scores, count)),
                np.zeros((scores, count)),
            )
        elif sparse.issparse(features.X):
            self.kind, self._all = SPARSE, terms_of(features.take(slice(None)))
            self._sums = np.empty((features.shape[1], scores))

    def lengthen(self, factor: float) -> None:
        """Multiply τ by a factor."""
        self.squares = self.squares + (factor - 1) * self.tau
        self.tau *= factor

    def weights(self, amounts: Matrix) -> Floats:
        """Σ amounts · (z − centre), for sparse amounts with a row for each score."""
        sums, totals = self._features.spanned(amounts), amounts.sum(axis=1)
        # Under a kernel, mere rounding would make a landmark of every sample in the centre.
        totals[np.abs(totals) < SAMPLES.rounding * abs(amounts).sum()] = 0.0
        for row, total in zip(sums, totals, strict=True):
            row -= total * self.centre
        return sums

    def products(self, amounts: Matrix) -> Floats:
        """The product of each row of Σ amounts · z̃ with every sample."""
        features, totals = self._features, amounts.sum(axis=1)
        if not amounts.nnz:
            return np.zeros(amounts.shape)
        if self.kind == SPARSE:
            products = np.empty(amounts.shape)
            scans.sparse_products(self._all, terms_of(amounts.T), self._sums, products)
        elif self.kind == GRAM:  # each sample costs a row of values, and many stay at their cap
            earlier, self._amounts = self._amounts, amounts
            self._scores += features.scores(features.spanned(amounts - earlier))
            products = self._scores.copy()
        else:
            products = features.scores(features.spanned(amounts))
        shifts = self._along - self._centre_square - self.tau
        for row, total, moment in zip(products, totals, amounts @ self._along, strict=True):
            row -= total * shifts + moment
        return products

    def gram(self, samples: Indices) -> Floats:
        """The products of these samples' z̃ with each other."""
        shifts = self._along[samples] - (self._centre_square + self.tau) / 2
        return np.asarray(self._features.gram(samples) - shifts - shifts[:, None])

    def table(self, samples: Indices, scores: int) -> tuple[Table, Indices, Floats, float]:
        """An empty table with these samples, and the `place`, `along` and `constant` of `Block`."""
        both = self._place >= 0
        is_held, both[samples] = both[samples].all(), True
        if samples.size < SAMPLES.still_used * np.count_nonzero(both):
            self._hold(samples)
        elif not is_held:  # a sample that has left often comes back
            self._hold(np.flatnonzero(both))
        width, step = self._rows.shape[1], 8 if self.kind == SPARSE else 4
        padded = (scores // step + 1) * step  # whole vectors, with at least one score to spare
        along, constant, shape = np.zeros(self._place.size), self.tau, (padded, width)
        if self.kind == SPARSE:  # centring would fill the zeros in, so it is left to the products
            along, constant = self._along, self._centre_square + self.tau
            shape = self._features.shape[1], padded
        table = Table(self.kind, self._rows, self._entries, np.zeros(shape, np.float32))
        return table, self._place, along, constant

    def _hold(self, samples: Indices) -> None:
        # Neighbours in the table are visited together, so they should not be alike.
        features, samples = self._features, np.random.default_rng(0).permutation(samples)
        self._place[:], self._place[samples] = -1, np.arange(samples.size)
        if isinstance(features, KernelFeatures):
            self._rows = np.empty((0, 0), np.float32)  # so that two are never held at once
            self._rows = features.among(samples, self._along[samples] - self._centre_square / 2)
        elif self.kind == SPARSE:
            self._entries = terms_of(features.take(samples), np.float32)
        else:
            self._rows = np.empty((samples.size, features.shape[1]), np.float32)
            np.subtract(features.take(samples), self.centre, out=self._rows, casting="same_kind")
