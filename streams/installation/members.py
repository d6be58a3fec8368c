"""Keeps a copy of the topic `members`, and gives the topic back what it has lost.

A worker's copy is part of its machine's ledger, and a web service's is in its database.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from aiokafka import ConsumerRecord, TopicPartition
from filelock import FileLock

from storage.errors import StorageError, is_damage
from streams.errors import AshiatoError
from streams.installation.forgotten import Forgotten
from streams.installation.ledger import Ledger, file_key
from streams.kafka.broker import Broker, Span
from streams.logs import fields
from streams.records.log import user_hash
from streams.records.member_changes import Change, decode_change
from streams.settings import Settings
from streams.stages.members import CHANGES_PER_BATCH, Members

log = logging.getLogger(__name__)


async def _call(work: Callable[[], Any]) -> Any:
    return work()


class MemberTopic:
    """The topic `members`, with a copy that is as fresh as the last call of `refresh`."""

    def __init__(
        self,
        broker: Broker,
        members: Members,
        call: Callable[[Callable[[], Any]], Awaitable[Any]] = _call,
        *,
        only_user: str | None = None,
        mends: bool = True,
    ) -> None:
        """`call` calls a function in the thread that owns the copy.

        With `mends`, the topic gets the changes that it lacks, and tombstones for void ones.
        """
        self.members = members
        self._broker, self._call, self._mends = broker, call, mends
        self._key_prefix = b"" if only_user is None else user_hash(only_user).encode()
        self._partition = TopicPartition(broker.name("members"), 0)
        self._next: int | None = None
        self._lock = asyncio.Lock()

    async def refresh(self) -> None:
        """Read on to the topic's present end."""
        async with self._lock:
            if self._next is None and not await self._broker.has_topic("members"):
                return  # No worker has run since an upgrade added it.
            end = (await self._broker.end_offsets([self._partition]))[self._partition]
            if self._next is not None and end >= self._next:
                await self._read(self._next, end)
            else:
                self._next = None
                await self._read(await self._first_unread(), end)
                if self._mends and (count := await self.put_back()):
                    log.warning(
                        "Gave members' changes back to their topic", extra=fields(count=count)
                    )
            self._next = end

    async def publish(self, changes: Iterable[Change]) -> None:
        """Write changes, and read the topic up to them."""
        await self._write(changes)
        await self.refresh()

    async def put_back(self) -> int:
        """Write the changes that only the copy has, unless they were erased. Return their number.

        The topic must have been read first.
        """
        members, count = self.members, 0
        unpublished = partial(members.changes, only_unpublished=True)
        if await self._call(lambda: next(unpublished(), None)) is None:
            return 0
        deletions = await Forgotten(self._broker).refresh()
        await self._call(partial(members.repeat_erasures, deletions))
        changes = await self._call(unpublished)
        while batch := await self._call(lambda: list(islice(changes, CHANGES_PER_BATCH))):
            count += await self._write(batch)
        return count

    async def _first_unread(self) -> int:
        """Return the offset after the copy's last record, or 0 if this is not the topic it read."""
        if (position := await self._call(self.members.store.position)) is None:
            return 0
        if await self._broker.has_record(self._partition, *position):
            return int(position[0]) + 1
        await self._call(self._start_over)
        return 0

    def _start_over(self) -> None:
        with self.members.store.transaction():
            self.members.store.start_over()

    async def _read(self, start: int, end: int) -> None:
        unread = {self._partition: Span(start, end)} if start < end else {}
        async for batch in self._broker.batches(unread, CHANGES_PER_BATCH):
            await self._take(batch)

    async def _take(self, records: list[ConsumerRecord]) -> None:
        """Store records. A tombstone says nothing new: a change before it has made its key void."""
        live = [r for r in records if r.value and (r.key or b"").startswith(self._key_prefix)]

        def store() -> list[Change]:
            changes = filter(None, (decode_change(record.value) for record in live))
            with self.members.store.transaction():
                void = self.members.add(changes, are_published=True)
                if live:  # Compaction removes tombstones, so none of them serves as the position.
                    self.members.store.set_position(live[-1].offset, live[-1].timestamp / 1000)
            return void

        void = await self._call(store)
        if self._next is not None:  # A reading that is cut off goes on from here.
            self._next = records[-1].offset + 1
        if void and self._mends:
            await self._broker.publish_all("members", ((change.key, None) for change in void), 0)

    async def _write(self, changes: Iterable[Change]) -> int:
        return await self._broker.publish_all("members", ((c.key, c.encode()) for c in changes), 0)


async def read_members(broker: Broker, only_user: str | None = None) -> Members:
    """Return a temporary copy of the topic, or of one user's changes. The caller closes it."""
    members = Members.open()
    await MemberTopic(broker, members, only_user=only_user, mends=False).refresh()
    return members


def ledger_path(settings: Settings, file: Path | None = None) -> Path:
    """Return where this machine keeps the members of the topics, or those of a file of results."""
    if file is None:
        return ledger_beside(Ledger.of(settings).path)
    return ledger_beside(Ledger.of_files(settings).path, file_key(file))


def ledger_beside(erasures: Path, key: str | None = None) -> Path:
    """Return the members' ledger that goes with a list of erasures, or with one file's `key`."""
    name = erasures.name.removesuffix("json") if key is None else f"file-{key}."
    return erasures.with_name(f"members-of-{name}db")


def open_ledger(path: Path) -> Members:
    """Open the members' part of a ledger, which several processes may share."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(path.with_name("lock")):  # Two workers must not both create its tables.
            return Members.open(path)
    except StorageError as error:
        if not is_damage(error):
            raise
        raise AshiatoError(
            f"{path} is damaged: take another machine's, or delete it if the topic members is whole"
        ) from None
