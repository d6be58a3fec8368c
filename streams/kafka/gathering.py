"""Gathers records that come one at a time into a batch."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from math import inf
from typing import Any, TypeVar

Record = TypeVar("Record", bound=Any)
"""Any record of Kafka whose `value` is bytes or None."""


async def gathered(
    take: Callable[[], Awaitable[Record]],
    most: int,
    most_bytes: float = inf,
    seconds: float | None = None,
) -> list[Record]:
    """Take records until there are `most`, their values have `most_bytes`, or they end.

    With `seconds`, the batch also ends that long after its first record.
    """
    batch: list[Record] = []
    # Without `seconds`, a timeout is the source's own, and must not pass for its end.
    endings = (StopAsyncIteration, TimeoutError) if seconds else (StopAsyncIteration,)
    with suppress(*endings):
        batch.append(await take())
        size = len(batch[0].value or b"")
        async with asyncio.timeout(seconds):
            while len(batch) < most and size < most_bytes:
                batch.append(await take())
                size += len(batch[-1].value or b"")
    return batch
