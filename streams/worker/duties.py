"""Starts a worker's tasks, and hands those that belong to partitions over in a rebalance."""

import asyncio
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from aiokafka import TopicPartition

from streams.catalog.catalog import Catalog
from streams.installation.catalog_watch import CatalogWatch
from streams.installation.ledger import Ledger, Remembered
from streams.installation.restarts import announce_restart
from streams.installation.rules import RulesTopic
from streams.kafka.progress import Worker, lag
from streams.logs import fields
from streams.worker.agents import Agents
from streams.worker.census import CensusTaker
from streams.worker.cleaning import keep_cleaning
from streams.worker.flow import Flow
from streams.worker.folders import delete_idle_caches
from streams.worker.guard import Guard
from streams.worker.intake import Intake
from streams.worker.outcome_check import keep_checking_outcomes
from streams.worker.partitions import Partitions
from streams.worker.publishing.scheduler import Scheduler
from streams.worker.resources import Resources
from streams.worker.segment_file import SegmentFile

log = logging.getLogger(__name__)

# How often the metrics, the census and the erasures are brought up to date.
_MONITOR_SECONDS = 2
# How often the catalog and the rules are looked at.
_INPUTS_SECONDS = 1
# How often the caches of workers that have ended are looked for.
_SWEEP_SECONDS = 300
# How long a worker that stops waits for the marks of the days that it has just published.
_MARK_SECONDS = 5


