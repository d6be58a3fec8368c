"""The work of the `preprocess` agent: each record on `browse` goes to `pages` or `failed`."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from aiokafka import TopicPartition

from streams.errors import RejectedError
from streams.installation.forgotten import Forgotten
from streams.installation.members import MemberTopic, ledger_path, open_ledger
from streams.logs import fields
from streams.pool.page_jobs import RawEvent, submit_pages, visits_of
from streams.records.event import Arrived
from streams.records.results import Failure
from streams.stages.pipeline import Pipeline
from streams.worker.loss_watch import LossWatch
from streams.worker.resources import Resources

log = logging.getLogger(__name__)


class Received(NamedTuple):
    """A record as the agents hand it on, with its place and the broker's time in epoch seconds."""

    tp: TopicPartition
    offset: int
    value: bytes
    time: float
    acknowledge: Callable[[], object]


class _Read(NamedTuple):
    """An event that the pool has read: its user, its time, and its encoded `Visit`."""

    user_id: str
    read_at: float
    visit: bytes


class Intake:
    """The step that turns events into pages, and reports those that are rejected or lost."""

    def __init__(self, resources: Resources) -> None:
        self._broker, self._pool, self._watch, self._metrics = resources
        self.losses = LossWatch(self._broker, self._report)
        self.forgotten = Forgotten(self._broker)
        self.members = open_ledger(ledger_path(self._pool.pipeline.settings))
        self.member_topic = MemberTopic(self._broker, self.members)

    async def forward(self, events: Sequence[Received]) -> None:
        """Read a batch of events in the pool, and return once the broker has all results.

        Pages are keyed by user here, so a producer may use any key or partitioner. The events of
        blocked users, erased events, and those that a member's record refuses are only counted.
        """
        job = submit_pages(self._pool, _entries, [RawEvent(e.value, e.time) for e in events])
        results, written = await asyncio.wrap_future(job), []
        # Whatever a member had recorded before an event was sent holds for that event.
        await asyncio.gather(self._watch.confirm(), self.member_topic.refresh())
        member_of = cache(self.members.of)
        is_required = self._pool.pipeline.settings.privacy.require_consent
        # A stale list of blocks may let an event through, since the window then drops it. But it
        # must never drop an event of a user who was unblocked, so refresh it before dropping any.
        deletions = self.forgotten.deletions
        if any(isinstance(r, _Read) and deletions.of(r.user_id).is_blocked for r in results):
            deletions = await self.forgotten.refresh()
        for (tp, offset, _, arrival, _), result in zip(events, results, strict=True):
            assert result is not None
            if isinstance(result, RejectedError):
                place = {"topic": tp.topic, "partition": tp.partition, "offset": offset}
                if result.trace:
                    log.error("A fault in Ashiato", extra=fields(**place, traceback=result.trace))
                await self._report(Failure(reason=result.reason, detail=result.detail, **place))
            elif (erased := deletions.of(result.user_id)).covers(arrival, result.read_at):
                self._metrics.events.labels("blocked" if erased.is_blocked else "erased").inc()
            elif not (member := member_of(result.user_id)).admits(
                result.read_at, arrival, is_required
            ):
                is_paused = member.is_paused(result.read_at) and member.purposes(is_required)
                self._metrics.events.labels("paused" if is_paused else "no_consent").inc()
            else:
                key = result.user_id.encode()
                written.append(await self._broker.queue("pages", result.visit, key))
        await asyncio.gather(*written)
        self._metrics.events.labels("accepted").inc(len(written))

    async def _report(self, failure: Failure) -> None:
        """Publish a failure to `failed`, count it and log it."""
        await self._broker.publish("failed", failure.encode())
        self._metrics.events.labels(failure.reason).inc(failure.count)
        log.warning("Event failed", extra=fields(**failure.model_dump()))


def _entries(pipeline: Pipeline, events: Sequence[Arrived]) -> list[_Read]:
    """Reduce events to encoded visits. This job runs in a pool process."""
    return [_Read(v.user_id, v.read_at, v.encode()) for v in visits_of(pipeline, events)]
