"""Learns from the outcomes that are stored, and changes the weights in use."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from clustering.learning.lesson import Lesson, learn
from clustering.learning.weights import Weights
from streams.admin.outcomes import outcomes_database
from streams.errors import AshiatoError
from streams.model.folders import ensure_model
from streams.pool.learning_jobs import Gathered, History, gather, min_users
from streams.pool.pool import Pool
from streams.records.rules import Changes, Rules
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.shared_settings import with_values
from streams.stages.learning import shown_days
from streams.stages.pipeline import Pipeline
from streams.stages.weights import IN_USE, PREVIOUS, weights_in_use


class Learned(NamedTuple):
    """What was learned, from what, and the time zone of its days."""

    lesson: Lesson
    gathered: Gathered
    timezone: ZoneInfo


async def learn_from_stored(settings: Settings, db: Path | None) -> Learned:
    """Fit and check weights on the outcomes in the file `db`, or else the installation's."""
    async with outcomes_database(settings, db) as (pipeline, database):
        if not (catalog := database.catalog()).items:
            how = "`run --db` with --set catalog=FILE" if db else "`catalog publish`"
            raise AshiatoError(f"there are no items to learn about: {how} gives some")
        in_use = weights_in_use(database.rules())
        timezone = (
            pipeline.settings.day.timezone if db is None else database.outcomes.timezone(settings)
        )
        settings = with_values(pipeline.settings, {"day.timezone": str(timezone)})
        ensure_model(settings.meaning)
        with Pool(replace(pipeline, settings=settings, catalog=catalog)) as pool:
            gathered = gather(pool, _histories(pool.pipeline, database))
    lesson = learn(gathered.cases, gathered.items, min_users(settings), in_use)
    return Learned(lesson, gathered, timezone)


def _histories(pipeline: Pipeline, database: ResultsDatabase) -> Iterator[History]:
    """Yield the showings and the days of each user who allows both ads and research."""
    for outcomes in filter(None, database.outcomes.shown(pipeline.settings)):
        shown = shown_days(pipeline, outcomes)
        days = database.results.records(
            "day_interests", outcomes[0].user_id, "", str(shown[-1].day)
        )
        yield History(shown, days)


def publishing(rules: Rules, weights: Weights) -> Changes:
    """Return the changes that put these weights in use, and keep the present ones to go back to."""
    present, text = rules.of_kind("weights").get(IN_USE), weights.model_dump_json()
    return {} if text == present else {PREVIOUS: present, IN_USE: text}


def undoing(rules: Rules) -> Changes:
    """Return the changes that swap the weights in use with those before them, which may be none."""
    if not (texts := rules.of_kind("weights")):
        raise AshiatoError("there is nothing to undo: no weights have been published")
    return {IN_USE: texts.get(PREVIOUS), PREVIOUS: texts.get(IN_USE)}
