"""A database of results, which keeps the panel's tables in step with the records.

A database is *followed* or it is *written*. The web service fills a followed one from the topics.
`run --db` fills a written one, and `refreshing.py` then does for it what workers do for the topics.
Nothing stops a user from doing both to one file, so each row records which way it came, and each
sort of rows has a retention of its own.
"""

import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from sqlite_utils import Database

from clustering.interests.keyword_keys import forget_keywords
from storage.database import columns_folder, open_database, reopen_database, vacuum
from storage.errors import StorageError, UnfinishedErasureError, cause_of, decoding
from storage.migrations import RESULTS
from storage.results.columns import Columns
from storage.results.current import MISSING, USER_TABLES, CurrentStore
from storage.results.panel import PanelStore
from storage.results.records import FOLLOWED, LAST_DAY, WRITTEN, ResultStore
from storage.results.rules import RuleStore
from storage.results.viewers import UserHashes, Viewer, hide_withdrawn
from storage.window.pages import DayKey
from streams.catalog.catalog import NO_CATALOG, Catalog
from streams.records.installation import NO_HEAD, CatalogHead
from streams.records.kinds import DAY_KINDS, RECOMMENDATION, DayRecord, ResultKind, kind_of
from streams.records.log import user_hash
from streams.records.member import Member
from streams.records.record import Record
from streams.records.results import (
    AllowedResult,
    CurrentRecord,
    DayInterests,
    DayResult,
    Profile,
    Recommendation,
)
from streams.records.rules import NO_RULES, Changes, RuleKind, Rules
from streams.records.taste import Taste
from streams.results.counting import count_day
from streams.results.derived import derived_interests
from streams.results.outcomes.kept import KeptOutcomes
from streams.stages.members import Members

# These name rows of the table `moments`.
_FIRST_DELETION = "first deletion since the file was written anew"
_REBUILDING = "start of an unfinished reading of the topics from their beginning"
_UPGRADING = "start of an unfinished upgrade"
_DAY_SECONDS = 86400
# This condition in SQL holds for a current record into which the given day may have been merged.
_HAS_DAY = """exists (select 1 from json_each(record, '$.interests')
    where json_extract(value, '$.first_day') <= ?)"""

_last_catalog: dict[str, Catalog] = {}
"""The catalog that was last unpacked, under its version. Each request would otherwise do that."""
_last_rules = [NO_RULES]
"""The rules that were last read, for the same reason."""

Decoded = TypeVar("Decoded", bound=Record)
Write = Callable[[Callable[[], Any]], Awaitable[Any]]
"""Calls a function in the thread that owns the database's connection, and returns its result."""


async def write_here(work: Callable[[], Any]) -> Any:
    """Call `work` at once. This is the `Write` of a command, which has only one thread."""
    return work()


