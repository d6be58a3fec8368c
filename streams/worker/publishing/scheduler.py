"""Gives the users of a worker's partitions their turns, and has the results published.

All of this runs beside the window, so that midnight does not stall intake.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from contextlib import aclosing
from itertools import cycle

from aiokafka import TopicPartition

from streams.installation.members import MemberTopic
from streams.kafka.progress import wait_until_preprocessed
from streams.kafka.publisher import Publisher
from streams.logs import fields
from streams.records.log import RequestsServed
from streams.worker.census import CensusTaker
from streams.worker.partitions import Partitions
from streams.worker.publishing.agenda import Queue, User
from streams.worker.publishing.outlet import Outlet
from streams.worker.publishing.turn import take_turn
from streams.worker.resources import Resources

log = logging.getLogger(__name__)

# How often an idle task looks for turns to give, or for drafts to publish.
_TICK_SECONDS = 0.1
# How often the windows are searched for due days, which takes several queries.
_SEARCH_SECONDS = 0.25
# How often the topics are checked for current records that another worker has written.
_CHECK_SECONDS = 2
# After a turn with a large day, its user rests for this many times as long as the turn took.
_REST = 4
# Each turn goes to the first of these queues in which someone waits. Users who are browsing come
# first three times in four, so a new catalog gets through to the others all the same.
_RECORD_ORDERS = (*3 * [(Queue.BROWSING, Queue.OUTDATED)], (Queue.OUTDATED, Queue.BROWSING))
_CLOSING_ORDERS = ((Queue.CLOSING,),)


class Scheduler:
    """The tasks that fill the agendas of the owned partitions, work them off, and publish."""

    def __init__(
        self,
        resources: Resources,
        partitions: Partitions,
        census: CensusTaker,
        members: MemberTopic,
    ) -> None:
        self._members = members
        self._members_revision = 0
        self._resources = resources
        self._broker, self._pool, self._watch, self._metrics = resources
        self._partitions = partitions
        self._census = census
        self._outlets: deque[Outlet] = deque()
        self._reading = asyncio.Lock()
        self._long_slots = asyncio.Semaphore(self._pool.long_jobs)
        self._metrics.current_waiting.set_function(
            lambda: sum(outlet.agenda.records_waiting for outlet in self._outlets)
        )

    async def run(self) -> None:
        """Publish until cancelled. What is being published by then is finished, with its marks."""
        pool, self._members_revision = self._pool, self._members.members.store.revision()
        async with asyncio.TaskGroup() as tasks:
            for tp in self._partitions.owned:
                tasks.create_task(self._keep_claimed(tp))
            tasks.create_task(self._keep_listing_days())
            tasks.create_task(self._keep_following_members())
            tasks.create_task(self._give_turns(tasks, _CLOSING_ORDERS, pool.capacity))
            # With one turn for each process, intake has nearly all the pool under a backlog.
            processes = pool.pipeline.settings.processes
            tasks.create_task(self._give_turns(tasks, _RECORD_ORDERS, processes))

    # Filling the agendas

    async def _keep_listing_days(self) -> None:
        """Put days on the agendas as they fall due, by the clock, so silent topics close too."""
        while True:
            # This comes first, since no request is served while listed days wait for a turn.
            await self._tidy_and_serve_requests()
            now = time.time()
            if any(each.due_days.unlisted(self._pool.pipeline, now) for each in self._outlets):
                # A day must not close in pieces while its events wait in a backlog.
                await wait_until_preprocessed(self._broker)
                await self._partitions.catch_up()
                await self._take_member_changes()
                for outlet in self._outlets:
                    for key in outlet.due_days.unlisted(self._pool.pipeline, now):
                        outlet.agenda.ask_to_close(key)
            await asyncio.sleep(_SEARCH_SECONDS)

    async def _keep_following_members(self) -> None:
        while True:
            await self._take_member_changes()
            self._members.members.vacuum_if_due()
            await asyncio.sleep(_SEARCH_SECONDS)

    async def _take_member_changes(self) -> None:
        """Read the members' changes, and give those users a turn.

        Another worker on this machine may have stored some of them in the ledger already.
        """
        await self._members.refresh()
        while changed := self._members.members.store.changed_since(self._members_revision):
            for hashed_id, self._members_revision in changed:
                for outlet in self._outlets:
                    outlet.note_member_change(hashed_id)
            await asyncio.sleep(0)

    async def _tidy_and_serve_requests(self) -> None:
        """Tell commands such as `close` and `forget` once files, census and topics are right."""
        served = {}
        for outlet in self._outlets:
            store, settings = outlet.window.store, outlet.window.settings
            store.tidy(expired_since=time.time() - settings.retention_seconds)
            if (through := outlet.due_days.served_request()) is not None:
                store.flush()
                served[outlet] = RequestsServed(through=through)
        if served:
            await self._watch.confirm()
            self._metrics.open_days.set(await self._census.take())
            for outlet, mark in served.items():
                await outlet.publisher.until_visible()
                await self._broker.publish("pages", mark.encode(), partition=outlet.partition)
            await self._partitions.catch_up()

    # Giving turns

    async def _give_turns(
        self, tasks: asyncio.TaskGroup, orders: Sequence[Sequence[Queue]], slots: int
    ) -> None:
        """Keep up to `slots` turns going. A turn with a large day takes none of those slots."""
        running: set[asyncio.Task[None]] = set()
        for queues in cycle(orders):
            if len(running) >= slots:
                _, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            await self._partitions.catch_up(gaps_only=True)
            if (waiting := self._next_user(queues)) is None:
                await asyncio.sleep(_TICK_SECONDS)
                continue
            user, outlet = waiting
            user.is_busy = True
            if outlet.results.has_large_day(user.id, user.due_days):
                user.turn = tasks.create_task(self._take_long_turn(user, outlet))
            else:
                user.turn = tasks.create_task(take_turn(user, outlet))
                running.add(user.turn)

    def _next_user(self, queues: Sequence[Queue]) -> tuple[User, Outlet] | None:
        """Return a user from the first of these queues that has one. Partitions alternate."""
        self._outlets.rotate()
        for queue in queues:
            for outlet in self._outlets:
                if not outlet.is_full and (user := outlet.agenda.first(queue, time.time())):
                    return user, outlet
        return None

    async def _take_long_turn(self, user: User, outlet: Outlet) -> None:
        async with self._long_slots:
            await take_turn(user, outlet, rest=_REST)

    # Publishing

    async def _keep_claimed(self, tp: TopicPartition) -> None:
        """Publish a partition's results, and start over whenever another worker has interfered."""
        window = self._partitions.owned[tp].window
        while True:
            # The claim must come before the log is read to its end. Whoever changes the log after
            # that can take the claim away, which keeps us from publishing a stale result.
            async with aclosing(await Publisher.claim(self._broker, tp.partition)) as publisher:
                while not publisher.is_lost:
                    outlet = Outlet(self._resources, tp.partition, window, publisher, self._members)
                    async with self._reading:  # One at a time, so that they share a connection.
                        await self._watch.confirm()
                        await self._partitions.catch_up()
                        await self._members.refresh()
                        await outlet.read_topics()
                    self._outlets.append(outlet)
                    try:
                        await self._keep_publishing(outlet)
                    finally:
                        self._outlets.remove(outlet)
                        for user in list(outlet.agenda.users.values()):
                            outlet.agenda.cancel(user)

    async def _keep_publishing(self, outlet: Outlet) -> None:
        """Publish an outlet's drafts, until its claim is lost or its records are overwritten."""
        pipeline, next_check = None, 0.0
        while not outlet.publisher.is_lost:
            if time.monotonic() >= next_check:
                if await outlet.is_overwritten():
                    return
                next_check = time.monotonic() + _CHECK_SECONDS
            outlet.take_changes()
            if pipeline is not self._pool.pipeline:  # A new catalog may change every record.
                pipeline = self._pool.pipeline
                outlet.ask_for_all_records()
            if outlet.has_work:
                await self._publish(outlet)
            await asyncio.sleep(_TICK_SECONDS)

    async def _publish(self, outlet: Outlet) -> None:
        """Publish an outlet's drafts, and end their turns."""
        await self._watch.confirm()  # It raises if new settings came while the worker slept.
        # A rebalance cancels this task, but must not cut off a transaction or the marks after it.
        publishing = asyncio.create_task(outlet.publish())
        try:
            await asyncio.shield(publishing)
        finally:
            drafts = await publishing
        if days := sum(len(draft.closings) for draft in drafts):
            await self._partitions.catch_up()  # A day stays due until its mark is folded.
            log.info("Closed days", extra=fields(days=days))
            if not outlet.agenda.first(Queue.CLOSING, time.time()):
                outlet.window.store.flush()
        for draft in drafts:
            outlet.agenda.finish(draft.user, draft.days, time.time())
