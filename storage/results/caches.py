"""Tells whether a file of results is only a cache of the topics, even once it is damaged."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from storage.database import reopen_database


def is_cache(path: Path) -> bool:
    """False if it has a library, or rows that `run --db` stored. If in doubt, false."""
    # `run` fills both tables, so either one can speak for the file.
    for kind in ("profiles", "recommendations"):
        with suppress(sqlite3.DatabaseError), closing(reopen_database(path)) as database:
            if "library_documents" in database.table_names():
                return False
            return not database.execute(f"select 1 from {kind} where not is_followed").fetchone()
    return _mark(path).exists()


def mark_cache(path: Path, *, is_one: bool) -> None:
    """An empty file beside it keeps the answer, for when nothing in the file can be read."""
    if is_one:
        _mark(path).touch(mode=0o600)
    elif _mark(path).exists():
        _mark(path).unlink()


def _mark(path: Path) -> Path:
    return path.with_name(f"{path.name}-cache")
