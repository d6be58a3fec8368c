"""The command `demo`, which does the whole job on a made-up sample."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import closing
from math import inf
from pathlib import Path

import click

from streams.cli import results_file
from streams.cli.options import (
    emit_option,
    json_option,
    with_settings,
)
from streams.cli.output.report import report, report_current
from streams.cli.output.terminal import Rejections, note, progress_bar
from streams.demo.outcomes import sample_outcomes
from streams.demo.sample import CATALOG, SEGMENTS, sample_lines
from streams.model.folders import ensure_model
from streams.pool.pool import Pool
from streams.pool.segment_jobs import check_segments
from streams.records.installation import Deletions
from streams.records.results import AllowedResult
from streams.results.database import ResultsDatabase
from streams.run import Run
from streams.settings import Settings
from streams.stages.outcome_filter import OutcomeFilter
from streams.stages.pipeline import Pipeline
from streams.stages.selection import Selection


@click.command(short_help="Show what Ashiato does, on a made-up sample.")
@click.option("--kafka", is_flag=True, help="Go through the agents, on a broker of the demo's own.")
@json_option
@emit_option
@with_settings
def demo(settings: Settings, kafka: bool, as_json: bool, emit: str) -> int:
    """Print the interests and recommendations of a made-up panel.

    The sample has nine users, who read Japanese and English pages on the three days up to
    yesterday, a catalog of 32 items, three segments, and impressions and clicks for a report. The
    results replace those in demo.db, under data_dir.

    --kafka needs Java 17 and Maven.
    """
    privacy = settings.privacy.model_copy(update={"require_consent": False})  # Nobody is real.
    files = {"catalog": settings.catalog or CATALOG, "segments": settings.segments or SEGMENTS}
    shown = settings.model_copy(update=files | {"privacy": privacy})
    pipeline = Pipeline.load(shown)
    ensure_model(settings.meaning)
    lines, rejections = sample_lines(settings.day.timezone), Rejections()
    path = settings.data_dir / "demo.db"
    with Pool(pipeline) as pool, results_file.writing(path, pool, rejections) as store:
        pool.preload_model()
        check_segments(pool)
        if kafka:
            # Kafka's client would slow the start of every `run`.
            from streams.demo.through_kafka import through_kafka

            results = [AllowedResult(*each) for each in through_kafka(shown, lines, rejections)]
        else:
            with progress_bar("Reading pages", None), closing(Run(pool, rejections)) as job:
                job.read(lines, Selection())
                results = list(job.results())
        store.delete(store.results.day_keys())
        store.results.set_retention(settings.retention_days)
        store.put_floor(settings.matching.min_strength)
        store.put_catalog(pipeline.catalog)
        store.put_rules(pipeline.rules)
        summary = report(results, store.put_day, as_json=as_json, emit=emit)
        _store_outcomes(store, pipeline, results)
    if emit == "current":
        with closing(store.reopen(path, "ads")) as refreshed:
            users = sorted({result.interests.user_id for result in results})
            report_current(filter(None, map(refreshed.current_record, users)), as_json=as_json)
    note(f"{summary}, all made up. For your own events, see `ashiato run --help`.")
    command, file = _own_command(), shlex.quote(str(path))
    note(f"To see how its ads did: {command} report --db {file}")
    note(f"To open all this in the dashboard: {command} web --db {file}")
    return rejections.status


def _store_outcomes(
    store: ResultsDatabase, pipeline: Pipeline, results: Sequence[AllowedResult]
) -> None:
    """Put made-up outcomes of these days in the place of those of an earlier demo."""
    recommendations = filter(None, (result.recommendation for result in results))
    timezone = store.outcomes.settle_timezone(pipeline.settings)
    outcomes = sample_outcomes(recommendations, pipeline.catalog.items, timezone)
    allowed = OutcomeFilter(Deletions(), store.members.of_hash, require_consent=False)
    store.outcomes.delete_until(inf, is_followed=False)
    store.outcomes.add(outcomes, allowed, is_followed=False)


def _own_command() -> str:
    """Return how the user calls Ashiato. After `scripts/demo`, it is not on PATH."""
    is_hidden = Path(sys.argv[0]).name == "ashiato" and not shutil.which("ashiato")
    return shlex.quote(os.path.relpath(sys.argv[0])) if is_hidden else "ashiato"
