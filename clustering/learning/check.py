"""Checks on later cases whether weights that were fitted on earlier ones rank better."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from clustering.arrays import Floats
from clustering.learning.cases import Cases, bounded_counts
from clustering.learning.features import ItemFeatures
from clustering.learning.weights import ORDINARY, WeightedItems, Weights

# This share of the cases, the latest ones, is held out of the fit that is checked.
_LATER_SHARE = 0.25
# With fewer people who chose something, an interval over people cannot be trusted.
MIN_CHOOSERS = 10
# So many cases are scored at a time, which bounds the memory that it takes.
_BATCH_CASES = 100_000


class Gain(NamedTuple):
    """How often a chosen showing is scored above one that was not (AUC), before and after."""

    before: float
    after: float
    low: float
    """This and `high` bound the 95% interval of the difference, over people."""
    high: float


def split(cases: Cases) -> tuple[Cases, Cases]:
    """Part cases that are in order of time into earlier and later ones, between people's days."""
    is_new = (np.diff(cases["user"]) != 0) | (np.diff(cases["time"]) != 0)
    starts = np.append(np.flatnonzero(is_new) + 1, len(cases))
    cut = starts[starts.searchsorted(len(cases) * (1 - _LATER_SHARE))]
    return cases[:cut], cases[cut:]


def can_check(cases: Cases) -> bool:
    """Tell whether enough people chose something, and enough passed something over."""
    sides = cases["chosen"] > 0, cases["chosen"] < cases["shown"]
    return all(len(np.unique(cases["user"][side])) >= MIN_CHOOSERS for side in sides)


def gain(cases: Cases, items: ItemFeatures, before: Weights | None, after: Weights | None) -> Gain:
    """Compare two sets of weights, or the lack of any, on cases that `can_check` accepts.

    The interval is DeLong's, with each person's cases taken together as by Obuchowski.
    """
    shown, chosen = bounded_counts(cases)
    (old, old_parts), (new, new_parts) = (
        _area(scores_of(cases, items, weights), chosen, shown - chosen)
        for weights in (before, after)
    )
    choosers = len(np.unique(cases["user"][chosen > 0]))
    error = np.linalg.norm(np.bincount(cases["user"], new_parts - old_parts))
    margin = float(error * np.sqrt(choosers / (choosers - 1)) * stdtrit(choosers - 1, 0.975))
    return Gain(old, new, new - old - margin, new - old + margin)


def scores_of(cases: Cases, items: ItemFeatures, weights: Weights | None) -> Floats:
    """Return the log-odds that a ranking would have given each case."""
    scores = np.nan_to_num(cases["log_odds"].astype(float), nan=ORDINARY)
    if weights:
        weighted = WeightedItems(weights, items)
        for start in range(0, len(cases), _BATCH_CASES):
            own = cases[batch := slice(start, start + _BATCH_CASES)]
            shares = own["shares"].astype(float)
            scores[batch] = weighted.log_odds(own["item"], own["kinds"], shares, scores[batch])
    return np.asarray(scores)


def _area(scores: Floats, chosen: Floats, passed: Floats) -> tuple[float, Floats]:
    """Return the AUC, and each case's part in its error."""
    ranks = np.unique(scores, return_inverse=True)[1]
    chosen, passed = chosen / chosen.sum(), passed / passed.sum()

    def share_below(shares: Floats) -> Floats:
        by_rank = np.bincount(ranks, shares)
        return np.asarray((by_rank.cumsum() - by_rank / 2)[ranks])

    wins, losses = share_below(passed), 1 - share_below(chosen)
    area = float(chosen @ wins)
    return area, chosen * (wins - area) + passed * (losses - area)
