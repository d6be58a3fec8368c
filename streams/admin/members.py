"""Changes and erases members' records for a command, and keeps this machine's ledger of them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import NamedTuple

from storage.database import vacuum
from storage.errors import StorageError
from storage.results.caches import mark_cache
from streams.errors import AshiatoError
from streams.installation.ledger import Ledger, Remembered
from streams.installation.members import MemberTopic, ledger_path, open_ledger
from streams.installation.settings import ensure_topics
from streams.kafka.broker import Broker, connect
from streams.records.member_changes import Change
from streams.results.database import ResultsDatabase
from streams.settings import Settings
from streams.stages.members import Members


class Opened(NamedTuple):
    """The members' records, and the function that stores new changes of them."""

    members: Members
    record: Callable[[list[Change]], Awaitable[None]]


@asynccontextmanager
async def opened_members(settings: Settings, file: Path | None) -> AsyncIterator[Opened]:
    """Open the records in a file of results, or else those on the topic."""
    if file is None:
        async with connect(settings.kafka) as broker:
            await ensure_topics(broker, settings, ["members"])
            with closing(own_copy(settings)) as members:
                await (topic := MemberTopic(broker, members)).refresh()
                yield Opened(members, topic.publish)
        return
    with closing(ResultsDatabase.open(file)) as database:

        async def record(changes: list[Change]) -> None:
            record_in_file(settings, file, database, changes)

        yield Opened(database.members, record)


def own_copy(settings: Settings) -> Members:
    """Open the ledger of this machine's workers, or where there is none a temporary copy."""
    return open_ledger(path) if (path := ledger_path(settings)).exists() else Members.open()


def record_in_file(
    settings: Settings, file: Path, database: ResultsDatabase, changes: list[Change]
) -> None:
    """Store changes in a file of results, and in the ledger by which no older copy undoes them."""
    if changes:
        mark_cache(file, is_one=False)
        database.members.add(changes)
        with closing(open_ledger(ledger_path(settings, file))) as ledger:
            ledger.add(changes)
        Ledger.of_files(settings).add_if_possible(Remembered(has_members=True))


def changes_in_ledgers(paths: Iterable[Path]) -> Iterator[Change]:
    """Yield the changes in those of these ledgers that exist."""
    for path in filter(Path.exists, paths):
        with closing(open_ledger(path)) as ledger:
            yield from ledger.changes()


async def erase_member(broker: Broker, user_id: str) -> None:
    """Erase a user's record from the topic, but for its withdrawals."""
    with closing(Members.open()) as members:
        await (topic := MemberTopic(broker, members, only_user=user_id)).refresh()
        # This is written even for a user without a record: some copy may have one that was lost.
        (edit := members.edit(user_id, "api")).erase()
        await topic.publish(edit.changes)


def erase_from_ledgers(settings: Settings, files: Iterable[Path], user_id: str) -> None:
    """Erase a user's record from the ledgers of the topics and of these files, if they allow it."""
    paths = [ledger_path(settings, file) for file in (None, *files)]
    for path in filter(Path.exists, paths):
        with suppress(AshiatoError, StorageError, OSError), closing(open_ledger(path)) as ledger:
            ledger.erase(user_id)
            if ledger.of(user_id).changes:  # A worker may have erased it, but not yet its bytes.
                vacuum(ledger.database)
