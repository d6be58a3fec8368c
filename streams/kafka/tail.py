"""Reads a topic from its start."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from streams.errors import AshiatoError
from streams.kafka.broker import Broker, Span, Topic


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None
    """None for a tombstone."""


async def tail(broker: Broker, topic: Topic, *, follow: bool = False) -> AsyncIterator[Message]:
    """Up to the present end, or with `follow` for ever. Records of one key come in order."""
    if broker.name(topic) not in await broker.admin.list_topics():
        raise AshiatoError(
            f"there is no topic {broker.name(topic)}: start `ashiato worker`, or check kafka.prefix"
        )
    ends = await broker.end_offsets(await broker.partitions(topic))
    spans = {tp: Span(0, None if follow else end) for tp, end in ends.items()}
    async with broker.read(spans) as records:
        async for record in records:
            yield Message(record.key, record.value)
