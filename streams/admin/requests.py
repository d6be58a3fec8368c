"""For commands that ask something of the workers, through marks on `pages`, and wait for it."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine, Mapping
from typing import Any, TypeVar

from aiokafka import TopicPartition

from streams.errors import NoWorkerError
from streams.kafka.broker import Broker, Span
from streams.kafka.progress import worker_versions
from streams.records.log import Closed, RequestsServed, decode_entry

Answer = TypeVar("Answer")

# Long enough for a worker to start, or to start again.
NO_WORKER_SECONDS = 20


async def while_workers_run(broker: Broker, work: Coroutine[Any, Any, Answer]) -> Answer:
    """Give up on `work` if there is no worker, rather than wait for ever."""
    task = asyncio.create_task(work)
    try:
        last_seen = time.monotonic()
        while not task.done():
            if await worker_versions(broker):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                raise NoWorkerError("no worker is running: start `ashiato worker`, then try again")
            await asyncio.wait([task], timeout=1)
        return task.result()
    finally:
        task.cancel()


async def wait_for_a_worker(broker: Broker) -> list[str]:
    """Return the workers' settings versions, once there are any."""
    while not (versions := await worker_versions(broker)):
        await asyncio.sleep(0.25)
    return versions


async def closings(
    broker: Broker, requests: Mapping[TopicPartition, Span]
) -> AsyncIterator[Closed]:
    """The days that are published until the requests, which lie in these spans, are served."""
    waiting = {tp.partition: (span.end or 0) - 1 for tp, span in requests.items()}
    async with broker.read({tp: Span(span.start) for tp, span in requests.items()}) as records:
        while waiting:
            record = await anext(records)
            match decode_entry(record.value or b""):
                case Closed() as mark:
                    yield mark
                case RequestsServed(through=through) if through >= waiting.get(record.partition, 0):
                    waiting.pop(record.partition, None)
