"""What this machine holds on users under `data_dir`, apart from workers' caches."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from streams.archive import Archive
from streams.settings import Settings


def own_databases(settings: Settings) -> list[Path]:
    paths = (settings.data_dir / name for name in ("web.db", "demo.db"))
    return [path for path in paths if path.exists()]


def erase_from(paths: Iterable[Path], user_id: str) -> set[str]:
    """Returns the days that the files had."""
    days: set[str] = set()
    for path in paths:
        with closing(Archive.open(path)) as archive:
            days.update(archive.forget(user_id))
    return days
