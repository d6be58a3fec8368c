"""Tells how far the workers have read."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from aiokafka import TopicPartition
from aiokafka.errors import BrokerResponseError

from streams.kafka.broker import Broker, Span, Topic

CLIENT_PREFIX = "ashiato-"
"""Workers put this and their `settings_version` in their Kafka client id."""
_POLL_SECONDS = 0.25
_POLLS_UNTIL_STALLED = 8


async def wait_until_preprocessed(broker: Broker) -> None:
    """Return once every event that is on `browse` now has reached `pages` or `failed`."""
    ends = await broker.end_offsets(await broker.partitions("browse"))
    previous, idle_polls = None, 0
    while True:
        committed = await committed_offsets(broker)
        unread = {
            tp: Span(start, end)
            for tp, end in ends.items()
            if (start := committed.get(tp, 0)) < end
        }
        idle_polls = idle_polls + 1 if unread == previous else 0
        if not unread:
            return
        if idle_polls == _POLLS_UNTIL_STALLED:
            # No commit ever passes offsets that have expired, or that end a transaction.
            if not await _holds_records(broker, unread):
                return
            idle_polls = 0
        previous = unread
        await asyncio.sleep(_POLL_SECONDS)


async def worker_versions(broker: Broker) -> list[str]:
    """The `settings_version` of each worker in the group."""
    with suppress(BrokerResponseError):
        (response,) = await broker.admin.describe_consumer_groups([broker.group])
        members = response.groups[0][5]
        return sorted(client_id.removeprefix(CLIENT_PREFIX) for _, client_id, *_ in members)
    return []


async def committed_offsets(broker: Broker) -> dict[TopicPartition, int]:
    """A partition without a commit is left out. So are all, while the broker cannot tell."""
    with suppress(BrokerResponseError):
        offsets = await broker.admin.list_consumer_group_offsets(broker.group)
        return {tp: max(commit.offset, 0) for tp, commit in offsets.items()}
    return {}


async def lag(broker: Broker, topic: Topic) -> int:
    """The number of offsets that the log still has and the workers have not passed."""
    committed, partitions = await committed_offsets(broker), await broker.partitions(topic)
    starts, ends = await broker.start_offsets(partitions), await broker.end_offsets(partitions)
    return sum(max(0, ends[tp] - max(starts[tp], committed.get(tp, 0))) for tp in partitions)


async def _holds_records(broker: Broker, spans: Mapping[TopicPartition, Span]) -> bool:
    async with broker.read(spans) as records:
        return await anext(records, None) is not None
