"""Publishes the results of one partition's users, for as long as the worker's claim on it holds."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b

from aiokafka import ConsumerRecord, TopicPartition

from storage.window.pages import DayKey
from streams.installation.members import MemberTopic
from streams.kafka.broker import Topic
from streams.kafka.configs import USER_TOPICS
from streams.kafka.publisher import Outgoing, Publisher
from streams.records.log import user_hash
from streams.records.member import Member
from streams.records.results import CurrentRecord
from streams.stages.day import day_key
from streams.stages.window import Window
from streams.worker.publishing.agenda import Agenda, User
from streams.worker.publishing.due_days import DueDays
from streams.worker.publishing.results import Closing, Results, Values
from streams.worker.resources import Resources

# A transaction costs more than a record, so current records that follow closely share the next.
_SECONDS_BETWEEN_TRANSACTIONS = 1
# No further turn begins while so many drafts wait, which bounds the size of a transaction.
_MAX_DRAFTS = 256


@dataclass
class Draft:
    """What one user's turn has worked out, and is yet to be published."""

    user: User
    days: list[DayKey] = field(default_factory=list)
    """The due days that the turn took. One that failed has no closing."""
    closings: list[Closing] = field(default_factory=list)
    current: Values = field(default_factory=dict)
    """The current record and the taste. It is empty if both stay as they are."""
    arrivals: list[float] = field(default_factory=list)
    """The arrival times of the pages that are new in the current record."""


