"""Events as JSON Lines, as one array, or as indented objects."""

import codecs
from collections.abc import Iterator
from typing import Any

from streams.errors import RejectedError
from streams.files.lines import InputFile, Line, encode_event
from streams.records.event import MAX_EVENT_BYTES

# Room for a byte order mark and CRLF, and then one byte too many.
_READ_LIMIT = MAX_EVENT_BYTES + 6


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


def json_values(source: InputFile, prefix: str) -> Iterator[tuple[str, Any]]:
    """The values under an ijson prefix, each with its place, and never all in memory."""
    import ijson

    number = 0
    try:
        values = ijson.items(source.content, prefix, use_float=True, multiple_values=True)
        for number, value in enumerate(values, start=1):
            yield f"{source.name}, entry {number}", value
    except (ijson.JSONError, UnicodeDecodeError):
        damage = RejectedError("not_json", "the JSON is damaged, cut off or not UTF-8 from here on")
        source.reject(f"{source.name}, entry {number + 1}", damage)
