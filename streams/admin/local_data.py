"""What this machine holds on users under `data_dir`, apart from workers' caches."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from storage.database import delete_database
from storage.errors import StorageError, is_damage
from storage.results.caches import is_cache
from streams.installation.forgotten import Entry
from streams.installation.ledger import Ledger
from streams.records.log import user_hash
from streams.results.database import ResultsDatabase
from streams.settings import Settings


def own_databases(settings: Settings) -> list[Path]:
    paths = (settings.data_dir / name for name in ("web.db", "demo.db"))
    return [path for path in paths if path.exists()]


def erase_from(settings: Settings, paths: Iterable[Path], user_id: str) -> set[str]:
    """Returns the days that the files had."""
    days: set[str] = set()
    for path in paths:
        try:
            with closing(ResultsDatabase.open(path)) as database:
                days.update(database.forget(user_id))
        except (sqlite3.DatabaseError, StorageError) as error:
            if not (is_damage(error) and is_cache(path)):
                raise
            delete_database(path)  # The web service makes it anew.
    with suppress(OSError):  # On a full disk, the erasure itself matters more.
        Ledger.of_files(settings).add({user_hash(user_id): Entry(time.time(), is_blocked=False)})
    return days
