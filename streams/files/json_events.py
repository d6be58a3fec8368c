"""Events as JSON Lines, as one array, or as indented objects."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from streams.errors import RejectedError
from streams.files.lines import InputFile, Line, encode_event
from streams.records.event import MAX_EVENT_BYTES

# Room for a byte order mark and CRLF, and then one byte too many.
_READ_LIMIT = MAX_EVENT_BYTES + 6
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_ESCAPE = re.compile(rb"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)")
_PAIR_BYTES = len(r"\ud83d\ude00")


def read_lines(source: InputFile) -> Iterator[Line]:
    number = 0
    while line := source.content.readline(_READ_LIMIT):
        number, rest = number + 1, line
        while rest and not rest.endswith(b"\n"):
            rest = source.content.readline(_READ_LIMIT)
        line = line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n").removesuffix(b"\r")
        if len(line) > MAX_EVENT_BYTES or (line and not line.isspace()):
            yield Line(f"{source.name}:{number}", line)


def read_values(prefix: str, source: InputFile) -> Iterator[Line]:
    return (Line(place, encode_event(value)) for place, value in json_values(source, prefix))


class _Mended:
    """JSON without the raw control characters and halves of emoji at which ijson stops."""

    def __init__(self, content: BufferedReader, errors: str) -> None:
        self._content = content
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors)

    def read(self, size: int) -> bytes:
        chunk = bytearray(self._content.read(size))
        while b"\\" in chunk[-_PAIR_BYTES:] and (more := self._content.read(4 * _PAIR_BYTES)):
            chunk += more  # No escape is cut in two.
        whole = _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], bytes(chunk))
        text = self._decoder.decode(whole.translate(_CONTROLS_TO_SPACES))
        return text.encode(errors="surrogateescape")


def json_values(
    source: InputFile, prefix: str, *, is_utf8: bool = False
) -> Iterator[tuple[str, Any]]:
    """The values under an ijson prefix, each with its place, and never all in memory.

    If the format `is_utf8` by its rules, a stray byte is damage to one character, and no sign that
    the file has another encoding.
    """
    import ijson

    number = 0
    try:
        content = _Mended(source.content, "replace" if is_utf8 else "surrogateescape")
        values = ijson.items(content, prefix, use_float=True, multiple_values=True)
        for number, value in enumerate(values, start=1):
            yield f"{source.name}, entry {number}", value
    except (ijson.JSONError, UnicodeDecodeError):
        damage = RejectedError("not_json", "the JSON is damaged, cut off or not UTF-8 from here on")
        source.reject(f"{source.name}, entry {number + 1}", damage)
