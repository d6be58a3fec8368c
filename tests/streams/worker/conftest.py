import asyncio
from unittest.mock import AsyncMock

import pytest
from aiokafka import TopicPartition

from streams.records.log import CloseRequest, RequestsServed, decode_entry
from streams.worker import claims
from streams.worker.closing import closer
from streams.worker.live import log, merger
from streams.worker.metrics import Metrics
from streams.worker.open_days import OpenDays
from streams.worker.partitions import Partitions
from tests.in_memory import InlinePool, MemoryBroker, MemoryPublisher, until
from tests.support import pipeline, visit


class Bench:
    """A worker's parts behind the window agent, on a log in memory."""

    def __init__(self, folder, using):
        self.broker, self.pool = MemoryBroker(), InlinePool(using)
        self.metrics, settings = Metrics(), self.pool.pipeline.settings
        self.partitions = Partitions(self.broker, folder, settings)
        held = claims.Claims(self.broker, AsyncMock(), self.partitions)
        open_days = OpenDays(self.broker, settings, self.partitions)
        live = merger.Merger(self.broker, self.pool, held, self.metrics)
        self._parts = [
            live,
            closer.Closer(self.broker, self.pool, held, live, open_days, self.metrics),
        ]
        self._held, self._tasks = held, []

    async def start(self):
        await self.partitions.own([TopicPartition("pages", 0)])
        self._tasks = [asyncio.create_task(part.run()) for part in self._parts]
        return self

    async def stop(self):
        """As if the partition went to another worker, which has no cache."""
        for task in self._tasks:
            assert task.cancel(), task.exception()
        await asyncio.wait(self._tasks)
        await self._held.release()
        await self.partitions.own([])

    async def append(self, *entries):
        for entry in entries:
            record = await self.broker.publish("pages", entry.encode())
        await self.partitions.catch_up()
        return record.offset

    async def browse(self, events):
        await self.append(*(visit(each, self.pool.pipeline) for each in events))

    async def ask_to_close(self, user=None):
        return await self.append(CloseRequest(user_id=user))

    async def served(self, offset):
        await until(lambda: any(mark.through >= offset for mark in self.marks(RequestsServed)))

    def marks(self, kind):
        entries = map(decode_entry, self.broker.values("pages"))
        return [entry for entry in entries if isinstance(entry, kind)]


@pytest.fixture
async def bench(request, tmp_path, monkeypatch):
    """A test may give it settings, as an indirect parameter."""
    monkeypatch.setattr(claims, "Publisher", MemoryPublisher)
    for module in (closer, merger):
        monkeypatch.setattr(module, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(merger, "_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(log, "_SECONDS_BETWEEN_TRANSACTIONS", 0)
    using = pipeline("live.delay_seconds=0", *getattr(request, "param", ()))
    yield (bench := await Bench(tmp_path, using).start())
    await bench.stop()