class Duties:
    """All that one worker does, under one set of settings."""

    def __init__(self, resources: Resources, folder: Path) -> None:
        broker, pool, watch, metrics = resources
        self._broker, self._pool, self._watch, self._metrics = resources
        self._folder = folder
        settings = pool.pipeline.settings
        self._guard = Guard()
        self._intake = Intake(resources)
        self._ledger = Ledger.of(settings)
        self._in_ledger = Remembered()
        self._catalog = CatalogWatch(broker, settings, self._take_catalog)
        self._rules = RulesTopic(broker)
        self._segment_file = SegmentFile(self._rules, pool)
        metrics.catalog_broken.set_function(lambda: self._catalog.file.is_broken)
        self._partitions = Partitions(broker, folder, settings)
        self._census = CensusTaker(broker, settings, self._partitions)
        self._scheduler = Scheduler(
            resources, self._partitions, self._census, self._intake.member_topic
        )
        self._flow = Flow(self._intake, self._partitions, pool.capacity)
        worker = Worker(pool.pipeline.settings_version, watch.revision)
        self._agents = Agents(broker, folder, worker, self._intake, self._flow, self._guard)
        self._erased_users: object = None
        """The erasures for which the pool's memory was last cleared."""
        self._owning: asyncio.Task[None] | None = None

    async def run(self, stop: asyncio.Event) -> None:
        """Work until `stop` or new settings, then drain. Raise any failure without draining."""
        await self._census.begin()
        # The topics and this machine's ledger each outlast the loss of the other.
        forgotten = self._intake.forgotten
        if count := await forgotten.put_back(self._ledger.read().deletions):
            log.warning("The topics had lost erasures, which hold again", extra=fields(users=count))
        await self._copy_to_ledger()
        await self._intake.member_topic.refresh()
        self._erased_users = forgotten.deletions.users
        self._partitions.expired_until = forgotten.deletions.expired_until
        await self._take_inputs()
        duties = (
            self._flow.dispatch(),
            self._flow.fold(),
            self._flow.acknowledge(),
            self._agents.run(self._take_over),
            self._sweep(),
            self._watch_inputs(),
            self._stop_on_new_settings(stop),
        )
        tasks = [asyncio.create_task(self._guard.run(duty)) for duty in duties]
        stopping: asyncio.Future[Any] = asyncio.create_task(stop.wait())
        await asyncio.wait([stopping, self._guard.failure], return_when=asyncio.FIRST_COMPLETED)
        # This is done even after a failure. A day that was just published needs its mark, which
        # has the day published again if the result was stale.
        await asyncio.wait([asyncio.create_task(self._stop_owning())], timeout=_MARK_SECONDS)
        if self._guard.failure.done():
            self._guard.failure.result()
        await self._agents.stop()
        for task in tasks:
            task.cancel()

    async def _take_over(self) -> None:
        """Stop the work on the partitions held before a rebalance, and start on the new ones."""
        await self._stop_owning()
        browse, pages = self._agents.assigned("browse"), self._agents.assigned("pages")
        await self._intake.losses.assign(browse)
        self._metrics.rebalances.inc()
        self._owning = asyncio.create_task(self._guard.run(self._own(browse, pages)))

    async def _own(self, browse: list[TopicPartition], pages: list[TopicPartition]) -> None:
        """Do the work of these partitions until cancelled."""
        await self._census.check_partitions()
        await self._partitions.own(pages)
        log.info("Ready", extra=fields(partitions=[tp.partition for tp in pages]))
        duties = [self._scheduler.run(), self._monitor(), self._agents.pass_gaps(browse)]
        if any(tp.partition == 0 for tp in pages):  # One worker does it for all.
            duties.append(keep_cleaning(self._broker, self._pool.pipeline.settings))
            duties.append(keep_checking_outcomes(self._broker, self._pool.pipeline.settings))
        async with asyncio.TaskGroup() as tasks:
            for duty in duties:
                tasks.create_task(self._guard.run(duty))

    async def _stop_owning(self) -> None:
        """Cancel the work of the owned partitions, and let what is being published finish."""
        if self._owning:
            self._owning.cancel()
            await asyncio.wait([self._owning])

    async def _monitor(self) -> None:
        """Keep the metrics, the census and the erasures up to date, and check the log's layout."""
        while True:
            self._metrics.open_days.set(await self._census.take())
            self._metrics.lag.labels("preprocess").set(await lag(self._broker, "browse"))
            self._metrics.lag.labels("window").set(await lag(self._broker, "pages"))
            await self._census.check_partitions()
            await self._copy_to_ledger()
            await self._clear_pool_after_erasures()
            # Copy the log's erasures to `erased`. Their marks expire, and a `forget` that was
            # killed may have written nothing but its mark.
            for partition in self._partitions.owned.values():
                for hashed_id, erased in partition.window.erasures().items():
                    await self._intake.forgotten.note_erasure(hashed_id, erased)
            self._metrics.beat()
            await asyncio.sleep(_MONITOR_SECONDS)

    async def _clear_pool_after_erasures(self) -> None:
        """Every worker does this, since any of them may have read an erased user's pages."""
        if (users := self._intake.forgotten.deletions.users) != self._erased_users:
            await self._partitions.catch_up()  # After this, no new job gets the erased pages.
            self._pool.clear_caches()
            self._erased_users = users
            log.info("Clearing the pool's memory after an erasure")

    async def _copy_to_ledger(self) -> None:
        """Read the erasures, and copy them and the settings. A full disk leaves that for later."""
        deletions = await self._intake.forgotten.refresh()
        has_members = self._intake.members.has_records()
        known = Remembered(
            deletions=deletions, installations=[self._watch.latest], has_members=has_members
        )
        if known != self._in_ledger and self._ledger.add_if_possible(known):
            self._in_ledger = known

    async def _stop_on_new_settings(self, stop: asyncio.Event) -> None:
        """Set `stop` once other settings are applied. The supervisor then starts a new process."""
        await self._watch.until_changed()
        log.info("Other settings have been applied")
        # `apply` may return once this worker has left, so the ledger must have them by then.
        await self._copy_to_ledger()
        await announce_restart(self._broker)
        stop.set()

    async def _watch_inputs(self) -> None:
        while True:
            await asyncio.sleep(_INPUTS_SECONDS)
            await self._take_inputs()

    async def _take_inputs(self) -> None:
        """Have all later jobs use the installation's present catalog and rules."""
        await self._catalog.look()
        await self._segment_file.look()
        rules = await self._rules.refresh()
        self._pool.pipeline = self._pool.pipeline.with_inputs(rules=rules)

    def _take_catalog(self, catalog: Catalog) -> None:
        """Have all later jobs use this catalog."""
        self._pool.pipeline = replace(self._pool.pipeline, catalog=catalog)

    async def _sweep(self) -> None:
        """Delete, at intervals, the caches that ended workers have left on this machine."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            delete_idle_caches(self._folder.parent)
