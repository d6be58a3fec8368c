"""Merges users' days as they change, and publishes the records: a task beside the closer.

It needs no marks. Whoever takes a partition over works all its records out again, and publishes
those that differ.
"""

import asyncio
import logging
import time
from collections import deque
from itertools import cycle

from aiokafka import TopicPartition

from storage.errors import is_damage, is_full
from streams.kafka.broker import Broker
from streams.kafka.publisher import Publisher
from streams.logs import fields
from streams.pool.pool import Pool
from streams.worker.claims import Claims
from streams.worker.live.agenda import Turn
from streams.worker.live.log import CurrentLog, Draft
from streams.worker.live.output import current_output, has_long_job
from streams.worker.metrics import Metrics

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.1
_CHECK_SECONDS = 2
_RETRY_SECONDS = 600
# After a large day, its user rests for this many times the time that it took.
_REST = 4
# Users who are browsing come first, but a new catalog gets through to the others all the same.
_BROWSING_FIRST = (True, True, True, False)


class Merger:
    def __init__(self, broker: Broker, pool: Pool, claims: Claims, metrics: Metrics) -> None:
        self._broker = broker
        self._pool = pool
        self._claims = claims
        self._metrics = metrics
        self._logs: dict[TopicPartition, CurrentLog] = {}
        self._rota: deque[CurrentLog] = deque()
        self._long_slots = asyncio.Semaphore(pool.long_jobs)

    async def run(self) -> None:
        """One job for each process at most, so under a backlog intake has nearly all the pool."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(self._pool.pipeline.settings.processes):
                    tasks.create_task(self._work(tasks))
                await self._keep_publishing()
        finally:
            self._logs, self._rota = {}, deque()

    def has_erased(self, tp: TopicPartition, publisher: Publisher) -> bool:
        own = self._logs.get(tp)
        return own is not None and own.publisher is publisher and own.has_erased

    async def _keep_publishing(self) -> None:
        catalog, next_check = self._pool.pipeline.catalog, 0.0
        while True:
            if time.monotonic() >= next_check:
                await self._drop_invalid()
                next_check = time.monotonic() + _CHECK_SECONDS
            await self._claim_missing()
            is_new, catalog = (
                catalog is not self._pool.pipeline.catalog,
                self._pool.pipeline.catalog,
            )
            for each in self._logs.values():
                each.take_changes()
                if is_new:
                    each.ask_all()
            if due := [each for each in self._logs.values() if each.is_due]:
                await self._claims.confirm()
                await self._claims.finishing(self._publish(due))
            self._metrics.current_waiting.set(sum(len(each.agenda) for each in self._rota))
            await asyncio.sleep(_TICK_SECONDS)

    async def _drop_invalid(self) -> None:
        """A worker that had slept may have claimed a partition back, and written to it."""
        ends = await self._broker.end_offsets(each.place for each in self._logs.values())
        self._logs = {tp: e for tp, e in self._logs.items() if e.is_valid(ends[e.place])}

    async def _claim_missing(self) -> None:
        owned = self._claims.partitions.owned
        missing = [tp for tp in owned if tp not in self._logs or self._logs[tp].publisher.is_lost]
        if not missing:
            return
        self._logs = {tp: each for tp, each in self._logs.items() if tp not in missing}
        self._rota = deque(self._logs.values())
        for tp, publisher in (await self._claims.take(missing)).items():
            place = TopicPartition(self._broker.name("current"), tp.partition)
            await (own := CurrentLog(place, owned[tp].window, publisher)).read(self._broker)
            self._logs[tp] = own
            self._rota.append(own)

    async def _publish(self, due: list[CurrentLog]) -> None:
        for arrivals in await asyncio.gather(*(each.publish() for each in due)):
            for arrival in arrivals:
                self._metrics.page_to_current.observe(time.time() - arrival)

    async def _work(self, long_jobs: asyncio.TaskGroup) -> None:
        for first in cycle(_BROWSING_FIRST):
            await self._claims.partitions.catch_up(gaps_only=True)
            found = self._next(is_browsing=first) or self._next(is_browsing=not first)
            if found is None:
                await asyncio.sleep(_TICK_SECONDS)
            elif has_long_job(self._pool, found[0].window.store, found[1].user_id):
                long_jobs.create_task(self._draft_long(*found))
            else:
                await self._draft(*found)
                await asyncio.sleep(0)  # A user without pages needs no job.

    def _next(self, *, is_browsing: bool) -> tuple[CurrentLog, Turn] | None:
        now = time.time()
        for _ in range(len(self._rota)):
            self._rota.rotate()
            if turn := self._rota[0].agenda.take(now, is_browsing=is_browsing):
                return self._rota[0], turn
        return None

    async def _draft_long(self, own: CurrentLog, turn: Turn) -> None:
        async with self._long_slots:
            start = time.time()
            await self._draft(own, turn, is_long=True)
            turn.rests_until = max(turn.rests_until, start + (time.time() - start) * (1 + _REST))

    async def _draft(self, own: CurrentLog, turn: Turn, *, is_long: bool = False) -> None:
        own.take_changes()
        arrivals = own.agenda.serve(turn)
        try:
            record, holds_until = await current_output(
                self._pool, own.window.store, turn.user_id, is_long=is_long
            )
        except Exception as error:
            if is_damage(error) or is_full(error):
                raise
            log.exception(
                "Merging a user's days failed", extra=fields(partition=own.place.partition)
            )
            self._metrics.day_failures.inc()
            own.agenda.finish(turn, time.time() + _RETRY_SECONDS)
        else:
            own.add(Draft(turn, record, holds_until, arrivals))
