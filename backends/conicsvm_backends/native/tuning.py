"""The native backend's thresholds, each with its reason."""

from typing import NamedTuple


class StepTuning(NamedTuple):
    """The length and the aim of one step."""

    # Of the way to the boundary; more as σ falls.
    least_fraction: float = 0.99
    most_fraction: float = 0.9999

    careful_fraction: float = 0.98  # curved cones lose accuracy for good near their boundary
    refine_below: float = 1e-2  # until the error is this small, the system is well conditioned

    # The gap stays above this share of the residuals' effect on the objective.
    residual_share: float = 0.003

    crossing_rows: float = 0.5  # per weight variable, since about one row binds for each
    most_crossing: int = 8  # at most one row in this many

    # Of the objective; below it, the repairs' residuals outweigh their gain.
    crossing_gap: float = 3e-3

    # Times its distance; a row that crosses further leaves too large a residual.
    overshoot: float = 4.0

    useless_step: float = 1e-7  # a shorter one shows that rounding error has taken over


STEP = StepTuning()


class RefinementTuning(NamedTuple):
    """Iterative refinement of a direction."""

    refinements: int = 4  # each costs a solve, and a factor that needs more is too poor to use
    harmless: float = 0.1  # an error of this share of a residual does not slow its fall
    usable: int = 5  # times the harmless error; such a step can still halve the residual


REFINEMENT = RefinementTuning()


class StartTuning(NamedTuple):
    """How far inside the cones a run begins."""

    # Nearer to the boundary, the first steps are too short to gain anything.
    least_gap: float = 0.05

    past_boundary: float = 1.5  # Mehrotra's shift, in units of the worst violation
    zero_depth: float = 1e-12  # a vector this small is rounding error, and gives no scale

    # Multipliers below this share of the largest say nothing of their typical size.
    inactive: float = 1e-6

    # How far inside their cones a guess's core rows and hard sample rows start. Rows are of size 1.
    core_depth: float = 0.1
    row_depth: float = 0.3

    at_hinge: float = 1e-3  # a row this near its hinge counts as using its slack


START = StartTuning()


class ErrorTuning(NamedTuple):
    """How an iterate's residuals and gap make up its error."""

    # The least scale, as a share of the data's, so that an optimum of 0 can be reached.
    floor: float = 1e-4

    # A QP's gap is quadratic in the error of x, and its last digits are cheap.
    qp_gap_weight: float = 10.0

    # Residuals need only pass the check; accurate margins need a small gap.
    residual_weight: float = 0.1

    # The checker asks more of certificates.
    infeasible_weight: int = 100
    unbounded_weight: int = 1000


ERROR = ErrorTuning()


class RunTuning(NamedTuple):
    """When a run changes its means, and when it gives up."""

    default_iterations: int = 200
    patience: int = 5  # iterations without progress, once rounding error has taken over
    plain_iterations: int = 20  # a QP that takes longer may have no optimum
    early_patience: int = 40  # far from the end, errors may stay level for a long time
    nearly_done: float = 1e-5  # the error below which a lack of progress is put down to rounding
    progress: float = 0.9  # an error must fall by this factor to count, so that creeping ends too

    # Shorter steps than these call for the embedding, and for a stabler factorisation.
    short_step: float = 0.05
    poor_step: float = 1e-4

    # The first iterate smooths each hinge over this width, or that around a guess. Rows are of size
    # 1.
    cold_width: float = 1.0
    guess_width: float = 0.1

    check_margin: int = 10  # the checker accepts at least this multiple of the accuracy asked for

    # Thin margins resemble infeasibility, so a solution's error is discounted.
    solution_bias: float = 1e-3


RUN = RunTuning()


class DrivenTuning(NamedTuple):
    """When a run that its caller drives has arrived."""

    held: float = 3.0  # within this factor of the gap to hold, steps only centre

    # A step is idle if it changes the error by less than a factor of 2. The checker is then left to
    # judge an error within this factor of the aim, and after this many such steps at a held gap,
    # any.
    stagnant_accuracy: float = 10.0
    most_idle_steps: int = 5


DRIVEN = DrivenTuning()


class FactorisationTuning(NamedTuple):
    """The choice of a Newton system."""

    largest_expansion: int = 200_000  # entries; beyond this sparse LU is too slow to be a remedy
    most_lu_rows: int = 5000  # the same limit, on rows

    # Variables; a larger program without sample rows is likely sparse.
    largest_dense_core: int = 500

    # RowSpace has more overhead, so it needs a large system to shrink.
    wide: int = 250
    row_share: float = 0.9

    # Of the weights; with more rows, BᵀB costs more than the weights' factor.
    separable_share: float = 0.4


FACTORISATION = FactorisationTuning()


class CostTuning(NamedTuple):
    """What the backend tells "auto" to expect."""

    # Nominal seconds for a solve's calls of NumPy, for each sample row, and for each unit of side³
    # over all the iterations. They were fitted to the speed benchmark's sets.
    calls: float = 1e-2
    per_row: float = 1.5e-6
    per_cube: float = 3.3e-10

    kept_per_binding: float = 1.5  # rows in the working set

    # If it is unknown, this share of the rows is taken to bind, as on wide data, or one a sample.
    binding_share: float = 0.25

    # A kernel must first be factored into features, which costs this and so much for each m ·
    # side².
    kernel_calls: float = 0.5
    per_spanned: float = 4e-10

    bytes_per_entry: int = 24  # of the factored matrix, which is held three times

    # Variables beside the weights are sparse, so a dense factor pays only while they are this few.
    # Those of a group of templates, such as a pair of classes, are eliminated and cost little.
    few_variables: int = 200
    others_per_weight: int = 4
    others_per_group: int = 4

    # With more weights than this, and this many for each sample row, a sparse factor is the faster.
    many_weights: int = 800
    weights_per_row: int = 4

    # A semidefinite block's side, since a step costs side⁶, and the variables of four such blocks.
    largest_side: int = 36
    largest_semidefinite_core: int = 3000


COST = CostTuning()
