"""The command `audience`, which prints the users who fit some conditions."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any

import click

from streams.admin.panel import opened_panel
from streams.cli.options import day_type, db_option, json_option, with_settings
from streams.cli.output.terminal import counted, note, progress_bar
from streams.pool.on_demand import jobs_of_command
from streams.results.panel.about import match_descriptions
from streams.results.panel.audience import Audience
from streams.results.panel.members import Members
from streams.results.panel.panel import Panel
from streams.results.panel.period import Asked
from streams.results.panel.scan import Scans
from streams.settings import Settings
from streams.stages.selection import Selection

results_option = db_option("The results. By default those on the broker, or else web.db.")
_COUNT = click.IntRange(min=1)


def with_period(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options for a range of days, and pass them to the command as `asked`."""

    @click.option("--from", "first", type=day_type, metavar="DAY", help="This day and later.")
    @click.option("--to", "last", type=day_type, metavar="DAY", help="This day and earlier.")
    @click.option("--last-days", type=_COUNT, metavar="N", help="The last N days with results.")
    @wraps(command)
    def ranged(first: date | None, last: date | None, last_days: int | None, **options: Any) -> Any:
        Selection(None, first, last)  # It refuses a range that runs backwards.
        return command(asked=Asked(first, last, last_days), **options)

    return ranged


def _condition(name: str, metavar: str, meaning: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}", multiple=True, metavar=metavar, help=meaning)


@click.command(short_help="Print the users who fit some conditions.")
@_condition("category", "ID", "An interest in this IAB category, or below it. A name will do.")
@_condition("keyword", "WORD", "An interest with all of these words, or parts of words.")
@_condition("about", "TEXT", "An interest that an item with this title would suit.")
@_condition("item", "ID", "This item, or one of this group, was recommended. A title will do.")
@_condition("segment", "ID", "In this saved segment over these days. A name will do.")
@_condition("intent", "shopping|reading", "Only interests with this intent count.")
@_condition("not-category", "ID", "No interest in this category.")
@_condition("not-keyword", "WORD", "No interest with these words.")
@_condition("not-item", "ID", "This item was not recommended.")
@click.option("--min-days", type=_COUNT, default=1, metavar="N", help="Each on so many days.")
@click.option("--min-pages", type=_COUNT, default=1, metavar="N", help="Each with so many pages.")
@results_option
@json_option
@with_period
@with_settings
async def audience(
    settings: Settings,
    asked: Asked,
    min_days: int,
    min_pages: int,
    db: Path | None,
    as_json: bool,
    **conditions: tuple[str, ...],
) -> None:
    """Print each user who fits, and why. Days count once they have closed.

    The values of one option are alternatives. Different options must all hold.

    \b
    Example: ashiato audience --category Camping --keyword テント --not-item c17 --last-days 14
    """

    wanted = Audience.of(conditions, min_days, min_pages)
    async with opened_panel(settings, db, asked) as (panel, pipeline, path):
        for caution in wanted.cautions(panel):
            note(f"Note: {caution}.")
        if wanted.descriptions(panel):
            with jobs_of_command(pipeline) as jobs, progress_bar("Matching", None):
                await match_descriptions(Scans(path, jobs), panel, wanted)
        print_members(panel, Members(panel, wanted), as_json=as_json)


def print_members(panel: Panel, members: Members, *, as_json: bool) -> None:
    """Print a line for each member, and then a note on how many they are."""

    for member in members.described(members.by_id()):
        if as_json:
            click.echo(member.model_dump_json().encode())
        else:
            days = f"{counted(member.days, 'day'):>8} to {member.last_day}"
            click.echo(f"{member.user_id:12} {days}  {member.grounds()}".rstrip())
    if held_out := members.held_out:
        note(f"The list lacks {counted(held_out, 'user')} whom experiment.holdout holds out.")
    if not panel.days:
        note("There are no closed days in this range.")
    elif not as_json:
        span = f"{panel.period.days[0]} to {panel.period.days[-1]}"
        note(f"{members.count:,} of the {counted(panel.users, 'user')} who browsed from {span}.")
