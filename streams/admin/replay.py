"""Recomputes whole days from their raw events, beside live traffic. No offset is rewound."""

import asyncio
import time
import uuid
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, closing
from datetime import date
from typing import NamedTuple

from aiokafka import ConsumerRecord
from aiokafka.structs import RecordMetadata

from storage.window.pages import DayKey
from storage.window.replay import ReplayDay, ReplayStore
from streams.admin.members import own_copy
from streams.admin.requests import closings, wait_for_a_worker
from streams.errors import AshiatoError, RejectedError
from streams.installation.forgotten import Forgotten
from streams.installation.members import MemberTopic
from streams.kafka.broker import Broker, Topic
from streams.kafka.gathering import gathered
from streams.kafka.progress import wait_until_preprocessed
from streams.pool.page_jobs import BATCH_BYTES, BATCH_EVENTS, RawEvent, submit_pages, visits_of
from streams.pool.pool import Pool
from streams.records.erased import NEVER_ERASED, ErasedUser
from streams.records.installation import Deletions
from streams.records.log import Closed, Forget, Lost, Recompute, Visit, decode_entry, user_hash
from streams.records.times import day_end
from streams.stages.day import day_key
from streams.stages.members import Members
from streams.stages.pipeline import Pipeline
from streams.stages.selection import Selection

# Given a stage's title and its number of steps, this gives the function that counts steps done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
# For each day that is to be published, this has the place of the mark that asks for that.
_Requests = dict[DayKey, RecordMetadata]


class Replayed(NamedTuple):
    """The days that a replay has recomputed, and those that it could not."""

    replayed: list[ReplayDay]
    expired: list[ReplayDay]
    """These are left as they are, because some of their raw events are gone."""
    unpublished: list[DayKey]
    """These were replayed, but not published under these settings."""


