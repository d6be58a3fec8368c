"""The commands `consent import`, `export` and `count`, for all members' records at once."""

from pathlib import Path

import click

from streams.admin.local_data import chosen_file
from streams.admin.members import opened_members
from streams.cli.given_consent import import_summary
from streams.cli.options import db_option, files_argument, json_option, with_settings
from streams.cli.output.terminal import Rejections, counted, note, print_json, progress_bar
from streams.files.consent import read_consent
from streams.settings import Settings
from streams.stages.consent_import import Import

_db_option = db_option("Work on this file, and not on the topics.")
_ANSWERS = {True: "yes", False: "no", None: "–"}


@click.group(short_help="Import, export or count members' consent.")
def consent() -> None:
    """Work on the members' records: their consent, what they have removed, and their pauses."""


@consent.command("import", short_help="Record the consent in a file.")
@files_argument
@_db_option
@with_settings
async def import_(settings: Settings, files: tuple[str, ...], db: Path | None) -> int:
    """Record the consent in each FILE, which is CSV, XLSX, JSON or what `consent export` wrote.

    \b
      user_id,version,purposes,timestamp
      p0042,2026-04,ads research,2026-04-01 09:30
      p0043,2026-04,none,2026-04-02 18:05

    A row does not undo what its member has said since. Importing a file again is safe.
    """
    rejections = Rejections("row")
    async with opened_members(settings, chosen_file(settings, db)) as (members, record):
        job = Import(members, rejections)
        with progress_bar("Recording", None):
            for changes in job.batches(read_consent(files, settings.day.timezone, rejections)):
                await record(changes)
    note(import_summary(job, rejections))
    return rejections.status


@consent.command(short_help="Print all members' records.")
@_db_option
@with_settings
async def export(settings: Settings, db: Path | None) -> None:
    """Print every change of every record as JSON Lines, for `run --consent` or `consent import`.

    Members are named by hashes. For one member by their id, see `ashiato export`.
    """
    async with opened_members(settings, chosen_file(settings, db)) as (members, _):
        for change in members.changes():
            click.echo(change.encode())


@consent.command(short_help="Count the members by version and purposes.")
@_db_option
@json_option
@with_settings
async def count(settings: Settings, db: Path | None, as_json: bool) -> None:
    """Count the members who have a record of consent, by the version of the terms and purposes."""
    async with opened_members(settings, chosen_file(settings, db)) as (members, _):
        counts = members.counts()
    if as_json:
        for each in counts:
            print_json(each._asdict())
        return
    if counts:
        click.echo(f"{'members':>10}  ads  research  version")
    for version, ads, research, number in counts:
        click.echo(f"{number:10,}  {_ANSWERS[ads]:3}  {_ANSWERS[research]:8}  {version or '–'}")
    note(f"{counted(sum(each.members for each in counts), 'member')} with a record of consent.")
