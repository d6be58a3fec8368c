"""The installation's catalog, as its `catalog` topic has it."""

import asyncio
import json
import time
import uuid
import zlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from streams.catalog.catalog import NO_CATALOG, Catalog
from streams.catalog.items import Item
from streams.errors import AshiatoError
from streams.kafka.broker import Broker
from streams.kafka.table import Table
from streams.records.installation import CatalogHead, decode

_HEAD = b"head"
_PART_BYTES = 2**19
_VERSIONS_REMEMBERED = 100
# Parts that no head names may belong to a catalog that another process is still writing.
_ABANDONED_SECONDS = 600
_NONE = CatalogHead(version=None, items=0, parts=[], earlier_versions=[])


class DamagedCatalogError(AshiatoError):
    pass


class CatalogTopic:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._table = Table(broker, "catalog")
        self.head, self.published_at = _NONE, 0.0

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
            return await asyncio.to_thread(_unpack, b"".join(parts))
        except (KeyError, ValueError, zlib.error):
            raise DamagedCatalogError(
                "the catalog's topic is damaged: run `ashiato catalog publish` again"
            ) from None

    async def publish(self, catalog: Catalog) -> None:
        packed = await asyncio.to_thread(_pack, catalog.items)
        name, starts = uuid.uuid4().hex, range(0, len(packed), _PART_BYTES)
        parts = {f"{name}/{start}": packed[start : start + _PART_BYTES] for start in starts}
        for part in parts:
            await self._broker.publish("catalog", parts[part], part.encode(), partition=0)
        old = await self.refresh()
        earlier = list(filter(None, [old.version, *old.earlier_versions]))[:_VERSIONS_REMEMBERED]
        head = CatalogHead(
            version=catalog.version,
            items=len(catalog.items),
            parts=list(parts),
            earlier_versions=earlier,
        )
        await self._table.put(_HEAD, head.encode())
        in_use = {_HEAD, *map(str.encode, (await self.refresh()).parts)}
        for key, record in list(self._table.records.items()):
            is_abandoned = record.timestamp / 1000 < time.time() - _ABANDONED_SECONDS
            if key not in in_use and (key.decode(errors="replace") in old.parts or is_abandoned):
                await self._broker.publish("catalog", None, key, partition=0)


def _pack(items: Sequence[Item]) -> bytes:
    rows = [item.model_dump(mode="json", exclude_defaults=True) for item in items]
    return zlib.compress(json.dumps(rows).encode(), 1)


def _unpack(packed: bytes) -> Catalog:
    return Catalog(map(_item, json.loads(zlib.decompress(packed))))


def _item(row: dict[str, Any]) -> Item:
    """It was checked when its file was read."""
    times: dict[str, Any] = {
        name: datetime.fromisoformat(row[name]) for name in ("start", "end") if name in row
    }
    lists = {name: tuple(value) for name, value in row.items() if isinstance(value, list)}
    row.update(times | lists)
    return Item.model_construct(**row)
