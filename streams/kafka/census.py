"""Census marks tell `status` of open days, and stop a change that would split a user's day."""

from typing import Literal, NamedTuple, get_args

from aiokafka import TopicPartition

from streams.errors import AshiatoError
from streams.kafka.broker import Broker, Span
from streams.kafka.lost_pages import mark_lost_days
from streams.kafka.partitions import Partitions
from streams.kafka.progress import worker_versions
from streams.records.log import Census, decode_entry
from streams.settings import Settings

Keyed = Literal["pages", "profiles", "recommendations"]
# A census is repeated this often, so that the last one is near the end and outlives the pages.
_MAX_OFFSETS_APART = 500
_MAX_SECONDS_APART = 3600


class _Taken(NamedTuple):
    census: Census
    offset: int
    time: float


class CensusTaker:
    def __init__(self, broker: Broker, settings: Settings, partitions: Partitions) -> None:
        self._broker = broker
        self._settings = settings
        self._partitions = partitions
        self._taken: dict[TopicPartition, _Taken] = {}

    async def begin(self) -> None:
        """Before any page is written: record our layout wherever the log has none or another."""
        ours, last = await self._census(0, 0), await last_censuses(self._broker)
        partitions = await self._broker.partitions("pages")
        if new := {tp.partition for tp in partitions if tp not in last}:
            await mark_lost_days(self._broker, new)
        for tp in partitions:
            if tp not in last or _layout(last[tp][0]) != _layout(ours):
                await self._broker.publish("pages", ours.encode(), partition=tp.partition)

    async def check_partitions(self) -> None:
        """Refuse to go on if partitions were added while the worker ran."""
        await _check_counts(self._broker, (await self._census(0, 0)).partitions)

    async def take(self) -> int:
        """Write a census wherever the last one is out of date. Returns the number of open days."""
        open_days = 0
        self._taken = {tp: self._taken[tp] for tp in self._taken if tp in self._partitions.owned}
        for tp, partition in list(self._partitions.owned.items()):
            position, last = partition.window.store.position, self._taken.get(tp)
            if partition.is_behind or position is None:
                continue
            census = await self._census(*partition.window.store.count_days())
            open_days += census.open_days
            if (
                last is None
                or last.census != census
                or position.offset - last.offset > _MAX_OFFSETS_APART
                or position.time - last.time > _MAX_SECONDS_APART
            ):
                mark = await self._broker.publish("pages", census.encode(), partition=tp.partition)
                self._taken[tp] = _Taken(census, mark.offset, mark.timestamp / 1000)
        return open_days

    async def _census(self, days: int, open_days: int) -> Census:
        return Census(
            days=days,
            open_days=open_days,
            timezone=str(self._settings.day.timezone),
            partitions={
                topic: await self._broker.partition_count(topic) for topic in get_args(Keyed)
            },
            has_settings=True,
        )


async def last_censuses(broker: Broker) -> dict[TopicPartition, tuple[Census, int]]:
    """Each partition's last census, with its offset. The log is searched from its end."""
    partitions = await broker.partitions("pages") if await broker.has_topic("pages") else []
    starts, ends = await broker.start_offsets(partitions), await broker.end_offsets(partitions)
    found: dict[TopicPartition, tuple[Census, int]] = {}
    step = 16
    while ends := {tp: end for tp, end in ends.items() if end > starts[tp] and tp not in found}:
        spans = {tp: Span(max(starts[tp], end - step), end) for tp, end in ends.items()}
        async with broker.read(spans) as records:
            async for record in records:
                if isinstance(entry := decode_entry(record.value or b""), Census):
                    found[TopicPartition(record.topic, record.partition)] = entry, record.offset
        ends, step = {tp: span.start for tp, span in spans.items()}, step * 8
    return found


async def check_layout(broker: Broker, settings: Settings) -> None:
    """Refuse another time zone or partition count than the one that the log was filled under."""
    if not await broker.has_topic("pages"):
        return
    spans, wanted = await broker.whole("pages"), settings.kafka.partitions
    if settings.was_given("kafka.partitions") and wanted != len(spans):
        raise _would_split(f"kafka.partitions is {wanted}, but the topics have {len(spans)}")
    alone = not await worker_versions(broker)
    for tp, (census, offset) in (await last_censuses(broker)).items():
        if alone and census.days == 0 and spans[tp].end == offset + 1:
            continue  # Nothing lies here that a change could split.
        if census.timezone != str(settings.day.timezone):
            held = f"the topics hold days of {census.timezone}"
            raise _would_split(f"day.timezone is {settings.day.timezone}, but {held}")
        await _check_counts(broker, census.partitions)


def _layout(census: Census) -> object:
    return census.timezone, census.partitions


async def _check_counts(broker: Broker, before: dict[Keyed, int]) -> None:
    for topic, count in before.items():
        if await broker.has_topic(topic) and (now := len(await broker.partitions(topic))) != count:
            raise _would_split(f"the topic {topic} has grown from {count} to {now} partitions")


def _would_split(change: str) -> AshiatoError:
    return AshiatoError(
        f"{change}, which would split users' days: undo that, or move to a new kafka.prefix "
        "as docs/operations.md describes"
    )
