import asyncio
from unittest.mock import AsyncMock

import pytest
from aiokafka import TopicPartition

from streams.records.log import CloseRequest, RequestsServed, decode_entry
from streams.worker import claims, closer
from streams.worker.metrics import Metrics
from streams.worker.open_days import OpenDays
from streams.worker.partitions import Partitions
from tests.in_memory import InlinePool, MemoryBroker, MemoryPublisher, until
from tests.support import default_pipeline, visit


class Bench:
    """A worker's parts behind the window agent, on a log in memory."""

    def __init__(self, folder):
        self.broker, self.pool = MemoryBroker(), InlinePool(default_pipeline())
        self.metrics, settings = Metrics(), self.pool.pipeline.settings
        self.partitions = Partitions(self.broker, folder, settings)
        held = claims.Claims(self.broker, AsyncMock(), self.partitions)
        open_days = OpenDays(self.broker, settings, self.partitions)
        self.closer = closer.Closer(self.broker, self.pool, held, open_days, self.metrics)

    async def append(self, *entries):
        for entry in entries:
            record = await self.broker.publish("pages", entry.encode())
        await self.partitions.catch_up()
        return record.offset

    async def browse(self, events):
        await self.append(*map(visit, events))

    async def ask_to_close(self):
        return await self.append(CloseRequest(user_id=None))

    async def served(self, offset):
        await until(lambda: any(mark.through >= offset for mark in self.marks(RequestsServed)))

    def marks(self, kind):
        entries = map(decode_entry, self.broker.values("pages"))
        return [entry for entry in entries if isinstance(entry, kind)]


@pytest.fixture
async def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(claims, "Publisher", MemoryPublisher)
    monkeypatch.setattr(closer, "_TICK_SECONDS", 0.01)
    bench = Bench(tmp_path)
    await bench.partitions.own([TopicPartition("pages", 0)])
    running = asyncio.create_task(bench.closer.run())
    yield bench
    assert not running.done(), running.exception()
    running.cancel()
    await bench.partitions.own([])
