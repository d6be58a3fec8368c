"""The whole job without a broker: the stream's own stages, chained."""

import time
from collections.abc import Iterable, Iterator, Sequence

from storage.window.pages import PageStore, StoredPage
from streams.errors import JobKilledError, Reject, RejectedError
from streams.files.lines import Line
from streams.pool.day_jobs import results_of
from streams.pool.page_jobs import PageWork, PerPage, RawEvent, batches, submit_pages, visits_of
from streams.pool.pool import Pool
from streams.records.event import Arrived
from streams.records.results import DayResult
from streams.stages.day import read_day, stored
from streams.stages.pipeline import Pipeline
from streams.stages.selection import Selection


class Run:
    """Read all events, then draw the results. Days wait in a temporary database, not in memory."""

    def __init__(self, pool: Pool, reject: Reject) -> None:
        self._pool = pool
        self._reject = reject
        self._store = PageStore.temporary()

    def read(self, lines: Iterable[Line], selection: Selection) -> int:
        """Buffer the selected events, and return the number of days that they make up."""
        for page in each_page(self._pool, _stored_pages, lines, self._reject, selection):
            self._store.put_page(page)
        return len(self._store.day_keys())

    def results(self) -> Iterator[DayResult]:
        """In order of user and day."""
        keys = self._store.day_keys()
        jobs = ((key, self._pool.submit(results_of, read_day(self._store, key))) for key in keys)
        for key, job in self._pool.ahead(jobs):
            try:
                yield job.result()
            except JobKilledError as error:
                self._reject(str(key), RejectedError("too_large", f"clustering the day {error}"))

    def close(self) -> None:
        self._store.close()


def each_page(
    pool: Pool, work: PageWork[PerPage], lines: Iterable[Line], reject: Reject, selection: Selection
) -> Iterator[PerPage]:
    """What `work` makes of each selected event, in order."""
    jobs = (
        (
            [line.place for line in batch],
            submit_pages(pool, work, [RawEvent(raw, time.time()) for _, raw in batch], selection),
        )
        for batch in batches(lines, lambda line: len(line.raw))
    )
    for places, job in pool.ahead(jobs):
        for place, result in zip(places, job.result(), strict=True):
            if isinstance(result, RejectedError):
                reject(place, result)
            elif result is not None:
                yield result


def _stored_pages(pipeline: Pipeline, events: Sequence[Arrived]) -> list[StoredPage]:
    return [stored(visit) for visit in visits_of(pipeline, events)]
