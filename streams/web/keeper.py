"""The one writer of the web process's database: it follows the topics, expires and erases."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from aiokafka import ConsumerRecord, TopicPartition

from storage.database import delete_database
from storage.errors import StorageError
from storage.pages import DayKey
from storage.results import KINDS, Kind
from streams.archive import Archive
from streams.catalog import read_catalog
from streams.errors import AshiatoError
from streams.kafka.broker import Broker, Span
from streams.kafka.reconnect import keep_connected
from streams.logs import fields
from streams.records.results import Profile, Recommendation
from streams.settings import Settings
from streams.user_files import stamp

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_TICK_SECONDS = 0.25
_BATCH_RECORDS = 200
# Kafka keeps a tombstone for a day. After a longer absence, one may have been missed.
_MAX_ABSENCE_SECONDS = 20 * 3600
# Writing the file anew may take at most this share of the time.
_SCRUB_SHARE = 0.02
_CAUGHT_UP = "last time that the topics had been read to their ends"


class Keeper:
    def __init__(self, settings: Settings, path: Path) -> None:
        self.broker: Broker | None = None
        """While there is a connection."""
        self._settings, self._path = settings, path
        self._thread = ThreadPoolExecutor(1)
        self._archive = self._thread.submit(Archive.open, path).result()
        self._thread.submit(self._archive.expire, settings.retention_seconds).result()
        self._catalog_stamp: object = None
        self._next_scrub = 0.0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            if self._settings.kafka.bootstrap:
                tasks.create_task(keep_connected(self._settings, self._follow))
            while True:
                await self._write(self._look_after)
                await asyncio.sleep(4 * _TICK_SECONDS)

    async def days_of(self, user_id: str) -> list[str]:
        keys = await self._write(lambda: self._archive.results.keys("user_id = ?", user_id))
        return [key.day for key in keys]

    async def forget(self, user_id: str) -> None:
        await self._write(lambda: self._archive.forget(user_id))

    async def _write(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _look_after(self) -> None:
        if not self._path.exists():
            log.warning("The database is gone, and is made anew")
            self._archive.close()
            delete_database(self._path)
            self._archive, self._catalog_stamp = Archive.open(self._path), None
        self._archive.expire(self._settings.retention_seconds)
        if (start := time.monotonic()) >= self._next_scrub:
            with suppress(StorageError):  # A long export is reading; the next call tries again.
                self._archive.scrub()
            self._next_scrub = start + (time.monotonic() - start) / _SCRUB_SHARE
        catalog = self._settings.catalog
        if catalog and (seen := stamp(catalog)) != self._catalog_stamp:
            self._catalog_stamp = seen
            try:
                self._archive.put_catalog(read_catalog(catalog, self._settings.day.timezone))
            except AshiatoError as error:
                log.error("The catalog is broken", extra=fields(cause=error))

    async def _follow(self, broker: Broker) -> None:
        self.broker = broker
        try:
            if not await self._can_resume(broker):
                log.info("Rebuilding the database from the topics")
                await self._write(self._start_over)
            while True:
                await self._catch_up(broker)
                await asyncio.sleep(_TICK_SECONDS)
        finally:
            self.broker = None

    async def _can_resume(self, broker: Broker) -> bool:
        results = self._archive.results
        positions = await self._write(results.positions)
        if not positions:
            return True
        if time.time() - (await self._write(lambda: results.moment(_CAUGHT_UP)) or 0) > (
            _MAX_ABSENCE_SECONDS
        ):
            return False
        # Compaction may have taken some of the last records that were read, but hardly all.
        ends = await self._ends(broker)
        places = {TopicPartition(*place): position for place, position in positions.items()}
        if any(offset >= ends.get(tp, 0) for tp, (offset, _) in places.items()):
            return False
        for tp, position in places.items():
            if await broker.has_record(tp, *position):
                return True
        return False

    def _start_over(self) -> None:
        """What `run --db` stored stays."""
        results = self._archive.results
        with results.transaction():
            self._archive.delete(results.keys("is_followed"))
            results.clear_positions()

    async def _ends(self, broker: Broker) -> dict[TopicPartition, int]:
        return await broker.end_offsets([tp for k in KINDS for tp in await broker.partitions(k)])

    async def _catch_up(self, broker: Broker) -> None:
        archive, started = self._archive, time.time()
        positions = await self._write(lambda: self._archive.results.positions())
        ends, spans = await self._ends(broker), {}
        for tp, first in (await broker.start_offsets(ends)).items():
            if (start := max(first, positions.get(tp, (-1, 0))[0] + 1)) < ends[tp]:
                spans[tp] = Span(start, ends[tp])
        batch: list[ConsumerRecord] = []
        if spans:
            async with broker.read(spans) as records:
                async for record in records:
                    batch.append(record)
                    if len(batch) == _BATCH_RECORDS:
                        await self._write(lambda: self._store(archive, batch, None))
        await self._write(lambda: self._store(archive, batch, started))

    def _store(self, archive: Archive, batch: list[ConsumerRecord], whole_at: float | None) -> None:
        """Empties `batch`. Records and positions go in one transaction."""
        if archive is self._archive:  # Else the file was lost, and the next round starts over.
            with archive.results.transaction():
                for record in batch:
                    self._apply(record)
                archive.results.set_positions(
                    (each.topic, each.partition, each.offset, each.timestamp / 1000)
                    for each in batch
                )
                last = archive.results.moment(_CAUGHT_UP)
                if last is None or (whole_at and whole_at - last > 60):
                    archive.results.set_moment(_CAUGHT_UP, whole_at or time.time())
        batch.clear()

    def _apply(self, record: ConsumerRecord) -> None:
        kind: Kind = "profiles" if record.topic.endswith("profiles") else "recommendations"
        if record.value is None:
            user_id, _, day = (record.key or b"").decode(errors="replace").rpartition("/")
            return self._archive.delete([DayKey(user_id, day)], [kind])
        try:
            model = Profile if kind == "profiles" else Recommendation
            result = model.model_validate_json(record.value)
        except ValueError:
            place = fields(topic=record.topic, partition=record.partition, offset=record.offset)
            return log.warning("Passed over a stray record", extra=place)
        return self._archive.put(result, record.timestamp / 1000)
