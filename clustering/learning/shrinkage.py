"""Lets the data say how far weights may be from 0, and whether there is anything to learn at all.

The variance of a block of weights is estimated by empirical Bayes: each one of a grid counts by how
likely it makes the residuals, in a normal approximation. Whether the residuals hold more than
chance is tested by flipping the signs of whole people's residuals at random. That leaves all that
one person does as it is, so only what different people agree on can pass.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from clustering.arrays import Floats

# These variances are tried. They reach from weights of about 3% to ones of a factor of 7.
_VARIANCES = 2.0 ** np.arange(-10, 3)
# With so many flips, the luck of the draw hardly moves a p-value.
_FLIPS = 999
# Among many cases, a weak effect is no close call, and so few flips save much time.
_FEW_FLIPS = 99
_MANY_CASES = 20_000


class Finding(NamedTuple):
    """What the residuals say of some blocks of weights."""

    variances: list[float]
    """One for each block."""
    evidence: Floats
    """The log Bayes factor against weights of 0: first of the residuals, then of each flip."""

    @property
    def p_value(self) -> float:
        """How often chance alone gives as much evidence."""
        return float(np.mean(self.evidence >= self.evidence[0] - 1e-9))


def variance_of(sums: Floats, information: Floats) -> float:
    """Estimate the variance of independent weights from the sums of their residuals."""
    return float(softmax(_log_likelihoods(sums, information)) @ _VARIANCES)


def of_cells(by_user: csr_array, information: Floats, flips: int) -> Finding:
    """Judge independent weights. `by_user` has each person's sum of residuals for each of them."""
    gains, costs = _gains_and_costs(information)
    likelihoods = np.array([sums**2 @ gains - costs for sums in _flipped(by_user, flips)])
    return Finding([float(softmax(likelihoods[0]) @ _VARIANCES)], _mean(likelihoods))


def of_items(by_user: csr_array, information: Floats, features: Floats, flips: int) -> Finding:
    """Judge items' own weights together with the weights of their features.

    This is the model of Fay and Herriot. The variances are those of the former and the latter.
    """
    if len(features) < features.shape[1]:  # Fewer columns then give the same products.
        features = np.transpose(np.linalg.qr(features.T, mode="r"))
    sums = np.array(list(_flipped(by_user, flips)))
    likelihoods = np.repeat(_log_likelihoods(sums, information)[:, :, None], len(_VARIANCES), 2)
    for row, variance in enumerate(_VARIANCES):
        # The more that an item may differ by itself, the less it says of its features.
        say = 1 / (1 + variance * information)
        scaled = features * np.sqrt(information * say)[:, None]
        of_axes, axes = np.linalg.eigh(scaled.T @ scaled)
        likelihoods[:, row] += _log_likelihoods((sums * say) @ features @ axes, of_axes)
    posterior = softmax(likelihoods[0])
    variances = [float(posterior.sum(axis) @ _VARIANCES) for axis in (1, 0)]
    return Finding(variances, _mean(likelihoods.reshape(len(sums), -1)))


def flips_for(cases: int) -> int:
    """Return how many flips a test on so many cases takes."""
    return _FLIPS if cases < _MANY_CASES else _FEW_FLIPS


def _flipped(by_user: csr_array, flips: int) -> Iterator[Floats]:
    """Yield the columns' sums, first as they are and then with each random flip of people."""
    random, users = np.random.default_rng(0), by_user.shape[0]
    yield np.ones(users) @ by_user
    for _ in range(flips):
        yield random.choice([-1.0, 1.0], users) @ by_user


def _log_likelihoods(sums: Floats, information: Floats) -> Floats:
    """Return how much likelier each variance makes the sums than a variance of 0, as logarithms."""
    gains, costs = _gains_and_costs(information)
    return np.asarray(sums**2 @ gains - costs)


def _gains_and_costs(information: Floats) -> tuple[Floats, Floats]:
    """Return for each variance what each squared sum adds to its likelihood, and what is taken."""
    spread = 1 + np.outer(information, _VARIANCES)
    return _VARIANCES / spread / 2, np.log(spread).sum(axis=0) / 2


def _mean(log_likelihoods: Floats) -> Floats:
    """Return the logarithm of each row's mean likelihood."""
    return np.asarray(logsumexp(log_likelihoods, axis=1) - np.log(log_likelihoods.shape[1]))
