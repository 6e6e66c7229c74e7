"""The values of C for which a sphere is bounded and has a margin, and the defaults among them."""

import numpy as np

from ..conic import Solver
from ..models.coordinates import Coordinates
from .errors import IllPosedError
from .hinges import HingeProgram, run
from .polyhedra import best_hyperplane
from .samples import Samples

_SAFETY = 0.95  # keeps a default C clear of the value at which the program is unbounded
_RADIUS_PENALTY = 0.01  # lets the centre lie about a hundred margins away
_SEMISUPERVISED_SHARE = 0.2  # see `margin_price`: a narrow margin fits between unlabelled samples
_EMPTY_RANGE = 1e-4  # the ends of a range of C come from two LPs, and agree only this closely


def margin_parameters(samples: Samples, C: float | None, mu: float | None) -> tuple[float, float]:
    """C and the curvature penalty μ of a unit-margin sphere or quadric.

    μ = None is the number of features n. With C = None too, lengths are measured in the data's
    spread σ, so that C = 1/σ² and μ = nσ².
    """
    length = samples.spread if C is None else 1.0
    return samples.price(C), float(mu or samples.X.shape[1] * length**2)


def least_area(samples: Samples, C: float, mu: float) -> float:
    """The squared length below which the curvature penalty, and not the data, sets Q's size."""
    return float(np.sqrt(mu / C / samples.weights.sum()))


def semisupervised_parameters(
    samples: Samples, solver: Solver, C: float | None, penalty: float | None
) -> tuple[float, float]:
    """C and λ of the semisupervised sphere. For None, λ is 0.01 and C leaves a margin.

    On uneven data only a nearly flat sphere can ignore a column, so both follow the linear SVM.
    The centre lies about M/λ away, for its margin M. Across a length L the sphere then bends by
    λL²/M, which must stay below M. A flat sphere is that SVM if its multipliers, which sum to 1,
    have the same bound relative to their sum.
    """
    labelled, flat_price = samples.subset(~samples.unlabelled), 0.0
    if penalty is None and samples.uneven:
        plane = best_hyperplane(labelled, solver, samples.price(None))
        margin = plane.surface.margins.item()
        share = max(margin, samples.spread) ** 2 / samples.mean_variance
        penalty = _RADIUS_PENALTY * min(share, 1.0)
        multipliers = plane.objective + margin**-2 / 2
        flat_price = min(samples.price(None) / multipliers, 1 / labelled.weights.min())
    penalty = _RADIUS_PENALTY if penalty is None else penalty
    require_radius_penalty(penalty)
    if C is None and penalty:
        C = max(margin_price(labelled, solver, penalty, _SEMISUPERVISED_SHARE), flat_price)
    return C or 1.0, penalty


def require_radius_penalty(penalty: float | None) -> None:
    """Refuse λ ≥ 1."""
    if penalty is None or penalty >= 1:
        raise ValueError(f"radius_penalty must be below 1 to leave a margin, not {penalty!r}.")


def require_radius(samples: Samples, C: float) -> None:
    """Refuse a z_S1 whose optimum is r = 0."""
    inside = samples.count(samples.inside)
    if C * inside <= 1:
        raise IllPosedError(
            f"z_S1 is trivial at C = {C:g}: with m = {inside:g} samples inside, its optimum is the "
            f"empty sphere r = 0. Use C > 1/m = {1 / inside:.6g}.",
            (1 / inside, np.inf),
        )


def least_price(samples: Samples, penalty: float) -> float:
    """The C below which λr + z_S3 gains by giving up a whole class."""
    inside, outside = samples.count(samples.inside), samples.count(samples.outside)
    return max((1 + penalty) / (2 * inside), (1 - penalty) / (2 * outside))


def require_bounded(samples: Samples, solver: Solver, C: float, penalty: float) -> None:
    """Refuse a free-centre λr + z_S3 that is unbounded or trivial on these labelled samples."""
    least = _least_free_price(samples, solver, penalty)
    if np.isinf(least):
        raise IllPosedError(
            "z_S3 as printed is unbounded for every C, because a hyperplane separates the labelled "
            "samples and the centre runs to infinity. Use radius_penalty=0.01, a fixed center or "
            "the margin version."
        )
    if least * (1 - solver.tol) > C:
        raise IllPosedError(
            f"z_S3 is unbounded{' or trivial' if penalty else ''} on the labelled samples at "
            f"C = {C:g}. Use C ≥ {least:.6g}, or the margin version.",
            (least, np.inf),
        )


def free_range(samples: Samples, solver: Solver, penalty: float) -> tuple[float, float]:
    """The C from which a free-centre z_S3 is bounded, and up to which it is negative, so q > 0."""
    most = _reciprocal(least_loss(samples, solver, curved=True))
    return _least_free_price(samples, solver, penalty), most


def no_margin(C: float, least: float, most: float) -> str:
    """The caveat for q = 0."""
    found = f"z_S3 has no margin (q = 0) at C = {C:g}."
    if most <= least * (1 + _EMPTY_RANGE):
        return f"{found} It needs C ≥ {least:.6g}, and may have none there; use the margin version."
    return f"{found} Use C between {least:.6g} and {most:.6g}, or the margin version."


def margin_price(samples: Samples, solver: Solver, penalty: float, share: float) -> float:
    """A C for λr + z_S3 that leaves a margin.

    1/C bounds the weight of samples within the margin. It is put `share` of the way from the least
    hinge loss of any sphere, below which the margin closes, to the most that keeps the model exact.
    """
    most = 1 / least_price(samples, penalty)
    least = least_loss(samples, solver, curved=True)
    return 1 / min(least + share * (most - least), _SAFETY * most)


def least_loss(samples: Samples, solver: Solver, *, curved: bool) -> float:
    """min Σ (1 + y_i f(x_i))₊ over hyperplanes f, and over spheres too if `curved`: one LP.

    For hyperplanes it is 1/C_lo, by LP duality.
    """
    origin = samples.centroid()
    features = Coordinates.whitened(samples.X, origin).Z
    if features.shape[1] + 1 >= len(features):  # affinely independent samples are separable
        return 0.0
    if curved:
        squares = np.sum((samples.X - origin) ** 2, axis=1)
        features = np.column_stack([features, squares / squares.mean()])
    program = HingeProgram(features)
    if curved:
        program.require_nonneg(program.theta[-1])
    program.hinges(samples.signs, samples.weights, 1 / float(samples.weights.mean()))
    program.minimize(unit=1.0)
    solution = run(solver, program)
    loss = samples.loss(features @ solution.value(program.theta) + solution.value(program.bias))
    # A function that misclassifies any sample loses at least that sample's weight.
    return loss if loss >= samples.weights.min() / 2 else 0.0


def _least_free_price(samples: Samples, solver: Solver, penalty: float) -> float:
    if penalty:
        return least_price(samples, penalty)
    return _reciprocal(least_loss(samples, solver, curved=False))


def _reciprocal(loss: float) -> float:
    return 1 / loss if loss else np.inf
