"""Hides from a connection the users who have withdrawn the purpose for which it is opened.

Temporary views take the tables' names, so no query of a page or a call can forget to do that.
"""

from collections.abc import Callable
from typing import Literal

from sqlite_utils import Database

Viewer = Literal["analyst", "ads"]

# The tables that name users. Ad delivery's own are True, and hide those without `ads` from anyone.
_IS_FOR_ADS = {
    "profiles": False,
    "day_interests": False,
    "recommendations": True,
    "current_records": True,
    "tastes": True,
}


def hide_withdrawn(database: Database, viewer: Viewer) -> None:
    """Make a connection that only reads blind to the users whom this viewer may not see."""
    for table, is_for_ads in _IS_FOR_ADS.items():
        purposes = ["ads"] * is_for_ads + ["research"] * (viewer == "analyst")
        if purposes:
            database.execute(
                f"""create temp view {table} as select * from main.{table} as own where not exists (
                select 1 from withdrawn
                where withdrawn.user_id = own.user_id and not ({" and ".join(purposes)}))"""
            )


class UserHashes:
    """The ids of the users whom the file has, by the hashes that members' records know them by."""

    def __init__(self, database: Database, user_hash: Callable[[str], str]) -> None:
        self._execute = database.conn.execute
        database.conn.create_function("user_hash", 1, user_hash, deterministic=True)

    def add(self, user_id: str) -> None:
        """Note a user. Whoever stores a row that names one calls this."""
        query = "insert or ignore into user_hashes values (user_hash(:id), :id)"
        self._execute(query, {"id": user_id})

    def add_all(self) -> None:
        for table in _IS_FOR_ADS:
            self._execute(
                f"""insert or ignore into user_hashes select user_hash(user_id), user_id
                from (select distinct user_id from {table})"""
            )

    def user_id(self, user_hash: str) -> str | None:
        query = "select user_id from user_hashes where user_hash = ?"
        row = self._execute(query, [user_hash]).fetchone()
        return row[0] if row else None

    def count_without_consent(self) -> int:
        """Count the users with a day or a current record who have answered to no purpose."""
        query = """select count(*) from user_hashes as known left join members using (user_hash)
            where ads is null and research is null and (
                exists (select 1 from main.profiles where user_id = known.user_id)
                or exists (select 1 from main.current_records where user_id = known.user_id))"""
        return int(self._execute(query).fetchone()[0])

    def drop_unused(self) -> None:
        """Delete the ids of which no table has a row any more."""
        absent = (
            f"not exists (select 1 from {table} where user_id = user_hashes.user_id)"
            for table in _IS_FOR_ADS
        )
        self._execute(f"delete from user_hashes where {' and '.join(absent)}")
