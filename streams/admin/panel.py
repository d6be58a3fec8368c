"""Opens all users' results for a command, from a database or straight from the topics."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from streams.admin.local_data import existing_results
from streams.installation.catalog import CatalogTopic
from streams.installation.rules import RulesTopic
from streams.installation.settings import Installation
from streams.kafka.broker import connect
from streams.kafka.topics import require_topic
from streams.results.database import ResultsDatabase, write_here
from streams.results.floor import with_floor_of
from streams.results.follower import Follower
from streams.results.panel.panel import Memory, Panel
from streams.results.panel.period import Asked
from streams.settings import Settings
from streams.stages.pipeline import Pipeline


class Opened(NamedTuple):
    """An open panel, with the pipeline of its settings and the path of its database."""

    panel: Panel
    pipeline: Pipeline
    path: Path


@asynccontextmanager
async def opened_panel(settings: Settings, db: Path | None, asked: Asked) -> AsyncIterator[Opened]:
    """Open the panel on `db`, or else on a temporary copy of the topics, or else on web.db."""
    async with AsyncExitStack() as stack:
        if db is None and settings.kafka.bootstrap:
            path = Path(stack.enter_context(TemporaryDirectory()), "results.db")
            database = stack.enter_context(closing(ResultsDatabase.open(path)))
            pipeline = await _read_topics(settings, database)
        else:
            path = existing_results(settings, db)
            database = stack.enter_context(closing(ResultsDatabase.open(path)))
            pipeline = Pipeline.of(with_floor_of(settings, path))
        view = stack.enter_context(closing(ResultsDatabase.reopen(path)))  # Any thread may use it.
        yield Opened(Panel(view, Memory(is_kept_up=False), pipeline.reader, asked), pipeline, path)


async def _read_topics(settings: Settings, database: ResultsDatabase) -> Pipeline:
    """Copy the results and the catalog into `database`, and return the installation's pipeline."""
    async with connect(settings.kafka) as broker:
        await require_topic(broker, "interests")
        await Follower(broker, database, write_here, ("recommendations", "interests")).once()
        database.put_catalog(await CatalogTopic(broker).catalog(), renews=False)
        database.put_rules(await RulesTopic(broker).refresh(), renews=False)
        if recorded := await Installation(broker).read():
            return recorded.pipeline(settings)
    return Pipeline.of(settings)
