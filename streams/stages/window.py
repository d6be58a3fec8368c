"""Buffers each user's day, and knows when it is due."""

from collections import deque
from datetime import UTC, date, datetime
from math import inf, nextafter

from storage.window.days import DayState, DayStore, Position
from storage.window.pages import DayKey, StoredPage
from streams.records.erased import ErasedUser
from streams.records.event_ids import stand_in_id
from streams.records.log import (
    Closed,
    CloseRequest,
    Entry,
    Forget,
    Lost,
    Recompute,
    RequestsServed,
    Visit,
    user_hash,
)
from streams.records.times import day_end
from streams.settings import DaySettings, Settings
from streams.stages.day import day_key, first_unexpired, stored

# A day that never settles is published after this many times `day.settle_seconds`.
_PATIENCE = 5
# Only this many of a user's latest arrival times wait in `Window.changes`, to bound memory.
_ARRIVALS_KEPT = 64


class Window:
    """A fold over one partition of the `pages` log: the same log always gives the same days."""

    def __init__(self, store: DayStore, settings: Settings, expired_until: float = 0) -> None:
        """Continue from what the store holds.

        Days that began to arrive by `expired_until` have expired under an earlier retention, and
        are emptied.
        """
        self.store = store
        self.settings = settings
        self._expired_until = expired_until
        self.changes: dict[str, deque[float]] = {}
        """The users whose days have changed, with their new pages' arrivals, for the agenda."""
        self.erased: set[str] = set()
        """The users who have been erased, until their current records are deleted."""
        self._up_to_date_with: tuple[str, str] | None = None
        """The catalog version and filters for which `outdated` found no day, to save a search."""
        with store.transaction():
            for key in store.expired_days(expired_until):
                self._empty_if_expired(key, store.position or Position(0, 0))

    @property
    def next_offset(self) -> int:
        return self.store.position.offset + 1 if self.store.position else 0

    def fold(self, entry: Entry, at: Position) -> None:
        """Apply the log's next entry to the days. An entry that was folded before does nothing."""
        if at.offset < self.next_offset:
            return
        with self.store.advancing_to(at):
            match entry:
                case Visit() if not self._is_wanted(entry, at):
                    pass
                case Visit(is_restored=True) if self.store.has_event(stored(entry)):
                    pass
                case Visit(replay_id=str(replay_id)):
                    self.store.stage(day_key(entry), replay_id, entry.arrival, entry.encode())
                case Visit():
                    if self._put(stored(entry)):
                        self.store.open_day(day_key(entry), at, entry.arrival)
                        if self.settings.live.enabled:
                            self._changed(entry.user_id).append(entry.arrival)
                case Lost():
                    self._lost(entry, at)
                case Recompute():
                    self._recompute(entry, at)
                case Closed():
                    self._closed(entry, at)
                case Forget():
                    self._forget(entry, at)
                case CloseRequest():
                    for key, state in self.store.all_days() if entry.again else ():
                        if entry.user_id in (None, key.user_id):
                            self.store.open_day(key, at, state.first_arrival)
                    self.store.add_close_request(at.offset, entry.user_id)
                case RequestsServed():
                    self.store.drop_close_requests(entry.through)

    def due(self, now: float) -> list[DayKey]:
        """Return the days to publish or erase. All that arrived before `now` must be folded.

        A day is due if a command waits for it, or if it has expired. An open day is also due once
        its grace period is over and it has settled, or has kept changing for too long.
        """
        store, day = self.store, self.settings.day
        patience = _PATIENCE * day.settle_seconds

        def first_running_day(at: float) -> str:
            return str(datetime.fromtimestamp(at - day.grace_seconds, day.timezone).date())

        keys = store.wanted_days() + store.expired_days(now - self.settings.retention_seconds)
        keys += store.open_days(first_running_day(now), "changed_at", now - day.settle_seconds)
        keys += store.open_days(first_running_day(now - patience), "opened_at", now - patience)
        return list(dict.fromkeys(keys))

    def outdated(
        self, now: float, catalog_version: str | None, limit: int, filters: str = ""
    ) -> list[DayKey]:
        """Return the closed days that have other filters, or are unexpired with another catalog."""
        if (version := catalog_version or "", filters) == self._up_to_date_with:
            return []
        first_day = first_unexpired(self.settings, datetime.fromtimestamp(now, UTC))
        days = self.store.outdated_days(version, str(first_day), filters, limit)
        self._up_to_date_with = None if days else (version, filters)
        return days

    def take_changes(self) -> dict[str, deque[float]]:
        """Return `changes`, and begin them anew."""
        changes, self.changes = self.changes, {}
        return changes

    def erasures(self) -> dict[str, ErasedUser]:
        """Return what the log's marks have erased of the users who are not blocked, by hash."""
        return {
            hashed_id: ErasedUser(until, is_blocked=False, ahead=ahead)
            for hashed_id, until, ahead in self.store.erasures()
        }

    def _changed(self, user_id: str) -> deque[float]:
        """Note that the user's days have changed, and return the queue of their arrival times."""
        return self.changes.setdefault(user_id, deque(maxlen=_ARRIVALS_KEPT))

    def _put(self, page: StoredPage) -> bool:
        """Store a page, and say whether that changed the day."""
        self._release_place(page)
        return self.store.put_page(page)

    def _release_place(self, page: StoredPage) -> None:
        """Stop waiting for this page under its stand-in id, if its day has lost its pages.

        Such a day waits for the events that its profile lists, and a profile may show a stand-in.
        """
        if self.store.lacks_pages(key := DayKey(page.user_id, page.day)):
            self.store.release_places(key, stand_in_id(page.user_id, page.time))

    def _is_wanted(self, visit: Visit, at: Position) -> bool:
        """Say whether a visit may be kept: it has not expired, and no erasure covers it."""
        if visit.arrival <= max(self._expired_until, at.time - self.settings.retention_seconds):
            return False
        if (erasure := self.store.erasure(user_hash(visit.user_id))) is None:
            return True
        until, ahead = erasure
        return not ErasedUser(until, until == inf, ahead).covers(visit.arrival, visit.read_at)

    def _empty_if_expired(self, key: DayKey, at: Position) -> None:
        """Empty the day if it has expired under an earlier retention."""
        state = self.store.state(key)
        if state and state.first_arrival <= self._expired_until:
            self.store.empty_day(key, at, state.first_arrival)

    def _lost(self, mark: Lost, at: Position) -> None:
        """Hold places for the events of a published day whose pages were lost with the log.

        From here on, the day expires and is erased like any other. If its events are not known, it
        is published anew from whatever pages it gets.
        """
        if mark.published_at <= self.store.forgotten_until(user_hash(mark.user_id)):
            return
        self._changed(mark.user_id)  # The member may have withdrawn the day's results.
        if not (mark.event_ids or self.store.state(day_key(mark))):
            self.store.open_day(day_key(mark), at, mark.published_at)
        elif self.store.expect_pages(day_key(mark), mark.event_ids):
            self.store.open_day(day_key(mark), at, mark.published_at)
            for page in self.store.whole_pages(day_key(mark)):
                self._release_place(page)

    def _recompute(self, mark: Recompute, at: Position) -> None:
        """Move a replay's staged pages into their day.

        All move within the mark's transaction, so no job ever reads a half-replayed day.
        """
        key = day_key(mark)
        for staged in self.store.unstage(key, mark.replay_id):
            visit = Visit.model_validate_json(staged)
            self._put(stored(visit))
            self.store.open_day(key, at, visit.arrival)
            if self.settings.live.enabled:
                self._changed(key.user_id)
        if mark.publish_now:
            self.store.add_close_request(at.offset, *key)

    def _closed(self, mark: Closed, at: Position) -> None:
        """Close the mark's day, provided that nothing changed it after the job had read it.

        Otherwise the mark is itself a change. What its job published is stale, and may have
        landed on top of a newer record or a tombstone, so the day has to be published once more.
        """
        key = day_key(mark)
        state = self.store.state(key)
        if mark.erased or (state and state.is_open and not self.settings.live.enabled):
            self._changed(key.user_id)
        if state:
            self.store.note_restrictions(key, mark.settings_version, mark.restrictions)
            if mark.restrictions != state.restrictions:
                self._changed(key.user_id)  # Their next turn finds out if the mark is a stale one.
        if state and state.changed_offset > mark.through:
            self.store.open_day(key, at, state.first_arrival)
            self.store.published_through(key, Position(mark.through, at.time))
        elif mark.erased:
            self.store.drop_day(key)
        elif state:
            published_with = mark.catalog_version or "", mark.filters
            self.store.close_day(key, mark.first_arrival, *published_with)
            if published_with != self._up_to_date_with:
                self._up_to_date_with = None
            self._empty_if_expired(key, at)
        else:
            self.store.empty_day(key, at)

    def _forget(self, mark: Forget, at: Position) -> None:
        """Record an erasure, and remove what it covers from the user's days."""
        erased = ErasedUser(mark.until or at.time, mark.block, mark.ahead)
        self.store.forget(mark.user_hash, inf if mark.block else erased.until, mark.ahead)
        for user_id in self.store.user_ids():
            if user_hash(user_id) == mark.user_hash:
                self.store.drop_waiting(user_id)
                for key, state in self.store.days_of(user_id, first_day=""):
                    if mark.block or mark.until is None or state.changed_at < erased.until:
                        self.store.empty_day(key, at)
                    else:
                        self._erase_part(key, state, erased, at)
                self.erased.add(user_id)
        # This request matches no user. That it is served tells `forget` that all is gone.
        self.store.add_close_request(at.offset, "")

    def _erase_part(self, key: DayKey, state: DayState, erased: ErasedUser, at: Position) -> None:
        """Repeat an erasure on a day that has changed since, and keep what was read after it."""
        pages = self.store.whole_pages(key)
        kept = [page for page in pages if not erased.covers(inf, page.time)]
        if len(kept) < len(pages) or state.first_arrival < erased.until:
            # A later first arrival tells a job that is under way to drop its result.
            self.store.empty_day(key, at, nextafter(max(state.first_arrival, erased.until), inf))
            for page in kept:
                self.store.put_page(page)


def due_at(key: DayKey, state: DayState, settings: DaySettings) -> float:
    """Return when the day is due, in epoch seconds, unless someone asks for it sooner."""
    end = day_end(date.fromisoformat(key.day), settings.timezone).timestamp()
    return max(end + settings.grace_seconds, state.changed_at + settings.settle_seconds)
