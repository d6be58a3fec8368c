"""The folders in which the workers of one machine keep their caches."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from storage.database import delete_database
from streams.settings import Settings


def workers_folder(settings: Settings) -> Path:
    return settings.data_dir / "workers" / f"{settings.kafka.prefix}workers"


@contextmanager
def claim_folder(parent: Path) -> Iterator[Path]:
    """The first numbered folder that no running worker holds."""
    for number in count():
        folder = parent / str(number)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _locking(folder) as is_ours:
            if is_ours:
                yield folder
                return


def delete_idle_caches(parent: Path) -> int:
    """Nothing expires or is forgotten in a cache that no worker holds. Returns their size."""
    size = 0
    for lock in parent.glob("*/lock"):
        with _locking(lock.parent) as is_ours:
            for path in lock.parent.glob("*.db") if is_ours else ():
                size += sum(part.stat().st_size for part in lock.parent.glob(f"{path.name}*"))
                delete_database(path)
    return size


@contextmanager
def _locking(folder: Path) -> Iterator[bool]:
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True
