"""Finds out what the topics' retention is, and what a shorter one would delete."""

import time
from collections.abc import AsyncIterator

from streams.installation.layout import idle_partitions
from streams.kafka.broker import Broker, Topic
from streams.kafka.configs import RESULTS, retention_days, wanted_config
from streams.kafka.topics import Config, read_config
from streams.settings import MAX_DAYS, Settings

_DAY_SECONDS = 86400
# Each retention setting governs these topics.
_TOPICS: dict[str, tuple[Topic, ...]] = {
    "raw_retention_days": ("browse",),
    "retention_days": ("pages", "outcomes", *RESULTS, "failed"),
}


async def topics_retentions(broker: Broker, *, broker_defaults: bool = False) -> dict[str, float]:
    """Return, for each retention setting, the most days that any of its topics keeps records.

    A topic without a retention of its own counts only with `broker_defaults`.
    """
    longest: dict[str, float] = {}
    async for key, _, (own, effective) in _configs(broker):
        if broker_defaults or "retention.ms" in own:
            longest[key] = min(MAX_DAYS, max(longest.get(key, 0), retention_days(effective)))
    return longest


async def doomed_records(broker: Broker, settings: Settings) -> dict[Topic, int]:
    """Return how many records, at most, each topic would lose at once under these retentions."""
    doomed: dict[Topic, int] = {}
    async for key, topic, config in _configs(broker):
        if retention_days(wanted_config(settings, topic).needs) < retention_days(config.effective):
            partitions = set(await broker.partitions(topic))
            if topic == "pages":  # Where there is nothing but marks, nothing is lost.
                partitions -= await idle_partitions(broker)
            starts = await broker.start_offsets(partitions)
            since = time.time() - getattr(settings, key) * _DAY_SECONDS
            kept = await broker.offsets_since(partitions, since)
            if count := sum(kept[tp] - starts[tp] for tp in partitions):
                doomed[topic] = count
    return doomed


async def _configs(broker: Broker) -> AsyncIterator[tuple[str, Topic, Config]]:
    """Yield each existing topic that expires, after its retention's key and with its config."""
    for key, topics in _TOPICS.items():
        for topic in topics:
            if await broker.has_topic(topic):
                yield key, topic, await read_config(broker, topic)
