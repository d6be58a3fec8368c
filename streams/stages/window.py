"""Buffers each user's day, and knows when it is due."""

from datetime import datetime
from typing import NamedTuple

from storage.days import DayKey, DayStore, Position
from streams.records.log import Closed, CloseRequest, Entry, RequestsServed, Visit
from streams.settings import DaySettings

MAX_DAY_EVENTS = 5000


class Day(NamedTuple):
    key: DayKey
    pages: list[bytes]
    """Encoded, and in order of time and id."""
    dropped: int


class Window:
    """A fold over one partition of the `pages` log: the same log always gives the same days."""

    def __init__(self, store: DayStore) -> None:
        self.store = store

    @property
    def next_offset(self) -> int:
        return self.store.position.offset + 1 if self.store.position else 0

    def add(self, visit: Visit) -> bool:
        """Buffer a page, and say whether that changed its day."""
        page = visit.page
        return self.store.put_page(
            _key(visit),
            page.event_id,
            page.timestamp.timestamp(),
            visit.event_digest,
            page.encode(),
        )

    def fold(self, entry: Entry, at: Position) -> None:
        """Take in the log's next entry. One that was taken in before does nothing."""
        if at.offset < self.next_offset:
            return
        with self.store.advancing_to(at):
            match entry:
                case Visit():
                    if self.add(entry):
                        self.store.open_day(_key(entry), at, entry.arrival)
                case Closed():
                    self._closed(entry, at)
                case CloseRequest():
                    self.store.add_close_request(at.offset, entry.user_id)
                case RequestsServed():
                    self.store.drop_close_requests(entry.through)

    def due(self, now: float, settings: DaySettings) -> list[DayKey]:
        """The days to publish, provided that all that arrived before `now` has been folded."""
        running = datetime.fromtimestamp(now - settings.grace_seconds, settings.timezone).date()
        return self.store.due_days(
            before_day=running.isoformat(), unchanged_since=now - settings.settle_seconds
        )

    def day(self, key: DayKey) -> Day:
        return Day(key, *self.store.pages(key, MAX_DAY_EVENTS))

    def _closed(self, mark: Closed, at: Position) -> None:
        """A mark closes its day only if nothing changed the day after the job had read it.

        Otherwise the mark is itself a change. What its job published is stale, and may have
        landed on top of a newer record, so the day has to be published once more.
        """
        key = _key(mark)
        if (state := self.store.state(key)) is None:
            return  # The day's pages have expired.
        if state.changed_offset <= mark.through:
            self.store.close_day(key)
        else:
            self.store.open_day(key, at, state.first_arrival)


def _key(entry: Visit | Closed) -> DayKey:
    return DayKey(entry.user_id, entry.day.isoformat())
