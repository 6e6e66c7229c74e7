"""The hinge-loss program that nearly every surface comes down to."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ..conic import Affine, Assembler, FactoredProgram, Solution, Solver, Status
from ..conic.arrays import Floats, Indices, Mask
from .model import no_surface
from .scales import TIE

# The `unit` of an objective whose optimum may be 0: a hundredth of its terms, which are of size 1.
SMALL_OBJECTIVE = 1e-2
_CLEARANCE = 1 + TIE  # a margin that rounding in f cannot bring below 1
_DEPENDENCE = 1e-8  # a relative singular value below which lifted features count as dependent
_ROWS_PER_UNKNOWN = 10  # enough to recover a function from its values


class HingeProgram(Assembler):
    """A program over one function f(z) = θ · z + bias of the samples' lifted features z.

    With `homes` it is over several, the rows of `weights` and `biases`. A sample of X− is then
    charged for the least of them, and one of X+ for the function whose number is its home.
    """

    def __init__(
        self, features: Floats, *, intercept: bool = True, homes: Indices | None = None
    ) -> None:
        self._homes = np.zeros(len(features), dtype=int) if homes is None else homes
        count = int(self._homes.max()) + 1
        super().__init__(features, scores=count)
        self.biases = self.variable(count) if intercept else Affine.of(np.zeros(count))
        self._lifted, self.theta, self.bias = features, self.weights[0], self.biases[0]

    def hinges(
        self,
        signs: Floats,
        weights: Floats,
        price: float | None,
        margin: Affine | float = 1.0,
        known: ArrayLike = 0.0,
    ) -> None:
        """Charge price · Σ weight · (margin + y (f + known))₊ over the rows whose sign y is not 0.

        With no price, every such term must be 0.
        """
        fixed = np.broadcast_to(np.asarray(known, dtype=float), signs.shape)
        identity = np.eye(self.biases.size)

        def hinge(chosen: Mask, sign: float, mix: Floats, bias: Affine) -> None:
            rows = np.flatnonzero(chosen)
            self.sample_rows(
                rows,
                -sign * mix,
                bias * -sign - margin,
                at_least=sign * fixed[rows],
                price=price,
                weight=weights[rows],
                shared=len(mix) > 1,
            )

        for home in range(len(identity)):
            hinge((signs > 0) & (self._homes == home), 1.0, identity[[home]], self.biases[home])
        hinge(signs < 0, -1.0, identity, self.biases)

    def unit_margin(
        self, signs: Floats, weights: Floats, price: float, stiffness: ArrayLike = 1.0
    ) -> None:
        """Minimise ½ Σ stiffness · θ² + price · Σ weight · (1 + y f)₊."""
        factor = objective_factor(price)
        self.hinges(signs, weights, price * factor)
        roots = np.sqrt(np.asarray(stiffness, dtype=float) * factor / 2)
        self.minimize(squares=self.weights * roots, unit=0.0)

    def suggest_levels(self, levels: Floats) -> None:
        """Suggest the f that comes nearest to these values at the samples; a column for each f.

        That carries a surface over from any other origin, units or data.
        """
        rows = slice(None, None, 1 + len(levels) // (_ROWS_PER_UNKNOWN * (self.theta.size + 1)))
        lifted, constant = self._lifted[rows], float(self.bias.entry.size)
        columns = np.column_stack([lifted, np.full(len(lifted), constant)])
        fitted = linalg.lstsq(columns, levels[rows], _DEPENDENCE, lapack_driver="gelsy")[0]
        self.suggest(self.weights, fitted[:-1].T)
        self.suggest(self.biases, fitted[-1])

    def require_square(self, vector: Affine, at_most: Affine) -> None:
        """‖vector‖² ≤ at_most, as a second-order cone."""
        self.require_norm(Affine.concatenate([vector * 2.0, at_most - 1.0]), at_most + 1.0)


def objective_factor(price: float) -> float:
    """What to multiply a regulariser plus price · loss by, so that neither is lost in rounding."""
    return 1 / price if price < 1 else price**-0.5


def run(solver: Solver, assembler: Assembler) -> Solution:
    """Solve the assembler's program. Raises NoSurfaceError if that gives no point."""
    solution = solver.run(program := assembler.build())
    if solution.status == Status.UNBOUNDED or np.isnan(solution.x[0]):
        raise no_surface(solution)
    return _clear_of_the_margin(solution, program)


def _clear_of_the_margin(solution: Solution, program: FactoredProgram) -> Solution:
    """The solution, stretched if it meets every unit margin but for the solver's rounding.

    A large C would magnify that rounding into a loss far larger than the optimum.
    """
    core = program.core
    scale_free = core.P is not None and not (core.b.any() or core.c.any())
    if not (scale_free and (program.at_least == 1).all()):
        return solution
    least = program.rows.times(solution.x[: program.core_size]).min()
    if not 1 - solution.kkt.tol < least < _CLEARANCE:
        return solution
    return replace(solution, x=solution.x * (_CLEARANCE / least))
