"""The samples under an exact kernel as features that are known only by the kernel's values."""

import numpy as np
from sklearn.utils import gen_batches

from ..conic.arrays import Floats, Indices, Matrix
from ..conic.factored.kernel import Gram, KernelFeatures
from .embedding import Embedding, require_memory
from .functions import Kernel, KernelExpansion

_DIAGONAL_ROWS = 64  # a function gives its diagonal only in blocks; these waste few values or calls


def implicit_embedding(kernel: Kernel, X: Matrix) -> Embedding:
    """The rows of X in the kernel's own space. Nothing is factored, and no direction is dropped."""
    X, count = X.astype(float, copy=False), X.shape[0]
    against_all = kernel.against(X)

    def values(rows: Indices, columns: Indices | None) -> Floats:
        return against_all(X[rows]) if columns is None else kernel(X[rows], X[columns])

    def expand(weights: Floats) -> KernelExpansion:
        used = np.asarray(weights.any(axis=0))
        used[0] |= not used.any()  # even w = 0 is written with a landmark
        return KernelExpansion(kernel, X[used], weights[:, used])

    if kernel.kind == "rbf":
        diagonal = np.ones(count)
    else:
        blocks = (X[rows] for rows in gen_batches(count, _DIAGONAL_ROWS))
        diagonal = np.concatenate([kernel(block, block).diagonal() for block in blocks])
    gram = Gram(values, diagonal, lambda support: require_support(count, support))
    return Embedding(KernelFeatures(gram), expand, np.zeros(count), kernel.roundings(diagonal))


def require_support(samples: int, support: int) -> None:
    """Refuse a support whose products, which the sweeps hold in single precision, cannot fit."""
    what = f"An exact kernel on {samples:,} rows, with {support:,} or more near a margin,"
    require_memory(support**2 / 2, what, samples)
