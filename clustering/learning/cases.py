"""Holds the cases that weights are fitted on, and bounds what one person's cases can count."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Floats, Integers
from clustering.learning.features import KINDS_OF_PERSON, main_kinds
from clustering.matching.interest_table import InterestTable
from clustering.matching.matcher import Matcher

# Nobody counts for more than the person at this quantile of showings, or of choices.
_BUSY_QUANTILE = 0.95

CASE = np.dtype(
    [
        ("user", "i4"),
        ("time", "f8"),  # When the person was first shown anything on that day.
        ("item", "i4"),  # Its position in the catalog.
        ("shown", "f4"),
        ("chosen", "f4"),  # How many of those showings led to a click or a conversion.
        ("log_odds", "f4"),  # Of the score without weights. NaN if the person had no interests.
        ("kinds", "i2", KINDS_OF_PERSON),
        ("shares", "f2", KINDS_OF_PERSON),
    ]
)
Cases = NDArray[np.void]
"""An array of `CASE`. A case is what one person did with one item on one day."""


def cases_of_day(
    matcher: Matcher,
    interests: InterestTable | None,
    user: int,
    time: float,
    counts: Sequence[tuple[int, int, int]],
) -> Cases:
    """Return a person's cases of a day, from each item's position, showings and choices."""
    cases = np.zeros(len(counts), CASE)
    cases["user"], cases["time"], cases["log_odds"] = user, time, np.nan
    cases["item"], cases["shown"], cases["chosen"] = zip(*counts, strict=True)
    if interests:
        cases["log_odds"] = matcher.choice_log_odds(interests, cases["item"])
        cases["kinds"], cases["shares"] = main_kinds(interests)
    return cases


def in_order_of_time(cases: Cases) -> Cases:
    """Sort cases by time. A person's cases of one day stay together."""
    return cases[np.lexsort((cases["user"], cases["time"]))]


def bounded_counts(cases: Cases) -> tuple[Floats, Floats]:
    """Return each case's showings and choices, scaled down for people who have far too many.

    A flood on one item then counts as much as a busy person's dealings with one item, and a flood
    on many as much as a busy person in all.
    """
    users, shown, chosen = (
        cases["user"],
        cases["shown"].astype(float),
        cases["chosen"].astype(float),
    )
    pairs = users.astype(np.int64) << 32 | cases["item"]
    for keys in (pairs, users):
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        totals = (np.bincount(groups, each).astype(float) for each in (shown, chosen))
        scales = [_scales(each, users[firsts]) for each in totals]
        scale = np.minimum(*scales)[groups]
        shown, chosen = shown * scale, chosen * scale
    return shown, chosen


def _scales(totals: Floats, owners: Integers) -> Floats:
    """Return the factors that bring totals down to the highest total of a busy person."""
    highest = np.zeros(owners.max() + 1)
    np.maximum.at(highest, owners, totals)
    if not highest.any():
        return np.ones(len(totals))
    limit = np.quantile(highest[highest > 0], _BUSY_QUANTILE, method="lower")
    return np.asarray(limit / np.maximum(totals, limit))
