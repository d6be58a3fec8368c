"""What the internal topics `settings`, `catalog`, `erased` and `progress` hold."""

import time
from typing import Any, Protocol, TypeVar

from pydantic import Field, FiniteFloat

from streams.records.erased import NEVER_ERASED, ErasedUser, ErasedUsers, TimeSpans, merged_users
from streams.records.log import Visit, user_hash
from streams.records.record import Record, Versioned, decoded
from streams.settings import Settings

# A catalog's head lists this many earlier versions, so that an outdated file is recognised.
_VERSIONS_REMEMBERED = 100
_DAY_SECONDS = 86400
UNNAMED_ORIGIN = "unnamed"
"""The origin of the lists and backups of release 0.2, which recorded none."""


class SharedSettings(Versioned):
    """The settings that all processes of an installation use, as `settings` holds them."""

    values: dict[str, Any]
    founded_at: FiniteFloat | None = None
    """When the installation first had settings. None means the time of the oldest record."""


class SettingsState(Record):
    """An installation's settings as they were from some time on."""

    values: dict[str, Any]
    founded_at: float
    """This tells one installation from another that was started in its place."""
    written_at: float


class FileSettings(Record):
    """The settings under which a file of results was last written."""

    values: dict[str, Any] = Field(default={})
    written_at: float = 0
    expired_until: float = 0
    """Rows that were stored by this time have expired under an earlier retention."""

    def expired_by(self, now: float) -> float:
        """Return the time up to which the rows have expired, under this retention too."""
        days: float | None = self.values.get("retention_days")
        return max(self.expired_until, now - days * _DAY_SECONDS if days else 0)


class CatalogHead(Versioned):
    """The record that names a catalog's version and its parts.

    The parts are written first, so a catalog takes effect whole or not at all.
    """

    version: str | None
    """It is None once the catalog has been taken away."""
    items: int
    parts: list[str]
    earlier_versions: list[str]

    def followed_by(self, version: str | None, items: int, parts: list[str]) -> "CatalogHead":
        """Return the head of the next catalog, which remembers this one's version."""
        earlier = list(filter(None, [self.version, *self.earlier_versions]))[:_VERSIONS_REMEMBERED]
        return CatalogHead(version=version, items=items, parts=parts, earlier_versions=earlier)


NO_HEAD = CatalogHead(version=None, items=0, parts=[], earlier_versions=[])


class Erased(Versioned):
    """A record on `erased`: the times of one user's erasure, or that up to which days expired."""

    until: FiniteFloat
    ahead: TimeSpans = ()


class Deletions(Record):
    """All that must never come back, as the topics, a ledger or a backup know it."""

    users: dict[str, ErasedUser] = Field(default={})
    expired_until: float = 0
    """Days that began to arrive by this time have expired, however long retention now is."""
    origins: frozenset[str] = frozenset()
    """A list gets a random name when it is begun. These are the lists that this one continues."""

    def of(self, user_id: str) -> ErasedUser:
        """Return what has been erased of this user."""
        return self.users.get(user_hash(user_id), NEVER_ERASED)

    def covers(self, visit: Visit) -> bool:
        """Say whether a page is erased, blocked or expired."""
        return self.covers_event(visit.user_id, visit.arrival, visit.read_at)

    def covers_event(self, user_id: str, arrival: float, read_at: float) -> bool:
        return arrival <= self.expired_until or self.of(user_id).covers(arrival, read_at)

    def with_expiry(self, settings: Settings) -> "Deletions":
        """Return these deletions, and all that is by now older than the retention."""
        return self.merged(Deletions(expired_until=time.time() - settings.retention_seconds))

    def merged(self, other: "Deletions") -> "Deletions":
        return Deletions(
            users=merged_users(self.users, other.users),
            expired_until=max(self.expired_until, other.expired_until),
            origins=self.origins | other.origins,
        )

    def lacking(self, users: ErasedUsers) -> dict[str, ErasedUser]:
        """Return the users of whom less is erased here than there, with all that is erased."""
        both = merged_users(self.users, users)
        return {key: erased for key, erased in both.items() if erased != self.users.get(key)}

    def continues(self, earlier: "Deletions") -> bool:
        """Say whether this list has been kept on from that one, and so knows what came later."""
        return earlier.origins <= self.origins and not self.lacking(earlier.users)


class Progress(Versioned):
    """A note that a partition of `browse`, which is its key, has been read up to `offset`."""

    offset: int


class _Received(Protocol):
    topic: str
    value: bytes


Kept = TypeVar("Kept", bound=Record)


def decode(model: type[Kept], message: _Received | None) -> Kept | None:
    """Return a message as a record of this type, or None if it is missing or a stray one."""
    return decoded(model.model_validate_json, message.value, message.topic) if message else None
