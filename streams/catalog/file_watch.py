"""Reads a catalog's file whenever it has changed."""

import logging
from pathlib import Path
from zoneinfo import ZoneInfo

from streams.catalog.catalog import Catalog
from streams.errors import AshiatoError
from streams.files.stamp import stamp
from streams.logs import fields

log = logging.getLogger(__name__)


class CatalogFile:
    def __init__(self, path: Path | None, timezone: ZoneInfo) -> None:
        self.path = path
        self.is_broken = False
        self.changed_at = 0.0
        self._timezone = timezone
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
            self.changed_at = self.path.stat().st_ctime
            return Catalog.read(self.path, self._timezone)
        except (AshiatoError, FileNotFoundError) as error:
            self.refuse(error)
            return None

    def refuse(self, cause: object) -> None:
        log.error("The catalog is broken, so the last good one stays", extra=fields(cause=cause))
        self.is_broken = True
