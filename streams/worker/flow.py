"""Processes the agents' records in batches, and acknowledges them by hand and in order."""

import asyncio

from streams.kafka.gathering import gathered
from streams.pool.page_jobs import BATCH_BYTES, BATCH_EVENTS
from streams.worker.intake import Intake, Received
from streams.worker.partitions import Partitions

# A pool job costs as much as reading a page, so events wait this long to share one.
_JOB_SECONDS = 0.05
# A SQLite commit costs as much too, so records of `pages` wait this long to share one.
_COMMIT_SECONDS = 0.2
# A commit takes at most this many records. Pages are smaller than events, so more can wait.
_COMMIT_PAGES = 256


class Flow:
    """The queues behind the agents. `dispatch`, `acknowledge` and `fold` must all be running."""

    def __init__(self, intake: Intake, partitions: Partitions, jobs: int) -> None:
        self._intake = intake
        self._partitions = partitions
        self._waiting = asyncio.Queue[Received](BATCH_EVENTS)
        self._unfolded = asyncio.Queue[Received](BATCH_EVENTS)
        self._in_flight = asyncio.Queue[tuple[list[Received], asyncio.Task[None]]](jobs)

    async def take_event(self, event: Received) -> None:
        """Queue a record of `browse`, after reporting any that expired unread just before it."""
        await self._intake.losses.reach(event.tp, event.offset, resume=event.offset + 1)
        await self._waiting.put(event)

    async def dispatch(self) -> None:
        """Gather the queued events into batches, and start to forward each batch."""
        while True:
            events = await gathered(self._waiting.get, BATCH_EVENTS, BATCH_BYTES, _JOB_SECONDS)
            await self._in_flight.put((events, asyncio.create_task(self._intake.forward(events))))

    async def acknowledge(self) -> None:
        """Acknowledge the batches in the order of their start, once the broker has their results.

        They may finish in any order, but a commit must never pass an event that is not done.
        """
        while True:
            events, forwarding = await self._in_flight.get()
            await forwarding
            for event in events:
                event.acknowledge()

    async def take_page(self, record: Received) -> None:
        """Queue a record of `pages` for `fold`."""
        await self._unfolded.put(record)

    async def fold(self) -> None:
        """Offer the queued records of `pages` to their windows in batches, and acknowledge them.

        A record that a window does not take is acknowledged too: each window keeps its own offset,
        and reads what it lacks from the log.
        """
        while True:
            records = await gathered(
                self._unfolded.get, _COMMIT_PAGES, BATCH_BYTES, _COMMIT_SECONDS
            )
            for tp, partition in self._partitions.owned.items():
                if own := [(r.value, r.offset, r.time) for r in records if r.tp == tp]:
                    partition.offer(own)
            for record in records:
                record.acknowledge()
