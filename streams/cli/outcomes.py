"""The commands `outcomes send` and `report`."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import click
from pydantic import ValidationError

from clustering.batches import batched
from storage.results.caches import mark_cache
from streams.admin.outcomes import outcomes_database, publish_outcomes
from streams.cli.options import day_type, db_option, files_argument, json_option, with_settings
from streams.cli.output.display import show
from streams.cli.output.outcomes import report_text
from streams.cli.output.terminal import Rejections, counted, note, progress_bar
from streams.errors import AshiatoError
from streams.files.background import in_background
from streams.files.events import is_stream
from streams.files.outcomes import check_files, read_outcomes
from streams.files.outcomes.columns import FIELDS
from streams.installation.settings import Installation, ensure_topics
from streams.kafka.broker import Broker, connect
from streams.model.folders import ensure_model
from streams.pool.on_demand import OnDemand
from streams.records.outcome import KINDS, Kind, Outcome
from streams.records.report import BREAKDOWNS, TABLE_COLUMNS, Breakdown
from streams.results.database import ResultsDatabase
from streams.results.holdout import settle_holdout
from streams.results.outcomes.file_filter import filter_of_file
from streams.results.outcomes.report import DEFAULT_LIMIT, Question, make_report
from streams.results.outcomes.updating import settle_basis, update_matches, update_tallies
from streams.results.retention import settle_retention
from streams.settings import DaySettings, Settings
from streams.stages.pipeline import Pipeline

# One transaction stores this many outcomes. A web service that has the file waits meanwhile.
_OUTCOMES_A_BATCH = 50_000
# What has come through a pipe is passed on this often.
_PIPE_SECONDS = 0.2
# For people, a list has this many rows unless more are asked for.
_ROWS_SHOWN = 10
# A format of times is tried on this one.
_SAMPLE_TIME = datetime(2026, 11, 23, 21, 3, 10, tzinfo=UTC)

Batches = AsyncIterator[list[Outcome]]


@click.group(short_help="Take in impressions, clicks and conversions.")
def outcomes() -> None:
    """Take in what ad delivery did: impressions, clicks and conversions."""


def _columns(_: object, __: object, given: tuple[str, ...]) -> dict[str, str]:
    """Return the values of `--column` by field."""
    columns = {field.strip(): name.strip() for field, _, name in (e.partition("=") for e in given)}
    if not (all(columns.values()) and columns.keys() <= set(FIELDS)):
        raise click.BadParameter(f"write FIELD=COLUMN, where FIELD is one of {', '.join(FIELDS)}.")
    return columns


def _time_format(_: object, __: object, given: str | None) -> str | None:
    """Return the value of `--time-format`, if it can read the day that it writes."""
    if given is not None:
        with suppress(ValueError, re.error):
            read = datetime.strptime(f"{_SAMPLE_TIME:{given}}", given)  # noqa: DTZ007
            if read.date() == _SAMPLE_TIME.date():
                return given
        raise click.BadParameter("use the codes of strptime, as in '%d/%m/%Y %H:%M:%S'.")
    return None


def _timezone(_: object, __: object, given: str | None) -> ZoneInfo | None:
    """Return the value of `--timezone`, which is read as the setting `day.timezone` is."""
    try:
        return None if given is None else DaySettings.model_validate({"timezone": given}).timezone
    except ValidationError:
        raise click.BadParameter("give a name like UTC or Europe/Paris.") from None


@outcomes.command(short_help="Publish files of outcomes, or store them.")
@files_argument
@click.option("--kind", type=click.Choice(KINDS), help="That of a log without a column for it.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=COLUMN",
    callback=_columns,
    help="A log's column for a field, such as item_id=LineItemId. May be repeated.",
)
@click.option(
    "--time-format",
    metavar="FORMAT",
    callback=_time_format,
    help="How a log writes times, such as '%m/%d/%Y %I:%M %p'.",
)
@click.option(
    "--timezone",
    metavar="ZONE",
    callback=_timezone,
    help="That of times without an offset, such as UTC. By default day.timezone.",
)
@db_option("Store them in this database, and use no broker.")
@with_settings
async def send(
    settings: Settings,
    files: tuple[str, ...],
    kind: Kind | None,
    columns: dict[str, str],
    time_format: str | None,
    timezone: ZoneInfo | None,
    db: Path | None,
) -> int:
    """Publish outcomes to `outcomes`, and wait until the broker has them all.

    FILE is an ad server's log as CSV or XLSX, or JSON Lines. It may be gzipped. An invalid outcome
    is named and not sent. Sending a file twice is safe.

    \b
      {"user_id": "p01", "item_id": "c17", "kind": "click", "timestamp": "2026-04-01T21:03:10"}
    """
    if not (db or settings.kafka.bootstrap):
        raise AshiatoError("there is nowhere to send them: set kafka.bootstrap, or give --db FILE")
    rejections = Rejections("outcome")
    check_files(files)

    def batches(zone: ZoneInfo) -> Batches:
        given = read_outcomes(
            files, zone, rejections, kind=kind, columns=columns, time_format=time_format
        )
        if any(map(is_stream, files)):
            return in_background(given, _OUTCOMES_A_BATCH, _PIPE_SECONDS)
        return _in_batches(given)

    if db:
        with closing(ResultsDatabase.open(db)) as database:
            of_file = _prepare(database, db, settings)
            with progress_bar("Storing", None):
                stored, dropped = await _store(database, settings, batches(timezone or of_file))
        left_out = f", {dropped:,} left out as erased or without consent" if dropped else ""
        note(f"{counted(stored, 'outcome')} stored{left_out}{rejections.summary}.")
    else:
        async with connect(settings.kafka) as broker:
            await ensure_topics(broker, settings, ["outcomes"])
            zone = timezone or await _zone_of_days(broker, settings)
            with progress_bar("Sending", None):
                sent = 0
                async for batch in batches(zone):
                    sent += await publish_outcomes(broker, batch)
        note(f"{counted(sent, 'outcome')} sent{rejections.summary}.")
    return rejections.status


async def _zone_of_days(broker: Broker, settings: Settings) -> ZoneInfo:
    """Return the zone that the settings were given, or else the installation's, or the default."""
    zone = settings.day.timezone
    if settings.was_given("day.timezone"):
        return zone
    if recorded := await Installation(broker).read():
        return recorded.settings(settings).day.timezone
    # A sender that may only write outcomes does not see the topic of settings.
    note(f"The broker shows no settings, so a time without an offset is in {zone}: see --timezone.")
    return zone


