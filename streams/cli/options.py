"""The options that commands share."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from streams.errors import AshiatoError
from streams.records.times import parse_timestamp, parse_year_first
from streams.settings import Settings, load_settings
from streams.stages.selection import Selection

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON Lines, for programs."
)
files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...")
as_user_option = click.option(
    "--as-user", metavar="ID", help="The user of a capture file. By default, the file's name."
)
emit_option = click.option(
    "--emit",
    type=click.Choice(["profiles", "recommendations", "current"]),
    default="profiles",
    help="Print profiles (the default), what ad delivery gets for each day, or for each user.",
)
consent_option = click.option(
    "--consent",
    "consent_files",
    multiple=True,
    metavar="FILE",
    help="Members' consent and preferences, as `consent import` takes them.",
)


def file_option(flag: str, name: str, meaning: str) -> Callable[[Command], Command]:
    """Return an option whose value is a file. The command gets its path as `name`."""
    return click.option(flag, name, type=click.Path(path_type=Path), metavar="FILE", help=meaning)


def db_option(meaning: str) -> Callable[[Any], Any]:
    """Return the option `--db`, with `meaning` as its help."""
    return file_option("--db", "db", meaning)


def with_settings(command: Callable[..., Any]) -> Callable[..., int]:
    """Add `--config` and `--set`, and pass the command their result as its first argument.

    The command may be a coroutine. It returns its exit status, or nothing for 0.
    """

    @file_option("--config", "config", "Settings, in TOML.")
    @click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="One setting, such as day.timezone=UTC. May be repeated.",
    )
    @wraps(command)
    def configured(config: Path | None, assignments: tuple[str, ...], **options: Any) -> int:
        status = command(load_settings(config, assignments), **options)
        return (asyncio.run(status) if asyncio.iscoroutine(status) else status) or 0

    return configured


def with_selection(command: Callable[..., int]) -> Callable[..., int]:
    """Add `--user`, `--from` and `--to`, and pass them to the command as `selection`."""

    @click.option("--user", metavar="ID", help="Only this user.")
    @click.option("--from", "first", type=day_type, metavar="DAY", help="Only this day and later.")
    @click.option("--to", "last", type=day_type, metavar="DAY", help="Only this day and earlier.")
    @wraps(command)
    def selected(user: str | None, first: date | None, last: date | None, **options: Any) -> int:
        return command(selection=Selection(user, first, last), **options)

    return selected


def day_type(text: str) -> date:
    """Return the day that an option's text names, or refuse the text."""
    with suppress(ValueError):
        if not isinstance(parsed := parse_year_first(text), datetime):
            return parsed
    raise click.BadParameter(f"{text!r} is not a day like 2026-04-01.")


def moment_of(given: str, settings: Settings) -> datetime:
    """Return the time that `--at` names."""
    if given.strip().lower() == "now":
        return datetime.now(settings.day.timezone)
    try:
        moment = parse_timestamp(given, settings.day.timezone)
    except ValueError:
        moment = None
    if moment is None or not 1970 < moment.year < 9000:
        raise AshiatoError(f"--at {given!r} is not a time like 2026-04-01T21:00:00+09:00")
    return moment
