"""What every reader of files takes and gives, and how a file or standard input is opened."""

import gzip
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple

from streams.errors import AshiatoError, Reject

GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
GZIP_DAMAGE = "the gzip data is damaged or cut off after this"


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


def shown_name(name: str) -> str:
    return "standard input" if name == "-" else name


@contextmanager
def opened(name: str) -> Iterator[tuple[BufferedReader, Any]]:
    """The file, and a stream of its content without compression."""
    try:
        file: Any = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        raise AshiatoError(f"cannot read {name}: {error.strerror}") from None
    with nullcontext() if name == "-" else file:
        yield file, gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


def encode_event(event: object) -> bytes:
    """Lone surrogates become escapes again, for `parse_event` to deal with."""
    return json.dumps(event, ensure_ascii=False).encode(errors="backslashreplace")
