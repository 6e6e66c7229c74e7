"""The multiclass models as an expert would write them in CVXPY, and the routes that solve them."""

from itertools import combinations

import cvxpy as cp
import numpy as np
from scipy import sparse

# Name: the solver, and the settings to try in turn until the objective is right.
_SCS_ACCURACIES = [{"eps_abs": eps, "eps_rel": eps} for eps in (1e-5, 1e-7)]
ROUTES = {
    "PIQP sparse": ("PIQP", [{"backend": "sparse"}]),
    "PIQP dense": ("PIQP", [{"backend": "dense"}]),
    "SCS dense": ("SCS", [{"linear_solver": "cpu_dense", **eps} for eps in _SCS_ACCURACIES]),
    "SCS sparse": ("SCS", [{"linear_solver": "qdldl", **eps} for eps in _SCS_ACCURACIES]),
    "Clarabel faer": ("CLARABEL", [{"direct_solve_method": "faer", "max_threads": 1}]),
    "Clarabel qdldl": ("CLARABEL", [{"direct_solve_method": "qdldl"}]),
    "ECOS": ("ECOS", [{}]),
    "QOCO": ("QOCO", [{}]),
}


class _Scores:
    """All weights and biases as one vector u, with the last class at 0, and sparse maps from it.

    CVXPY compiles this form several times faster than one with a weight matrix.
    """

    def __init__(self, X, y):
        self.classes = np.unique(y)
        count, width = self.classes.size, X.shape[1]
        pairs = list(combinations(range(count), 2))
        mix = sparse.csr_array([(np.eye(count)[p] - np.eye(count)[q])[:-1] for p, q in pairs])
        Z = sparse.hstack([sparse.csr_array(X), np.ones((len(y), 1))], format="csr")
        members = [Z[y == label] for label in self.classes]
        blocks = [
            sparse.kron(mix[[pair]], sparse.vstack([members[p], -members[q]]), "csr")
            for pair, (p, q) in enumerate(pairs)
        ]
        self.u = cp.Variable((count - 1) * (width + 1))
        self.leads = sparse.vstack(blocks, format="csr")
        self.pair = np.repeat(np.arange(len(pairs)), [block.shape[0] for block in blocks])
        self.differences = sparse.kron(mix, sparse.eye_array(width, width + 1), "csr")

    def within(self, bounds, factors):
        """The cones factor · ‖w^p − w^q‖ ≤ bound."""
        width = self.differences.shape[0] // len(factors)
        scaled = sparse.diags_array(np.repeat(factors, width)) @ self.differences
        return cp.SOC(bounds, cp.reshape(scaled @ self.u, (len(factors), width), order="C"), axis=1)

    def separated(self, sigma, budgets):
        """Every lead is at least its pair's σ, less slacks within the pair's budget."""
        owner = sparse.eye_array(len(budgets), format="csr")[self.pair]
        shortfall, soft = owner @ sigma - self.leads @ self.u, np.flatnonzero(budgets[self.pair])
        if not soft.size:
            return [shortfall <= 0]
        xi = cp.Variable(soft.size, nonneg=True)
        spread = sparse.eye_array(self.pair.size, format="csc")[:, soft]
        return [shortfall <= spread @ xi, owner[soft].T @ xi <= cp.multiply(budgets, sigma)]


def all_together(X, y, C, solver):
    scores = _Scores(X, y)
    D, leads = scores.differences, scores.leads @ scores.u
    if solver == "ECOS":  # it takes no P, and CVXPY would have to factor one
        objective = cp.sum_squares(D @ scores.u)
    else:
        objective = cp.quad_form(scores.u, (D.T @ D).tocsc(), assume_PSD=True)
    if C is None:
        return cp.Problem(cp.Minimize(objective), [leads >= 1])
    return cp.Problem(cp.Minimize(objective + scores.classes.size * C * cp.sum(cp.pos(1 - leads))))


def epsilon_constraint(X, y, epsilon, solver):
    """(ε-P2) for the first pair; the optimum is 1 / its margin."""
    scores, norm, others = _Scores(X, y), cp.Variable(1), cp.Variable(len(epsilon) - 1)
    cones = scores.within(cp.hstack([norm, others]), np.append(1.0, epsilon[1:] * (1 - 1e-8)))
    rows = scores.separated(cp.hstack([np.ones(1), others]), np.zeros(len(epsilon)))
    return cp.Problem(cp.Minimize(norm), [others >= 1e-3, cones, *rows])


def benson(X, y, start, solver):
    """The step that `Benson` takes from the result `start`, at its first price."""
    scores, levels, count = _Scores(X, y), start.point.sigma, len(start.pairs)
    sigma, gain, loss = (cp.Variable(count, nonneg=True) for _ in range(3))
    cones = scores.within(sigma - gain + loss, start.margins / levels)
    rows = scores.separated(cp.multiply(levels, sigma), start.budgets)
    weights = np.array([pair not in start.indistinct_pairs for pair in start.pairs], dtype=float)
    objective = cp.Maximize(weights @ gain - 30 * cp.sum(loss))
    return cp.Problem(objective, [cp.sum(sigma) == count, sigma >= 0.02, cones, *rows])
