"""Stores the days' records, with the file's catalog, retentions and place in the topics."""

import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from sqlite_utils import Database

from storage.database import write_transaction
from storage.results.user_search import ID_CONTAINS, add_folding
from storage.window.pages import DAY, DayKey

DAY_TABLES = ("profiles", "recommendations", "day_interests")
"""The tables that have one record for each user and day."""
FOLLOWED = "is_followed"
"""The condition in SQL for the rows that the web service copied from the topics."""
WRITTEN = "not is_followed"
"""The condition in SQL for the rows that `run --db` stored."""
LAST_DAY = "9999-12-31"
_DAY_SECONDS = 86400
_COLUMNS = "user_id, day, revision, stored_at, is_followed, record"


class StoredDay(NamedTuple):
    """A day's recommendation and interests, as JSON."""

    recommendation: str
    interests: bytes
    is_derived: bool
    """Whether the interests were derived from the recommendation, as those of release 0.1 are."""
    must_match_again: bool
    """Whether the file's floor of strength or its rejections have changed since it was matched."""


class ResultStore:
    """The last record of each kind for a user and day, as JSON.

    Callers put their changes in a `transaction`.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._execute = database.conn.execute
        add_folding(database.conn)

    def transaction(self) -> AbstractContextManager[object]:
        return write_transaction(self._database)

    def put(self, table: str, key: DayKey, revision: int, record: str, at: float | None) -> None:
        """Store a day's record. `at` is when it reached its topic, or None if it is written.

        A followed record keeps the time of the first one of its day, so publishing again does not
        put off its expiry.
        """
        self._execute(
            f"""insert into {table} ({_COLUMNS}) values (?, ?, ?, ?, ?, ?)
            on conflict (user_id, day) do update
            set revision = excluded.revision, record = excluded.record,
                is_followed = excluded.is_followed,
                stored_at = iif(excluded.is_followed, stored_at, excluded.stored_at)""",
            [*key, revision, at or time.time(), at is not None, record],
        )
        if table == "day_interests":
            self._execute(f"update day_interests set whole = null where {DAY} and whole > ''", key)

    def replace_recommendation(self, key: DayKey, record: str) -> None:
        """Replace a day's recommendation with one that expires when the old one would have."""
        query = f"update recommendations set record = ?, must_match_again = false where {DAY}"
        self._execute(query, [record, *key])

    def delete(self, table: str, key: DayKey) -> bool:
        """Delete a day's record, and tell whether there was one."""
        return self._execute(f"delete from {table} where {DAY}", key).rowcount > 0

    def day_keys(self, condition: str = "true", *values: object) -> list[DayKey]:
        """Return the days that have a row, in any of the tables, that meets a condition in SQL."""
        union = " union ".join(
            f"select user_id, day from {t} where {condition}" for t in DAY_TABLES
        )
        return [DayKey(*row) for row in self._execute(union, values * len(DAY_TABLES))]

    def records(
        self, table: str, user_id: str, first: str = "", last: str = LAST_DAY, limit: int = -1
    ) -> list[str]:
        """Return a user's records from a table, in order of day."""
        rows = self._execute(
            f"select record from {table} where user_id = ? and day between ? and ? "
            "order by day limit ?",
            [user_id, first, last, limit],
        )
        return [record for (record,) in rows]

    def stored_days(self, user_id: str) -> list[StoredDay]:
        """Return the user's days that have both a recommendation and interests, in order."""
        query = """select r.record, cast(i.record as blob), is_derived, must_match_again
            from recommendations as r
            join day_interests as i using (user_id, day) where user_id = ? order by day"""
        return [StoredDay(*row) for row in self._execute(query, [user_id])]

    def days(self, user_id: str) -> dict[str, int]:
        """Return the user's days in order, each with its number of pages."""
        query = "select day, revision from profiles where user_id = ? order by day"
        return dict(self._execute(query, [user_id]))

    def users(self, after: str, limit: int, containing: str = "") -> list[tuple[str, int, str]]:
        """Return a page of users by id, each with their number of days and the last of those."""
        # `user_hashes` has each user once, so a search need not read all their days.
        found = f"user_id in (select user_id from user_hashes where {ID_CONTAINS})"
        rows = self._execute(
            f"""select user_id, count(*), max(day) from profiles
            where user_id > :after and {found if containing else "true"} group by user_id
            order by user_id limit :limit""",
            {"after": after, "part": containing, "limit": limit},
        )
        return rows.fetchall()

    def interests(self, user_id: str | None, first: str, last: str) -> Iterator[tuple[object, ...]]:
        """Return the rows of the view `interests` for one user, or for all."""
        whose = "user_id = ?" if user_id else "? is null"
        return self._execute(
            f"select * from interests where {whose} and day between ? and ?",
            [user_id or None, first, last],
        )

    def shares(
        self, user_id: str, first: str, last: str
    ) -> dict[tuple[str, str], tuple[float, int]]:
        """Return each shown cluster's weight and number of pages, by day and label."""
        query = """select day, label, weight, pages from interests
            where user_id = ? and day between ? and ? and not sensitive"""
        rows = self._execute(query, [user_id, first, last])
        return {(day, label): (weight, pages) for day, label, weight, pages in rows}

    # Interests that a member has removed from a written day

    def whole_days(
        self, user_id: str, day: str | None = None
    ) -> list[tuple[str | None, str | None, str, str]]:
        """Return each written day's profile, recommendation, whole interests and shown ones."""
        query = """select p.record, r.record, ifnull(i.whole, i.record), i.record
            from day_interests as i
            left join profiles as p using (user_id, day)
            left join recommendations as r using (user_id, day)
            where user_id = ? and day = ifnull(?, day) and not i.is_followed order by day"""
        return self._execute(query, [user_id, day]).fetchall()

    def show_only(self, key: DayKey, interests: str, recommendation: str | None) -> None:
        """Replace what a day shows, and keep its whole interests. It is to be matched again."""
        query = f"update day_interests set whole = ifnull(whole, record), record = ? where {DAY}"
        self._execute(query, [interests, *key])
        query = f"update recommendations set record = ?, must_match_again = true where {DAY}"
        self._execute(query, [recommendation, *key])

    # Interests that are derived from a recommendation

    def days_without_interests(self) -> list[DayKey]:
        query = """select user_id, day from recommendations
            except select user_id, day from day_interests"""
        return [DayKey(*row) for row in self._execute(query)]

    def put_derived(self, key: DayKey, interests: str) -> None:
        """Store interests that expire with the day's recommendation."""
        self._execute(
            f"""insert into day_interests ({_COLUMNS}, is_derived)
            select user_id, day, revision, stored_at, is_followed, ?, true
            from recommendations where {DAY}""",
            [interests, *key],
        )

    def delete_derived(self, key: DayKey) -> None:
        self._execute(f"delete from day_interests where {DAY} and is_derived", key)

    # The catalog and the floor that the results were matched with

    def put_catalog(self, head: str, packed: bytes) -> None:
        self._execute("replace into catalog values (1, ?, ?, ?)", [head, time.time(), packed])

    def catalog_head(self) -> tuple[str, float] | None:
        """Return the catalog's head as JSON and the time at which it was stored, if any."""
        row = self._execute("select head, published_at from catalog").fetchone()
        return (row[0], row[1]) if row else None

    def packed_catalog(self) -> bytes:
        return bytes(self._execute("select packed from catalog").fetchone()[0])

    def floor(self) -> float | None:
        """Return the `matching.min_strength` that the file was last given, if any."""
        return self._number("select min_strength from matching")

    def put_floor(self, floor: float) -> None:
        """Record a new floor, and mark the written days as matched with an old one."""
        self._execute("replace into matching values (1, ?)", [floor])
        self.outdate_matches()

    def outdate_matches(self) -> None:
        """Mark all written days as due to be matched again."""
        self._execute(f"update recommendations set must_match_again = true where {WRITTEN}")

    # The share of users who are held out

    def holdout(self) -> float | None:
        """Return the `experiment.holdout` that the file was last given, if any."""
        return self._number("select holdout from experiment")

    def put_holdout(self, holdout: float) -> None:
        with self.transaction():
            self._execute("replace into experiment values (1, ?)", [holdout])

    # Retention: written rows have one, and followed rows another

    def retention_days(self, rows: str = WRITTEN) -> float | None:
        """Return the retention of the `WRITTEN` or the `FOLLOWED` rows, if the file records one."""
        return self._number(f"select days from retention where {rows}")

    def set_retention(self, days: float, rows: str = WRITTEN) -> None:
        """Record how long one sort of rows is kept. It deletes nothing by itself."""
        with self.transaction():
            self._execute("replace into retention values (?, ?)", [rows == FOLLOWED, days])

    def has_written_rows(self) -> bool:
        return bool(self._execute(f"select 1 from profiles where {WRITTEN}").fetchone())

    def older_than(self, days: float | None, rows: str = WRITTEN) -> list[DayKey]:
        """Return the days among `rows` that were stored so long ago. None keeps all of them."""
        if days is None:
            return []
        return self.day_keys(f"{rows} and stored_at <= ?", time.time() - days * _DAY_SECONDS)

    def expired(self) -> list[DayKey]:
        """Return the days that are older than the retention of their sort of rows."""
        followed = self.older_than(self.retention_days(FOLLOWED), FOLLOWED)
        return self.older_than(self.retention_days()) + followed

    # Following the topics

    def positions(self) -> dict[tuple[str, int], tuple[int, float]]:
        """Return the offset and time of the last record that was read, by topic and partition."""
        rows = self._execute("select topic, partition, offset, time from positions")
        return {(topic, partition): (offset, at) for topic, partition, offset, at in rows}

    def set_positions(self, positions: Iterable[tuple[str, int, int, float]]) -> None:
        self._database.conn.executemany("replace into positions values (?, ?, ?, ?)", positions)

    def clear_positions(self) -> None:
        for table in ("positions", "passed_over"):
            self._execute(f"delete from {table}")

    def pass_over(self, reader: str, at: float, *, is_newer: bool) -> None:
        """Count a record that could not be read. `reader` names the schemas of this release."""
        self._execute(
            """insert into passed_over values (?, ?, 1, ?) on conflict (reader, is_newer) do update
            set records = records + 1, time = max(time, excluded.time)""",
            [reader, is_newer, at],
        )

    def readers_that_passed_over(self) -> set[str]:
        return {reader for (reader,) in self._execute("select reader from passed_over")}

    def newer_results(self) -> int:
        """Count the records of a newer schema, until the last has expired from its topic."""
        days = self.retention_days(FOLLOWED)
        since = time.time() - days * _DAY_SECONDS if days else 0
        query = "select total(records) from passed_over where is_newer and time > ?"
        return int(self._execute(query, [since]).fetchone()[0])

    # Named times

    def moment(self, name: str) -> float | None:
        return self._number("select time from moments where name = ?", name)

    def set_moment(self, name: str, at: float | None) -> None:
        with self.transaction():
            self._execute("replace into moments values (?, ?)", [name, at])

    def _number(self, query: str, *values: object) -> float | None:
        """Return the first column of a query's first row, or None if it has no rows."""
        row = self._execute(query, values).fetchone()
        return row[0] if row else None
