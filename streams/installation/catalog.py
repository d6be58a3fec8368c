"""The installation's catalog, as its `catalog` topic has it."""

import asyncio
import time
import uuid

from streams.catalog.catalog import NO_CATALOG, Catalog
from streams.errors import AshiatoError
from streams.kafka.broker import Broker
from streams.kafka.table import Table
from streams.records.installation import NO_HEAD, CatalogHead, decode

_HEAD = b"head"
_PART_BYTES = 2**19
# Parts that no head names may belong to a catalog that another process is still writing.
_ABANDONED_SECONDS = 600


class DamagedCatalogError(AshiatoError):
    pass


class CatalogTopic:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._table = Table(broker, "catalog")
        self.head, self.published_at = NO_HEAD, 0.0

    async def refresh(self) -> CatalogHead:
        await self._table.refresh()
        record = self._table.records.get(_HEAD)
        if record and (head := decode(CatalogHead, record)):
            self.head, self.published_at = head, record.timestamp / 1000
        return self.head

    async def catalog(self) -> Catalog:
        if self.head.version is None:
            return NO_CATALOG
        try:
            parts = [self._table.records[key.encode()].value for key in self.head.parts]
            return await asyncio.to_thread(Catalog.unpack, b"".join(parts))
        except (KeyError, ValueError):
            raise DamagedCatalogError(
                "the catalog's topic is damaged: run `ashiato catalog publish` again"
            ) from None

    async def publish(self, catalog: Catalog) -> None:
        packed = await asyncio.to_thread(catalog.pack)
        name, starts = uuid.uuid4().hex, range(0, len(packed), _PART_BYTES)
        parts = {f"{name}/{start}": packed[start : start + _PART_BYTES] for start in starts}
        for part in parts:
            await self._broker.publish("catalog", parts[part], part.encode(), partition=0)
        old = await self.refresh()
        head = old.followed_by(catalog.version, len(catalog.items), list(parts))
        await self._table.put(_HEAD, head.encode())
        in_use = {_HEAD, *map(str.encode, (await self.refresh()).parts)}
        for key, record in list(self._table.records.items()):
            is_abandoned = record.timestamp / 1000 < time.time() - _ABANDONED_SECONDS
            if key not in in_use and (key.decode(errors="replace") in old.parts or is_abandoned):
                await self._broker.publish("catalog", None, key, partition=0)
