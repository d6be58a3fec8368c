"""Whose current record has to be worked out next, in one partition."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf


@dataclass(slots=True, eq=False)
class Turn:
    """A user's place on the agenda."""

    user_id: str
    digest: bytes | None = None
    """Of their record on the topic, if there is one."""
    published_at: float = 0
    rests_until: float = 0
    holds_until: float = inf
    """When the record changes by itself: a day expires, or a campaign starts or ends."""
    arrivals: list[float] = field(default_factory=list)
    """Of the pages that wait for a record."""
    is_busy: bool = False


class Agenda:
    """However many pages come while a user waits, they get one turn. So a backlog thins out."""

    def __init__(self) -> None:
        self.turns: dict[str, Turn] = {}
        self._browsing: dict[str, Turn] = {}
        self._others: dict[str, Turn] = {}
        self._next_change = inf

    def __len__(self) -> int:
        return len(self._browsing) + len(self._others)

    def turn(self, user_id: str) -> Turn:
        return self.turns.get(user_id) or self.turns.setdefault(user_id, Turn(user_id))

    def ask(self, user_id: str, arrivals: Iterable[float] = ()) -> None:
        turn = self.turn(user_id)
        turn.arrivals += arrivals
        if turn.arrivals:
            self._others.pop(user_id, None)
        (self._browsing if turn.arrivals else self._others)[user_id] = turn

    def take(self, now: float, *, is_browsing: bool) -> Turn | None:
        """Of those with new pages, or of the others: the one who has waited longest."""
        if now >= self._next_change:
            self._ask_outdated(now)
        waiting = self._browsing if is_browsing else self._others
        for turn in waiting.values():
            if not turn.is_busy and turn.rests_until <= now:
                turn.is_busy, turn.holds_until = True, inf
                return waiting.pop(turn.user_id)
        return None

    def serve(self, turn: Turn) -> list[float]:
        """Call it when the user's days are read. Returns the arrivals that the turn covers."""
        if self.has(turn):
            self._browsing.pop(turn.user_id, None)
            self._others.pop(turn.user_id, None)
        arrivals, turn.arrivals = turn.arrivals, []
        return arrivals

    def finish(self, turn: Turn, holds_until: float) -> None:
        turn.is_busy, turn.holds_until = False, holds_until
        self._next_change = min(self._next_change, holds_until)
        is_waiting = turn.user_id in self._browsing or turn.user_id in self._others
        if self.has(turn) and not turn.digest and holds_until == inf and not is_waiting:
            self.drop(turn.user_id)

    def has(self, turn: Turn) -> bool:
        """False once it has been dropped, and what it gave must not be published."""
        return self.turns.get(turn.user_id) is turn

    def drop(self, user_id: str) -> Turn | None:
        self._browsing.pop(user_id, None)
        self._others.pop(user_id, None)
        return self.turns.pop(user_id, None)

    def _ask_outdated(self, now: float) -> None:
        for turn in self.turns.values():
            if turn.holds_until <= now:
                turn.holds_until = inf
                self.ask(turn.user_id)
        self._next_change = min((turn.holds_until for turn in self.turns.values()), default=inf)