async def _in_batches(given: Iterator[Outcome]) -> Batches:
    for batch in batched(given, lambda _: 1, _OUTCOMES_A_BATCH):
        yield batch


def _prepare(database: ResultsDatabase, path: Path, settings: Settings) -> ZoneInfo:
    """Give a file the settings that it keeps, and delete what has expired. Return its time zone."""
    mark_cache(path, is_one=False)
    if change := settle_retention(database, path, settings):
        note(change)
    settle_holdout(database, settings)
    database.expire()
    database.vacuum()
    return database.outcomes.settle_timezone(settings)


async def _store(
    database: ResultsDatabase, settings: Settings, batches: Batches
) -> tuple[int, int]:
    """Store and tally outcomes. Return the numbers of those stored and of those left out."""
    stored = count = 0
    async for batch in batches:
        allowed = filter_of_file(settings, database)  # A user may be erased meanwhile.
        stored += database.outcomes.add(batch, allowed, is_followed=False)
        count += len(batch)
    await update_tallies(database)
    return stored, count - stored


@click.command(short_help="Print the rates of clicks and conversions.")
@click.option("--item", metavar="ID", help="Only this item, also by interest.")
@click.option("--segment", metavar="ID", help="Only users who were in this segment at the time.")
@click.option("--from", "first", type=day_type, metavar="DAY", help="This day and later.")
@click.option("--to", "last", type=day_type, metavar="DAY", help="This day and earlier.")
@click.option("--by", type=click.Choice(BREAKDOWNS), help="Only this breakdown, and all its rows.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@db_option("The outcomes. By default those on the broker, or else web.db.")
@json_option
@with_settings
async def report(
    settings: Settings,
    item: str | None,
    segment: str | None,
    first: date | None,
    last: date | None,
    by: Breakdown | None,
    db: Path | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Report on impressions, clicks and conversions, and on the matches behind them.

    \b
    Example: ashiato report --db results.db --item c17 --from 2026-04-01
    """
    if as_csv and as_json:
        raise AshiatoError("choose either --csv or --json")
    if by == "interest" and not item:
        raise AshiatoError("--by interest needs --item")
    limit = None if as_csv or by else DEFAULT_LIMIT
    async with outcomes_database(settings, db) as (pipeline, database):
        await bring_up_to_date(database, pipeline)
        made = make_report(database, pipeline.settings, Question(item, segment, first, last), limit)
    if as_json:
        click.echo(made.encode())
    elif as_csv:
        from streams.web.spreadsheet import csv_pieces  # It would slow every other report.

        for piece in csv_pieces(TABLE_COLUMNS, made.table(by)):
            click.echo(piece.encode(), nl=False)
    else:
        show(report_text(made, settings.web.min_users, by, None if by else _ROWS_SHOWN), wrap=True)


async def bring_up_to_date(database: ResultsDatabase, pipeline: Pipeline) -> None:
    """Match and tally the users whose outcomes, days or items have changed."""
    basis = settle_basis(database, pipeline)
    if users := database.outcomes.store.unmatched():
        if basis.can_match:
            ensure_model(pipeline.settings.meaning)
        with (
            closing(OnDemand(lambda: pipeline)) as jobs,
            progress_bar("Matching", len(users)) as advance,
        ):
            await update_matches(database, basis, jobs.run, advance=advance)
    await update_tallies(database)
