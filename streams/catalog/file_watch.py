"""Reads a catalog's file whenever it has changed."""

import logging
from pathlib import Path

from streams.catalog.catalog import Catalog
from streams.errors import AshiatoError
from streams.files.stamp import stamp
from streams.logs import fields
from streams.records.installation import CatalogHead
from streams.settings import Settings

log = logging.getLogger(__name__)


class CatalogFile:
    def __init__(self, path: Path | None, settings: Settings) -> None:
        self.path = path
        self.is_broken = False
        self._changed_at = 0.0
        self._settings = settings
        self._seen_stamp: object = None
        self._read_stamp: object = None

    def if_changed(self) -> Catalog | None:
        """Call it every second. A changed file is read once it has stopped changing."""
        if self.path is None:
            return None
        before, self._seen_stamp = self._seen_stamp, stamp(self.path)
        if self._read_stamp == self._seen_stamp or before not in (None, self._seen_stamp):
            return None
        self._read_stamp, self.is_broken = self._seen_stamp, False
        try:
            self._changed_at = self.path.stat().st_ctime
            return Catalog.read(self.path, self._settings)
        except (AshiatoError, FileNotFoundError) as error:
            self.refuse(error)
            return None

    def replaces(self, catalog: Catalog, head: CatalogHead, published_at: float) -> bool:
        """Whether the catalog just read is to take the place of the published one."""
        if catalog.version == head.version:
            return False
        if head.items and not catalog.items:
            self.refuse(
                f"{self.path} has no items: to withdraw all, run `ashiato catalog publish --yes`"
            )
            return False
        if catalog.version in head.earlier_versions and self._changed_at < published_at:
            log.warning("The catalog's file has been superseded, and is not published again")
            return False
        return True

    def refuse(self, cause: object) -> None:
        log.error("The catalog is broken, so the last good one stays", extra=fields(cause=cause))
        self.is_broken = True
