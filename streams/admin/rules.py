"""Reads and changes the rules for a command: the installation's, or those of a file of results."""

from contextlib import closing
from pathlib import Path

from streams.errors import Reject
from streams.installation.rules import RulesTopic
from streams.installation.settings import ensure_topics
from streams.kafka.broker import connect
from streams.pool.on_demand import jobs_of_command
from streams.records.rules import Changes, RuleKind, Rules
from streams.results.database import ResultsDatabase
from streams.results.refreshing import refresh
from streams.settings import Settings
from streams.stages.pipeline import Pipeline


async def read_rules(settings: Settings, db: Path | None) -> Rules:
    """Return the rules of the file `db`, which must exist, or else the installation's."""
    if db:
        with closing(ResultsDatabase.open(db)) as database:
            return database.rules()
    async with connect(settings.kafka) as broker:
        return await RulesTopic(broker).refresh()


async def change_rules(
    settings: Settings, db: Path | None, kind: RuleKind, changes: Changes, reject: Reject
) -> None:
    """Change the installation's rules, or else those of the file `db` and its results with them."""
    if db is None:
        async with connect(settings.kafka) as broker:
            await ensure_topics(broker, settings)
            await RulesTopic(broker).change(kind, changes)
        return
    with jobs_of_command(Pipeline.of(settings)) as jobs, closing(ResultsDatabase.open(db)) as file:
        file.change_rules(kind, changes)
        await refresh(file, jobs.run, reject)
