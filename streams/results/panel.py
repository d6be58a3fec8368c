"""The panel over a range of days: which themes have most users, rise, or go unserved."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from clustering.interests.themes import fold
from storage.results.panel import ThemeReader
from storage.results.shared_terms import SharedTerms, Theme
from streams.results.counts import Counts, Numbers
from streams.results.database import ResultsDatabase

_DEFAULT_DAYS = 7


class ThemeRow(NamedTuple):
    theme: Theme
    users: int
    gain: int


class ItemRow(NamedTuple):
    id: str
    title: str
    users: int


class Panel:
    """No theme, label or keyword is shown or found with fewer than `min_users` in the range."""

    def __init__(
        self,
        database: ResultsDatabase,
        counts: Counts,
        min_users: int,
        first: date | None,
        last: date | None,
    ) -> None:
        self._database, self._counts, self.min_users = database, counts, min_users
        self.days = [date.fromisoformat(day) for day in counts.refresh(database.panel)]
        oldest, newest = (self.days[0], self.days[-1]) if self.days else (date.max, date.max)
        last = last or max(newest, first or newest)
        self.first, self.last = sorted(
            (first or max(oldest, _before(last, _DEFAULT_DAYS - 1)), last)
        )
        self._range = str(self.first), str(self.last)
        self.terms = SharedTerms(database.database, min_users, *self._range)

    @cached_property
    def users(self) -> int:
        return self._counts.users(*self._range)

    @cached_property
    def halves(self) -> tuple[tuple[date, date], tuple[date, date]]:
        """What rising compares: the two ends of the range, or one day and the day before."""
        days = [day for day in self.days if self.first <= day <= self.last] or [self.last]
        length = max(1, ((days[-1] - days[0]).days + 1) // 2)
        start = min(days[0], _before(days[-1], 1))
        return (start, start + timedelta(length - 1)), (_before(days[-1], length - 1), days[-1])

    def top(self) -> list[int]:
        return self._ranked(self._users, self._users >= self.min_users)

    def rising(self) -> list[int]:
        later, gains = self._change
        return self._ranked(gains, (later >= self.min_users) & (gains > 0))

    def unmatched(self) -> list[int]:
        is_shown = self._users >= self.min_users
        matched = self._counts.matched_themes(*self._range)
        is_shown[matched[matched < len(is_shown)]] = False
        return self._ranked(self._users, is_shown)

    def search(self, query: str) -> list[int]:
        words = fold(query).split()[:5]
        return reduce(self.terms.search, words, self.top()) if words else []

    def rows(self, themes: Sequence[int]) -> list[ThemeRow]:
        users, gains = self._users, self._change[1]
        return [ThemeRow(self.terms.describe(n), users.item(n), gains.item(n)) for n in themes]

    def items(self) -> list[tuple[str, int]]:
        """Every item of the catalog with the users that it reaches, most first."""
        reached = self._counts.users_by_item(*self._range)
        everything = dict.fromkeys(self._database.panel.item_ids(), 0) | reached
        return sorted(everything.items(), key=lambda item: -item[1])

    def item_rows(self, items: Sequence[tuple[str, int]]) -> list[ItemRow]:
        titles = self._database.panel.item_titles(item for item, _ in items)
        return [ItemRow(item, titles.get(item, item), users) for item, users in items]

    def readers(self, theme: int | None, keyword: str) -> list[ThemeReader]:
        """The users of a theme or of a keyword."""
        term = fold(keyword)
        themes = [theme] if theme else self._database.themes.with_term(term)
        readers = self._database.panel.readers(themes, term, *self._range)
        return readers if len(readers) >= self.min_users else []

    @cached_property
    def _users(self) -> Numbers:
        return self._counts.users_by_theme(*self._range)

    @cached_property
    def _change(self) -> tuple[Numbers, Numbers]:
        size = len(self._users)
        earlier, later = (
            self._counts.users_by_theme(*map(str, half))[:size] for half in self.halves
        )
        earlier, later = (np.pad(users, (0, size - len(users))) for users in (earlier, later))
        is_comparable = any(day <= self.halves[0][1] for day in self.days)
        return later, later - earlier if is_comparable else np.zeros_like(later)

    def _ranked(self, values: Numbers, is_shown: np.ndarray) -> list[int]:
        themes = np.flatnonzero(is_shown)
        return list(themes[np.argsort(-values[themes], kind="stable")].tolist())


def _before(day: date, days: int) -> date:
    return date.fromordinal(max(1, day.toordinal() - days))
