"""What every reader of files gives."""

from typing import NamedTuple


class Line(NamedTuple):
    place: str
    """The file, and the line or entry in it."""
    raw: bytes
    """One event as JSON. Cut short, though still over the limit, if it is oversized."""
