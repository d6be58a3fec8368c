"""The commands under `segments`, which publish and print them."""

import json
from collections.abc import Mapping
from pathlib import Path

import click

from streams.admin.local_data import chosen_file, existing_results
from streams.admin.rules import change_rules, read_rules
from streams.cli.options import db_option, with_settings
from streams.cli.output.terminal import Rejections, counted, first_few, note, progress_bar
from streams.files.segments import read_segments
from streams.installation.settings import installed_settings
from streams.kafka.broker import connect
from streams.pool.on_demand import jobs_of_command
from streams.pool.segment_jobs import refuse_sensitive
from streams.records.rules import Changes
from streams.records.segment import Segment, as_rules, check_totals, segments_of, with_id
from streams.settings import Settings
from streams.stages.pipeline import Pipeline

# So many each of the new, the changed and the deleted segments are named.
_IDS_SHOWN = 20


@click.group(short_help="Work with segments: saved audiences.")
def segments() -> None:
    """Work with segments: saved audiences, whose ids are in their members' current records."""


@segments.command(short_help="Make a file's segments the installation's.")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--keep", is_flag=True, help="Keep the segments that FILE does not have.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@db_option("Make them this file's instead, and renew its current records.")
@with_settings
async def publish(
    settings: Settings, file: Path, keep: bool, dry_run: bool, db: Path | None
) -> int:
    """Check FILE, and put its segments in the place of all others.

    FILE is a JSON array. Only `id` and `name` are needed:

    \b
      [{"id": "tents", "name": "In the market for tents", "category": ["Camping"],
        "keyword": [], "about": ["camping gear"], "not_category": [], "not_keyword": [],
        "intent": "shopping", "min_days": 2, "min_pages": 3}]
    """
    given = read_segments(file)
    if db:
        db = existing_results(settings, db)
    else:
        async with connect(settings.kafka) as broker:
            settings = await installed_settings(broker, settings)
    rules = await read_rules(settings, db)
    before = segments_of(rules)
    after = before | given if keep else given
    check_totals(after)
    with jobs_of_command(Pipeline.of(settings)) as jobs:
        await jobs.run(refuse_sensitive, given)

    changes, rejections = rules.changes_to("segment", as_rules(after)), Rejections()
    if changes and not dry_run:
        with progress_bar("Publishing", None):
            await change_rules(settings, db, "segment", changes, rejections)
    summary = f"{'It would publish' if dry_run else 'Published'} {counted(len(after), 'segment')}."
    click.echo("\n".join([summary, *_described(before, changes)]))
    _note_empty(given, settings)
    return rejections.status


@segments.command(short_help="Print the segments.")
@db_option("This file's instead of the installation's.")
@with_settings
async def show(settings: Settings, db: Path | None) -> None:
    """Print the segments as a JSON array, which `segments publish` reads."""
    saved = segments_of(await read_rules(settings, chosen_file(settings, db)))
    lines = [json.dumps(with_id(*each), ensure_ascii=False) for each in saved.items()]
    # JSON is UTF-8, whatever the terminal's encoding.
    click.echo(("[\n" + ",\n".join(lines) + "\n]" if lines else "[]").encode())


def _described(before: Mapping[str, Segment], changes: Changes) -> list[str]:
    """Return a line each on the new, the changed and the deleted segments."""
    parts = {
        "New": [id for id, text in changes.items() if text and id not in before],
        "Changed": [id for id, text in changes.items() if text and id in before],
        "Deleted": [id for id, text in changes.items() if not text],
    }
    lines = [f"{name}: {first_few(ids, _IDS_SHOWN)}" for name, ids in parts.items() if ids]
    return lines or ["Nothing changes."]


def _note_empty(given: Mapping[str, Segment], settings: Settings) -> None:
    """Name the segments that ask for more days than a user can have."""
    most = settings.recommendations.ttl_days + 1  # The open day counts too.
    if ids := [id for id, segment in given.items() if segment.min_days > most]:
        cause = f"min_days is over the {most} days that recommendations.ttl_days leaves"
        note(f"Note: nobody can be in {first_few(ids, _IDS_SHOWN)}, as {cause}.")
