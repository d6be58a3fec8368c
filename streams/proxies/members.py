"""The people who agreed to take part.

This is also part of the mitmproxy addon, so it uses only the standard library.
"""

import csv
import logging
import re
from pathlib import Path

log = logging.getLogger(__name__)


class Members:
    """Follows its file, so that leaving the panel takes effect with the next page."""

    def __init__(self, path: Path) -> None:
        """Raises ValueError, with a message for the operator."""
        self._path = path
        self._stamp = self._read_stamp()
        self._user_ids = read_members(path)

    def __len__(self) -> int:
        return len(self._user_ids)

    def user_id(self, login: str) -> str | None:
        if (stamp := self._read_stamp()) != self._stamp:
            self._stamp, self._user_ids = stamp, {}
            try:
                self._user_ids = read_members(self._path)
            except ValueError as error:
                log.error("Recording nobody until this is mended: %s", error)
        return self._user_ids.get(login.casefold())

    def _read_stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns


def read_members(path: Path) -> dict[str, str]:
    """By login, in lower case, as Squid gives it. Messages name rows, and never a login."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise ValueError(f"cannot read {path} (members): {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8: save it as CSV in UTF-8") from None
    for start, line in enumerate(lines):
        for separator in ",;\t|":
            columns = _columns(line.replace('"', "").split(separator))
            if {"login", "user_id"} <= set(columns):
                return _below_header(path, lines, start, separator, columns)
    raise ValueError(f"{path} (members) needs a header with the columns login and user_id")


def _columns(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _below_header(
    path: Path, lines: list[str], start: int, separator: str, columns: list[str]
) -> dict[str, str]:
    user_ids: dict[str, str] = {}
    rows = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(rows, start=start + 2):
        cells = dict(zip(columns, map(str.strip, row), strict=False))
        if not any(cells.values()) or _columns(row) == columns:
            continue
        if not (cells.get("login") and cells.get("user_id")):
            raise ValueError(f"{path}, row {number}: it needs both a login and a user_id")
        if user_ids.setdefault(cells["login"].casefold(), cells["user_id"]) != cells["user_id"]:
            raise ValueError(f"{path}, row {number}: an earlier row gives this login another id")
    return user_ids
