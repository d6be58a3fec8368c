"""Users' days and their pages. For a worker, this is a cache of one partition of the log."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from storage.database import open_database, vacuum
from storage.errors import StorageError, is_damage, is_full
from storage.migrations import DAYS
from storage.window.closed_pages import PackingPageStore
from storage.window.packing import pack, unpack
from storage.window.pages import DAY, DayKey, StoredPage, intact

# One call of `tidy` packs at most this many days, so that it never holds the worker up.
_DAYS_PACKED_PER_TIDY = 2
_SELECT = "select user_id, day from days where"
_STATE = "first_arrival, changed_offset, changed_at, is_open, settings_version, restrictions"
# This selects the open days that a request asks to close. A request covers the changes before it,
# and not those that come while it is served.
_REQUESTED = """select days.user_id, days.day from close_requests as request cross join days
    where request.user_id is null and is_open = 1 and opened_offset <= request.offset
    union select days.user_id, days.day from close_requests as request cross join days
    where request.user_id = days.user_id and ifnull(request.day = days.day, true)
    and +is_open = 1 and opened_offset <= request.offset"""


class Position(NamedTuple):
    """A record's place in the log, and when it was appended, in epoch seconds."""

    offset: int
    time: float


class DayState(NamedTuple):
    """What the cache knows of a day besides its pages. Times are in epoch seconds."""

    first_arrival: float
    """When the day's first event arrived. Retention counts from here."""
    changed_offset: int
    """The offset in the log of the last record that changed the day."""
    changed_at: float
    is_open: bool
    settings_version: str
    """The version of the settings under which the day was last published."""
    restrictions: str = ""
    """The name of what its member's record withheld from it then."""


Spans = tuple[tuple[float, float], ...]
"""The first and the last time of each span of erased events, in epoch seconds."""


