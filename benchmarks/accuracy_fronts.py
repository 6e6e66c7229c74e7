"""The open experiment of Tatsumi et al.: how well the different points of a front generalise."""

import warnings
from functools import partial

import numpy as np
from accuracy_common import (
    capped,
    class_gap,
    mean_and_error,
    print_head,
    print_row,
    standardised_parts,
)
from accuracy_distance import MODELS, RADII, tuned_costs
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from conicsvm import choose_point, pareto_front, robust_accuracy, score_points

SETS = ("iris", "wine", "vehicle", "dna", "srbct", "ecoli", "dermatology", "anneal", "nursery")
POINTS = 20
COLUMNS = ("(O)", "pareto", "worst", "mean", "best", "compromise", "chosen")
_LEAST_CHANGE = 0.01  # a margin that varies less over the front is ranked by the solver's noise


def pair_errors(classifier, X, y):
    """For each pair, the share of its two classes' rows on the wrong side of its hyperplane."""
    scores, members = classifier.decision_function(X), [y == label for label in classifier.classes]
    errors = []
    for p, q in zip(*np.triu_indices(len(members), 1), strict=True):
        rows = members[p] | members[q]
        errors.append(np.mean((scores[rows, p] >= scores[rows, q]) != members[p][rows]))
    return errors


def correlations(margins, errors):
    """Spearman's ρ of each row of margins with its row of errors, where both vary."""
    return [
        spearmanr(widths, wrong).statistic
        for widths, wrong in zip(margins, errors, strict=True)
        if np.ptp(wrong) > 0 and np.ptp(widths) > _LEAST_CHANGE * widths.max()
    ]


def outer_fold(X, y, train, test):
    """Trace a front on three quarters of the training part, and choose a point on the rest."""
    train = capped(train, y)
    fit, check = train_test_split(train, test_size=0.25, stratify=y[train], random_state=0)
    training, validation, held_out = standardised_parts(X, y, fit, check, test)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        (C,) = tuned_costs(MODELS["(O)"], X, y, fit, [0.0])
        plain = [clone(MODELS[name]).set_params(C=C).fit(*training) for name in COLUMNS[:2]]
    front = pareto_front(*training, C=C, n_points=POINTS, progress=False)

    def row(radius):
        scorer = partial(robust_accuracy, radius=radius)
        scores = score_points(front, *held_out, scorer)
        picked = [front.compromise().index, choose_point(front, *validation, scorer).index]
        own = [scorer(model, *held_out) for model in plain]
        return 100 * np.array([*own, scores.min(), scores.mean(), scores.max(), *scores[picked]])

    counted = ~front.indistinct
    margins = front.margins[:, counted]
    errors = np.array([pair_errors(each, *held_out) for each in front.classifiers])[:, counted]
    return {
        "accuracy": row(0.0),
        "robust": row(RADII[-1] * class_gap(*training)),
        "across pairs": correlations(margins, errors),
        "along the front": correlations(margins.T, errors.T),
        "verified": front.verified,
    }


def report(outcomes):
    """Print Markdown tables, from each set's results of `outer_fold`."""
    titles = {
        "accuracy": "Accuracy (%)",
        "robust": f"Robust accuracy (%) at {RADII[-1]} class gaps",
    }
    for key, title in titles.items():
        print_head(f"{title} of the points of a front", *COLUMNS)
        table = np.array([np.mean([fold[key] for fold in each], 0) for each in outcomes.values()])
        for name, row in zip([*outcomes, "mean"], [*table, table.mean(axis=0)], strict=True):
            print_row(name, *(f"{score:.1f}" for score in row))
        if len(outcomes) > 1:
            print_row("lead over (O)", "", *map(mean_and_error, table[:, 1:].T - table[:, 0]))

    kinds = ("across pairs", "along the front")
    print_head(
        "Mean rank correlation of margins with test errors (cases)", *kinds, "verified points"
    )
    for name, folds in outcomes.items():
        *found, verified = (
            np.concatenate([fold[key] for fold in folds]) for key in (*kinds, "verified")
        )
        cells = [f"{each.mean():.2f} ({each.size})" if each.size else "–" for each in found]
        print_row(name, *cells, f"{verified.sum()} of {verified.size}")
