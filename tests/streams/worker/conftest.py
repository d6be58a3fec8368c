import asyncio
from unittest.mock import AsyncMock

import pytest
from aiokafka import TopicPartition

from streams.records.log import CloseRequest, RequestsServed, decode_entry
from streams.stages.members import Members
from streams.worker.census import CensusTaker
from streams.worker.metrics import Metrics
from streams.worker.partitions import Partitions
from streams.worker.publishing import outlet, scheduler
from streams.worker.resources import Resources
from tests.in_memory import InlinePool, MemoryBroker, MemoryPublisher, until
from tests.support import pipeline, visit


class Bench:
    """A worker's parts behind the window agent, on a log in memory."""

    def __init__(self, folder, using):
        self.broker, self.pool = MemoryBroker(), InlinePool(using)
        self.metrics, settings = Metrics(), self.pool.pipeline.settings
        self.partitions = Partitions(self.broker, folder, settings)
        census = CensusTaker(self.broker, settings, self.partitions)
        resources = Resources(self.broker, self.pool, AsyncMock(), self.metrics)
        self.members = Members.open()
        topic = AsyncMock(members=self.members, publish=AsyncMock(side_effect=self.members.add))
        self._scheduler = scheduler.Scheduler(resources, self.partitions, census, topic)

    async def start(self):
        await self.partitions.own([TopicPartition("pages", 0)])
        self._task = asyncio.create_task(self._scheduler.run())
        return self

    async def stop(self):
        """As if the partition went to another worker, which has no cache."""
        assert self._task.cancel(), self._task.exception()
        await asyncio.wait([self._task])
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
    monkeypatch.setattr(scheduler, "Publisher", MemoryPublisher)
    for name in ("_TICK_SECONDS", "_SEARCH_SECONDS"):
        monkeypatch.setattr(scheduler, name, 0.01)
    monkeypatch.setattr(scheduler, "_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(outlet, "_SECONDS_BETWEEN_TRANSACTIONS", 0)
    using = pipeline("live.delay_seconds=0", *getattr(request, "param", ()))
    yield (bench := await Bench(tmp_path, using).start())
    await bench.stop()
    bench.members.close()
