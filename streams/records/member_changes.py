"""The changes that make up a member's record, as the topic `members` holds them.

A change is never altered, and knows its member only by a hash. So two sets of changes merge by
union, and neither a second writer nor an older backup can undo what the other has.
"""

from functools import cached_property
from typing import Annotated, Literal, get_args

from pydantic import Field, TypeAdapter

from clustering.interests.interest import Interest
from streams.records.digest import digest
from streams.records.record import Record, Versioned, decoded

Purpose = Literal["ads", "research"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
Source = Literal["api", "file", "page"]
"""The way by which a change came."""
FOREVER = 253_402_214_400.0
"""The end of a pause that lasts until the member resumes: 9999-12-31, in epoch seconds."""
Time = Annotated[float, Field(ge=0, le=FOREVER)]


class _Change(Versioned):
    """What all changes have. Times are in epoch seconds."""

    user_hash: str = Field(pattern="^[0-9a-f]{16}$")
    at: Time
    """When the member made it."""
    recorded_at: Time
    """When Ashiato heard of it, which is later for a row of a file."""

    @cached_property
    def id(self) -> str:
        return digest(self.model_dump_json(exclude_defaults=True))

    @property
    def key(self) -> bytes:
        """Its key on the topic. No two changes share one, so compaction loses none."""
        return f"{self.user_hash}/{self.id}".encode()


class Grant(_Change):
    """Consent to some purposes, under a version of the terms."""

    kind: Literal["grant"]
    purposes: list[Purpose]
    version: str | None
    source: Source
    knew_until: Time
    """It overrides only the withdrawals up to this time, since its writer knew of no later one."""


class Withdrawal(_Change):
    """A refusal of some purposes, whether or not they had been granted. It outlives an erasure."""

    kind: Literal["withdrawal"]
    purposes: list[Purpose]
    version: str | None
    source: Source


class Pause(_Change):
    """A pause from `at` to `until`. One that ends as it begins only resumes."""

    kind: Literal["pause"]
    until: Time
    knew_until: Time
    """It ends the pauses that began up to this time."""


class Block(_Change):
    """The removal of an interest, by its label, or of a category with all below it, by its id."""

    kind: Literal["block"]
    subject: Literal["interest", "category"]
    name: str


class Example(Record):
    """A removed interest as it was on one day."""

    interest: Interest
    pages: float


class Examples(_Change):
    """What a removed interest was about, so that it is known again under any other label."""

    kind: Literal["examples"]
    block_id: str
    examples: list[Example]
    """It is empty for a category in which the member had no lasting interest."""


class Unblock(_Change):
    """The end of some blocks. It names them by id, so that it keeps nothing of their subjects."""

    kind: Literal["unblock"]
    block_ids: list[str]


class LinksRevoked(_Change):
    """The end of all links to the member's page that were made before it."""

    kind: Literal["links_revoked"]


class MemberErased(_Change):
    """The erasure of all that was recorded before it, apart from withdrawals."""

    kind: Literal["erased"]


Change = Grant | Withdrawal | Pause | Block | Examples | Unblock | LinksRevoked | MemberErased
_CHANGE: TypeAdapter[Change] = TypeAdapter(Annotated[Change, Field(discriminator="kind")])


def decode_change(raw: bytes) -> Change | None:
    """Return the change in a record of `members`, or None if it is a stray one."""
    return decoded(_CHANGE.validate_json, raw, "members")
