"""A worker's right to publish what it has worked out from its partitions of `pages`."""

import asyncio
from collections.abc import Collection, Coroutine

from aiokafka import TopicPartition

from streams.installation.settings import SettingsWatch
from streams.kafka.broker import Broker
from streams.kafka.publisher import Publisher
from streams.worker.partitions import Partitions


class Claims:
    def __init__(self, broker: Broker, watch: SettingsWatch, partitions: Partitions) -> None:
        self.partitions = partitions
        self._broker = broker
        self.confirm = watch.confirm
        """Call it before publishing."""
        self._publishers: dict[TopicPartition, Publisher] = {}
        self._publishing: set[asyncio.Task[None]] = set()
        self._claiming = asyncio.Lock()

    async def take(self, wanted: Collection[TopicPartition]) -> dict[TopicPartition, Publisher]:
        """Claim, and only then read the log: whoever changes it later can take the claim away."""
        async with self._claiming:
            publishers = await asyncio.gather(*map(self._claim, wanted))
        await self.confirm()
        await self.partitions.catch_up()
        return dict(zip(wanted, publishers, strict=True))

    async def finishing(self, publishing: Coroutine[None, None, None]) -> None:
        """A rebalance may cancel the caller, but not a transaction, nor the mark that follows."""
        self._publishing.add(task := asyncio.create_task(publishing))
        task.add_done_callback(self._publishing.discard)
        await asyncio.shield(task)

    async def release(self) -> None:
        await asyncio.gather(*self._publishing)
        publishers, self._publishers = self._publishers, {}
        await asyncio.gather(*(publisher.close() for publisher in publishers.values()))

    async def _claim(self, tp: TopicPartition) -> Publisher:
        if tp in self._publishers and self._publishers[tp].is_lost:
            await self._publishers.pop(tp).close()
        if tp not in self._publishers:
            self._publishers[tp] = await Publisher.claim(self._broker, tp.partition)
        return self._publishers[tp]