class DayStore(PackingPageStore):
    """A SQLite file of days, with the position up to which the log has been folded into it."""

    def __init__(self, path: Path | None = None) -> None:
        self._database = open_database(path, DAYS, shrinks=True)
        super().__init__(self._database.conn)
        row = self._execute("select offset, time from position").fetchone()
        self.position = Position(*row) if row else None
        query = "select user_id, day from days where is_open = 0 except select user_id, day from"
        self.unpacked.update(self._keys(f"{query} packed_days"))

    def transaction(self) -> AbstractContextManager[object]:
        return self._database.atomic()

    @contextmanager
    def advancing_to(self, position: Position) -> Iterator[None]:
        """Store the block's changes and the new position in one transaction.

        So after a crash, the file has either all of a record's effects or none.
        """
        with self.transaction():
            yield
            self._execute("replace into position values (1, ?, ?)", position)
        self.position = position

    # Replays

    def stage(self, key: DayKey, replay_id: str, arrival: float, entry: bytes) -> None:
        """Put a replay's page aside, until the replay's mark moves it into the day."""
        values = [*key, replay_id, arrival, entry]
        self._execute("insert into staged values (?, ?, ?, ?, ?)", values)

    def unstage(self, key: DayKey, replay_id: str) -> Iterator[bytes]:
        """Yield what a replay has staged for a day, and then delete it."""
        staged, values = f"from staged where {DAY} and replay_id = ?", [*key, replay_id]
        yield from (intact(entry) for (entry,) in self._execute(f"select entry {staged}", values))
        self._execute(f"delete {staged}", values)

    # Days

    def has_event(self, page: StoredPage) -> bool:
        """Say whether the day has a reading of this very event."""
        key = DayKey(page.user_id, page.day)
        query = f"select 1 from pages where {DAY} and event_id = ? and time = ? and digest = ?"
        if self._execute(query, page[:5]).fetchone():
            return True
        return any(each[:5] == page[:5] for each in self.packed_pages(key))

    def state(self, key: DayKey) -> DayState | None:
        row = self._execute(f"select {_STATE} from days where {DAY}", key).fetchone()
        return DayState(*row) if row else None

    def all_days(self) -> list[tuple[DayKey, DayState]]:
        rows = self._execute(f"select user_id, day, {_STATE} from days order by user_id, day")
        return [(DayKey(user_id, day), DayState(*state)) for user_id, day, *state in rows]

    def days_of(self, user_id: str, first_day: str) -> list[tuple[DayKey, DayState]]:
        query = f"select day, {_STATE} from days where user_id = ? and day >= ? order by day"
        rows = self._execute(query, [user_id, first_day])
        return [(DayKey(user_id, day), DayState(*state)) for day, *state in rows]

    def open_day(self, key: DayKey, change: Position, arrival: float) -> None:
        """Record a change to a day, and create or reopen the day if need be.

        `opened_offset` and `opened_at` stay those of the first change that is not yet published.
        """
        self._execute(
            """insert into days (
                user_id, day, is_open, first_arrival, changed_offset, changed_at,
                opened_offset, opened_at)
            values (?, ?, 1, ?, ?, ?, ?, ?)
            on conflict (user_id, day) do update
            set is_open = 1, first_arrival = min(first_arrival, excluded.first_arrival),
                changed_offset = excluded.changed_offset, changed_at = excluded.changed_at,
                opened_offset = iif(is_open, opened_offset, excluded.opened_offset),
                opened_at = iif(is_open, opened_at, excluded.opened_at)""",
            [*key, arrival, *change, *change],
        )

    def published_through(self, key: DayKey, through: Position) -> None:
        """Note that a day was published up to an offset, but stays open for later changes."""
        self._execute(
            f"update days set opened_offset = ?, opened_at = ? where {DAY} and opened_offset <= ?",
            [through.offset + 1, through.time, *key, through.offset],
        )

    def note_restrictions(self, key: DayKey, settings_version: str, restrictions: str) -> None:
        """Record under which settings and restrictions a day was last published."""
        query = f"update days set settings_version = ?, restrictions = ? where {DAY}"
        self._execute(query, [settings_version, restrictions, *key])

    def close_day(
        self,
        key: DayKey,
        first_arrival: float,
        catalog_version: str,
        filters: str = "",
    ) -> None:
        """Record that a day was published with this catalog and these filters, and pack it.

        The given `first_arrival` is earlier than the stored one if the log has lost the first
        pages.
        """
        self._execute(
            f"""update days set is_open = 0, is_urgent = 0, catalog_version = ?, filters = ?,
            first_arrival = min(first_arrival, ?) where {DAY}""",
            [catalog_version, filters, first_arrival, *key],
        )
        self.pack_day(key)

    def wanted_days(self) -> list[DayKey]:
        """Return the days that a command waits for: emptied ones, then those asked to close."""
        return list(dict.fromkeys(self._keys(f"{_SELECT} is_urgent = 1") + self._keys(_REQUESTED)))

    def expired_days(self, since: float) -> list[DayKey]:
        """Return the days whose first event arrived no later than `since`."""
        return self._keys(f"{_SELECT} first_arrival <= ?", since)

    def open_days(
        self, before_day: str, column: Literal["changed_at", "opened_at"], since: float
    ) -> list[DayKey]:
        """Return the open days before `before_day` whose `column` is no later than `since`."""
        query = f"{_SELECT} is_open = 1 and day < ? and {column} <= ? order by day"
        return self._keys(query, before_day, since)

    def outdated_days(self, catalog: str, first_day: str, filters: str, limit: int) -> list[DayKey]:
        """Return closed days with other filters, or from `first_day` on with another catalog."""
        return self._keys(
            """select user_id, day from days where is_open = 0
            and (filters != ? or day >= ? and catalog_version != ?) order by day desc limit ?""",
            *(filters, first_day, catalog, limit),
        )

    def count_days(self) -> tuple[int, int]:
        """Return the number of all days, and that of the open ones."""
        counts = "select (select count(*) from days), (select count(*) from days where is_open = 1)"
        days, open_days = self._execute(counts).fetchone()
        return days, open_days

    def keep_interests(self, key: DayKey, source: str, interests: bytes) -> None:
        """Keep a day's interests, only to save work: they are not in the log.

        `source` names what they were made from, and `interests` returns them only for that name.
        """
        self._execute("replace into interests values (?, ?, ?, ?)", [*key, source, pack(interests)])

    def interests(self, key: DayKey, source: str) -> bytes | None:
        query = f"select interests from interests where {DAY} and source = ?"
        row = self._execute(query, [*key, source]).fetchone()
        return unpack(row[0]) if row else None

    def keep_full_day(self, key: DayKey, source: str, profile: bytes, interests: bytes) -> None:
        """Keep a day's profile and interests to save work. `source` names their pages."""
        values = [*key, source, pack(profile), pack(interests)]
        self._execute("replace into full_days values (?, ?, ?, ?, ?)", values)

    def full_day(self, key: DayKey, source: str) -> tuple[bytes, bytes] | None:
        """Return the kept profile and interests, if they were made from `source`."""
        query = f"select profile, interests from full_days where {DAY} and source = ?"
        row = self._execute(query, [*key, source]).fetchone()
        return (unpack(row[0]), unpack(row[1])) if row else None

    def drop_full_day(self, key: DayKey) -> None:
        self._execute(f"delete from full_days where {DAY}", key)

    # Requests

    def add_close_request(self, offset: int, user_id: str | None, day: str | None = None) -> None:
        """Record a request to close days. None stands for all users, or for all days."""
        self._execute("insert into close_requests values (?, ?, ?)", [offset, user_id, day])

    def last_close_request(self) -> int | None:
        offset: int | None = self._execute("select max(offset) from close_requests").fetchone()[0]
        return offset

    def drop_close_requests(self, through: int) -> None:
        self._execute("delete from close_requests where offset <= ?", [through])

    # Erasure

    def user_ids(self) -> list[str]:
        rows = self._execute("select user_id from days union select user_id from staged")
        return [user_id for (user_id,) in rows]

    def forget(self, user_hash: str, until: float, ahead: Spans) -> None:
        """Record a user's erasure, and that the file needs a vacuum. A block has no end time."""
        query = "replace into forgotten (user_hash, until, ahead, is_scrubbed) values (?, ?, ?, 0)"
        self._execute(query, [user_hash, until, json.dumps(ahead)])

    def forgotten_until(self, user_hash: str) -> float:
        """Return the time up to which the user is erased, or minus infinity if they are not."""
        erasure = self.erasure(user_hash)
        return erasure[0] if erasure else float("-inf")

    def erasure(self, user_hash: str) -> tuple[float, Spans] | None:
        """Return the time and the spans that `forget` was last given for this user."""
        query = "select until, ahead from forgotten where user_hash = ?"
        row = self._execute(query, [user_hash]).fetchone()
        return (row[0], _spans(row[1])) if row else None

    def erasures(self) -> list[tuple[str, float, Spans]]:
        """Return the hash, the time and the spans of each erased user who is not blocked."""
        query = "select user_hash, until, ahead from forgotten where until < ?"
        rows = self._execute(query, [float("inf")])
        return [(user_hash, until, _spans(ahead)) for user_hash, until, ahead in rows]

    def drop_waiting(self, user_id: str) -> None:
        """Drop the user's staged pages and requests."""
        for table in ("staged", "close_requests"):
            self._execute(f"delete from {table} where user_id = ?", [user_id])

    def empty_day(self, key: DayKey, change: Position, first_arrival: float | None = None) -> None:
        """Delete a day's content, but keep it open and urgent until its tombstones are out."""
        self.drop_day(key)
        self.open_day(key, change, first_arrival or change.time)
        self._execute(f"update days set is_urgent = 1 where {DAY}", key)

    def drop_pages(self, key: DayKey, is_dropped: Callable[[float], bool]) -> None:
        """Delete the day's pages for whose time the function holds, and all made of them."""
        pages = self.whole_pages(key)
        if not (dropped := [page for page in pages if is_dropped(page.time)]):
            return
        with self.transaction():
            self.unpack_day(key)
            for page in dropped:
                self._execute(f"delete from pages where {DAY} and event_id = ?", page[:3])
            for table in ("interests", "full_days"):
                self._execute(f"delete from {table} where {DAY}", key)

    def drop_day(self, key: DayKey) -> None:
        self.unpacked.discard(key)
        for table in ("pages", "packed_days", "days", "interests", "full_days"):
            self._execute(f"delete from {table} where {DAY}", key)

    def tidy(self, *, expired_since: float) -> None:
        """Pack a few closed days, drop expired staged pages and erasures, and vacuum if needed.

        A vacuum follows each erasure, so that none of the user's bytes stay in the file. It waits
        until no emptied day is left, since such a day's row still names its user.
        """
        with self.transaction():
            for _ in range(min(len(self.unpacked), _DAYS_PACKED_PER_TIDY)):
                if (state := self.state(key := self.unpacked.pop())) and not state.is_open:
                    self.pack_day(key)
            self._execute("delete from staged where arrival <= ?", [expired_since])
            self._execute("delete from forgotten where is_scrubbed and until <= ?", [expired_since])
        is_needed = self._execute("select 1 from forgotten where is_scrubbed = 0").fetchone()
        if is_needed and not self._keys("select user_id, day from days where is_urgent = 1"):
            try:
                vacuum(self._database)
            except StorageError as error:
                if is_damage(error) or is_full(error):
                    raise
                return  # Someone reads the file. The next call tries again.
            self._execute("update forgotten set is_scrubbed = 1 where is_scrubbed = 0")
            self._database.conn.commit()

    def flush(self) -> None:
        """Give free room back, and empty the write-ahead log, which may hold expired rows."""
        self._database.conn.executescript("pragma incremental_vacuum")
        self._execute("pragma wal_checkpoint(truncate)")


def _spans(encoded: str) -> Spans:
    return tuple((first, last) for first, last in json.loads(intact(encoded.encode())))
