"""Opens the panel, which counts over all users, for a command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from streams.admin.results import opened_results
from streams.kafka.broker import Topic
from streams.results.database import ResultsDatabase
from streams.results.panel.panel import Memory, Panel
from streams.results.panel.period import Asked
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

_TOPICS: tuple[Topic, ...] = ("recommendations", "interests")


@asynccontextmanager
async def opened_panel(
    settings: Settings, db: Path | None, asked: Asked
) -> AsyncIterator[tuple[Panel, Pipeline, Path]]:
    """Open the panel on the database of `opened_results`, with that one's pipeline and path."""
    async with opened_results(settings, db, _TOPICS) as (pipeline, _, path):
        with closing(ResultsDatabase.reopen(path)) as view:  # Any thread may use it.
            yield Panel(view, Memory(is_kept_up=False), pipeline.reader, asked), pipeline, path
