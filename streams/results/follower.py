"""Reads the topics of results into the web service's database."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from math import inf

from aiokafka import ConsumerRecord, TopicPartition

from storage.results.records import FOLLOWED
from storage.window.pages import DayKey
from streams.installation.members import MemberTopic
from streams.kafka.broker import Broker, Span, Topic
from streams.kafka.configs import DAY_TOPICS, MAX_ABSENCE_SECONDS, RESULTS
from streams.logs import fields
from streams.records.digest import digest
from streams.records.kinds import RESULT_KINDS, USER_KINDS, ResultKind
from streams.records.results import CurrentRecord
from streams.records.taste import Taste
from streams.results.database import ResultsDatabase, Write

log = logging.getLogger(__name__)

# The pause between two looks at the ends of the topics
_TICK_SECONDS = 0.25
# One transaction stores at most this many records, so that other writes need not wait long.
_BATCH_RECORDS = 200
# This names a row of the table `moments`. It is renewed only now and then, to spare idle writes.
_CAUGHT_UP = "last time that the topics had been read to their ends"
_CAUGHT_UP_RENEWAL_SECONDS = 60


class Follower:
    """Copies one broker's results into one file, which it touches only through `write`."""

    def __init__(
        self,
        broker: Broker,
        database: ResultsDatabase,
        write: Write,
        topics: Collection[Topic] = RESULTS,
    ) -> None:
        self._broker, self._database, self._write = broker, database, write
        self._results = database.results
        self._kinds = {broker.name(k.topic): k for k in RESULT_KINDS if k.topic in topics}
        self._reader = digest(*(kind.model.model_json_schema() for kind in RESULT_KINDS))
        """It names the records that this release can read."""
        has_days = not set(topics).isdisjoint(DAY_TOPICS)
        self.members = MemberTopic(broker, database.members, write) if has_days else None
        """A service for ad servers does without, since workers delete what it must not show."""

    async def run(
        self, on_caught_up: Callable[[float], None], on_emptied: Callable[[], None]
    ) -> None:
        """Follow the topics, and return if they were made anew or a tombstone may have been missed.

        `on_caught_up` is given the time up to which the file has all of their records.
        """
        stored = await self._write(self._results.positions)
        positions = {TopicPartition(*place): position for place, position in stored.items()}
        if positions and not await self._can_resume(positions):
            log.info("Rebuilding the database from the topics")
            on_emptied()
            await self._write(self._start_over)
            positions = {}
        # Past the last record there may be offsets without one, which are not read twice.
        next_offsets = {tp: offset + 1 for tp, (offset, _) in positions.items()}
        if not positions:
            await self._write(lambda: self._database.set_rebuilding(is_rebuilding=True))
        has_caught_up, last_round_seconds = False, inf
        started = time.time()
        while True:
            if time.time() - started > MAX_ABSENCE_SECONDS:  # The process or its machine slept.
                return
            started, ends = time.time(), await self._ends()
            if any(end < next_offsets.get(tp, 0) for tp, end in ends.items()):
                return
            firsts = await self._broker.start_offsets(ends)
            spans = {tp: Span(max(firsts[tp], next_offsets.get(tp, 0)), ends[tp]) for tp in ends}
            unread = {tp: span for tp, span in spans.items() if span.start < ends[tp]}
            await self._read(unread, started)
            next_offsets = ends
            if not has_caught_up:
                # A user may have been erased while the backlog was read. So read on until nothing
                # is left, or, under steady traffic, until the rounds get no shorter.
                round_seconds = time.time() - started
                if unread and round_seconds < last_round_seconds:
                    last_round_seconds = round_seconds
                    continue
                await self._write(lambda: self._database.set_rebuilding(is_rebuilding=False))
                has_caught_up = True
            on_caught_up(started)
            await asyncio.sleep(_TICK_SECONDS)

    async def once(self) -> None:
        """Read the topics to their present ends, into an empty file."""
        ends = await self._ends()
        await self._read({tp: Span(0, end) for tp, end in ends.items()}, time.time())

    async def _can_resume(self, positions: dict[TopicPartition, tuple[int, float]]) -> bool:
        """Tell whether these are still the topics that were read, and no tombstone was missed."""
        if await self._write(self._results.readers_that_passed_over) - {self._reader}:
            return False  # This release may be able to read what another could not.
        caught_up = await self._write(lambda: self._results.moment(_CAUGHT_UP))
        if time.time() - (caught_up or 0) > MAX_ABSENCE_SECONDS:
            return False
        # Compaction may have taken some of the last records that were read, but hardly all.
        ends = await self._ends()
        if any(offset >= ends.get(tp, 0) for tp, (offset, _) in positions.items()):
            return False
        for tp, position in positions.items():
            if await self._broker.has_record(tp, *position):
                return True
        return False

    def _start_over(self) -> None:
        """Delete all that was followed. What `run --db` wrote stays."""
        with self._results.transaction():
            self._database.delete(self._results.day_keys(FOLLOWED))
            self._database.delete_current(FOLLOWED)
            self._results.clear_positions()

    async def _ends(self) -> dict[TopicPartition, int]:
        topics = [kind.topic for kind in self._kinds.values()]
        partitions = [tp for topic in topics for tp in await self._broker.partitions(topic)]
        return await self._broker.end_offsets(partitions)

    async def _read(self, spans: dict[TopicPartition, Span], started: float) -> None:
        """Store the records in these spans, which were the topics' ends at the time `started`."""
        if self.members:  # So no result is ever newer than the consent that the file knows.
            await self.members.refresh()
        async for batch in self._broker.batches(spans, _BATCH_RECORDS):
            await self._write(partial(self._store, batch, None))
        await self._write(partial(self._store, [], started))

    def _store(self, batch: list[ConsumerRecord], complete_at: float | None) -> None:
        """Store records and their positions in one transaction.

        `complete_at` is given at the end of a round: the file then has all that the topics held at
        that time.
        """
        with self._results.transaction():
            for record in batch:
                self._apply(record)
            self._results.set_positions(
                (each.topic, each.partition, each.offset, each.timestamp / 1000) for each in batch
            )
            last = self._results.moment(_CAUGHT_UP)
            if last is None or (complete_at and complete_at - last > _CAUGHT_UP_RENEWAL_SECONDS):
                self._results.set_moment(_CAUGHT_UP, complete_at or time.time())

    def _apply(self, record: ConsumerRecord) -> None:
        """Store one record, or obey one tombstone. A record that cannot be read is counted."""
        kind, arrived_at = self._kinds[record.topic], record.timestamp / 1000
        if record.value is None:
            return self._delete(kind, (record.key or b"").decode(errors="replace"))
        try:
            result = kind.model.model_validate_json(record.value)
        except ValueError:
            if not (is_newer := _is_newer(record.value, kind)):
                place = fields(topic=record.topic, partition=record.partition, offset=record.offset)
                log.warning("Passed over a stray record", extra=place)
            return self._results.pass_over(self._reader, arrived_at, is_newer=is_newer)
        if isinstance(result, CurrentRecord | Taste):
            return self._database.put_followed_current(result, arrived_at)
        return self._database.put(result, arrived_at)

    def _delete(self, kind: ResultKind, key: str) -> None:
        if kind in USER_KINDS:
            # The other topic may be further on, so each tombstone holds for its own kind alone.
            self._database.delete_current("user_id = ?", key, tables=[kind.table])
        else:
            user_id, _, day = key.rpartition("/")
            self._database.delete([DayKey(user_id, day)], [kind])


def _is_newer(value: bytes, kind: ResultKind) -> bool:
    """Tell whether a record has a higher `schema` than this release writes."""
    known = kind.model.model_fields["schema_version"].default
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return bool(json.loads(value)["schema"] > known)
    return False
