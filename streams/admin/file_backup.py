"""Copies a file of results while it is in use, and brings a copy back without the erased users."""

import sqlite3
from contextlib import closing
from pathlib import Path

from storage.database import reopen_database
from streams.errors import AshiatoError
from streams.installation.ledger import Entries
from streams.records.log import user_hash
from streams.results.database import ResultsDatabase


def copy_file(source: Path, target: Path, erased: Entries) -> int:
    """Returns the number of days left out. The target appears only once it is clean."""
    if not source.is_file():
        raise AshiatoError(f"there is no database {source}")
    (draft := target.with_name(f"{target.name}.part")).unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        with closing(reopen_database(source)) as old, closing(sqlite3.connect(draft)) as new:
            old.conn.backup(new)
        with closing(ResultsDatabase.open(draft)) as database:
            gone = []
            for user_id in {key.user_id for key in database.results.day_keys()}:
                if entry := erased.get(user_hash(user_id)):
                    condition = "user_id = ? and stored_at <= ?"
                    gone += database.results.day_keys(condition, user_id, entry.until)
                    database.delete_current("user_id = ?", user_id)
            database.delete(gone)
            database.scrub()
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return len(gone)
