"""A user's day: how it is stored and read, and what clustering it takes and gives."""

from datetime import date, datetime, timedelta
from math import inf
from typing import NamedTuple

from storage.window.pages import DayKey, PageStore, StoredPage
from streams.records.log import Closed, Lost, Recompute, Visit
from streams.records.member import NO_RECORD, Member, Removals
from streams.records.times import day_end
from streams.settings import ClusteringSettings, Settings
from streams.stages.page_reader import PageReader

# Only a day's first events, up to this number, are clustered. The rest are counted.
MAX_DAY_EVENTS = 5000


class Day(NamedTuple):
    """A day's pages as they are clustered, and the number of those dropped past its limit."""

    key: DayKey
    pages: list[bytes]
    """The encoded pages, in order of time and id."""
    dropped: int
    removals: Removals = Removals()
    """What the member has removed. It is in the day's profile, but not among its interests."""


class DayClusterer(NamedTuple):
    """All that clustering a day needs besides its pages."""

    settings: ClusteringSettings
    show_sensitive: bool
    settings_version: str
    reader: PageReader
    """It reads the titles and URLs, which are judged with the day."""


def read_day(store: PageStore, key: DayKey, until: float = inf, member: Member = NO_RECORD) -> Day:
    """Return the day with its pages up to the time `until`."""
    return Day(key, *store.pages(key, MAX_DAY_EVENTS, until), member.removals)


def expiry(settings: Settings, day: date) -> datetime:
    """Return when ad delivery stops using the day."""
    return day_end(day + timedelta(settings.recommendations.ttl_days), settings.day.timezone)


def first_unexpired(settings: Settings, at: datetime) -> date:
    """Return the earliest day that ad delivery still uses at this time."""
    today = at.astimezone(settings.day.timezone).date()
    return today - timedelta(settings.recommendations.ttl_days)


def counts_at(settings: Settings, key: DayKey, at: datetime) -> bool:
    """Say whether a day that nobody has closed is part of the current record at this time."""
    day = date.fromisoformat(key.day)
    closes = day_end(day, settings.day.timezone).timestamp() + settings.day.grace_seconds
    return at < expiry(settings, day) and (settings.live.enabled or closes <= at.timestamp())


def stored(visit: Visit) -> StoredPage:
    """Return a visit's page as the window stores it."""
    event_id, page = visit.page.event_id, visit.page.encode()
    return StoredPage(*day_key(visit), event_id, visit.read_at, visit.event_digest, page)


def day_key(entry: Visit | Lost | Closed | Recompute) -> DayKey:
    return DayKey(entry.user_id, entry.day.isoformat())
