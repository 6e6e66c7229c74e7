"""How small a bound on a step's gain must be for a classifier to count as Pareto optimal.

A *rival* of a classifier is any other whose margins are all at least its margins θ. A step's dual
bound δ proves that Σ (σ_pq − θ_pq‖v_pq‖) ≤ δ for every rival, where each pair is measured against
its current σ and the mean σ is 1. So δ bounds the relative gains of rivals whose pairs are about as
large as the current ones.

If two classes have nearly merged, so that their ‖v_pq‖ is tiny, a rival that parts them again is
huge in that measure, and its gains in the other pairs vanish. The bound must therefore also hold
for rivals with *even* norms: all ‖v_pq‖ alike.
"""

GAIN_TOLERANCE = 1e-4  # of a pair's σ
SOLVER_NOISE = 1e-6  # a smaller relative gain is no progress
# The pairs' tolerances add up only this far, or one pair among many could hide a large gain.
_POOLED_PAIRS = 10
# The test is taken to hold for norms ‖w^p − w^q‖ that differ from those which it assumed by this
# factor, and by more if its bound has digits to spare. That lets such a rival gain ten times the
# tolerance, which is still no more than 1%.
TRUSTED_RATIO = 10.0


def gain_tolerance(pairs: int) -> float:
    """The total relative gain of the margins that counts as none."""
    return GAIN_TOLERANCE * min(pairs, _POOLED_PAIRS)


def trusted_ratio(gain_bound: float, tolerance: float) -> float:
    """By what factor a rival's norms may be more even, for a bound on a step's gain to cover it."""
    return TRUSTED_RATIO * tolerance / max(gain_bound, SOLVER_NOISE * tolerance)