class ResultsDatabase:
    """One connection to a file of results."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.results = ResultStore(database)
        self.current = CurrentStore(database)
        self.panel = PanelStore(database)
        self._rules = RuleStore(database)
        self.outcomes = KeptOutcomes(database, self._note_deletion)
        self.members = Members(database, self._member_changed)
        self.user_hashes = UserHashes(database, user_hash)

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open the file for writing. It is created or migrated if need be."""
        opened = cls(open_database(path, RESULTS))
        if opened.results.moment(_UPGRADING) is not None:
            with opened.results.transaction():
                for key in opened.results.days_without_interests():
                    opened._derive_interests(key)
                opened.current.renew_missing()
                opened.user_hashes.add_all()
                for key in opened.results.day_keys():
                    for recommendation in opened.recommendations(*key, key.day):
                        opened._count(key, recommendation)
                opened.results.set_moment(_UPGRADING, None)
        with suppress(OSError):  # The next vacuum tries again, and reports a failure.
            opened.columns.delete_strays()
        return opened

    @classmethod
    def reopen(cls, path: Path, viewer: Viewer | None = "analyst") -> Self:
        """Open quickly, and only for reading, a file that `open` has seen.

        It shows nothing of the users who have withdrawn from the `viewer`. None sees them all.
        """
        database = reopen_database(path)
        if viewer:
            hide_withdrawn(database, viewer)
        return cls(database)

    @cached_property
    def columns(self) -> Columns:
        """The panel's cache, in the folder beside the file."""
        (_, _, file) = self.database.execute("pragma database_list").fetchone()
        return Columns(self.panel, columns_folder(Path(file)))

    def close(self) -> None:
        self.database.close()

    # Storing

    def put(self, record: DayRecord, arrived_at: float | None = None) -> None:
        """Store a day's record in place of any earlier one.

        `arrived_at` is when a followed record reached its topic. One without it counts as written.
        """
        if isinstance(record, Recommendation):
            record = record.whole()
        key, table = DayKey(record.user_id, str(record.day)), kind_of(record).table
        with self.results.transaction():
            self.user_hashes.add(key.user_id)
            if not isinstance(record, Profile):
                self.results.delete_derived(key)
            self.results.put(table, key, record.revision, record.encode().decode(), arrived_at)
            if isinstance(record, Recommendation):
                if record.unmatched is None:  # Release 0.1 made it.
                    self._derive_interests(key)
                self._count(key, record)
            elif isinstance(record, DayInterests):
                for recommendation in self.recommendations(*key, key.day):
                    self._count(key, recommendation, record)
            if arrived_at is None:
                self._outdate(key.user_id)

    def put_day(self, result: DayResult | AllowedResult) -> None:
        """Store a day's three written records, in one transaction."""
        with self.results.transaction():
            for record in (result.profile, result.recommendation, result.interests):
                if record:
                    self.put(record)
            # The member may have removed an interest since the day was clustered.
            if (member := self.members.of(result.interests.user_id)).removals.version:
                self._apply_removals(result.interests.user_id, member, str(result.interests.day))

    def put_followed_current(self, record: CurrentRecord | Taste, arrived_at: float) -> None:
        """Store a user's record that reached its topic at this time. Workers will renew it."""
        retention_seconds = (self.results.retention_days(FOLLOWED) or inf) * _DAY_SECONDS
        with self.results.transaction():
            self._put_current(record, FOLLOWED, arrived_at + retention_seconds)
            self.current.renew_at(record.user_id, None)

    def put_renewed(
        self,
        user_id: str,
        days: list[Recommendation],
        records: list[CurrentRecord | Taste],
        due_at: float,
    ) -> None:
        """Store the days that were matched again, and a user's records that are due at `due_at`."""
        with self.results.transaction():
            for day in days:
                key = DayKey(user_id, str(day.day))
                self.results.replace_recommendation(key, day.encode().decode())
                self._count(key, day)
            for record in records:
                self._put_current(record, WRITTEN)
            if not records:
                self.delete_current(f"user_id = ? and {WRITTEN}", user_id)
            self.current.renew_at(user_id, due_at if due_at < inf else None)

    def _put_current(self, record: CurrentRecord | Taste, rows: str, until: float = inf) -> None:
        """Store a current record or a taste, which holds until it expires or else `until`."""
        self.user_hashes.add(record.user_id)
        if isinstance(record, Taste):
            holds_until = min(max(record.expiries, default=0), until)
            self.current.put_taste(record.user_id, holds_until, record.encode(), rows)
        else:
            day, holds_until = str(record.as_of.date()), min(record.expires_at.timestamp(), until)
            encoded = record.whole().encode().decode()
            self.current.put(record.user_id, day, holds_until, encoded, rows)

    def _outdate(self, user_id: str) -> None:
        """Drop a user's written current record and taste, and ask for new ones."""
        self.current.delete(f"user_id = ? and {WRITTEN}", user_id)
        self.current.renew_at(user_id, MISSING)

    def _count(
        self, key: DayKey, recommendation: Recommendation | None, day: DayInterests | None = None
    ) -> None:
        """Enter a changed day in the panel's rows, unless its user has withdrawn a purpose.

        `day` spares it reading the stored interests.
        """
        if recommendation is None or not all(self.members.of(key.user_id).consent.stated.values()):
            self.panel.delete_day(key)
        else:
            day = day or next(iter(self.day_interests(*key, key.day)), None)
            count_day(self.panel, recommendation, day)

    def _derive_interests(self, key: DayKey) -> None:
        """Give a day the interests of its recommendation, unless it has a record of its own."""
        if not self.day_interests(*key, key.day):
            day = derived_interests(*self.recommendations(*key, key.day))
            self.results.put_derived(key, day.encode().decode())

    # Members

    def _member_changed(self, hashed_id: str, before: Member, after: Member) -> None:
        """Bring the panel and the written days in line with a record. Workers do the rest."""
        if self.members.has_deleted:
            self._note_deletion()
        self.outcomes.obey(hashed_id, after)
        if (user_id := self.user_hashes.user_id(hashed_id)) is None:
            return
        if all(before.consent.stated.values()) != all(after.consent.stated.values()):
            for recommendation in self.recommendations(user_id, "", LAST_DAY):
                self._count(DayKey(user_id, str(recommendation.day)), recommendation)
            self._note_deletion()
        if (before.removals, before.untied_blocks) != (after.removals, after.untied_blocks):
            self._apply_removals(user_id, after)

    def _apply_removals(self, user_id: str, member: Member, day: str | None = None) -> None:
        """Have the user's written days, or one of them, show all but what they have removed."""
        from streams.results import removing  # It would slow the start of every command.

        days = removing.written_days(self.results, user_id, day)
        if day is None and (examples := removing.examples_in(member, days)):
            self.members.add(examples)  # That is a change too, and so comes back here.
            return
        for _, recommendation, _, shown in removing.changed_days(member, days):
            key = DayKey(user_id, str(shown.day))
            encoded = recommendation.encode().decode() if recommendation else None
            self.results.show_only(key, shown.encode().decode(), encoded)
            self._count(key, recommendation)
            self._outdate(user_id)

    # Reading. Days come in order, and `first` and `last` are included.

    def profiles(self, user_id: str, first: str, last: str, limit: int = -1) -> list[Profile]:
        return _decoded(Profile, self.results.records("profiles", user_id, first, last, limit))

    def recommendations(self, user_id: str, first: str, last: str) -> list[Recommendation]:
        records = self.results.records("recommendations", user_id, first, last)
        return _decoded(Recommendation, records)

    def day_interests(self, user_id: str, first: str, last: str = LAST_DAY) -> list[DayInterests]:
        return _decoded(DayInterests, self.results.records("day_interests", user_id, first, last))

    def current_record(self, user_id: str) -> CurrentRecord | None:
        record = self.current.get(user_id, time.time())
        return _decoded(CurrentRecord, [record])[0] if record else None

    def taste(self, user_id: str) -> Taste | None:
        """Return a user's taste. One who has only hidden pages has none, like an unknown one."""
        taste = self.current.taste(user_id, time.time())
        with decoding():
            return Taste.model_validate_json(taste) if taste else None

    # The catalog, and the floor of strength

    def put_catalog(self, catalog: Catalog, *, renews: bool = True) -> None:
        """Store the catalog. With `renews`, the days of other catalogs are to be matched again."""
        with self.results.transaction():
            old, _ = self.catalog_head()
            if catalog.version != old.version:
                head = old.followed_by(catalog.version, len(catalog.items), [])
                self.results.put_catalog(head.encode().decode(), catalog.pack())
                if renews:
                    self.current.renew_mismatched(catalog.version, time.time())

    def put_floor(self, floor: float) -> None:
        """Store the floor of strength. If it is new, the written days are to be matched again."""
        with self.results.transaction():
            if floor != self.results.floor():
                self.results.put_floor(floor)
                self.current.renew_mismatched(self.catalog_head()[0].version, time.time())

    def catalog_head(self) -> tuple[CatalogHead, float]:
        """Return what names the stored catalog, and the time at which it was stored."""
        row = self.results.catalog_head()
        return (_decoded(CatalogHead, [row[0]])[0], row[1]) if row else (NO_HEAD, 0)

    def catalog(self) -> Catalog:
        """Return the stored catalog, or `NO_CATALOG`."""
        if (version := self.catalog_head()[0].version) is None:
            return NO_CATALOG
        if (catalog := _last_catalog.get(version)) is None:
            with decoding():
                catalog = Catalog.unpack(self.results.packed_catalog())
            _last_catalog.clear()
            _last_catalog[catalog.version or version] = catalog
        return catalog

    # The rules

    def rules(self) -> Rules:
        """Return the stored segments, rejections and learned weights."""
        if (rules := _last_rules[0]).versions != self._rules.versions():
            rules = _last_rules[0] = Rules(cast(Any, self._rules.texts()))
        return rules

    def put_rules(self, rules: Rules, *, renews: bool = True) -> None:
        """Store these rules in place of the file's. A kind that they lack stays as it is."""
        for kind, texts in rules.texts.items():
            if rules.version(kind) != self._rules.versions().get(kind):
                self.change_rules(kind, self.rules().changes_to(kind, texts), renews=renews)

    def change_rules(self, kind: RuleKind, changes: Changes, *, renews: bool = True) -> None:
        """Change some rules. With `renews`, the written results are then due to be made again."""
        with self.results.transaction():
            self._rules.change(kind, changes, self.rules().changed(kind, changes).version(kind))
            if renews and kind == "rejection":
                self.results.outdate_matches()
                self.current.renew_mismatched(self.catalog_head()[0].version, time.time())
            if renews:
                self.current.renew_written(time.time())

    # Deleting

    def delete(self, keys: Iterable[DayKey], kinds: Iterable[ResultKind] = DAY_KINDS) -> None:
        """Delete these days' records. Their bytes stay in the file until it is vacuumed."""
        with self.results.transaction():
            for key in keys:
                forget_keywords()
                deleted = [kind for kind in kinds if self.results.delete(kind.table, key)]
                if RECOMMENDATION in deleted:
                    self.results.delete_derived(key)  # No tombstone will come for those.
                    self._count(key, None)
                if deleted:
                    self._note_deletion()
                    if self.current.delete(f"user_id = ? and {WRITTEN} and {_HAS_DAY}", *key):
                        self._outdate(key.user_id)
                    if not self.results.day_keys("user_id = ?", key.user_id):
                        self.current.renew_at(key.user_id, None)

    def delete_current(
        self, condition: str, *values: object, tables: Sequence[str] = USER_TABLES
    ) -> None:
        """Delete the current records and the tastes that meet a condition in SQL."""
        with self.results.transaction():
            if self.current.delete(condition, *values, tables=tables):
                self._note_deletion()

    def days_lost_to(self, retention_days: float) -> int:
        """Count the written days that this retention would delete, and the file's own keeps."""
        due = self.results.older_than(self.results.retention_days())
        days = set(self.results.older_than(retention_days)) - set(due)
        return len(days | self.outcomes.days_lost_to(retention_days))

    def expire(self) -> int:
        """Delete what is older than the file's retentions, and return the number of days."""
        self.delete(keys := self.results.expired())
        self.delete_current("holds_until <= ?", time.time())
        self.outcomes.expire()
        return len(keys)

    def forget(self, user_id: str) -> list[str]:
        """Leave no trace of the user in the file, and return the days that it had."""
        self.delete(keys := self.results.day_keys("user_id = ?", user_id))
        self.delete_current("user_id = ?", user_id)
        self.outcomes.forget(user_id)
        self.members.erase(user_id)
        try:
            self.vacuum()
        except (sqlite3.DatabaseError, StorageError, OSError) as error:
            raise UnfinishedErasureError(
                "the user's results are deleted, but traces stay in the database's file until "
                f"a running web service or another `forget` can write it anew: {cause_of(error)}"
            ) from error
        return [key.day for key in keys]

    @property
    def is_rebuilding(self) -> bool:
        """Whether the file may hold erased results whose tombstones have not been read yet."""
        return self.results.moment(_REBUILDING) is not None and bool(self.results.positions())

    def set_rebuilding(self, *, is_rebuilding: bool) -> None:
        self.results.set_moment(_REBUILDING, time.time() if is_rebuilding else None)

    @property
    def needs_vacuum(self) -> bool:
        """Whether the file may still hold the bytes of deleted rows."""
        return self.results.moment(_FIRST_DELETION) is not None

    def vacuum(self) -> None:
        """Vacuum the file, if anything was deleted since the last time."""
        if self.needs_vacuum:
            with self.results.transaction():
                self.user_hashes.drop_unused()
                self.outcomes.sweep()
            departed = self.panel.departed()
            self.columns.scrub()
            with self.results.transaction():
                self.panel.forget_departed(departed)
            vacuum(self.database)
            self.members.has_deleted = False
            self.results.set_moment(_FIRST_DELETION, None)

    def _note_deletion(self) -> None:
        if not self.needs_vacuum:
            self.results.set_moment(_FIRST_DELETION, time.time())


def _decoded(model: type[Decoded], records: list[str]) -> list[Decoded]:
    with decoding():
        return list(map(model.model_validate_json, records))
