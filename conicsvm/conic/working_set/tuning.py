"""The working set's thresholds, each with its reason."""

from typing import NamedTuple


class SizeTuning(NamedTuple):
    """How many rows a working set starts with, gains and loses."""

    # These numbers were chosen by counting solves, iterations and rows on the speed benchmark's
    # sets.
    few_rows: int = 400  # choosing among fewer rows than this costs more than it saves

    # A backend that keeps rows factored gets them all up to this many, while rows × features² is
    # small.
    few_factored_rows: int = 2200
    cheap_work: int = 3_000_000

    noise: float = 1e-3  # of tol: a shortfall too small for the checker to mind
    ray_noise: float = 1e-12  # of a ray's largest shortfall: rounding error
    iterate_noise: float = 1e-10  # the same for an iterate, whose rows are of size 1

    # A large program is first estimated on a sample of its rows.
    sample_rows: int = 4000  # the least size of that sample

    sample_per_active: int = 8  # it needs many more rows than bind, or it overfits

    # Each sample is at most and at least this many times smaller.
    thinning: int = 12
    worth_sampling: int = 5

    estimate_rounds: int = 4  # on the rows near the hinge; more would cost as much as all the rows

    # Of the rows; with more inside the hinge, too many cross it to leave any out.
    noisy_share: float = 0.1

    # From a guess, the estimate first smooths a hinge over this width, or hard rows over that.
    guess_width: float = 0.2
    guess_shortfall: float = 0.05

    # A working set has more rows than should bind, because a missed row costs further iterations.
    blind_seed: int = 10  # times the rows expected to bind, with no guess

    guess_seed: float = 1.35  # the same around a guess or an iterate

    # From an estimate: per active row, and in any case.
    per_active: float = 1.25
    extra_rows: int = 150

    # More for the first so many, since they are cheap.
    per_first_active: float = 0.35
    first_active: int = 500

    # Noisy data crowd the hinge, so each merged row asks for more kept ones.
    per_merged: float = 0.03

    guess_per_merged: float = 0.3  # a guess places the hinge less well than an estimate

    # Times the rows expected; with too few, an iterate strays on tall data.
    guess_most_added: int = 30

    per_misplaced: float = 0.3  # many misplaced rows show that the hinge is moving fast

    # Categorical data put thousands of rows exactly on the hinge, and in the end all are needed.
    # The shortfall that counts as none; the most rows per row expected.
    tie: float = 1e-3
    most_tied: int = 30

    # On wide data few rows bind, so count those near the hinge.
    wide_seed: int = 1500
    near_hinge: float = 0.03

    # A working set shrinks if it has this many rows, this many for each that should bind, and this
    # share of them can go. A smaller gain would not repay the steps that the disturbance costs.
    many_rows: int = 20_000
    many_per_active: int = 3
    worth_releasing: float = 0.4

    # As in `Relaxation.far_rows`; a row that must come back costs several steps.
    clearance: tuple[float, float] = 5.0, 50.0


SIZE = SizeTuning()


class GrowthTuning(NamedTuple):
    """The rows that are added after a solve."""

    # Nearly misplaced rows are added too, to save a further round.
    per_wrong: int = 3
    extra_rows: int = 100

    # Where thousands of rows tie at the optimum, each round finds only a few more. So after this
    # many rounds the set doubles.
    many_rounds: int = 6
    costly_rows: int = 1000  # from here the factorisation outweighs the rest of a round

    # Rows added per row kept, at most: a poor point misplaces many that will not bind.
    growth: int = 2

    # One row in this many is shared evenly among templates, so that none is left out.
    even_part: int = 4


GROWTH = GrowthTuning()


class WideTuning(NamedTuple):
    """The same on wide data, where a step costs the cube of the rows."""

    many_features: int = 250  # with fewer, about one row binds for each variable

    # Data are wide if the first rows are at most this share of the variables.
    wide_share: float = 0.8

    on_hinge: float = 1e-3

    # The first rows: per row on the hinge, per row inside it, since some of those will come out,
    # and in any case.
    per_active: float = 1.3
    per_inside: float = 0.5
    extra_rows: int = 150

    # Added rows: per misplaced row, and in any case. A straying iterate misplaces many rows of
    # which a few bring it back, so they are at most this share of the kept rows, overall and in
    # each template.
    per_misplaced: float = 1.5
    extra_added: int = 60
    most_growth: float = 0.3
    template_growth: float = 1.0


WIDE = WideTuning()


class EstimateTuning(NamedTuple):
    """The rough solution that tells which rows are near their hinge."""

    largest_factorisation: int = 450  # core variables; beyond this conjugate gradients are cheaper

    # Multiplications; beyond, a sample is used, which may lack a feature.
    hessian_work: int = 1_000_000_000

    most_steps: int = 90  # tall, noisy tables need many, and repay them in the solve
    penalty_growth: float = 4.0  # small enough that the last minimum is a good start for the next

    # The first penalty lets the rows outweigh P, yet leaves them all active at u = 0.
    first_penalty: int = 30
    first_width: float = 1.5

    # The active set has settled if a mostly full, undamped step changes this share of it, plus 2
    # rows.
    settled: float = 0.25
    settled_by_cg: float = 0.1
    full_step: float = 0.5

    # Limits on the active rows' mean shortfall, as a share of the largest bound. To stop at all; a
    # large program's solve repays a sharp estimate.
    rough: float = 0.15
    sharp: float = 0.01

    large_core: int = 1000  # variables from which a program counts as large

    # Below this, more active rows are accepted, since noisy data never have few.
    crowded: float = 0.05

    # Below this, the rows still active lie on the margin, however many they are.
    tied: float = 0.003

    # An active set that is cheap to solve on.
    active_per_variable: float = 1.5
    few_active: int = 200

    # A rough step needs only a rough line search.
    line_steps: int = 20
    line_tolerance: float = 0.1

    # The damping rises so as to make the next step this long, and falls more slowly than it may
    # rise.
    short_step: float = 0.3
    most_damping_rise: float = 10.0
    damping_fall: float = 3.0

    # Likewise, as the next active set changes the Hessian.
    cg_steps: int = 50
    cg_tolerance: float = 0.07

    # Of its diagonal entry; a smaller one has too few digits in single precision.
    least_pivot: float = 1e-4


ESTIMATE = EstimateTuning()


class TrackingTuning(NamedTuple):
    """A run during which the working set follows the iterate."""

    most_steps: int = 200  # a run that takes more is better solved afresh

    # The first gap, as a multiple of the objective's size. From a larger one the iterate first
    # strays, and from a smaller one it creeps. Second-order cones need the most room.
    first_gap: float = 5.0
    first_gap_without_cones: float = 0.5

    # Rows that the iterates have left behind are sought every so many steps. They leave at most
    # once for each such fall of the gap, and not near the end: leaving disturbs the path.
    shrink_every: int = 3
    shrink_progress: float = 10.0
    least_shrink_gap: float = 1e-4

    # Rows are added once the error that they cause is this share of the gap.
    misplaced_share: float = 0.005

    # The rows are scanned after every step if a step takes about as long, and otherwise less often.
    # A step costs about as much as scanning this many rows, plus this many for each row that it
    # has.
    step_as_rows: int = 150_000
    row_as_rows: int = 60

    clean_scans: int = 2  # after each so many scans in a row that add nothing, wait one step longer


TRACKING = TrackingTuning()
