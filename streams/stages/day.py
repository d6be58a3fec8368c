"""A user's day: how it is stored and read, and what clustering it takes and gives."""

import json
from datetime import date
from typing import NamedTuple

from clustering.interests.interest import Interest
from storage.window.pages import DayKey, PageStore, StoredPage
from streams.records.log import Closed, Lost, Recompute, Visit
from streams.records.record import Record
from streams.settings import ClusteringSettings
from streams.stages.page_reader import PageReader

MAX_DAY_EVENTS = 5000


class Day(NamedTuple):
    key: DayKey
    pages: list[bytes]
    """Encoded, and in order of time and id."""
    dropped: int


class DayClusterer(NamedTuple):
    settings: ClusteringSettings
    show_sensitive: bool
    settings_version: str
    reader: PageReader
    """For the titles and URLs, which are judged with the day."""


class DayInterests(Record):
    """All that a recommendation is made from. Nothing sensitive gets this far."""

    user_id: str
    day: date
    revision: int
    interests: list[Interest]

    def encode(self) -> bytes:
        """With the fields that are not published."""
        return json.dumps(self, default=_fields).encode()


def _fields(part: object) -> object:
    return str(part) if isinstance(part, date) else vars(part)


def read_day(store: PageStore, key: DayKey) -> Day:
    return Day(key, *store.pages(key, MAX_DAY_EVENTS))


def stored(visit: Visit) -> StoredPage:
    page = visit.page
    time = page.timestamp.timestamp()
    return StoredPage(*day_key(visit), page.event_id, time, visit.event_digest, page.encode())


def day_key(entry: Visit | Lost | Closed | Recompute) -> DayKey:
    return DayKey(entry.user_id, entry.day.isoformat())
