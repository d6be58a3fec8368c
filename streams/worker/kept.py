"""What clustering a day gave, kept so that neither the closer nor a live turn does it twice."""

from hashlib import sha256
from math import inf

from storage.window.days import DayState, DayStore
from storage.window.pages import DayKey
from streams.pool.day_jobs import Clustered
from streams.stages.day import MAX_DAY_EVENTS, Day, read_day

# Up to here a day takes less than a second.
_LARGE_DAY_PAGES = 500


def is_long_job(store: DayStore, key: DayKey) -> bool:
    return store.count_pages(key) > _LARGE_DAY_PAGES


class KeptDay:
    """A day as it stands now. Read it before the next await."""

    def __init__(
        self, store: DayStore, key: DayKey, state: DayState, settings_version: str
    ) -> None:
        self.key = key
        self._store, self._state, self._version = store, state, settings_version
        self._change = f"{state.changed_offset} {settings_version}"
        self._pages = ""
        self._is_full = False
        self._is_whole = True

    @property
    def has_interests(self) -> bool:
        return self._store.interests(self.key, self._change) is not None

    def interests(self, until: float = inf) -> bytes | Day | None:
        """Of the pages up to that time: as kept, or else the pages. None if there are none."""
        self._is_whole = self._store.first_page_after(self.key, until) == inf
        if self._is_whole and (kept := self._store.interests(self.key, self._change)):
            return kept
        day, clustered = self.read(until)
        if clustered:
            self.keep(clustered)
            return clustered.interests
        return day if day.pages else None

    def read(self, until: float = inf) -> tuple[Day, Clustered | None]:
        """The pages, and what was made of the same ones before."""
        day = read_day(self._store, self.key, until)
        self._pages = f"{sha256(b''.join(day.pages)).hexdigest()} {self._version}"
        self._is_full = len(day.pages) == MAX_DAY_EVENTS
        kept = self._store.full_day(self.key, self._pages)
        return day, Clustered(*kept) if kept else None

    @property
    def was_emptied(self) -> bool:
        """Only emptying a day makes its first arrival later."""
        since = self._store.state(self.key)
        return not since or since.first_arrival > self._state.first_arrival

    def keep(self, clustered: Clustered, *, is_closing: bool = False) -> None:
        """The profile is of use until the day closes, and for as long as the day is full."""
        if self.was_emptied:
            return
        with self._store.transaction():
            if self._is_whole:
                self._store.keep_interests(self.key, self._change, clustered.interests)
            if self._is_full or (self._state.is_open and not is_closing):
                self._store.keep_full_day(self.key, self._pages, *clustered)
            else:
                self._store.drop_full_day(self.key)
