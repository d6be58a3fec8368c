"""Sees to it that the broker lets go of what has expired or was erased."""

import asyncio
import time
from typing import get_args

from aiokafka.admin import RecordsToDelete

from streams.kafka.broker import Broker, Span, Topic
from streams.kafka.configs import OUTPUTS, TABLES, retention_days, segment_seconds
from streams.kafka.topics import read_config
from streams.settings import Settings

_TOPICS: tuple[Topic, ...] = (*OUTPUTS, "current", "blocked", "catalog")
FILLER_KEY = b"-/1970-01-01"
"""No day has this key, so its tombstone changes nothing for a consumer."""


async def keep_cleaning(broker: Broker, settings: Settings) -> None:
    segment = segment_seconds(settings)
    while True:
        await _delete_expired(broker, segment)
        await asyncio.sleep(segment / 6)
        await _end_silent_segments(broker, segment)


async def _delete_expired(broker: Broker, segment: float) -> None:
    """Where the broker insists on long segments, it would serve what has expired in them."""
    for topic in (topic for topic in get_args(Topic) if topic not in TABLES):
        config = (await read_config(broker, topic)).effective
        if int(config.get("segment.ms", 0)) > segment * 1000 + 1:
            partitions = await broker.partitions(topic)
            since = max(0, time.time() - retention_days(config) * 86400)
            kept = await broker.offsets_since(partitions, since)
            await broker.admin.delete_records({tp: RecordsToDelete(kept[tp]) for tp in kept})


async def _end_silent_segments(broker: Broker, segment: float) -> None:
    """Kafka never compacts the segment that it is writing, and starts the next only for a record.

    So an erased profile, or a lifted block, would stay on its disk until something else came.
    """
    for topic in _TOPICS:
        ends = await broker.end_offsets(await broker.partitions(topic))
        recent = await broker.offsets_since(ends, time.time() - segment)
        silent = {tp: Span(end - 1, end) for tp, end in ends.items() if 0 < end <= recent[tp]}
        async with broker.read(silent) as records:
            filled = {record.partition async for record in records if record.key == FILLER_KEY}
        for tp in silent:
            if tp.partition not in filled:
                await broker.publish(topic, None, FILLER_KEY, tp.partition)
