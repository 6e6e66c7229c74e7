"""The records that the compiled loops work on; `dual` defines the symbols."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conicsvm.conic.arrays import Floats, Indices, Mask

Singles = NDArray[np.float32]

DENSE, SPARSE, GRAM = 0, 1, 2


class Terms(NamedTuple):
    """A sparse matrix by rows. Indices have no sign, which spares Numba a test on each use."""

    starts: Indices
    places: Indices
    values: NDArray[Any]


class Table(NamedTuple):
    """Samples in single precision, and the `sums` by which a round has changed U so far.

    | Kind   | The samples      | A row of `sums` | A score is                      |
    |--------|------------------|-----------------|---------------------------------|
    | DENSE  | `rows`           | one score's     | a sample times that row         |
    | SPARSE | `entries`        | one feature's   | a sample times a column         |
    | GRAM   | `rows` of values | one score's     | the sample's entry in that row  |

    There is one spare score, which is 0 between uses.
    """

    kind: int
    rows: Singles
    entries: Terms
    sums: Singles


class Block(NamedTuple):
    """The samples of a round, and their active rows: those of sample t start at `first[t]`.

    A sample has its `place` in the table, its squared length, and its products with U at the
    round's start in `base`. Two samples' product is the table's, less the `along` of each, plus
    `constant`. Rows that share a slack are neighbours, and `owner` gives a row's sample. The rows
    of budget j are `charged[charged_starts[j]:charged_starts[j + 1]]`.
    """

    place: Indices
    first: Indices
    square: Floats
    base: Floats
    along: Floats
    constant: float
    owner: Indices
    template: Indices
    slack: Indices
    at_least: Floats
    cost: Floats
    weight: Floats
    charged: Indices
    charged_starts: Indices


class Model(NamedTuple):
    """The templates, the budgets and the objective.

    A template has its `mix`, its `offset` on v, its `budget` or −1, the `sign` of its mix within
    that budget, and the `curvature` mixᵀM⁻¹mix. `inverse` is M⁻¹, and `inverse_curvature` is D⁻¹.
    The intercepts are a feature of the squared length `tau`.
    """

    mix: Terms
    offset: Terms
    budget: Indices
    sign: Floats
    curvature: Floats
    budget_terms: Terms
    limits: Floats
    inverse: Floats
    is_diagonal: bool
    inverse_curvature: Floats
    cost: Floats
    tau: float
    has_shared_slacks: bool


class State(NamedTuple):
    """The multipliers α and β, and the sums that follow them. All are views of `flat`.

    `prices` ends in a 0, for the rows without a budget. `totals` are the round's changes of the
    amounts a, summed for each score, `moments` the same with each times its sample's `along`, and
    `forces` is offsetᵀα − Bᵀβ.
    """

    flat: Floats
    alpha: Floats
    prices: Floats
    totals: Floats
    moments: Floats
    forces: Floats


class Course(NamedTuple):
    """What one sweep hands to the next.

    `state` and `sums` are those before the last step of momentum. That has lasted `age` sweeps, of
    which the `calmest` changed α least. `imbalance` is each score's sum of a at the round's start.
    `travelled` sums each sweep's largest move, and a row or a sample rests until that is its `due`.
    """

    state: Floats
    sums: Singles
    age: Indices
    calmest: Floats
    intercepts: Floats
    imbalance: Floats
    travelled: Floats
    row_due: Floats
    sample_due: Floats
    cushion: float
    random: NDArray[np.uint64]


class Scratch(NamedTuple):
    """Room for one sample's `products` with U, and for the `change` of its amounts.

    `listed` holds the scores that are to be read or written, each of which has a `mark`, and
    `rows` the rows that are to be visited.
    """

    raw: Singles
    products: Floats
    change: Floats
    listed: Indices
    mark: Mask
    rows: Indices


class Merged(NamedTuple):
    """Room for a budget's `rows` at their cap, and a `table` whose one sample is their sum.

    A sparse sum is gathered in that table's dense row, where each feature in use has a `mark`.
    Their `forces` on v are summed likewise, and then go to `variables` and `listed_forces`.
    """

    rows: Indices
    table: Table
    mark: Mask
    forces: Floats
    variables: Indices
    listed_forces: Floats
