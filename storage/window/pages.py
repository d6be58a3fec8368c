"""Stores the pages of users' days, with one row for each event."""

import sqlite3
from typing import NamedTuple

from storage.errors import DamagedRowError

# This condition selects one day. Its parameters are the fields of a `DayKey`.
DAY = "user_id = ? and day = ?"


class DayKey(NamedTuple):
    user_id: str
    day: str

    def __str__(self) -> str:
        return f"{self.user_id}/{self.day}"


class StoredPage(NamedTuple):
    """An encoded page, with its event's id, time in epoch seconds, and digest."""

    user_id: str
    day: str
    event_id: str
    time: float
    digest: str
    page: bytes


def intact(json: bytes) -> bytes:
    """Return stored JSON, or raise DamagedRowError if it has a zero byte, as JSON never does.

    SQLite itself does not notice a zeroed block at the end of a long value.
    """
    if b"\0" in json:
        raise DamagedRowError("a row of the database is damaged")
    return json


class PageStore:
    """The table `pages`, which has one row for each event of each day."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute, self.close = connection.execute, connection.close

    def put_page(self, page: StoredPage) -> bool:
        """Store a page, and say whether that changed the day.

        Of events with one id the earliest counts, then the one with the smallest digest.
        The very same event replaces itself if it has been analysed differently.
        """
        cursor = self._execute(
            """insert into pages values (?, ?, ?, ?, ?, ?)
            on conflict (user_id, day, event_id) do update
            set time = excluded.time, digest = excluded.digest, page = excluded.page
            where (excluded.time, excluded.digest) <= (time, digest) and excluded.page != page""",
            page,
        )
        return cursor.rowcount > 0

    def pages(self, key: DayKey, limit: int, until: float) -> tuple[list[bytes], int]:
        """Return the day's first `limit` pages up to `until`, and the number of further ones.

        They are in order of time, and then of id.
        """
        # Sorting the pages themselves would copy them all.
        query = f"select rowid from pages where {DAY} and time <= ? order by time, event_id"
        ids = self._execute(query, [*key, until]).fetchall()
        read = "select page from pages where rowid = ?"
        pages = [intact(self._execute(read, row).fetchone()[0]) for row in ids[:limit]]
        return pages, len(ids) - len(pages)

    def day_keys(self) -> list[DayKey]:
        return self._keys("select distinct user_id, day from pages order by user_id, day")

    def _keys(self, query: str, *values: object) -> list[DayKey]:
        return [DayKey(*row) for row in self._execute(query, values)]
