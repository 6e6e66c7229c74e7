"""The multiclass models as an expert would write them in CVXPY, and the routes that solve them."""

from itertools import combinations

import cvxpy as cp
import numpy as np

# Name: the solver, and the settings to try in turn until the objective is right.
_SCS_ACCURACIES = [{"eps_abs": eps, "eps_rel": eps} for eps in (1e-5, 1e-7)]
ROUTES = {
    "SCS dense": ("SCS", [{"linear_solver": "cpu_dense", **eps} for eps in _SCS_ACCURACIES]),
    "SCS sparse": ("SCS", [{"linear_solver": "qdldl", **eps} for eps in _SCS_ACCURACIES]),
    "Clarabel faer": ("CLARABEL", [{"direct_solve_method": "faer", "max_threads": 1}]),
    "Clarabel qdldl": ("CLARABEL", [{"direct_solve_method": "qdldl"}]),
    "ECOS": ("ECOS", [{}]),
    "PIQP sparse": ("PIQP", [{"backend": "sparse"}]),
    "PIQP dense": ("PIQP", [{"backend": "dense"}]),
    "QOCO": ("QOCO", [{}]),
}


class _Scores:
    """One weight vector per class, the last held at 0, and each pair's signed score differences."""

    def __init__(self, X, y):
        self.classes = np.unique(y)
        count = self.classes.size
        weights, bias = cp.Variable((count - 1, X.shape[1])), cp.Variable(count - 1)
        pairs = list(combinations(range(count), 2))
        mix = np.array([np.eye(count)[p] - np.eye(count)[q] for p, q in pairs])[:, :-1]
        self.differences = mix @ weights
        members = [X[y == label] for label in self.classes]
        self.leads = []
        for row, (p, q) in zip(mix, pairs, strict=True):
            w, b = row @ weights, row @ bias
            self.leads.append(cp.hstack([members[p] @ w + b, -(members[q] @ w + b)]))

    def separated(self, sigma, budgets):
        return [
            cp.sum(cp.pos(sigma[pair] - lead)) <= budget * sigma[pair]
            if budget
            else lead >= sigma[pair]
            for pair, (lead, budget) in enumerate(zip(self.leads, budgets, strict=True))
        ]


def all_together(X, y, C=None):
    scores = _Scores(X, y)
    leads, objective = cp.hstack(scores.leads), cp.sum_squares(scores.differences)
    if C is None:
        return cp.Problem(cp.Minimize(objective), [leads >= 1])
    return cp.Problem(cp.Minimize(objective + scores.classes.size * C * cp.sum(cp.pos(1 - leads))))


def epsilon_constraint(X, y, epsilon):
    """(ε-P2) for the first pair; the optimum is 1 / its margin."""
    scores = _Scores(X, y)
    sigma = cp.Variable(len(epsilon))
    widths = cp.norm(scores.differences[1:], axis=1)
    constraints = [
        sigma[0] == 1,
        sigma >= 1e-3,
        cp.multiply(epsilon[1:] * (1 - 1e-8), widths) <= sigma[1:],
    ]
    objective = cp.Minimize(cp.norm(scores.differences[0]))
    return cp.Problem(objective, constraints + scores.separated(sigma, np.zeros(len(epsilon))))


def benson(X, y, start):
    """The step that `Benson` takes from the result `start`, at its first price."""
    scores, levels, count = _Scores(X, y), start.measured.levels, len(start.pairs)
    sigma, gain, loss = (cp.Variable(count, nonneg=True) for _ in range(3))
    widths = cp.multiply(start.margins / levels, cp.norm(scores.differences, axis=1))
    constraints = [cp.sum(sigma) == count, sigma >= 0.02, widths <= sigma - gain + loss]
    weights = np.array([pair not in start.indistinct_pairs for pair in start.pairs], dtype=float)
    objective = cp.Maximize(weights @ gain - 30 * cp.sum(loss))
    return cp.Problem(
        objective, constraints + scores.separated(cp.multiply(levels, sigma), start.budgets)
    )
