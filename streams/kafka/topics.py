"""Creates the topics, with the settings that the stream depends on."""

import asyncio
import logging
from contextlib import suppress
from typing import NamedTuple

from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from streams.errors import AshiatoError
from streams.kafka.broker import MAX_RECORD_BYTES, Broker, Topic
from streams.logs import fields
from streams.records.event import MAX_EVENT_BYTES
from streams.settings import Settings

log = logging.getLogger(__name__)

OUTPUTS: tuple[Topic, ...] = ("profiles", "recommendations", "interests")
"""Keyed by user and day."""
TABLES: tuple[Topic, ...] = ("settings", "catalog", "blocked", "erased")
"""Compacted, and kept for good."""
_DAY_MS = 86_400_000
_SET_ON_THE_TOPIC = 1  # Kafka's ConfigSource.DYNAMIC_TOPIC_CONFIG


class Config(NamedTuple):
    own: dict[str, str]
    effective: dict[str, str]
    """With the broker's defaults."""


def segment_seconds(settings: Settings) -> float:
    """Kafka expires and compacts whole segments, so a record may stay this much longer."""
    return max(1, min(3600, min(settings.retention_days, settings.raw_retention_days) * 3600))


def topic_configs(settings: Settings) -> dict[Topic, dict[str, str]]:
    kept = {
        "cleanup.policy": "delete",
        "retention.ms": str(round(settings.retention_days * _DAY_MS)),
        "segment.ms": (segment_ms := str(round(segment_seconds(settings) * 1000))),
        # A producer's clock must not decide when a record arrived or when it expires.
        "message.timestamp.type": "LogAppendTime",
    }
    results = kept | {
        "cleanup.policy": "compact,delete",
        "max.compaction.lag.ms": segment_ms,
        "max.message.bytes": str(MAX_RECORD_BYTES),
    }
    table = {name: results[name] for name in results if name != "retention.ms"}
    events = {
        "retention.ms": str(round(settings.raw_retention_days * _DAY_MS)),
        # Room above the limit, so that an oversized event is named in `failed`.
        "max.message.bytes": str(2 * MAX_EVENT_BYTES),
    }
    return {
        "browse": kept | events,
        "pages": kept,
        **dict.fromkeys(OUTPUTS, results),
        "current": results,
        "failed": kept,
        **dict.fromkeys(TABLES, table | {"cleanup.policy": "compact"}),
    }


async def create_topics(broker: Broker, settings: Settings) -> None:
    """Create those that are missing, and wait until all can be used."""
    configs = topic_configs(settings)
    existing = await broker.admin.list_topics()
    partitions = settings.kafka.partitions
    if not settings.was_given("kafka.partitions") and broker.name("profiles") in existing:
        partitions = await broker.partition_count("profiles")
    counts = dict.fromkeys(("failed", *TABLES), 1)
    if broker.name("pages") in existing:
        counts["current"] = await broker.partition_count("pages")
    missing = [
        NewTopic(
            broker.name(topic),
            counts.get(topic, partitions),
            settings.kafka.replicas or -1,
            replica_assignments=None if settings.kafka.replicas else {},
            topic_configs=config,
        )
        for topic, config in configs.items()
        if broker.name(topic) not in existing
    ]
    if missing:
        for name, code, message in (await broker.admin.create_topics(missing)).topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise AshiatoError(f"cannot create the topic {name}: {_cause(code, message)}")
    async with asyncio.timeout(30):
        while not all([await _is_ready(broker, topic) for topic in configs]):
            await asyncio.sleep(0.1)


async def require_topic(broker: Broker, topic: Topic) -> None:
    if not await broker.has_topic(topic):
        raise AshiatoError(
            f"there is no topic {broker.name(topic)}: start `ashiato worker`, or check kafka.prefix"
        )


async def read_config(broker: Broker, topic: Topic) -> Config:
    resource = ConfigResource(ConfigResourceType.TOPIC, broker.name(topic))
    (response,) = await broker.admin.describe_configs([resource])
    code, message, _, name, entries = response.resources[0]
    if code:
        raise AshiatoError(f"cannot describe the topic {name}: {_cause(code, message)}")
    own = {name: value for name, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
    return Config(own, {name: value for name, value, *_ in entries})


def retention_days(config: dict[str, str]) -> float:
    milliseconds = int(config["retention.ms"])
    return milliseconds / _DAY_MS if milliseconds >= 0 else float("inf")


async def configure_topics(broker: Broker, settings: Settings, *, may_shorten: bool) -> None:
    """Put right a topic that a producer made by writing to it, or whose retention has changed."""
    for topic, wanted in topic_configs(settings).items():
        own, effective = await read_config(broker, topic)
        is_shorter = topic not in TABLES and retention_days(wanted) < retention_days(effective)
        if is_shorter and not may_shorten:
            log.warning(
                "A topic keeps records longer than the settings say: `ashiato apply` shortens that",
                extra=fields(topic=broker.name(topic)),
            )
            wanted = wanted | {"retention.ms": effective["retention.ms"]}
        if own | wanted == own:
            continue
        # What this request leaves out is reset.
        resource = ConfigResource(ConfigResourceType.TOPIC, broker.name(topic), own | wanted)
        (response,) = await broker.admin.alter_configs([resource])
        code, message, _, name = response.resources[0]
        if code:
            raise AshiatoError(f"cannot configure the topic {name}: {_cause(code, message)}")


async def _is_ready(broker: Broker, topic: Topic) -> bool:
    with suppress(UnknownTopicOrPartitionError):
        return bool(await broker.whole(topic))
    return False


def _cause(code: int, message: str | None) -> str:
    return message or str(for_code(code).__name__)
