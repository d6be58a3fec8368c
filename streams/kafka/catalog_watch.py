"""Gives a running worker the catalog anew whenever its file changes."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from streams.errors import AshiatoError
from streams.logs import fields
from streams.metrics import Metrics
from streams.pool import Pool

log = logging.getLogger(__name__)

_POLL_SECONDS = 1


async def watch_catalog(pool: Pool, metrics: Metrics) -> None:
    """A file is read once it has stopped changing. A broken one leaves the last good catalog."""
    path = pool.recipe.settings.catalog
    read: object = None
    while path:
        seen = _stamp(path)
        await asyncio.sleep(_POLL_SECONDS)
        if seen == read or seen != _stamp(path):
            continue
        read = seen
        try:
            recipe = await asyncio.to_thread(pool.recipe.with_catalog)
        except AshiatoError as error:
            log.error(
                "The catalog is broken, so the last good one stays", extra=fields(cause=error)
            )
            metrics.catalog_broken.set(1)
            continue
        metrics.catalog_broken.set(0)
        if recipe.items != pool.recipe.items:
            pool.recipe = recipe
            log.info("New catalog", extra=fields(items=len(recipe.items)))


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return ()
