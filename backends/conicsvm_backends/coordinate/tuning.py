"""The coordinate backend's thresholds, each with its reason."""

from typing import NamedTuple


class AscentTuning(NamedTuple):
    """How long a round sweeps, and what happens between rounds."""

    # A round aims to cut the gap by this factor, and to end the run at that share of what is
    # allowed. Resting rows are no part of its own gap, so if the scan disagrees the next aims that
    # much lower.
    gap_cut: float = 0.01
    gap_spare: float = 0.4
    retry: float = 0.3

    near: float = 10.0  # times the final gap; from here on the intercepts are balanced exactly

    # No round costs more than this many scans or that share of the work so far, so that missing
    # rows are soon found.
    scans_per_round: float = 8.0
    share_per_round: float = 0.02

    # A small gap may hide a few rows' errors, so moves have a bound too.
    move_per_accuracy: float = 30.0

    # Rows aim above their hinge by this share of the allowed gap. One that ends just short would
    # add its whole cap to the gap, and one that ends just beyond only its multiplier.
    cushion: float = 0.4

    # Sweeps without momentum, which touches every weight and gains little at first.
    sparse_delay: int = 8

    # The work between two looks at the clock, which is also when Ctrl-C gets through.
    quantum: float = 0.02

    # Newton's step waits for this relative gap, at which few multipliers have yet to reach a bound,
    # and for sweeps of this many times its cost, so that it never slows a run by much.
    settled_gap: float = 1e-2
    sweeps_per_newton: float = 3.0

    most_rounds: int = 200

    # At a small C the intercepts have far to go on a small pull Σ a. So after the first rounds τ
    # grows by this factor, up to that many times its start, while the pull fails to halve and
    # exceeds the larger of these shares of the gap. Below the smaller, τ falls back, since it slows
    # the sweeps.
    first_judged: int = 3
    tau_factor: float = 4.0
    most_tau: float = 1e4
    pull_shares: tuple[float, float] = (1e-3, 1e-2)

    runaway: float = 4.0  # Σ α · at_least over the objective, which is 2 at a hard margin's optimum

    # Each search for a contradiction costs several rounds.
    suspicious_rounds: tuple[float, ...] = 4, 8, 16, 32, 64, 128


ASCENT = AscentTuning()


class SweepTuning(NamedTuple):
    """The order of the visits, and their momentum."""

    # Samples; longer runs are fetched no faster, and make the order less random.
    run_length: int = 8

    most_momentum: float = 0.98  # with more, the noise of a random order builds up

    # Momentum starts afresh when a sweep's step, along the direction of travel, is less than this
    # share of its squared length, or when that has grown by this factor since the calmest sweep.
    least_agreement: float = 0.5
    most_agitation: float = 2.0

    # With momentum the multipliers answer the intercepts' step late, so it is shortened to this
    # share of what momentum leaves, or the two would swing ever wider.
    intercept_gain: float = 0.8

    # Near-duplicate samples pass a multiplier back and forth long after the others have settled. So
    # those that moved by this share of the most are revisited, if they are no more than that share
    # of all, until they move this much less, and at most so often.
    restless: float = 0.1
    few_restless: float = 1 / 16
    calmed: float = 0.03
    most_revisits: int = 30

    # In a sweep, a resting row's value is taken to drift by this many largest moves.
    drift: float = 2.0


SWEEP = SweepTuning()


class SelectionTuning(NamedTuple):
    """The rows that a round takes."""

    # A round admits a sample's deepest few; after them most others hold too.
    rows_per_sample: int = 8

    # Rows this near their hinge may reach it in a round: a few of the last sweep's moves, or about
    # the root of the relative gap, which is how far the scores may still be from the optimum.
    room_per_move: float = 4.0
    most_room: float = 0.15

    # Under a kernel each sample costs a row of values, so a round adds this many, or doubles them.
    # The deepest ones lie together and teach the same, so each depth is scaled by a random number's
    # power.
    first_samples: int = 300
    scatter: int = 4


SELECTION = SelectionTuning()


class SampleTuning(NamedTuple):
    """The intercepts' feature, and the table of samples."""

    # τ is this share of a sample's squared length, and less where over 200 are swept for each
    # score. A larger one slows the sweeps, and a smaller one the intercepts.
    tau_share: float = 0.15
    samples_per_score: int = 200

    # Of the mean squared length; it stands in for 0, by which a step would divide.
    shortest: float = 1e-12

    rounding: float = 1e-15  # of the amounts' sum
    still_used: float = 0.7  # of a table's samples; with fewer, a smaller table repays its building


SAMPLES = SampleTuning()


class ProgressTuning(NamedTuple):
    """When to give up."""

    most_idle_rounds: int = 40  # the error swings under momentum, but seldom for so long

    # The rate of progress is believed after this share of the patience, or after so much work.
    least_patience: float = 0.5
    telling_work: float = 15.0


PROGRESS = ProgressTuning()


class EffortTuning(NamedTuple):
    """What each kind of work costs, in nominal seconds."""

    # Seconds for one multiplication: in a dense sweep or scan, in a sparse one, and in a sparse
    # pass over all the scores at once, which uses vector instructions.
    dense: float = 6e-11
    sparse: float = 1.5e-9
    sparse_all: float = 2e-10

    # To visit a sample, to scan a row, to extrapolate a sum.
    visit: float = 8e-8
    row: float = 1.2e-8
    sum: float = 3e-10

    # To finish a score, and to fetch an entry from memory.
    score: float = 3e-9
    fetch: float = 6e-10

    copies: int = 3  # passes over the held samples in a round, to sum them and to copy them

    # Of a solve on wide data.
    scans: int = 12
    sweeps: int = 100

    # A share of the time to import Numba, which a small fit would never repay.
    loading: float = 0.03

    # Of rows in a Newton step, which holds four numbers for each.
    per_pair: float = 4e-8
    most_free: int = 3000

    touches: int = 5  # the reads and writes of a typical visit


EFFORT = EffortTuning()
