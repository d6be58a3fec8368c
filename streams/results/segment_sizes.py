"""Counts the members that each segment has now, by the current records.

That reads every record, so it runs beside the requests, and a page shows the last count meanwhile.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from storage.errors import decoding
from storage.results.segment_members import memberships
from streams.results.writer import Writer

# A page waits this long for a new count, unless that or the last one has already taken longer.
_WAIT_SECONDS = 0.25
# A count reads so many records in one step,
_STEP_RECORDS = 2000
# and then pauses this many times as long as the step took, so that it slows no page.
_PAUSE_RATIO = 4


class Sizes(NamedTuple):
    """The number of members by segment's id, at one time."""

    members: Counter[str]
    at: datetime


class SegmentSizes:
    """The last count, and the one that is under way."""

    def __init__(self) -> None:
        self._last: Sizes | None = None
        self._counting: asyncio.Task[None] | None = None
        self._next_count = 0.0
        self._is_slow = False

    async def latest(self, writer: Writer) -> Sizes | None:
        """Return a new count if that is quick, or else the last one, if there has been any."""
        if self._counting is None and time.monotonic() >= self._next_count:
            self._counting = asyncio.create_task(self._count(writer))
        elif self._counting and self._counting.done():  # Nobody waited for it, so it may be old.
            self._counting.exception()
            self._counting = None
            return await self.latest(writer)
        if counting := self._counting:
            await asyncio.wait([counting], timeout=0 if self._is_slow else _WAIT_SECONDS)
            self._is_slow |= not counting.done()
            if counting.done():
                self._counting = None
                counting.result()
        return self._last

    async def _count(self, writer: Writer) -> None:
        start = step_start = time.monotonic()
        sizes = Sizes(Counter(), datetime.now(UTC))
        steps = _add_members(writer, sizes)
        while await asyncio.to_thread(next, steps, False):
            await asyncio.sleep((time.monotonic() - step_start) * _PAUSE_RATIO)
            step_start = time.monotonic()
        self._last, seconds = sizes, time.monotonic() - start
        self._is_slow = seconds > _WAIT_SECONDS
        self._next_count = time.monotonic() + (seconds if self._is_slow else 0)


def _add_members(writer: Writer, sizes: Sizes) -> Iterator[bool]:
    """Count the members into `sizes`, and yield after each step but the last."""
    members, now = sizes
    with writer.reading() as database, decoding():
        for number, fields in enumerate(memberships(database.database, now.timestamp()), start=1):
            shown, shown_ends, withheld, withheld_ends = orjson.loads(fields)
            members.update(withheld or shown or ())
            ends = withheld_ends or shown_ends or {}
            lapsed = {end for end in set(ends.values()) if datetime.fromisoformat(end) <= now}
            if lapsed:
                members.subtract(id for id, end in ends.items() if end in lapsed)
            if number % _STEP_RECORDS == 0:
                yield True
