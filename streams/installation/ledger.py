"""A copy of the erasures and blocks under `data_dir`, so that they outlive the broker's data."""

import json
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock

from streams.errors import AshiatoError
from streams.installation.forgotten import Entry, Forgotten
from streams.kafka.broker import Broker
from streams.logs import fields
from streams.records.log import Forget
from streams.settings import Settings

log = logging.getLogger(__name__)

Entries = Mapping[str, Entry]
"""By the hash of a user's id."""


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._mirrored: int | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """The installation's."""
        return cls(settings.data_dir / "forgotten" / f"topics-{settings.kafka.prefix}json")

    @classmethod
    def of_files(cls, settings: Settings) -> Self:
        """What was erased from this machine's databases."""
        return cls(settings.data_dir / "forgotten" / "files.json")

    def read(self) -> dict[str, Entry]:
        try:
            rows = json.loads(self.path.read_bytes()).items()
            return {hashed: Entry(float(until), bool(blocks)) for hashed, (until, blocks) in rows}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, AttributeError):
            raise AshiatoError(
                f"{self.path} is damaged: restore it, or delete it if the topics have all erasures"
            ) from None

    def add(self, entries: Entries) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path.with_name("lock")):
            if (merged := newest(old := self.read(), entries)) == old and self.path.exists():
                return
            (draft := self.path.with_name("draft")).touch(mode=0o600)
            with draft.open("w") as file:
                json.dump(merged, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)

    def mirror(self, forgotten: Forgotten) -> None:
        """On a full disk it is left for the next time."""
        if self._mirrored != forgotten.changes:
            with suppress(OSError):
                self.add(forgotten.entries())
                self._mirrored = forgotten.changes

    async def put_back(self, broker: Broker, forgotten: Forgotten) -> None:
        if count := await repeat_erasures(broker, forgotten, self.read()):
            log.warning("The topics had lost erasures, which hold again", extra=fields(users=count))


def newest(*ledgers: Entries) -> dict[str, Entry]:
    """Of each user the last erasure. Of two at one time, that in the later ledger."""
    found: dict[str, Entry] = {}
    for hashed, entry in (each for ledger in ledgers for each in ledger.items()):
        if entry.until >= found.get(hashed, entry).until:
            found[hashed] = entry
    return found


async def repeat_erasures(broker: Broker, forgotten: Forgotten, entries: Entries) -> int:
    """Those that the topics lack. Returns their number."""
    known = forgotten.entries()
    lost = {h: e for h, e in entries.items() if h not in known or known[h].until < e.until}
    for hashed, (until, is_blocked) in lost.items():
        await forgotten.set_blocked(hashed, blocked=is_blocked)
        mark = Forget(user_hash=hashed, block=is_blocked, until=until).encode()
        for tp in await broker.partitions("pages"):  # A hash does not tell which is the user's.
            await broker.publish("pages", mark, partition=tp.partition)
        await forgotten.note_erasure(hashed, until)
    return len(lost)
