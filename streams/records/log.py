"""What the internal `pages` topic holds: pages, and marks on the days that they make up."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from clustering.text.reading import Reading
from streams.digest import digest
from streams.errors import AshiatoError
from streams.records.record import Record
from streams.records.results import SkipReason


class Page(Record):
    """An event reduced to terms. The same event under the same settings gives the same page."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    event_id: str
    timestamp: datetime
    url: str
    title: str
    language: str
    text_digest: str
    skipped: SkipReason | None
    reading: Reading


class _Entry(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")


class Visit(_Entry):
    kind: Literal["visit"] = "visit"
    user_id: str
    day: date
    event_digest: str
    arrival: float
    page: Page
    replay_id: str | None = None
    """If set, the page waits for that replay's `Recompute` mark."""


class Recompute(_Entry):
    """Put all of a replay's pages into the day at once."""

    kind: Literal["recompute"] = "recompute"
    user_id: str
    day: date
    replay_id: str
    publish_now: bool


class Census(_Entry):
    """What a partition holds, and the layout that assigned pages to it and to their days."""

    kind: Literal["census"] = "census"
    days: int
    open_days: int
    timezone: str
    partitions: dict[str, int]


class Closed(_Entry):
    """The day was published as it stood at offset `through`."""

    kind: Literal["closed"] = "closed"
    user_id: str
    day: date
    through: int
    first_arrival: float
    settings_version: str
    catalog_version: str | None
    erased: bool = False
    """What was published were tombstones."""


class Forget(_Entry):
    """Drop the user's pages that arrived before this mark. With `block`, later ones too."""

    kind: Literal["forget"] = "forget"
    user_hash: str
    block: bool


class CloseRequest(_Entry):
    """Publish the open days now: one user's, or everyone's."""

    kind: Literal["close_request"] = "close_request"
    user_id: str | None


class RequestsServed(_Entry):
    """The requests to close, recompute or forget up to offset `through` have been carried out."""

    kind: Literal["requests_served"] = "requests_served"
    through: int


Entry = Visit | Closed | Forget | CloseRequest | Recompute | RequestsServed | Census
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


def user_hash(user_id: str) -> str:
    """By which a forgotten user is known."""
    return digest("user", user_id)


def decode_entry(raw: bytes) -> Entry | None:
    """None for a stray record that is no entry. One from a later release is an error."""
    try:
        return _ENTRY.validate_json(raw)
    except ValidationError:
        if raw.startswith(b'{"schema":') and b'"kind":' in raw[:32]:
            raise AshiatoError("a newer ashiato has written to the pages topic: upgrade") from None
        return None
