"""Makes sure that the broker deletes records that have expired or were erased."""

import asyncio
import time

from aiokafka.admin import RecordsToDelete

from streams.kafka.broker import TOPICS, Broker, Span, Topic
from streams.kafka.configs import RESULTS, TABLES, retention_days, segment_seconds
from streams.kafka.topics import read_config
from streams.settings import Settings

# In these compacted topics, a value must leave the broker's disk once it has been deleted.
_TOPICS_TO_COMPACT: tuple[Topic, ...] = (*RESULTS, "blocked", "catalog", "rules", "members")
# Cleaning runs this often in a segment's time: every ten minutes, for segments of an hour.
_ROUNDS_PER_SEGMENT = 6
_DAY_SECONDS = 86400
FILLER_KEY = b"-/1970-01-01"
"""No day has this key, so its tombstone changes nothing for a consumer."""


async def keep_cleaning(broker: Broker, settings: Settings) -> None:
    """Clean the topics at intervals, until cancelled."""
    segment = segment_seconds(settings)
    while True:
        await _delete_expired(broker, segment)
        await asyncio.sleep(segment / _ROUNDS_PER_SEGMENT)
        await _end_silent_segments(broker, segment)


async def _delete_expired(broker: Broker, segment: float) -> None:
    """Delete expired records from the topics whose segments last over `segment` seconds.

    Kafka expires only whole segments, so it would go on serving those records.
    """
    for topic in (topic for topic in TOPICS if topic not in TABLES):
        config = (await read_config(broker, topic)).effective
        if int(config.get("segment.ms", 0)) > segment * 1000 + 1:
            partitions = await broker.partitions(topic)
            since = max(0, time.time() - retention_days(config) * _DAY_SECONDS)
            first_kept = await broker.offsets_since(partitions, since)
            await broker.admin.delete_records(
                {tp: RecordsToDelete(first_kept[tp]) for tp in first_kept}
            )


async def _end_silent_segments(broker: Broker, segment: float) -> None:
    """Write a filler to each partition that has had no record for `segment` seconds.

    Kafka never compacts the segment that it is writing, and starts the next one only when a record
    comes. Without the filler, an erased profile or a lifted block would stay on its disk. A
    partition that already ends in a filler needs no other.
    """
    for topic in _TOPICS_TO_COMPACT:
        ends = await broker.end_offsets(await broker.partitions(topic))
        recent = await broker.offsets_since(ends, time.time() - segment)
        silent = {tp: Span(end - 1, end) for tp, end in ends.items() if 0 < end <= recent[tp]}
        filled = {r.partition async for r in broker.records(silent) if r.key == FILLER_KEY}
        for tp in silent:
            if tp.partition not in filled:
                await broker.publish(topic, None, FILLER_KEY, tp.partition)
