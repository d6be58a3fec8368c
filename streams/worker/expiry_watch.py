"""Notices events that expired before any worker read them. Faust passes over them in silence."""

from collections.abc import Iterable

from aiokafka import TopicPartition

from streams.kafka.broker import Broker
from streams.records.results import Failure


class ExpiryWatch:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._next: dict[TopicPartition, int] = {}

    async def assign(self, partitions: Iterable[TopicPartition]) -> None:
        """Start from the group's commits. Call it before the first record flows."""
        committed = await self._broker.admin.list_consumer_group_offsets(self._broker.group)
        self._next = {
            tp: max(committed[tp].offset, 0) if tp in committed else 0 for tp in partitions
        }

    async def reading(self, tp: TopicPartition, offset: int) -> list[Failure]:
        """What was lost just before the record that is now read."""
        return await self.passing(tp, offset, offset + 1)

    async def passing(self, tp: TopicPartition, end: int, resume: int) -> list[Failure]:
        """What was lost of the offsets before `end` that gave no record."""
        first = self._next.get(tp, end)
        self._next[tp] = max(first, resume)
        if first < end:  # Those that lie within the log belong to transactions.
            end = min(end, (await self._broker.start_offsets([tp]))[tp])
        if first >= end:
            return []
        detail = f"{end - first} expired before a worker read them"
        place = {"topic": tp.topic, "partition": tp.partition, "offset": first}
        return [Failure(reason="expired_unread", detail=detail, count=end - first, **place)]
