"""The dashboard's sessions that were ended, for all web services. They stand on `blocked`."""

import time

from streams.kafka.broker import Broker
from streams.kafka.table import Table

_PREFIX = b"session/"


class Logouts:
    def __init__(self, broker: Broker) -> None:
        self._table = Table(broker, "blocked")
        self.refresh = self._table.refresh

    def __contains__(self, name: str) -> bool:
        return _PREFIX + name.encode() in self._table.records

    async def add(self, name: str, session_seconds: float) -> None:
        """And drop those whose sessions have expired."""
        await self._table.put(_PREFIX + name.encode(), b'{"schema":1}')
        for key, record in list(self._table.records.items()):
            if key.startswith(_PREFIX) and record.timestamp / 1000 < time.time() - session_seconds:
                await self._table.put(key, None)
