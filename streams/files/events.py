"""Reads events from files of any kind, plain or gzipped, or from standard input."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any

from streams.errors import AshiatoError, Reject, RejectedError
from streams.files import captures, history, json_events
from streams.files.lines import GZIP_DAMAGE, GZIP_ERRORS, InputFile, Line, opened, shown_name
from streams.files.takeout import activity, cards

# A file's kind is told from its start, which must have enough besides white space.
_START_BYTES = 4096
_MIN_TELLING_BYTES = 20
_BUFFER_BYTES = 2**18
# Takeout's HTML opens with a style sheet of some 150 kB.
_HTML_START_BYTES = 2**20

FormatReader = Callable[[InputFile], Iterator[Line]]
# The first pattern that fits the start of a file decides.
_READERS: list[tuple[bytes, FormatReader]] = [
    (rb"SQLite format 3", history.read_history),
    (rb"WARC/", captures.read_warc),
    (rb'\{\s*"log"\s*:\s*\{', captures.read_har),
    (rb'(?s)\{.*"Browser History"\s*:\s*\[', activity.read_chrome_history),
    (
        rb'(?s)\[\s*\{(?!.*"user_id")(?=.*"header")(?=.*"(titleUrl|products)")',
        activity.read_activity,
    ),
    (rb'\[\s*(\{\s*["}]|\])|\[\r?\n\s', partial(json_events.read_values, "item")),
    (rb'\{\r?\n\s+"', partial(json_events.read_values, "")),
    (rb"<", captures.read_html_file),
]


class EventFiles:
    """The files of events that a command was given.

    A file that is missing or cannot be read is refused at once, before any event is used.
    """

    def __init__(self, names: Sequence[str], as_user: str | None = None) -> None:
        self._names = names
        self._as_user = as_user
        sizes = [_checked_size(name) for name in names if not is_stream(name)]
        self.size = sum(sizes) if len(sizes) == len(names) else None
        """The bytes of all the files, or None if one is a pipe."""

    def lines(self, advance: Callable[[int], None], reject: Reject) -> Iterator[Line]:
        """Yield the events, each as JSON. `advance` is told of the bytes read."""
        for name in self._names:
            place, bytes_read = shown_name(name), 0
            user_id = self._as_user or Path(name).name.lstrip(".").partition(".")[0]
            try:
                with _open(name) as (file, content, read):
                    for line in read(InputFile(place, content, user_id, reject)):
                        position = file.tell() if self.size else bytes_read + len(line.raw)
                        advance(position - bytes_read)
                        bytes_read, place = position, line.place
                        yield line
            except GZIP_ERRORS:
                reject(place, RejectedError("not_json", GZIP_DAMAGE))


class _Rewound(RawIOBase):
    """A stream with its start put back. A pipe can neither seek nor peek far enough."""

    def __init__(self, start: bytes, rest: BufferedReader) -> None:
        self._start, self._rest = start, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._start = self._start[: len(buffer)], self._start[len(buffer) :]
        data = data or self._rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def is_stream(name: str) -> bool:
    return name == "-" or Path(name).is_fifo() or Path(name).is_char_device()


def _checked_size(name: str) -> int:
    """Return a file's size in bytes. Raise AshiatoError if it cannot be a file of events."""
    with suppress(*GZIP_ERRORS), _open(name):  # Damage is reported when the reading reaches it.
        pass
    return Path(name).stat().st_size


@contextmanager
def _open(name: str) -> Iterator[tuple[IO[bytes], BufferedReader, FormatReader]]:
    """Yield the file, its content without compression or byte order mark, and its reader."""
    with opened(name) as (file, content):
        start = content.read1(_START_BYTES)
        while len(start.strip()) < _MIN_TELLING_BYTES and (more := content.read1(_START_BYTES)):
            start = start[-_START_BYTES:] + more
        read = _reader(name, start)
        if read is captures.read_html_file:
            start += content.read(_HTML_START_BYTES)
            read = cards.read_cards if cards.has_cards(start) else read
        else:  # In HTML, the mark tells the encoding.
            start = start.removeprefix(codecs.BOM_UTF8)
        yield file, BufferedReader(_Rewound(start, content), _BUFFER_BYTES), read


def _reader(name: str, start: bytes) -> FormatReader:
    """Return the reader for a file of this name and start, or refuse the file."""
    if name.lower().endswith((".html", ".htm")):
        return captures.read_html_file
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise AshiatoError(f"{name} is UTF-16: save it as UTF-8")
    if start.startswith(b"PK\x03\x04"):
        cause = f"{name} is a zip archive or a spreadsheet, not a file of events"
        advice = "if it is from Google Takeout, unpack it and give the files of history in it"
        raise AshiatoError(f"{cause}: {advice}")
    start = start.removeprefix(codecs.BOM_UTF8).lstrip()
    # A file of events may start with a damaged line.
    has_events = re.search(rb'\n\{.*"user_id"', start) and start.startswith(b"<")
    readers = (read for pattern, read in _READERS if re.match(pattern, start) and not has_events)
    return next(readers, json_events.read_event_lines)
