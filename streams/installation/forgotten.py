"""The users who were erased or blocked. Their topics never expire, and hold only hashes."""

import asyncio

from streams.kafka.broker import Broker
from streams.kafka.table import Table
from streams.records.installation import Erased, decode
from streams.records.log import user_hash

_BLOCKED = b'{"schema":1}'


class Forgotten:
    def __init__(self, broker: Broker) -> None:
        self._blocked = Table(broker, "blocked")
        self._erased = Table(broker, "erased")

    @classmethod
    async def read(cls, broker: Broker) -> "Forgotten":
        forgotten = cls(broker)
        await forgotten.refresh()
        return forgotten

    async def refresh(self) -> None:
        await asyncio.gather(self._blocked.refresh(), self._erased.refresh())

    def is_blocked(self, user_id: str) -> bool:
        return user_hash(user_id).encode() in self._blocked.records

    def erased_until(self, hashed_id: str) -> float:
        """What the user read, or what arrived, up to this time must never give a result."""
        erased = decode(Erased, self._erased.records.get(hashed_id.encode()))
        return erased.until if erased else float("-inf")

    async def set_blocked(self, user_id: str, *, blocked: bool) -> None:
        await self._blocked.put(user_hash(user_id).encode(), _BLOCKED if blocked else None)

    async def note_erasure(self, hashed_id: str, until: float) -> None:
        if self.erased_until(hashed_id) < until:
            await self._erased.put(hashed_id.encode(), Erased(until=until).encode())
