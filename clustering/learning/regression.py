"""Fits a logistic regression on counts, whose weights come in blocks with a normal prior each."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from clustering.arrays import Floats

# The search ends when no weight is further than about this many standard errors from the best.
_TOLERANCE = 0.01
_MAX_STEPS = 100
# L-BFGS remembers so many steps. Each takes two copies of the weights.
_REMEMBERED_STEPS = 5


class Block(NamedTuple):
    """Some weights that are shrunk alike."""

    design: csr_array
    """It has a row for each case, and a column for each weight unless there is a basis."""
    variance: float
    basis: Floats | None = None
    """It turns the weights into a value for each column of the design."""

    def times(self, weights: Floats) -> Floats:
        values = weights if self.basis is None else self.basis @ weights
        return np.asarray(self.design @ values.astype(self.design.dtype))

    def gradient(self, residuals: Floats) -> Floats:
        sums = (residuals.astype(self.design.dtype) @ self.design).astype(float)
        return np.asarray(sums if self.basis is None else sums @ self.basis)

    def information(self, variances: Floats) -> Floats:
        """Return how much cases with these variances tell of each weight by itself."""
        sums = variances @ self.design.power(2)
        return np.asarray(
            sums if self.basis is None else np.einsum("i,ij,ij->j", sums, self.basis, self.basis)
        )


class Regression:
    """The likeliest weights of the blocks that have been added so far."""

    def __init__(self, shown: Floats, chosen: Floats, offsets: Floats) -> None:
        self._shown, self._chosen, self._offsets = shown, chosen, offsets
        self._blocks: dict[str, Block] = {}
        self._chances = expit(offsets)
        self.weights: dict[str, Floats] = {}

    @property
    def residuals(self) -> Floats:
        """How much more often each case was chosen than the weights expect."""
        return np.asarray(self._chosen - self._shown * self._chances)

    @property
    def variances(self) -> Floats:
        """How much each case's count varies by chance."""
        return np.asarray(self._shown * self._chances * (1 - self._chances))

    def add(self, **blocks: Block) -> None:
        """Add blocks under their names, and fit all weights again."""
        self._blocks |= blocks
        # In units of their standard errors, all weights converge about as quickly.
        errors = [
            (block.information(self.variances) + 1 / block.variance) ** -0.5
            for block in self._blocks.values()
        ]
        units, ends = np.concatenate(errors), np.cumsum(list(map(len, errors)))[:-1]
        start = np.concatenate([np.empty(0), *self.weights.values()])

        def loss(scaled: Floats) -> tuple[float, Floats]:
            value, gradient = self._loss(np.split(scaled * units, ends))
            return value, gradient * units

        best = minimize(
            loss,
            np.pad(start, (0, len(units) - len(start))) / units,
            jac=True,
            method="L-BFGS-B",
            options={"gtol": _TOLERANCE, "maxiter": _MAX_STEPS, "maxcor": _REMEMBERED_STEPS},
        )
        weights = np.split(best.x * units, ends)
        self.weights = dict(zip(self._blocks, weights, strict=True))
        self._chances = expit(self._log_odds(weights))

    def _log_odds(self, weights: list[Floats]) -> Floats:
        return np.asarray(sum(map(Block.times, self._blocks.values(), weights), self._offsets))

    def _loss(self, weights: list[Floats]) -> tuple[float, Floats]:
        """Return the negative logarithm of the weights' posterior density, and its gradient."""
        log_odds = self._log_odds(weights)
        loss = self._shown @ np.logaddexp(0, log_odds) - self._chosen @ log_odds
        residuals, gradients = self._chosen - self._shown * expit(log_odds), []
        for block, own in zip(self._blocks.values(), weights, strict=True):
            loss += own @ own / block.variance / 2
            gradients.append(own / block.variance - block.gradient(residuals))
        return float(loss), np.concatenate(gradients)
