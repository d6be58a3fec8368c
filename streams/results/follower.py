"""Reads the topics of results into the web service's database."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiokafka import ConsumerRecord, TopicPartition

from storage.results.records import KINDS, ResultKind
from storage.window.pages import DayKey
from streams.kafka.broker import Broker, Span
from streams.logs import fields
from streams.records.digest import digest
from streams.records.results import Profile, Recommendation
from streams.results.database import ResultsDatabase

log = logging.getLogger(__name__)

MODELS: dict[ResultKind, type[Profile | Recommendation]] = {
    "profiles": Profile,
    "recommendations": Recommendation,
}
_TICK_SECONDS = 0.25
_BATCH_RECORDS = 200
# Kafka keeps a tombstone for a day. After a longer absence, one may have been missed.
_MAX_ABSENCE_SECONDS = 20 * 3600
_CAUGHT_UP = "last time that the topics had been read to their ends"

Write = Callable[[Callable[[], Any]], Awaitable[Any]]


class Follower:
    """Of one broker into one file. It touches the file only through `write`."""

    def __init__(self, broker: Broker, database: ResultsDatabase, write: Write) -> None:
        self._broker, self._database, self._write = broker, database, write
        self._results = database.results
        self._reader = digest(*(model.model_json_schema() for model in MODELS.values()))
        """Changes with the records that this release can read."""

    async def run(self, on_caught_up: Callable[[], None]) -> None:
        """Returns if the topics turn out to have been made anew."""
        if not await self._can_resume():
            log.info("Rebuilding the database from the topics")
            await self._write(self._start_over)
        positions = await self._write(self._results.positions)
        # Past the last record there may be offsets without one, which are not read twice.
        read = {TopicPartition(*place): offset + 1 for place, (offset, _) in positions.items()}
        while True:
            started, ends = time.time(), await self._ends()
            if any(end < read.get(tp, 0) for tp, end in ends.items()):
                return
            firsts = await self._broker.start_offsets(ends)
            spans = {tp: Span(max(firsts[tp], read.get(tp, 0)), ends[tp]) for tp in ends}
            await self._read({tp: s for tp, s in spans.items() if s.start < ends[tp]}, started)
            read = ends
            on_caught_up()
            await asyncio.sleep(_TICK_SECONDS)

    async def _can_resume(self) -> bool:
        positions = await self._write(self._results.positions)
        if not positions:
            return True
        if await self._write(self._results.readers_that_passed_over) - {self._reader}:
            return False  # This release may be able to read what another could not.
        caught_up = await self._write(lambda: self._results.moment(_CAUGHT_UP))
        if time.time() - (caught_up or 0) > _MAX_ABSENCE_SECONDS:
            return False
        # Compaction may have taken some of the last records that were read, but hardly all.
        ends = await self._ends()
        places = {TopicPartition(*place): position for place, position in positions.items()}
        if any(offset >= ends.get(tp, 0) for tp, (offset, _) in places.items()):
            return False
        for tp, position in places.items():
            if await self._broker.has_record(tp, *position):
                return True
        return False

    def _start_over(self) -> None:
        """What `run --db` stored stays."""
        with self._results.transaction():
            self._database.delete(self._results.day_keys("is_followed"))
            self._results.clear_positions()

    async def _ends(self) -> dict[TopicPartition, int]:
        partitions = [tp for kind in KINDS for tp in await self._broker.partitions(kind)]
        return await self._broker.end_offsets(partitions)

    async def _read(self, spans: dict[TopicPartition, Span], started: float) -> None:
        batch: list[ConsumerRecord] = []
        if spans:
            async with self._broker.read(spans) as records:
                async for record in records:
                    batch.append(record)
                    if len(batch) == _BATCH_RECORDS:
                        await self._write(lambda: self._store(batch, None))
        await self._write(lambda: self._store(batch, started))

    def _store(self, batch: list[ConsumerRecord], whole_at: float | None) -> None:
        """Empties `batch`. Records and positions go in one transaction."""
        with self._results.transaction():
            for record in batch:
                self._apply(record)
            self._results.set_positions(
                (each.topic, each.partition, each.offset, each.timestamp / 1000) for each in batch
            )
            last = self._results.moment(_CAUGHT_UP)
            if last is None or (whole_at and whole_at - last > 60):
                self._results.set_moment(_CAUGHT_UP, whole_at or time.time())
        batch.clear()

    def _apply(self, record: ConsumerRecord) -> None:
        kind: ResultKind = "profiles" if record.topic.endswith("profiles") else "recommendations"
        if record.value is None:
            user_id, _, day = (record.key or b"").decode(errors="replace").rpartition("/")
            return self._database.delete([DayKey(user_id, day)], [kind])
        try:
            result = MODELS[kind].model_validate_json(record.value)
        except ValueError:
            is_newer = _is_newer(record.value, kind)
            if not is_newer:
                place = fields(topic=record.topic, partition=record.partition, offset=record.offset)
                log.warning("Passed over a stray record", extra=place)
            return self._results.pass_over(self._reader, record.timestamp / 1000, is_newer=is_newer)
        return self._database.put(result, record.timestamp / 1000)


def _is_newer(value: bytes, kind: ResultKind) -> bool:
    known = MODELS[kind].model_fields["schema_version"].default
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return bool(json.loads(value)["schema"] > known)
    return False
