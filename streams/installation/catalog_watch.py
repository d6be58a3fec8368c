"""Keeps a service's catalog that of the installation, and publishes its file when that changes."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from streams.catalog.catalog import Catalog
from streams.errors import AshiatoError, BrokerError
from streams.files.text import stamp
from streams.installation.catalog import CatalogTopic
from streams.kafka.broker import Broker
from streams.logs import fields
from streams.settings import Settings

log = logging.getLogger(__name__)


class CatalogWatch:
    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        take: Callable[[Catalog], None],
    ) -> None:
        self.is_broken = False
        self._topic = CatalogTopic(broker)
        self._settings = settings
        self._take = take
        self._taken_version: str | None = None
        self._seen_stamp: object = None
        self._read_stamp: object = None

    async def look(self) -> None:
        """Call it every second. A changed file is read once it has stopped changing."""
        if path := self._settings.catalog:
            before, self._seen_stamp = self._seen_stamp, stamp(path)
            if self._read_stamp != self._seen_stamp and before in (None, self._seen_stamp):
                await self._read_file(path)
        await self._follow()

    async def _follow(self) -> None:
        if (version := (await self._topic.refresh()).version) == self._taken_version:
            return
        self._taken_version = version
        try:
            catalog = await self._topic.catalog()
        except AshiatoError as error:
            self._refuse(error)
        else:
            self._take(catalog)
            log.info("New catalog", extra=fields(items=len(catalog.items)))

    async def _read_file(self, path: Path) -> None:
        self._read_stamp = stamp(path)
        try:
            await self._publish(path)
        except BrokerError:
            raise
        except (AshiatoError, FileNotFoundError) as error:
            self._refuse(error)
        else:
            self.is_broken = False

    async def _publish(self, path: Path) -> None:
        catalog = await asyncio.to_thread(Catalog.read, path, self._settings.day.timezone)
        version, head = catalog.version, await self._topic.refresh()
        if version == head.version:
            return
        if head.items and not catalog.items:
            raise AshiatoError(
                f"{path} has no items: to withdraw all, run `ashiato catalog publish --yes`"
            )
        if version in head.earlier_versions and path.stat().st_ctime < self._topic.published_at:
            log.warning("The catalog's file has been superseded, and is not published again")
            return
        await self._topic.publish(catalog)

    def _refuse(self, error: Exception) -> None:
        log.error("The catalog is broken, so the last good one stays", extra=fields(cause=error))
        self.is_broken = True
