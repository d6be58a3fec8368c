"""Sees to it that compaction reaches the last records of a silent topic.

Kafka never compacts the segment that it is writing, and starts the next only when a record comes.
So an erased profile, or a lifted block, would stay on the broker's disk until something else came.
"""

import asyncio
import time

from streams.kafka.broker import Broker, Span, Topic
from streams.kafka.topics import OUTPUTS, segment_seconds
from streams.settings import Settings

_TOPICS: tuple[Topic, ...] = (*OUTPUTS, "current", "blocked", "catalog")
FILLER_KEY = b"-/1970-01-01"
"""No day has this key, so its tombstone changes nothing for a consumer."""


async def keep_compacting(broker: Broker, settings: Settings) -> None:
    segment = segment_seconds(settings)
    while True:
        await asyncio.sleep(segment / 6)
        for topic in _TOPICS:
            ends = await broker.end_offsets(await broker.partitions(topic))
            recent = await broker.offsets_since(ends, time.time() - segment)
            silent = {tp: Span(end - 1, end) for tp, end in ends.items() if 0 < end <= recent[tp]}
            async with broker.read(silent) as records:
                filled = {record.partition async for record in records if record.key == FILLER_KEY}
            for tp in silent:
                if tp.partition not in filled:
                    await broker.publish(topic, None, FILLER_KEY, tp.partition)
