"""Ranks the themes: which have most users, which rise, and which no item suits.

No theme, label or keyword is shown or found with fewer than `min_users` in the range.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Literal, NamedTuple, TypeVar

from clustering.arrays import Integers
from clustering.text.clean import caseless
from clustering.text.kana import kana_spellings
from streams.results.panel.panel import Panel
from streams.results.panel.shared_terms import Theme
from streams.results.panel.theme_users import ThemeUsers

Key = TypeVar("Key", int, str)
Ranking = Literal["top", "rising", "unmatched"]
_SEARCHED_WORDS = 5


class ThemeRow(NamedTuple):
    """A theme with its numbers of users, as the dashboard lists it."""

    theme: Theme
    users: int
    earlier: int
    later: int
    """`earlier` and `later` count the users in the two halves of the period."""
    unmatched: int

    @property
    def change(self) -> int:
        return self.later - self.earlier


class Themes:
    """The rankings of a panel's themes. Each is a list of their ids, the first in rank first."""

    def __init__(self, panel: Panel) -> None:
        self._panel, self._min_users = panel, panel.min_users
        period = panel.period
        question = "themes", panel.formed.source, panel.catalog.version, *map(tuple, period[2:])
        self._found = panel.compared_tables.remembered(question, lambda: ThemeUsers(panel))
        self.users = self._found.counts

    def users_among(self, members: Integers) -> dict[int, int]:
        """Return the number of each theme's users who are among those with these numbers."""
        return self._found.among(members)

    def top(self) -> list[int]:
        return ranked({theme: n.users for theme, n in self.users.items()}, self._min_users)

    def rising(self) -> list[int]:
        large = ((theme, n) for theme, n in self.users.items() if n.later >= self._min_users)
        return ranked({theme: n.later - n.earlier for theme, n in large}, 1)

    def unmatched(self) -> list[int]:
        return ranked({theme: n.unmatched for theme, n in self.users.items()}, self._min_users)

    def search(self, query: str) -> list[int]:
        """Return the themes that have each word of the query inside a shared keyword."""
        words = list(map(kana_spellings, caseless(query).split()[:_SEARCHED_WORDS]))
        return reduce(self._panel.terms.search, words, self.top()) if words else []

    def rows(self, themes: Sequence[int]) -> list[ThemeRow]:
        described = self._panel.terms.describe(themes)
        return [ThemeRow(described[theme], *self.users[theme]) for theme in themes]


def ranked(values: Mapping[Key, int], least: int) -> list[Key]:
    """Return the keys whose values are at least `least`, the greatest first."""
    shown = sorted(key for key, value in values.items() if value >= least)
    return sorted(shown, key=values.__getitem__, reverse=True)
