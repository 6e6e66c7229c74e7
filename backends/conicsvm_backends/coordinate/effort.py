"""What sweeps and scans cost, in the nominal seconds of `Backend.cost`.

Work is counted and not timed, so that a fit takes the same steps on any computer.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from conicsvm.conic import FactoredProgram
from conicsvm.conic.factored.kernel import KernelFeatures

from .tuning import EFFORT

_ROUND, STEERING = 1.5e-3, 3e-4  # the calls of NumPy in a round, and in a change of objective


@dataclass(frozen=True)
class Effort:
    """The cost of visiting one sample, of a sweep's other work, and of a scan."""

    visit: float
    sweep: float
    scan: float

    @classmethod
    def of(cls, program: FactoredProgram, held: float, *, is_diagonal: bool) -> Effort:
        """For sweeps over `held` samples. Unless M `is_diagonal`, a visit reads every score."""
        features, scores = program.rows.features, program.rows.templates.mix.shape[1]
        (count, width), entries = features.shape, features.entries_per_sample
        one, each = (
            (EFFORT.sparse, EFFORT.sparse_all)
            if sparse.issparse(features.X)
            else (EFFORT.dense, EFFORT.dense)
        )
        reading = 0.0 if is_diagonal else scores * (entries * each + EFFORT.score)
        if isinstance(features, KernelFeatures):  # a score is read from the sums as it stands
            width, entries, reading = int(held), held, scores * EFFORT.score
        per_entry = max(scores * each, EFFORT.fetch)
        scan = (
            _ROUND
            + EFFORT.row * len(program.rows)
            + (count + EFFORT.copies * held) * entries * per_entry
        )
        return cls(
            EFFORT.visit + EFFORT.touches * entries * one + reading,
            EFFORT.sum * width * scores,
            scan,
        )


def newton_cost(program: FactoredProgram, free: int) -> float:
    """The cost of Newton's step on so many multipliers; infinite if it needs too much memory."""
    features = program.rows.features
    entries = 0.0 if isinstance(features, KernelFeatures) else features.entries_per_sample
    each = EFFORT.per_pair + EFFORT.dense * (entries + free / 3)
    return _ROUND + each * free**2 if 0 < free <= EFFORT.most_free else np.inf


def expected_cost(program: FactoredProgram) -> float:
    """The cost of a whole solve. The more samples to a weight, the more sweeps it takes."""
    count, weights = program.rows.features.shape[0], program.core_size
    effort = Effort.of(program, count, is_diagonal=True)
    sweeps: float = EFFORT.sweeps * (1 + count / weights) ** 0.5
    return (
        EFFORT.loading + EFFORT.scans * effort.scan + sweeps * (effort.sweep + count * effort.visit)
    )
