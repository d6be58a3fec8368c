"""The command `apply`, which changes the settings that all processes share."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click

from streams.admin.apply import Plan, carry_out, make_plan
from streams.admin.local_data import existing_results
from streams.cli.catalog import change_line, match_again
from streams.cli.options import db_option, with_settings
from streams.cli.output.terminal import counted, note, progress_bar
from streams.errors import AshiatoError
from streams.installation.ledger import note_file_settings
from streams.installation.restarts import announcements_end, missing_workers
from streams.kafka.broker import connect
from streams.kafka.progress import workers
from streams.model.folders import ensure_model
from streams.results.database import ResultsDatabase
from streams.results.floor import FLOOR
from streams.results.holdout import HOLDOUT, settle_holdout
from streams.settings import Settings

# This is what a record of each topic is called when a shorter retention would delete some.
_NOUNS = {
    "browse": "raw event",
    "pages": "page",
    "profiles": "profile",
    "recommendations": "recommendation",
    "interests": "merging record",
    "current": "current record",
    "tastes": "taste",
    "failed": "failure",
}


@click.command(short_help="Make the given settings the installation's.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--yes", is_flag=True, help="Go ahead although data is deleted.")
@db_option("Set this file's retention_days, matching.min_strength or experiment.holdout instead.")
@with_settings
async def apply(settings: Settings, dry_run: bool, yes: bool, db: Path | None) -> int:
    """Change the settings that all workers share, and wait until they have taken them.

    What is not given stays as it is, and `--set KEY=` gives a default back. New privacy
    settings also hold for the days that are already published, and `matching.min_strength`
    for the unexpired ones. With other settings, those days stay as they are until `ashiato replay`.

    \b
    Example: ashiato apply --set privacy.private_hosts=wiki.example --set retention_days=90
    """
    if db:
        return await _apply_to_file(settings, existing_results(settings, db), dry_run, yes)
    async with connect(settings.kafka) as broker:
        plan = await make_plan(broker, settings)
        click.echo("\n".join(described(plan)))
        if dry_run:
            return 0
        _confirm(deletes=plan.deletes, yes=yes)
        since = await announcements_end(broker)
        await carry_out(broker, settings, plan)
        with progress_bar("Waiting for the workers", None):
            missing = await missing_workers(broker, since)
        running = await workers(broker)
    if missing:
        note(
            f"Recorded, but {counted(missing, 'worker')} did not come back with these settings. "
            "A worker's log says why: mend that, or apply the old values."
        )
        return 1
    note("Applied." if running else "Applied. No worker is running: each takes it as it starts.")
    return 0


async def _apply_to_file(settings: Settings, path: Path, dry_run: bool, yes: bool) -> int:
    """Set any of the retention, the floor and the holdout of a file of results."""
    has_retention, has_floor, has_holdout = map(
        settings.was_given, ("retention_days", FLOOR, HOLDOUT)
    )
    if not (has_retention or has_floor or has_holdout):
        raise AshiatoError(
            f"add --set retention_days=N, {FLOOR}=X or {HOLDOUT}=X: a file keeps only those"
        )
    days = settings.retention_days
    with closing(ResultsDatabase.open(path)) as database:
        if has_floor:
            click.echo(_change(FLOOR, database.results.floor(), settings.matching.min_strength))
        if has_holdout:
            click.echo(_change(HOLDOUT, database.results.holdout(), settings.experiment.holdout))
        if has_retention:
            click.echo(_change("retention_days", database.results.retention_days(), days))
        if lost := has_retention and database.days_lost_to(days):
            click.echo(f"The shorter retention deletes, for good, {counted(lost, 'day')}.")
        if dry_run:
            return 0
        _confirm(deletes=bool(lost), yes=yes)
        settle_holdout(database, settings)
        if has_retention:
            database.results.set_retention(days)
            note_file_settings(settings, path, {"retention_days": days})
            database.expire()
            database.vacuum()
        if has_floor:
            ensure_model(settings.meaning)
            await match_again(settings, database)
    note("Applied.")
    return 0


def _change(key: str, before: float | None, after: float) -> str:
    return f"{key}: {'none' if before is None else f'{before:g}'} → {after:g}"


def _confirm(*, deletes: bool, yes: bool) -> None:
    if deletes and not yes:
        raise AshiatoError("nothing was changed: add --yes to go ahead")


def described(plan: Plan) -> Iterator[str]:
    """Yield the lines that tell the operator what a plan changes, keeps and deletes."""
    for key, (before, after) in plan.changes.items():
        yield f"{key}: {before} → {after}"
    if plan.catalog:
        yield f"catalog: {change_line(*plan.catalog)}"
    if not (plan.changes or plan.catalog):
        yield "No setting changes."
    for key, value in plan.kept.items():
        yield f"{key} was not given, and stays {value}"
    if plan.doomed:
        amounts = (counted(count, _NOUNS[topic]) for topic, count in plan.doomed.items())
        yield f"The shorter retention deletes, for good, up to {', '.join(amounts)}."
