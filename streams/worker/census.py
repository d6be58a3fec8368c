"""Writes the census marks, which tell `status` of open days and record the log's layout."""

from typing import NamedTuple, get_args

from aiokafka import TopicPartition

from streams.installation.layout import check_counts, last_censuses
from streams.kafka.broker import Broker
from streams.records.log import Census, KeyedTopic
from streams.settings import Settings
from streams.worker.loss_watch import note_starts
from streams.worker.lost_pages import mark_lost_days
from streams.worker.partitions import Partitions

# An unchanged census is repeated after this many records, so that one lies near the log's end.
_MAX_OFFSETS_APART = 500
# It is also repeated once the log has gone on for this long, so that it outlives the pages.
_MAX_SECONDS_APART = 3600


class _Taken(NamedTuple):
    """A census that this worker has written, with its offset and its time in the log."""

    census: Census
    offset: int
    time: float


class CensusTaker:
    """The writer of census marks. It also checks that the log's layout stays as they say.

    The layout is the time zone and the topics' partition counts, which together decide the day and
    the partition of each page.
    """

    def __init__(self, broker: Broker, settings: Settings, partitions: Partitions) -> None:
        self._broker = broker
        self._settings = settings
        self._partitions = partitions
        self._taken: dict[TopicPartition, _Taken] = {}

    async def begin(self) -> None:
        """Record our layout in each partition that has none or another.

        Call this before any page is written. A partition without a census may have been made anew,
        so it first gets marks for its lost days.
        """
        ours, last = await self._census(0, 0), await last_censuses(self._broker)
        partitions = await self._broker.partitions("pages")
        if not last:  # This is the log's first worker.
            await note_starts(self._broker)
        if new := {tp.partition for tp in partitions if tp not in last}:
            await mark_lost_days(self._broker, new)
        for tp in partitions:
            if tp not in last or _layout(last[tp][0]) != _layout(ours):
                await self._broker.publish("pages", ours.encode(), partition=tp.partition)
        await self._partitions.check_ends(partitions)

    async def check_partitions(self) -> None:
        """Raise if partitions were added, or the log was made anew, while the worker ran.

        It checks those that the worker does not own too, since a rebalance may leave it none.
        """
        await check_counts(self._broker, (await self._census(0, 0)).partitions)
        await self._partitions.check_ends(await self._broker.partitions("pages"))

    async def take(self) -> int:
        """Write a census wherever the last is out of date. Return the number of open days."""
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
                record = census.model_copy(update={"through": position.offset}).encode()
                mark = await self._broker.publish("pages", record, partition=tp.partition)
                self._taken[tp] = _Taken(census, mark.offset, mark.timestamp / 1000)
        return open_days

    async def _census(self, days: int, open_days: int) -> Census:
        return Census(
            days=days,
            open_days=open_days,
            timezone=str(self._settings.day.timezone),
            partitions={
                topic: await self._broker.partition_count(topic) for topic in get_args(KeyedTopic)
            },
            has_settings=True,
        )


def _layout(census: Census) -> object:
    return census.timezone, census.partitions
