"""Gives a service each new catalog of the installation, and publishes a changed catalog file."""

import asyncio
import logging
from collections.abc import Callable

from streams.catalog.catalog import Catalog
from streams.catalog.file_watch import CatalogFile
from streams.errors import AshiatoError
from streams.installation.catalog import CatalogTopic
from streams.kafka.broker import Broker
from streams.logs import fields
from streams.settings import Settings

log = logging.getLogger(__name__)


class CatalogWatch:
    """A watch that calls `take` with each new catalog of the installation."""

    def __init__(self, broker: Broker, settings: Settings, take: Callable[[Catalog], None]) -> None:
        self.file = CatalogFile(settings.catalog, settings)
        self._topic = CatalogTopic(broker)
        self._take = take
        self._taken_version: str | None = None

    async def look(self) -> None:
        """Publish the file if it has changed, and take any new catalog. Call this every second."""
        if self.file.path and (catalog := await asyncio.to_thread(self.file.if_changed)):
            head = await self._topic.refresh()
            if self.file.replaces(catalog, head, self._topic.published_at):
                await self._topic.publish(catalog)
        if (version := (await self._topic.refresh()).version) == self._taken_version:
            return
        self._taken_version = version
        try:
            catalog = await self._topic.catalog()
            self._taken_version = self._topic.head.version  # An even newer one may have come.
        except AshiatoError as error:
            self.file.refuse(error)
        else:
            self._take(catalog)
            self.file.report_fault(catalog)
            log.info("New catalog", extra=fields(items=len(catalog.items)))
