"""Tells how far the workers have read."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from aiokafka import TopicPartition
from aiokafka.errors import BrokerResponseError

from streams.kafka.broker import Broker, Span

_POLL_SECONDS = 0.25
_POLLS_UNTIL_STALLED = 8


async def wait_until_preprocessed(broker: Broker) -> None:
    """Return once every event that is on `browse` now has reached `pages` or `failed`."""
    ends = await broker.end_offsets(await broker.partitions("browse"))
    previous, idle_polls = None, 0
    while True:
        committed = await _committed(broker)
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


async def has_workers(broker: Broker) -> bool:
    with suppress(BrokerResponseError):
        (response,) = await broker.admin.describe_consumer_groups([broker.group])
        return bool(response.groups[0][5])
    return False


async def _committed(broker: Broker) -> dict[TopicPartition, int]:
    """A partition that is left out has no commit, or none that the broker can tell of yet."""
    with suppress(BrokerResponseError):
        offsets = await broker.admin.list_consumer_group_offsets(broker.group)
        return {tp: max(commit.offset, 0) for tp, commit in offsets.items()}
    return {}


async def _holds_records(broker: Broker, spans: Mapping[TopicPartition, Span]) -> bool:
    async with broker.read(spans) as records:
        return await anext(records, None) is not None
