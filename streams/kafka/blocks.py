"""The users whose events are dropped. Their topic never expires, and holds only hashes."""

import asyncio

from streams.kafka.broker import Broker, Span
from streams.records.log import user_hash

_BLOCKED = b'{"schema":1}'


class Blocks:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._hashes: set[bytes] = set()
        self._lock = asyncio.Lock()
        self._read: dict[int, int] = {}

    def __contains__(self, user_id: str) -> bool:
        return bool(self._hashes) and user_hash(user_id).encode() in self._hashes

    async def refresh(self) -> None:
        async with self._lock:
            await self._read_on()

    async def _read_on(self) -> None:
        whole = await self._broker.whole("blocked")
        spans = {tp: Span(self._read.get(tp.partition, 0), span.end) for tp, span in whole.items()}
        if any(span.start != span.end for span in spans.values()):
            async with self._broker.read(spans) as records:
                async for record in records:
                    (self._hashes.add if record.value else self._hashes.discard)(record.key)
            self._read = {tp.partition: span.end or 0 for tp, span in spans.items()}

    async def set(self, user_id: str, *, blocked: bool) -> None:
        value = _BLOCKED if blocked else None
        await self._broker.publish("blocked", value, user_hash(user_id).encode())
