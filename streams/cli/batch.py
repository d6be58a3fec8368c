"""The command `run`, which does the whole job, from events to printed results."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path

import click

from streams.cli.options import (
    as_user_option,
    consent_option,
    db_option,
    emit_option,
    files_argument,
    json_option,
    moment_of,
    with_selection,
    with_settings,
)
from streams.cli.output.report import report, report_current
from streams.cli.output.terminal import Rejections, counted, note, progress_bar
from streams.cli.rule_files import load_pipeline, rejections_option, weights_option
from streams.errors import AshiatoError
from streams.files.events import EventFiles
from streams.model.folders import ensure_model
from streams.pool.pool import Pool
from streams.pool.segment_jobs import check_segments
from streams.run import Run
from streams.settings import Settings
from streams.stages.selection import Selection


@click.command(short_help="Find each user's daily interests in files of events.")
@files_argument
@json_option
@emit_option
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
    pipeline = load_pipeline(settings, weights_file, rejections_file)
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
