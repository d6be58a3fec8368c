"""The commands `run` and `demo`, which do the whole job, from events to printed results."""

import os
import shlex
import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import click

from streams.cli.options import (
    as_user_option,
    consent_option,
    db_option,
    files_argument,
    json_option,
    moment_of,
    with_selection,
    with_settings,
)
from streams.cli.output.report import report, report_current
from streams.cli.output.terminal import Rejections, counted, note, progress_bar
from streams.cli.rejections import rejections_option, with_rejections_of
from streams.cli.weights_file import weights_option, with_weights_in
from streams.demo.sample import CATALOG, sample_lines
from streams.errors import AshiatoError
from streams.files.events import EventFiles
from streams.model.folders import ensure_model
from streams.pool.pool import Pool
from streams.pool.segment_jobs import check_segments
from streams.records.results import AllowedResult
from streams.run import Run
from streams.settings import Settings
from streams.stages.pipeline import Pipeline
from streams.stages.selection import Selection

_emit_option = click.option(
    "--emit",
    type=click.Choice(["profiles", "recommendations", "current"]),
    default="profiles",
    help="Print profiles (the default), what ad delivery gets for each day, or for each user.",
)


@click.command(short_help="Find each user's daily interests in files of events.")
@files_argument
@json_option
@_emit_option
@click.option("--at", metavar="TIME", help="With --emit current: as of then, or `now`.")
@db_option("Store the results in SQLite, for `ashiato web --db`.")
@consent_option
@weights_option
@as_user_option
@rejections_option
@with_selection
@with_settings
def run(
    settings: Settings,
    files: tuple[str, ...],
    as_json: bool,
    emit: str,
    at: str | None,
    db: Path | None,
    consent_files: tuple[str, ...],
    weights_file: Path | None,
    as_user: str | None,
    rejections_file: Path | None,
    selection: Selection,
) -> int:
    """Find each user's daily interests in files of events, without a broker.

    FILE holds one JSON event a line. It may be gzipped, or - for standard input:

    \b
      {"user_id": "p01", "timestamp": "2026-04-01T21:03:10+09:00", "url": "…", "html": "…"}

    FILE may also be a HAR or WARC capture, the history of Chrome, Firefox or Safari, or a file
    of Google Takeout.
    To get recommended items too, add --set catalog=items.csv. With --set segments=FILE, current
    records name their segments.
    """
    if at is not None and emit != "current":
        raise AshiatoError("--at goes with --emit current: to choose days, use --from and --to")
    moment = None if at is None else moment_of(at, settings)
    if db:
        # Their imports take as long as all the others, so a run without a file does without.
        from streams.cli import results_file
        from streams.results.floor import with_floor_of

        settings = with_floor_of(settings, db)
    pipeline = with_rejections_of(Pipeline.load(settings), rejections_file)
    pipeline = with_weights_in(pipeline, weights_file)
    events, rejections = EventFiles(files, as_user), Rejections()
    ensure_model(settings.meaning)
    with Pool(pipeline) as pool, ExitStack() as stack:
        pool.preload_model()
        check_segments(pool)
        store = members = None
        if db:
            database = stack.enter_context(results_file.writing(db, pool, rejections))
            results_file.prepare(database, db, pipeline)
            pool.pipeline = pipeline.with_inputs(rules=database.rules())
            store = database.put_day
        if db or consent_files:
            from streams.cli.given_consent import given_members

            file = (db, database) if db else None
            members = stack.enter_context(given_members(settings, consent_files, file))
        job = stack.enter_context(closing(Run(pool, rejections, members)))
        with progress_bar("Reading pages", events.size) as advance:
            days = job.read(events.lines(advance, rejections), selection)
        if store or emit != "current":
            # On a terminal, the results show the progress themselves.
            is_quiet = emit == "current" or not sys.stdout.isatty()
            with progress_bar("Clustering days", days, show=is_quiet) as advance:
                results = job.results(keep=emit == "current")
                summary = report(results, store, advance, as_json=as_json, emit=emit)
        if emit == "current":
            summary = report_current(job.current(moment), as_json=as_json)
    if job.refused:
        note(f"{counted(job.refused, 'event')} left out, for a pause or for lack of consent.")
    if not as_json:
        note(f"{summary}{rejections.summary}." + (f" Stored in {db}." if db else ""))
    return rejections.status


@click.command(short_help="Show what Ashiato does, on a made-up sample.")
@click.option("--kafka", is_flag=True, help="Go through the agents, on a broker of the demo's own.")
@json_option
@_emit_option
@with_settings
def demo(settings: Settings, kafka: bool, as_json: bool, emit: str) -> int:
    """Print the interests and recommendations of a made-up panel.

    The sample has nine users, who read Japanese and English pages on the three days up to
    yesterday, and a catalog of 32 items. The results replace those in demo.db, under data_dir.

    --kafka needs Java 17 and Maven.
    """
    from streams.cli import results_file

    privacy = settings.privacy.model_copy(update={"require_consent": False})  # Nobody is real.
    shown = settings.model_copy(update={"catalog": settings.catalog or CATALOG, "privacy": privacy})
    pipeline = Pipeline.load(shown)
    ensure_model(settings.meaning)
    lines, rejections = sample_lines(settings.day.timezone), Rejections()
    path = settings.data_dir / "demo.db"
    with Pool(pipeline) as pool, results_file.writing(path, pool, rejections) as store:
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
    if emit == "current":
        with closing(store.reopen(path, "ads")) as refreshed:
            users = sorted({result.interests.user_id for result in results})
            report_current(filter(None, map(refreshed.current_record, users)), as_json=as_json)
    note(f"{summary}, all made up. For your own events, see `ashiato run --help`.")
    note(f"To open these in the dashboard: {_own_command()} web --db {shlex.quote(str(path))}")
    return rejections.status


def _own_command() -> str:
    """Return how the user calls Ashiato. After `scripts/demo`, it is not on PATH."""
    is_hidden = Path(sys.argv[0]).name == "ashiato" and not shutil.which("ashiato")
    return shlex.quote(os.path.relpath(sys.argv[0])) if is_hidden else "ashiato"
