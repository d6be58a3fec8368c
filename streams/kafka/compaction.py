"""Sees to it that compaction reaches the last records of a silent output topic.

Kafka never compacts the segment that it is writing, and starts the next only when a record comes.
So an erased profile would stay on the broker's disk for as long as nothing else is published.
"""

import asyncio
import time

from streams.kafka.broker import Broker, Span
from streams.kafka.topics import OUTPUTS, segment_seconds
from streams.settings import Settings

FILLER_KEY = b"-/1970-01-01"
"""No day has this key, so its tombstone changes nothing for a consumer."""


async def keep_compacting(broker: Broker, settings: Settings) -> None:
    segment = segment_seconds(settings)
    while True:
        await asyncio.sleep(segment / 6)
        for topic in OUTPUTS:
            ends = await broker.end_offsets(await broker.partitions(topic))
            spans = {tp: Span(end - 1, end) for tp, end in ends.items() if end}
            async with broker.read(spans) as records:
                last = [record async for record in records]
            for record in last:
                if record.key != FILLER_KEY and record.timestamp / 1000 < time.time() - segment:
                    await broker.publish(topic, None, FILLER_KEY, record.partition)
