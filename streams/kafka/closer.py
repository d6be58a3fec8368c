"""Closes days: a task beside the window, so that midnight does not stall intake."""

import asyncio
import logging
import time

from aiokafka import TopicPartition

from storage.days import DayKey
from streams.kafka.broker import Broker
from streams.kafka.census import CensusTaker
from streams.kafka.partitions import Partitions
from streams.kafka.progress import wait_until_preprocessed
from streams.logs import fields
from streams.metrics import Metrics
from streams.pool import Pool
from streams.recipe import Recipe
from streams.records.log import Closed, RequestsServed
from streams.records.results import DayResult
from streams.stages.profile import DAY_CPU_SECONDS, profile_day
from streams.stages.window import Window, due_at

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_RETRY_SECONDS = 600


class Closer:
    def __init__(
        self,
        recipe: Recipe,
        broker: Broker,
        pool: Pool,
        partitions: Partitions,
        census: CensusTaker,
        metrics: Metrics,
    ) -> None:
        self._settings = recipe.settings
        self._broker = broker
        self._pool = pool
        self._partitions = partitions
        self._census = census
        self._metrics = metrics
        self._retry_at: dict[DayKey, float] = {}
        self._publishing: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Publish due days until cancelled. It goes by the clock, so silent topics close too."""
        while True:
            await self._partitions.catch_up(gaps_only=True)
            now = time.time()
            windows = {tp: partition.window for tp, partition in self._partitions.owned.items()}
            if any(self._has_work(window, now) for window in windows.values()):
                # A day must not close in pieces while its events wait in a backlog.
                await wait_until_preprocessed(self._broker)
                await self._partitions.catch_up()
                await self._close_due_days(windows, now)
            # The log has forgotten these days too.
            expired = now - self._settings.retention_days * 86400
            for window in windows.values():
                window.store.expire(unchanged_since=expired)
            await asyncio.sleep(_TICK_SECONDS)

    async def finish(self) -> None:
        """After `run` was cancelled: wait until all that was published has its mark."""
        await asyncio.gather(*self._publishing)

    def _has_work(self, window: Window, now: float) -> bool:
        requested = window.store.last_close_request() is not None
        return requested or bool(self._due(window, now))

    def _due(self, window: Window, now: float) -> list[DayKey]:
        due = window.due(now, self._settings.day)
        return [key for key in due if self._retry_at.get(key, now) <= now]

    async def _close_due_days(self, windows: dict[TopicPartition, Window], now: float) -> None:
        requests = {tp: window.store.last_close_request() for tp, window in windows.items()}
        due = [(tp, key) for tp in windows for key in self._due(windows[tp], now)]
        slots = asyncio.Semaphore(self._pool.capacity)
        async with asyncio.TaskGroup() as jobs:
            for tp, key in due:
                await slots.acquire()
                job = jobs.create_task(self._close(tp, windows[tp], key, now))
                job.add_done_callback(lambda _: slots.release())
        if due:
            log.info("Closed days", extra=fields(days=len(due)))
        # So that `status` is right as soon as `close` returns.
        await self._partitions.catch_up()
        self._metrics.open_days.set(await self._census.take())
        for tp, through in requests.items():
            if through is not None:
                served = RequestsServed(through=through).encode()
                await self._broker.publish("pages", served, partition=tp.partition)

    async def _close(self, tp: TopicPartition, window: Window, key: DayKey, now: float) -> None:
        # 1. Read the day and the offset that it stands at, with no await between them.
        day, state, through = window.day(key), window.store.state(key), window.next_offset - 1
        assert state is not None
        # 2. Cluster it. Pages that land meanwhile lie beyond `through`.
        try:
            result = await asyncio.wrap_future(self._pool.submit(DAY_CPU_SECONDS, profile_day, day))
        except Exception:
            # The day stays open, and must not keep all others from closing.
            log.exception(
                "Clustering a day failed", extra=fields(partition=tp.partition, day=key.day)
            )
            self._metrics.day_failures.inc()
            self._retry_at[key] = time.time() + _RETRY_SECONDS
            return
        self._retry_at.pop(key, None)
        mark = Closed(
            user_id=key.user_id,
            day=result.profile.day,
            through=through,
            first_arrival=state.first_arrival,
            settings_version=result.profile.settings_version,
            catalog_version=result.recommendation.catalog_version,
        )
        # 3. Publish, then mark. A rebalance may cancel this job, but not between the two.
        publishing = asyncio.create_task(self._publish(tp, result, mark))
        self._publishing.add(publishing)
        publishing.add_done_callback(self._publishing.discard)
        await asyncio.shield(publishing)
        closed_at = min(now, due_at(key, state, self._settings.day))
        self._metrics.close_to_publish.observe(time.time() - closed_at)

    async def _publish(self, tp: TopicPartition, result: DayResult, mark: Closed) -> None:
        """After a crash before the mark, the day is still open and is published again."""
        profile, recommendation = result
        await asyncio.gather(
            self._broker.publish("profiles", profile.encode(), profile.key),
            self._broker.publish("recommendations", recommendation.encode(), recommendation.key),
        )
        await self._broker.publish("pages", mark.encode(), mark.user_id.encode(), tp.partition)
