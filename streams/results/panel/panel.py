"""Holds the panel over a range of days, as one request sees it."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from clustering.interests.keyword_keys import loosely
from streams.catalog.advice import advice
from streams.catalog.items import Item
from streams.catalog.remarks import Remark
from streams.errors import AshiatoError
from streams.records.segment import Segment, segments_of
from streams.results.database import ResultsDatabase
from streams.results.holdout import holdout_in_force
from streams.results.panel.period import Asked, Period
from streams.results.panel.shared_terms import SharedTerms
from streams.results.panel.tables import Engine, Tables
from streams.results.panel.theme_map import Formed, ThemeMap
from streams.stages.page_reader import ANALYSING, PageReader


class RebuildingError(AshiatoError):
    """The file may hold erased users, because the topics are not yet read to their ends."""

    def __init__(self) -> None:
        super().__init__(
            "the database is being rebuilt from the topics: let the web service finish that first"
        )


class Memory:
    """What outlasts a request: DuckDB with the answers that it has given, and the themes."""

    def __init__(self, *, is_kept_up: bool = True) -> None:
        """A command has no task that keeps up, so it first writes whatever is outdated."""
        self.engine = Engine(is_kept_up=is_kept_up)
        self.themes = ThemeMap(self.engine)


class Panel:
    """All users over one range of days."""

    def __init__(
        self, database: ResultsDatabase, memory: Memory, reader: PageReader, asked: Asked
    ) -> None:
        if database.is_rebuilding:
            raise RebuildingError
        self.database, self.word_keys, self._memory = database, reader.word_keys, memory
        self._reader, self.settings = reader, reader.settings
        self.min_users = reader.settings.web.min_users
        self.holdout = holdout_in_force(database, reader.settings)
        self.now = datetime.now(reader.settings.day.timezone)
        self._parts, pages = database.panel.parts(), Counter[str]()
        for part, state in self._parts.items():
            pages[part.day] += state.pages
        self.all_days = list(pages)
        """The days with results, also those outside the range."""
        self.period = Period.of(asked, pages, self.now.date())
        self.days = self.period.days
        self.catalog = database.catalog()
        self.about: dict[str, str] = {}
        """For each text of the condition `about` that has been matched, a query for its hits."""

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.database, self._memory.engine, self.days)

    @cached_property
    def compared_tables(self) -> Tables:
        """The tables with all days of both halves: a single day is compared with the one before."""
        if set(self.period.earlier) <= set(self.days):
            return self.tables
        return Tables(self.database, self._memory.engine, self.period.earlier + self.days)

    def over(self, asked: Asked) -> "Panel":
        """Return the same panel over another range of days."""
        return Panel(self.database, self._memory, self._reader, asked)

    @property
    def versions(self) -> list[int]:
        """Numbers that change whenever a day of the range does."""
        return [state.version for part, state in self._parts.items() if part.day in self.days]

    @cached_property
    def users(self) -> int:
        """The number of users who browsed, including those with no interest that may be shown."""
        query = "select count(distinct user) from users"
        return self.tables.remembered("users", lambda: self.tables.number(query))

    @property
    def has_categories(self) -> bool:
        return bool(self.tables.rows("select 1 from categories limit 1"))

    @property
    def has_offers(self) -> bool:
        return bool(self.tables.rows("select 1 from offers limit 1"))

    def shared(self, keywords: Collection[str]) -> set[str]:
        """Return those of the keywords that enough users have for a link to lead anywhere."""
        words = ", ".join(map(self.tables.value, {*map(loosely, keywords)})) or "null"
        query = f"select word, count(distinct user) from words where word in ({words}) group by 1"
        users = self.tables.added_up(query)
        return {each for each in keywords if users.get(loosely(each), [0])[0] >= self.min_users}

    # Themes

    @cached_property
    def formed(self) -> Formed:
        return self._memory.themes.of(self.database)

    @cached_property
    def themes(self) -> str:
        """The name of the table that has the `theme` of each `key`."""
        return self.tables.table_of(self.formed.arrays)

    def theme_of(self, key: int) -> int:
        """Return a key's theme. A link still leads there after its theme has joined another."""
        return self.formed.of_key.get(key, 0)

    @cached_property
    def terms(self) -> SharedTerms:
        question = "terms", self.formed.source, self.min_users
        return SharedTerms(self.tables, self.themes, self.min_users, question)

    def theme_label(self, key: int, language: str = "en") -> str:
        """Return the name of a key's theme, which is empty if its users share nothing."""
        theme = self.theme_of(key)
        return self.terms.describe([theme])[theme].name(language)

    # Catalogs

    @cached_property
    def _catalogs(self) -> list[set[str]]:
        """The versions of the catalog with which each day's users were matched."""
        query = "select list(catalog) from (select distinct day, catalog from users) group by day"
        rows = self.tables.remembered("catalogs", lambda: self.tables.rows(query))
        return [set(versions) for (versions,) in rows]

    @cached_property
    def outdated_days(self) -> int:
        """The number of days on which some users were matched with an earlier catalog."""
        version = self.catalog.version
        return sum(bool(versions - {version}) for versions in self._catalogs) if version else 0

    @cached_property
    def has_days_of_the_catalog(self) -> bool:
        return any(self.catalog.version in versions for versions in self._catalogs)

    @property
    def has_mixed_catalogs(self) -> bool:
        return self.has_days_of_the_catalog and bool(self.outdated_days)

    def tells_of_catalog(self, tables: Tables) -> str:
        """Return the condition for the interests whose `is_matched` counts.

        Days of an earlier catalog say nothing of this one, and count only if there are no others.
        """
        version = self.catalog.version
        return f"catalog = {tables.value(version)}" if self.has_mixed_catalogs else "true"

    def advice_on(self, item: Item) -> list[Remark]:
        """Return the notes that `catalog check` would have on an item in this catalog."""
        with ANALYSING:
            reader = self._reader
            return list(advice([item], reader.analyser, reader.settings, self.catalog.items))

    def item_ids(self, id: str) -> list[str]:
        """Return the id itself if an item has it, or else the ids of the group of that name."""
        variants = () if id in self.catalog.by_id else self.catalog.variants.get((id, ""), ())
        return [item.id for item in variants] or [id]

    def item_title(self, id: str) -> str:
        """Return the title of an item or a group, or "" if it is unknown."""
        item = self.catalog.by_id.get(self.item_ids(id)[0])
        return item.title if item else self.database.panel.item_titles([id]).get(id, "")

    @cached_property
    def segments(self) -> dict[str, Segment]:
        return segments_of(self.database.rules())
