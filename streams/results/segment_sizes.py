"""Counts the members that each segment has now, by the current records.

That reads every record, so it runs beside the requests, and a page shows the last count meanwhile.
"""

import asyncio
import time
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from storage.errors import decoding
from storage.results.segment_members import memberships
from streams.results.writer import Writer

# A page waits this long for a new count, unless the last one took longer.
_WAIT_SECONDS = 0.25
# After a long count, the next waits so many times as long as that took.
_REST = 4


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
            self._counting = asyncio.create_task(asyncio.to_thread(self._count, writer))
        elif self._counting and self._counting.done():  # Nobody waited for it, so it may be old.
            self._counting.exception()
            self._counting = None
            return await self.latest(writer)
        if counting := self._counting:
            await asyncio.wait([counting], timeout=0 if self._is_slow else _WAIT_SECONDS)
            if counting.done():
                self._counting = None
                counting.result()
        return self._last

    def _count(self, writer: Writer) -> None:
        start, now, members = time.monotonic(), datetime.now(UTC), Counter[str]()
        with writer.reading() as database, decoding():
            for fields in memberships(database.database, now.timestamp()):
                shown, shown_ends, withheld, withheld_ends = orjson.loads(fields)
                members.update(withheld or shown or ())
                ends = withheld_ends or shown_ends or {}
                lapsed = {end for end in set(ends.values()) if datetime.fromisoformat(end) <= now}
                if lapsed:
                    members.subtract(id for id, end in ends.items() if end in lapsed)
        self._last, seconds = Sizes(members, now), time.monotonic() - start
        self._is_slow = seconds > _WAIT_SECONDS
        self._next_count = time.monotonic() + (_REST * seconds if self._is_slow else 0)
