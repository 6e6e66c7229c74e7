"""Seeded plain programs in bad units, with planted answers, for stress.py.

Each generator builds a program whose answer is known, and `_disguised` then rescales and reorders
its rows and columns, which changes neither its status nor (but for a known factor) its optimum.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg, special
from stress_cases import Case

from conicsvm import ConeProgram, Cones, solve


def _disguised(random, A, b, c, cones, P=None, *, optimum=None, status="optimal"):
    orders = random.choice([0, 2, 5], 3)  # either way, for the rows, the columns and the objective
    rows = cones.pooled(10.0 ** (orders[0] * random.uniform(-1, 1, cones.size)))
    columns = 10.0 ** (orders[1] * random.uniform(-1, 1, len(c)))
    factor = 10.0 ** (orders[2] * random.uniform(-1, 1))
    down, across = np.arange(cones.size), random.permutation(len(c))
    random.shuffle(down[cones.zero : cones.linear])
    if P is not None:
        P = (factor * np.outer(columns, columns) * P)[np.ix_(across, across)]
    A = (np.outer(rows, columns) * A)[np.ix_(down, across)]
    program = ConeProgram(A, (rows * b)[down], (factor * columns * c)[across], cones, P)
    return Case(lambda **settings: solve(program, **settings), optimum and factor * optimum, status)


def _planted(random, *, soc=False, quadratic=False, triples=False):
    """A, b, c, the cones and P of a program with some zeros in it, and its optimal x, y and s."""
    size = random.integers(3, 15)
    blocks = tuple(random.integers(2, 6, random.integers(1, 4))) if soc else ()
    cones = Cones(int(random.integers(3)), int(random.integers(2 * size, 4 * size)), blocks)
    if triples:
        alphas = random.uniform(0.05, 0.95, random.choice([0, 0, 1, 4]))
        cones = replace(cones, exp=random.integers(0 if alphas.size else 1, 6), power=alphas)
    A = random.normal(size=(cones.size, size))
    A *= random.random(A.shape) < random.choice([0.4, 1.0])
    x = random.normal(size=size) * (random.random(size) < 0.8)
    point = random.normal(size=cones.size) + 0.7
    s = cones.project(point)
    y = s - point  # in K*, and orthogonal to s
    root = random.normal(size=(random.integers(1, size + 1), size)) * quadratic
    P = root.T @ root
    c = -P @ x - A.T @ y
    if abs(x @ P @ x / 2 + c @ x) < 0.1:  # too near 0 to compare by a ratio
        return _planted(random, soc=soc, quadratic=quadratic, triples=triples)
    return (A, A @ x + s, c, cones, P), (x, y, s)


def _any_planted(random, **kind):
    return _planted(random, soc=random.random() < 0.3, quadratic=random.random() < 0.3, **kind)


def _optimum(parts, x):
    _, _, c, _, P = parts
    return x @ P @ x / 2 + c @ x


def _rescaled_optimum(random, **kind):
    parts, (x, _, _) = _planted(random, **kind)
    return _disguised(random, *parts, optimum=_optimum(parts, x))


def rescaled_lp(random):
    return _rescaled_optimum(random)


def rescaled_qp(random):
    return _rescaled_optimum(random, quadratic=True)


def rescaled_socp(random):
    return _rescaled_optimum(random, soc=True, quadratic=random.random() < 0.3)


def rescaled_infeasible(random, **kind):
    (A, b, c, cones, P), (_, y, _) = _any_planted(random, **kind)
    # One more inequality contradicts the combination y of the others.
    A, b = (
        np.insert(A, cones.zero, -y @ A, axis=0),
        np.insert(b, cones.zero, -y @ b - random.uniform(0.1, 1)),
    )
    cones = replace(cones, nonneg=cones.nonneg + 1)
    return _disguised(random, A, b, c, cones, P, status="infeasible")


def rescaled_unbounded(random, **kind):
    (A, b, c, cones, P), _ = _any_planted(random, **kind)
    # One more variable undoes a direction of the others, up to a point of the cone, at a profit.
    along, inside = random.normal(size=len(c)), cones.project(random.normal(size=cones.size))
    A, c = np.column_stack([A, -A @ along - inside]), np.append(c, -c @ along - 1)
    undo = np.column_stack([np.eye(len(along)), -along])
    P = undo.T @ P @ undo
    return _disguised(random, A, b, c, cones, (P + P.T) / 2, status="unbounded")


def triples_optimal(random):
    """Exponential and power cones beside the others."""
    return _rescaled_optimum(random, soc=True, quadratic=random.random() < 0.3, triples=True)


def triples_infeasible(random):
    return rescaled_infeasible(random, triples=True)


def triples_unbounded(random):
    return rescaled_unbounded(random, triples=True)


def steep_exponential(random):
    """One cone whose rows differ by up to 1e13, so that false answers lie very close to it."""
    power, kind = random.uniform(3, 30) * random.choice([-1, 1]), random.integers(4)
    cone, cones = [[-1, 0], [0, 0], [0, -1]], Cones(nonneg=2, exp=1)  # exp(x) ≤ z
    if kind == 0:  # the least z with x ≥ power, which resembles infeasibility
        power = abs(power)  # an optimum far below all the data is judged as 0, not by a ratio
        A, b = np.array([[-1, 0], [0, -1], *cone]), np.array([-power, 0, 0, 1, 0])
        return _disguised(random, A, b, np.array([0, 1]), cones, optimum=np.exp(power))
    if kind == 1:  # the most of x − z / exp(power), which resembles a ray
        A, b = np.array([[-1, 0], [0, -1], *cone]), np.array([50, 0, 0, 1, 0])
        return _disguised(random, A, b, np.array([-1, np.exp(-power)]), cones, optimum=1 - power)
    # z ≤ exp(power), and a bound on x just beyond the cone: an idle one, or one that cannot be met.
    side = 1 if kind == 2 else -1
    A, b = (
        np.array([[side, 0], [0, 1], *cone]),
        np.array([side * (power + 1), np.exp(power), 0, 1, 0]),
    )
    known = {"optimum": -power} if kind == 2 else {"status": "infeasible"}
    return _disguised(random, A, b, np.array([-1, 0]), cones, **known)


def softmax(random):
    """The most of entropy plus aᵀp over distributions p, of which most entries may be next to 0."""
    size = random.integers(2, 40)
    a = random.normal(size=size) * random.choice([1, 10, 100])
    # The variables are p and then each entry's entropy t, with (t, p, 1) in the cone.
    A = np.hstack([np.kron(np.eye(size), np.c_[row]) for row in ([0, -1, 0], [-1, 0, 0])])
    A, b = np.vstack([np.repeat([1, 0], size), A]), np.r_[1, np.tile([0, 0, 1], size)]
    c, cones = -np.r_[a, np.ones(size)], Cones(zero=1, exp=size)
    return _disguised(random, A, b, c, cones, optimum=-special.logsumexp(a))


def chain(random):
    """Each variable is some times the last, so that the two ends differ by up to 1e36."""
    size = random.integers(10, 61)
    ratios = random.uniform(1.5, 4, size - 1)
    A, first, cones = np.diag(ratios, -1) - np.eye(size), np.eye(size)[0], Cones(nonneg=size)
    if random.random() < 0.5:  # the least x₀ ≥ 1 with xᵢ₊₁ ≥ rxᵢ, which resembles infeasibility
        return _disguised(random, A, -first, first, cones, optimum=1.0)
    # The largest end with x₀ ≤ 1 and xᵢ₊₁ ≤ rxᵢ, which resembles a ray.
    return _disguised(random, -A, first, -first[::-1], cones, optimum=-ratios.prod())


def _with_variable(random, cost, column, bounds):
    """A planted program and its optimum, with one more variable that has its own inequalities."""
    (A, b, c, cones, P), (x, _, _) = _any_planted(random)
    optimum, places = _optimum((A, b, c, cones, P), x), [cones.zero] * len(bounds)
    A = np.insert(np.pad(A, [(0, 0), (0, 1)]), places, 0.0, axis=0)
    A[cones.zero : cones.zero + len(bounds), -1] = column
    cones = replace(cones, nonneg=cones.nonneg + len(bounds))
    b, c, P = np.insert(b, places, bounds), np.append(c, cost), linalg.block_diag(P, 0.0)
    return (A, b, c, cones, P), optimum


def tiny_cost(random):
    """A variable with a tiny cost, which may go very far or without end."""
    cost, gain = 10.0 ** -random.uniform(6, 12), random.uniform(100, 200)
    if random.random() < 0.5:
        parts, optimum = _with_variable(random, -cost, [-1.0, cost / gain], [0.0, 1.0])
        return _disguised(random, *parts, optimum=optimum - gain)
    one_sided = random.integers(2)
    parts, _ = _with_variable(random, cost, [1.0] * one_sided, [1.0] * one_sided)
    return _disguised(random, *parts, status="unbounded")


def tiny_box(random):
    """A variable between two tiny bounds, which may be the wrong way round."""
    width, empty = 10.0 ** -random.uniform(6, 12), random.random() < 0.6
    low, high = (2 * width, width) if empty else (width, 2 * width)
    cost = random.choice([0.0, 1.0])
    parts, optimum = _with_variable(random, cost, [-1.0, 1.0], [-low, high])
    if empty:
        return _disguised(random, *parts, status="infeasible")
    return _disguised(random, *parts, optimum=optimum + cost * low)


def coupled_tiny_box(random):
    """An empty tiny box on a variable that is in ordinary rows too, so that no units suit it."""
    width = 10.0 ** -random.uniform(5, 9)
    (A, b, c, cones, P), _ = _with_variable(random, 1.0, [-1.0, 1.0], [-2 * width, width])
    A[cones.zero + 2 : cones.linear, -1] = -random.random(cones.nonneg - 2)
    return _disguised(random, A, b, c, cones, P, status="infeasible")


def _sparse_planted(random):
    """A planted LP or QP like the public ones: few entries a row, and b and c mostly 0."""
    size = random.integers(20, 60)
    rows = size // 2
    x = random.uniform(0.5, 2, size) * (random.random(size) < 0.3)
    x[0] = 1.0
    E = random.normal(size=(rows, size)) * (random.random((rows, size)) < 3 / size)
    E[np.arange(size) % rows, np.arange(size)] = random.choice([-1.0, 1.0], size)
    A = np.vstack([E, -np.eye(size)])
    y = np.r_[
        random.normal(size=rows) * (random.random(rows) < 0.2),
        random.random(size) * (x == 0) * (random.random(size) < 0.5),
    ]
    curved = np.arange(size) < random.choice([0, 3, size // 2])
    P = np.diag(random.uniform(0.5, 2, size) * curved)
    parts = A, np.r_[E @ x, np.zeros(size)], -P @ x - A.T @ y, Cones(rows, size), P
    return (parts, x) if abs(_optimum(parts, x)) > 0.1 else _sparse_planted(random)


def _with_noise(random, parts, where):
    """The parts, with rounding noise in place of some zeros of those named in `where`."""
    A, b, c, cones, P = parts
    level, share = 10.0 ** random.uniform(-18, -15), random.choice([0.1, 0.5, 1.0])

    def noisy(name, values):
        is_hit = (name in where) & (values == 0) & (random.random(values.shape) < share)
        return values + level * random.normal(size=values.shape) * is_hit

    # A row of nothing but noise would be a real constraint in other units.
    is_filled = A.any(axis=1)
    A, b = noisy("A", A) * is_filled[:, None], np.where(is_filled, noisy("b", b), b)
    root = noisy("P", np.zeros(P.shape))
    return A, b, noisy("c", c), cones, P + root.T @ root / (level * len(c))


def noisy_optimum(random, where):
    """A planted optimum, with noise in those of A, b, c and P that `where` names."""
    if random.random() < 0.7:
        parts, x = _sparse_planted(random)
    else:
        parts, (x, _, _) = _any_planted(random)
    return _disguised(random, *_with_noise(random, parts, where), optimum=_optimum(parts, x))


def noise_in_A(random):
    return noisy_optimum(random, "A")


def noise_in_b(random):
    return noisy_optimum(random, "b")


def noise_in_c(random):
    return noisy_optimum(random, "c")


def noise_in_P(random):
    return noisy_optimum(random, "P")


def noise_everywhere(random):
    return noisy_optimum(random, "AbcP")


def noisy_infeasible(random):
    """Noise must not hide a real contradiction: some variables, all at least 0, sum to −1."""
    (A, b, c, cones, P), _ = _sparse_planted(random)
    A, b = np.vstack([A, np.arange(len(c)) < 3]), np.append(b, -1.0)
    parts = A, b, c, replace(cones, nonneg=cones.nonneg + 1), P
    return _disguised(random, *_with_noise(random, parts, "bcP"), status="infeasible")


# How often each kind is drawn.
KINDS = {
    **dict.fromkeys([rescaled_lp, rescaled_qp, rescaled_socp], 6),
    **dict.fromkeys([rescaled_infeasible, rescaled_unbounded, chain, tiny_cost, tiny_box], 4),
    coupled_tiny_box: 2,
    **dict.fromkeys([triples_optimal, steep_exponential], 6),
    **dict.fromkeys([triples_infeasible, triples_unbounded, softmax], 3),
    **dict.fromkeys([noise_in_A, noise_in_b, noise_in_c, noise_in_P, noise_everywhere], 3),
    noisy_infeasible: 2,
}
