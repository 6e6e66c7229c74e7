"""Whether an extension's constraints can be met at all, and whether a given start meets them."""

import numpy as np

from ..conic import Solver, Status
from .classifier import Classifier
from .errors import NoClassifierError
from .formulation import Formulation
from .training_set import TrainingSet

# A start this near to a classifier that meets the constraints, for its size, is a solver's answer.
_SOLVER_ERROR = 1e-5


def unless_satisfiable(solver: Solver, data: TrainingSet) -> NoClassifierError | None:
    """The error for an extension whose constraints contradict each other, or else None."""
    if data.extension is None:
        return None
    if solver.run(Formulation(data, data.unit).program).status != Status.INFEASIBLE:
        return None
    return NoClassifierError(
        "No classifier meets the constraints of extend, whatever the data. Note that coef and "
        "intercept sum to zero over the classes."
    )


def require_compliant(solver: Solver, data: TrainingSet, start: Classifier) -> None:
    """Refuse a start that breaks the extension's constraints, since widening may return it.

    The constraints may involve variables of their own, so it takes a solve to tell.
    """
    if (extension := data.extension) is None:
        return
    formulation, units = Formulation(data, data.unit), extension.classifier_units
    given = np.append(start.coef[:, extension.columns], start.intercept) / units
    size = np.linalg.norm(np.append(given, start.coef * data.unit))
    assembler, classifier = formulation.assembler, formulation.extension_variables[: units.size]
    gap = assembler.norm(classifier / units - given / size)
    assembler.minimize(gap, unit=1.0)
    if solver.run(formulation.program).kkt.proves_at_least(_SOLVER_ERROR):
        raise ValueError(
            "The start breaks the constraints of extend. Start from a result with the same extend."
        )
