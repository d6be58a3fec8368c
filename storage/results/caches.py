"""Tells whether a file of results is only a cache of the topics, even once it is damaged."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from storage.database import reopen_database
from storage.results.records import WRITTEN

_OWN_CHANGES = "select 1 from member_changes where not is_published"
_OWN_OUTCOMES = "select 1 from outcome_users where oldest_written is not null"


def is_cache(path: Path) -> bool:
    """Tell whether the file has only followed rows, so that deleting it would lose nothing.

    A library, a row of `run --db` or a member's change or an outcome that no topic has makes it
    more than a cache. In doubt, the answer is False.
    """
    # `run` fills both tables, so either one can speak for the file.
    for table in ("profiles", "recommendations"):
        with suppress(sqlite3.DatabaseError), closing(reopen_database(path)) as database:
            if "library_documents" in (tables := database.table_names()):
                return False
            if "outcome_users" in tables and database.execute(_OWN_OUTCOMES).fetchone():
                return False
            if "member_changes" in tables and database.execute(_OWN_CHANGES).fetchone():
                return False
            return not database.execute(f"select 1 from {table} where {WRITTEN}").fetchone()
    return _mark(path).exists()


def mark_cache(path: Path, *, is_one: bool) -> None:
    """Record the answer of `is_cache` as an empty file, for when the database is unreadable."""
    if is_one:
        _mark(path).touch(mode=0o600)
    elif _mark(path).exists():
        _mark(path).unlink()


def _mark(path: Path) -> Path:
    return path.with_name(f"{path.name}-cache")
