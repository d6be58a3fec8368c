"""Copies a database of results while it is in use, and tells such a copy from any other file."""

import sqlite3
import time
import uuid
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from storage.database import reopen_database
from storage.errors import cause_of
from storage.results.records import WRITTEN
from streams.errors import AshiatoError
from streams.files.draft import draft_of, is_vacant
from streams.installation.ledger import Ledger, Remembered, file_key, note_file_settings
from streams.records.installation import UNNAMED_ORIGIN, Deletions
from streams.records.log import user_hash
from streams.records.record import Record
from streams.results.database import ResultsDatabase
from streams.settings import Settings

_STAMP_TABLE = "ashiato_backup"


class Stamp(Record):
    """A record in a copy that says when it was made, and of which database.

    The defaults stand for a copy by release 0.2, which has no stamp.
    """

    made_at: float = 0
    origins: frozenset[str] = frozenset([UNNAMED_ORIGIN])
    """The origins of the ledger that would hear of erasures from the database."""
    source: str = ""
    """The name under which that ledger knows the database."""


def back_up_database(settings: Settings, source: Path, target: Path) -> None:
    """Copy the database `source` to `target`.

    An earlier copy is replaced only if it has no days that the database has lost.
    """
    if source.resolve() == target.resolve():
        raise AshiatoError("a database cannot be its own backup: name another file")
    if not is_vacant(target) and not _is_unused_copy(target):
        raise AshiatoError(
            f"{target} exists, and is no backup of a database or has been opened as a database "
            "since, so it is left as it is: name another file, or delete it"
        )
    ledger = Ledger.of_files(settings)
    if not ledger.read().deletions.origins - {UNNAMED_ORIGIN}:
        begun = Deletions(origins=frozenset([uuid.uuid4().hex]))
        ledger.add_if_possible(Remembered(deletions=begun))
    remembered = ledger.read()
    stamp = Stamp(made_at=time.time(), source=file_key(source))
    if origins := remembered.deletions.origins:
        stamp = stamp.model_copy(update={"origins": origins})
    with draft_of(target) as draft, closing(copied(source, draft)) as copy:
        if not is_vacant(target) and _has_lost_days(target, copy, remembered.deletions):
            raise AshiatoError(
                f"{target} is left as it is, because it has days or outcomes that {source} has "
                "lost: `ashiato restore` it first, name another file, or delete it"
            )
        if stamp.source not in remembered.files and (days := copy.results.retention_days()):
            # If the retention grows later, the ledger has to know what it was.
            note_file_settings(settings, source, {"retention_days": days})
        take_stamp(copy.database)
        copy.vacuum()
        with copy.results.transaction():
            copy.database.table(_STAMP_TABLE).insert({"stamp": stamp.encode()})
        copy.database.disable_wal()


def copied(source: Path, draft: Path) -> ResultsDatabase:
    """Copy `source` into the empty file `draft`, and open that. Refuse a damaged source."""
    if not source.is_file():
        raise AshiatoError(f"there is no database {source}")
    try:
        with closing(reopen_database(source)) as old, closing(sqlite3.connect(draft)) as new:
            if "_sqlite_migrations" not in old.table_names():
                raise AshiatoError(f"{source} is no database that Ashiato has written")
            old.conn.backup(new)
            if new.execute("pragma quick_check").fetchone() != ("ok",):
                raise AshiatoError(f"{source} is damaged")
    except sqlite3.DatabaseError as error:
        raise AshiatoError(f"cannot copy {source}: {cause_of(error)}") from None
    return ResultsDatabase.open(draft)


def take_stamp(database: Database) -> Stamp:
    """Return a copy's stamp, and remove it."""
    if not (table := database.table(_STAMP_TABLE)).exists():
        return Stamp()
    stamp = Stamp.model_validate_json(next(table.rows)["stamp"])
    table.drop()
    return stamp


def _is_unused_copy(path: Path) -> bool:
    """Say whether `backup` wrote this file, and nothing has been stored in it since.

    A copy is left without a write-ahead log, and every command that opens a database gives it one.
    """
    if not path.is_file():
        return False
    try:
        with closing(reopen_database(path)) as database:
            return _STAMP_TABLE in database.table_names() and database.journal_mode != "wal"
    except sqlite3.DatabaseError:
        return False


def _has_lost_days(earlier: Path, copy: ResultsDatabase, deletions: Deletions) -> bool:
    """Say whether the earlier copy has written days or outcomes that are lost, and not deleted."""
    with closing(ResultsDatabase.reopen(earlier, viewer=None)) as old:
        days = copy.results.retention_days() or old.results.retention_days()
        unexpired = set(old.results.day_keys(WRITTEN)) - set(old.results.older_than(days))
        if "outcomes" in old.database.table_names() and copy.outcomes.lacks(
            old.outcomes, deletions
        ):
            return True
    gone = unexpired - set(copy.results.day_keys())
    return any(user_hash(key.user_id) not in deletions.users for key in gone)
