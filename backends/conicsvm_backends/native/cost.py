"""Which programs with sample rows suit the backend, and what a solve is likely to cost."""

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.factored.kernel import KernelFeatures
from conicsvm.conic.factored.locality import Locality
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
# Variables beside the weights are sparse, so a dense factor pays only while they are this few.
# Those of a group of templates, such as a pair of classes, are eliminated and cost little.
_FEW_VARIABLES, _OTHERS_PER_WEIGHT, _OTHERS_PER_GROUP = 200, 4, 4
# With more weights than this, and this many for each sample row, a sparse factor is the faster.
_MANY_WEIGHTS, _WEIGHTS_PER_ROW = 800, 4
# A semidefinite block's side, since a step costs side⁶, and the variables of four such blocks.
_LARGEST_SIDE, _LARGEST_SEMIDEFINITE_CORE = 36, 3000


def suits_dense_algebra(program: FactoredProgram) -> bool:
    """Whether the Newton system reduces to a dense one that is smaller than a sparse factor."""
    templates, sides = program.rows.templates, program.cones.psd
    if sides:
        return max(sides) <= _LARGEST_SIDE and program.core_size <= _LARGEST_SEMIDEFINITE_CORE
    others = templates.offset.shape[1]
    weights = program.core_size - others
    if others <= max(_FEW_VARIABLES, _OTHERS_PER_GROUP * len(templates.group_mix)):
        return True
    if weights > max(_MANY_WEIGHTS, _WEIGHTS_PER_ROW * len(program.rows)):
        # A penalty that separates by feature needs no factor of the weights.
        return Locality(program).separated() is not None
    return bool(others <= _OTHERS_PER_WEIGHT * weights)


def interior_point_cost(program: FactoredProgram, binding: int | None) -> float:
    """The cost, by the smaller of the variables and the kept rows; infinite if it cannot fit."""
    rows = program.rows
    weights = program.core_size - rows.templates.offset.shape[1]
    likely = max(rows.features.shape[0], _BINDING_SHARE * len(rows))
    side = min(weights, len(rows), _KEPT_PER_BINDING * (binding or likely))
    side = program.core_size if program.cones.psd else side
    if _BYTES_PER_ENTRY * side**2 > installed_bytes():
        return np.inf
    features = _KERNEL_CALLS + _PER_SPANNED * rows.features.shape[0] * side**2
    once = _CALLS + isinstance(rows.features, KernelFeatures) * features
    return once + _PER_ROW * len(rows) + _PER_CUBE * float(side) ** 3
