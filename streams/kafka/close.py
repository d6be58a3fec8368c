"""Asks the workers to publish open days now."""

import asyncio
import time

from streams.errors import AshiatoError
from streams.kafka.broker import Broker, Span
from streams.kafka.progress import has_workers, wait_until_preprocessed
from streams.records.log import Closed, CloseRequest, RequestsServed, decode_entry

# Long enough for a worker to start, or to start again.
NO_WORKER_SECONDS = 20


async def close_days(broker: Broker, user_id: str | None) -> int:
    """Return the number of days published, once they hold all that was sent before the call."""
    closing = asyncio.create_task(_close(broker, user_id))
    try:
        last_seen = time.monotonic()
        while not closing.done():
            if await has_workers(broker):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                raise AshiatoError("no worker is running: start `ashiato worker`, then close again")
            await asyncio.wait([closing], timeout=1)
        return closing.result()
    finally:
        closing.cancel()


async def _close(broker: Broker, user_id: str | None) -> int:
    # Without a worker, a request would lie in the log and close some later day early.
    while not await has_workers(broker):
        await asyncio.sleep(0.25)
    await wait_until_preprocessed(broker)
    request = CloseRequest(user_id=user_id).encode()
    partitions = await broker.partitions("pages")
    waiting = {
        tp.partition: await broker.publish("pages", request, partition=tp.partition)
        for tp in partitions
    }
    published = set()
    async with broker.read({tp: Span(waiting[tp.partition]) for tp in partitions}) as records:
        while waiting:
            record = await anext(records)
            match decode_entry(record.value or b""):
                case Closed() as mark if user_id in (None, mark.user_id):
                    published.add((mark.user_id, mark.day))
                case RequestsServed(through=through) if through >= waiting.get(record.partition, 0):
                    waiting.pop(record.partition, None)
    return len(published)
