"""Counts the users of each theme and item over any range of days.

Distinct users do not add up from day to day, and SQL takes seconds to count a month of a large
panel. So each day is held in memory as an array, and read again only when it has changed.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import count
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from storage.results.panel import PanelStore
from storage.results.records import FIRST_DAY, LAST_DAY

Numbers = NDArray[np.int64]
_USER_BITS = 32
_USER_MASK = 2**_USER_BITS - 1


class _DayCounts(NamedTuple):
    version: int
    themes: Numbers
    """Each is a theme and a user in one number."""
    matched_themes: Numbers
    items: Numbers


class Counts:
    def __init__(self) -> None:
        self._days: dict[str, _DayCounts] = {}
        self._users: defaultdict[str, int] = defaultdict(count().__next__)
        self._items: defaultdict[str, int] = defaultdict(count().__next__)
        self._lock = Lock()

    def refresh(self, panel: PanelStore) -> list[str]:
        """Return the days that have interests, in order."""
        with self._lock:
            kept = self._days
            self._days = {
                day: kept[day] if day in kept and kept[day].version == version
                else self._load(panel, day, version)
                for day, version in panel.versions().items()
            }  # fmt: skip
            if any(self._days.get(day) is not held for day, held in kept.items()):
                self._drop_absent_users()
            return list(self._days)

    def users(self, first: str, last: str) -> int:
        users = self._gather(first, last, lambda day: day.themes) & _USER_MASK
        return int(np.count_nonzero(np.bincount(users)))

    def users_by_theme(self, first: str, last: str) -> Numbers:
        """Indexed by theme, as far as the last one that has users."""
        return _distinct_users(self._gather(first, last, lambda day: day.themes))

    def matched_themes(self, first: str, last: str) -> Numbers:
        return self._gather(first, last, lambda day: day.matched_themes)

    def users_by_item(self, first: str, last: str) -> dict[str, int]:
        users = _distinct_users(self._gather(first, last, lambda day: day.items)).tolist()
        return {item: n for item, n in zip(list(self._items), users, strict=False) if n}

    def _gather(self, first: str, last: str, part: Callable[[_DayCounts], Numbers]) -> Numbers:
        parts = [part(held) for day, held in self._days.items() if first <= day <= last]
        return np.concatenate([np.empty(0, np.int64), *parts])

    def _drop_absent_users(self) -> None:
        """An id that was erased or has expired does not stay here. No number is used twice."""
        pairs = self._gather(FIRST_DAY, LAST_DAY, lambda day: day.themes)
        present = set(np.flatnonzero(np.bincount(pairs & _USER_MASK)).tolist())
        for user_id in [user_id for user_id, n in self._users.items() if n not in present]:
            del self._users[user_id]

    def _load(self, panel: PanelStore, day: str, version: int) -> _DayCounts:
        users, items, themes = self._users, self._items, panel.themes_of_day(day)
        offers = (
            items[item] << _USER_BITS | users[user_id]
            for user_id, own in panel.items_of_day(day)
            for item in own
        )
        return _DayCounts(
            version,
            np.fromiter((theme << _USER_BITS | users[user] for theme, user, _ in themes), np.int64),
            np.fromiter({theme for theme, _, is_matched in themes if is_matched}, np.int64),
            np.fromiter(offers, np.int64),
        )


def _distinct_users(pairs: Numbers) -> Numbers:
    pairs.sort()
    is_first = np.ones(len(pairs), dtype=bool)
    np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
    return np.bincount(pairs[is_first] >> _USER_BITS)
