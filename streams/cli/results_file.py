"""Writes the results of `run --db` and `demo` into a file."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from storage.results.caches import mark_cache
from streams.catalog.catalog import Catalog
from streams.cli.output.terminal import counted, note
from streams.errors import Reject
from streams.installation.ledger import note_file_settings
from streams.pool.pool import Pool
from streams.records.rules import Rules
from streams.results.database import ResultsDatabase
from streams.results.floor import settle_floor
from streams.results.holdout import settle_holdout
from streams.results.refreshing import refresh
from streams.results.retention import settle_retention
from streams.settings import MAX_DAYS
from streams.shared_settings import shared_values
from streams.stages.pipeline import Pipeline


@contextmanager
def writing(path: Path, pool: Pool, reject: Reject) -> Iterator[ResultsDatabase]:
    """Lend the block a file to put days into, and afterwards make their users' current records.

    From then on the file is never deleted as a mere cache.
    """

    def run_job(*job: Any, catalog: Catalog, rules: Rules) -> Awaitable[Any]:
        # The file may have a catalog and rules that the run was not given.
        pool.pipeline = pool.pipeline.with_inputs(catalog, rules)
        return asyncio.wrap_future(pool.submit(*job))

    with closing(ResultsDatabase.open(path)) as database:
        mark_cache(path, is_one=False)
        yield database
        asyncio.run(refresh(database, run_job, reject))


def prepare(store: ResultsDatabase, path: Path, pipeline: Pipeline) -> None:
    """Give a file of `run --db` the run's retention, floor, catalog and rules, and expire it."""
    settings = pipeline.settings
    if change := settle_retention(store, path, settings):
        note(change)
    # A file that records no retention keeps its days.
    retention = {"retention_days": store.results.retention_days() or MAX_DAYS}
    note_file_settings(settings, path, shared_values(settings) | retention)
    if expired := store.expire():
        note(f"{counted(expired, 'day')} in {path} had passed retention_days, and went.")
        store.vacuum()
    settle_floor(store, settings)
    settle_holdout(store, settings)
    store.outcomes.settle_timezone(settings)
    if settings.catalog:
        store.put_catalog(pipeline.catalog)
    store.put_rules(pipeline.rules)
