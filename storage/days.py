"""Users' days and their pages. For a worker, this is a cache of one partition of the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from storage.database import open_database
from storage.migrations import DAYS

_DAY = "user_id = ? and day = ?"
_REQUESTED = """exists (select 1 from close_requests where user_id is null) or exists (
    select 1 from close_requests as request
    where request.user_id = days.user_id and ifnull(request.day = days.day, true))"""


class DayKey(NamedTuple):
    user_id: str
    day: str

    def __str__(self) -> str:
        return f"{self.user_id}/{self.day}"


class Position(NamedTuple):
    """A record's place in the log, and when it was appended, in epoch seconds."""

    offset: int
    time: float


class DayState(NamedTuple):
    first_arrival: float
    changed_offset: int
    changed_at: float


class DayStore:
    def __init__(self, path: Path | None = None) -> None:
        self._database = open_database(path, DAYS)
        self._execute = self._database.execute
        # A power cut may lose the last transactions, each whole. The log still has them.
        self._database.enable_wal()
        self._execute("pragma synchronous = normal")
        row = self._execute("select offset, time from position").fetchone()
        self.position = Position(*row) if row else None

    @contextmanager
    def advancing_to(self, position: Position) -> Iterator[None]:
        """One transaction for a record's changes and for the fact that it has been read."""
        with self._database.atomic():
            yield
            self._execute("replace into position values (1, ?, ?)", position)
        self.position = position

    def put_page(self, key: DayKey, event_id: str, time: float, digest: str, page: bytes) -> bool:
        """Store a page, and say whether that changed the day.

        Of events with one id the earliest counts, then the one with the smallest digest.
        The very same event replaces itself if it has been analysed differently.
        """
        cursor = self._execute(
            """insert into pages values (?, ?, ?, ?, ?, ?)
            on conflict (user_id, day, event_id) do update
            set time = excluded.time, digest = excluded.digest, page = excluded.page
            where (excluded.time, excluded.digest) <= (time, digest) and excluded.page != page""",
            [*key, event_id, time, digest, page],
        )
        return cursor.rowcount > 0

    def pages(self, key: DayKey, limit: int) -> tuple[list[bytes], int]:
        """The day's first pages by time and id, and the number of those past `limit`."""
        rows = self._execute(
            f"select page from pages where {_DAY} order by time, event_id limit ?", [*key, limit]
        )
        pages = [page for (page,) in rows]
        (count,) = self._execute(f"select count(*) from pages where {_DAY}", key).fetchone()
        return pages, count - len(pages)

    def day_keys(self) -> list[DayKey]:
        rows = self._execute("select distinct user_id, day from pages order by user_id, day")
        return [DayKey(*row) for row in rows]

    def state(self, key: DayKey) -> DayState | None:
        row = self._execute(
            f"select first_arrival, changed_offset, changed_at from days where {_DAY}", key
        ).fetchone()
        return DayState(*row) if row else None

    def open_day(self, key: DayKey, change: Position, arrival: float) -> None:
        self._execute(
            """insert into days values (?, ?, 1, ?, ?, ?)
            on conflict (user_id, day) do update
            set is_open = 1, first_arrival = min(first_arrival, excluded.first_arrival),
                changed_offset = excluded.changed_offset, changed_at = excluded.changed_at""",
            [*key, arrival, *change],
        )

    def close_day(self, key: DayKey) -> None:
        self._execute(f"update days set is_open = 0 where {_DAY}", key)

    def due_days(self, *, before_day: str, unchanged_since: float) -> list[DayKey]:
        """The open days that are over and settled, and those that someone asked to close."""
        due = "day < ? and changed_at <= ?"
        if self.last_close_request() is not None:
            due = f"({due} or {_REQUESTED})"
        rows = self._execute(
            f"select user_id, day from days where is_open = 1 and {due} order by day, user_id",
            [before_day, unchanged_since],
        )
        return [DayKey(*row) for row in rows]

    def add_close_request(self, offset: int, user_id: str | None, day: str | None = None) -> None:
        self._execute("insert into close_requests values (?, ?, ?)", [offset, user_id, day])

    def last_close_request(self) -> int | None:
        offset: int | None = self._execute("select max(offset) from close_requests").fetchone()[0]
        return offset

    def drop_close_requests(self, through: int) -> None:
        self._execute("delete from close_requests where offset <= ?", [through])

    def count_days(self) -> tuple[int, int]:
        """All days, and the open ones."""
        counts = "select (select count(*) from days), (select count(*) from days where is_open = 1)"
        days, open_days = self._execute(counts).fetchone()
        return days, open_days

    def stage(self, key: DayKey, replay_id: str, time: float, entry: bytes) -> None:
        self._execute("insert into staged values (?, ?, ?, ?, ?)", [*key, replay_id, time, entry])

    def unstage(self, key: DayKey, replay_id: str) -> Iterator[bytes]:
        """Take out what a replay has staged for a day."""
        staged, values = f"from staged where {_DAY} and replay_id = ?", [*key, replay_id]
        yield from (entry for (entry,) in self._execute(f"select entry {staged}", values))
        self._execute(f"delete {staged}", values)

    def expire(self, *, unchanged_since: float) -> None:
        """Drop old closed days, and what a replay staged and never finished."""
        old = "from days where changed_at <= ? and not is_open"
        with self._database.atomic():
            self._execute(
                f"delete from pages where (user_id, day) in (select user_id, day {old})",
                [unchanged_since],
            )
            self._execute(f"delete {old}", [unchanged_since])
            self._execute("delete from staged where staged_at <= ?", [unchanged_since])

    def close(self) -> None:
        self._database.close()
