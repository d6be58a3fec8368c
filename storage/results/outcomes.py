"""Stores the outcomes, and what is worked out from them for reports.

The table `outcomes` is the record. It is a plain set, so the order of arrival does not matter. Two
caches are made from it, user by user: the *matches* of each day's items, which need the model, and
the *tally*, which is all that a report reads. Triggers outdate both when a user's days change.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlite_utils import Database

OutcomeRow = tuple[str, float, str, str, str, float, float]
"""The user, time, item, kind, id, value and arrival."""
_KEY = "user_id, time, item_id, kind, outcome_id, value"
_USER_TABLES = ("outcomes", "outcome_users", "outcome_matches", "outcome_tallies")
# This holds for a row of `outcome_users` whose member allows both purposes. Its parameter says
# whether one who was never asked does.
_IS_SHOWN = """ifnull((select ifnull(ads, :by_default) and ifnull(research, :by_default)
    from members where members.user_hash = outcome_users.user_hash), :by_default)"""


class StoredTally(NamedTuple):
    """One user's counts, in the forms that `streams.results.outcomes.cells` describes."""

    draw: float
    """The number that decides the user's group."""
    cells: bytes
    responses: bytes
    memberships: bytes


class OutcomeStore:
    """The tables of outcomes. Callers put their changes in a transaction."""

    def __init__(self, database: Database) -> None:
        self._execute = database.conn.execute
        self._execute_many = database.conn.executemany

    # The outcomes

    def add(self, user_hash: str, rows: Sequence[OutcomeRow], *, is_followed: bool) -> None:
        """Store outcomes of one user. A repeat lasts as long as its last copy on a topic would."""
        self._execute_many(
            f"""insert into outcomes ({_KEY}, arrival, is_followed)
            values (?, ?, ?, ?, ?, ?, ?, {is_followed})
            on conflict ({_KEY}, is_followed)
            do update set arrival = max(arrival, excluded.arrival)""",
            rows,
        )
        oldest = _oldest(is_followed=is_followed)
        self._execute(
            f"""insert into outcome_users (user_id, user_hash, {oldest}) values (:id, :hash, :at)
            on conflict (user_id) do update set {oldest} = min(ifnull({oldest}, :at), :at),
                is_tallied = false, is_matched = false""",
            {"id": rows[0][0], "hash": user_hash, "at": min(row[-1] for row in rows)},
        )

    def of(self, user_id: str, rows: str = "true") -> list[OutcomeRow]:
        """Return a user's outcomes: all, or only the `FOLLOWED` or the `WRITTEN` rows."""
        query = f"select {_KEY}, arrival from outcomes where user_id = ? and {rows}"
        return self._execute(query, [user_id]).fetchall()

    def delete(self, user_id: str, rows: Iterable[OutcomeRow]) -> int:
        """Delete these outcomes of a user, and return their number."""
        query = f"delete from outcomes where ({_KEY}, arrival) = (?, ?, ?, ?, ?, ?, ?)"
        return self._after_deleting(user_id, self._execute_many(query, rows).rowcount)

    def delete_until(self, arrival: float, *, is_followed: bool) -> int:
        """Delete the outcomes of one sort that had arrived by then, and return their number."""
        users = f"select user_id from outcome_users where {_oldest(is_followed=is_followed)} <= ?"
        query = "delete from outcomes where user_id = ? and is_followed = ? and arrival <= ?"
        return sum(
            self._after_deleting(id, self._execute(query, [id, is_followed, arrival]).rowcount)
            for (id,) in self._execute(users, [arrival]).fetchall()
        )

    def written_between(self, after: float, until: float) -> Iterator[tuple[str, float]]:
        """Yield the user and the time of each outcome that was written between two times."""
        query = """select user_id, time from outcomes where not is_followed and arrival > ?1
            and arrival <= ?2
            and user_id in (select user_id from outcome_users where oldest_written <= ?2)"""
        return self._execute(query, [after, until])

    def _after_deleting(self, user_id: str, count: int) -> int:
        """Bring a user's other rows in line with the outcomes that are left. Return `count`."""
        followed, written = self._execute(
            """select min(iif(is_followed, arrival, null)), min(iif(is_followed, null, arrival))
            from outcomes where user_id = ?""",
            [user_id],
        ).fetchone()
        if followed is None and written is None:
            for table in _USER_TABLES:
                self._execute(f"delete from {table} where user_id = ?", [user_id])
        else:
            self._execute(
                """update outcome_users set oldest_followed = ?1, oldest_written = ?2,
                is_tallied = is_tallied and not ?3, is_matched = is_matched and not ?3
                where user_id = ?4""",
                [followed, written, count, user_id],
            )
        return count

    # Users

    def users(self) -> list[str]:
        return [id for (id,) in self._execute("select user_id from outcome_users order by 1")]

    def shown_users(self, *, by_default: bool) -> list[str]:
        """Return the users whom an analyst may see. `by_default` holds for those never asked."""
        query = f"select user_id from outcome_users where {_IS_SHOWN} order by 1"
        return [id for (id,) in self._execute(query, {"by_default": by_default})]

    def user_id(self, user_hash: str) -> str | None:
        query = "select user_id from outcome_users where user_hash = ?"
        row = self._execute(query, [user_hash]).fetchone()
        return row[0] if row else None

    def untallied(self, limit: int = -1) -> list[str]:
        query = "select user_id from outcome_users where not is_tallied limit ?"
        return [id for (id,) in self._execute(query, [limit])]

    def unmatched(self) -> list[str]:
        query = "select user_id from outcome_users where not is_matched"
        return [id for (id,) in self._execute(query)]

    def count_unmatched(self, *, by_default: bool) -> int:
        query = f"select count(*) from outcome_users where not is_matched and {_IS_SHOWN}"
        return int(self._execute(query, {"by_default": by_default}).fetchone()[0])

    def outdate_all(self, *, tallies_too: bool) -> None:
        """Have all users matched again. Their present matches serve until then."""
        query = "update outcome_users set is_matched = false, is_tallied = is_tallied and not ?"
        self._execute(query, [tallies_too])

    # Matches

    def matches(self, user_id: str) -> dict[str, tuple[str, bytes]]:
        """Return a user's matches by day, each after the version of what it was matched with."""
        query = "select day, version, record from outcome_matches where user_id = ?"
        return {day: (version, record) for day, version, record in self._execute(query, [user_id])}

    def put_matches(
        self, user_id: str, day: str, first_day: str, version: str, record: bytes
    ) -> None:
        """Store a day's matches, which were made of the user's days from `first_day` on."""
        query = "replace into outcome_matches values (?, ?, ?, ?, ?)"
        self._execute(query, [user_id, day, first_day, version, record])
        self._execute("update outcome_users set is_tallied = false where user_id = ?", [user_id])

    def trim_matches(self, user_id: str, day: str, rest: bytes | None) -> None:
        """Replace a day's matches with those that are still needed, or with None delete them."""
        change = "update outcome_matches set record = ?3" if rest else "delete from outcome_matches"
        values = [user_id, day, rest] if rest else [user_id, day]
        self._execute(f"{change} where user_id = ?1 and day = ?2", values)

    def mark_matched(self, user_id: str) -> None:
        self._execute("update outcome_users set is_matched = true where user_id = ?", [user_id])

    # Tallies

    def put_tally(self, user_id: str, tally: StoredTally) -> None:
        self._execute("replace into outcome_tallies values (?, ?, ?, ?, ?)", [user_id, *tally])
        self._execute("update outcome_users set is_tallied = true where user_id = ?", [user_id])

    def shown_tallies(self, *, by_default: bool) -> Iterator[StoredTally]:
        """Yield the tallies of the users whom an analyst may see."""
        query = f"""select draw, cells, responses, memberships from outcome_tallies
            cross join outcome_users using (user_id) where {_IS_SHOWN}"""
        return map(StoredTally._make, self._execute(query, {"by_default": by_default}))

    def all_tallies(self) -> Iterator[StoredTally]:
        query = "select draw, cells, responses, memberships from outcome_tallies"
        return map(StoredTally._make, self._execute(query))

    # Tallies know three things by a number: an item, an item with an interest's label, and a
    # segment, whose id stands as the label of no item.

    def number(self, item_id: str, label: str = "") -> int | None:
        query = "select number from outcome_names where item_id = ? and label = ?"
        row = self._execute(query, [item_id, label]).fetchone()
        return row[0] if row else None

    def new_number(self, item_id: str, label: str) -> int:
        """Give a name a number. Free ones are used again, since reports have arrays by number."""
        query = """replace into outcome_names
            values ((select number from outcome_names where item_id is null), ?, ?)"""
        return self._execute(query, [item_id, label]).lastrowid or 0

    def name(self, number: int) -> tuple[str, str]:
        """Return the item's id and the label, which is empty for an item alone."""
        query = "select item_id, label from outcome_names where number = ?"
        item_id, label = self._execute(query, [number]).fetchone()
        return item_id, label

    def last_number(self) -> int:
        query = "select ifnull(max(number), 0) from outcome_names"
        return int(self._execute(query).fetchone()[0])

    def numbers_in_use(self) -> list[int]:
        query = "select number from outcome_names where item_id is not null"
        return [number for (number,) in self._execute(query)]

    def free(self, numbers: Iterable[int]) -> None:
        query = "update outcome_names set item_id = null, label = null where number = ?"
        self._execute_many(query, zip(numbers))

    # Named values, such as the time zone of the tallies' days

    def state(self, name: str) -> str | None:
        row = self._execute("select value from outcome_state where name = ?", [name]).fetchone()
        return row[0] if row else None

    def change_state(self, name: str, value: str) -> bool:
        """Set a value, and tell whether it is new."""
        if is_new := value != self.state(name):
            self._execute("replace into outcome_state values (?, ?)", [name, value])
        return is_new


def _oldest(*, is_followed: bool) -> str:
    """Return the column of `outcome_users` with the first arrival among one sort of outcomes."""
    return "oldest_followed" if is_followed else "oldest_written"
