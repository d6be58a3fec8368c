"""Holds all members' records in SQLite, so that a million of them need no memory."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Self

from sqlite_utils import Database

from clustering.batches import batched
from storage.database import open_database, vacuum
from storage.errors import BusyError, DamagedRowError
from storage.members import MemberStore
from storage.migrations import MEMBERS
from streams.records.installation import Deletions
from streams.records.log import user_hash
from streams.records.member import NO_RECORD, Member
from streams.records.member_changes import Change, MemberErased, Source, Withdrawal, decode_change
from streams.records.member_edit import Edit

CHANGES_PER_BATCH = 1000
"""One transaction stores this many changes, so that other writers need not wait long."""
# Vacuuming may take at most this share of the time.
_VACUUM_SHARE = 0.02

Listener = Callable[[str, Member, Member], None]
"""A function that hears of each change: a member's hash, and their record before and after.

It is called within the change's transaction.
"""


class Members:
    """The members' records, by user. Changes may be added in any order, and more than once."""

    def __init__(self, database: Database, on_change: Listener | None = None) -> None:
        self.database = database
        self.store = MemberStore(database)
        self.counts = self.store.counts
        self.has_deleted = False
        """Whether the file may hold the bytes of void changes. Whoever vacuums it resets this."""
        self._on_change = on_change
        self._next_vacuum = 0.0
        self._has_records, self._searched_at = False, 0

    @classmethod
    def open(cls, path: Path | None = None) -> Self:
        """Open a file that holds nothing else, or without a path a temporary one."""
        return cls(open_database(path, MEMBERS))

    def close(self) -> None:
        self.database.close()

    def vacuum_if_due(self) -> None:
        """Write the file anew if it may hold void changes, within a share of the time."""
        if self.has_deleted and (start := time.monotonic()) >= self._next_vacuum:
            with suppress(BusyError, sqlite3.OperationalError):  # The next call tries again.
                vacuum(self.database)
                self.has_deleted = False
            self._next_vacuum = start + (time.monotonic() - start) / _VACUUM_SHARE

    def of(self, user_id: str) -> Member:
        return self.of_hash(user_hash(user_id))

    def of_hash(self, hashed_id: str) -> Member:
        stored = self.store.changes(hashed_id)
        return Member.of(map(_decoded, stored)) if stored else NO_RECORD

    def has_records(self) -> bool:
        """Say whether any member has more than an erasure, which the list of erasures has too."""
        if not self._has_records and (revision := self.store.revision()) != self._searched_at:
            self._searched_at = revision
            self._has_records = any(change.kind != "erased" for change in self.changes())
        return self._has_records

    def lacks(self, change: Change) -> bool:
        """Say whether adding this change would alter its member's record."""
        member = self.of_hash(change.user_hash)
        return member.with_changes([change]) != member

    def edit(self, user_id: str, source: Source) -> Edit:
        """Begin an edit of the user's record. Its changes count once they are added."""
        return Edit(user_id, self.of(user_id), source)

    def changes(self, *, only_unpublished: bool = False) -> Iterator[Change]:
        """Yield all changes that count, or only those that the topic is not known to have."""
        return map(_decoded, self.store.all_changes(only_unpublished=only_unpublished))

    def add(self, changes: Iterable[Change], *, are_published: bool = False) -> list[Change]:
        """Store changes. Return those, stored or given, that turn out to be void."""
        void = []
        for batch in batched(changes, lambda _: 1, CHANGES_PER_BATCH):
            by_member = defaultdict(list)
            for change in batch:
                by_member[change.user_hash].append(change)
            with self.store.transaction():
                for hashed_id, own in by_member.items():
                    void += self._add(hashed_id, own, are_published)
        return void

    def erase(self, user_id: str) -> None:
        """Erase a user's record but for its withdrawals, if it has anything else."""
        if _has_changes_to_erase((edit := self.edit(user_id, "api")).member, inf):
            edit.erase()
            self.add(edit.changes)

    def repeat_erasures(self, deletions: Deletions) -> None:
        """Erase what was recorded before these users' erasures, as a backup may hold it."""
        self.add(
            MemberErased(kind="erased", user_hash=hashed_id, at=until, recorded_at=until)
            for hashed_id, (until, *_) in deletions.users.items()
            if _has_changes_to_erase(self.of_hash(hashed_id), until)
        )

    def _add(self, hashed_id: str, changes: list[Change], are_published: bool) -> list[Change]:
        after = (before := self.of_hash(hashed_id)).with_changes(changes)
        known, counting = {c.id for c in before.changes}, {c.id for c in after.changes}
        for change in changes:
            if change.id in counting:
                self.store.put(hashed_id, change.id, change.encode(), is_published=are_published)
        if known != counting:
            self.store.delete(hashed_id, known - counting)
            self.has_deleted |= bool(known - counting)
            stated = after.consent.stated
            ads, research = stated.get("ads"), stated.get("research")
            self.store.put_consent(hashed_id, after.version, ads, research)
            if self._on_change:
                self._on_change(hashed_id, before, after)
        return [change for change in (*before.changes, *changes) if change.id not in counting]


def _has_changes_to_erase(member: Member, until: float) -> bool:
    erasable = (each for each in member.changes if not isinstance(each, Withdrawal | MemberErased))
    return any(change.recorded_at <= until for change in erasable)


def _decoded(stored: bytes) -> Change:
    if (change := decode_change(stored)) is None:
        raise DamagedRowError("a member's record is damaged")
    return change
