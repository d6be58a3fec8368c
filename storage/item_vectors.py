"""Keeps the vectors of catalogs' items. It is a cache, so it is deleted if it is damaged."""

import random
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from zlib import crc32

from filelock import FileLock
from sqlite_utils import Database

from storage.database import Schema, delete_database, open_database
from storage.errors import DamagedRowError, StorageError, is_damage

# A vector is dropped when nobody has asked for it in so many days.
_KEPT_DAYS = 90
# So many vectors are looked up, computed and stored at a time, for other processes to find.
_KEYS_PER_BATCH = 256

Compute = Callable[[list[bytes]], list[bytes]]
"""A function that returns the vectors of the given keys, in their order."""

_SCHEMA = Schema("ashiato.item_vectors")
_SCHEMA["001_vectors"] = """
    create table vectors (key blob primary key, vector blob, checksum integer, last_day integer)
"""


def kept_vectors(path: Path, keys: Sequence[bytes], compute: Compute) -> dict[bytes, bytes]:
    """Return the vector of each key, and `compute` those that the file at `path` lacks."""
    try:
        return _kept_vectors(path, keys, compute)
    except (StorageError, sqlite3.Error) as error:
        if not is_damage(error):
            raise
    delete_database(path)
    return _kept_vectors(path, keys, compute)


def _kept_vectors(path: Path, keys: Sequence[bytes], compute: Compute) -> dict[bytes, bytes]:
    today = int(time.time() // 86400)
    # Processes that start together take the batches in different orders, and so share the work.
    starts = range(0, len(keys), _KEYS_PER_BATCH)
    batches = [keys[start : start + _KEYS_PER_BATCH] for start in starts]
    random.SystemRandom().shuffle(batches)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(f"{path}-lock"):  # Two that create the table at once would collide.
        database = open_database(path, _SCHEMA)
    vectors: dict[bytes, bytes] = {}
    with closing(database):
        for batch in batches:
            vectors |= _batch(database, batch, compute, today)
        with database.conn:
            database.conn.execute("delete from vectors where last_day < ?", [today - _KEPT_DAYS])
    return vectors


def _batch(
    database: Database, keys: Sequence[bytes], compute: Compute, today: int
) -> dict[bytes, bytes]:
    """Return one batch's vectors. Store the new ones, and note that all were used today."""
    placeholders = ", ".join("?" * len(keys))
    rows = database.execute(f"select * from vectors where key in ({placeholders})", keys).fetchall()
    if any(not isinstance(row[1], bytes) or crc32(row[1]) != row[2] for row in rows):
        raise DamagedRowError("a row of the database is damaged")
    vectors = {key: vector for key, vector, _, _ in rows}
    if missing := [key for key in keys if key not in vectors]:
        vectors.update(zip(missing, compute(missing), strict=True))
    if to_write := [*missing, *(key for key, _, _, last_day in rows if last_day != today)]:
        with database.conn:
            new = [(key, vectors[key], crc32(vectors[key]), today) for key in to_write]
            database.conn.executemany("replace into vectors values (?, ?, ?, ?)", new)
    return vectors
