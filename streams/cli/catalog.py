"""The commands under `catalog`, which check, publish and print it, and try an item for it."""

from contextlib import closing
from pathlib import Path

import click

from streams.admin.apply import catalog_change
from streams.admin.local_data import chosen_file, existing_results
from streams.admin.panel import opened_panel
from streams.catalog.catalog import Catalog
from streams.catalog.change import Change
from streams.catalog.reading import read_file
from streams.catalog.remarks import CatalogError
from streams.cli.audience import print_members, results_option, with_period
from streams.cli.options import db_option, json_option, with_settings
from streams.cli.output.terminal import (
    Rejections,
    counted,
    first_few,
    note,
    print_json,
    progress_bar,
)
from streams.errors import AshiatoError
from streams.installation.catalog import CatalogTopic
from streams.installation.settings import ensure_topics, installed_settings
from streams.kafka.broker import connect
from streams.model.folders import ensure_model
from streams.pool.catalog_jobs import check_catalog
from streams.pool.on_demand import jobs_of_command
from streams.results.database import ResultsDatabase
from streams.results.floor import settle_floor, with_floor
from streams.results.panel.audience import Audience
from streams.results.panel.matches import MatchedMembers, users_reached
from streams.results.panel.period import Asked
from streams.results.panel.scan import Scans
from streams.results.panel.trial import Draft, Tried, trial_of
from streams.results.refreshing import refresh
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

# A dry run names so many each of the new, the changed and the withdrawn items.
_IDS_SHOWN = 20
_file_argument = click.argument("file", type=click.Path(path_type=Path))


@click.group(short_help="Work with the catalog of delivery content.")
def catalog() -> None:
    """Work with the catalog of delivery content: CSV, XLSX, JSON, or a shop's feed."""


@catalog.command(short_help="Name every mistake in a catalog.")
@_file_argument
@with_settings
def check(settings: Settings, file: Path) -> int:
    """Name every bad row and unused column of FILE, and what can never be recommended.

    Workers refuse a catalog with even one bad row, and keep the last good one.
    """

    try:
        checked = check_catalog(Pipeline.of(settings), read_file(file), str(file))
    except CatalogError as error:
        if not error.mistakes[0].column:
            raise
        for line in error.lines:
            note(line)
        note(f"{counted(len(error.lines), 'mistake')}: workers would refuse this catalog.")
        return 1
    if not checked.items:
        raise AshiatoError(f"{file} has a header and no items: it would withdraw them all")
    for remark in checked.notes:
        note(f"Note: {remark}")
    click.echo(f"{file} is valid: {counted(checked.items, 'item')}.")
    return 0


@catalog.command(short_help="Make a catalog the installation's.")
@_file_argument
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--yes", is_flag=True, help="Go ahead although it withdraws every item.")
@db_option("Make it this file's instead, and match the file's days again.")
@with_settings
async def publish(
    settings: Settings, file: Path, dry_run: bool, yes: bool, db: Path | None
) -> None:
    """Check FILE, and give it to all workers. They publish the unexpired recommendations again."""

    def is_wanted(new: Catalog, change: Change) -> bool:
        """Print a dry run's change, or refuse an empty catalog, and tell whether to go ahead."""
        if dry_run:
            click.echo("\n".join([f"It would publish {change_line(new, change)}.", *_ids(change)]))
        elif not new.items and not yes:
            raise AshiatoError(f"{file} has no items: add --yes to withdraw them all")
        return not dry_run

    if db:
        with closing(ResultsDatabase.open(existing_results(settings, db))) as database:
            new = Catalog.read(file, settings)
            if not is_wanted(new, change := Change.between(database.catalog(), new)):
                return
            ensure_model(settings.meaning)
            database.put_catalog(new)
            await match_again(settings, database)
    else:
        async with connect(settings.kafka) as broker:
            new = Catalog.read(file, await installed_settings(broker, settings))
            if (planned := await catalog_change(broker, new)) is None:
                click.echo("The installation has this catalog already.")
                return
            if not is_wanted(new, change := planned.items):
                return
            await ensure_topics(broker, settings)
            await CatalogTopic(broker).publish(new)
    click.echo(f"Published {change_line(new, change)}.")


