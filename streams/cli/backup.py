"""The commands `backup` and `restore`."""

from contextlib import suppress
from functools import reduce
from pathlib import Path

import click

from streams.admin.backup.archive import check_whole, read_head
from streams.admin.backup.database_copy import back_up_database
from streams.admin.backup.database_restoring import restore_database
from streams.admin.backup.outcomes import restore_outcomes
from streams.admin.backup.restoring import knows_later_erasures, make_plan, restore_topics
from streams.admin.backup.saving import back_up, earlier_backup
from streams.admin.requests import while_workers_run
from streams.cli.options import db_option, with_settings
from streams.cli.output.terminal import counted, note, progress_bar
from streams.errors import AshiatoError, NoWorkerError
from streams.installation.forgotten import Forgotten
from streams.installation.ledger import Ledger, Remembered
from streams.installation.members import ledger_beside
from streams.installation.settings import Installation
from streams.kafka.broker import Broker, connect
from streams.kafka.progress import lag, wait_until_preprocessed, workers
from streams.kafka.topics import require_topic
from streams.settings import Settings
from streams.shared_settings import differences

_file_argument = click.argument("file", type=click.Path(path_type=Path, dir_okay=False))


@click.command(short_help="Write the installation to a file.")
@_file_argument
@db_option("Copy this database instead, while it may be in use.")
@with_settings
async def backup(settings: Settings, file: Path, db: Path | None) -> int:
    """Write the settings, catalog, members' records, erasures, pages and outcomes to FILE.

    Traffic may go on. The file is as private as the topic `pages`, and nothing in it expires.
    If FILE exists, it must be an earlier backup, and hold nothing that has been lost since.
    """
    if db:
        back_up_database(settings, db, file)
        note(f"Copied {db} to {file}.")
        return 0
    earlier_backup(file)  # Any other file is refused before the work begins.
    async with connect(settings.kafka) as broker:
        await require_topic(broker, "pages")
        with progress_bar("Backing up", None):
            await _wait_for_sent_events(broker)
            days, pages, lost, outcomes = await back_up(broker, settings, file)
    if lost:
        note(f"{counted(lost, 'day')} left out, whose pages are lost: see `ashiato replay`.")
    if outcomes:
        note(f"{counted(outcomes, 'outcome')} written.")
    note(f"{counted(days, 'day')} ({counted(pages, 'page')}) written to {file}.")
    return 1 if lost else 0


async def _wait_for_sent_events(broker: Broker) -> None:
    """Wait until the workers have read what was sent, or say how much a backup will lack."""
    if await workers(broker):
        with suppress(NoWorkerError):  # The last worker has died, before the wait or during it.
            await while_workers_run(broker, wait_until_preprocessed(broker))
            return
    if waiting := await lag(broker, "browse"):
        note(f"No worker runs, so {counted(waiting, 'waiting event')} will not be in it.")


@click.command(short_help="Bring a backup back, without those erased since.")
@_file_argument
@click.option(
    "--forgotten",
    "lists",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A list of erasures from another machine's data_dir/forgotten.",
)
@click.option("--yes", is_flag=True, help="Go ahead although no list of later erasures is at hand.")
@db_option("FILE is a copy of a database: write it to this new file.")
@with_settings
async def restore(
    settings: Settings, file: Path, lists: tuple[Path, ...], yes: bool, db: Path | None
) -> None:
    """Put FILE's pages into the topics, for workers to cluster and publish again.

    What has been erased, withdrawn or made private since the backup, or has expired, stays out. The
    topics know of that, or else the list under data_dir, or one that is given. Pages that the
    topics have are not replaced, and running it again is safe.
    """
    named = {path: Ledger(path).read() for path in lists}
    for path, remembered in named.items():
        beside = [*path.parent.glob("members-of-*.db")] if db else [ledger_beside(path)]
        if remembered.has_members and not (yes or any(map(Path.exists, beside))):
            raise AshiatoError(
                f"withdrawals since the backup would be undone: {path} comes with a file "
                "members-of-….db, so copy the whole of data_dir/forgotten, or add --yes"
            )
    if db:
        await _restore_database(settings, file, db, named, yes=yes)
    else:
        await _restore_topics(settings, file, named, yes=yes)


async def _restore_topics(
    settings: Settings, file: Path, named: dict[Path, Remembered], *, yes: bool
) -> None:
    """Restore a backup into the topics, and say what changed. `named` are the given ledgers."""
    head, local_ledger = read_head(file), Ledger.of(settings).read()
    check_whole(file)
    async with connect(settings.kafka) as broker:
        if not (yes or await knows_later_erasures(broker, head, local_ledger, [*named.values()])):
            raise AshiatoError(
                "users who were erased since the backup would come back: give the list in "
                "data_dir/forgotten of a worker that ran both before and after the backup as "
                "--forgotten FILE, or add --yes if there were none"
            )
        plan = await make_plan(
            broker, settings, head, reduce(Remembered.merged, named.values(), local_ledger)
        )
        in_topics = plan.recorded.values if plan.recorded else {}
        for where, values in (("backup", head.values), ("topics", in_topics)):
            for key, (before, after) in differences(values, plan.values).items():
                note(f"{key} will be {after}, and not {before} as in the {where}.")
        with progress_bar("Restoring", None):
            done = await restore_topics(broker, file, head, plan, map(ledger_beside, named))
            outcomes = await restore_outcomes(broker, plan.settings, file)
    if outcomes:
        note(f"{counted(outcomes, 'outcome')} that the topic lacked came back.")
    if done.held_pages:
        note(f"The topics keep their own reading of {counted(done.held_pages, 'page')}.")
    if done.private_pages:
        note(f"{counted(done.private_pages, 'page')} came back empty, being private now.")
    note(
        f"{counted(done.days, 'day')} ({counted(done.pages, 'page')}) restored, and "
        f"{done.deleted_days:,} left out as erased or expired. Workers publish them."
    )


async def _restore_database(
    settings: Settings, file: Path, db: Path, named: dict[Path, Remembered], *, yes: bool
) -> None:
    """Restore a copy of a database as `db`, and say what was left out."""
    known = [Ledger.of_files(settings).read(), Ledger.of(settings).read(), *named.values()]
    if settings.kafka.bootstrap:
        async with connect(settings.kafka) as broker:
            states = filter(None, [await Installation(broker).read()])
            deletions = await Forgotten(broker).refresh()
        known.append(Remembered(deletions=deletions, installations=[*states]))
    remembered = reduce(Remembered.merged, known)
    left_out = restore_database(settings, file, db, remembered, yes=yes, lists=[*named])
    if left_out.expired:
        note(f"{counted(left_out.expired, 'day')} had expired.")
    if left_out.hidden:
        note(
            f"{counted(left_out.hidden, 'day')} left out for showing what the privacy settings "
            "now hide: run their events again."
        )
    note(f"Restored {db}, without {counted(left_out.erased, 'erased day')}.")
