"""Keeps the panel's columns, which are a cache of its rows, in a folder beside the database.

Each part is a folder of Parquet files that never change, named for its version. So any number of
processes can read them, and deleting the folder leaves nothing of the part. Whoever writes or
deletes holds a lock, and reads the rows only once it has it: no erased row can come back.
"""

import fcntl
import json
import os
import shutil
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path

from storage.results.column_tables import TABLES, write_tables
from storage.results.panel import PanelStore, Part

QUICK_ROWS = 10_000
"""Parts with so many rows in all are written within a second, which a reader can wait for."""
# A release with other tables does not take these files for its own.
_FORMAT = zlib.crc32(json.dumps(TABLES).encode())
_CHECKSUMS = "checksums.json"
_DRAFT = "draft"
_GONE = "gone"
_THEMES = "themes"
_BLOCK_BYTES = 2**20
# The checksums of this many files are remembered: ten years of one shard.
_FILES_REMEMBERED = 2**15


class Columns:
    """The folder of one database's columns."""

    def __init__(self, store: PanelStore, folder: Path) -> None:
        self._store, self._folder = store, folder

    def written(self) -> dict[Part, Path]:
        """Return the folder of each part that has one, in order. It may be outdated."""
        names, present = set(self._names()), self.present_names()
        # For a moment, or after a crash, a part has two folders. The present one is then taken.
        by_stem = {_stem(name): name for name in [*names, *names & set(present.values())]}
        return {
            part: self._folder / by_stem[_stem(name)]
            for part, name in present.items()
            if _stem(name) in by_stem
        }

    def outdated(self) -> dict[Part, int]:
        """Return the parts whose present version is not written, each with its number of rows."""
        with self._store.reading():
            names, parts, present = set(self._names()), self._store.parts(), self.present_names()
        return {part: state.users for part, state in parts.items() if present[part] not in names}

    def write(self, part: Part) -> None:
        """Write the present version of a part in place of any other. Raises OSError."""
        with self._locked(), self._store.reading():
            if part not in self.outdated():
                return
            name = self.present_names()[part]
            earlier = list(self._folder.glob(f"{_stem(name)}_*"))
            _delete(draft := self._folder / _DRAFT)
            draft.mkdir(mode=0o700)
            try:
                write_tables(part.day, self._store.lines(part), draft)
                seal(draft)
                draft.rename(self._folder / name)
            finally:
                _delete(draft)
            for folder in earlier:
                _delete(folder)

    def discard(self, folder: Path) -> None:
        """Delete a part's folder, so that it is written anew."""
        with self._locked():
            _delete(folder)

    def scrub(self) -> None:
        """Leave nothing in the folder that the database has lost. Raises OSError.

        A large part is written anew at once, since its next reader would otherwise have to wait.
        """
        if not self._folder.exists():
            return
        with self._locked():  # Whoever writes after this has seen the deletions.
            written, outdated = self.written(), self.outdated()
            self._delete_all_but(written.values())
        stale = {part: written[part] for part in outdated if part in written}
        if sum(map(outdated.__getitem__, stale)) > QUICK_ROWS:
            with suppress(OSError):  # Deleting them needs no room on the disk.
                for part in stale:
                    self.write(part)
        for folder in stale.values():
            self.discard(folder)

    def delete_strays(self) -> None:
        """Delete the parts that an earlier database of this name has left. Raises OSError.

        No erasure or expiry would reach those, as this database does not know whom they hold.
        """
        own = {_DRAFT, _THEMES, *(folder.name for folder in self.written().values())}
        if set(self._names()) - own:
            with self._locked():
                self._delete_all_but(self.written().values())

    def _delete_all_but(self, kept: Collection[Path]) -> None:
        for path in set(self._folder.iterdir()) - set(kept):
            _delete(path)

    # The themes that were last formed. They spare a service that work when it starts.

    def put_themes(self, packed: bytes, parts: Collection[Path]) -> None:
        """Store the themes that were formed from these folders, unless one has since gone."""
        with self._locked():
            if not self.outdated() and all(map(Path.exists, parts)):
                (path := self._folder / _THEMES).touch(mode=0o600)
                path.write_bytes(zlib.compress(packed))

    def themes(self) -> bytes | None:
        """Return the stored themes, or None if there are none or they are damaged."""
        with suppress(OSError, zlib.error):
            return zlib.decompress((self._folder / _THEMES).read_bytes())
        return None

    def present_names(self) -> dict[Part, str]:
        """Return the name of the folder of each part's present version."""
        kind = self._store.numbering() ^ _FORMAT
        return {
            part: f"{part.day}_{part.shard}_{kind:x}_{state.version:x}"
            for part, state in self._store.parts().items()
        }

    def _names(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [path.name for path in self._folder.iterdir()]
        return []

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other threads and processes from changing the folder during the block."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def seal(folder: Path) -> None:
    """Record the checksums of a part's files. DuckDB itself notices only some damage."""
    checksums = {path.name: _checksum(path) for path in folder.glob("*.parquet")}
    (folder / _CHECKSUMS).touch(mode=0o600)
    (folder / _CHECKSUMS).write_text(json.dumps(checksums))


def is_intact(path: Path) -> bool:
    """Tell whether one of a part's files is as it was written. Only a changed one is read again."""
    try:
        status = path.stat()
        return _matches_checksum(path, status.st_size, status.st_ctime_ns)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def recheck() -> None:
    """Make `is_intact` read all files again."""
    _matches_checksum.cache_clear()


@lru_cache(_FILES_REMEMBERED)
def _matches_checksum(path: Path, _size: int, _changed_ns: int) -> bool:
    return bool(json.loads(path.with_name(_CHECKSUMS).read_bytes())[path.name] == _checksum(path))


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _stem(name: str) -> str:
    """Return the name of a part's folder without its version."""
    return name.rpartition("_")[0]


def _delete(path: Path) -> None:
    """Delete a file or a folder. The caller holds the lock."""
    if path.is_dir():
        # It first leaves its place, or a reader would take the half that is left for damage.
        if (gone := path.with_name(_GONE)) != path:
            _delete(gone)
            path.rename(gone)
        shutil.rmtree(gone)
    else:
        path.unlink(missing_ok=True)
