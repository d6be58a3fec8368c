"""What every reader of files takes and gives."""

import json
from io import BufferedReader
from typing import NamedTuple

from streams.errors import Reject


class InputFile(NamedTuple):
    name: str
    content: BufferedReader
    user_id: str
    """For the kinds of file that name no user."""
    reject: Reject


class Line(NamedTuple):
    place: str
    """The file, and the line or entry in it."""
    raw: bytes
    """One event as JSON. Cut short, though still over the limit, if it is oversized."""


def encode_event(event: object) -> bytes:
    """Lone surrogates become escapes again, for `parse_event` to deal with."""
    return json.dumps(event, ensure_ascii=False).encode(errors="backslashreplace")
