"""What every model returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ..conic import Outcome, Status
from ..conic.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ModelResult[Point](Outcome):
    """An outcome with the classifier or surface that it is about, in the user's units.

    `point` is None if the model is infeasible or the solver gave none. `history` has one entry for
    each point on the way, if the model is a sequence of programs.
    """

    point: Point | None
    history: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(cls, outcome: Outcome, point: Point | None, **fields: Any) -> Self:
        """The result with the outcome's status and report, unless `fields` override them."""
        inherited = {name: getattr(outcome, name) for name in Outcome.__dataclass_fields__}
        return cls(point=point, **inherited | fields)


def worst[AnyOutcome: Outcome](outcomes: Iterable[AnyOutcome]) -> AnyOutcome:
    """The outcome with the gravest status, and among those the largest residual."""
    return max(outcomes, key=lambda each: (list(Status).index(each.status), each.kkt.worst))
