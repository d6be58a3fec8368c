"""The commands `forget` and `export`, for a user's rights to erasure and to see their data."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click

from streams.admin.erasure import Erasure, erase
from streams.admin.export import Held, held_in_file, held_in_spool, held_in_topics
from streams.admin.local_data import erase_from, existing_results, outcomes_in, own_databases
from streams.cli.options import db_option, json_option, with_settings
from streams.cli.output.terminal import counted, note, print_json, progress_bar
from streams.errors import AshiatoError
from streams.kafka.broker import connect
from streams.settings import Settings

_db_option = db_option("Work on this file alone.")


@click.command(short_help="Erase all that is held on a user.")
@click.argument("user")
@click.option(
    "--block/--unblock", default=None, help="Also drop the user's future events, or no longer."
)
@_db_option
@json_option
@with_settings
async def forget(
    settings: Settings, user: str, block: bool | None, db: Path | None, as_json: bool
) -> None:
    """Erase USER's results from the topics, the workers' caches and the files under data_dir.

    Raw events and terms stay in `browse` and `pages` until they expire, but nothing that was read
    until now gives a result again. A file that `run --db` wrote elsewhere needs --db.
    """
    paths = _databases(settings, db)
    if block is not None and (db or not settings.kafka.bootstrap):
        raise AshiatoError("a block is kept in Kafka: set kafka.bootstrap, and leave out --db")
    if db:
        outcomes = outcomes_in(paths, user)
        days = erase_from(settings, paths, user, outcomes)
        erasure = Erasure(days=len(days), outcomes=len(outcomes))
    else:
        with progress_bar("Erasing", None):
            erasure = await erase(settings, user, block, connect(settings.kafka), paths)
    account = _account(erasure, block, only_files=not db)
    click.echo(erasure.encode() if as_json else "\n".join(account))


def _account(erasure: Erasure, block: bool | None, *, only_files: bool) -> Iterator[str]:
    """Yield the lines that tell the operator what was erased, and what stays until when."""
    outcomes = f" and {counted(erasure.outcomes, 'outcome')}" if erasure.outcomes else ""
    is_known = erasure.days or erasure.outcomes
    caution = "" if is_known else " Nothing was found under this id: check its spelling."
    yield f"{counted(erasure.days, 'day')}{outcomes} erased.{caution}"
    if block is not None:
        yield f"Future events will be {'dropped' if block else 'taken again'}."
    if not (erasure.browse_until and erasure.pages_until):
        if only_files:
            yield "Only the databases under data_dir were searched: kafka.bootstrap is not set."
        return
    if not erasure.caches_erased:
        yield "No worker has answered. Each erases its cache before it publishes again."
    until = "{:%Y-%m-%d %H:%M %Z}".format
    yield f"Raw events stay in browse until {until(erasure.browse_until)} at the latest,"
    yield f"and terms in pages until {until(erasure.pages_until)}. Neither is used again."
    yield "Any outcomes stay in their topic as long as the terms, and are not used again either."
    if erasure.results_until:
        yield f"Kafka drops the results behind their tombstones by {until(erasure.results_until)}."


@click.command(short_help="Print all that is held on a user.")
@click.argument("user")
@_db_option
@click.option("--json", is_flag=True, expose_value=False, help="It is JSON Lines in any case.")
@with_settings
async def export(settings: Settings, user: str, db: Path | None) -> None:
    """Print all that the topics and the databases under data_dir hold on USER, as JSON Lines.

    Each line is {"source": …, "kind": …, "record": …}. Raw events and pages are not filtered, so
    they may show sensitive subjects.
    """
    count = 0

    def show(held: Held) -> None:
        nonlocal count
        count += 1
        print_json(held._asdict())

    paths = _databases(settings, db)
    if settings.kafka.bootstrap and not db:
        async with connect(settings.kafka) as broker:
            async for held in held_in_topics(broker, user):
                show(held)
    spooled = () if db else held_in_spool(settings, user)
    for held in chain(spooled, *(held_in_file(path, user) for path in paths)):
        show(held)
    note(f"{counted(count, 'record')}." if count else "Nothing is held under this id.")


def _databases(settings: Settings, db: Path | None) -> list[Path]:
    """Return the databases to search: that of `--db`, or else those under `data_dir`."""
    paths = [existing_results(settings, db)] if db else own_databases(settings)
    if not (paths or settings.kafka.bootstrap):
        raise AshiatoError("there is nowhere to look: set kafka.bootstrap, or give --db FILE")
    return paths
