"""How small a bound on a step's gain must be for a classifier to count as Pareto optimal.

A step's dual bound δ proves that Σ (σ_pq − θ_pq‖v_pq‖) ≤ δ for every classifier whose margins are
at least the current ones θ, where each pair is measured against its current σ and the mean σ is 1.
So δ bounds the margins' relative gains, for rivals whose pairs are about as large as the current.
"""

GAIN_TOLERANCE = 1e-4  # of a pair's σ
SOLVER_NOISE = 1e-6  # a smaller relative gain is no progress
# The pairs' tolerances add up only this far, or one pair among many could hide a large gain.
_POOLED_PAIRS = 10
# The test is taken to hold for norms ‖w^p − w^q‖ that differ from those which it assumed by this
# factor, and by more if its bound has digits to spare.
TRUSTED_RATIO = 10.0


def gain_tolerance(pairs: int) -> float:
    """The total relative gain of the margins that counts as none."""
    return GAIN_TOLERANCE * min(pairs, _POOLED_PAIRS)


def trusted_ratio(gain_bound: float, tolerance: float) -> float:
    """By what factor a rival's norms may be more even, for a bound on a step's gain to cover it."""
    return TRUSTED_RATIO * tolerance / max(gain_bound, SOLVER_NOISE * tolerance)
