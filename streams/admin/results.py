"""Opens all users' results for a command, from a database or straight from the topics."""

from collections.abc import AsyncIterator, Collection
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.admin.local_data import chosen_file
from streams.installation.catalog import CatalogTopic
from streams.installation.rules import RulesTopic
from streams.installation.settings import Installation
from streams.kafka.broker import Topic, connect
from streams.kafka.topics import require_topic
from streams.results.database import ResultsDatabase, write_here
from streams.results.floor import with_floor_of
from streams.results.follower import Follower
from streams.results.outcomes.following import OutcomeFollower
from streams.settings import Settings
from streams.stages.pipeline import Pipeline


@asynccontextmanager
async def opened_results(
    given: Settings, db: Path | None, topics: Collection[Topic]
) -> AsyncIterator[tuple[Pipeline, ResultsDatabase, Path]]:
    """Open `db`, or else a temporary copy of these topics, or else web.db.

    Yield the pipeline of the settings that hold for the database, the database and its path. The
    catalog and the rules are in the database, and not in the pipeline.
    """
    file = chosen_file(given, db)
    with ExitStack() as stack:
        path = file or Path(stack.enter_context(TemporaryDirectory()), "results.db")
        database = stack.enter_context(closing(ResultsDatabase.open(path)))
        if file:
            yield Pipeline.of(with_floor_of(given, file)), database, path
        else:
            yield await _copy_topics(given, topics, database), database, path


async def _copy_topics(
    given: Settings, topics: Collection[Topic], database: ResultsDatabase
) -> Pipeline:
    """Copy these topics, the catalog and the rules, and return the installation's pipeline."""
    async with connect(given.kafka) as broker:
        await require_topic(broker, "interests")
        recorded = await Installation(broker).read()
        pipeline = recorded.pipeline(given) if recorded else Pipeline.of(given)
        await Follower(broker, database, write_here, topics).once()
        database.put_catalog(await CatalogTopic(broker).catalog(), renews=False)
        database.put_rules(await RulesTopic(broker).refresh(), renews=False)
        if "outcomes" in topics:
            await OutcomeFollower(broker, pipeline.settings, database, write_here).catch_up()
    return pipeline
