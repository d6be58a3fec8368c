"""A user's day: how a page is put into it, and how it is read."""

from typing import NamedTuple

from storage.window.pages import DayKey, PageStore, StoredPage
from streams.records.log import Closed, Lost, Recompute, Visit

MAX_DAY_EVENTS = 5000


class Day(NamedTuple):
    key: DayKey
    pages: list[bytes]
    """Encoded, and in order of time and id."""
    dropped: int


def read_day(store: PageStore, key: DayKey) -> Day:
    return Day(key, *store.pages(key, MAX_DAY_EVENTS))


def stored(visit: Visit) -> StoredPage:
    page = visit.page
    time = page.timestamp.timestamp()
    return StoredPage(*day_key(visit), page.event_id, time, visit.event_digest, page.encode())


def day_key(entry: Visit | Lost | Closed | Recompute) -> DayKey:
    return DayKey(entry.user_id, entry.day.isoformat())
