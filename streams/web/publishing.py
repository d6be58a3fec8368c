"""Publishes a catalog or rules that came over HTTP, for the API and the dashboard alike."""

import asyncio
from typing import NamedTuple

from streams.catalog.catalog import Catalog
from streams.catalog.change import Change
from streams.catalog.remarks import CatalogError, Remark
from streams.installation.catalog import CatalogTopic
from streams.installation.rules import RulesTopic
from streams.pool.catalog_jobs import check_catalog
from streams.records.rules import Changes, RuleKind
from streams.web.state import State, connected

MAX_UPLOAD_BYTES = 64 * 2**20
_BROKER_SECONDS = 60


class Preview(NamedTuple):
    """A checked catalog, and what publishing it would change."""

    catalog: Catalog
    packed: bytes
    notes: list[Remark]
    replaces: Catalog
    change: Change


async def preview(state: State, content: bytes, *, may_be_empty: bool = False) -> Preview:
    """Check a catalog's file, and compare it with the one in use. Raises CatalogError."""
    packed, items, notes = await state.jobs.run(check_catalog, content, "the catalog")
    if not (items or may_be_empty):
        raise CatalogError("the catalog", [Remark("no_items")])

    def compared() -> Preview:
        new, old = Catalog.unpack(packed), state.writer.catalog_in_use()
        return Preview(new, packed, notes, old, Change.between(old, new))

    return await asyncio.to_thread(compared)


async def publish(state: State, catalog: Catalog) -> None:
    """Give a catalog to the workers. Without a broker, the database's days are matched with it."""
    if state.settings.kafka.bootstrap:
        async with connected(state, _BROKER_SECONDS, "so publish the catalog again") as broker:
            if (await (topic := CatalogTopic(broker)).refresh()).version != catalog.version:
                await topic.publish(catalog)
    await state.writer.put_catalog(catalog)


async def change_rules(state: State, kind: RuleKind, changes: Changes) -> None:
    """Give changed rules to the workers, or to the database if there is no broker.

    When this returns, the database has them, so the page that follows shows them.
    """
    if not state.settings.kafka.bootstrap:
        return await state.writer.write(lambda database: database.change_rules(kind, changes))
    async with connected(state, _BROKER_SECONDS, "so make the change again") as broker:
        rules = await (state.connection.rules_topic or RulesTopic(broker)).change(kind, changes)
    return await state.writer.put_rules(rules)
