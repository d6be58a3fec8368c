"""Keeps the web service's outcomes up to date, and makes its reports."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from storage.errors import BusyError
from storage.results.caches import mark_cache
from streams.errors import AshiatoError
from streams.kafka.broker import Broker
from streams.logs import fields
from streams.pool.on_demand import OnDemand
from streams.records.outcome import Outcome
from streams.records.report import Report
from streams.results.connection import Connection
from streams.results.database import ResultsDatabase, Write
from streams.results.outcomes.file_filter import filter_of_file
from streams.results.outcomes.following import OutcomeFollower
from streams.results.outcomes.report import DEFAULT_LIMIT, Question, make_report
from streams.results.outcomes.updating import settle_basis, update_matches, update_tallies
from streams.results.writer import Writer
from streams.waiting import wait_until

log = logging.getLogger(__name__)

# The pause between two looks at the topic
_FOLLOW_SECONDS = 1
# A user's tally is made whole each time, so it pays to let their outcomes gather this long.
_TALLY_SECONDS = 5
# Tallying may take at most this share of the time, unless a report waits for it.
_TALLY_SHARE = 0.1
# Matching needs the model, and is done this often unless a report asks for it.
_MATCH_SECONDS = 300
# A report waits so long for the topic, and so long for the matches of up to so many users.
_CATCH_UP_SECONDS = 10
_MATCH_WAIT_SECONDS = 30
_MATCH_WAIT_USERS = 100


class UnreadOutcomesError(BusyError):
    """The service has not read the topic of outcomes, and may hold erased ones."""


class OutcomeKeeper:
    """The web service's outcomes: those of the topic, or without a broker the posted ones."""

    def __init__(self, writer: Writer, connection: Connection, jobs: OnDemand) -> None:
        self._writer, self._connection, self._jobs = writer, connection, jobs
        self._has_broker = bool(connection.settings.kafka.bootstrap)
        self._follower: OutcomeFollower | None = None
        self._read_until = 0.0
        """The file has all that the topics held at this time."""
        self._matched_until = 0.0
        """Matching has been tried for all who lacked matches at this time."""
        self._wants_reading, self._wants_matches = asyncio.Event(), asyncio.Event()
        connection.followers.append(self._follow)

    async def run(self) -> None:
        """Tally and match in the background, until cancelled."""
        if not self._connection.settings.web.only_current:
            await asyncio.gather(self._keep_tallied(), self._keep_matched())

    async def store(self, outcomes: Sequence[Outcome]) -> None:
        """Store outcomes in a file that has no broker."""
        settings, path = self._connection.settings, self._writer.path

        def add(database: ResultsDatabase) -> None:
            mark_cache(path, is_one=False)
            database.outcomes.add(outcomes, filter_of_file(settings, database), is_followed=False)

        await self._writer.write(add)

    async def report(self, question: Question, limit: int | None = DEFAULT_LIMIT) -> Report:
        """Report on all outcomes that have come in by now. Raises ReportError and BusyError."""
        now = time.time()
        if self._has_broker:
            self._wants_reading.set()
            await wait_until(lambda: self._read_until >= now, _CATCH_UP_SECONDS)
            if now - self._read_until > self._connection.settings.web.max_stale_seconds:
                raise UnreadOutcomesError("the service has not yet read the outcomes")
        if unmatched := await self._writer.write(self._count_unmatched):
            asked_at = time.time()
            self._wants_matches.set()
            if unmatched <= _MATCH_WAIT_USERS:
                await wait_until(lambda: self._matched_until >= asked_at, _MATCH_WAIT_SECONDS)
        await update_tallies(*self._writer.bound())

        def read() -> Report:
            with self._writer.reading() as database:
                return make_report(database, self._connection.settings, question, limit)

        return await asyncio.to_thread(read)

    def _count_unmatched(self, database: ResultsDatabase) -> int:
        settle_basis(database, self._connection.pipeline())
        return database.outcomes.store.count_unmatched(by_default=True)

    async def _follow(self, broker: Broker) -> None:
        """Read the topic at intervals, until the connection ends."""

        async def catch_up(database: ResultsDatabase, write: Write) -> None:
            settings, started = self._connection.settings, time.time()
            follower, self._follower = self._follower, None  # After a failure, a new one starts.
            if not (follower and follower.database is database and follower.settings is settings):
                follower = OutcomeFollower(broker, settings, database, write)
            await follower.catch_up()
            self._follower, self._read_until = follower, started

        self._follower = None
        while True:
            if self._connection.has_read_installation:
                with self._writer.duty("outcomes"):
                    await catch_up(*self._writer.bound())
            await _woken(self._wants_reading, _FOLLOW_SECONDS)

    async def _keep_tallied(self) -> None:
        while True:
            started = time.monotonic()
            if not self._is_far_behind():
                with self._writer.duty("tallies"):
                    await update_tallies(*self._writer.bound())
            await asyncio.sleep(max(_TALLY_SECONDS, (time.monotonic() - started) / _TALLY_SHARE))

    async def _keep_matched(self) -> None:
        while True:
            await _woken(self._wants_matches, _MATCH_SECONDS)
            started, (database, write) = time.time(), self._writer.bound()
            try:
                with self._writer.duty("matches"):
                    if not self._is_far_behind() and await write(database.outcomes.store.users):
                        pipeline = self._connection.pipeline()
                        basis = await write(partial(settle_basis, database, pipeline))
                        await update_matches(database, basis, self._jobs.run, write)
            except (AshiatoError, ChildProcessError) as error:
                log.error("Cannot match the outcomes", extra=fields(cause=error))
            self._matched_until = started

    def _is_far_behind(self) -> bool:
        """Tell whether a backlog is being read, which would undo any work on users at once."""
        is_reading = time.time() - self._read_until > _CATCH_UP_SECONDS
        return self._has_broker and (is_reading or not self._writer.has_caught_up)


async def _woken(event: asyncio.Event, seconds: float) -> None:
    """Wait until the event is set, or for so many seconds, and then clear it."""
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    event.clear()
