"""A worker's right to publish what it has worked out from its partitions of `pages`."""

import asyncio
from collections.abc import Collection

from aiokafka import TopicPartition

from streams.installation.settings import SettingsWatch
from streams.kafka.broker import Broker
from streams.kafka.publisher import Publisher
from streams.worker.partitions import Partitions


class Claims:
    def __init__(self, broker: Broker, watch: SettingsWatch, partitions: Partitions) -> None:
        self.partitions = partitions
        self._broker = broker
        self._watch = watch
        self._publishers: dict[TopicPartition, Publisher] = {}

    async def take(self, wanted: Collection[TopicPartition]) -> dict[TopicPartition, Publisher]:
        """Claim, and only then read the log: whoever changes it later can take the claim away."""
        publishers = await asyncio.gather(*map(self._claim, wanted))
        await self._watch.confirm()
        await self.partitions.catch_up()
        return dict(zip(wanted, publishers, strict=True))

    async def release(self) -> None:
        publishers, self._publishers = self._publishers, {}
        await asyncio.gather(*(publisher.close() for publisher in publishers.values()))

    async def _claim(self, tp: TopicPartition) -> Publisher:
        if tp in self._publishers and self._publishers[tp].is_lost:
            await self._publishers.pop(tp).close()
        if tp not in self._publishers:
            self._publishers[tp] = await Publisher.claim(self._broker, tp.partition)
        return self._publishers[tp]
