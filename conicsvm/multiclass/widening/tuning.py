"""The thresholds of the routes to the bargaining point, each with its reason.

They change how long a route takes. What counts as arriving is in `bargain` and `certificate`.
"""

from typing import NamedTuple


class ReweightingTuning(NamedTuple):
    """How the sweeps' objective follows the iterate."""

    least_first_weight: float = 0.2  # of the mean; (O) gives most pairs none, but each is to gain
    first_correction: float = 0.5  # the power of its misfit by which (O)'s s is corrected at once

    # The parabola is taken no further than this factor from the last, and s and λ change by at most
    # these logarithms. A pair that only keeps its floor has the furthest to go.
    sigma_reach: float = 2.0
    stiffness_step: float = 0.5
    weight_step: float = 0.3
    held_weight_step: float = 0.7

    most_momentum: float = 0.8  # of s, which creeps where the front is flat

    # How far log λ must move for a unit of log gain is not known. The guess grows while a pair's
    # lack keeps its sign, and shrinks when that turns.
    first_response: float = 2.0
    least_response: float = 0.5
    response_growth: float = 1.3
    response_cut: float = 0.5

    # A pair that only keeps its floor aims this far above it in γ. Its λ may fall until all such
    # pairs make up this share of the tolerated excess. Its s and its parabola's curvature stay
    # above these shares of the others', or it would make the dual stiff.
    held_gain: float = 1e-4
    held_excess: float = 0.01
    held_stiffness: float = 1e-3
    held_curvature: float = 0.5

    # Each objective is solved to a gap of this share of its change, but at most that of Σ λ.
    gap_per_drift: float = 0.4
    most_gap: float = 0.1

    # The shares of the tolerances that the last objective may spend: its gap, its misfit, its held
    # pairs, its distance from the bargain, and its shortfall below a floor.
    gap_share: float = 0.3
    misfit_share: float = 0.5
    held_share: float = 0.5
    bargain_share: float = 0.67
    floor_share: float = 0.3

    play: float = 1.3  # the last objective stays the last until its error has grown by this factor

    # After this many swings in which the change has not fallen by that factor, the objective is
    # chasing the sweeps' error. The gap and the steps then shrink by these factors, down to the
    # least.
    most_swings: int = 4
    progress: float = 0.7

    gap_cut: float = 0.3
    least_gap_per_drift: float = 1e-3
    boldness_cut: float = 0.7
    least_boldness: float = 0.1
    tightening: float = 0.1  # of the tolerated excess, for a run after one whose proof failed

    # An infinite floor is met this far beyond the margin that counts as infinite.
    beyond: float = 1.1

    tiny: float = 1e-300


REWEIGHTING = ReweightingTuning()


class ProofTuning(NamedTuple):
    """The search for a proof after the sweeps."""

    most_runs: int = 4  # each asks for ten times the accuracy of the last

    # The search for the best split of the multipliers: its steps, its momentum, and the factors by
    # which a stiffness may change in one step and in all. Beyond those the metric loses its digits.
    most_splits: int = 100
    split_momentum: float = 0.8
    split_step: tuple[float, float] = (0.3, 2.0)
    split_range: tuple[float, float] = (1e-4, 1e2)


PROOF = ProofTuning()


class RunTuning(NamedTuple):
    """One steered interior-point run."""

    # κ/ω. At a γ of a few percent the slopes are then 1, the size that a run's first gap assumes.
    scale: float = 0.03
    drift_share: float = 0.6  # of the tolerances; the rest is left for the gap

    # Once the gap per pair is this small, the tangent is taken ahead of the iterate by a share of
    # each pair's last change of scale, up to this much. That shortens the creep.
    near_gap: float = 0.01
    most_ahead: float = 0.3

    # The share starts here, and grows by this much, up to 1, while the iterate overtakes the
    # tangent.
    first_momentum: float = 0.6
    momentum_growth: float = 0.05

    # In one step an iterate moves along the cones' curved boundary by about the root of its gap. So
    # the gap is held at this multiple of Σ κ · ahead², but it never more than doubles.
    gap_per_move: float = 10.0

    # After this many steps at a near gap, the rounds that follow are the quicker way. The steps
    # that lead there do not count: on tall data they are many, and each round would repeat them.
    patience: int = 70


RUN = RunTuning()


class RoundTuning(NamedTuple):
    """The Gauss-Newton rounds."""

    # The damping falls by this factor after a full or negligible step, and rises by it after any
    # other. Below the least, a solver's error would decide the scales.
    first_damping: float = 0.1
    least_damping: float = 1e-3
    damping_factor: float = 4.0

    # Programs that find nothing better, after which the solver's error is to blame.
    most_tries: int = 5

    # A larger one shortens the step, which then understates the distance.
    light_damping: float = 0.025

    least_sigma: float = 0.1  # of a pair's current σ; the linearisation means nothing further out

    # At (O) every γ is 0, from where Newton's method only doubles it. So this γ is assumed at
    # first.
    first_gain: float = 0.05

    # By which it falls when a round finds nothing better, as it may hide the gain.
    gap_factor: float = 10.0

    unit_gain: float = 0.01  # the gap is judged against what this gain in every margin is worth
    step_lengths: tuple[float, ...] = 1.0, 0.5, 0.25, 0.1, 0.03
    most_polishes: int = 2  # after these, only a round's own multipliers can give the proof

    # In ω·γ; a polish that gains more shows that the bargain had not settled.
    polish_gain: float = 3e-3


ROUNDS = RoundTuning()
