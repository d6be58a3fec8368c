"""Gives a running worker the catalog anew whenever its file changes."""

import asyncio
import logging

from streams.errors import AshiatoError
from streams.logs import fields
from streams.metrics import Metrics
from streams.pool import Pool
from streams.user_files import stamp

log = logging.getLogger(__name__)

_POLL_SECONDS = 1


async def watch_catalog(pool: Pool, metrics: Metrics) -> None:
    """A file is read once it has stopped changing. A broken one leaves the last good catalog."""
    path = pool.recipe.settings.catalog
    read: object = None
    while path:
        seen = stamp(path)
        await asyncio.sleep(_POLL_SECONDS)
        if seen == read or seen != stamp(path):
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
