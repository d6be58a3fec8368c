"""A list under `data_dir` of what must stay deleted or hidden, which outlives the broker's data.

A backup knows nothing of the erasures and the settings that came after it. This list does.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import Field

from streams.errors import AshiatoError
from streams.files.draft import draft_of
from streams.records.digest import digest
from streams.records.installation import UNNAMED_ORIGIN, Deletions, FileSettings, SettingsState
from streams.records.record import Versioned
from streams.settings import Settings
from streams.shared_settings import Values, shared_values

# Settings whose keys start with these protect users, so a restore must not undo them.
_PROTECTING = ("privacy.", "retention_days")


class Remembered(Versioned):
    """The content of a ledger."""

    deletions: Deletions = Deletions()
    installations: list[SettingsState] = Field(default=[])
    """The last settings of each installation that a worker on this machine has been part of."""
    files: dict[str, FileSettings] = Field(default={})
    """The last settings of each file of results, by `file_key`."""
    has_members: bool = False
    """Whether members' records lie beside it, which a restore needs too."""

    def merged(self, other: "Remembered") -> "Remembered":
        """Return all deletions of both, and the later settings wherever both have some."""
        states = sorted(self.installations + other.installations, key=lambda s: s.written_at)
        files = sorted([*self.files.items(), *other.files.items()], key=lambda f: f[1].written_at)
        return Remembered(
            deletions=self.deletions.merged(other.deletions),
            installations=list({state.founded_at: state for state in states}.values()),
            files=dict(files),
            has_members=self.has_members or other.has_members,
        )


class Ledger:
    """One file under `data_dir/forgotten`, to which several processes may add."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Return the ledger of the installation's topics."""
        return cls(settings.data_dir / "forgotten" / f"topics-{settings.kafka.prefix}json")

    @classmethod
    def of_files(cls, settings: Settings) -> Self:
        """Return the ledger of this machine's databases."""
        return cls(settings.data_dir / "forgotten" / "files.json")

    def read(self) -> Remembered:
        """Return the ledger's content, which is empty if there is no file yet."""
        try:
            content = json.loads(self.path.read_bytes())
            if "schema" not in content:  # Release 0.2 wrote only the users.
                content = {"deletions": {"users": content, "origins": [UNNAMED_ORIGIN]}}
            return Remembered.model_validate(content)
        except FileNotFoundError:
            return Remembered()
        except (ValueError, TypeError, RecursionError):
            raise AshiatoError(
                f"{self.path} is damaged, or is no list of erasures: take another machine's, or "
                "delete it if the topics have all erasures"
            ) from None

    def add_if_possible(self, more: Remembered) -> bool:
        """Merge `more` into the ledger, and say whether the disk allowed it.

        A failing disk is no error here, since the work that is being noted matters more.
        """
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_name("lock")):
                before = self.read()
                if (after := before.merged(more)) != before or not self.path.exists():
                    with draft_of(self.path) as draft:
                        draft.write_bytes(after.encode())
        except OSError:
            return False
        return True


def file_key(path: Path) -> str:
    """Return the name under which a ledger knows a file of results."""
    return digest(os.fsencode(path.resolve()).hex())


def note_file_settings(settings: Settings, path: Path, values: Values) -> None:
    """Remember these settings of a file of results, so that no older copy of it undoes them."""
    ledger, key, now = Ledger.of_files(settings), file_key(path), time.time()
    defaults = shared_values(Settings())
    changed = {name for name, value in values.items() if value != defaults[name]}
    if not (ledger.path.exists() or any(name.startswith(_PROTECTING) for name in changed)):
        return  # Until a file is backed up, its defaults are not worth a folder of their own.
    with suppress(OSError, AshiatoError):  # `restore` names a damaged ledger, when it matters.
        before = ledger.read().files.get(key, FileSettings())
        after = FileSettings(
            values=before.values | values, written_at=now, expired_until=before.expired_by(now)
        )
        ledger.add_if_possible(Remembered(files={key: after}))
