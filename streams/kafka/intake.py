"""The work of the `preprocess` agent: each record on `browse` goes to `pages` or `failed`."""

import asyncio
import logging

from aiokafka import TopicPartition

from streams.errors import RejectedError
from streams.kafka.broker import Broker
from streams.kafka.expiry_watch import ExpiryWatch
from streams.logs import fields
from streams.metrics import Metrics
from streams.pool import Pool
from streams.records.results import Failure
from streams.stages.preprocess import PAGE_CPU_SECONDS, blaming_the_page, preprocess

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, broker: Broker, pool: Pool, metrics: Metrics) -> None:
        self._broker = broker
        self._pool = pool
        self._metrics = metrics
        self.expiry = ExpiryWatch(broker)

    async def forward(self, tp: TopicPartition, offset: int, raw: bytes, arrival: float) -> None:
        """Keyed by user from here on, so a producer may use any key or partitioner."""
        job = self._pool.submit(PAGE_CPU_SECONDS, preprocess, raw, arrival)
        try:
            with blaming_the_page():
                visit = await asyncio.wrap_future(job)
        except RejectedError as rejection:
            failure = Failure(
                reason=rejection.reason,
                detail=rejection.detail,
                topic=tp.topic,
                partition=tp.partition,
                offset=offset,
            )
            await self.report([failure])
        else:
            await self._broker.publish("pages", visit.encode(), visit.user_id.encode())
            self._metrics.events.labels("accepted").inc()

    async def report(self, failures: list[Failure]) -> None:
        for failure in failures:
            await self._broker.publish("failed", failure.encode())
            self._metrics.events.labels(failure.reason).inc(failure.count)
            log.warning("Event failed", extra=fields(**failure.model_dump()))
