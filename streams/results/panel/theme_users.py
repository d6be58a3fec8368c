"""Finds the distinct users of each theme, which is the costliest part of counting a panel.

DuckDB reads each interest as one integer of theme, user and marks. Sorting those is quicker than
grouping them, and leaves each theme's users side by side, so that an audience's are soon counted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.arrays import Integers
from storage.results.panel import SHARD_USERS
from streams.results.panel.panel import Panel
from streams.results.panel.period import among

# An interest has a bit for each of these marks. A user has those of all their interests in a theme.
_IN_RANGE = 1
_EARLIER = 2
_LATER = 4
# Its day tells of the present catalog.
_TELLS = 8
# It does so, and an item suits it.
_SERVED = 16
# The marks take this much room in the integer.
_MARKS = 32
# So many days are sorted at a time, which bounds the memory.
_DAYS_AT_ONCE = 32


class ThemeCounts(NamedTuple):
    """A theme's numbers of users: in the range, in each of its halves, and without an item."""

    users: int
    earlier: int
    later: int
    unmatched: int


class _Shard(NamedTuple):
    """The users whom the themes have in one shard, within the range."""

    users: NDArray[np.int32]
    """Their numbers, one theme after another."""
    ends: Integers
    """Where each theme's end."""


class ThemeUsers:
    """The users of all themes over a panel's range of days."""

    def __init__(self, panel: Panel) -> None:
        keys, themes = panel.formed.arrays["key"], panel.formed.arrays["theme"]
        self._ids, places = np.unique(themes, return_inverse=True)
        starts = {"key": keys, "start": places * SHARD_USERS * _MARKS}
        start_of = panel.compared_tables.table_of(starts)
        self._shards: list[_Shard] = []
        counts = np.zeros((len(ThemeCounts._fields), len(self._ids)), int)
        for shard in panel.compared_tables.shards:
            counts += self._add(shard, _marked_pairs(panel, start_of, shard))
        rows = zip(self._ids.tolist(), counts.T.tolist(), strict=True)
        self.counts = {theme: ThemeCounts(*row) for theme, row in rows if any(row)}

    def _add(self, shard: int, pairs: Integers) -> list[Integers]:
        """Keep a shard's users, and return the themes' `ThemeCounts` there, one field an array."""
        marks = pairs.astype(np.uint8) % _MARKS
        places, users = np.divmod(pairs // _MARKS, SHARD_USERS)
        flags = [marks & mark > 0 for mark in (_IN_RANGE, _EARLIER, _LATER)]
        flags.append(marks & (_TELLS | _SERVED) == _TELLS)
        counts = [np.bincount(places[each], minlength=len(self._ids)) for each in flags]
        in_range = users[flags[0]].astype(np.int32) + shard * SHARD_USERS
        self._shards.append(_Shard(in_range, counts[0].cumsum()))
        return counts

    def among(self, members: Integers) -> dict[int, int]:
        """Return the number of each theme's users who are among those with these numbers."""
        counts = np.zeros(len(self._ids), int)
        for users, ends in self._shards:
            places = np.flatnonzero(np.isin(users, members, kind="table"))
            counts += np.diff(places.searchsorted(ends), prepend=0)
        return dict(zip(self._ids[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))


def _marked_pairs(panel: Panel, start_of: str, shard: int) -> Integers:
    """Return an integer for each theme and user of a shard, in order, with the user's marks."""
    tables, period = panel.compared_tables, panel.period
    tells = f"{among(period.days)} and {panel.tells_of_catalog(tables)}"
    conditions = {
        _IN_RANGE: among(period.days),
        _EARLIER: among(period.earlier),
        _LATER: among(period.later),
        _TELLS: tells,
        _SERVED: f"{tells} and is_matched",
    }
    marks = " + ".join(f"if({holds}, {mark}, 0)" for mark, holds in conditions.items())
    days, pairs = sorted({*period.earlier, *period.days}), np.empty(0, np.intp)
    for first in range(0, len(days), _DAYS_AT_ONCE):
        query = f"""select start + ((user - {shard * SHARD_USERS}) * {_MARKS} + {marks}) as n
            from interests join {start_of} using (key)
            where {among(days[first : first + _DAYS_AT_ONCE])}"""
        pairs = np.concatenate([pairs, tables.arrays(query, shard)["n"]])
        pairs.sort()
        # Neighbours that differ only in their marks become one, with the marks of both.
        is_first = np.ones(len(pairs), bool)
        is_first[1:] = pairs[1:] ^ pairs[:-1] >= _MARKS
        pairs = np.bitwise_or.reduceat(pairs, np.flatnonzero(is_first))
    return pairs
