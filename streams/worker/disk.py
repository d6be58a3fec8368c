"""Keeps a worker whose disk is full out of the group, where it would stall the others."""

import asyncio
import logging
import os
import shutil
from pathlib import Path
from tempfile import TemporaryFile

from storage.errors import is_full
from streams.logs import fields

log = logging.getLogger(__name__)

_SPARE_BYTES = 2 * 2**20
_LOOK_SECONDS = 2


async def wait_for_room(folder: Path, cache_bytes: int) -> None:
    """For caches of this size, and for the copy that an erasure makes of them."""
    needed = 2 * cache_bytes + _SPARE_BYTES
    if not _has_room(folder, needed):
        log.error("Waiting for room on the disk", extra=fields(folder=folder, bytes=needed))
        while not _has_room(folder, needed):
            await asyncio.sleep(_LOOK_SECONDS)


def _has_room(folder: Path, size: int) -> bool:
    """It writes too, since a quota or a limit on a file's size does not show in the free space."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if shutil.disk_usage(folder).free < size:
            return False
        with TemporaryFile(dir=folder) as probe:
            probe.seek(size - _SPARE_BYTES)
            probe.write(bytes(_SPARE_BYTES))
            probe.flush()
            os.fsync(probe.fileno())
    except OSError as error:
        if not is_full(error):
            raise
        return False
    return True
