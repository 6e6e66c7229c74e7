"""A kernel that the user gives as its matrix, in which a sample is known by its row number."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conic.arrays import Floats, Matrix, dense
from .functions import Kernel, KernelExpansion

PRECOMPUTED = "precomputed"


def looked_up(gram: Matrix) -> tuple[Kernel, Floats]:
    """A kernel function that reads the matrix, and the samples to give it."""
    if gram.shape[0] != gram.shape[1]:
        raise ValueError(
            'With kernel="precomputed", X holds the kernel\'s value for each two training rows, so '
            f"it must be square, but its shape is {gram.shape}."
        )

    def values(X: Matrix, Z: Matrix) -> Matrix:
        return gram[np.ix_(X[:, 0].astype(int), Z[:, 0].astype(int))]

    return Kernel(values), np.arange(gram.shape[0], dtype=float)[:, None]


@dataclass(frozen=True, eq=False)
class PrecomputedExpansion(KernelExpansion):
    """An expansion whose `landmarks` are numbers of training rows.

    It is given the kernel's values against all those rows. Their own values are not kept, so the
    pairs' `norms` are.
    """

    norms: Floats

    @classmethod
    def of(cls, found: KernelExpansion) -> PrecomputedExpansion:
        """From an expansion in the kernel of `looked_up`."""
        rows = found.landmarks[:, 0].astype(int)
        return cls(Kernel(PRECOMPUTED), rows, found.coef, found.pair_norms)

    def scores(self, X: Matrix) -> Floats:
        """One row for each row of X, and one column for each function."""
        return np.asarray(dense(X[:, self.landmarks]) @ self.coef.T)

    def zeroed(self) -> PrecomputedExpansion:
        """The same landmarks with w = 0."""
        return PrecomputedExpansion(self.kernel, self.landmarks, 0 * self.coef, 0 * self.norms)

    @cached_property
    def pair_norms(self) -> Floats:
        """‖w^p − w^q‖ in the kernel's space, in pair order."""
        return self.norms
