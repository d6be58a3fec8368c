"""Judges whether a whole cluster must not reach ad delivery, by its pages and by its day.

A page such as "Test strips on subscription" reveals little alone, and much between two pages on
diabetes. This judgement only ever withholds more than that of the single pages does.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

import numpy as np

from clustering.arrays import Flags, Floats, Matrix, totals
from clustering.logistic import Logistic
from clustering.meaning.subjects import TRAGEDY
from clustering.privacy.scores import Features
from clustering.privacy.sensitive import PageVerdict

# Pages that are read within this time of each other belong to one sitting.
_SITTING_SECONDS = 600

ClusterVerdict = Literal["sensitive", "tragic"] | None


class JudgedPages:
    """A day's distinct pages, each with the verdict on itself."""

    def __init__(
        self, verdicts: Sequence[PageVerdict], times: Sequence[float], similarity: Matrix
    ) -> None:
        """Take the pages in the order in which they were read, at these `times` in seconds."""
        self._verdicts = verdicts
        is_sensitive = np.array([verdict.is_sensitive for verdict in verdicts])
        self._subjects = {verdict.subject for verdict in verdicts if verdict.is_sensitive}
        self._around = _share_around(is_sensitive, np.array(times)).tolist()
        self._likeness = similarity.max(axis=1, where=is_sensitive, initial=0).tolist()

    def verdict(self, score: Logistic, cluster: Sequence[int], size: int) -> ClusterVerdict:
        """Judge a cluster of `size` pages by those of them that were read, which `cluster` has.

        If most of its pages are withheld, their subject is the cluster's, whatever the score says.
        """
        members = [self._verdicts[page] for page in cluster]
        withheld = sum(member.reason is not None for member in members)
        if withheld < len(members) and withheld <= size - withheld:
            features = self.features(cluster)
            if features is None or score.log_odds(features) <= 0:
                return None
        strongest = max(members, key=lambda member: (bool(member.reason), member.score))
        return "tragic" if strongest.subject == TRAGEDY else "sensitive"

    def features(self, cluster: Sequence[int]) -> Features | None:
        """Describe a cluster that has pages which pass by themselves.

        Return None for a lone page on which the rest of the day casts no doubt.
        """
        passing = [page for page in cluster if not self._verdicts[page].reason]
        verdicts = [self._verdicts[page] for page in passing]
        doubts = {
            "share withheld": 1 - len(passing) / len(cluster),
            "sensitive pages around": fmean([self._around[page] for page in passing]),
            "likeness to a sensitive page": fmean([self._likeness[p] ** 0.5 for p in passing]),
            "subject of the day": fmean([each.subject in self._subjects for each in verdicts]),
        }
        if len(cluster) == 1 and not any(doubts.values()):
            return None
        return doubts | {
            "score of the other pages": fmean([each.score for each in verdicts]),
            "several pages": len(cluster) > 1,
        }


def _share_around(is_sensitive: Flags, times: Floats) -> Floats:
    """Return for each page the share of sensitive ones among the others of its sitting."""
    starts = np.searchsorted(times, times - _SITTING_SECONDS)
    ends = np.searchsorted(times, times + _SITTING_SECONDS, side="right")
    before = totals(is_sensitive)
    others = np.maximum(ends - starts - 1, 1)
    return np.asarray((before[ends] - before[starts] - is_sensitive) / others)