@catalog.command(short_help="Print the catalog that is in use.")
@db_option("This file's instead of the installation's.")
@with_settings
async def show(settings: Settings, db: Path | None) -> None:
    """Print the items as JSON Lines, which `catalog publish` reads."""

    if file := chosen_file(settings, db):
        with closing(ResultsDatabase.open(file)) as database:
            in_use = database.catalog()
    else:
        async with connect(settings.kafka) as broker:
            in_use = await CatalogTopic(broker).catalog()
    if in_use.version is None:
        raise AshiatoError("there is no catalog yet: `ashiato catalog publish` gives one")
    for row in in_use.rows():
        print_json(row)


@catalog.command("try", short_help="Print whom an item would reach.")
@click.argument("title")
@click.option("--description", default="", metavar="TEXT")
@click.option("--keywords", default="", metavar="LIST", help="With commas between them.")
@click.option("--negative-keywords", default="", metavar="LIST")
@click.option("--categories", default="", metavar="LIST", help="IAB ids or names.")
@click.option("--negative-categories", default="", metavar="LIST")
@click.option("--match", default="", metavar="broad|words")
@click.option("--min-strength", default="", metavar="X", help="By default matching.min_strength.")
@click.option("--replaces", default="", metavar="ID", help="An item that it does not compete with.")
@results_option
@json_option
@with_period
@with_settings
async def try_(
    settings: Settings, asked: Asked, db: Path | None, as_json: bool, **cells: str
) -> None:
    """Print the users to whom an item with this TITLE would have been recommended."""

    async with opened_panel(settings, db, asked) as (panel, pipeline, path):
        draft = Draft.of(cells, pipeline.settings, panel.catalog)
        for remark in panel.advice_on(draft.item):
            note(f"Note: {remark}")
        with jobs_of_command(pipeline) as jobs, progress_bar("Matching", None):
            await (trial := await trial_of(Scans(path, jobs), draft, panel)).whole()
        everyone, tried = Audience({}), Tried(panel, trial)
        placed = MatchedMembers(panel, everyone, tried.matches(draft.floor, is_placed=True))
        suited = users_reached(panel, everyone, tried.matches(draft.floor, is_placed=False))
        print_members(panel, placed, as_json=as_json)
        by_floor = tried.reach_by_floor(everyone, draft.floor, is_placed=True)
    if outranked := suited - placed.count:
        note(f"It suits {outranked:,} more, whose places better matches take.")
    if not as_json:
        note(f"Users by --min-strength: {', '.join(f'{f:g}: {n:,}' for f, n in by_floor.items())}.")


def change_line(new: Catalog, change: Change) -> str:
    """Return the number of a catalog's items, and how many of them have changed."""
    return f"{counted(len(new.items), 'item') if new.version else 'none'} ({change})"


def _ids(change: Change) -> list[str]:
    """Return a line each on the new, the changed and the withdrawn items."""
    parts = {
        "New": [item.id for item in change.added],
        "Changed": [f"{item.id} ({', '.join(fields)})" for item, fields in change.changed],
        "Withdrawn": [item.id for item in change.withdrawn],
    }
    return [f"{name}: {first_few(ids, _IDS_SHOWN)}" for name, ids in parts.items() if ids]


async def match_again(settings: Settings, database: ResultsDatabase) -> None:
    """Match a file's days with its catalog, at the given floor or else at its own."""

    settle_floor(database, settings)
    settings = with_floor(settings, database.results.floor())
    pipeline = Pipeline.of(settings, catalog=database.catalog())
    with jobs_of_command(pipeline) as jobs, progress_bar("Matching days", None):
        await refresh(database, jobs.run, Rejections())
