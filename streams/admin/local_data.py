"""Finds this machine's databases of results, and erases a user from them."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from storage.database import delete_database
from storage.errors import StorageError, is_damage
from storage.results.caches import is_cache
from streams.admin.members import erase_from_ledgers
from streams.errors import AshiatoError
from streams.installation.ledger import Ledger, Remembered
from streams.records.erased import ErasedUser
from streams.records.installation import Deletions
from streams.records.log import user_hash
from streams.records.outcome import Outcome
from streams.results.database import ResultsDatabase
from streams.settings import Settings


def own_databases(settings: Settings) -> list[Path]:
    """Return the databases of results that exist under `data_dir`."""
    paths = (settings.data_dir / name for name in ("web.db", "demo.db"))
    return [path for path in paths if path.exists()]


def existing_results(settings: Settings, db: Path | None) -> Path:
    """Return the path of `db`, or else of web.db. Refuse a file that does not exist."""
    if not (path := db or settings.data_dir / "web.db").is_file():
        advice = "`ashiato run --db` makes one" if db else "give --db, or set kafka.bootstrap"
        raise AshiatoError(f"there is no database {path}: {advice}")
    return path


def chosen_file(settings: Settings, db: Path | None) -> Path | None:
    """Return `db`, or else None if there is a broker to work on, or else web.db."""
    return existing_results(settings, db) if db or not settings.kafka.bootstrap else None


def outcomes_in(paths: Iterable[Path], user_id: str) -> list[Outcome]:
    """Return a user's outcomes in those of the databases that can be read."""
    outcomes = []
    for path in paths:
        with (
            suppress(sqlite3.DatabaseError, StorageError),
            closing(ResultsDatabase.open(path)) as database,
        ):
            outcomes += database.outcomes.of(user_id)
    return outcomes


def erase_from(
    settings: Settings, paths: Iterable[Path], user_id: str, outcomes: Iterable[Outcome] = ()
) -> set[str]:
    """Erase a user from these databases, note that in the ledger, and return the days erased.

    `outcomes` are the user's. Those that a fast clock has dated ahead must stay erased too.
    """
    days, paths = set[str](), list(paths)
    try:
        for path in paths:
            days.update(_erase_from_file(path, user_id))
    finally:  # An older copy of a file must lose the user, even if the file itself is unusable.
        now = time.time()
        ahead = tuple((each.time, each.time) for each in outcomes if each.time > now)
        users = {user_hash(user_id): ErasedUser(now, is_blocked=False, ahead=ahead)}
        Ledger.of_files(settings).add_if_possible(Remembered(deletions=Deletions(users=users)))
        erase_from_ledgers(settings, paths, user_id)
    return days


def _erase_from_file(path: Path, user_id: str) -> list[str]:
    """Erase a user from one database, and return the days. A damaged cache is deleted whole."""
    try:
        with closing(ResultsDatabase.open(path)) as database:
            return database.forget(user_id)
    except (sqlite3.DatabaseError, StorageError) as error:
        if not (is_damage(error) and is_cache(path)):
            raise
        delete_database(path)  # The web service makes it anew.
        return []
