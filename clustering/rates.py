"""Gives click rates their intervals, and tests for a trend, with users as the unit of chance."""

from typing import Literal, NamedTuple

import numpy as np

from clustering.arrays import Floats

Trend = Literal["rises", "falls", "no_clear_trend", "too_little_data"]
TRENDS: dict[Trend, str] = {
    "rises": "Stronger matches are clicked more.",
    "falls": "Stronger matches are clicked less.",
    "no_clear_trend": "Strong and weak matches differ by no more than chance could explain.",
    "too_little_data": "There is too little data to tell whether strength matters.",
}

# The normal distribution has 95% of its mass within so many standard deviations.
_Z = 1.96
# With fewer users who clicked, the spread between users cannot be estimated.
_MIN_RESPONDERS = 5


class GroupSums(NamedTuple):
    """Sums over the users of each group. A user has n trials and x successes in a group."""

    trials: Floats
    successes: Floats
    trials_squared: Floats
    successes_squared: Floats
    products: Floats

    def only(self, groups: object) -> "GroupSums":
        return GroupSums(*(column[groups] for column in self))  # type: ignore[call-overload]


def correlation(whole: GroupSums) -> float:
    """Estimate how alike one user's trials are, from 0 to 1, by the sums of a single group."""
    mean_size = whole.trials_squared / np.maximum(whole.trials, 1)
    estimate = (_design_effects(whole) - 1) / np.maximum(mean_size - 1, 1)
    return float(np.clip(estimate, 0, 1).item())


def intervals(groups: GroupSums, correlation: float) -> tuple[Floats, Floats]:
    """Return the ends of each rate's 95% interval. Every group must have a trial.

    It is Wilson's, on as many independent trials as the group's are worth. A group with few clicks
    shows little of the spread between its users, so it is taken to have at least the spread that
    Kish's formula gives for this `correlation`.
    """
    expected = 1 + (groups.trials_squared / groups.trials - 1) * correlation
    trials = groups.trials / np.maximum(_design_effects(groups), expected)
    rates = np.minimum(groups.successes / groups.trials, 1)
    centres = rates + _Z**2 / (2 * trials)
    margins = _Z * np.sqrt(rates * (1 - rates) / trials + (_Z / (2 * trials)) ** 2)
    scale = 1 + _Z**2 / trials
    return np.clip((centres - margins) / scale, 0, 1), np.clip((centres + margins) / scale, 0, 1)


def trend(trials: Floats, successes: Floats) -> Trend:
    """Tell whether the rate rises from column to column. Each row has one user's counts.

    It is the test of Cochran and Armitage, with the variance taken over users. Few clicks show too
    little of that variance, so it is taken to be at least that of independent trials.
    """
    by_step = trials.sum(axis=0)
    if np.count_nonzero(by_step) < 2 or successes.any(axis=1).sum() < _MIN_RESPONDERS:
        return "too_little_data"
    steps = np.arange(len(by_step)) - np.average(np.arange(len(by_step)), weights=by_step)
    rate = successes.sum() / by_step.sum()
    scores = (successes - trials * rate) @ steps
    variance = max(scores @ scores, rate * (1 - rate) * by_step @ steps**2)
    if abs(scores.sum()) <= _Z * np.sqrt(variance):
        return "no_clear_trend"
    return "rises" if scores.sum() > 0 else "falls"


def _design_effects(groups: GroupSums) -> Floats:
    """Return each rate's variance over users, in units of that of independent trials."""
    rates = groups.successes / np.maximum(groups.trials, 1)
    spread = (
        groups.successes_squared - 2 * rates * groups.products + rates**2 * groups.trials_squared
    )
    independent = groups.successes * (1 - rates)
    return np.divide(spread, independent, out=np.ones_like(spread), where=independent > 0)
