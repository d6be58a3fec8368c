"""Erases a user from the stream."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from aiokafka import TopicPartition
from pydantic import Field

from storage.pages import DayKey
from streams.kafka.blocks import Blocks
from streams.kafka.broker import Broker, Span
from streams.kafka.progress import worker_versions
from streams.kafka.requests import closings, while_workers_run
from streams.kafka.topics import OUTPUTS, segment_seconds
from streams.records.log import Forget, user_hash
from streams.records.record import Record
from streams.settings import Settings

# Kafka looks for expired segments every five minutes, unless it is told otherwise.
_CHECK_SECONDS = 300


class Erasure(Record):
    days: int = Field(description="The number of days erased. None at all may mean a mistyped id.")
    browse_until: datetime | None = Field(
        default=None, description="When the last raw event has expired."
    )
    pages_until: datetime | None = Field(
        default=None, description="When the last terms have expired."
    )
    caches_erased: bool = Field(
        default=True, description="If not, each worker sees to it when it can."
    )

    @classmethod
    def on_the_stream(cls, settings: Settings, days: int, *, caches_erased: bool) -> Self:
        slack = timedelta(seconds=segment_seconds(settings) + _CHECK_SECONDS)
        start = datetime.now(settings.day.timezone).replace(microsecond=0) + slack
        return cls(
            days=days,
            browse_until=start + timedelta(settings.raw_retention_days),
            pages_until=start + timedelta(settings.retention_days),
            caches_erased=caches_erased,
        )


async def request_erasure(
    broker: Broker, user_id: str, days: Iterable[str], *, block: bool | None
) -> dict[TopicPartition, Span]:
    """`block` of None leaves the user blocked or not. Returns where the request lies."""
    # 1. Tombstones, which need no worker. They come first, so none can hit a later day's result.
    for day in days:
        for topic in OUTPUTS:
            await broker.publish(topic, None, str(DayKey(user_id, day)).encode())
    # 2. The block, which outlives every other record.
    await (blocks := Blocks(broker)).refresh()
    if block is None:
        block = user_id in blocks
    elif block != (user_id in blocks):
        await blocks.set(user_id, blocked=block)
    # 3. The mark. The partition's owner drops the pages, and any that turn up later.
    partition = await broker.partition_of("pages", user_id.encode())
    mark = Forget(user_hash=user_hash(user_id), block=block).encode()
    written = await broker.publish("pages", mark, partition=partition)
    return {written.topic_partition: Span(written.offset, written.offset + 1)}


async def wait_for_erasure(broker: Broker, request: dict[TopicPartition, Span]) -> bool:
    """Until the worker's cache is clean. False at once if no worker runs."""

    async def served() -> None:
        async for _ in closings(broker, request):
            pass

    if not await worker_versions(broker):
        return False
    await while_workers_run(broker, served())
    return True
