"""What held-out scores are used for: correcting the intercepts, and probabilities."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import squareform
from scipy.special import log_softmax, softmax

from ..conic.arrays import Floats, Indices
from .tuning import FOLDS, PRIOR


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """The m × k `scores` of rows that did not shape them, with their classes and weights."""

    scores: Floats
    codes: Indices
    weights: Floats

    @classmethod
    def of(cls, scores: Floats, codes: Indices, weights: Floats) -> HeldOutScores:
        """On at most `FOLDS.most_rows` evenly spread rows, with weights of mean 1."""
        rows = slice(None, None, 1 + codes.size // FOLDS.most_rows)
        return cls(scores[rows], codes[rows], weights[rows] / weights[rows].mean())

    def _log_loss(self, logits: Floats) -> tuple[float, Floats, Floats]:
        """The summed loss of softmax(logits), its gradient, and that softmax."""
        logs, own = log_softmax(logits, axis=1), (np.arange(self.codes.size), self.codes)
        shares = np.exp(logs)
        gradient = shares * self.weights[:, None]
        gradient[own] -= self.weights
        return float(-self.weights @ logs[own]), gradient, shares

    def _best_softmax(self, scores: Floats, basis: Floats, start: Floats) -> tuple[Floats, float]:
        """The most probable (t, c) for softmax(t · scores + basis · c), and its loss.

        The classes' sizes make this badly conditioned, so it takes Newton steps.
        """
        precisions = np.append(PRIOR.temperature, np.ones(basis.shape[1]))

        @lru_cache(1)  # SciPy asks for the Hessian in a call of its own
        def expansion(*unknowns: float) -> tuple[float, Floats, Floats]:
            pull = precisions * unknowns
            value, gradient, shares = self._log_loss(unknowns[0] * scores + basis @ unknowns[1:])
            slopes = np.append(np.vdot(gradient, scores), gradient.sum(axis=0) @ basis)
            weighted = shares * self.weights[:, None]
            deviations = scores - np.vecdot(shares, scores)[:, None]
            moments = weighted * deviations
            mixed = moments.sum(axis=0) @ basis
            of_shifts = basis.T @ (np.diag(weighted.sum(axis=0)) - weighted.T @ shares) @ basis
            hessian = np.block([[np.vdot(moments, deviations), mixed], [mixed[:, None], of_shifts]])
            return value + pull @ unknowns / 2, slopes + pull, hessian + np.diag(precisions)

        found = minimize(
            lambda unknowns: expansion(*unknowns)[:2],
            start,
            method="trust-exact",
            jac=True,
            hess=lambda unknowns: expansion(*unknowns)[2],
        )
        return found.x, float(found.fun)

    def _accuracy(self, shift: Floats | float) -> float:
        return float(self.weights @ ((self.scores + shift).argmax(axis=1) == self.codes))

    def intercept_shift(self, traits: Floats) -> Floats:
        """c/t of the best softmax(t · scores + c), or zeros unless that is a real gain.

        c may follow a trend in each column of `traits`, which has a row for each class.
        """
        count, spread = len(traits), self.scores.std() or 1.0
        scores, traits = self.scores / spread, traits - traits.mean(axis=0)
        deviations = traits.std(axis=0)
        trends = traits[:, deviations > 1e-9] / deviations[deviations > 1e-9]
        basis = np.hstack([np.eye(count) / PRIOR.own_shift**0.5, trends / PRIOR.trend**0.5])
        plain, plain_loss = self._best_softmax(scores, basis[:, :0], np.ones(1))
        best, loss = self._best_softmax(scores, basis, np.append(plain, np.zeros(basis.shape[1])))
        if not (best[0] > 0 and plain_loss - loss > FOLDS.real_gain):
            return np.zeros(count)
        shift: Floats = basis @ best[1:] / best[0] * spread
        return shift - shift.mean() if self._accuracy(shift) >= self._accuracy(0.0) else 0 * shift

    def slopes(self, shift: Floats, sigma: Floats) -> Floats:
        """Each pair's log odds for a unit of its lead, as `probabilities` uses them.

        Widening may leave the pairs' leads on very different scales, so they start from 1/σ.
        """
        is_usable = np.isfinite(sigma) & (sigma > 0)
        logs = np.log(
            np.where(is_usable, sigma, np.median(sigma[is_usable]) if is_usable.any() else 1)
        )
        trails, pairs = _behind_winner(self.scores + shift)
        base, trend = PRIOR.typical_slope - logs, logs - logs.mean()
        precisions = np.append([PRIOR.slope, PRIOR.power], np.full(logs.size, PRIOR.own_slope))

        def slopes_at(unknowns: Floats) -> Floats:
            return np.asarray(np.exp(base + unknowns[0] + unknowns[1] * trend + unknowns[2:]))

        def loss(unknowns: Floats) -> tuple[float, Floats]:
            logits = trails * slopes_at(unknowns)[pairs]
            value, gradient, _ = self._log_loss(logits)
            own = np.bincount(pairs.ravel(), (gradient * logits).ravel(), logs.size)
            pull = precisions * unknowns
            return value + unknowns @ pull / 2, np.append([own.sum(), own @ trend], own) + pull

        # The bounds keep a line search from overflowing.
        start, bounds = (
            np.zeros(precisions.size),
            [(-12.0, 12.0), (-1.0, 1.0)] + [(-6.0, 6.0)] * logs.size,
        )
        return slopes_at(minimize(loss, start, (), "L-BFGS-B", jac=True, bounds=bounds).x)


def probabilities(scores: Floats, slopes: Floats) -> Floats:
    """The probabilities in which a class's log odds against the winner are slope × its lead.

    With equal slopes that is a softmax. With any, the winner is the most probable.
    """
    trails, pairs = _behind_winner(scores)
    found: Floats = softmax(trails * slopes[pairs], axis=1)
    winners = np.arange(len(scores)), scores.argmax(axis=1)
    is_tied = found.argmax(axis=1) != winners[1]  # by rounding, where a lead is next to nothing
    found[winners] = np.where(is_tied, np.nextafter(found[winners], 1.0), found[winners])
    return found


def _behind_winner(scores: Floats) -> tuple[Floats, Indices]:
    """Each score less its row's largest, and the number of the pair that it forms with that."""
    count = scores.shape[1]
    numbers = squareform(np.arange(count * (count - 1) // 2))
    return scores - scores.max(axis=1, keepdims=True), numbers[scores.argmax(axis=1)]
