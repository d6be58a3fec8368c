"""Finds the only words that the panel may show or search: those that enough users share."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from clustering.meaning import taxonomy
from streams.results.panel.period import among
from streams.results.panel.tables import SharedTable, Tables

_SHOWN_TERMS = 12


class Theme(NamedTuple):
    """A theme as the panel shows it."""

    id: int
    label: str
    """It is empty if no keyword is shared."""
    keywords: list[str]
    category: str = ""
    """Without a label, the id of a category that enough of its users share, if there is one."""

    def name(self, language: str) -> str:
        """Return its label, or else its category's name, or else nothing."""
        return self.label or (self.category and taxonomy.name(self.category, language))


class _Held(NamedTuple):
    """Some themes, and a table in memory that has their terms day by day."""

    themes: frozenset[int]
    table: SharedTable


class SharedTerms:
    """The themes' keywords that `min_users` users had, in that theme, within a range of days."""

    def __init__(self, tables: Tables, themes: str, min_users: int, basis: Hashable) -> None:
        """`themes` names the table of each key's theme. `basis` changes when that does."""
        self._tables, self._themes, self._min_users, self._basis = tables, themes, min_users, basis
        self._known = tables.remembered(basis, dict[int, Theme])
        self._held: _Held | None = tables.of_all_days(("held", basis))

    def hold(self, themes: Sequence[int]) -> None:
        """Keep these themes' terms in memory. Those of all days then spare any range the files."""

        def read() -> _Held:
            rows = f"from ({self._spellings(self._in_files(themes), 'day,')}) order by theme"
            return _Held(frozenset(themes), self._tables.keep_for_all(rows))

        self._tables.remembered(("held", self._basis), read)

    def describe(self, themes: Collection[int]) -> dict[int, Theme]:
        """Return each theme with its heaviest shared keywords, under the one most often a label."""
        if missing := [theme for theme in themes if theme not in self._known]:
            rows = self._tables.rows(
                f"""select theme, keyword, labels from ({self._shared(missing)}) qualify
                row_number() over (partition by theme order by weight desc, term) <= {_SHOWN_TERMS}
                order by weight desc, term"""
            )
            keywords = defaultdict[int, dict[str, int]](dict)
            for theme, keyword, labels in rows:
                keywords[theme][keyword] = labels
            categories = self._categories([theme for theme in missing if not keywords[theme]])
            for theme in missing:
                label = max(keywords[theme], key=keywords[theme].__getitem__, default="")
                self._known[theme] = Theme(
                    theme, label, [*keywords[theme]], categories.get(theme, "")
                )
        return {theme: self._known[theme] for theme in themes}

    def search(self, themes: Sequence[int], spellings: Sequence[str]) -> list[int]:
        """Return the themes, in order, that have one of the spellings inside a shared keyword."""
        has_part = " or ".join(f"contains(term, {self._tables.value(s)})" for s in spellings)
        rows = self._tables.rows(f"select distinct theme from ({self._shared(themes, has_part)})")
        having = {theme for (theme,) in rows}
        return [theme for theme in themes if theme in having]

    def _categories(self, themes: Sequence[int]) -> dict[int, str]:
        """Return for each theme the first category of most of its users, if they are enough."""
        query = f"""select theme, arg_max(category, (users, category)) from (
                select theme, categories[1] as category, count(distinct user) as users
                from interests join ({self._keys(themes)}) using (key) group by all)
            where users >= {self._min_users} and category is not null group by theme"""
        return dict(self._tables.rows(query)) if themes else {}

    def _keys(self, themes: Sequence[int]) -> str:
        wanted = self._tables.listed(themes, "bigint")
        return f"from {self._themes} where theme in (select unnest({wanted}))"

    def _in_files(self, themes: Sequence[int]) -> str:
        users = self._tables.without_departed("string_split(users, ' ')::integer[]")
        keys = self._keys(themes)
        return f"select * replace ({users} as users) from terms join ({keys}) using (key)"

    def _rows(self, themes: Sequence[int]) -> str:
        """Return a query for the rows of these themes' terms, from memory if all are held there."""
        if not (themes and self._held and self._held.themes.issuperset(themes)):
            return self._in_files(themes)
        wanted = f"theme in ({', '.join(map(str, themes))}) and {among(self._tables.days)}"
        return f"from {self._held.table.name} where {wanted}"

    def _spellings(self, rows: str, by: str = "") -> str:
        """Return a query that sums rows up by spelling, and by any further columns in `by`."""
        # A term is shared as soon as any one row has enough users, so no more of them are needed.
        least = self._min_users
        return f"""select {by} theme, term, keyword, sum(weight)::bigint as weight,
                sum(labels)::bigint as labels,
                list_distinct(flatten(list(users[:{least}])))[:{least}] as users
            from ({rows}) group by all"""

    def _shared(self, themes: Sequence[int], condition: str = "true") -> str:
        """Return a query for these themes' shared terms, each in its heaviest spelling."""
        spellings = self._spellings(f"from ({self._rows(themes)}) where {condition}")
        return f"""select theme, term, arg_max(keyword, (weight, keyword)) as keyword,
                sum(weight) as weight, sum(labels) as labels
            from ({spellings}) group by all
            having list_unique(flatten(list(users))) >= {self._min_users}"""