class Replay:
    """One replay of the selected users and days."""

    def __init__(
        self, broker: Broker, pool: Pool, selection: Selection, progress: Progress
    ) -> None:
        self._broker = broker
        self._pool = pool
        self._selection = selection
        self._progress = progress
        self._id = uuid.uuid4().hex[:12]
        self._published_before: set[DayKey] = set()
        self._deletions = Deletions()
        self._erased_by_marks: dict[str, ErasedUser] = {}
        self._expired_at: dict[DayKey, float] = {}

    async def run(self, *, dry_run: bool = False) -> Replayed:
        """Replay the days, and wait until the workers have published them.

        A dry run changes nothing. Any other waits for ever without a worker, so await it through
        `while_workers_run`.
        """
        # 1. From here on, whatever the workers write has the new terms.
        if not dry_run:
            versions = await wait_for_a_worker(self._broker)
            if mismatch := settings_mismatch(self._pool.pipeline, versions):
                raise AshiatoError(mismatch)
            await wait_until_preprocessed(self._broker)
        settings = self._pool.pipeline.settings
        with closing(ReplayStore()) as store, closing(own_copy(settings)) as members:
            # 2. Read again what they wrote before. `pages` comes first, so the raw event of every
            #    page in it has reached `browse` by then. So far nothing has changed.
            await self._list_events(store)
            await self._read_events(store, members)
            days = store.days()
            whole = [day for day in days if not day.missing]
            # 3. Stage each day's pages, then put them in with one mark. A kill leaves every day
            #    either as it was or wholly replayed.
            requests = {} if dry_run else await self._append(store, whole)
        # 4. Wait for the results.
        with self._progress("Publishing days", len(requests)) as advance:
            async for mark in closings(self._broker, list(requests.values())):
                is_ours = mark.settings_version == self._pool.pipeline.settings_version
                if is_ours and requests.pop(day_key(mark), None):
                    advance(1)
        return Replayed(whole, [day for day in days if day.missing], sorted(requests))

    async def _list_events(self, store: ReplayStore) -> None:
        """Read `pages` to learn which events each day has, and what was erased or has expired."""
        forgotten, settings = Forgotten(self._broker), self._pool.pipeline.settings
        self._deletions = (await forgotten.refresh()).with_expiry(settings)
        async for record in self._records("pages", "Finding days"):
            user_id = (record.key or b"").decode(errors="replace")
            if user_id and not self._selection.has_user(user_id):
                continue
            match decode_entry(record.value or b""):
                case Visit() as visit if self._selection.includes(visit.user_id, visit.day):
                    store.expect(day_key(visit), _identity(visit), visit.arrival, visit.read_at)
                case Forget() as forget:
                    until = forget.until or record.timestamp / 1000
                    erased = ErasedUser(until, is_blocked=False, ahead=forget.ahead)
                    known = self._erased_by_marks.get(forget.user_hash)
                    self._erased_by_marks[forget.user_hash] = erased.merged(known)
                case Closed(erased=True) as mark:
                    self._published_before.discard(day_key(mark))
                    if mark.first_arrival <= self._deletions.expired_until:
                        self._expired_at[day_key(mark)] = record.timestamp / 1000
                case Closed() | Lost() as mark if not self._is_over(mark.day):
                    self._published_before.add(day_key(mark))
        self._deletions = (await forgotten.refresh()).with_expiry(settings)
        store.drop(self._is_gone)

    def _is_gone(self, key: DayKey, arrival: float, read_at: float) -> bool:
        """Say whether an event was erased or has expired, and so must not be written again."""
        return (
            self._deletions.covers_event(key.user_id, arrival, read_at)
            or self._erased_by_marks.get(user_hash(key.user_id), NEVER_ERASED).covers(
                arrival, read_at
            )
            or arrival <= self._expired_at.get(key, 0)
        )

    async def _read_events(self, store: ReplayStore, members: Members) -> None:
        """Analyse the raw events on `browse` in the pool, and keep their pages in `store`."""
        topic = MemberTopic(self._broker, members, mends=False)
        await topic.refresh()
        store.drop(lambda key, _, read_at: members.of(key.user_id).is_paused(read_at))
        is_required = self._pool.pipeline.settings.privacy.require_consent
        jobs: deque[asyncio.Future[list[Visit | RejectedError | None]]] = deque()

        def is_wanted(visit: Visit) -> bool:
            """Keep out what lacked consent, unless it was kept before consent was required."""
            key, member = day_key(visit), members.of(visit.user_id)
            return not self._is_gone(key, visit.arrival, visit.read_at) and (
                member.admits(visit.read_at, visit.arrival, is_required)
                or store.is_expected(key, _identity(visit))
            )

        async def finish_one() -> None:
            visits = await jobs.popleft()
            await topic.refresh()
            for visit in visits:
                # The workers have named the rejected events in `failed` already.
                if isinstance(visit, Visit) and is_wanted(visit):
                    entry = visit.model_copy(update={"replay_id": self._id}).encode()
                    store.put_entry(day_key(visit), _identity(visit), entry)

        take = self._records("browse", "Reading pages").__anext__
        while batch := await gathered(take, BATCH_EVENTS, BATCH_BYTES):
            events = [RawEvent(each.value or b"", each.timestamp / 1000) for each in batch]
            job = submit_pages(self._pool, visits_of, events, self._selection)
            jobs.append(asyncio.wrap_future(job))
            if len(jobs) > self._pool.capacity:
                await finish_one()
        while jobs:
            await finish_one()

    async def _append(self, store: ReplayStore, days: list[ReplayDay]) -> _Requests:
        """Write each day's new pages to `pages`, followed by the mark that swaps them in."""
        requests = {}
        with self._progress("Sending days", len(days)) as advance:
            for key, *_ in days:
                user, day = key.user_id.encode(), date.fromisoformat(key.day)
                await self._broker.publish_all("pages", ((user, e) for e in store.entries(key)))
                # A day that is still running, and was never published, waits for its end.
                publish_now = self._is_over(day) or key in self._published_before
                mark = Recompute(
                    user_id=key.user_id, day=day, replay_id=self._id, publish_now=publish_now
                )
                written = await self._broker.publish("pages", mark.encode(), user)
                if publish_now:
                    requests[key] = written
                advance(1)
        return requests

    def _is_over(self, day: date) -> bool:
        return day_end(day, self._pool.pipeline.settings.day.timezone).timestamp() <= time.time()

    async def _records(self, topic: Topic, title: str) -> AsyncIterator[ConsumerRecord]:
        """Yield a topic's records up to its present end, and show the progress under `title`."""
        spans = await self._broker.whole(topic)
        starts = await self._broker.start_offsets(spans)
        size = sum((span.end or 0) - starts[tp] for tp, span in spans.items())
        with self._progress(title, size) as advance:
            async for record in self._broker.records(spans):
                advance(1)
                yield record


def settings_mismatch(pipeline: Pipeline, worker_versions: list[str]) -> str | None:
    """Return a message for the user if any worker would give other results than `pipeline`."""
    if others := sorted(set(worker_versions) - {pipeline.settings_version}):
        return (
            f"workers would give other results (settings_version {', '.join(others)}, not "
            f"{pipeline.settings_version}): install one release and its libraries everywhere"
        )
    return None


def _identity(visit: Visit) -> str:
    """Return the text by which a page in the log is matched with its raw event."""
    return f"{visit.event_digest} {visit.page.timestamp.timestamp()}"
