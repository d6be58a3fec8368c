"""Fits how much less a match is worth if its page was only read in passing.

The strength's own verdicts cannot tell, since they were given on one interest's pages. Those in
passing.tsv were given on all that a person read.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from clustering.interests.interest import Interest
from clustering.interests.merging import MergedInterest
from clustering.matching.interest_table import InterestTable
from clustering.matching.scores import Scores
from clustering.matching.strength import strengths, with_odds_times
from fitting.relevance.judged import ANSWERS, table
from fitting.relevance.sources import Sources

_LEAST_FACTOR = 0.01
_GREATEST_FACTOR = 100


def fit_passing(sources: Sources, scores: Scores) -> float:
    """Return the factor on the odds at which passing pages' mean strength is the share accepted."""
    pairs = _pairs(sources, replace(scores, passing=1))
    own, is_passing, is_accepted = map(np.array, zip(*pairs, strict=True))
    print("Judged on all that a person read: the mean strength, the share accepted")
    for title, is_used in (("passing pages", is_passing), ("other interests", ~is_passing)):
        figures = f"{own[is_used].mean():.2f} {is_accepted[is_used].mean():.2f}"
        print(f"  {title:16} {figures}  ({is_used.sum()} pairs)")

    def excess(factor: float) -> float:
        return float((with_odds_times(own, factor) - is_accepted)[is_passing].mean())

    return round(float(brentq(excess, _LEAST_FACTOR, _GREATEST_FACTOR)), 2)


def _pairs(sources: Sources, scores: Scores) -> Iterator[tuple[float, bool, bool]]:
    """Yield for each judged item its best strength, whether that is in passing, and its verdict."""
    rows = table("passing.tsv")
    days: defaultdict[tuple[str, str], list[Interest]] = defaultdict(list)
    for readers in sorted({row["readers"] for row in rows}):
        for person, _, interest in sources.interests(readers):
            if not isinstance(interest, MergedInterest):
                days[readers, person].append(interest)
    for row in rows:
        interests = days[row["readers"], row["subject"]]
        interest_table = InterestTable.of(interests)
        matcher = sources.catalog_matcher(row["catalog"])
        ids = [item["id"] for item in sources.item_rows(row["catalog"])]
        for answer in ANSWERS:
            for id in row[answer].split():
                evidence = matcher.evidence(interest_table, np.array([ids.index(id)]))
                own = strengths(evidence, scores)[:, 0]
                yield own.max(), interests[own.argmax()].is_passing, answer == "accept"
