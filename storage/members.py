"""Stores the changes of members' records, in a file of results or in a file of their own."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from sqlite_utils import Database

from storage.database import write_transaction

# Rows are read in pages of this many, so that the table may be written between them.
_PAGE_ROWS = 1000


class MemberCount(NamedTuple):
    """The number of members with one version of the terms and one answer to each purpose."""

    version: str | None
    ads: bool | None
    """This and `research` are None for members who never spoke of that purpose."""
    research: bool | None
    members: int


class MemberStore:
    """The changes as JSON, each member's present consent, and how far `members` has been read.

    Callers put their writes in a `transaction`.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._execute = database.conn.execute

    def transaction(self) -> AbstractContextManager[object]:
        return write_transaction(self._database)

    # Changes

    def changes(self, user_hash: str) -> list[bytes]:
        rows = self._execute("select record from member_changes where user_hash = ?", [user_hash])
        return [record for (record,) in rows]

    def all_changes(self, *, only_unpublished: bool = False) -> Iterator[bytes]:
        """Yield the changes member by member."""
        query = f"""select user_hash, id, record from member_changes where (user_hash, id) > (?, ?)
            {"and not is_published" * only_unpublished} order by user_hash, id limit ?"""
        last = ("", "")
        while rows := self._execute(query, [*last, _PAGE_ROWS]).fetchall():
            yield from (record for *_, record in rows)
            last = rows[-1][:2]

    def put(self, user_hash: str, id: str, record: bytes, *, is_published: bool) -> None:
        """Store a change. `is_published` says that the topic is known to have it."""
        self._execute(
            """insert into member_changes values (?, ?, ?, ?) on conflict (user_hash, id)
            do update set is_published = max(is_published, excluded.is_published)""",
            [user_hash, id, is_published, record],
        )

    def delete(self, user_hash: str, ids: Iterable[str]) -> None:
        for id in ids:
            query = "delete from member_changes where user_hash = ? and id = ?"
            self._execute(query, [user_hash, id])

    # Members

    def put_consent(
        self, user_hash: str, version: str | None, ads: bool | None, research: bool | None
    ) -> None:
        """Note that a member's record has changed, and the consent that it now has."""
        query = "replace into members values (?, ?, ?, ?, ?)"
        self._execute(query, [user_hash, version, ads, research, self.revision() + 1])

    def revision(self) -> int:
        """Return a number that grows with each change of any member."""
        return int(self._execute("select ifnull(max(revision), 0) from members").fetchone()[0])

    def changed_since(self, revision: int) -> list[tuple[str, int]]:
        """Return the next members who have changed after that revision, each with their own."""
        query = "select user_hash, revision from members where revision > ? order by 2 limit ?"
        return self._execute(query, [revision, _PAGE_ROWS]).fetchall()

    def counts(self) -> list[MemberCount]:
        """Count the members who have a record of consent, by what it says."""
        rows = self._execute(
            """select version, ads, research, count(*) from members
            where ads is not null or research is not null group by 1, 2, 3 order by 1, 2, 3"""
        )
        return [
            MemberCount(version, _flag(ads), _flag(research), count)
            for version, ads, research, count in rows
        ]

    # The topic

    def position(self) -> tuple[int, float] | None:
        """Return the offset and the time of the last record that was read."""
        row = self._execute("select offset, time from member_position").fetchone()
        return (row[0], row[1]) if row else None

    def set_position(self, offset: int, time: float) -> None:
        self._execute("replace into member_position values (1, ?, ?)", [offset, time])

    def start_over(self) -> None:
        """Forget how far the topic was read, and which of the changes it had."""
        self._execute("delete from member_position")
        self._execute("update member_changes set is_published = false")


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)
