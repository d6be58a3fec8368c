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
        skipped_some = self._next.get(tp, offset) < offset
        lost = await self._lost([tp], before=offset) if skipped_some else []
        self._next[tp] = max(self._next.get(tp, 0), offset + 1)
        return lost

    async def lost_on_empty_partitions(self) -> list[Failure]:
        """No record will come to show the jump on a partition that has expired altogether."""
        starts = await self._broker.start_offsets(self._next)
        ends = await self._broker.end_offsets(starts)
        return await self._lost(
            [tp for tp in starts if self._next.get(tp, 0) < starts[tp] == ends[tp]]
        )

    async def _lost(
        self, partitions: list[TopicPartition], before: int | None = None
    ) -> list[Failure]:
        # Offsets that were skipped but lie within the log are transaction markers.
        failures = []
        for tp, start in (await self._broker.start_offsets(partitions)).items():
            first, end = self._next.get(tp, start), min(start, before or start)
            if first < end:
                self._next[tp] = end
                failures.append(
                    Failure(
                        reason="expired_unread",
                        detail=f"{end - first} expired before a worker read them",
                        topic=tp.topic,
                        partition=tp.partition,
                        offset=first,
                        count=end - first,
                    )
                )
        return failures
