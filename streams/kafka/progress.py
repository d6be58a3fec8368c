"""Tells how far the workers have read."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from aiokafka import TopicPartition
from aiokafka.errors import BrokerResponseError

from streams.kafka.broker import Broker, Topic

# The broker goes on listing a worker for this long after its last heartbeat.
SESSION_SECONDS = 10
# How often the group's commits are fetched while a command waits for them.
_POLL_SECONDS = 0.25


class Worker(NamedTuple):
    """What a worker tells of itself through its Kafka client id."""

    settings_version: str
    revision: int | None
    """The revision of the installation's settings under which it runs."""

    @property
    def client_id(self) -> str:
        return f"ashiato-{self.settings_version}-{self.revision}"

    @classmethod
    def of(cls, client_id: str) -> "Worker":
        version, _, revision = client_id.removeprefix("ashiato-").partition("-")
        return cls(version, int(revision) if revision.isdigit() else None)


async def wait_until_preprocessed(broker: Broker) -> None:
    """Return once every event that is on `browse` now has reached `pages` or `failed`."""
    ends = await broker.end_offsets(await broker.partitions("browse"))
    while True:
        committed = await committed_offsets(broker)
        if all(committed.get(tp, 0) >= end for tp, end in ends.items()):
            return
        await asyncio.sleep(_POLL_SECONDS)


async def workers(broker: Broker) -> list[Worker]:
    """Return the members of the workers' group, or none while the broker cannot tell."""
    with suppress(BrokerResponseError):
        (response,) = await broker.admin.describe_consumer_groups([broker.group])
        return [Worker.of(client_id) for _, client_id, *_ in response.groups[0][5]]
    return []


async def worker_versions(broker: Broker) -> list[str]:
    return sorted(worker.settings_version for worker in await workers(broker))


async def committed_offsets(broker: Broker) -> dict[TopicPartition, int]:
    """Return the group's commit for each partition that has one.

    The result is empty while the broker cannot tell.
    """
    with suppress(BrokerResponseError):
        offsets = await broker.admin.list_consumer_group_offsets(broker.group)
        return {tp: max(commit.offset, 0) for tp, commit in offsets.items()}
    return {}


async def lag(broker: Broker, topic: Topic) -> int:
    """Return the number of offsets that the topic still has and the workers have not passed."""
    committed, partitions = await committed_offsets(broker), await broker.partitions(topic)
    starts, ends = await broker.start_offsets(partitions), await broker.end_offsets(partitions)
    return sum(max(0, ends[tp] - max(starts[tp], committed.get(tp, 0))) for tp in partitions)
