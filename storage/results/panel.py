"""What the panel's views count. It comes from recommendations, so none of it is sensitive."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlite_utils import Database

from storage.errors import decoding
from storage.window.pages import DayKey


class PanelInterest(NamedTuple):
    theme: int
    label: str
    weight: float
    is_matched: bool
    keywords: str
    """JSON: each with its weight."""
    terms: str
    """The folded keywords, each between newlines."""


class ThemeReader(NamedTuple):
    user_id: str
    days: int
    last_day: str


class PanelStore:
    def __init__(self, database: Database) -> None:
        self._connection = database.conn
        self._execute = database.conn.execute

    def replace_day(
        self, key: DayKey, interests: Sequence[PanelInterest], items: list[str]
    ) -> None:
        for table in ("panel_interests", "panel_items"):
            self._execute(f"delete from {table} where user_id = ? and day = ?", key)
        self._connection.executemany(
            "insert into panel_interests values (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(*key, rank, *interest) for rank, interest in enumerate(interests)],
        )
        if items:
            self._execute("insert into panel_items values (?, ?, ?)", [*key, json.dumps(items)])
        self._execute("delete from panel_days where day = ?", [key.day])
        self._execute(
            "insert into panel_days "
            "select day, random() from panel_interests where day = ? limit 1",
            [key.day],
        )

    def interests(self, user_id: str, first: str, last: str) -> list[tuple[str, PanelInterest]]:
        """Each with its day."""
        rows = self._execute(
            f"""select day, {", ".join(PanelInterest._fields)} from panel_interests
            where user_id = ? and day between ? and ? order by day, rank""",
            [user_id, first, last],
        )
        return [(day, PanelInterest(*rest)) for day, *rest in rows]

    def versions(self) -> dict[str, int]:
        """The days in order, each with a number that changes when the day does."""
        return dict(self._execute("select day, version from panel_days order by day"))

    def themes_of_day(self, day: str) -> list[tuple[int, str, bool]]:
        query = "select theme, user_id, is_matched from panel_interests where day = ?"
        return self._execute(query, [day]).fetchall()

    def items_of_day(self, day: str) -> list[tuple[str, list[str]]]:
        rows = self._execute("select user_id, items from panel_items where day = ?", [day])
        with decoding():
            return [(user_id, json.loads(items)) for user_id, items in rows]

    def readers(self, themes: list[int], term: str, first: str, last: str) -> list[ThemeReader]:
        """The users with one of these themes, and with `term` among its keywords, if given."""
        rows = self._execute(
            """select user_id, count(distinct day) as days, max(day)
            from panel_interests indexed by readers
            where theme in (select value from json_each(?)) and day between ? and ?
            and instr(terms, ?) group by user_id order by days desc, user_id""",
            [json.dumps(themes), first, last, f"\n{term}\n" if term else ""],
        )
        return [ThemeReader(*row) for row in rows]

    def put_items(self, items: Iterable[tuple[str, str]], *, only: bool = False) -> None:
        """Ids and titles. With `only`, they are the whole catalog."""
        if only:
            self._execute("delete from items")
        self._connection.executemany(
            "insert into items values (?, ?) on conflict do update set title = excluded.title "
            "where title != excluded.title",
            items,
        )

    def item_ids(self) -> list[str]:
        return [item_id for (item_id,) in self._execute("select id from items order by id")]

    def item_titles(self, ids: Iterable[str]) -> dict[str, str]:
        query = "select id, title from items where id in (select value from json_each(?))"
        return dict(self._execute(query, [json.dumps(list(ids))]))
