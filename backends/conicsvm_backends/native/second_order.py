"""The algebra of many second-order cones at once, stored end to end in one vector.

A cone holds v = (v₀, v₁) if its apex entry v₀ is at least ‖v₁‖. With |v| = √(vᵀJv), ŝ = s / |s|
and ŷ = y / |y|, the Nesterov-Todd scaling at (s, y) is

    w = (ŝ + Jŷ) / √(2 + 2ŝᵀŷ),    η² = |s| / |y|,    W² = η²(2wwᵀ − J),    W⁻² = (2JwwᵀJ − J) / η².
"""

import numpy as np

from conicsvm.conic import ConeProgram
from conicsvm.conic.arrays import Floats


class SecondOrderCones:
    """The layout of the cones. J is diag(1, −1, …, −1) on each, and e is (1, 0, …, 0)."""

    def __init__(self, sizes: tuple[int, ...]) -> None:
        self.sizes = np.array(sizes, dtype=int)
        self.apexes = np.cumsum(self.sizes) - self.sizes
        self.cone = np.repeat(np.arange(len(sizes)), self.sizes)
        self.J = -np.ones(self.cone.size)
        self.J[self.apexes] = 1.0
        self._tails = (1 - self.J) / 2

    def dots(self, u: Floats, v: Floats) -> Floats:
        """uᵀv on each cone."""
        return np.add.reduceat(u * v, self.apexes)

    def spread(self, values: Floats) -> Floats:
        """One value per cone, repeated on its rows."""
        return values.repeat(self.sizes)

    def tail_norms(self, v: Floats) -> Floats:
        """‖v₁‖ on each cone."""
        return np.sqrt(self.dots(v * self._tails, v))

    def lengths(self, v: Floats) -> Floats:
        """√(vᵀJv) on each cone, factored to keep its digits near the boundary."""
        apex, norm = v[self.apexes], self.tail_norms(v)
        return np.asarray(np.sqrt((apex - norm) * (apex + norm)))

    def boost(self, w: Floats, v: Floats) -> Floats:
        """Apply to v the hyperbolic rotation that takes e to w, where wᵀJw = 1."""
        total, v0 = self.dots(w, v), v[self.apexes]
        result: Floats = self.spread((total + v0) / (1 + w[self.apexes]))
        result *= w
        result += v
        result[self.apexes] = total
        return result

    def product(self, u: Floats, v: Floats) -> Floats:
        """The Jordan product u ∘ v."""
        result: Floats = self.spread(u[self.apexes]) * v + self.spread(v[self.apexes]) * u
        result[self.apexes] = self.dots(u, v)
        return result


class SecondOrderScaling:
    """The Nesterov-Todd scaling W = η · boost(w) at (s, y), for which Wy = W⁻¹s = λ."""

    def __init__(self, cones: SecondOrderCones, s: Floats, y: Floats) -> None:
        self.cones = cones
        s_length, y_length = cones.lengths(s), cones.lengths(y)
        s_unit, y_unit = s / cones.spread(s_length), y / cones.spread(y_length)
        twice_gamma = np.sqrt(2 + 2 * cones.dots(s_unit, y_unit))
        self._w = (s_unit + cones.J * y_unit) / cones.spread(twice_gamma)
        self._w_reflected = cones.J * self._w
        self._eta = cones.spread(np.sqrt(s_length / y_length))
        self._length = np.sqrt(s_length * y_length)
        self._point = self._scale(y)
        self._point_reflected = cones.J * self._point / cones.spread(self._length)
        # W⁻² = diag(diagonal) + Σ over the cones of rank_one · rank_oneᵀ.
        self.diagonal = -cones.J / self._eta**2
        self.rank_one = np.sqrt(2.0) * self._w_reflected / self._eta

    def _scale(self, v: Floats) -> Floats:
        return self._eta * self.cones.boost(self._w, v)

    def squared(self, v: Floats) -> Floats:
        """W²v."""
        return self._scale(self._scale(v))

    def inverse_squared(self, v: Floats) -> Floats:
        """W⁻²v."""
        along_rank_one = self.cones.spread(self.cones.dots(self.rank_one, v)) * self.rank_one
        return np.asarray(along_rank_one + self.diagonal * v)

    def scaled(self, ds: Floats, dy: Floats) -> tuple[Floats, Floats]:
        """W⁻¹ds and W dy."""
        return self.cones.boost(self._w_reflected, ds) / self._eta, self._scale(dy)

    def correction(self, ds: Floats, dy: Floats, target: Floats) -> Floats:
        """W(λ \\ (ds ∘ dy − target · e)) for scaled steps: Mehrotra's second-order term."""
        cones, point = self.cones, self._point
        v = cones.product(ds, dy)
        v[cones.apexes] -= target
        apex = cones.dots(self._point_reflected, v) / self._length
        quotient = (v - cones.spread(apex) * point) / cones.spread(point[cones.apexes])
        quotient[cones.apexes] = apex
        return self._scale(quotient)

    def inverse_step_limit(self, step: Floats) -> float:
        """1 / the largest α for which λ + α · step is in the cones."""
        moved = self.cones.boost(self._point_reflected, step)
        return float(
            ((self.cones.tail_norms(moved) - moved[self.cones.apexes]) / self._length).max()
        )


class RankOneTerms:
    """The vectors Aᵀ(√2 Jw / η), one per cone, of the rank-one terms in AᵀW⁻²A."""

    def __init__(self, core: ConeProgram) -> None:
        A, cones = core.A, core.cones
        self._shape = len(cones.soc), A.shape[1]
        inside = (A.indices >= cones.linear) & (A.indices < cones.linear + sum(cones.soc))
        self._rows, self._values = A.indices[inside] - cones.linear, A.data[inside]
        columns = np.arange(A.shape[1]).repeat(np.diff(A.indptr))[inside]
        cone = np.searchsorted(np.cumsum(cones.soc), self._rows, side="right")
        self._places = cone * A.shape[1] + columns

    def of(self, scaling: SecondOrderScaling) -> Floats:
        """One row per cone."""
        return self.along(scaling.rank_one)

    def along(self, rank_one: Floats) -> Floats:
        """The same, from the cones' vectors √2 Jw / η."""
        terms = self._values * rank_one[self._rows]
        sums = np.bincount(self._places, terms, self._shape[0] * self._shape[1])
        return sums.astype(float, copy=False).reshape(self._shape)
