"""Reads the topic `outcomes` into a database, without what is erased or lacks consent."""

import json
import time
from contextlib import suppress
from functools import partial
from math import inf

from aiokafka import ConsumerRecord

from streams.errors import RejectedError
from streams.installation.forgotten import Forgotten
from streams.installation.members import MemberTopic
from streams.kafka.broker import Broker, Span
from streams.records.digest import digest
from streams.records.installation import Deletions
from streams.records.outcome import parse_outcome
from streams.results.database import ResultsDatabase, Write
from streams.settings import Settings
from streams.stages.outcome_filter import OutcomeFilter

# One transaction stores at most this many outcomes, so that other writes need not wait long.
_BATCH_RECORDS = 5000
# These name values in the store's state.
_POSITIONS = "offset and time of the last record that was read, by partition"
_READING = "name of the topic, and the settings under which it was read"

Positions = dict[int, tuple[int, float]]


class OutcomeFollower:
    """Copies one broker's outcomes into one file, which it touches only through `write`."""

    def __init__(
        self, broker: Broker, settings: Settings, database: ResultsDatabase, write: Write
    ) -> None:
        """`settings` must have the installation's shared values."""
        self.settings, self.database = settings, database
        self._broker, self._write = broker, write
        self._forgotten = Forgotten(broker)
        self._members = MemberTopic(broker, database.members, write, mends=False)
        self._obeyed = Deletions()
        """The file has nothing that these cover."""
        self._next: dict[int, int] | None = None
        """Each partition's next offset, once the stored positions have been checked."""

    async def catch_up(self) -> None:
        """Read the topic to its present end, and obey all erasures and members until now."""
        if not await self._broker.has_topic("outcomes"):  # No worker has run since the upgrade.
            return
        ends = await self._broker.end_offsets(await self._broker.partitions("outcomes"))
        if self._next is None or any(ends[tp] < self._next.get(tp.partition, 0) for tp in ends):
            self._next = await self._resumed()
        unread = {tp: Span(self._next.get(tp.partition, 0), end) for tp, end in ends.items()}
        unread = {tp: span for tp, span in unread.items() if span.start != span.end}
        async for batch in self._broker.batches(unread, _BATCH_RECORDS):
            await self._take(batch)
        await self._take([])  # Erasures and members count even if no outcome has come.
        self._next = {tp.partition: end for tp, end in ends.items()}

    def filter(self) -> OutcomeFilter:
        """Return what decides now whether an outcome is kept."""
        deletions, settings = self._forgotten.deletions, self.settings
        expired_until = max(deletions.expired_until, time.time() - settings.retention_seconds)
        return OutcomeFilter(
            deletions.model_copy(update={"expired_until": expired_until}),
            self.database.members.of_hash,
            settings.privacy.require_consent,
        )

    async def _resumed(self) -> dict[int, int]:
        """Return the offsets to go on from. If the file is of another topic, empty it first."""
        store, settings = self.database.outcomes.store, self.settings
        topic = self._broker.name("outcomes")
        reading = digest(topic, settings.day.timezone, settings.privacy.require_consent)
        positions = await self._write(self._positions)
        is_same = reading == await self._write(partial(store.state, _READING))
        if is_same and await self._has_records(positions):
            return {partition: offset + 1 for partition, (offset, _) in positions.items()}

        def start_over() -> None:
            with self.database.results.transaction():
                self.database.outcomes.delete_until(inf, is_followed=True)
                self.database.outcomes.settle_timezone(settings)
                store.change_state(_POSITIONS, "{}")
                store.change_state(_READING, reading)

        await self._write(start_over)
        return {}

    async def _has_records(self, positions: Positions) -> bool:
        """Tell whether the topic has the last records that were read, unless they have expired."""
        starts = await self._broker.start_offsets(await self._broker.partitions("outcomes"))
        partitions = {tp.partition: tp for tp in starts}
        for partition, (offset, at) in positions.items():
            if (tp := partitions.get(partition)) is None:
                return False
            if offset >= starts[tp] and not await self._broker.has_record(tp, offset, at):
                return False
        return True

    async def _take(self, batch: list[ConsumerRecord]) -> None:
        """Store a batch. The lists are read after it, so they have all that came before it."""
        deletions = await self._forgotten.refresh()
        await self._members.refresh()
        if batch or deletions is not self._obeyed:
            await self._write(partial(self._store, batch, deletions))
            self._obeyed = deletions

    def _store(self, batch: list[ConsumerRecord], deletions: Deletions) -> None:
        """Store records and their positions in one transaction. A worker names the bad ones."""
        database, outcomes, timezone = self.database, [], self.settings.day.timezone
        for record in batch:
            with suppress(RejectedError):
                outcomes.append(
                    parse_outcome(record.value or b"", timezone, record.timestamp / 1000)
                )
        with database.results.transaction():
            if deletions is not self._obeyed:
                database.outcomes.erase(self._obeyed.lacking(deletions.users))
                database.outcomes.delete_until(deletions.expired_until, is_followed=True)
            database.outcomes.add(outcomes, self.filter(), is_followed=True)
            read = {each.partition: (each.offset, each.timestamp / 1000) for each in batch}
            database.outcomes.store.change_state(_POSITIONS, json.dumps(self._positions() | read))

    def _positions(self) -> Positions:
        stored = json.loads(self.database.outcomes.store.state(_POSITIONS) or "{}")
        return {int(partition): (offset, at) for partition, (offset, at) in stored.items()}
