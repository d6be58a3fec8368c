"""Checking and publishing a catalog that came over HTTP, for the API and the dashboard alike."""

import asyncio
from typing import NamedTuple

from streams.catalog.catalog import Catalog
from streams.catalog.change import Change
from streams.catalog.remarks import Remark
from streams.installation.catalog import CatalogTopic
from streams.pool.catalog_jobs import check_catalog
from streams.web.state import State, connected

MAX_UPLOAD_BYTES = 64 * 2**20
_BROKER_SECONDS = 60


class Preview(NamedTuple):
    catalog: Catalog
    packed: bytes
    notes: list[Remark]
    replaces: Catalog
    change: Change


def catalog_in_use(state: State) -> Catalog:
    with state.writer.reading() as database:
        return state.writer.catalog or database.catalog()


async def preview(state: State, content: bytes) -> Preview:
    """Raises CatalogError."""
    packed, _, notes = await state.jobs.run(check_catalog, content, "the catalog")

    def compared() -> Preview:
        new, old = Catalog.unpack(packed), catalog_in_use(state)
        return Preview(new, packed, notes, old, Change.between(old, new))

    return await asyncio.to_thread(compared)


async def publish(state: State, catalog: Catalog) -> None:
    """To the workers, or without a broker to the database, whose days are then matched again."""
    if state.settings.kafka.bootstrap:
        async with connected(state, _BROKER_SECONDS, "so publish the catalog again") as broker:
            if (await (topic := CatalogTopic(broker)).refresh()).version != catalog.version:
                await topic.publish(catalog)
    await state.writer.put_catalog(catalog)
