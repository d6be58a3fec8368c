"""A replay's scratch space: the events that days hold, and their new pages."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

from storage.window.pages import DAY, DayKey


class ReplayDay(NamedTuple):
    key: DayKey
    events: int
    missing: int
    """The number of its events that were not found again."""


class ReplayStore:
    """A temporary database that pairs the events that days hold with their new pages."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect("")
        self._execute, self.close = self._connection.execute, self._connection.close
        self._execute(
            """create table events (
            user_id, day, event, arrival, read_at, entry, primary key (user_id, day, event))"""
        )

    def expect(self, key: DayKey, event: str, arrival: float, read_at: float) -> None:
        """Note that the day holds this event, so that the replay must find it again."""
        self._execute(
            """insert into events values (?, ?, ?, ?, ?, null) on conflict (user_id, day, event)
            do update set arrival = max(arrival, excluded.arrival)""",
            [*key, event, arrival, read_at],
        )

    def drop(self, is_gone: Callable[[DayKey, float, float], bool]) -> None:
        """Stop expecting the events for whose day, arrival and own time `is_gone` holds."""
        self._connection.create_function(
            "is_gone", 4, lambda user_id, day, *times: is_gone(DayKey(user_id, day), *times)
        )
        self._execute("delete from events where is_gone(user_id, day, arrival, read_at)")

    def put_entry(self, key: DayKey, event: str, entry: bytes) -> None:
        """Store an event's new entry. Of repeats the first stays, and with it the first arrival."""
        self._execute(
            """insert into events values (?, ?, ?, null, null, ?) on conflict (user_id, day, event)
            do update set entry = ifnull(entry, excluded.entry)""",
            [*key, event, entry],
        )

    def is_expected(self, key: DayKey, event: str) -> bool:
        query = f"select 1 from events where {DAY} and event = ?"
        return bool(self._execute(query, [*key, event]).fetchone())

    def days(self) -> list[ReplayDay]:
        rows = self._execute(
            "select user_id, day, count(*), sum(entry is null) from events group by user_id, day"
        )
        return [ReplayDay(DayKey(user_id, day), *counts) for user_id, day, *counts in rows]

    def entries(self, key: DayKey) -> Iterator[bytes]:
        rows = self._execute(f"select entry from events where {DAY}", key)
        return (entry for (entry,) in rows)
