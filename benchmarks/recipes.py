"""Time the recipes of docs/recipes.md beside the same formulas in CVXPY, with Clarabel."""

import argparse
import re
from pathlib import Path
from time import perf_counter

import cvxpy as cp
import numpy as np
from datasets import load, standardised

PAGE = Path(__file__).parents[1] / "docs" / "recipes.md"


def others(y):
    """1 for each sample and each class but its own."""
    return 1 - np.eye(y.max() + 1)[y]


def pairwise_hinges(scores, y):
    own = cp.sum(cp.multiply(1 - others(y), scores), axis=1, keepdims=True)
    return cp.sum(cp.multiply(others(y), cp.pos(1 - own + scores)))


def sparse_svm(W, b, scores, y, C):
    return cp.sum(cp.abs(W)) + C * pairwise_hinges(scores, y), []


def group_sparse_svm(W, b, scores, y, C):
    return cp.sum(cp.norm(W, axis=0)) + C * pairwise_hinges(scores, y), []


def lee_lin_wahba(W, b, scores, y, C):
    loss = cp.sum(cp.multiply(others(y), cp.pos(scores + 1 / y.max())))
    return cp.sum_squares(W) / 2 + C * loss, [cp.sum(W, axis=0) == 0, cp.sum(b) == 0]


def margins(scores, y):
    return cp.multiply(2 * y - 1, scores[:, 0])


def robust_svm(W, b, scores, y, C):
    loss = cp.sum(cp.pos(1 - margins(scores, y) + 0.1 * cp.norm(W[0])))
    return cp.sum_squares(W) / 2 + C * loss, []


def dwd(W, b, scores, y, C):
    slack = cp.Variable(y.size, nonneg=True)
    return cp.sum(cp.inv_pos(margins(scores, y) + slack) + C * slack), [cp.norm(W[0]) <= 1]


def logistic_regression(W, b, scores, y, C):
    return cp.sum_squares(W) / 2 + C * cp.sum(cp.logistic(-margins(scores, y))), []


MULTICLASS = [sparse_svm, group_sparse_svm, lee_lin_wahba]
BINARY = [robust_svm, dwd, logistic_regression]


def in_cvxpy(formula, X, y, C):
    """The problem, and its variables W and b."""
    count = 1 if formula in BINARY else y.max() + 1
    W, b = cp.Variable((count, X.shape[1])), cp.Variable((1, count))
    objective, constraints = formula(W, b, X @ W.T + np.ones((y.size, 1)) @ b, y, C)
    return cp.Problem(cp.Minimize(objective), constraints), W, b


def load_recipes():
    """What the page defines, by name."""
    namespace = {}
    examples = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.S | re.M)
    exec("\n".join(examples[:-1]), namespace)  # the last is a grid search
    return namespace


def race(recipe, formula, X, y, repeats):
    """Our least time and CVXPY's, from the data to the optimum, and the optima's difference."""
    ours, theirs = [], []
    for _ in range(repeats):
        started = perf_counter()
        found = recipe(X, y, 1.0)[2].objective
        between = perf_counter()
        expected = in_cvxpy(formula, X, y, 1.0)[0].solve("CLARABEL")
        ours.append(between - started)
        theirs.append(perf_counter() - between)
    return min(ours), min(theirs), abs(found / expected - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["wdbc", "vehicle", "segment"])
    parser.add_argument("--data", help="a folder of further data sets")
    parser.add_argument("--repeats", type=int, default=3)
    args, recipes = parser.parse_args(), load_recipes()
    for name in args.sets:
        X, labels = load(name, args.data)
        X, y = standardised(X), np.unique(labels, return_inverse=True)[1]
        for formula in MULTICLASS + BINARY:
            classes = y % 2 if formula in BINARY else y
            ours, theirs, error = race(recipes[formula.__name__], formula, X, classes, args.repeats)
            times = f"{1e3 * ours:7.0f} ms, CVXPY {1e3 * theirs:7.0f} ms"
            print(f"{name:<10} {formula.__name__:<20} {times}, optima differ by {error:.0e}")


if __name__ == "__main__":
    main()
