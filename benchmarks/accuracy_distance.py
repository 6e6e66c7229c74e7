"""Held-out distance to the boundary and robust accuracy, with every model's C tuned."""

import warnings
from functools import cache

import numpy as np
from accuracy_common import (
    GRID,
    capped,
    class_gap,
    mean_and_error,
    print_head,
    print_row,
    shuffled_folds,
    standardised_parts,
)
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from conicsvm import GeometricMarginSVC, boundary_distance, robust_accuracy

SETS = (
    *("iris", "wine", "glass", "vehicle", "vowel", "segment", "digits", "dna", "srbct"),
    *("ecoli", "dermatology", "anneal", "nursery"),
)
MODELS = {
    "pareto": GeometricMarginSVC(),
    "(O)": GeometricMarginSVC(method="functional"),
    "LinearSVC": LinearSVC(random_state=0),
    "logistic": LogisticRegression(max_iter=1000),
}
RADII = (
    0.0,
    0.1,
    0.25,
)  # as shares of `class_gap`, half of which reaches from a mean to a boundary


def at_cost(model, C):
    """A copy of the model with this price of errors, which logistic regression takes inverted."""
    is_inverted = isinstance(model, LogisticRegression)
    return clone(model).set_params(**{"alpha": 1 / C} if is_inverted else {"C": C})


def tuned_costs(model, X, y, rows, radii):
    """For each radius, the smallest C with the best robust accuracy over three inner folds."""
    scores = np.zeros((len(GRID), len(radii)))
    for fit, check in shuffled_folds(3).split(rows, y[rows]):
        training, held_out = standardised_parts(X, y, rows[fit], rows[check])
        for place, C in enumerate(GRID):
            fitted = at_cost(model, C).fit(*training)
            scores[place] += [robust_accuracy(fitted, *held_out, radius) for radius in radii]
    return [GRID[place] for place in scores.round(12).argmax(axis=0)]


def mean_distance(model, X, y):
    """A wrong row counts as 0, so this is the area under the curve of robust accuracy."""
    return np.where(model.predict(X) == y, boundary_distance(model, X), 0.0).mean()


def outer_fold(X, y, train, test):
    """Each model's results on the test rows, and the C that it chose for each radius."""
    train = capped(train, y)
    training, held_out = standardised_parts(X, y, train, test)
    radii = class_gap(*training) * np.array(RADII)

    @cache
    def fitted(name, C):
        return at_cost(MODELS[name], C).fit(*training)

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        costs = {name: tuned_costs(model, X, y, train, radii) for name, model in MODELS.items()}
        final = [[fitted(name, C) for C in costs[name]] for name in MODELS]
        same_cost = fitted("pareto", costs["(O)"][0])
    robust = [
        [100 * robust_accuracy(model, *held_out, r) for model, r in zip(row, radii, strict=True)]
        for row in final
    ]
    return {
        "robust": robust,
        "distance": [mean_distance(row[0], *held_out) for row in final],
        "same cost": mean_distance(same_cost, *held_out),
        "costs": list(costs.values()),
        "unverified": sum(model.status_ != "optimal" for row in final[:2] for model in row),
    }


def report(outcomes):
    """Print Markdown tables, from each set's results of `outer_fold`."""

    def means(key):
        return np.array(
            [np.mean([fold[key] for fold in each], axis=0) for each in outcomes.values()]
        )

    distances, peers = means("distance"), [name for name in MODELS if name != "(O)"]
    base = distances[:, 1]
    ratios = np.column_stack([means("same cost"), np.delete(distances, 1, axis=1)]) / base[:, None]
    print_head(
        "Mean held-out distance with C tuned for accuracy, and multiples of it",
        *("(O)", "pareto at (O)'s C", *peers),
    )
    for name, distance, row in zip(outcomes, base, ratios, strict=True):
        print_row(name, f"{distance:.2f}", *(f"{ratio:.2f}" for ratio in row))
    print_row("geometric mean", "", *(f"{ratio:.2f}" for ratio in np.exp(np.log(ratios).mean(0))))
    print_row("further than (O) on", "", *(f"{count}" for count in (ratios > 1).sum(axis=0)))

    for share, table in zip(RADII, np.moveaxis(means("robust"), 2, 0), strict=True):
        print_head(f"Robust accuracy (%) at {share:g} class gaps, with C tuned for it", *MODELS)
        for name, row in zip([*outcomes, "mean"], [*table, table.mean(axis=0)], strict=True):
            print_row(name, *(f"{score:.1f}" for score in row))
        leads = table[:, 0] - table[:, 1:].T
        if len(outcomes) > 1:
            print_row("pareto's lead", "", *map(mean_and_error, leads))
        print_row("pareto wins, loses", "", *(f"{sum(d > 1e-9)}, {sum(d < -1e-9)}" for d in leads))

    folds = [fold for each in outcomes.values() for fold in each]
    lowest = np.mean([np.equal(fold["costs"], GRID[0]) for fold in folds], axis=(0, 2))
    listed = ", ".join(f"{name} {share:.0%}" for name, share in zip(MODELS, lowest, strict=True))
    print(f"\nChoices of the smallest C: {listed}.")
    print(f"Unverified final fits: {sum(fold['unverified'] for fold in folds)}.")
