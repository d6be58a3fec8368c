"""Publishes events to `browse`."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable

from streams.errors import Reject, RejectedError
from streams.files.background import in_background
from streams.files.lines import Line
from streams.kafka.broker import Broker
from streams.records.event import parse_event
from streams.settings import Settings

# At most so many events await the broker's answer, which bounds the memory in use.
_MAX_UNACKNOWLEDGED = 1000
# The reading thread may be so many lines ahead of the sending.
_LINES_AHEAD = 8


async def send_events(
    broker: Broker, settings: Settings, lines: Iterable[Line], reject: Reject
) -> int:
    """Publish the valid events as they are, and return their number once the broker has all."""
    pending: deque[tuple[str, asyncio.Future[RejectedError | None]]] = deque()
    sent = 0

    async def settle(at_most: int) -> None:
        """Collect the broker's answers, and wait until at most so many are outstanding."""
        nonlocal sent
        while pending and (pending[0][1].done() or len(pending) > at_most):
            place, written = pending.popleft()
            if rejection := await written:
                reject(place, rejection)
            else:
                sent += 1

    async for batch in in_background(lines, _LINES_AHEAD):
        for place, raw in batch:
            try:
                parse_event(raw, settings.day.timezone, time.time())
            except RejectedError as rejection:
                reject(place, rejection)
                continue
            pending.append((place, await broker.queue_event(raw)))
            await settle(_MAX_UNACKNOWLEDGED)
    await settle(0)
    return sent