class Outlet:
    """One partition's waiting users and unpublished results, while its `Publisher` may write.

    Days get a mark in the log once they are published. Current records need none: a new outlet
    works them all out again, and publishes those that differ from what the topics hold.
    """

    def __init__(
        self,
        resources: Resources,
        partition: int,
        window: Window,
        publisher: Publisher,
        members: MemberTopic,
    ) -> None:
        self.broker, self.metrics = resources.broker, resources.metrics
        self.window = window
        self.agenda = Agenda(window.settings.live.delay_seconds)
        self.due_days = DueDays(window, self.agenda)
        self.partition = partition
        self.publisher = publisher
        self.results = Results(resources.pool, window, members)
        self._members = members.members
        self._user_ids: dict[str, str] = {}
        """The users who have days here, by the hashes under which members' changes come."""
        self._drafts: list[Draft] = []
        self._read_until: dict[TopicPartition, int] = {}
        self._next_transaction = 0.0

    async def read_topics(self) -> None:
        """Note which current records the topics hold. Call this before anything else."""
        for topic in USER_TOPICS:
            spans = await self.broker.whole(topic, self.partition)
            self._read_until |= {tp: span.end or 0 for tp, span in spans.items()}
            async for record in self.broker.records(spans):
                if await self.broker.partition_of(topic, record.key or b"") == self.partition:
                    self._note_read(topic, record)
        # A cache that was rebuilt has folded pages that are long since in a record.
        for user_id, arrivals in self.window.take_changes().items():
            since = self.agenda.user(user_id).published_at
            self.agenda.ask_for_record(user_id, [each for each in arrivals if each > since])

    async def is_overwritten(self) -> bool:
        """Say whether someone else has written current records, as a worker that slept may."""
        ends = await self.broker.end_offsets(self._read_until)
        known = self._read_until
        return any(end > max(known[tp], self.publisher.end_of(tp)) for tp, end in ends.items())

    def ask_for_all_records(self) -> None:
        for user_id in dict.fromkeys([*self.window.store.user_ids(), *self.agenda.users]):
            self._user_ids[user_hash(user_id)] = user_id
            self.agenda.ask_for_record(user_id)

    def take_changes(self) -> None:
        """Put the users whose days have changed on the agenda."""
        for user_id, arrivals in self.window.take_changes().items():
            self.agenda.ask_for_record(user_id, arrivals)

    def note_member_change(self, hashed_id: str) -> None:
        """Give a turn soon to the user with this hash, if they have days here."""
        if user_id := self._user_ids.get(hashed_id):
            self.agenda.hurry(user_id)

    def member(self, user_id: str) -> Member:
        """Return a user's record, and from now on listen for its changes while they have days."""
        if self.window.store.days_of(user_id, ""):
            self._user_ids[user_hash(user_id)] = user_id
        else:
            self._user_ids.pop(user_hash(user_id), None)
        return self._members.of(user_id)

    def add(self, draft: Draft) -> None:
        """Take a turn's draft, without its current record and taste if the topics have both."""
        if _digests(draft.current) == draft.user.digests:
            draft.current = {}
        if draft.closings or draft.current:
            self._drafts.append(draft)
        else:
            self.agenda.finish(draft.user, draft.days, time.time())

    @property
    def is_full(self) -> bool:
        return len(self._drafts) >= _MAX_DRAFTS

    @property
    def has_work(self) -> bool:
        """Whether it is time to call `publish`."""
        if self.window.erased or self.is_full or any(draft.closings for draft in self._drafts):
            return True
        return bool(self._drafts) and time.monotonic() >= self._next_transaction

    async def publish(self) -> list[Draft]:
        """Publish the drafts in one transaction, mark their days, and return the drafts.

        After a crash or a refusal before its mark, a day is still open and comes again.
        """
        erased = set(self.window.erased)
        for user_id in erased:
            self._erase(self.agenda.user(user_id))
        drafts, self._drafts = self._drafts, []
        if not await self.publisher.publish([each for d in drafts for each in _records(d)]):
            return []
        self.window.erased -= erased
        self._next_transaction = time.monotonic() + _SECONDS_BETWEEN_TRANSACTIONS
        marks = [closing.mark for draft in drafts for closing in draft.closings]
        keyed = ((mark.user_id.encode(), mark.encode()) for mark in marks)
        await self.broker.publish_all("pages", keyed, self.partition)
        for draft in drafts:
            self._note_published(draft, time.time())
        return drafts

    def _erase(self, user: User) -> None:
        """Replace all that is under way for an erased user with tombstones."""
        self.agenda.cancel(user)
        self._drafts = [draft for draft in self._drafts if draft.user is not user]
        self.agenda.ask_for_record(user.id)  # They may have read something since.
        (anew := self.agenda.user(user.id)).is_busy = True
        self._drafts.append(Draft(anew, current=dict.fromkeys(USER_TOPICS if user.digests else ())))

    def _note_published(self, draft: Draft, now: float) -> None:
        """Bring the user's entry and the metrics up to date."""
        if draft.current:
            draft.user.digests = _digests(draft.current)
        if draft.current.get("current"):
            draft.user.published_at = now
            for arrival in draft.arrivals:
                self.metrics.page_to_current.observe(now - arrival)
        for _, mark, due_at in draft.closings:
            if not mark.settings_version:
                self.metrics.days_held.inc()
            elif due_at is not None:
                self.metrics.close_to_publish.observe(now - due_at)

    def _note_read(self, topic: Topic, record: ConsumerRecord) -> None:
        """Note a record that the topic holds, and whether its user has been erased since."""
        user = self.agenda.user((record.key or b"").decode(errors="replace"))
        user.digests.pop(topic, None)
        user.digests |= _digests({topic: record.value})
        if not record.value or (topic != "current" and "current" in user.digests):
            return  # A taste goes by its current record, which is read first.
        user.published_at = record.timestamp / 1000
        if self._is_erased(user.id, record.value):
            self.window.erased.add(user.id)
        else:
            self.window.erased.discard(user.id)

    def _is_erased(self, user_id: str, record: bytes) -> bool:
        """Say whether the user was erased, unless `record` is a current record of later pages."""
        if (erased_until := self.window.store.forgotten_until(user_hash(user_id))) <= 0:
            return False
        with suppress(ValueError):
            return CurrentRecord.model_validate_json(record).as_of.timestamp() <= erased_until
        return True


def _records(draft: Draft) -> list[Outgoing]:
    by_key = {str(day_key(closing.mark)): closing.values for closing in draft.closings}
    return [
        Outgoing(topic, key.encode(), value)
        for key, values in [*by_key.items(), (draft.user.id, draft.current)]
        for topic, value in values.items()
    ]


def _digests(values: Values) -> dict[Topic, bytes]:
    return {topic: blake2b(v, digest_size=16).digest() for topic, v in values.items() if v}
