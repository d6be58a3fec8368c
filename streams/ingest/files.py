"""Events from JSON Lines files, plain or gzipped, or from standard input."""

import codecs
import gzip
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from io import BufferedReader
from pathlib import Path
from typing import cast

from streams.errors import AshiatoError, Reject, RejectedError
from streams.ingest.lines import Line
from streams.records.event import MAX_EVENT_BYTES

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
# Room for a byte order mark and CRLF, and then one byte too many.
_READ_LIMIT = MAX_EVENT_BYTES + 6


class EventFiles:
    """Refuses at once, before any event is used, a file that is missing or of another format."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        regular = [name for name in names if name != "-" and not _is_stream(Path(name))]
        for name in regular:
            with suppress(*_GZIP_ERRORS), _open(name):
                pass
        self.size = (
            sum(Path(name).stat().st_size for name in names) if regular == list(names) else None
        )
        """In bytes, unless one is a pipe."""

    def lines(self, advance: Callable[[int], None], reject: Reject) -> Iterator[Line]:
        """The lines that are not blank. `advance` is told of the bytes read."""
        for name in self._names:
            shown, number, done = "standard input" if name == "-" else name, 0, 0
            try:
                with _open(name) as (file, content):
                    for number, line in enumerate(_lines(content), start=1):
                        position = file.tell() if self.size else done + len(line)
                        advance(position - done)
                        done = position
                        if line.strip() or len(line) > MAX_EVENT_BYTES:
                            yield Line(f"{shown}:{number}", line)
            except _GZIP_ERRORS:
                damage = RejectedError(
                    "not_json", "the gzip data is damaged or cut off from here on"
                )
                reject(f"{shown}:{number + 1}", damage)


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


@contextmanager
def _open(name: str) -> Iterator[tuple[BufferedReader, BufferedReader | gzip.GzipFile]]:
    """The file, and its content without compression."""
    try:
        file = cast(BufferedReader, sys.stdin.buffer) if name == "-" else Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        raise AshiatoError(f"cannot read {name}: {error.strerror}") from None
    with nullcontext() if name == "-" else file:
        content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        _refuse_other_formats(name, content.peek(64))
        yield file, content


def _lines(content: BufferedReader | gzip.GzipFile) -> Iterator[bytes]:
    while line := content.readline(_READ_LIMIT):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = content.readline(_READ_LIMIT)
        yield line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").removesuffix(b"\r")


def _refuse_other_formats(name: str, start: bytes) -> None:
    """One message for the file is more use than one for each of its lines."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise AshiatoError(f"{name} is UTF-16: save it as UTF-8")
    start = start.removeprefix(codecs.BOM_UTF8).lstrip()
    if re.match(rb'\[\s*\{\s*"', start):
        raise AshiatoError(f"{name} is a JSON array: give one event a line, as `jq -c '.[]'` does")
    if re.match(rb'\{\r?\n\s+"', start):
        raise AshiatoError(f"{name} is indented JSON: give one event a line, as `jq -c .` does")
