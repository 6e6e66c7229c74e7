"""Keeping `abs`, `norm1` and `norm` to the places where they make a convex model.

Each is a variable that is only bounded below by its function. That is exact where the model would
rather have it small. Anywhere else it would rise above the function, and solve another model.
"""

import numpy as np

from ..arrays import Floats, Indices
from .affine import Affine


class ConvexTerms:
    """The variables that stand for convex functions, and the checks of their uses."""

    def __init__(self) -> None:
        self._variables: Indices = np.zeros(0, dtype=int)

    def add(self, variable: Affine) -> None:
        self._variables = np.append(self._variables, variable.variable)

    def require_convex(self, *expressions: Affine) -> None:
        """For expressions that are minimised or bounded above."""
        for expression in expressions if self._variables.size else ():
            _refuse_if((self._coefficients(expression) < 0).any())

    def require_concave(self, *expressions: Affine) -> None:
        """For expressions that are bounded below."""
        for expression in expressions if self._variables.size else ():
            _refuse_if((self._coefficients(expression) > 0).any())

    def require_affine(self, expression: Affine) -> None:
        """For expressions that are held from both sides."""
        self.require_convex(expression)
        self.require_concave(expression)

    def require_convex_magnitude(self, expression: Affine) -> None:
        """For expressions inside a norm or a square: each is affine, or cannot change its sign."""
        if not self._variables.size:
            return
        convex, size = self._coefficients(expression), expression.size

        def any_term(which: np.ndarray) -> np.ndarray:
            return np.bincount(expression.entry, which, size) > 0

        constant, is_free = expression.constant.ravel(), any_term(convex != expression.coefficient)
        changes_sign = (any_term(convex > 0) | (constant > 0)) & (
            any_term(convex < 0) | (constant < 0)
        )
        _refuse_if((any_term(convex != 0) & (is_free | changes_sign)).any())

    def _coefficients(self, expression: Affine) -> Floats:
        """Each term's coefficient if its variable stands for a convex function, and otherwise 0."""
        return expression.coefficient * np.isin(expression.variable, self._variables)


def _refuse_if(is_misused: np.bool_) -> None:
    if is_misused:
        raise ValueError(
            "This use of `abs`, `norm1` or `norm` is not convex. "
            "They can be minimised or bounded above, but not maximised, bounded below or fixed."
        )
