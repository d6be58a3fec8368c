"""Does the whole job without a broker, by chaining the stages that the workers use too."""

import time
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from itertools import chain, compress, groupby
from math import inf
from typing import TYPE_CHECKING, TypeVar

from storage.window.pages import DayKey, StoredPage
from storage.window.temporary import TemporaryStore
from streams.errors import JobKilledError, Reject, RejectedError
from streams.files.lines import Line
from streams.pool.day_jobs import JobResult, find_examples, merge_user, results_of
from streams.pool.page_jobs import PageWork, PerPage, RawEvent, batches, submit_pages, visits_of
from streams.pool.pool import Pool, Returned
from streams.pool.short_days import judged_ahead
from streams.records.event import Arrived
from streams.records.member import NO_RECORD, Member
from streams.records.member_changes import Examples
from streams.records.results import AllowedResult, CurrentRecord
from streams.stages.day import MAX_DAY_EVENTS, Day, counts_at, read_day, stored
from streams.stages.pipeline import Pipeline
from streams.stages.selection import Selection

if TYPE_CHECKING:
    from streams.stages.members import Members

Subject = TypeVar("Subject", DayKey, str)
"""What a job is about: a day, or a user."""


class Run:
    """One run over some events: first `read` them all, then draw `results` or `current`.

    The days wait in a temporary database, not in memory.
    """

    def __init__(self, pool: Pool, reject: Reject, members: "Members | None" = None) -> None:
        self.refused = 0
        """The number of events that were read in a pause, or lack consent."""
        self._members = members
        self._is_consent_required = pool.pipeline.settings.privacy.require_consent
        self._pool = pool
        self._reject = reject
        self._store = TemporaryStore()

    def read(self, lines: Iterable[Line], selection: Selection) -> int:
        """Buffer the selected events, and return the number of days that they make up."""
        work, counts = _Storing(), Counter[DayKey]()
        for page in each_page(self._pool, work, lines, self._reject, selection):
            if not self.member(page.user_id).admits(
                page.time, time.time(), self._is_consent_required
            ):
                self.refused += 1
                continue
            counts[key := DayKey(page.user_id, page.day)] += self._store.put_page(page)
            if counts[key] >= MAX_DAY_EVENTS:
                # Events come in any order, so the day's end is found anew after each further tenth.
                counts[key] -= MAX_DAY_EVENTS // 10
                if (end := self._store.time_of(key, MAX_DAY_EVENTS)) is not None:
                    work.full_at = work.full_at | {key: end}  # Other threads read the old dict.
        keys = self._store.day_keys()
        if self._members:
            self._tie_blocks(self._members, keys)
        return len(keys)

    def results(self, *, keep: bool = False) -> Iterator[AllowedResult]:
        """Yield each day's results, in order of user and day.

        With `keep`, the days' interests are kept, so that `current` need not cluster them again.
        """
        days = judged_ahead(self._pool, map(self.day, self._store.day_keys()))
        jobs = ((day.key, self._pool.submit(results_of, day)) for day in days)
        for key, result in self._finished(jobs, "the day"):
            if keep:
                self._store.keep_interests(key, result.interests.encode())
            purposes = self.member(key.user_id).purposes(self._is_consent_required)
            yield AllowedResult(
                result.profile if "research" in purposes else None,
                result.recommendation if "ads" in purposes else None,
                result.interests,
            )

    def current(self, at: datetime | None) -> Iterator[CurrentRecord]:
        """Yield each user's current record as of `at`, or else of the last event, by id."""
        for _, merged in self._merged(self._store.day_keys(), at or self.last_time()):
            if merged.record:
                yield CurrentRecord.model_validate_json(merged.record)

    def tastes(self, users: Container[str], at: datetime) -> Iterator[tuple[str, bytes | None]]:
        """Yield each of these users who has a day, with their encoded taste as of `at`."""
        keys = [key for key in self._store.day_keys() if key.user_id in users]
        return ((user_id, merged.taste) for user_id, merged in self._merged(keys, at))

    def day(self, key: DayKey, until: float = inf) -> Day:
        """Return a day with its pages up to the time `until`. It may have none."""
        return read_day(self._store, key, until, self.member(key.user_id))

    def member(self, user_id: str) -> Member:
        return self._members.of(user_id) if self._members else NO_RECORD

    def last_time(self) -> datetime:
        """Return the time of the last event, or the present if there is none."""
        timezone = self._pool.pipeline.settings.day.timezone
        return datetime.fromtimestamp(self._store.last_time() or time.time(), timezone)

    def _merged(self, keys: Iterable[DayKey], at: datetime) -> Iterator[tuple[str, JobResult]]:
        """Merge those of the days that count at the time `at`, user by user."""
        counting = (key for key in keys if counts_at(self._pool.pipeline.settings, key, at))
        jobs = (
            (user_id, self._pool.submit(merge_user, list(self._days(days, at.timestamp())), at))
            for user_id, days in groupby(counting, lambda key: key.user_id)
            if self.member(user_id).allows("ads", self._is_consent_required)
        )
        return self._finished(jobs, "the days")

    def _finished(
        self, jobs: Iterable[tuple[Subject, Future[Returned]]], what: str
    ) -> Iterator[tuple[Subject, Returned]]:
        """Yield each job's subject and result, in order. A job that is killed is rejected."""
        for subject, job in self._pool.ahead(jobs):
            try:
                yield subject, job.result()
            except JobKilledError as error:
                self._reject(str(subject), RejectedError("too_large", f"clustering {what} {error}"))

    def _days(self, keys: Iterable[DayKey], until: float) -> Iterator[bytes | Day]:
        """Yield each day as of the time `until`: its kept interests, or else its pages."""
        for key in keys:
            if interests := self._store.interests(key, until):
                yield interests
            elif (day := self.day(key, until)).pages:
                yield day

    def _tie_blocks(self, members: "Members", keys: Sequence[DayKey]) -> None:
        """Tie each block to the interests that it names, as a worker would have by the end."""
        at, settings = self.last_time(), self._pool.pipeline.settings

        def job(user_id: str, own: list[DayKey]) -> Future[list[Examples]]:
            member = members.of(user_id)
            counting = [key for key in own if counts_at(settings, key, at)]
            older = [key for key in own if key not in counting and member.untied_blocks]
            read = partial(read_day, self._store, member=member.for_search())
            days = list(map(read, counting)), list(map(read, older))
            return self._pool.submit(find_examples, member, *days)

        by_user = groupby(keys, lambda key: key.user_id)
        waiting = {user: list(own) for user, own in by_user if members.of(user).may_get_examples}
        while waiting:
            jobs = ((user_id, job(user_id, own)) for user_id, own in waiting.items())
            found = {
                user: examples for user, examples in self._finished(jobs, "the days") if examples
            }
            members.add(chain.from_iterable(found.values()))
            waiting = {user_id: waiting[user_id] for user_id in found}

    def close(self) -> None:
        self._store.close()


def each_page(
    pool: Pool, work: PageWork[PerPage], lines: Iterable[Line], reject: Reject, selection: Selection
) -> Iterator[PerPage]:
    """Yield what `work` makes of each selected event, in order, and reject the bad ones."""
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


class _Storing:
    """The pool's work for `Run.read`, which turns events into pages for the temporary database."""

    def __init__(self) -> None:
        self.full_at: dict[DayKey, float] = {}
        """The time after which a day's events are past its limit, and need not be read."""

    def __call__(self, pipeline: Pipeline, events: Sequence[Arrived]) -> list[StoredPage]:
        # Imported here, so that only the pool's processes wait for the analysers to load.
        from streams.stages.preprocess import unread

        counting = list(map(self._counts, events))
        read = iter(visits_of(pipeline, list(compress(events, counting))))
        return [
            stored(next(read) if counts else unread(event))
            for event, counts in zip(events, counting, strict=True)
        ]

    def _counts(self, arrived: Arrived) -> bool:
        """Tell whether an event may be within its day's limit, so that its page must be read."""
        user_id, at = arrived.event.user_id, arrived.event.timestamp
        return at.timestamp() <= self.full_at.get(DayKey(user_id, str(at.date())), inf)
