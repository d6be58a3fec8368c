"""Apart from the rest, so that catching them does not load sqlite-utils."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

_DAMAGE_CODES = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
# SQLite has no codes of their own for these.
_DAMAGE_MESSAGES = ("Could not decode to UTF-8", "malformed JSON")
_FULL_CODES = (
    "SQLITE_FULL",
    "SQLITE_IOERR_WRITE",
    "SQLITE_IOERR_FSYNC",
    "SQLITE_IOERR_TRUNCATE",
    "SQLITE_IOERR_SHMOPEN",
    "SQLITE_IOERR_SHMSIZE",
)


class StorageError(Exception):
    """A database cannot be used. The message names the file and the cause."""


class DamagedRowError(StorageError):
    """A row is not as it was written."""


class BusyError(StorageError):
    """Nothing is wrong with the database, and trying again later will work."""


class UnfinishedErasureError(StorageError):
    """The rows are deleted, but the file may still hold their bytes."""


@contextmanager
def decoding() -> Iterator[None]:
    """Put it around the decoding of stored values. SQLite misses damage inside a long one."""
    try:
        yield
    except ValueError as error:
        raise DamagedRowError("a row of the database is damaged") from error


def is_damage(error: BaseException) -> bool:
    """Whether it, or an error behind it, says that a database's bytes have been harmed."""
    return any(
        isinstance(each, DamagedRowError)
        or _code(each).startswith(_DAMAGE_CODES)
        or (isinstance(each, sqlite3.Error) and str(each).startswith(_DAMAGE_MESSAGES))
        for each in _causes(error)
    )


def is_full(error: BaseException) -> bool:
    """Whether it, or an error behind it, says that the disk takes no more."""
    return any(
        _code(each) in _FULL_CODES
        or (isinstance(each, OSError) and each.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
        for each in _causes(error)
    )


def cause_of(error: BaseException) -> str:
    """In words for the user."""
    if is_full(error):
        return "the disk is full, or refuses writes"
    said = str(error.strerror if isinstance(error, OSError) else error)
    if said.startswith(_DAMAGE_MESSAGES):  # These quote the row.
        return "a row of the database is damaged"
    return said


def _code(error: BaseException) -> str:
    return getattr(error, "sqlite_errorname", "")


def _causes(error: BaseException) -> Iterator[BaseException]:
    """A rollback that fails hides the first error in its context, and a task group in a list."""
    yield error
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _causes(each)
    elif behind := error.__cause__ or error.__context__:
        yield from _causes(behind)
