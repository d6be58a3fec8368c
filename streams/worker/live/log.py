"""One partition of `current`: what it holds, and what waits to be written to it."""

import time
from contextlib import suppress
from hashlib import blake2b
from typing import NamedTuple

from aiokafka import TopicPartition

from streams.kafka.broker import Broker, Span
from streams.kafka.publisher import Outgoing, Publisher
from streams.records.log import user_hash
from streams.records.results import CurrentRecord
from streams.stages.window import Window
from streams.worker.live.agenda import Agenda, Turn

# A transaction costs more than a record, so records that follow closely on one share the next.
_SECONDS_BETWEEN_TRANSACTIONS = 1


class Draft(NamedTuple):
    turn: Turn
    record: bytes | None
    """None if the user is to have none."""
    holds_until: float
    arrivals: list[float]


class CurrentLog:
    """Valid for as long as nobody else has written to the partition."""

    def __init__(self, place: TopicPartition, window: Window, publisher: Publisher) -> None:
        self.place, self.window, self.publisher = place, window, publisher
        self.agenda = Agenda()
        self._delay = window.settings.live.delay_seconds
        self._drafts: list[Draft] = []
        self._end = 0
        self._next_transaction = 0.0
        self._is_erasing = False

    async def read(self, broker: Broker) -> None:
        """Any record may be behind, so each user gets a turn. Only those that differ go out."""
        self._end = (await broker.end_offsets([self.place]))[self.place]
        async with broker.read({self.place: Span(0, self._end)}) as records:
            async for record in records:
                key = record.key or b""
                if await broker.partition_of("current", key) == self.place.partition:
                    self._note(key.decode(errors="replace"), record.value, record.timestamp / 1000)
        # A cache that was rebuilt has folded pages that are long since in a record.
        changes, self.window.changes = self.window.changes, {}
        for user_id, arrivals in changes.items():
            since = self.agenda.turn(user_id).published_at
            self.agenda.ask(user_id, [arrival for arrival in arrivals if arrival > since])
        self.ask_all()

    def ask_all(self) -> None:
        for user_id in dict.fromkeys([*self.window.store.user_ids(), *self.agenda.turns]):
            self.agenda.ask(user_id)

    def is_valid(self, end: int) -> bool:
        return end <= max(self._end, self.publisher.end_of(self.place))

    @property
    def has_erased(self) -> bool:
        """Whether the topic has a tombstone for each forgotten user who had a record."""
        return not self.window.erased and not self._is_erasing

    def take_changes(self) -> None:
        changes, self.window.changes = self.window.changes, {}
        for user_id, arrivals in changes.items():
            self.agenda.ask(user_id, arrivals)

    def add(self, draft: Draft) -> None:
        if _digest(draft.record) == draft.turn.digest:
            self.agenda.finish(draft.turn, draft.holds_until)
        else:
            self._drafts.append(draft)

    @property
    def is_due(self) -> bool:
        is_time = time.monotonic() >= self._next_transaction
        return bool(self.window.erased or (self._drafts and is_time))

    async def publish(self) -> list[float]:
        """Returns the arrivals of the pages that are now in a record."""
        # 1. A forgotten user loses their turn, and with it what was worked out before.
        erased = [self.agenda.drop(user_id) for user_id in self.window.erased]
        records = [_outgoing(turn, None) for turn in erased if turn and turn.digest]
        for user_id in self.window.erased:
            self.agenda.ask(user_id)  # They may have read something since.
        drafts = [draft for draft in self._drafts if self.agenda.has(draft.turn)]
        records += [_outgoing(draft.turn, draft.record) for draft in drafts]
        self._drafts, self._is_erasing = [], bool(erased)
        self.window.erased.clear()
        # 2. If the broker refuses, the partition is claimed and read anew.
        if not await self.publisher.publish(records):
            return []
        self._is_erasing, now = False, time.time()
        self._next_transaction = time.monotonic() + _SECONDS_BETWEEN_TRANSACTIONS
        for turn, record, holds_until, _ in drafts:
            self._published(turn, record, now)
            self.agenda.finish(turn, holds_until)
        return [arrival for draft in drafts if draft.record for arrival in draft.arrivals]

    def _note(self, user_id: str, record: bytes | None, at: float) -> None:
        if record is None:
            self.agenda.drop(user_id)
            return
        self._published(self.agenda.turn(user_id), record, at)
        self.window.erased.discard(user_id)
        if (until := self.window.store.forgotten_until(user_hash(user_id))) > 0:
            with suppress(ValueError):
                if CurrentRecord.model_validate_json(record).as_of.timestamp() > until:
                    return
            self.window.erased.add(user_id)

    def _published(self, turn: Turn, record: bytes | None, at: float) -> None:
        turn.digest, turn.published_at = _digest(record), at
        turn.rests_until = max(turn.rests_until, at + self._delay)


def _outgoing(turn: Turn, record: bytes | None) -> Outgoing:
    return Outgoing("current", turn.user_id.encode(), record)


def _digest(record: bytes | None) -> bytes | None:
    return record and blake2b(record, digest_size=16).digest()
