"""Keeps the catalog's index in the web service, and ranks offered items with it.

Another process builds each index, so that look-ups go on meanwhile, and so that this one needs
neither the model nor the dictionaries.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from sqlite3 import DatabaseError
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from clustering.learning.weights import WeightedItems
from clustering.matching.matcher import Matcher
from storage.errors import StorageError
from streams.catalog.catalog import Catalog
from streams.errors import AshiatoError, JobKilledError
from streams.logs import fields
from streams.pool.on_demand import OnDemand
from streams.pool.ranking_jobs import built_matcher
from streams.records.taste import Taste
from streams.results.connection import Connection
from streams.results.writer import Writer
from streams.stages.rank import Ranking, rank
from streams.stages.weights import weighted_items

log = logging.getLogger(__name__)

# The pause between two looks for a new catalog, new settings or new weights
_WATCH_SECONDS = 0.25
# The pause after an index could not be built
_RETRY_SECONDS = 30
# A ranking waits this long for the service's first index.
_FIRST_INDEX_SECONDS = 60


class NoIndexError(AshiatoError):
    """The service cannot rank yet. The message says why."""


class _Index(NamedTuple):
    """A catalog's matcher, and the version of the settings under which it was built."""

    catalog: Catalog
    matcher: Matcher
    settings_version: str
    weighted: WeightedItems | None = None
    weights_version: str | None = None


class Ranker:
    """The index of the catalog in use. Each is built while the one before it still ranks."""

    def __init__(self, writer: Writer, connection: Connection) -> None:
        self._writer, self._connection = writer, connection
        self._index: _Index | None = None
        self._newest: Catalog | None = None
        """The catalog in use, which the index may not have yet. It is None until it is known."""
        self._cause = "the catalog's index is being built"
        """Why there is no index, while there is none."""
        self._is_wanted = asyncio.Event()
        self._has_tried = asyncio.Event()
        if connection.settings.web.ranking == "always":
            self._is_wanted.set()

    @property
    def has_index(self) -> bool:
        return self._index is not None

    async def run(self) -> None:
        """From when an index is first wanted, keep it up to date until cancelled."""
        await self._is_wanted.wait()
        # On products this small, BLAS's own threads take ten times the CPU time and gain nothing.
        threadpool_limits(1, "blas")
        await asyncio.gather(self._watch_catalog(), self._keep_built())

    async def until_built(self) -> None:
        """Wait for the service's first index. Raises NoIndexError if that fails or takes long."""
        if self._connection.why_no_ranking:
            raise NoIndexError(self._connection.why_no_ranking)
        self._is_wanted.set()
        if self._index is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_tried.wait(), _FIRST_INDEX_SECONDS)
        if self._index is None:
            raise NoIndexError(self._cause)

    def rank(
        self, taste: Taste | None, ids: Sequence[str], *, is_held_out: bool = False
    ) -> Ranking:
        """Rank the items that are live now. Any thread may call this, after `until_built`."""
        assert self._index is not None
        index, newest, now = self._index, self._newest or self._index.catalog, datetime.now(UTC)
        weighted = None if is_held_out else index.weighted
        if index.catalog.version == newest.version:
            return rank(index.catalog, index.matcher, taste, ids, now, weighted)
        # An item that the new catalog has withdrawn must not wait for the new index.
        listed = {id: newest.by_id.get(id) for id in ids}
        live = [id for id, item in listed.items() if item and item.standing(now) == "live"]
        ranking = rank(index.catalog, index.matcher, taste, live, now, weighted)
        ranking["unknown"] += [id for id, item in listed.items() if item is None]
        return ranking

    async def _watch_catalog(self) -> None:
        while True:
            if self._connection.has_read_installation:
                with suppress(DatabaseError, StorageError):  # The writer sees to the file.
                    self._newest = await asyncio.to_thread(self._writer.catalog_in_use)
            await asyncio.sleep(_WATCH_SECONDS)

    def _with_weights(self, index: _Index) -> _Index:
        """Return the index with the weights in use. Laying new ones out may take a while."""
        with suppress(DatabaseError, StorageError):
            rules = self._writer.rules_in_use()
            if (version := rules.version("weights")) != index.weights_version:
                weighted = weighted_items(index.catalog, index.matcher, rules)
                return index._replace(weighted=weighted, weights_version=version)
        return index

    async def _keep_built(self) -> None:
        """Build an index for each new catalog, and each change of settings or weights."""
        while True:
            index, catalog = self._index, self._newest
            version = self._connection.pipeline().settings_version
            built = index and (index.catalog.version, index.settings_version)
            if catalog is None or built == (catalog.version, version):
                self._index = index and await asyncio.to_thread(self._with_weights, index)
                await asyncio.sleep(_WATCH_SECONDS)
                continue
            try:
                # The pool ends with its job, which gives the model's memory back.
                with closing(OnDemand(self._connection.pipeline)) as pool:
                    matcher = await pool.run(built_matcher, catalog=catalog)
            except (AshiatoError, StorageError, JobKilledError, OSError) as error:
                log.error("Cannot build the catalog's index", extra=fields(cause=error))
                self._cause = "the catalog's index cannot be built: see the service's log"
                self._has_tried.set()
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                index = _Index(catalog, matcher, version)
                self._index = await asyncio.to_thread(self._with_weights, index)
                self._has_tried.set()
                log.info("Ranking with a new index", extra=fields(items=len(catalog.items)))
