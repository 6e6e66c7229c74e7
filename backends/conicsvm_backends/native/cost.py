"""Which programs with sample rows suit the backend, and what a solve is likely to cost."""

import numpy as np

from conicsvm.conic import FactoredProgram
from conicsvm.conic.factored.kernel import KernelFeatures
from conicsvm.conic.factored.locality import Locality
from conicsvm.conic.runtime.memory import installed_bytes

from .tuning import COST


def suits_dense_algebra(program: FactoredProgram) -> bool:
    """Whether the Newton system reduces to a dense one that is smaller than a sparse factor."""
    templates, sides = program.rows.templates, program.cones.psd
    if sides:
        return (
            max(sides) <= COST.largest_side and program.core_size <= COST.largest_semidefinite_core
        )
    others = templates.offset.shape[1]
    weights = program.core_size - others
    if others <= max(COST.few_variables, COST.others_per_group * len(templates.group_mix)):
        return True
    if weights > max(COST.many_weights, COST.weights_per_row * len(program.rows)):
        # A penalty that separates by feature needs no factor of the weights.
        return Locality(program).separated() is not None
    return bool(others <= COST.others_per_weight * weights)


def interior_point_cost(program: FactoredProgram, binding: int | None) -> float:
    """The cost, by the smaller of the variables and the kept rows; infinite if it cannot fit."""
    rows = program.rows
    weights = program.core_size - rows.templates.offset.shape[1]
    likely = max(rows.features.shape[0], COST.binding_share * len(rows))
    side = min(weights, len(rows), COST.kept_per_binding * (binding or likely))
    side = program.core_size if program.cones.psd else side
    if COST.bytes_per_entry * side**2 > installed_bytes():
        return np.inf
    features = COST.kernel_calls + COST.per_spanned * rows.features.shape[0] * side**2
    once = COST.calls + isinstance(rows.features, KernelFeatures) * features
    return once + COST.per_row * len(rows) + COST.per_cube * float(side) ** 3
