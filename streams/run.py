"""The whole job without a broker: the stream's own stages, chained."""

import time
from collections.abc import Iterable, Iterator

from storage.days import DayStore
from streams.errors import JobKilledError, Reject, RejectedError
from streams.ingest.files import Line
from streams.pool import Pool
from streams.records.results import DayResult
from streams.selection import Selection
from streams.stages.preprocess import PAGE_CPU_SECONDS, blaming_the_page, preprocess_selected
from streams.stages.profile import DAY_CPU_SECONDS, profile_day
from streams.stages.window import Window


class Run:
    """Read all events, then draw the results. Days wait in a temporary database, not in memory."""

    def __init__(self, pool: Pool, reject: Reject) -> None:
        self._pool = pool
        self._reject = reject
        self._window = Window(DayStore())

    def read(self, lines: Iterable[Line], selection: Selection) -> int:
        """Buffer the selected events, and return the number of days that they make up."""
        submit = self._pool.submit
        jobs = (
            (place, submit(PAGE_CPU_SECONDS, preprocess_selected, raw, time.time(), selection))
            for place, raw in lines
        )
        for place, job in self._pool.ahead(jobs):
            try:
                with blaming_the_page():
                    visit = job.result()
            except RejectedError as rejection:
                self._reject(place, rejection)
            else:
                if visit:
                    self._window.add(visit)
        return len(self._window.store.day_keys())

    def results(self) -> Iterator[DayResult]:
        """In order of user and day."""
        jobs = (
            (key, self._pool.submit(DAY_CPU_SECONDS, profile_day, self._window.day(key)))
            for key in self._window.store.day_keys()
        )
        for key, job in self._pool.ahead(jobs):
            try:
                yield job.result()
            except JobKilledError as error:
                self._reject(str(key), RejectedError("too_large", f"clustering the day {error}"))

    def close(self) -> None:
        self._window.store.close()
