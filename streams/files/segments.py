"""Reads a file of segments: a JSON array of them, each with its `id`."""

import json
from pathlib import Path

from streams.errors import AshiatoError
from streams.files.text import read_text
from streams.records.segment import (
    MAX_SEGMENTS,
    Fault,
    Segment,
    SegmentError,
    check_totals,
    parse_segment,
)

MAX_FILE_BYTES = 16 * 2**20


def read_segments(path: Path) -> dict[str, Segment]:
    """Return a file's segments by id. Raises AshiatoError, which names the mistakes."""
    try:
        entries = _entries(read_text(path, "the segments", MAX_FILE_BYTES))
    except (ValueError, RecursionError) as error:
        advice = "it should be an array of segments, each with an id and a name"
        raise AshiatoError(f"{path} is not JSON ({error}): {advice}") from None
    if len(entries) > MAX_SEGMENTS:
        raise SegmentError([Fault("too_many")])

    segments: dict[str, Segment] = {}
    faults: list[Fault] = []
    for number, entry in enumerate(entries, start=1):
        id = entry.get("id") if isinstance(entry, dict) else None
        if type(id) not in (str, int):
            cause = "it should be a JSON object with an id"
            faults.append(Fault("invalid", f"number {number}", value=cause))
        elif str(id) in segments:
            faults.append(Fault("invalid", str(id), "id", "an earlier segment has it too"))
        else:
            try:
                segments[str(id)] = parse_segment(str(id), entry)
            except SegmentError as error:
                faults += error.faults
    if faults:
        raise SegmentError(faults)
    check_totals(segments)
    return segments


def _entries(text: str) -> list[object]:
    """Return the entries of an array, a lone object, or the objects of JSON Lines."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        if not (error.msg == "Extra data" and text.lstrip().startswith("{")):
            raise
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    return value if isinstance(value, list) else [value]
