"""Shares the dashboard's logouts among all web services, through the topic `blocked`."""

import time

from streams.kafka.broker import Broker
from streams.kafka.table import Table

_PREFIX = b"session/"


class Logouts:
    """The names of the sessions that were ended by logging out, as of the last `refresh`."""

    def __init__(self, broker: Broker) -> None:
        self._table = Table(broker, "blocked")
        self.refresh = self._table.refresh

    def __contains__(self, name: str) -> bool:
        return _PREFIX + name.encode() in self._table.records

    async def add(self, name: str, session_seconds: float) -> None:
        """Record a logout, and delete the records of those whose sessions have expired anyway."""
        await self._table.put(_PREFIX + name.encode(), b'{"schema":1}')
        for key, record in list(self._table.records.items()):
            if key.startswith(_PREFIX) and record.timestamp / 1000 < time.time() - session_seconds:
                await self._table.put(key, None)
