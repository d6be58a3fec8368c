"""The file that holds a backup of the topics.

It is gzipped JSON Lines: a head, each change of a member's record, a `Visit` for each page, a mark
and then the outcomes, and a line that marks the end.
"""

import gzip
from collections.abc import Iterator
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from streams.errors import AshiatoError
from streams.files.lines import GZIP_ERRORS
from streams.records.erased import ErasedUser
from streams.records.installation import UNNAMED_ORIGIN, Deletions, SettingsState
from streams.records.log import Visit, user_hash
from streams.records.member_changes import Change, decode_change
from streams.records.record import Versioned
from streams.records.rules import RuleKind
from streams.settings import Settings
from streams.shared_settings import shared_values
from streams.stages.members import Members

# The last line of a backup. A file without it was cut off.
END = b'{"end":true}\n'
# Only a member's change starts like this.
_CHANGE_START = b'{"schema":1,"user_hash":'
# The line after which the outcomes stand, if there are any.
OUTCOMES = b'{"outcomes":true}\n'
# Kafka counts time in milliseconds.
_TICK_SECONDS = 0.001


class DamagedBackupError(AshiatoError):
    """A backup cannot be read to its end."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged, cut off, or no backup of the topics")


class Head(Versioned):
    """A backup's first line. Release 0.2 wrote only the fields without a default."""

    made_at: float
    settings: dict[str, Any]
    catalog: str | None
    forgotten: dict[str, ErasedUser]
    expired_until: float = 0
    origins: frozenset[str] = frozenset()
    founded_at: float | None = None
    rules: dict[RuleKind, dict[str, str]] = Field(default={})

    @property
    def deletions(self) -> Deletions:
        """Return the erasures, blocks and expiry that were known when the backup was made."""
        origins = self.origins or frozenset([UNNAMED_ORIGIN])
        return Deletions(users=self.forgotten, expired_until=self.expired_until, origins=origins)

    @property
    def values(self) -> dict[str, Any]:
        """Return the settings, with defaults for those that were added after the backup."""
        return shared_values(Settings()) | self.settings

    def is_of(self, installation: SettingsState) -> bool:
        """Say whether the backup was made of that installation, and not of one before it."""
        if self.founded_at is None:
            return installation.founded_at <= self.made_at
        return installation.founded_at == self.founded_at


def read_head(path: Path) -> Head:
    """Return a backup's head, without reading the rest of the file."""
    try:
        with gzip.open(path, "rb") as file:
            return Head.model_validate_json(file.readline())
    except GZIP_ERRORS:
        raise DamagedBackupError(path) from None
    except ValidationError:
        raise AshiatoError(f"{path} is no backup that this release can read") from None


def check_whole(path: Path) -> None:
    """Refuse a file that is cut off, or whose checksum is wrong."""
    for _ in _lines(path):
        pass


def read_visits(path: Path, head: Head) -> Iterator[Visit]:
    """Yield the pages, day by day. Each has the time at which its day began to arrive."""
    for line in takewhile(OUTCOMES.__ne__, dropwhile(_is_change, _lines(path))):
        try:
            visit = Visit.model_validate_json(line)
        except ValidationError:
            raise DamagedBackupError(path) from None
        yield after_own_erasure(visit, head)


def read_changes(path: Path) -> Iterator[Change]:
    """Yield the changes of the members' records."""
    for line in takewhile(_is_change, _lines(path)):
        if (change := decode_change(line)) is None:
            raise DamagedBackupError(path)
        yield change


def outcome_lines(path: Path) -> Iterator[bytes]:
    """Return the lines of the outcomes, which come user by user."""
    return islice(dropwhile(OUTCOMES.__ne__, _lines(path)), 1, None)


def is_kept(visit: Visit, deletions: Deletions, members: Members) -> bool:
    """Say whether a page may be in a backup, or come back from one."""
    return not (deletions.covers(visit) or members.of(visit.user_id).is_paused(visit.read_at))


def _is_change(line: bytes) -> bool:
    return line.startswith(_CHANGE_START)


def after_own_erasure(visit: Visit, head: Head) -> Visit:
    """Correct the arrival of a day that an erasure emptied, and that has had new pages since.

    Such a day bears the erasure's own time, as if it were covered by it.
    """
    erased = head.forgotten.get(user_hash(visit.user_id))
    if erased and visit.arrival == erased.until:
        return visit.model_copy(update={"arrival": visit.arrival + _TICK_SECONDS})
    return visit


def _lines(path: Path) -> Iterator[bytes]:
    """Yield the lines between the head and the end mark, and raise if that mark is missing."""
    try:
        with gzip.open(path, "rb") as file:
            file.readline()
            for line in file:
                if line == END and not file.read(1):  # Reading past the end tests the checksum.
                    return
                yield line
    except GZIP_ERRORS:
        pass
    raise DamagedBackupError(path)
