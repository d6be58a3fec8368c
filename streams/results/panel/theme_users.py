"""Counts the users of each theme over a range of days."""

from typing import NamedTuple

import numpy as np

from clustering.arrays import Integers
from streams.results.panel.day_sets import Bits, DaySets, meet
from streams.results.panel.panel import Panel
from streams.results.panel.period import among


class ThemeCounts(NamedTuple):
    """A theme's numbers of users: in the range, in each of its halves, and without an item."""

    users: int
    earlier: int
    later: int
    unmatched: int


class ThemeUsers:
    """The users of all themes over a panel's range of days."""

    def __init__(self, panel: Panel) -> None:
        keys, themes = panel.formed.arrays["key"], panel.formed.arrays["theme"]
        self._ids, places = np.unique(themes, return_inverse=True)
        tables, period = panel.compared_tables, panel.period

        def read() -> DaySets:
            place_of = tables.table_of({"key": keys, "place": places})
            query = f"""select day, user, is_matched as flag, place
                from interests join {place_of} using (key)"""
            return DaySets(tables, query, len(self._ids))

        self._days = period.days
        self._sets = tables.of_these_or_all_days(("theme days", panel.formed.source), read)
        counts = [self._sets.users(each) for each in (period.days, period.earlier, period.later)]
        figures = np.array([*counts, self._unmatched(panel)]).T.tolist()
        rows = zip(self._ids.tolist(), figures, strict=True)
        self.counts = {theme: ThemeCounts(*row) for theme, row in rows if any(row)}

    def among(self, members: Integers) -> dict[int, int]:
        """Return the number of each theme's users who are among those with these numbers."""
        counts = self._sets.users(self._days, members)
        return dict(zip(self._ids[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))

    def _unmatched(self, panel: Panel) -> Integers:
        """Count the users who had a theme on days that tell of the catalog, and never an item."""
        counts, of_users = np.zeros(len(self._ids), int), self._telling_days(panel)
        for pairs in self._sets.shards:
            telling = self._sets.bits(self._days) if of_users is None else of_users[:, pairs.users]
            counts += pairs.tally(meet(pairs.days, telling) & ~meet(pairs.flagged, telling))
        return counts

    def _telling_days(self, panel: Panel) -> Bits | None:
        """Return by user's number the days that tell of the catalog, unless all days do."""
        tables = panel.compared_tables
        if not panel.has_mixed_catalogs:
            return None
        query = f"""select user, list_position({tables.value(self._days)}::date[], day) - 1 as day
            from users where {among(self._days)} and {panel.tells_of_catalog(tables)}"""
        rows = tables.arrays(query)
        of_days = np.hstack([self._sets.bits([day]) for day in self._days])
        last_users = [each.users.max(initial=0) for each in self._sets.shards]
        sets = np.zeros(
            (len(of_days), max(rows["user"].max(initial=0), *last_users) + 1), np.uint32
        )
        for row, of_day in zip(sets, of_days, strict=True):
            np.bitwise_or.at(row, rows["user"], of_day[rows["day"]])
        return sets
