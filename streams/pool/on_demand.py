"""Holds the pool of a service that seldom needs one, and starts it with the first job."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from typing import Any

from streams.catalog.catalog import Catalog
from streams.model.folders import ensure_model
from streams.pool.pool import Arguments, Pool, Returned
from streams.records.rules import Rules
from streams.stages.pipeline import Pipeline

RunJob = Callable[..., Awaitable[Any]]
"""It is called as `OnDemand.run` is, and runs a job in a pool that has that catalog and rules."""


class OnDemand:
    """A pool that starts with its first job, and starts anew when the settings change."""

    def __init__(self, pipeline: Callable[[], Pipeline]) -> None:
        """Take the function that gives the present pipeline. Use this from one event loop only."""
        self._wanted = pipeline
        self._pool: Pool | None = None
        self._life = ExitStack()

    async def run(
        self,
        job: Callable[[Pipeline, *Arguments], Returned],
        *args: *Arguments,
        catalog: Catalog | None = None,
        rules: Rules | None = None,
    ) -> Returned:
        """Run `job(pipeline, *args)` in the pool. `catalog` and `rules` stay for later jobs."""
        wanted = self._wanted()
        if self._pool is None or self._pool.pipeline.settings is not wanted.settings:
            self.close()
            self._pool = self._life.enter_context(Pool(wanted))
        self._pool.pipeline = self._pool.pipeline.with_inputs(catalog, rules)
        return await asyncio.wrap_future(self._pool.submit(job, *args))

    def close(self) -> None:
        self._life.close()
        self._pool = None


def jobs_of_command(pipeline: Pipeline) -> closing[OnDemand]:
    """Return a pool for a `with` block of a command. The model is fetched first, if need be."""
    ensure_model(pipeline.settings.meaning)
    return closing(OnDemand(lambda: pipeline))
