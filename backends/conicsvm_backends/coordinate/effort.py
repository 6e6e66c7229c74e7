"""What sweeps and scans cost, in the nominal seconds of `Backend.cost`.

Work is counted and not timed, so that a fit takes the same steps on any computer.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from conicsvm.conic import FactoredProgram
from conicsvm.conic.factored.kernel import KernelFeatures

# Seconds for one multiplication: in a dense sweep or scan, in a sparse one, and in a sparse pass
# over all the scores at once, which uses vector instructions.
_DENSE, _SPARSE, _SPARSE_ALL = 6e-11, 1.5e-9, 2e-10
_VISIT, _ROW, _SUM = 8e-8, 1.2e-8, 3e-10  # to visit a sample, to scan a row, to extrapolate a sum
_SCORE, _FETCH = 3e-9, 6e-10  # to finish a score, and to fetch an entry from memory
_ROUND, STEERING = 1.5e-3, 3e-4  # the calls of NumPy in a round, and in a change of objective
_COPIES = 3  # passes over the held samples in a round, to sum them and to copy them
_SCANS, _SWEEPS = 12, 100  # of a solve on wide data
_LOADING = 0.03  # a share of the time to import Numba, which a small fit would never repay
_PER_PAIR, _MOST_FREE = 4e-8, 3000  # of rows in a Newton step, which holds four numbers for each
_TOUCHES = 5  # the reads and writes of a typical visit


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
        one, each = (_SPARSE, _SPARSE_ALL) if sparse.issparse(features.X) else (_DENSE, _DENSE)
        reading = 0.0 if is_diagonal else scores * (entries * each + _SCORE)
        if isinstance(features, KernelFeatures):  # a score is read from the sums as it stands
            width, entries, reading = int(held), held, scores * _SCORE
        per_entry = max(scores * each, _FETCH)
        scan = _ROUND + _ROW * len(program.rows) + (count + _COPIES * held) * entries * per_entry
        return cls(_VISIT + _TOUCHES * entries * one + reading, _SUM * width * scores, scan)


def newton_cost(program: FactoredProgram, free: int) -> float:
    """The cost of Newton's step on so many multipliers; infinite if it needs too much memory."""
    features = program.rows.features
    entries = 0.0 if isinstance(features, KernelFeatures) else features.entries_per_sample
    each = _PER_PAIR + _DENSE * (entries + free / 3)
    return _ROUND + each * free**2 if 0 < free <= _MOST_FREE else np.inf


def expected_cost(program: FactoredProgram) -> float:
    """The cost of a whole solve. The more samples to a weight, the more sweeps it takes."""
    count, weights = program.rows.features.shape[0], program.core_size
    effort = Effort.of(program, count, is_diagonal=True)
    sweeps: float = _SWEEPS * (1 + count / weights) ** 0.5
    return _LOADING + _SCANS * effort.scan + sweeps * (effort.sweep + count * effort.visit)
