"""Closes days: a task beside the window, so that midnight does not stall intake."""

import asyncio
import logging
import time
from datetime import date
from typing import NamedTuple

from aiokafka import TopicPartition

from storage.days import DayState
from storage.pages import DayKey
from streams.day_jobs import cluster_day, match_again
from streams.kafka.broker import Broker, Topic
from streams.kafka.census import CensusTaker
from streams.kafka.partitions import Partitions
from streams.kafka.progress import wait_until_preprocessed
from streams.logs import fields
from streams.metrics import Metrics
from streams.pool import Pool
from streams.records.log import Closed, RequestsServed
from streams.stages.day import read_day
from streams.stages.window import Window, due_at

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_RETRY_SECONDS = 600
# After a change of catalog, days that fall due get their turn between rounds of this many.
_OUTDATED_PER_ROUND = 500

Windows = dict[TopicPartition, Window]


class _Output(NamedTuple):
    values: dict[Topic, bytes | None]
    catalog_version: str | None = None


_TOMBSTONES = _Output({"profiles": None, "recommendations": None})


class Closer:
    def __init__(
        self,
        broker: Broker,
        pool: Pool,
        partitions: Partitions,
        census: CensusTaker,
        metrics: Metrics,
    ) -> None:
        self._settings = pool.recipe.settings
        self._broker = broker
        self._pool = pool
        self._partitions = partitions
        self._census = census
        self._metrics = metrics
        self._retry_at: dict[tuple[DayKey, int], float] = {}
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
            self._tidy(windows, now)
            await asyncio.sleep(_TICK_SECONDS)

    async def finish(self) -> None:
        """After `run` was cancelled: wait until all that was published has its mark."""
        await asyncio.gather(*self._publishing)

    def _has_work(self, window: Window, now: float) -> bool:
        requested = window.store.last_close_request() is not None
        return requested or bool(self._due(window, now))

    def _due(self, window: Window, now: float) -> list[DayKey]:
        catalog = self._pool.recipe.catalog_version
        due = dict.fromkeys(window.due(now) + window.outdated(now, catalog, _OUTDATED_PER_ROUND))
        self._retry_at = {failed: at for failed, at in self._retry_at.items() if at > now}
        for key, changed_offset in self._retry_at:
            if (state := window.store.state(key)) and state.changed_offset == changed_offset:
                due.pop(key, None)
        return list(due)

    def _tidy(self, windows: Windows, now: float) -> None:
        for window in windows.values():
            window.store.tidy(expired_since=now - self._settings.retention_seconds)

    async def _close_due_days(self, windows: Windows, now: float) -> None:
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
        # So that `status` and the files are right as soon as `close` or `forget` returns.
        await self._partitions.catch_up()
        self._tidy(windows, now)
        for tp in {tp for tp, _ in due}:
            windows[tp].store.flush()
        self._metrics.open_days.set(await self._census.take())
        for tp, through in requests.items():
            if through is not None:
                served = RequestsServed(through=through).encode()
                await self._broker.publish("pages", served, partition=tp.partition)

    async def _close(self, tp: TopicPartition, window: Window, key: DayKey, now: float) -> None:
        # 1. Note the offset that the day stands at. It is read before the first await.
        state, through = window.store.state(key), window.next_offset - 1
        if state is None:
            return
        # 2. Cluster it. Pages that land meanwhile lie beyond `through`.
        try:
            output = await self._output(window, key, state, now)
        except Exception:
            # The day stays open, and must not keep all others from closing.
            log.exception(
                "Clustering a day failed", extra=fields(partition=tp.partition, day=key.day)
            )
            self._metrics.day_failures.inc()
            self._retry_at[key, state.changed_offset] = time.time() + _RETRY_SECONDS
            return
        if output is None:
            return
        mark = Closed(
            user_id=key.user_id,
            day=date.fromisoformat(key.day),
            through=through,
            first_arrival=state.first_arrival,
            settings_version=self._pool.recipe.settings_version,
            catalog_version=output.catalog_version,
            erased=output is _TOMBSTONES,
        )
        # 3. Publish, then mark. A rebalance may cancel this job, but not between the two.
        publishing = asyncio.create_task(self._publish(tp, key, output, mark))
        self._publishing.add(publishing)
        publishing.add_done_callback(self._publishing.discard)
        await asyncio.shield(publishing)
        if state.is_open:
            closed_at = min(now, due_at(key, state, self._settings.day))
            self._metrics.close_to_publish.observe(time.time() - closed_at)

    async def _output(
        self, window: Window, key: DayKey, state: DayState, now: float
    ) -> _Output | None:
        """None if the user was forgotten while the job ran."""
        if state.first_arrival <= now - self._settings.retention_seconds:
            return _TOMBSTONES
        source = f"{state.changed_offset} {self._pool.recipe.settings_version}"
        if not state.is_open and (interests := window.store.interests(key, source)):
            job = self._pool.submit(match_again, interests)
        elif (day := read_day(window.store, key)).pages:
            job = self._pool.submit(cluster_day, day)
        else:
            return _TOMBSTONES
        done = await asyncio.wrap_future(job)
        # Only emptying a day makes its first arrival later.
        if not (since := window.store.state(key)) or since.first_arrival > state.first_arrival:
            return None
        values: dict[Topic, bytes | None] = {}
        if done.profile:
            window.store.keep_interests(key, source, done.interests)
            values["profiles"] = done.profile
        values["recommendations"] = done.recommendation
        return _Output(values, done.catalog_version)

    async def _publish(self, tp: TopicPartition, key: DayKey, out: _Output, mark: Closed) -> None:
        """After a crash before the mark, the day is still open and is published again."""
        publish = self._broker.publish
        await asyncio.gather(*(publish(t, v, str(key).encode()) for t, v in out.values.items()))
        await publish("pages", mark.encode(), key.user_id.encode(), tp.partition)
