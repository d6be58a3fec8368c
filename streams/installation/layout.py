"""Refuses a change of time zone or partition count, which would split users' days."""

from aiokafka import TopicPartition

from streams.errors import AshiatoError
from streams.kafka.broker import Broker, Span
from streams.kafka.configs import USER_TOPICS
from streams.kafka.progress import workers
from streams.records.log import Census, KeyedTopic, decode_entry
from streams.settings import Settings

# The search for a census first reads so many records from a partition's end. Each further round
# reads so many times more, so that even a long log takes few rounds.
_FIRST_SEARCH_RECORDS = 16
_SEARCH_GROWTH = 8


async def last_censuses(broker: Broker) -> dict[TopicPartition, tuple[Census, int]]:
    """Return the last census of each partition of `pages`, with its offset.

    A census is a worker's note of how many days a partition holds, and under which time zone and
    partition counts. The log is searched from its end.
    """
    partitions = await broker.partitions("pages") if await broker.has_topic("pages") else []
    starts, ends = await broker.start_offsets(partitions), await broker.end_offsets(partitions)
    latest: dict[TopicPartition, tuple[Census, int]] = {}
    step = _FIRST_SEARCH_RECORDS
    while ends := {tp: end for tp, end in ends.items() if end > starts[tp] and tp not in latest}:
        spans = {tp: Span(max(starts[tp], end - step), end) for tp, end in ends.items()}
        async for record in broker.records(spans):
            entry = decode_entry(record.value or b"")
            # A worker that has not yet noticed a log's deletion writes its census to the new one.
            if isinstance(entry, Census) and entry.through < record.offset:
                latest[TopicPartition(record.topic, record.partition)] = entry, record.offset
        ends, step = {tp: span.start for tp, span in spans.items()}, step * _SEARCH_GROWTH
    return latest


async def idle_partitions(broker: Broker) -> set[TopicPartition]:
    """Return the partitions of `pages` that end in a census of no days."""
    last = await last_censuses(broker)
    ends = await broker.end_offsets(last)
    return {tp for tp, (census, at) in last.items() if not census.days and ends[tp] == at + 1}


async def check_layout(broker: Broker, settings: Settings) -> None:
    """Refuse another time zone or partition count than the one that the log was filled under."""
    if not await broker.has_topic("pages"):
        return
    count, wanted = len(await broker.partitions("pages")), settings.kafka.partitions
    if settings.was_given("kafka.partitions") and wanted != count:
        raise _would_split(f"kafka.partitions is {wanted}, but the topics have {count}")
    idle = set() if await workers(broker) else await idle_partitions(broker)
    for tp, (census, _) in (await last_censuses(broker)).items():
        if tp in idle:
            continue  # Nothing lies here that a change could split.
        if census.timezone != str(settings.day.timezone):
            held = f"the topics hold days of {census.timezone}"
            raise _would_split(f"day.timezone is {settings.day.timezone}, but {held}")
        await check_counts(broker, census.partitions)
    for topic in USER_TOPICS:
        if await broker.has_topic(topic) and len(await broker.partitions(topic)) != count:
            raise AshiatoError(
                f"the topic {broker.name(topic)} needs {count} partitions, as pages has: "
                "delete it, and a worker makes it anew and fills it"
            )


async def check_counts(broker: Broker, before: dict[KeyedTopic, int]) -> None:
    """Refuse a topic whose number of partitions is no longer the one in `before`."""
    for topic, count in before.items():
        if await broker.has_topic(topic) and (now := len(await broker.partitions(topic))) != count:
            raise _would_split(f"the topic {topic} has grown from {count} to {now} partitions")


def _would_split(change: str) -> AshiatoError:
    return AshiatoError(
        f"{change}, which would split users' days: undo that, or move to a new kafka.prefix "
        "as docs/operations.md describes"
    )
