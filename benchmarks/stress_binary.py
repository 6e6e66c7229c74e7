"""Seeded programs with binaries in bad units, for stress.py. The answers are by enumeration."""

from itertools import product

import numpy as np
from stress_cases import Case

from conicsvm import Assembler, solve
from conicsvm.conic import BinaryProgram


def _choices(count):
    return np.array(list(product([0.0, 1.0], repeat=count)))


def _units(random, orders, size=None):
    return 10.0 ** random.uniform(-orders, orders, size)


def _case(model, binaries, optimum):
    program = BinaryProgram(model.build(), binaries)
    return Case(lambda **settings: solve(program, **settings), optimum)


def _knapsack(random, values, row_orders=0):
    """Items whose sizes in a few respects are close to their worth, so that choices nearly tie."""
    sizes = random.uniform(1, 2, values.size) + random.uniform(0, 0.1, (random.integers(1, 4), 1))
    sizes = sizes * random.uniform(0.95, 1.05, sizes.shape)
    values, rooms = values * sizes[0], sizes.sum(axis=1) * random.uniform(0.3, 0.6)
    model, choices = Assembler(), _choices(values.size)
    taken = model.variable(values.size)
    model.require((rooms - sizes @ taken) * _units(random, row_orders, rooms.size) >= 0)
    model.minimize(-taken @ values)
    fitting = choices[(choices @ sizes.T <= rooms).all(axis=1)]
    return _case(model, taken, -(fitting @ values).max())


def _values(random):
    return random.uniform(0.9, 1.1, random.integers(6, 13))


def scaled_binary_costs(random):
    return _knapsack(random, _values(random) * _units(random, 12))


def scaled_binary_rows(random):
    return _knapsack(random, _values(random) * _units(random, 9), row_orders=12)


def uneven_binary_costs(random):
    """A penalty that is never paid dwarfs the costs that decide, and one cost may be mere noise."""
    values = _values(random)
    values[0] *= -(10.0 ** random.uniform(3, 12))
    values[1] *= random.choice([1, 1e-16])
    return _knapsack(random, values * _units(random, 6) / 1e3)


def fixed_charges(random):
    """Plants cost something to open and something for each unit, and each has units of its own."""
    count = random.integers(4, 9)
    charges, prices, capacities = random.uniform(1, 2, (3, count))
    prices.sort()
    demand, factor = capacities.sum() * random.uniform(0.3, 0.7), _units(random, 8)
    model, choices = Assembler(), _choices(count)
    opened = model.variable(count)
    made = model.variable(count) * _units(random, random.choice([0, 9]), count)
    model.require(made >= 0, made <= opened * capacities, made.sum() == demand)
    model.minimize((opened @ charges + made @ prices) * factor)
    # The open plants are filled from the cheapest on.
    offered = choices * capacities
    used = np.diff(np.minimum(offered.cumsum(axis=1), demand), prepend=0.0)
    totals = (choices @ charges + used @ prices)[offered.sum(axis=1) >= demand]
    return _case(model, opened, totals.min() * factor)


# How often each kind is drawn.
KINDS = dict.fromkeys(
    [scaled_binary_costs, scaled_binary_rows, uneven_binary_costs, fixed_charges], 3
)
