"""The rough solution from which the working set is chosen."""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale

from conicsvm import AllTogether, solve
from conicsvm.conic.working_set.rounds import rough_solution


def test_it_is_near_the_optimum_of_a_tall_noisy_table_with_rare_categories():
    X, y = make_classification(12_000, 8, n_informative=6, n_classes=5, random_state=0)
    category = np.minimum(np.random.default_rng(0).geometric(0.4, y.size), 16)
    y = np.where(category > 6, category % 5, y)
    one_hot = category[:, None] == np.arange(2, 17)
    program = AllTogether(scale(np.hstack([X, one_hot])), y, C=1.0).program
    rough, shortfall = rough_solution(program)
    hinges = program.slacks.cost @ program.slacks.needed(shortfall)
    objective = rough.u @ program.core.quadratic_times(rough.u) / 2 + hinges
    assert objective < 1.01 * solve(program).objective
