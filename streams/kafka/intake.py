"""The work of the `preprocess` agent: each record on `browse` goes to `pages` or `failed`."""

import asyncio
import logging
from collections.abc import Sequence
from typing import NamedTuple

from aiokafka import TopicPartition

from streams.errors import RejectedError
from streams.kafka.blocks import Blocks
from streams.kafka.broker import Broker
from streams.kafka.expiry_watch import ExpiryWatch
from streams.logs import fields
from streams.metrics import Metrics
from streams.page_jobs import RawEvent, submit_pages, visits_of
from streams.pool import Pool
from streams.recipe import Recipe
from streams.records.event import Arrived
from streams.records.results import Failure

log = logging.getLogger(__name__)


class Arrival(NamedTuple):
    tp: TopicPartition
    offset: int
    event: RawEvent


class Intake:
    def __init__(self, broker: Broker, pool: Pool, metrics: Metrics) -> None:
        self._broker = broker
        self._pool = pool
        self._metrics = metrics
        self.expiry = ExpiryWatch(broker)
        self.blocks = Blocks(broker)

    async def forward(self, arrivals: Sequence[Arrival]) -> None:
        """Keyed by user from here on, so a producer may use any key or partitioner."""
        job = submit_pages(self._pool, _entries, [arrival.event for arrival in arrivals])
        results, written = await asyncio.wrap_future(job), []
        # A stale list may let an event through, for the window to drop. It must never drop one.
        if any(isinstance(result, tuple) and result[0] in self.blocks for result in results):
            await self.blocks.refresh()
        for (tp, offset, _), result in zip(arrivals, results, strict=True):
            assert result is not None
            if isinstance(result, RejectedError):
                place = {"topic": tp.topic, "partition": tp.partition, "offset": offset}
                await self.report([Failure(reason=result.reason, detail=result.detail, **place)])
            elif result[0] in self.blocks:
                self._metrics.events.labels("blocked").inc()
            else:
                written.append(await self._broker.queue("pages", result[1], result[0].encode()))
        await asyncio.gather(*written)
        self._metrics.events.labels("accepted").inc(len(written))

    async def report(self, failures: list[Failure]) -> None:
        for failure in failures:
            await self._broker.publish("failed", failure.encode())
            self._metrics.events.labels(failure.reason).inc(failure.count)
            log.warning("Event failed", extra=fields(**failure.model_dump()))


def _entries(recipe: Recipe, events: Sequence[Arrived]) -> list[tuple[str, bytes]]:
    return [(visit.user_id, visit.encode()) for visit in visits_of(recipe, events)]
