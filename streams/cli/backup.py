"""`backup` and `restore`."""

from pathlib import Path

import click

from streams.cli.options import db_option, with_settings
from streams.cli.output.terminal import counted, note, progress_bar
from streams.errors import AshiatoError
from streams.settings import Settings

_file_argument = click.argument("file", type=click.Path(path_type=Path, dir_okay=False))


@click.command(short_help="Write the installation to a file.")
@_file_argument
@db_option("Copy this database instead, while it may be in use.")
@with_settings
async def backup(settings: Settings, file: Path, db: Path | None) -> int:
    """Write the settings, the catalog, the erasures and all days' pages to FILE.

    Traffic may go on. The file is as private as the topic `pages`, and nothing in it expires.
    """
    from streams.admin.backup import back_up
    from streams.admin.file_backup import copy_file
    from streams.admin.requests import while_workers_run
    from streams.kafka.broker import connect
    from streams.kafka.progress import lag, wait_until_preprocessed, workers
    from streams.kafka.topics import require_topic

    if db:
        if db.resolve() == file.resolve():
            raise AshiatoError("a database cannot be its own backup: name another file")
        copy_file(db, file, {})
        note(f"Copied {db} to {file}.")
        return 0
    async with connect(settings.kafka) as broker:
        await require_topic(broker, "pages")
        with progress_bar("Backing up", None):
            if await workers(broker):
                await while_workers_run(broker, wait_until_preprocessed(broker))
            elif waiting := await lag(broker, "browse"):
                note(f"No worker runs, so {counted(waiting, 'waiting event')} will not be in it.")
            days, pages, lost = await back_up(broker, settings, file)
    if lost:
        note(f"{counted(lost, 'day')} left out, whose pages are lost: see `ashiato replay`.")
    note(f"{counted(days, 'day')} ({counted(pages, 'page')}) written to {file}.")
    return 1 if lost else 0


@click.command(short_help="Bring a backup back, without those erased since.")
@_file_argument
@click.option(
    "--forgotten",
    "copies",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A list of erasures from another machine's data_dir/forgotten.",
)
@click.option("--yes", is_flag=True, help="Go ahead although no list of later erasures is at hand.")
@db_option("FILE is a copy of a database: write it to this new file.")
@with_settings
async def restore(
    settings: Settings, file: Path, copies: tuple[Path, ...], yes: bool, db: Path | None
) -> None:
    """Put FILE's pages into the topics, for workers to cluster and publish again.

    Erasures and blocks hold if the topics still have them, or the list under data_dir, or one
    that is given. Nothing that the topics have is replaced, and running it again is safe.
    """
    from streams.admin.backup import read_head, restore
    from streams.admin.file_backup import copy_file
    from streams.installation.ledger import Ledger, newest
    from streams.installation.settings import Installation
    from streams.kafka.broker import connect

    ledgers = [Ledger.of(settings), *map(Ledger, copies), *[Ledger.of_files(settings)] * bool(db)]
    erased = newest(*(each.read() for each in ledgers))
    if db:
        if db.exists():
            raise AshiatoError(f"{db} exists: stop what uses it, and move it away")
        note(f"Restored {db}, without {counted(copy_file(file, db, erased), 'erased day')}.")
        return
    head = read_head(file)
    async with connect(settings.kafka) as broker:
        recorded = await Installation(broker).read()
        if not (yes or recorded or any(each.path.exists() for each in ledgers)):
            raise AshiatoError(
                "users who were erased since the backup would come back: give the list in a "
                "worker's data_dir/forgotten as --forgotten FILE, or add --yes if there were none"
            )
        if recorded and recorded.values != head.settings:
            note("The topics keep their own settings, which differ from the backup's.")
        with progress_bar("Restoring", None):
            days, pages, gone = await restore(broker, settings, file, head, erased)
    size = f"{counted(days, 'day')} ({counted(pages, 'page')})"
    note(f"{size} restored, and {gone:,} left out as erased or expired. Workers publish them.")
