"""Stores what the panel counts: a row for each user's day, from which its columns are made.

The rows come from recommendations, so none is sensitive. The columns hold users by number, and are
written in parts. A part's version changes with any of its rows.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from storage.errors import decoding
from storage.window.pages import DayKey

SHARD_USERS = 2**17
"""A part has the users of so many numbers. That bounds the memory of writing and counting it."""
_NUMBER = "(select number from panel_users where user_id = ?)"


class PanelInterest(TypedDict):
    """One interest of a user's day."""

    label: str
    key: int
    """Its `theme_key`."""
    weight: float
    pages: int
    is_shopping: bool
    is_matched: bool
    """Whether any live item suits it."""
    categories: list[str]
    within: list[str]
    """Its categories, and all above them."""
    keywords: list[str]
    terms: list[str]
    """The keywords with their width and letter case folded."""
    weights: list[int]
    """The keywords' weights, in thousandths."""
    words: list[str]
    """Its `keyword_keys`."""


class Offer(TypedDict):
    """One item in a day's recommendation."""

    item: str
    rank: int | None
    """The position of its interest among the day's."""
    grounds: int
    """A bit for each kind of evidence that spoke for it."""
    matched: list[str]
    strength: float | None
    """Releases up to 0.2 gave none."""


class PanelDay(TypedDict):
    """All that the panel counts of one user's day."""

    pages: int
    """The number of pages that ad delivery may see."""
    catalog: str
    """The version of the catalog that it was matched with."""
    interests: list[PanelInterest]
    offers: list[Offer]


class Part(NamedTuple):
    """One day of one shard of the users."""

    day: str
    shard: int


class PartState(NamedTuple):
    """What a part holds at present."""

    version: int
    users: int
    pages: int


class PanelStore:
    """The tables whose names begin with `panel_`, and the titles of recommended items."""

    def __init__(self, database: Database) -> None:
        self._connection = database.conn
        self._execute = database.conn.execute

    def put_day(self, key: DayKey, day: PanelDay, draw: float) -> None:
        """Store a user's day in place of the earlier one. `draw` decides the user's group."""
        if (user := self._number(key.user_id)) is None:
            query = "insert into panel_users (user_id, draw) values (?, ?)"
            user = self._execute(query, [key.user_id, draw]).lastrowid or 0
        row = json.dumps(day, ensure_ascii=False, separators=(",", ":"))
        query = "select pages, row = ? from panel_rows where day = ? and user = ?"
        old_pages, is_same = self._execute(query, [row, key.day, user]).fetchone() or (None, False)
        if not is_same:
            values = key.day, user, day["pages"], day["catalog"], row
            self._execute("replace into panel_rows values (?, ?, ?, ?, ?)", values)
            self._touch(key.day, user, int(old_pages is None), day["pages"] - (old_pages or 0))

    def delete_day(self, key: DayKey) -> None:
        """Delete a user's day. With their last day, they lose their number for good."""
        user, where = self._number(key.user_id), "from panel_rows where day = ? and user = ?"
        if not (row := self._execute(f"select pages {where}", [key.day, user]).fetchone()):
            return
        self._execute(f"delete {where}", [key.day, user])
        self._touch(key.day, user or 0, -1, -row[0])
        query = "select 1 from panel_rows where day in (select day from panel_parts) and user = ?"
        if not self._execute(query, [user]).fetchone():
            self._execute("delete from panel_users where number = ?", [user])
            self._execute("insert into panel_departed values (?)", [user])

    def _touch(self, day: str, user: int, more_users: int, more_pages: int) -> None:
        """Give the part of a user's day a new version, or drop it if no user is left in it."""
        part = Part(day, user // SHARD_USERS)
        self._execute(
            """insert into panel_parts values (?, ?, abs(random() >> 1), ?, ?)
            on conflict (day, shard) do update set version = excluded.version,
                users = users + excluded.users, pages = pages + excluded.pages""",
            [*part, more_users, more_pages],
        )
        if more_users < 0:
            self._execute("delete from panel_parts where day = ? and shard = ? and not users", part)

    def day(self, key: DayKey) -> PanelDay:
        """Return a user's day, which is empty if the panel does not count it."""
        query = f"select row from panel_rows where user = {_NUMBER} and day = ?"
        row = self._execute(query, key).fetchone()
        with decoding():
            empty = PanelDay(pages=0, catalog="", interests=[], offers=[])
            return json.loads(row[0]) if row else empty

    def days(self) -> list[str]:
        """Return the days that have results, in order."""
        return [day for (day,) in self._execute("select distinct day from panel_parts order by 1")]

    # Users' numbers

    def _number(self, user_id: str) -> int | None:
        number: int | None = self._execute(f"select {_NUMBER}", [user_id]).fetchone()[0]
        return number

    def user_ids(self, numbers: Iterable[int]) -> dict[int, str]:
        """Return the ids of those of these users who are still there."""
        query = """select number, user_id from panel_users
            where number in (select value from json_each(?))"""
        return dict(self._execute(query, [json.dumps(list(map(int, numbers)))]))

    def in_order_of_id(self, after: str = "", min_draw: float = 0) -> NDArray[np.intp]:
        """Return the numbers of the users whose ids come after `after`, in order of id."""
        query = """select group_concat(number) from (
            select number from panel_users where user_id > ? and draw >= ? order by user_id)"""
        (numbers,) = self._execute(query, [after, min_draw]).fetchone()
        return np.fromstring(numbers or "", np.intp, sep=",")

    def departed(self) -> list[int]:
        """Return the numbers of users who are gone, but whom outdated columns may still hold."""
        return [number for (number,) in self._execute("select number from panel_departed")]

    def forget_departed(self, numbers: Iterable[int]) -> None:
        query = "delete from panel_departed where number in (select value from json_each(?))"
        self._execute(query, [json.dumps(list(numbers))])

    # Whole parts

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Let the queries within the block see the file as of one moment."""
        self._execute("savepoint reading")
        try:
            yield
        finally:
            self._execute("release reading")

    def numbering(self) -> int:
        """Return a random number that tells this file's numbers of users from another file's."""
        return int(self._execute("select id from panel_numbering").fetchone()[0])

    def parts(self) -> dict[Part, PartState]:
        """Return the parts, in order."""
        rows = self._execute("select * from panel_parts order by day, shard")
        return {Part(*row[:2]): PartState(*row[2:]) for row in rows}

    def lines(self, part: Part) -> Iterator[str]:
        """Yield a part's rows as JSON Lines of `{"user", "draw", "row"}`."""
        first = part.shard * SHARD_USERS
        rows = self._execute(
            """select user, draw, row from panel_rows join panel_users on number = user
            where day = ? and user between ? and ? order by user""",
            [part.day, first, first + SHARD_USERS - 1],
        )
        return (f'{{"user":{user},"draw":{draw},"row":{row}}}\n' for user, draw, row in rows)

    # The titles of all items that were ever recommended

    def put_items(self, items: Iterable[tuple[str, str]]) -> None:
        self._connection.executemany(
            "insert into items values (?, ?) on conflict (id) do update set title = excluded.title "
            "where title != excluded.title",
            items,
        )

    def item_titles(self, ids: Iterable[str] | None = None) -> dict[str, str]:
        """Return the titles of these items, or of all, by id."""
        if ids is None:
            return dict(self._execute("select id, title from items order by id"))
        query = "select id, title from items where id in (select value from json_each(?))"
        return dict(self._execute(query, [json.dumps(list(ids))]))
