"""The users who were erased or blocked. Their topics never expire, and hold only hashes."""

import asyncio
from typing import NamedTuple

from streams.kafka.broker import Broker
from streams.kafka.table import Table
from streams.records.installation import Erased, decode
from streams.records.log import user_hash

_BLOCKED = b'{"schema":1}'


class Entry(NamedTuple):
    until: float
    """The time of the last erasure. Blocking and unblocking each come with one."""
    is_blocked: bool


class Forgotten:
    def __init__(self, broker: Broker) -> None:
        self._blocked = Table(broker, "blocked")
        self._erased = Table(broker, "erased")
        self.changes = 0
        """Grows whenever they may have changed."""

    @classmethod
    async def read(cls, broker: Broker) -> "Forgotten":
        forgotten = cls(broker)
        await forgotten.refresh()
        return forgotten

    async def refresh(self) -> None:
        self.changes += any(await asyncio.gather(self._blocked.refresh(), self._erased.refresh()))

    def entries(self) -> dict[str, Entry]:
        """By hash."""
        blocked = {key.decode(errors="replace") for key in self._blocked.records if b"/" not in key}
        hashes = blocked | {key.decode(errors="replace") for key in self._erased.records}
        return {each: Entry(max(0, self.erased_until(each)), each in blocked) for each in hashes}

    def is_blocked(self, user_id: str) -> bool:
        return user_hash(user_id).encode() in self._blocked.records

    def erased_until(self, hashed_id: str) -> float:
        """What the user read, or what arrived, up to this time must never give a result."""
        erased = decode(Erased, self._erased.records.get(hashed_id.encode()))
        return erased.until if erased else float("-inf")

    async def set_blocked(self, hashed_id: str, *, blocked: bool) -> None:
        await self._blocked.put(hashed_id.encode(), _BLOCKED if blocked else None)
        self.changes += 1

    async def note_erasure(self, hashed_id: str, until: float) -> None:
        if self.erased_until(hashed_id) < until:
            await self._erased.put(hashed_id.encode(), Erased(until=until).encode())
            self.changes += 1
