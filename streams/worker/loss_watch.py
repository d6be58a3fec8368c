"""Notices events that no worker read: they expired, or a reset of offsets skipped them.

Faust passes over both in silence. The group's commits cannot tell either, as they expire after a
week's stop, and a reset rewrites them. So each is noted on the topic `progress` before it is made.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping

from aiokafka import TopicPartition

from streams.errors import Reason
from streams.kafka.broker import Broker, Offsets
from streams.kafka.progress import committed_offsets
from streams.records.installation import Progress, decode
from streams.records.results import Failure

_CAUSES = {
    "expired_unread": "expired before a worker read them",
    "skipped_unread": "were skipped by a reset of the offsets: `ashiato replay` reads them",
}


class LossWatch:
    """A watch on the next offset that is expected from each assigned partition of `browse`."""

    def __init__(self, broker: Broker, report: Callable[[Failure], Awaitable[None]]) -> None:
        self._broker = broker
        self._report = report
        self._next: dict[TopicPartition, int] = {}

    async def assign(self, partitions: Collection[TopicPartition]) -> None:
        """Start watching these partitions before any record flows, and report what was skipped."""
        commits, noted = await _commits(self._broker), await _noted(self._broker)
        self._next = {}
        for tp, start in (await self._broker.start_offsets(partitions)).items():
            read_until = noted.get(tp, commits.get(tp, start))
            self._next[tp] = max(read_until, commits.get(tp, 0))
            await self._report_loss("skipped_unread", tp, read_until, self._next[tp])
        await note_progress(self._broker, self._next)

    async def reach(self, tp: TopicPartition, end: int, resume: int) -> None:
        """Report the events before `end` that expired unread, and expect `resume` next."""
        first = self._next.get(tp, end)
        self._next[tp] = max(first, resume)
        if first < end:
            # Only offsets before the log's start have expired. Later gaps are of transactions.
            start = (await self._broker.start_offsets([tp]))[tp]
            await self._report_loss("expired_unread", tp, first, min(end, start))

    async def _report_loss(self, reason: Reason, tp: TopicPartition, first: int, end: int) -> None:
        """Report the offsets from `first` up to `end`, if there are any."""
        if (count := end - first) > 0:
            place = {"topic": tp.topic, "partition": tp.partition, "offset": first}
            detail = f"{count} {_CAUSES[reason]}"
            await self._report(Failure(reason=reason, detail=detail, count=count, **place))


async def note_starts(broker: Broker) -> None:
    """Note that nothing has been read of the partitions that have neither a commit nor a note.

    Only an installation's first worker can know that, so it alone calls this.
    """
    begun = await committed_offsets(broker) | await _noted(broker)
    await note_progress(
        broker, {tp: 0 for tp in await broker.partitions("browse") if tp not in begun}
    )


async def note_progress(broker: Broker, offsets: Mapping[TopicPartition, int]) -> None:
    """Write the offsets of `browse` among these to `progress`, and wait for the broker."""
    read = {tp.partition: at for tp, at in offsets.items() if tp.topic == broker.name("browse")}
    notes = ((b"%d" % number, Progress(offset=at).encode()) for number, at in read.items())
    await broker.publish_all("progress", notes, partition=0)


async def _commits(broker: Broker) -> Offsets:
    """Return the group's commits. Unlike `committed_offsets`, it raises if they are not known."""
    commits = await broker.admin.list_consumer_group_offsets(broker.group)
    return {tp: commit.offset for tp, commit in commits.items() if commit.offset >= 0}


async def _noted(broker: Broker) -> Offsets:
    """Return each partition's highest note, since a worker that slept may write an old one last."""
    ends, noted = await broker.end_offsets(await broker.partitions("browse")), Offsets()
    async for record in broker.records(await broker.whole("progress")):
        if (record.key or b"").isdigit() and (note := decode(Progress, record)):
            tp = TopicPartition(broker.name("browse"), int(record.key))
            if note.offset <= ends.get(tp, -1):  # A note past the end is of a deleted topic.
                noted[tp] = max(note.offset, noted.get(tp, 0))
    return noted
