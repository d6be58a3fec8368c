"""Keeps the web service's database: follows the topics into it, expires it, and mends it.

All writing happens in one thread. A damaged file that is only a cache is deleted and filled anew,
so work that was meant for the old connection is refused.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

from storage.database import delete_database
from storage.errors import BusyError, StorageError, cause_of, is_damage, is_full
from storage.results.caches import is_cache, mark_cache
from storage.results.records import FOLLOWED, WRITTEN
from storage.results.viewers import Viewer
from streams.catalog.catalog import Catalog
from streams.catalog.file_watch import CatalogFile
from streams.errors import AshiatoError
from streams.installation.members import MemberTopic
from streams.kafka.broker import Broker, Topic
from streams.logs import fields
from streams.pool.on_demand import OnDemand
from streams.records.rules import Rules
from streams.results.database import ResultsDatabase, Write
from streams.results.floor import settle_floor
from streams.results.follower import Follower
from streams.results.freshness import Freshness
from streams.results.holdout import settle_holdout
from streams.results.refreshing import refresh
from streams.results.retention import settle_retention
from streams.settings import Settings
from streams.waiting import wait_until

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Health = Literal["ok", "damaged", "full", "stalled", "rebuilding", "stale", "outdated"]

# The pause between two rounds of mending, expiring and vacuuming
_ROUND_SECONDS = 1
# The pause before the follower starts again
_RETRY_SECONDS = 2
# The pause before results are renewed again, after the pool could not start or load the model
_POOL_RETRY_SECONDS = 60
# How long an erasure waits for the follower
_CATCH_UP_SECONDS = 5
# Vacuuming may take at most this share of the time.
_VACUUM_SHARE = 0.02
_FAILURES = (sqlite3.DatabaseError, StorageError, OSError)


class Writer:
    """The one writer of the web service's database. It also opens the file for readers."""

    def __init__(self, settings: Settings, path: Path) -> None:
        self.catalog: Catalog | None = None
        """The installation's catalog, of which the file gets a copy."""
        self.rules: Rules | None = None
        """The installation's rules, of which the file gets a copy too."""
        self.member_topic: MemberTopic | None = None
        """The topic of members' records, while the file follows it."""
        self.retention_days: float | None = None
        """The installation's retention. Until it is known, the file's last record of it holds."""
        self.newer_results = 0
        """The number of results on the topics that this release cannot read."""
        self._settings = settings
        self._has_broker = bool(settings.kafka.bootstrap)
        self.has_caught_up = not self._has_broker
        """Whether it has read the topics to their ends over its present connection."""
        self._freshness = Freshness(settings.web.max_stale_seconds)
        self._lookup_connection: tuple[ResultsDatabase, ResultsDatabase] | None = None
        """The writer's connection at the time, and a read-only one that `look` opened beside it."""
        self.path = path
        self._thread = ThreadPoolExecutor(1)
        self._damaged: ResultsDatabase | None = None
        """The connection under which damage was met. Once it is replaced, the damage is gone."""
        self._is_beyond_repair = self._is_rebuilding = False
        self._failing_duties: dict[str, Health] = {}
        # Without a broker, the file itself is the catalog.
        catalog_path = None if self._has_broker else settings.catalog
        self._catalog_file = CatalogFile(catalog_path, settings)
        self._unstored_catalog: Catalog | None = None
        """It was read from that file, and waits here until the database takes it."""
        self._next_vacuum = 0.0
        self._thread.submit(self._start).result()

    @property
    def may_answer(self) -> bool:
        """Whether the file may be shown: all erasures but the very latest have reached it."""
        return self._freshness.is_fresh or not self._has_broker

    @property
    def is_stale(self) -> bool:
        """Whether it had caught up with the topics, and has since fallen too far behind."""
        return self._freshness.read_until is not None and not self._freshness.is_fresh

    @property
    def status(self) -> Health:
        """The state of the database, as /healthz tells it."""
        if self._damaged is self._database or "mend" in self._failing_duties:
            return "damaged"
        if failing := list(self._failing_duties.values()):
            return failing[0]
        if self._is_rebuilding:
            return "rebuilding"
        if self.is_stale:
            return "stale"
        return "outdated" if self.newer_results else "ok"

    async def run(self) -> None:
        """Look after the file every second, until cancelled."""
        try:
            while True:
                await asyncio.wrap_future(self._thread.submit(self._look_after))
                if self._lookup_connection and self._lookup_connection[0] is not self._database:
                    # It would keep a deleted file's bytes on the disk.
                    self._close_lookup_connection()
                await asyncio.sleep(_ROUND_SECONDS)
        finally:
            self._close_lookup_connection()
            self._thread.submit(lambda: self._database.close()).result()

    async def follow(self, broker: Broker, topics: Collection[Topic]) -> None:
        """Store the topics' results as they come, and start again after each failure to write."""
        try:
            while True:
                database, write = self.bound()
                follower = Follower(broker, database, write, topics)
                self.member_topic = follower.members
                with self.duty("follow"):
                    await follower.run(partial(self._caught_up, database), self._emptied)
                await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self.has_caught_up, self.member_topic = False, None

    async def refresh(self, jobs: OnDemand, until: float | None = None) -> bool:
        """Renew the written results that are due by `until` or now. Tell whether the pool works."""
        database, write = self.bound()
        with self.duty("refresh"):
            try:
                await refresh(database, jobs.run, _log_unmatched, write, until)
            except (AshiatoError, ChildProcessError) as error:
                _log_unmatched("", error)
                return False
        return True

    async def keep_refreshed(self, jobs: OnDemand) -> None:
        """Renew the written results whenever they are due, until cancelled."""
        while True:
            is_working = await self.refresh(jobs)
            await asyncio.sleep(_ROUND_SECONDS / 4 if is_working else _POOL_RETRY_SECONDS)

    async def put_catalog(self, catalog: Catalog) -> None:
        """Store a catalog that was uploaded. Without a broker, its days are then matched again."""
        self.catalog = catalog if self._has_broker else None
        await self.write(lambda file: file.put_catalog(catalog, renews=not self._has_broker))

    async def put_rules(self, rules: Rules) -> None:
        """Store the installation's rules without waiting for the next round."""
        self.rules = rules
        await self.write(lambda file: file.put_rules(self.rules or rules, renews=False))

    def bound(self) -> tuple[ResultsDatabase, Write]:
        """Return the writer's connection, and a `Write` that is refused once that is replaced."""
        return self._database, partial(self._write, self._database)

    async def write(self, work: Callable[[ResultsDatabase], Result]) -> Result:
        """Call `work` with the writer's own connection, in the thread that owns it."""
        return await self._write(self._database, partial(work, self._database))

    @contextmanager
    def reading(self, viewer: Viewer | None = "analyst") -> Iterator[ResultsDatabase]:
        """Open the file for reading, in any thread, without the users whom `viewer` may not see.

        Damage met there is mended in the next round.
        """
        with self._watching(), closing(ResultsDatabase.reopen(self.path, viewer)) as database:
            yield database

    def catalog_in_use(self) -> Catalog:
        """Return the installation's catalog, or else the file's. Reading that may take a while."""
        with self.reading() as database:
            return self.catalog or database.catalog()

    def rules_in_use(self) -> Rules:
        """Return the installation's rules, or else the file's."""
        with self.reading() as database:
            return self.rules or database.rules()

    def look(
        self, read: Callable[[ResultsDatabase], Result], *, by_analyst: bool = False
    ) -> Result:
        """Call `read` with ad delivery's connection, which stays open to spare a look-up that time.

        Only the event loop may call this, and only for a query or two.
        """
        if by_analyst:
            with self.reading() as database:
                return read(database)
        with self._watching():
            if self._lookup_connection is None or self._lookup_connection[0] is not self._database:
                self._close_lookup_connection()
                self._lookup_connection = self._database, ResultsDatabase.reopen(self.path, "ads")
            return read(self._lookup_connection[1])

    def _close_lookup_connection(self) -> None:
        if self._lookup_connection:
            self._lookup_connection[1].close()
        self._lookup_connection = None

    async def forget(self, user_id: str) -> None:
        """Erase a user from the file.

        After an UnfinishedErasureError, the writer's own rounds go on until no trace is left.
        """
        # Wait for the topics' present ends, so that no record on its way brings the user back.
        now = time.time()
        await wait_until(lambda: (self._freshness.read_until or now) >= now, _CATCH_UP_SECONDS)

        def erase(database: ResultsDatabase) -> None:
            with self._freshness.vacuuming():
                database.forget(user_id)

        await self.write(erase)

    async def _write(self, database: ResultsDatabase, work: Callable[[], Result]) -> Result:
        """Do `work` in the writer's thread. Raises BusyError if `database` has been replaced."""

        def checked() -> Result:
            if database is not self._database or "mend" in self._failing_duties:
                raise BusyError("the database is being made anew")
            with self._watching():
                return work()

        return await asyncio.wrap_future(self._thread.submit(checked))

    def _caught_up(self, database: ResultsDatabase, read_until: float) -> None:
        self._recover("follow")
        if database is self._database:
            self._is_rebuilding, self.has_caught_up = False, True
            self._freshness.read_until = read_until

    def _emptied(self) -> None:
        self._is_rebuilding, self.has_caught_up = self._has_broker, not self._has_broker
        self._freshness.read_until = None

    # Failures

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """Note any damage that the block meets, and let the error go on."""
        database = self._database
        try:
            yield
        except _FAILURES as error:
            if is_damage(error) and database is self._database:
                self._damaged = database
            raise

    @contextmanager
    def duty(self, name: str) -> Iterator[None]:
        """Catch a failure to write in the block, which its caller tries again later.

        `status` shows the failure until the duty of this name succeeds. The log is told once.
        """
        try:
            with self._watching():
                yield
        except BusyError:
            pass
        except _FAILURES as error:
            if isinstance(error, TimeoutError):  # This comes from the broker, not the file.
                raise
            if not is_damage(error):
                if not self._failing_duties:
                    log.error("Cannot write to the database", extra=fields(cause=cause_of(error)))
                self._failing_duties[name] = "full" if is_full(error) else "stalled"
        else:
            self._recover(name)

    def _recover(self, duty: str) -> None:
        if self._failing_duties.pop(duty, None) and not self._failing_duties:
            log.info("Writing to the database again")

    # In the writer's thread

    def _start(self) -> None:
        """Open the file, or rebuild it if it is a damaged cache. Any other fault is raised."""
        try:
            self._open()
        except _FAILURES as error:
            if not is_damage(error):
                raise
            if not self._can_rebuild():
                raise StorageError(self._no_repair()) from error
            self._make_anew("The database is damaged, and is rebuilt from the topics")
        self._look_after()

    def _open(self) -> None:
        database = ResultsDatabase.open(self.path)
        try:
            if note := settle_retention(database, self.path, self._settings):
                log.warning("%s", note)
            with database.results.transaction():  # With a broker, workers see to the others.
                database.current.renew_tasteless(WRITTEN if self._has_broker else "true")
            if self._has_broker:
                mark_cache(self.path, is_one=is_cache(self.path))
            else:
                settle_floor(database, self._settings)
                settle_holdout(database, self._settings)
        except BaseException:
            database.close()
            raise
        self._database = database

    def _can_rebuild(self) -> bool:
        return self._has_broker and is_cache(self.path)

    def _no_repair(self) -> str:
        return (
            f"{self.path} is damaged or is not a database, and may hold what no topic has, "
            "so it is left alone: restore it, or move it away and store its contents again"
        )

    def _make_anew(self, why: str) -> None:
        log.warning(why)
        self._emptied()
        self._is_beyond_repair = False
        delete_database(self.path)
        self._open()

    def _look_after(self) -> None:
        """Do one round of mending, expiring, vacuuming, and storing the catalog and the rules."""
        with self.duty("mend"):
            self._mend()
        if "mend" in self._failing_duties:
            return
        with self.duty("expire"):
            self._expire()
        if (start := time.monotonic()) >= self._next_vacuum:
            with self.duty("vacuum"):
                if self._database.needs_vacuum:
                    with self._freshness.vacuuming():
                        self._database.vacuum()
            self._next_vacuum = start + (time.monotonic() - start) / _VACUUM_SHARE
        with self.duty("catalog"):
            self._store_catalog()
            if self.rules:
                self._database.put_rules(self.rules, renews=False)

    def _mend(self) -> None:
        """Make the file anew if it is gone, or if it is damaged and only a cache."""
        if "mend" in self._failing_duties:
            return self._open()  # The old file has gone, and there was no room for the new one.
        if not self.path.exists():
            why = "The database is gone, and is made anew"
        elif self._damaged is not self._database or self._is_beyond_repair:
            return None
        elif self._can_rebuild():
            why = "The database is damaged, and is rebuilt from the topics"
        else:
            log.error("%s", self._no_repair())
            self._is_beyond_repair = True
            return None
        self._database.close()
        return self._make_anew(why)

    def _expire(self) -> None:
        """Record the installation's retention, and delete what has expired."""
        database, days = self._database, self.retention_days
        if days is not None and days != database.results.retention_days(FOLLOWED):
            database.results.set_retention(days, FOLLOWED)
        database.expire()
        newer = database.results.newer_results()
        if newer and not self.newer_results:
            log.error("Results of a newer schema wait on the topics: upgrade ashiato to read them")
        self.newer_results = newer

    def _store_catalog(self) -> None:
        """Store the catalog of the setting's file or of the installation, if it has changed."""
        database, file = self._database, self._catalog_file
        self._unstored_catalog = file.if_changed() or self._unstored_catalog
        if self._unstored_catalog and file.replaces(
            self._unstored_catalog, *database.catalog_head()
        ):
            database.put_catalog(self._unstored_catalog)
        self._unstored_catalog = None
        if self.catalog:
            database.put_catalog(self.catalog, renews=False)


def _log_unmatched(_user_id: str, error: Exception) -> None:
    """Log a failure to match. The log names no user."""
    log.error("Cannot match the days again", extra=fields(cause=error))
