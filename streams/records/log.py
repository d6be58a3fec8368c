"""What the internal `pages` topic holds: pages, and marks on the days that they make up."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, TypeAdapter

from streams.records.digest import digest
from streams.records.erased import TimeSpans
from streams.records.kinds import ResultTopic
from streams.records.page import Page
from streams.records.record import Versioned, decoded

KeyedTopic = Literal["pages", ResultTopic]
Offset = Annotated[int, Field(ge=-1, lt=2**62)]
Date = Annotated[date, Field(gt=date(1900, 1, 1), lt=date(9000, 1, 1))]


class Visit(Versioned):
    """A page in the log, with the user and the day that it belongs to."""

    kind: Literal["visit"] = "visit"
    user_id: str
    day: Date
    event_digest: str
    arrival: FiniteFloat
    is_restored: bool = False
    """Whether the page is from a backup. If so, it never replaces another reading of its event."""
    page: Page
    replay_id: str | None = None
    """If set, the page waits for that replay's `Recompute` mark."""

    @property
    def read_at(self) -> float:
        """The page's own time, in epoch seconds."""
        return self.page.timestamp.timestamp()


class Lost(Versioned):
    """A mark that the day was published with these events, from a log that no longer exists."""

    kind: Literal["lost"] = "lost"
    user_id: str
    day: Date
    event_ids: list[str]
    published_at: FiniteFloat


class Recompute(Versioned):
    """A mark that puts all of a replay's staged pages into their day at once."""

    kind: Literal["recompute"] = "recompute"
    user_id: str
    day: Date
    replay_id: str
    publish_now: bool


class Census(Versioned):
    """A mark that counts a partition's days, and records the layout that assigned pages to them."""

    kind: Literal["census"] = "census"
    days: int
    open_days: int
    timezone: str
    partitions: dict[KeyedTopic, int]
    has_settings: bool = False
    """Whether the installation had recorded its settings by then."""
    through: int = -1
    """The last offset that it counts. If it does not lie after that, it is of a deleted log."""


class Closed(Versioned):
    """A mark that the day was published as it stood at offset `through`."""

    kind: Literal["closed"] = "closed"
    user_id: str
    day: Date
    through: Offset
    first_arrival: FiniteFloat
    settings_version: str
    """It is empty if nothing was published, because pages of the day are lost."""
    catalog_version: str | None
    """The pipeline's `matching_version`, which names the catalog and the settings of matching."""
    filters: str = ""
    """The name of the privacy settings under which it was published, as a page has it."""
    restrictions: str = ""
    """The name of what the member's record withheld from it. It is empty if that was nothing."""
    erased: bool = False
    """Whether tombstones were published in place of results."""


class Forget(Versioned):
    """A mark that erases what the user read, or what arrived, before it.

    With `block`, all of the user's later events are dropped too.
    """

    kind: Literal["forget"] = "forget"
    user_hash: str
    block: bool
    until: FiniteFloat | None = None
    """The time of an earlier erasure that this mark repeats. It replaces the mark's own time."""
    ahead: TimeSpans = ()
    """The times of erased events that are dated after the erasure. These are dropped too."""


class CloseRequest(Versioned):
    """A mark that asks to publish one user's open days now, or everyone's for None."""

    kind: Literal["close_request"] = "close_request"
    user_id: str | None
    again: bool = False
    """Whether the closed days are to be published too."""


class RequestsServed(Versioned):
    """A mark that the requests to close, recompute or forget up to `through` are carried out."""

    kind: Literal["requests_served"] = "requests_served"
    through: Offset


Entry = Visit | Lost | Closed | Forget | CloseRequest | Recompute | RequestsServed | Census
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


def user_hash(user_id: str) -> str:
    """Return the hash by which an erased user is known, so that their id need not be kept."""
    return digest("user", user_id)


def decode_entry(raw: bytes) -> Entry | None:
    """Return the entry in a record of `pages`, or None if it is a stray record."""
    return decoded(_ENTRY.validate_json, raw, "pages")
