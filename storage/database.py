"""Opens, vacuums and deletes SQLite files."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database, Migrations

from storage.errors import BusyError, StorageError, cause_of

_OLDEST_SQLITE = (3, 34)


class Schema(Migrations):
    """A database's schema as named steps, each of which is a decorated function or plain SQL."""

    def __setitem__(self, name: str, statements: str) -> None:
        """Add the step that executes these statements."""
        self(name=name)(lambda database: execute_all(database, statements))


def open_database(path: Path | None, migrations: Migrations, *, shrinks: bool = False) -> Database:
    """Open or create `path`, readable by its owner alone, and migrate it to the newest schema.

    Without a path the database is temporary: it spills to a nameless file as it outgrows memory.
    With `shrinks`, the file can give free pages back without a whole vacuum.
    """
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StorageError(f"Python has SQLite {sqlite3.sqlite_version}, and needs 3.34 or later")
    try:
        if path is not None:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        database = Database(sqlite3.connect(path or "", timeout=30), execute_plugins=False)
        if shrinks:  # For a new file, or from the next time that it is written anew.
            database.execute("pragma auto_vacuum = incremental")
        known = {migration.name for migration in migrations.pending(Database(memory=True))}
        if any(migration.name not in known for migration in migrations.applied(database)):
            raise StorageError(f"{path} was written by a newer ashiato: upgrade to open it")
        # A power cut may lose the last transactions, each whole. The topics still have them.
        database.enable_wal()
        database.execute("pragma synchronous = normal")
        database.execute(f"pragma secure_delete = {path is not None}")
        migrations.apply(database)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"cannot use {path} as a database: {cause_of(error)}") from error
    return database


def reopen_database(path: Path) -> Database:
    """Open a file read-only and without checks. Any one thread at a time may use it."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    connection = sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)
    return Database(connection, execute_plugins=False)


@contextmanager
def write_transaction(database: Database) -> Iterator[None]:
    """Run the block in a transaction that first waits for other processes' writes to end.

    A plain transaction that reads and then writes does not wait: it fails as "locked".
    """
    if database.conn.in_transaction:
        with database.atomic():
            yield
    else:
        database.conn.execute("begin immediate")
        with database.conn:
            yield


def vacuum(database: Database) -> None:
    """Vacuum the file, since even with `secure_delete` moved rows leave copies in it.

    Raises BusyError if a reader keeps the write-ahead log from being emptied.
    """
    try:
        database.vacuum()
    finally:  # After a failure too, as the half-written log may be what fills the disk.
        (is_busy, *_) = database.execute("pragma wal_checkpoint(truncate)").fetchone()
    if is_busy:
        raise BusyError("another program is reading the database: close it, and try again")


def columns_folder(path: Path) -> Path:
    """Return the folder in which a file of results has the panel's columns."""
    path = path.resolve()
    return path.with_name(f"{path.name}-panel")


def delete_database(path: Path) -> None:
    """Delete a file with its log and columns. The file goes last, so none is left without it."""
    with suppress(FileNotFoundError):
        shutil.rmtree(columns_folder(path))
    for suffix in ("-wal", "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def execute_all(database: Database, statements: str) -> None:
    """Execute a script within the present transaction, which `executescript` would end."""
    for statement in statements.split(";"):
        database.execute(statement)
