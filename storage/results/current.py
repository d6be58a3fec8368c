"""Stores each user's current record and taste, and when the written ones are due to be renewed."""

from collections.abc import Sequence

from sqlite_utils import Database

from storage.results.records import FOLLOWED, WRITTEN
from storage.results.user_search import ID_CONTAINS

USER_TABLES = ("current_records", "tastes")
"""The tables that have one record for each user. Both have `holds_until` and `is_followed`."""
MISSING = 0.0
"""The time at which a user is due who should have a current record, and has none."""
# The open days are counted among so many records.
_RECORDS_COUNTED = 10_000
# A day is open until its profile is published.
_IS_OPEN = """not exists (select 1 from profiles
    where profiles.user_id = current_records.user_id and profiles.day = current_records.day)"""


class CurrentStore:
    """The current records and tastes, as JSON. It shares its connection with a `ResultStore`."""

    def __init__(self, database: Database) -> None:
        self._execute = database.conn.execute

    def put(self, user_id: str, day: str, holds_until: float, record: str, rows: str) -> None:
        """Store a user's record among the `FOLLOWED` or the `WRITTEN` rows.

        `day` is that of its newest page. A written record never replaces a followed one, which a
        worker has published.
        """
        self._put("current_records", rows, user_id, day, holds_until, rows == FOLLOWED, record)

    def put_taste(self, user_id: str, holds_until: float, taste: bytes, rows: str) -> None:
        """Store a user's taste, by the same rule as their record."""
        self._put("tastes", rows, user_id, holds_until, rows == FOLLOWED, taste)

    def _put(self, table: str, rows: str, user_id: str, *values: object) -> None:
        self.delete(f"user_id = ? and ({WRITTEN} or {rows})", user_id, tables=[table])
        query = f"insert or ignore into {table} values (?{', ?' * len(values)})"
        self._execute(query, [user_id, *values])

    def get(self, user_id: str, now: float) -> str | None:
        """Return the user's record, if it still holds at the time `now`."""
        query = "select record from current_records where user_id = ? and holds_until > ?"
        row = self._execute(query, [user_id, now]).fetchone()
        return row[0] if row else None

    def taste(self, user_id: str, now: float) -> bytes | None:
        """Return the user's taste, if their record still holds at the time `now` too."""
        query = """select t.record from tastes as t join current_records as c using (user_id)
            where user_id = ? and min(t.holds_until, c.holds_until) > ?"""
        row = self._execute(query, [user_id, now]).fetchone()
        return row[0] if row else None

    def held(self, table: str, user_id: str) -> list[str | bytes]:
        """Return what one of the tables has of a user, whether or not it still holds."""
        rows = self._execute(f"select record from {table} where user_id = ?", [user_id])
        return [record for (record,) in rows]

    def delete(self, condition: str, *values: object, tables: Sequence[str] = USER_TABLES) -> bool:
        """Delete the rows that meet a condition in SQL, and tell whether there were any."""
        queries = (f"delete from {table} where {condition}" for table in tables)
        return sum(self._execute(query, values).rowcount for query in queries) > 0

    def open_days(
        self, after: str, limit: int, containing: str = "", up_to: str | None = None
    ) -> dict[str, str]:
        """Return a page of the users whose newest day is open, by id, each with that day.

        With `up_to`, no later id is looked at.
        """
        is_early = "true" if up_to is None else "user_id <= :up_to"
        rows = self._execute(
            f"""select user_id, day from current_records
            where user_id > :after and {is_early} and {ID_CONTAINS} and {_IS_OPEN}
            order by user_id limit :limit""",
            {"after": after, "part": containing, "limit": limit, "up_to": up_to},
        )
        return dict(rows)

    def count_open(self) -> tuple[int, bool]:
        """Count the users whose newest day is open, and tell whether there may be more.

        Only the newest records are read, so that a page takes no longer on a large panel.
        """
        query = f"""select count(*) filter (where {_IS_OPEN}), count(*)
            from (select user_id, day from current_records order by day desc limit ?)
            as current_records"""
        open_users, records = self._execute(query, [_RECORDS_COUNTED]).fetchone()
        return open_users, records == _RECORDS_COUNTED

    # Renewals. Workers renew the followed records, and `streams.results.refreshing` all others.

    def renew_at(self, user_id: str, due_at: float | None) -> None:
        """Note when a user's record must be made again. None is never, and removes their id."""
        self._execute("delete from renewals where user_id = ?", [user_id])
        if due_at is not None:
            self._execute("insert into renewals values (?, ?)", [user_id, due_at])

    def renew_missing(self) -> None:
        """Make those users due who have an unexpired day, but no current record."""
        query = """replace into renewals select distinct user_id, ? from recommendations
            where julianday(json_extract(record, '$.expires_at')) > julianday('now')
            and user_id not in (select user_id from current_records)"""
        self._execute(query, [MISSING])

    def renew_tasteless(self, rows: str) -> None:
        """Make those users due whose record, among `rows`, was stored before there were tastes."""
        query = f"""replace into renewals select user_id, ? from current_records
            where {rows} and user_id not in (select user_id from tastes)
            and user_id in (select user_id from recommendations)"""
        self._execute(query, [MISSING])

    def renew_mismatched(self, version: str | None, due_at: float) -> None:
        """Make those users due who have a day that was matched with another catalog or floor."""
        mismatched = """panel_rows join panel_users on number = user where catalog_version != ?
            or user_id in (select user_id from recommendations where must_match_again)"""
        self._renew_by(due_at, mismatched, version)
        # The panel leaves out those who have withdrawn a purpose, so it cannot tell of them.
        self._renew_by(due_at, f"withdrawn join current_records using (user_id) where {WRITTEN}")

    def renew_written(self, due_at: float) -> None:
        """Make all users due who have a written current record."""
        self._renew_by(due_at, f"current_records where {WRITTEN}")

    def _renew_by(self, due_at: float, rows: str, *values: object) -> None:
        """Make the users of some rows due, unless they are due sooner. `rows` follows `from`."""
        query = f"""insert into renewals select distinct user_id, ? from {rows}
            on conflict (user_id) do update set due_at = min(due_at, excluded.due_at)"""
        self._execute(query, [due_at, *values])

    def due_users(self, until: float, limit: int) -> list[str]:
        """Return the users who have been due for longest, of those due by the time `until`."""
        query = "select user_id from renewals where due_at <= ? order by due_at limit ?"
        return [user_id for (user_id,) in self._execute(query, [until, limit])]
