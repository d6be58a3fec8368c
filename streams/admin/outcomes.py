"""Sends outcomes to their topic or into a file, and opens them for a command."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from streams.admin.local_data import chosen_file
from streams.admin.results import opened_results
from streams.kafka.broker import Broker
from streams.kafka.configs import DAY_TOPICS
from streams.records.outcome import Outcome
from streams.results.database import ResultsDatabase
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
    """Open the days and the unexpired outcomes as `opened_results` does."""
    async with opened_results(settings, db, [*DAY_TOPICS, "outcomes"]) as (pipeline, database, _):
        if chosen_file(settings, db):  # A copy of the topics has nothing that has expired.
            database.outcomes.expire()
            database.vacuum()
        yield pipeline, database
