"""The agenda of one partition: what is due for each user, and whose turn is next."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from math import inf

from storage.window.pages import DayKey
from streams.kafka.broker import Topic


class Queue(Enum):
    """The reasons for which a user waits for a turn."""

    CLOSING = auto()
    """Some of their days are due, or their record as a member has changed."""
    BROWSING = auto()
    """Their current record lacks new pages."""
    OUTDATED = auto()
    """Their current record may be behind for another reason, such as a new catalog."""


@dataclass(slots=True, eq=False)
class User:
    """A user's entry on the agenda. Times are in epoch seconds."""

    id: str
    due_days: set[DayKey] = field(default_factory=set)
    """The days that are waiting to be published, or are being published."""
    arrivals: list[float] = field(default_factory=list)
    """The arrival times of the pages that wait for a current record."""
    digests: dict[Topic, bytes] = field(default_factory=dict)
    """The hash of the user's last record on each topic that is keyed by user."""
    published_at: float = 0
    holds_until: float = inf
    """When the current record changes by itself: a day expires, or a campaign starts or ends."""
    rests_until: float = 0
    """After a large day, the user gets no turn before this time, unless a command waits for it."""
    is_busy: bool = False
    """Whether a turn has begun whose results are not yet published."""
    turn: asyncio.Task[None] | None = None


class Agenda:
    """The users of one partition, in queues by the time since which they have waited.

    However many pages come while a user waits, they get one turn. So a backlog thins out.
    """

    def __init__(self, delay_seconds: float) -> None:
        """Keep each user's current records at least `delay_seconds` apart."""
        self.users: dict[str, User] = {}
        self._delay_seconds = delay_seconds
        self._queues: dict[Queue, dict[str, User]] = {queue: {} for queue in Queue}
        self._next_change = inf

    @property
    def records_waiting(self) -> int:
        return len(self._queues[Queue.BROWSING]) + len(self._queues[Queue.OUTDATED])

    def user(self, user_id: str) -> User:
        """Return the user's entry, which is made if there is none."""
        return self.users.get(user_id) or self.users.setdefault(user_id, User(user_id))

    def ask_to_close(self, key: DayKey) -> None:
        user = self._queues[Queue.CLOSING][key.user_id] = self.user(key.user_id)
        user.due_days.add(key)

    def hurry(self, user_id: str) -> None:
        """Give the user a turn ahead of those who wait only for a current record."""
        self.ask_for_record(user_id)
        self._queues[Queue.CLOSING][user_id] = self.users[user_id]

    def ask_for_record(self, user_id: str, arrivals: Iterable[float] = ()) -> None:
        """Have the user's current record worked out again, for pages with these arrival times."""
        user = self.user(user_id)
        user.arrivals += arrivals
        if user.arrivals:
            self._queues[Queue.OUTDATED].pop(user_id, None)
        self._queues[Queue.BROWSING if user.arrivals else Queue.OUTDATED][user_id] = user

    def first(self, queue: Queue, now: float) -> User | None:
        """Return the user who has waited longest in this queue, of those who may have a turn."""
        if now >= self._next_change:
            self._ask_for_lapsed_records(now)
        for user in self._queues[queue].values():
            if not user.is_busy and (queue is Queue.CLOSING or self._may_have_record(user, now)):
                return user
        return None

    def take_days(self, user: User) -> list[DayKey]:
        """Return the days that the user's turn is to publish."""
        self._queues[Queue.CLOSING].pop(user.id, None)
        return sorted(user.due_days)

    def take_record(self, user: User, now: float) -> list[float] | None:
        """Return the arrivals that the user's next current record covers, if such a one is due."""
        queue = self._queues[Queue.BROWSING if user.arrivals else Queue.OUTDATED]
        if user.id not in queue or not self._may_have_record(user, now):
            return None
        del queue[user.id]
        arrivals, user.arrivals = user.arrivals, []
        return arrivals

    def finish(self, user: User, days: Iterable[DayKey], now: float) -> None:
        """End the turn that took these days, and drop the user's entry if it holds nothing."""
        user.is_busy, user.turn = False, None
        user.due_days.difference_update(days)
        self._next_change = min(self._next_change, user.holds_until)
        is_waiting = any(user.id in queue for queue in self._queues.values())
        if not (is_waiting or user.digests or user.holds_until < inf or user.rests_until > now):
            del self.users[user.id]

    def cancel(self, user: User) -> None:
        """Stop the user's turn, and drop all that they were waiting for."""
        if user.turn:
            user.turn.cancel()
        for entries in (self.users, *self._queues.values()):
            entries.pop(user.id, None)

    def _may_have_record(self, user: User, now: float) -> bool:
        return now >= max(user.rests_until, user.published_at + self._delay_seconds)

    def _ask_for_lapsed_records(self, now: float) -> None:
        for user in self.users.values():
            if user.holds_until <= now:
                user.holds_until = inf
                self.ask_for_record(user.id)
        self._next_change = min((user.holds_until for user in self.users.values()), default=inf)
