"""The thresholds of held-out scores and of what is fitted to them, each with its reason."""

from typing import NamedTuple


class FoldTuning(NamedTuple):
    """When held-out scores are computed, and how."""

    # A row on a margin bends the classifier to itself. With under this share of such rows, or with
    # fewer rows than that, held-out scores show no gain that would repay the folds.
    least_share_on_margin: float = 0.35
    fewest_rows: int = 100
    on_margin: float = 1e-2  # of a lead; sweeps leave a tenth of that

    number: int = 3  # five cost nearly twice as much, and are no more accurate
    tol: float = 2e-2  # a fold's scores need only be good beside the scatter of held-out scores
    same_length: float = 1e-4  # relative; single precision stays well within it
    # Of the mean variance, since with few features (O)'s scores are nearly dependent.
    mix_ridge: float = 1e-3

    real_gain: float = 2.0  # in the log of the posterior; chance gives about half of that
    most_rows: int = 30_000  # more would slow the fit of a few numbers, and hardly change them


class Priors(NamedTuple):
    """The precisions of normal priors, beside a likelihood in which a row counts about once."""

    # Of a class's own shift, in units of the log odds.
    own_shift: float = 1.0
    # Of a trend of the shifts with the classes' sizes or mean scores. Widening sinks rare classes
    # together, and one of them alone has too few rows to show it.
    trend: float = 0.01
    temperature: float = 2e-3  # this only keeps it finite where the held-out rows are all right

    # Of the log of the common slope, and its mean: a lead of σ is typically odds of 20 to 1.
    slope: float = 0.5
    typical_slope: float = 1.1
    # Of the slopes' power of σ, and of the log of a pair's own factor.
    power: float = 30.0
    own_slope: float = 15.0


FOLDS, PRIOR = FoldTuning(), Priors()
