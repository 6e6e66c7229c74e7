"""What an interior-point solve of a program with sample rows is likely to cost."""

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.factored.kernel import KernelFeatures
from conicsvm.conic.runtime.memory import installed_bytes

# Nominal seconds for a solve's calls of NumPy, for each sample row, and for each unit of side³ over
# all the iterations. They were fitted to the speed benchmark's sets.
_CALLS, _PER_ROW, _PER_CUBE = 1e-2, 1.5e-6, 3.3e-10
_KEPT_PER_BINDING = 1.5  # rows in the working set
# If it is unknown, this share of the rows is taken to bind, as on wide data, or one a sample.
_BINDING_SHARE = 0.25
# A kernel must first be factored into features, which costs this and so much for each m · side².
_KERNEL_CALLS, _PER_SPANNED = 0.5, 4e-10
_BYTES_PER_ENTRY = 24  # of the factored matrix, which is held three times


def interior_point_cost(program: FactoredProgram, binding: int | None) -> float:
    """The cost, by the smaller of the variables and the kept rows; infinite if it cannot fit."""
    rows = program.rows
    weights = program.core_size - rows.templates.offset.shape[1]
    likely = max(rows.features.shape[0], _BINDING_SHARE * len(rows))
    side = min(weights, len(rows), _KEPT_PER_BINDING * (binding or likely))
    if _BYTES_PER_ENTRY * side**2 > installed_bytes():
        return np.inf
    features = _KERNEL_CALLS + _PER_SPANNED * rows.features.shape[0] * side**2
    return (
        isinstance(rows.features, KernelFeatures) * features
        + _CALLS
        + _PER_ROW * len(rows)
        + _PER_CUBE * float(side) ** 3
    )
