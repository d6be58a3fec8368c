"""Sends outcomes to their topic or into a file, and opens them for a command."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.admin.local_data import existing_results
from streams.installation.catalog import CatalogTopic
from streams.installation.rules import RulesTopic
from streams.installation.settings import Installation
from streams.kafka.broker import Broker, connect
from streams.kafka.configs import DAY_TOPICS
from streams.kafka.topics import require_topic
from streams.records.outcome import Outcome
from streams.results.database import ResultsDatabase, write_here
from streams.results.floor import with_floor_of
from streams.results.follower import Follower
from streams.results.outcomes.following import OutcomeFollower
from streams.settings import Settings
from streams.stages.pipeline import Pipeline


async def publish_outcomes(
    broker: Broker, outcomes: Iterable[Outcome], *, with_arrival: bool = False
) -> int:
    """Publish outcomes without any other field that they came with. Return their number."""
    records = ((None, outcome.encode(with_arrival=with_arrival)) for outcome in outcomes)
    return await broker.publish_all("outcomes", records)


@contextmanager
def temporary_results() -> Iterator[ResultsDatabase]:
    """Lend the block an empty database, which is deleted afterwards."""
    with (
        TemporaryDirectory() as folder,
        closing(ResultsDatabase.open(Path(folder, "results.db"))) as database,
    ):
        yield database


@asynccontextmanager
async def outcomes_database(
    settings: Settings, db: Path | None
) -> AsyncIterator[tuple[Pipeline, ResultsDatabase]]:
    """Open `db`, or else a temporary copy of the topics, or else web.db.

    The pipeline has the settings that hold for it, but neither its catalog nor its rules.
    """
    if db is None and settings.kafka.bootstrap:
        with temporary_results() as database:
            async with connect(settings.kafka) as broker:
                pipeline = await _read_topics(broker, settings, database)
            yield pipeline, database
        return
    path = existing_results(settings, db)
    with closing(ResultsDatabase.open(path)) as database:
        database.outcomes.expire()
        database.vacuum()
        yield Pipeline.of(with_floor_of(settings, path)), database


async def _read_topics(broker: Broker, given: Settings, database: ResultsDatabase) -> Pipeline:
    """Copy the days, catalog, rules and outcomes, and return the installation's pipeline."""
    await require_topic(broker, "interests")
    recorded = await Installation(broker).read()
    pipeline = recorded.pipeline(given) if recorded else Pipeline.of(given)
    await Follower(broker, database, write_here, DAY_TOPICS).once()
    database.put_catalog(await CatalogTopic(broker).catalog(), renews=False)
    database.put_rules(await RulesTopic(broker).refresh(), renews=False)
    await OutcomeFollower(broker, pipeline.settings, database, write_here).catch_up()
    return pipeline
