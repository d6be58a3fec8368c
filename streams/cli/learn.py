"""The command `learn`, which fits weights on the outcomes, and publishes them if they gain."""

from pathlib import Path

import click

from streams.admin.learning import Learned, learn_from_stored, publishing, undoing
from streams.admin.local_data import chosen_file
from streams.admin.rules import change_rules, read_rules
from streams.cli.options import db_option, json_option, with_settings
from streams.cli.output.learning import REFUSALS, findings, totals
from streams.cli.output.terminal import Rejections, print_json, progress_bar
from streams.errors import AshiatoError
from streams.records.rules import Changes, Rules
from streams.settings import Settings
from streams.stages.weights import IN_USE


@click.command(short_help="Learn from the outcomes which items to put first.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--undo", is_flag=True, help="Go back to the weights before. Twice, it is redone.")
@click.option("--clear", is_flag=True, help="Delete the weights in use, and those before.")
@click.option("--show", is_flag=True, help="Print the weights in use, for `run --weights`.")
@json_option
@db_option("Work on this file instead of the installation, and renew its current records.")
@with_settings
async def learn(
    settings: Settings,
    dry_run: bool,
    undo: bool,
    clear: bool,
    show: bool,
    as_json: bool,
    db: Path | None,
) -> int:
    """Fit how items, and items with kinds of interest, do, and order items by that.

    It first fits on the earlier three quarters of the outcomes, and checks on the rest. Only if
    that shows a clear gain does it fit on all, and publish the weights. Rankings and current
    records then follow. The exit status is 0 either way.
    """
    if undo + clear + show > 1:
        raise AshiatoError("give only one of --undo, --clear and --show")
    db = chosen_file(settings, db)
    if show:
        click.echo((await read_rules(settings, db)).of_kind("weights").get(IN_USE, "null"))
        return 0
    learned = None
    if not (undo or clear):
        with progress_bar("Learning", None):
            learned = await learn_from_stored(settings, db)
    rules, rejections = await read_rules(settings, db), Rejections()
    changes, summary = _publication(rules, learned) if learned else _retreat(rules, undo=undo)
    if changes and not dry_run:
        with progress_bar("Publishing", None):
            await change_rules(settings, db, "weights", changes, rejections)
    if as_json:
        print_json({"published": bool(changes) and not dry_run} | _figures(learned))
    else:
        lines = findings(learned.gathered, learned.lesson, learned.timezone) if learned else ()
        if changes and dry_run:
            summary = f"Nothing changes in a dry run. A real one would say: {summary}"
        click.echo("\n".join([*lines, summary]))
    return rejections.status


def _publication(rules: Rules, learned: Learned) -> tuple[Changes, str]:
    """Return the changes that a lesson calls for, and a sentence on them."""
    if learned.lesson.weights is None:
        return {}, f"Nothing is published: {REFUSALS[learned.lesson.verdict]}."
    if changes := publishing(rules, learned.lesson.weights):
        return changes, "Published new weights. `ashiato learn --undo` goes back."
    return {}, "Nothing is published: these are the weights in use."


def _retreat(rules: Rules, *, undo: bool) -> tuple[Changes, str]:
    """Return the changes of --undo, or else of --clear, and a sentence on them."""
    changes = undoing(rules) if undo else rules.changes_to("weights", {})
    if changes.get(IN_USE):
        return changes, "The weights before are in use again."
    return changes, "No weights are in use now."


def _figures(learned: Learned | None) -> dict[str, object]:
    """Return what was found, for programs."""
    if learned is None:
        return {}
    lesson, gathered, _ = learned
    return {
        "verdict": lesson.verdict,
        "outcomes": totals(gathered.cases),
        "later": totals(lesson.later_cases),
        "unknown": gathered.unknown,
        "past_limit": gathered.past_limit,
        "gain": lesson.gain and lesson.gain._asdict(),
        "gain_over_in_use": lesson.gain_over_in_use and lesson.gain_over_in_use._asdict(),
    }
