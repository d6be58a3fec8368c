"""Buffers each user's day, and knows when it is due."""

from datetime import date, datetime
from typing import NamedTuple

from storage.days import DayKey, DayState, DayStore, Position
from streams.records.log import Closed, CloseRequest, Entry, Recompute, RequestsServed, Visit
from streams.records.times import day_end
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
            day_key(visit),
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
                case Visit(replay_id=str(replay_id)):
                    self.store.stage(day_key(entry), replay_id, at.time, entry.encode())
                case Recompute():
                    self._recompute(entry, at)
                case Visit():
                    if self.add(entry):
                        self.store.open_day(day_key(entry), at, entry.arrival)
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

    def _recompute(self, mark: Recompute, at: Position) -> None:
        """All in the mark's transaction, so no job ever reads a half-replayed day."""
        key = day_key(mark)
        for staged in self.store.unstage(key, mark.replay_id):
            visit = Visit.model_validate_json(staged)
            self.add(visit)
            self.store.open_day(key, at, visit.arrival)
        if mark.publish_now:
            self.store.add_close_request(at.offset, *key)

    def _closed(self, mark: Closed, at: Position) -> None:
        """A mark closes its day only if nothing changed the day after the job had read it.

        Otherwise the mark is itself a change. What its job published is stale, and may have
        landed on top of a newer record, so the day has to be published once more.
        """
        key = day_key(mark)
        if (state := self.store.state(key)) is None:
            return  # The day's pages have expired.
        if state.changed_offset <= mark.through:
            self.store.close_day(key)
        else:
            self.store.open_day(key, at, state.first_arrival)


def due_at(key: DayKey, state: DayState, settings: DaySettings) -> float:
    """When the day is due, unless someone asks for it sooner."""
    end = day_end(date.fromisoformat(key.day), settings.timezone).timestamp()
    return max(end + settings.grace_seconds, state.changed_at + settings.settle_seconds)


def day_key(entry: Visit | Closed | Recompute) -> DayKey:
    return DayKey(entry.user_id, entry.day.isoformat())
